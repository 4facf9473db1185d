#include "penstock/data/json.h"

#include "decimal.h"

enum {
    SMALL_OBJECT = 32
};

GHashTable *json_index_members(const Json *object) {
    if (json_type(object) != JSON_OBJECT || json_length(object) <= SMALL_OBJECT) {
        return NULL;
    }
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_FOR_EACH (member, object) {
        g_hash_table_insert(index, (char *)json_name(member), member);
    }
    return index;
}

const Json *json_find_member(const Json *object, GHashTable *index, const char *name) {
    return index ? g_hash_table_lookup(index, name) : json_get(object, name);
}

static bool arrays_equal(const Json *left, const Json *right) {
    const Json *ours = json_first(left);
    const Json *theirs = json_first(right);
    while (ours && theirs && json_equal(ours, theirs)) {
        ours = json_next(ours);
        theirs = json_next(theirs);
    }
    return ours == NULL && theirs == NULL;
}

static bool objects_equal(const Json *left, const Json *right) {
    if (json_length(left) != json_length(right)) {
        return false;
    }
    g_autoptr(GHashTable) index = json_index_members(right);
    JSON_FOR_EACH (member, left) {
        if (!json_equal(member, json_find_member(right, index, json_name(member)))) {
            return false;
        }
    }
    return true;
}

bool json_equal(const Json *left, const Json *right) {
    Decimal ours;
    Decimal theirs;
    if (json_type(left) != json_type(right)) {
        return false;
    }
    switch (json_type(left)) {
    case JSON_BOOLEAN:
        return json_is_true(left) == json_is_true(right);
    case JSON_NUMBER:
        return decimal_parse(json_number(left), &ours) &&
               decimal_parse(json_number(right), &theirs) && decimal_compare(&ours, &theirs) == 0;
    case JSON_STRING:
        return strcmp(json_string(left), json_string(right)) == 0;
    case JSON_ARRAY:
        return arrays_equal(left, right);
    case JSON_OBJECT:
        return objects_equal(left, right);
    default:
        return true;
    }
}

static guint hash_value(const void *value) {
    Decimal number;
    if (json_string(value)) {
        return g_str_hash(json_string(value));
    }
    if (json_number(value) && decimal_parse(json_number(value), &number)) {
        return decimal_hash(&number);
    }
    guint hash = json_type(value) + 8 * json_is_true(value);
    JSON_FOR_EACH (child, value) {
        /* A sum, so that the order of an object's members does not count. */
        hash = json_type(value) == JSON_OBJECT
                   ? hash + (g_str_hash(json_name(child)) | 1) * hash_value(child)
                   : hash * 1000003 + hash_value(child);
    }
    return hash;
}

static gboolean same_value(const void *left, const void *right) {
    return json_equal(left, right);
}

GHashTable *json_value_set_new(void) {
    return g_hash_table_new(hash_value, same_value);
}
