/* Regular expressions on the text of messages. */
#pragma once

#include "penstock/data/json.h"

/* Perl syntax; $ matches only at the very end. ERROR_USAGE. */
GRegex *pattern_compile(const char *text, GError **error);

/* Whether it matches anywhere in `text`, spelled as in a JSON tree. False with an error when the
 * search was given up as too costly, so `error` is how a caller tells. */
bool pattern_search(const GRegex *pattern, const char *text, GError **error);
/* The first match in UTF-8 text, which must outlast it. NULL when there is none, or as above. */
GMatchInfo *pattern_find(const GRegex *pattern, const char *text, size_t length, GError **error);

/* RFC 9485's dialect, for JSONPath's match() (`whole`) and search(). NULL when it is not valid. */
GRegex *pattern_compile_portable(const char *text, bool whole);
/* JavaScript's dialect, for JSON Schema: \d and \w are ASCII, and \uXXXX is a character. */
GRegex *pattern_compile_ecma(const char *text, GError **error);
