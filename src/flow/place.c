#include "penstock/flow/place.h"

#include "penstock/base/text.h"

#include <stdlib.h>

int place_index(const char *place) {
    const char *bracket = strrchr(place, '[');
    return bracket && g_str_has_suffix(place, "]") ? (int)strtol(bracket + 1, NULL, 10) : -1;
}

static char *list_of(const char *place) {
    return g_strndup(place, (size_t)(strrchr(place, '[') - place));
}

/* Another place in the same list. */
static char *place_sibling(const char *place, int index) {
    g_autofree char *list = list_of(place);
    return g_strdup_printf("%s[%d]", list, index);
}

/* The step whose branch holds this place, or "on_error"; NULL on the main line. */
static char *place_owner(const char *place) {
    const char *dot = strrchr(place, '.');
    if (dot) {
        return g_strndup(place, (size_t)(dot - place));
    }
    return g_str_has_prefix(place, "on_error[") ? g_strdup("on_error") : NULL;
}

char *place_after(const char *place) {
    int index = place_index(place);
    return index < 0 ? g_strdup("steps[0]") : place_sibling(place, index + 1);
}

Json *place_get(const Json *document, const char *place) {
    g_auto(GStrv) words = g_strsplit_set(place, ".[", -1);
    Json *value = (Json *)document;
    for (char **word = words; *word; word++) {
        if (g_ascii_isdigit(**word)) {
            value =
                json_type(value) == JSON_ARRAY ? json_at(value, strtoul(*word, NULL, 10)) : NULL;
        } else {
            value = json_get(value, *word);
        }
    }
    return value;
}

static void add_upstream(GPtrArray *steps, const Json *document, const char *place) {
    g_autofree char *owner = place_owner(place);
    if (owner) {
        add_upstream(steps, document, owner);
    }
    for (int i = 0; i < place_index(place); i++) {
        g_autofree char *earlier = place_sibling(place, i);
        Json *step = place_get(document, earlier);
        if (step && step_object_is_enabled(step)) {
            g_ptr_array_add(steps, step);
        }
    }
}

GPtrArray *place_upstream(const Json *document, const char *place) {
    GPtrArray *steps = g_ptr_array_new();
    add_upstream(steps, document, place);
    return steps;
}

static Json *make_list(Json *document, const char *place) {
    g_autofree char *path = list_of(place);
    Json *list = place_get(document, path);
    if (json_type(list) == JSON_ARRAY) {
        return list;
    }
    const char *dot = strrchr(path, '.');
    g_autofree char *owner = dot ? place_owner(place) : g_strdup("");
    Json *parent = place_get(document, owner);
    if (json_type(parent) != JSON_OBJECT) {
        parent = json_set(document, owner, json_new_object());
    }
    return json_set(parent, dot ? dot + 1 : path, json_new_array());
}

void place_insert(Json *document, const char *place, Json *step) {
    if (place_index(place) < 0) {
        json_set(document, place, step);
    } else {
        json_insert(make_list(document, place), (size_t)place_index(place), step);
    }
}

static Json *detach(Json *document, const char *place) {
    g_autofree char *list = place_index(place) < 0 ? g_strdup("") : list_of(place);
    return json_detach(place_get(document, list), place_get(document, place));
}

void place_replace(Json *document, const char *place, Json *step) {
    if (place_index(place) >= 0) {
        json_free(detach(document, place));
    }
    place_insert(document, place, step);
}

void place_remove(Json *document, const char *place) {
    json_free(detach(document, place));
    g_autofree char *owner = place_owner(place);
    g_autofree char *list = owner ? list_of(place) : NULL;
    if (list && json_length(place_get(document, list)) == 0) {
        const char *dot = strrchr(list, '.');
        json_remove(dot ? place_get(document, owner) : document, dot ? dot + 1 : list);
        if (g_str_equal(owner, "on_error") && json_length(json_get(document, owner)) == 0) {
            json_remove(document, owner);
        }
    }
}

char *place_move(Json *document, const char *place, int distance) {
    int index = place_index(place);
    g_autofree char *target =
        index < 0 || index + distance < 0 ? NULL : place_sibling(place, index + distance);
    if (target == NULL || place_get(document, target) == NULL) {
        return NULL;
    }
    place_insert(document, target, detach(document, place));
    return g_steal_pointer(&target);
}

void place_set_type(Json *document, const char *name, Json *entry) {
    Json *types = json_get(document, "types");
    if (json_type(types) != JSON_OBJECT) {
        types = json_set(document, "types", json_new_object());
    }
    if (entry) {
        json_set(types, name, entry);
    } else {
        json_remove(types, name);
    }
    if (json_length(types) == 0) {
        json_remove(document, "types");
    }
}

bool step_object_is_enabled(const Json *step) {
    const Json *enabled = json_get(step, "enabled");
    g_autofree char *text = enabled ? json_to_text(enabled) : NULL;
    bool on = true;
    return text == NULL || !field_parse_boolean(text, &on, NULL) || on;
}

void step_object_set_enabled(Json *step, bool enabled) {
    flow_value_write(fields_find(flow_step_fields, "enabled"), step, enabled ? NULL : "false");
}

const StepType *step_object_type(const StepType *const *types, const Json *step) {
    return flow_find_type(types, json_get_string(step, "type"));
}

const char *step_object_name(const StepType *const *types, const Json *step) {
    /* To s3.put, a name is that of the object. */
    const StepType *type = step_object_type(types, step);
    const char *name =
        type && fields_find(type->fields, "name") ? NULL : json_get_string(step, "name");
    name = name ? name : json_get_string(step, "type");
    return name ? name : "?";
}
