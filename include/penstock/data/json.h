/* Exact JSON: a number keeps its digits, an object its order, and a string any \u0000.
 *
 * Readers accept NULL and a value of the wrong type, so look-ups chain. Inside a tree, U+0000 is
 * spelled as the two bytes C0 80, which keeps every string a C string; json_append_text() and the
 * printers give the real character back. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/pairs.h"

typedef struct Json Json;

typedef enum {
    JSON_ABSENT, /* the type of NULL */
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonType;

enum {
    JSON_MAX_DEPTH = 256
};

/* Strict RFC 8259, after an optional byte-order mark. A negative length means up to NUL. The error
 * (ERROR_INVALID) gives the line and column. */
Json *json_parse(const char *text, gssize length, GError **error);
Json *json_parse_bytes(GBytes *bytes, GError **error);
/* Whether parsing stopped at JSON_MAX_DEPTH, which leaves open whether the text is JSON. */
bool json_was_too_deep(const GError *error);

Json *json_new_object(void);
Json *json_new_array(void);
Json *json_new_null(void);
Json *json_new_boolean(bool value);
Json *json_new_integer(gint64 value);
/* NULL unless `digits` is a JSON number. */
Json *json_new_number(const char *digits);
/* Bytes that are not UTF-8 become U+FFFD, so check first where that would be a loss. */
Json *json_new_string(const char *text);
Json *json_new_string_sized(const char *text, size_t length);
/* The same, but bytes that are not UTF-8 are ERROR_INVALID. */
Json *json_new_text(const char *text, size_t length, GError **error);
/* An object of strings. */
Json *json_from_pairs(const Pairs *pairs);
Json *json_copy(const Json *value);
void json_free(Json *value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_free)

JsonType json_type(const Json *value);
const char *json_type_name(JsonType type);  /* "an object", "a string", ... */
const char *json_string(const Json *value); /* NULL unless a string */
const char *json_number(const Json *value); /* its digits; NULL unless a number */
bool json_is_true(const Json *value);
/* A number, or a string of digits as AWS sends them; otherwise `fallback`. */
gint64 json_integer(const Json *value, gint64 fallback);
/* By value: 1.0 equals 1, and the order of an object's members does not count. */
bool json_equal(const Json *left, const Json *right);
/* A hash set of borrowed values, in which equal values are one. */
GHashTable *json_value_set_new(void);

/* Children are borrowed from their parent. Look-up by name or index is linear. */
Json *json_get(const Json *object, const char *name);
const char *json_get_string(const Json *object, const char *name);
/* For looking up many names in one object. The index is NULL for a small one, which needs none. */
GHashTable *json_index_members(const Json *object);
const Json *json_find_member(const Json *object, GHashTable *index, const char *name);
Json *json_at(const Json *array, size_t index);
size_t json_length(const Json *container);
Json *json_first(const Json *container);
Json *json_next(const Json *child);
const char *json_name(const Json *member);

#define JSON_FOR_EACH(child, container)                                                            \
    for (Json * (child) = json_first(container); (child); (child) = json_next(child))

/* These take `value` and return it, borrowed. json_add() does not look for the name first. */
Json *json_append(Json *array, Json *value);
Json *json_add(Json *object, const char *name, Json *value);
Json *json_set(Json *object, const char *name, Json *value); /* replaces in place, or adds */
Json *json_insert(Json *array, size_t index, Json *value);
/* A NULL text adds nothing. */
void json_add_string(Json *object, const char *name, const char *text);
void json_add_integer(Json *object, const char *name, gint64 value);
void json_add_boolean(Json *object, const char *name, bool value);
/* Takes `child` out of its parent and gives it to the caller. NULL gives NULL. */
Json *json_detach(Json *parent, Json *child);
void json_remove(Json *object, const char *name);

char *json_print(const Json *value);        /* compact */
char *json_print_pretty(const Json *value); /* two spaces a level, no final line feed */
void json_append_compact(GString *out, const Json *value);
/* Pretty, for a value that stands `depth` levels deep. */
void json_append_pretty(GString *out, const Json *value, int depth);
/* Quotes and escapes UTF-8 text, for writing JSON without building a tree. */
void json_append_quoted(GString *out, const char *text, size_t length);

/* A value as plain text: a string unquoted, anything else as compact JSON. */
void json_append_text(GString *out, const Json *value);
char *json_to_text(const Json *value);
/* Each member of an object as plain text. */
Pairs *json_to_pairs(const Json *object);
