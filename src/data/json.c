#include "json_node.h"
#include "penstock/data/json_text.h"

static Json *new_node(JsonType type, size_t extra) {
    Json *node = g_malloc(sizeof(Json) + extra);
    *node = (Json){.type = type};
    return node;
}

static Json *new_scalar(JsonType type, const char *text, size_t length) {
    Json *node = new_node(type, length + 1);
    node->text = memcpy(node + 1, length ? text : "", length);
    node->text[length] = '\0';
    return node;
}

static bool is_container(const Json *value) {
    return value && (value->type == JSON_ARRAY || value->type == JSON_OBJECT);
}

static void set_name(Json *value, const char *name) {
    char *old = value->owns_name ? value->name : NULL;
    value->name = g_strdup(name);
    value->owns_name = name != NULL;
    g_free(old);
}

Json *json_new_object(void) {
    return new_node(JSON_OBJECT, 0);
}

Json *json_new_array(void) {
    return new_node(JSON_ARRAY, 0);
}

Json *json_new_null(void) {
    return new_node(JSON_NULL, 0);
}

Json *json_new_boolean(bool value) {
    Json *node = new_node(JSON_BOOLEAN, 0);
    node->truth = value;
    return node;
}

Json *json_new_integer(gint64 value) {
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, value);
    return new_scalar(JSON_NUMBER, digits, (size_t)length);
}

Json *json_new_number(const char *digits) {
    size_t length = strlen(digits);
    bool valid = length > 0 && json_number_length(digits, digits + length) == length;
    return valid ? new_scalar(JSON_NUMBER, digits, length) : NULL;
}

Json *json_new_string(const char *text) {
    return json_new_string_sized(text, strlen(text));
}

Json *json_new_string_sized(const char *text, size_t length) {
    if (length == 0 || g_utf8_validate_len(text, length, NULL)) {
        return new_scalar(JSON_STRING, text, length);
    }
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
    return new_scalar(JSON_STRING, clean->str, clean->len);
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
    if (value == NULL) {
        return NULL;
    }
    bool textual = value->type == JSON_STRING || value->type == JSON_NUMBER;
    Json *copy = textual ? new_scalar(value->type, value->text, strlen(value->text))
                 : value->type == JSON_BOOLEAN ? json_new_boolean(value->truth)
                                               : new_node(value->type, 0);
    set_name(copy, value->name);
    JSON_FOR_EACH (child, value) {
        json_link_last(copy, json_copy(child));
    }
    return copy;
}

void json_store_free(JsonStore *store) {
    while (store) {
        g_autofree JsonStore *block = store;
        store = block->more;
    }
}

/* Atomic, because a detached node may be freed on another thread than the rest. */
static void release_nodes(JsonStore *store, gssize count) {
    if (store && g_atomic_pointer_add(&store->nodes, -count) == count) {
        json_store_free(store);
    }
}

/* Frees all but the nodes that lie in `store`, and counts those. */
static gssize free_apart_from(Json *value, const JsonStore *store) {
    gssize count = 0;
    Json *next = NULL;
    for (Json *child = json_first(value); child; child = next) {
        next = child->next;
        if (child->store != store) {
            json_free(child);
        } else {
            count += is_container(child) || child->owns_name || store == NULL
                         ? free_apart_from(child, store)
                         : 1;
        }
    }
    if (value->owns_name) {
        g_free(value->name);
    }
    if (store == NULL) {
        g_free(value);
    }
    return count + 1;
}

void json_free(Json *value) {
    if (value) {
        JsonStore *store = value->store;
        release_nodes(store, free_apart_from(value, store));
    }
}

JsonType json_type(const Json *value) {
    return value ? value->type : JSON_ABSENT;
}

const char *json_type_name(JsonType type) {
    static const char *const names[] = {
        [JSON_ABSENT] = "nothing",  [JSON_NULL] = "null",       [JSON_BOOLEAN] = "a boolean",
        [JSON_NUMBER] = "a number", [JSON_STRING] = "a string", [JSON_ARRAY] = "an array",
        [JSON_OBJECT] = "an object"};
    return names[type];
}

const char *json_string(const Json *value) {
    return value && json_type(value) == JSON_STRING ? value->text : NULL;
}

const char *json_number(const Json *value) {
    return value && json_type(value) == JSON_NUMBER ? value->text : NULL;
}

bool json_is_true(const Json *value) {
    return value && value->type == JSON_BOOLEAN && value->truth;
}

gint64 json_integer(const Json *value, gint64 fallback) {
    const char *digits = json_number(value) ? json_number(value) : json_string(value);
    gint64 result = 0;
    bool valid =
        digits && g_ascii_string_to_signed(digits, 10, G_MININT64, G_MAXINT64, &result, NULL);
    return valid ? result : fallback;
}

Json *json_get(const Json *object, const char *name) {
    JSON_FOR_EACH (member, json_type(object) == JSON_OBJECT && name ? object : NULL) {
        if (*member->name == *name && strcmp(member->name, name) == 0) {
            return member;
        }
    }
    return NULL;
}

const char *json_get_string(const Json *object, const char *name) {
    return json_string(json_get(object, name));
}

Json *json_at(const Json *array, size_t index) {
    Json *element = json_type(array) == JSON_ARRAY ? array->first : NULL;
    for (; element && index > 0; index--) {
        element = element->next;
    }
    return element;
}

size_t json_length(const Json *container) {
    size_t length = 0;
    JSON_FOR_EACH (child, container) {
        length++;
    }
    return length;
}

Json *json_first(const Json *container) {
    return is_container(container) ? container->first : NULL;
}

Json *json_next(const Json *child) {
    return child->next;
}

const char *json_name(const Json *member) {
    return member->name;
}

Json *json_append(Json *array, Json *value) {
    if (value && is_container(array)) {
        json_link_last(array, value);
    }
    return value;
}

Json *json_add(Json *object, const char *name, Json *value) {
    if (value) {
        set_name(value, name);
    }
    return json_append(object, value);
}

/* `later` is NULL for the end. */
static Json *insert_before(Json *parent, Json *later, Json *value) {
    if (later == NULL) {
        return json_append(parent, value);
    }
    value->next = later;
    value->previous = later->previous;
    *(later == parent->first ? &parent->first : &later->previous->next) = value;
    later->previous = value;
    return value;
}

Json *json_set(Json *object, const char *name, Json *value) {
    if (value) {
        Json *old = json_get(object, name);
        set_name(value, name);
        insert_before(object, old, value);
        json_free(json_detach(object, old));
    }
    return value;
}

Json *json_insert(Json *array, size_t index, Json *value) {
    return insert_before(array, json_at(array, index), value);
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
    if (parent == NULL || child == NULL) {
        return NULL;
    }
    (child->next ? child->next : parent->first)->previous = child->previous;
    *(child == parent->first ? &parent->first : &child->previous->next) = child->next;
    child->next = child->previous = NULL;
    return child;
}

void json_remove(Json *object, const char *name) {
    json_free(json_detach(object, json_get(object, name)));
}

Pairs *json_to_pairs(const Json *object) {
    Pairs *pairs = pairs_new();
    JSON_FOR_EACH (member, json_type(object) == JSON_OBJECT ? object : NULL) {
        g_autofree char *text = json_to_text(member);
        pairs_add(pairs, json_name(member), text);
    }
    return pairs;
}
