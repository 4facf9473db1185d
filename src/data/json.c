#include "penstock/data/json.h"

#include "json_marks.h"

#include <cJSON.h>

Json *json_new_object(void) {
    return cJSON_CreateObject();
}

Json *json_new_array(void) {
    return cJSON_CreateArray();
}

Json *json_new_null(void) {
    return cJSON_CreateNull();
}

Json *json_new_boolean(bool value) {
    return cJSON_CreateBool(value);
}

Json *json_new_integer(gint64 value) {
    char marked[24];
    g_snprintf(marked, sizeof marked, "%c%" G_GINT64_FORMAT, NUMBER_MARK, value);
    return cJSON_CreateString(marked);
}

Json *json_new_number(const char *digits) {
    size_t length = strlen(digits);
    if (length == 0 || json_number_length(digits, digits + length) != length) {
        return NULL;
    }
    g_autofree char *marked = g_strconcat((const char[]){NUMBER_MARK, '\0'}, digits, NULL);
    return cJSON_CreateString(marked);
}

Json *json_new_string(const char *text) {
    return g_utf8_validate(text, -1, NULL) ? cJSON_CreateString(text)
                                           : json_new_string_sized(text, strlen(text));
}

Json *json_new_string_sized(const char *text, size_t length) {
    g_autoptr(GString) clean = g_string_sized_new(length);
    const char *end = text + length;
    const char *stop = NULL;
    while (!g_utf8_validate_len(text, (gsize)(end - text), &stop)) {
        bool marked = end - stop >= 2 && memcmp(stop, NUL_MARK, 2) == 0;
        g_string_append_len(clean, text, stop - text);
        g_string_append(clean, marked || *stop == '\0' ? NUL_MARK : "\xef\xbf\xbd");
        text = stop + (marked ? 2 : 1);
    }
    g_string_append_len(clean, text, end - text);
    return cJSON_CreateString(clean->str);
}

Json *json_new_text(const char *text, size_t length, GError **error) {
    text = length > 0 ? text : "";
    for (const char *at = text; !g_utf8_validate_len(at, length - (gsize)(at - text), &at); at++) {
        if (*at != '\0') {
            fail(error, ERROR_INVALID, "the value is not UTF-8 text (see byte %td)", at - text + 1);
            return NULL;
        }
    }
    return json_new_string_sized(text, length);
}

Json *json_from_pairs(const Pairs *pairs) {
    Json *object = json_new_object();
    PAIRS_FOR_EACH (pair, pairs) {
        json_add_string(object, pair->name, pair->value);
    }
    return object;
}

Json *json_copy(const Json *value) {
    return cJSON_Duplicate(value, true);
}

void json_free(Json *value) {
    cJSON_Delete(value);
}

JsonType json_type(const Json *value) {
    switch (value ? value->type & 0xff : cJSON_Invalid) {
    case cJSON_NULL:
        return JSON_NULL;
    case cJSON_True:
    case cJSON_False:
        return JSON_BOOLEAN;
    case cJSON_String:
        return value->valuestring[0] == NUMBER_MARK ? JSON_NUMBER : JSON_STRING;
    case cJSON_Array:
        return JSON_ARRAY;
    case cJSON_Object:
        return JSON_OBJECT;
    default:
        return JSON_ABSENT;
    }
}

const char *json_type_name(JsonType type) {
    static const char *const names[] = {
        [JSON_ABSENT] = "nothing",  [JSON_NULL] = "null",       [JSON_BOOLEAN] = "a boolean",
        [JSON_NUMBER] = "a number", [JSON_STRING] = "a string", [JSON_ARRAY] = "an array",
        [JSON_OBJECT] = "an object"};
    return names[type];
}

const char *json_string(const Json *value) {
    return value && json_type(value) == JSON_STRING ? value->valuestring : NULL;
}

const char *json_number(const Json *value) {
    return value && json_type(value) == JSON_NUMBER ? value->valuestring + 1 : NULL;
}

bool json_is_true(const Json *value) {
    return cJSON_IsTrue(value);
}

gint64 json_integer(const Json *value, gint64 fallback) {
    const char *digits = json_number(value) ? json_number(value) : json_string(value);
    gint64 result = 0;
    bool valid =
        digits && g_ascii_string_to_signed(digits, 10, G_MININT64, G_MAXINT64, &result, NULL);
    return valid ? result : fallback;
}

Json *json_get(const Json *object, const char *name) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

const char *json_get_string(const Json *object, const char *name) {
    return json_string(json_get(object, name));
}

Json *json_at(const Json *array, size_t index) {
    return cJSON_IsArray(array) && index <= INT_MAX ? cJSON_GetArrayItem(array, (int)index) : NULL;
}

size_t json_length(const Json *container) {
    return (size_t)cJSON_GetArraySize(container);
}

Json *json_first(const Json *container) {
    return container ? container->child : NULL;
}

Json *json_next(const Json *child) {
    return child->next;
}

const char *json_name(const Json *member) {
    return member->string;
}

Json *json_append(Json *array, Json *value) {
    cJSON_AddItemToArray(array, value);
    return value;
}

Json *json_add(Json *object, const char *name, Json *value) {
    cJSON_AddItemToObject(object, name, value);
    return value;
}

Json *json_set(Json *object, const char *name, Json *value) {
    Json *old = json_get(object, name);
    /* Adding first gives the value its own copy of the name, which may be borrowed from `old`. */
    json_add(object, name, value);
    if (old) {
        cJSON_ReplaceItemViaPointer(object, old, json_detach(object, value));
    }
    return value;
}

Json *json_insert(Json *array, size_t index, Json *value) {
    /* Not cJSON_InsertItemInArray(), which some patched 1.7 releases refuse in mid-array. */
    size_t length = json_length(array);
    json_append(array, value);
    for (Json *later = json_at(array, index); index < length; index++) {
        Json *next = later->next;
        json_append(array, json_detach(array, later));
        later = next;
    }
    return value;
}

void json_add_string(Json *object, const char *name, const char *text) {
    if (text) {
        json_add(object, name, json_new_string(text));
    }
}

void json_add_integer(Json *object, const char *name, gint64 value) {
    json_add(object, name, json_new_integer(value));
}

void json_add_boolean(Json *object, const char *name, bool value) {
    json_add(object, name, json_new_boolean(value));
}

Json *json_detach(Json *parent, Json *child) {
    return cJSON_DetachItemViaPointer(parent, child);
}

void json_remove(Json *object, const char *name) {
    json_free(json_detach(object, json_get(object, name)));
}

Pairs *json_to_pairs(const Json *object) {
    Pairs *pairs = pairs_new();
    JSON_FOR_EACH (member, cJSON_IsObject(object) ? object : NULL) {
        g_autofree char *text = json_to_text(member);
        pairs_add(pairs, json_name(member), text);
    }
    return pairs;
}
