/* Texts that are remembered for a fixed time, such as deduplication ids. */
#pragma once

#include <glib.h>

enum {
    DEDUPLICATION_WINDOW_MS = 5 * 60 * 1000
};

typedef struct Recent Recent;

Recent *recent_new(gint64 lifetime_ms);
void recent_free(Recent *recent);

/* NULL when the key is unknown, or too old. */
const char *recent_get(Recent *recent, const char *key, gint64 now);
void recent_put(Recent *recent, const char *key, const char *value, gint64 now);
