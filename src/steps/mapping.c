#include "penstock/steps/mapping.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"

struct Mapping {
    Json *object;
    bool nested;
    GPtrArray *target; /* of DataField; or NULL */
    GPtrArray *rows;
};

/* From ['...'] or ["..."], with JSON's escapes, and moves past it. */
static char *take_quoted(const char **at) {
    const char *start = *at + 2;
    const char *end = start;
    while (*end && *end != start[-1]) {
        end += 1 + (*end == '\\' && end[1]);
    }
    if (*end == '\0' || end[1] != ']') {
        return NULL;
    }
    *at = end + 2;
    g_autofree char *quoted = g_strdup_printf("\"%.*s\"", (int)(end - start), start);
    g_autoptr(Json) name = json_parse(quoted, -1, NULL);
    return g_strdup(json_string(name));
}

static char *take_plain(const char **at) {
    size_t length = strcspn(*at, ".[");
    *at += length;
    return length > 0 ? g_strndup(*at - length, length) : NULL;
}

static bool starts_quoted(const char *path) {
    return *path == '[' && (path[1] == '\'' || path[1] == '"');
}

/* The members that a path leads through. NULL when it has anything but names in it. */
static GStrv split_path(const char *path) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *at = path; *at;) {
        at += *at == '.' && at > path;
        g_autofree char *name = starts_quoted(at) ? take_quoted(&at) : take_plain(&at);
        if (name == NULL) {
            return NULL;
        }
        g_strv_builder_add(names, name);
    }
    return *path ? g_strv_builder_end(names) : NULL;
}

static GStrv split_name(const Mapping *mapping, const char *name) {
    return mapping->nested ? split_path(name) : g_strdupv((char *[]){(char *)name, NULL});
}

static const char *without_root(const char *path) {
    return path + (g_str_has_prefix(path, "$.") ? 2 : *path == '$');
}

static Json *find(const Mapping *mapping, const char *name) {
    g_auto(GStrv) names = name ? split_name(mapping, name) : NULL;
    Json *value = names ? mapping->object : NULL;
    for (char **each = names; value && *each; each++) {
        value = json_get(value, *each);
    }
    return value;
}

static bool is_branch(const Mapping *mapping, const Json *value) {
    return mapping->nested && json_type(value) == JSON_OBJECT && json_length(value) > 0;
}

static void row_free(void *data) {
    MappingRow *row = data;
    g_free(row->name);
    g_free(row->value);
    g_free(row->type);
    g_free(row->description);
    g_free(row);
}

static void add_row(Mapping *mapping, const char *name, const Json *value, const DataField *field) {
    MappingRow row = {g_strdup(name), value ? json_to_text(value) : NULL,
                      field ? g_strdup(field->type) : NULL,
                      field ? g_strdup(field->description) : NULL};
    g_ptr_array_add(mapping->rows, g_memdup2(&row, sizeof row));
}

static void add_members(Mapping *mapping, const Json *object, const char *above,
                        GHashTable *listed) {
    JSON_FOR_EACH (member, object) {
        g_autoptr(GString) path = g_string_new(above);
        json_path_append_name(path, json_name(member));
        if (is_branch(mapping, member)) {
            add_members(mapping, member, path->str, listed);
        } else if (!g_hash_table_contains(listed, member)) {
            add_row(mapping, mapping->nested ? without_root(path->str) : json_name(member), member,
                    NULL);
        }
    }
}

/* An object is mapped member by member, and an array whole. */
static bool has_members(const GPtrArray *fields, guint index) {
    const char *path = ((const DataField *)fields->pdata[index])->path;
    const DataField *next = index + 1 < fields->len ? fields->pdata[index + 1] : NULL;
    const char *rest = next && g_str_has_prefix(next->path, path) ? next->path + strlen(path) : "";
    return *rest == '.' || starts_quoted(rest);
}

static void list_rows(Mapping *mapping) {
    g_ptr_array_set_size(mapping->rows, 0);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; mapping->target && i < mapping->target->len; i++) {
        const DataField *field = mapping->target->pdata[i];
        const char *name = without_root(field->path);
        Json *value = find(mapping, name);
        if (!has_members(mapping->target, i) && !is_branch(mapping, value) &&
            mapping_check_name(mapping, name, name, NULL)) {
            add_row(mapping, name, value, field);
            g_hash_table_add(listed, value);
        }
    }
    add_members(mapping, mapping->object, "$", listed);
}

Mapping *mapping_new(const char *text, bool nested) {
    g_autoptr(Json) given = text ? json_parse(text, -1, NULL) : NULL;
    Mapping *mapping = g_new(Mapping, 1);
    *mapping = (Mapping){.object = json_type(given) == JSON_OBJECT ? g_steal_pointer(&given)
                                                                   : json_new_object(),
                         .nested = nested,
                         .rows = g_ptr_array_new_with_free_func(row_free)};
    list_rows(mapping);
    return mapping;
}

void mapping_free(Mapping *mapping) {
    json_free(mapping->object);
    g_clear_pointer(&mapping->target, g_ptr_array_unref);
    g_ptr_array_unref(mapping->rows);
    g_free(mapping);
}

