/* cJSON rounds numbers to doubles and cuts strings at U+0000. Both are therefore handed to it as
 * string content, marked with bytes that valid UTF-8 never holds. */
#pragma once

#include <stddef.h>

#define NUMBER_MARK '\xff'
#define NUL_MARK "\xc0\x80"

/* The length of the JSON number that starts at `text`, or 0. */
size_t json_number_length(const char *text, const char *end);
