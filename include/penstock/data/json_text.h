/* The spelling of JSON's tokens, for the code that reads and writes them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* U+0000 inside a tree. Valid UTF-8 never holds these bytes. */
#define NUL_MARK "\xc0\x80"

enum {
    JSON_ESCAPE_BYTES = 4,
    JSON_WORD = sizeof(guint64),
};

/* The length of the JSON number that starts at `text`, or 0. */
size_t json_number_length(const char *text, const char *end);
/* Decodes the escape at `*cursor` and moves past it. Returns the bytes written, or 0 if it is bad.
 */
size_t json_unescape(const char **cursor, const char *end, char *out);
/* Appends a tree's string with each U+0000 as a real NUL. */
void json_append_unmarked(GString *out, const char *text);

/* How many of the JSON_WORD bytes at `text` come before a quote, a backslash, a control character
 * or a byte beyond ASCII. A subtraction sets the top bit of each byte that is too small, and its
 * borrow can only disturb later bytes. */
static inline size_t json_plain_bytes(const char *text) {
    const guint64 each = G_MAXUINT64 / 0xff;
    guint64 word = 0;
    memcpy(&word, text, sizeof word);
    word = GUINT64_FROM_LE(word);
    guint64 special = word | (word - each * ' ') | ((word ^ (each * '"')) - each) |
                      ((word ^ (each * '\\')) - each);
    special &= each * 0x80;
    return special ? (size_t)__builtin_ctzll(special) / 8 : JSON_WORD;
}