char *mapping_text(const Mapping *mapping) {
    return json_length(mapping->object) > 0 ? json_print(mapping->object) : NULL;
}

void mapping_set_target(Mapping *mapping, const DataType *type) {
    g_clear_pointer(&mapping->target, g_ptr_array_unref);
    mapping->target = type ? data_type_fields(type) : NULL;
    list_rows(mapping);
}

const GPtrArray *mapping_rows(const Mapping *mapping) {
    return mapping->rows;
}

bool mapping_check_name(const Mapping *mapping, const char *old_name, const char *name,
                        GError **error) {
    g_auto(GStrv) names = split_name(mapping, name);
    if (names == NULL) {
        return fail(error, ERROR_USAGE, "write a name, names with dots between, or ['any text']");
    }
    const Json *own = find(mapping, old_name);
    const Json *value = mapping->object;
    for (char **each = names; *each && (value = json_get(value, *each)); each++) {
        if (value != own && (each[1] == NULL || json_type(value) != JSON_OBJECT)) {
            return fail(error, ERROR_USAGE, "%s has a value already", *each);
        }
    }
    return true;
}

static void remove_within(Json *object, char **names) {
    Json *member = json_get(object, *names);
    if (names[1] && json_type(member) == JSON_OBJECT) {
        remove_within(member, names + 1);
    }
    if (names[1] == NULL || (json_type(member) == JSON_OBJECT && json_length(member) == 0)) {
        json_remove(object, *names);
    }
}

static void put(Mapping *mapping, const char *old_name, const char *name, const char *text) {
    const Json *old = find(mapping, old_name);
    Json *value = old && json_type(old) != JSON_STRING ? json_parse(text, -1, NULL) : NULL;
    if (old && !g_str_equal(old_name, name)) {
        g_auto(GStrv) old_names = split_name(mapping, old_name);
        remove_within(mapping->object, old_names);
    }
    g_auto(GStrv) names = split_name(mapping, name);
    Json *object = mapping->object;
    char **each = names;
    for (; each[1]; each++) {
        Json *inner = json_get(object, *each);
        object =
            json_type(inner) == JSON_OBJECT ? inner : json_set(object, *each, json_new_object());
    }
    json_set(object, *each, value ? value : json_new_string(text));
}

void mapping_set(Mapping *mapping, const char *old_name, const char *name, const char *value) {
    put(mapping, old_name, name, value);
    list_rows(mapping);
}

void mapping_remove(Mapping *mapping, const char *name) {
    g_auto(GStrv) names = split_name(mapping, name);
    if (names) {
        remove_within(mapping->object, names);
    }
    list_rows(mapping);
}

static char *last_name(const char *reference) {
    const char *index = g_strrstr(reference, "].");
    g_auto(GStrv) names = split_path(index ? index + 2 : without_root(reference));
    return g_strdup(names ? names[g_strv_length(names) - 1] : "value");
}

char *mapping_name_for(const Mapping *mapping, const char *reference) {
    g_autofree char *last = last_name(reference);
    for (int number = 1;; number++) {
        g_autofree char *name = g_strdup_printf(number > 1 ? "%s_%d" : "%s", last, number);
        g_autoptr(GString) path = g_string_new("$");
        json_path_append_name(path, name);
        const char *spelled = mapping->nested ? without_root(path->str) : name;
        if (find(mapping, spelled) == NULL) {
            return g_strdup(spelled);
        }
    }
}

static char *bare_letters(const char *name) {
    GString *letters = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (g_ascii_isalnum(*at) || (guchar)*at >= 0x80) {
            g_string_append_c(letters, g_ascii_tolower(*at));
        }
    }
    return g_string_free(letters, FALSE);
}

static void index_source(GHashTable *by_name, const char *name, const char *path) {
    g_autofree char *letters = bare_letters(name);
    if (!g_hash_table_contains(by_name, letters)) {
        g_hash_table_insert(by_name, g_steal_pointer(&letters), (void *)path);
    }
}

int mapping_match_names(Mapping *mapping, const GPtrArray *sources) {
    /* A whole path wins over a last name, and of those the first. */
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < sources->len; i++) {
            const char *path = ((const DataField *)sources->pdata[i])->path;
            g_autofree char *name = pass == 0 ? g_strdup(path) : last_name(path);
            index_source(by_name, name, path);
        }
    }
    int found = 0;
    for (guint i = 0; i < mapping->rows->len; i++) {
        const MappingRow *row = mapping->rows->pdata[i];
        g_autofree char *letters = bare_letters(row->name);
        g_autofree char *last = last_name(row->name);
        g_autofree char *last_letters = bare_letters(last);
        const char *path = g_hash_table_lookup(by_name, letters);
        path = path ? path : g_hash_table_lookup(by_name, last_letters);
        if (path && row->value == NULL) {
            g_autofree char *template = g_strdup_printf("${%s}", path);
            put(mapping, NULL, row->name, template);
            found++;
        }
    }
    list_rows(mapping);
    return found;
}
