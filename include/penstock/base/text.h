/* Text for people: escaping, and quantities in human units. Returned strings are the caller's. */
#pragma once

#include <glib.h>
#include <stdbool.h>

static inline bool text_is_empty(const char *text) {
    return text == NULL || *text == '\0';
}

/* NULL equals only NULL. */
static inline bool text_equal(const char *left, const char *right) {
    return g_strcmp0(left, right) == 0;
}

/* Makes outside bytes safe for a terminal: control characters, direction overrides and bytes that
 * are not UTF-8 become visible escapes (\n, \x1b, \u202e). A negative length means up to NUL. */
char *text_escape(const char *bytes, gssize length);
/* The same, but line feeds and tabs stay. */
char *text_escape_lines(const char *bytes, gssize length);

char *text_size(guint64 bytes);           /* "512 B", "1.5 MiB" */
char *text_count(gint64 count);           /* "12,345" */
char *text_duration(gint64 milliseconds); /* "250ms", "20s", "1h 5m", "4d" */
char *text_time(gint64 unix_seconds);     /* "2027-01-02 15:04:05", local time */
char *text_iso_time(gint64 unix_seconds); /* "2027-01-02T15:04:05Z" */
/* "1 message", "2,000 messages": for nouns whose plural adds an s. */
char *text_plural(gint64 count, const char *noun);

/* The candidate that `word` is most likely a slip for, or NULL when none is close. */
const char *text_nearest(const char *word, const char *const *candidates);

/* Overwrites a secret, then frees it. Declare with g_autoptr(SecretText). */
typedef char SecretText;
void secret_text_free(SecretText *secret);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SecretText, secret_text_free)
