/* JSONPath, as in RFC 9535. A compiled path is immutable, so threads share it. */
#pragma once

#include "penstock/data/scope.h"

typedef struct JsonPath JsonPath;

/* ERROR_USAGE, naming the position, or the syntax that is not supported. */
JsonPath *json_path_compile(const char *text, GError **error);
void json_path_free(JsonPath *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonPath, json_path_free)

/* The matches, borrowed from `root` (which may be NULL). */
GPtrArray *json_path_select(const JsonPath *path, const Json *root);
const Json *json_path_first(const JsonPath *path, const Json *root);
/* Those two match nothing when a filter's regular expression is given up as too costly; this
 * fails instead. */
GPtrArray *json_path_try_select(const JsonPath *path, const Json *root, GError **error);
/* Whether it is made of names and indexes only, and so can match at most one value. */
bool json_path_is_singular(const JsonPath *path);
/* What a path stands for as one value: its match, or an array of the matches when it is not
 * singular. NULL with no error when nothing in the body matches. */
Json *json_path_evaluate(const JsonPath *path, const Scope *scope, GError **error);

/* Extends the text of a path by a member's name: .name, or ['a name'] where that is needed. */
void json_path_append_name(GString *path, const char *name);
