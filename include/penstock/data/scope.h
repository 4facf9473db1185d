/* What a template or condition sees of a message. Everything returned is borrowed. */
#pragma once

#include "penstock/data/json.h"

typedef struct {
    void *message;
    /* NULL when there is no such header. */
    const Json *(*header)(void *message, const char *name);
    /* NULL with no error when the body is not JSON; with an error when it could not be read. */
    const Json *(*record)(void *message, GError **error);
    GBytes *(*bytes)(void *message, GError **error);
    /* Unix seconds, or 0. When set, now() gives this time and uuid() the nil UUID. */
    gint64 frozen_time;
} Scope;

/* In UTC. `scope` may be NULL. */
static inline GDateTime *scope_now(const Scope *scope) {
    return scope && scope->frozen_time ? g_date_time_new_from_unix_utc(scope->frozen_time)
                                       : g_date_time_new_now_utc();
}
