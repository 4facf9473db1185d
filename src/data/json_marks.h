/* cJSON rounds numbers to doubles and cuts strings at U+0000. Both are therefore handed to it as
 * string content, marked with bytes that valid UTF-8 never holds. */
#pragma once

#include <glib.h>

#define NUMBER_MARK '\xff'
#define NUL_MARK "\xc0\x80"

/* The length of the JSON number that starts at `text`, or 0. */
size_t json_number_length(const char *text, const char *end);
/* Appends a tree's string with each U+0000 as a real NUL. */
void json_append_unmarked(GString *out, const char *text);

enum {
    JSON_ESCAPE_BYTES = 4
};

/* Decodes the escape at `*cursor` and moves past it. Returns the bytes written, or 0 if it is bad. */
size_t json_unescape(const char **cursor, const char *end, char *out);
