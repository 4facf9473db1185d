#include "data_fields.h"
#include "json_schema.h"
#include "xml_type.h"

#include "penstock/base/stream.h"
#include "penstock/base/text.h"

typedef enum {
    KIND_JSON_SCHEMA,
    KIND_JSON_INSTANCE,
    KIND_XML_SCHEMA,
    KIND_XML_INSTANCE,
    KIND_NONE,
} Kind;

enum {
    DEFINITION_LIMIT = 16 * 1024 * 1024
};

const char *const data_type_kinds[] = {"json_schema", "json_instance", "xml_schema", "xml_instance",
                                       NULL};

struct DataType {
    char *name;
    char *description;
    JsonSchema *json; /* or */
    XmlType *xml;
};

/* An entry of `types`, whichever way it was written. */
typedef struct {
    Kind kind;
    const Json *definition;
} Entry;

void data_type_free(DataType *type) {
    if (type) {
        g_free(type->name);
        g_free(type->description);
        json_schema_free(type->json);
        xml_type_free(type->xml);
        g_free(type);
    }
}

/* Also as people say it: "JSON Schema", "json-schema", "xsd". */
static Kind find_kind(const char *text) {
    g_autofree char *name = g_strdelimit(g_ascii_strdown(text ? text : "", -1), " -", '_');
    Kind kind = text_equal(name, "xsd") ? KIND_XML_SCHEMA : 0;
    while (kind < KIND_NONE && !text_equal(name, data_type_kinds[kind]) &&
           !text_equal(name, "xsd")) {
        kind++;
    }
    return kind;
}

static bool fail_unknown(GError **error, const char *what, const char *name,
                         const char *const *known) {
    const char *nearest = text_nearest(name, known);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    return nearest
               ? fail(error, ERROR_USAGE, "unknown %s \"%s\"; did you mean \"%s\"?", what, name,
                      nearest)
               : fail(error, ERROR_USAGE, "unknown %s \"%s\"; the choices are %s", what, name, all);
}

static bool read_member(const Json *member, Entry *entry, GError **error) {
    static const char *const known[] = {"json_schema",  "json_instance", "xml_schema",
                                        "xml_instance", "description",   "kind",
                                        "definition",   "file",          NULL};
    const char *name = json_name(member);
    Kind kind = find_kind(name);
    bool defines = kind != KIND_NONE || text_equal(name, "definition") || text_equal(name, "file");
    if (text_equal(name, "kind") || text_equal(name, "type")) {
        g_autofree char *text = json_to_text(member);
        kind = find_kind(text);
        if (kind == KIND_NONE) {
            return fail_unknown(error, "kind", text, data_type_kinds);
        }
    } else if (!defines) {
        return text_equal(name, "description") || fail_unknown(error, "field", name, known);
    }
    if ((defines && entry->definition) ||
        (kind != KIND_NONE && entry->kind != KIND_NONE && kind != entry->kind)) {
        return fail(error, ERROR_USAGE, "%s: a type has only one definition", name);
    }
    entry->kind = kind == KIND_NONE ? entry->kind : kind;
    entry->definition = defines ? member : entry->definition;
    return true;
}

static bool read_entry(const Json *object, Entry *entry, GError **error) {
    JSON_FOR_EACH (member, json_type(object) == JSON_OBJECT ? object : NULL) {
        if (!read_member(member, entry, error)) {
            return false;
        }
    }
    return (entry->kind != KIND_NONE && entry->definition) ||
           fail(error, ERROR_USAGE,
                "give one of json_schema, json_instance, xml_schema and xml_instance");
}

/* The file that a definition names; NULL when it is the definition itself. */
static const char *file_named(const Json *definition) {
    const char *text = json_string(definition);
    if (json_length(definition) == 1 && json_get_string(definition, "file") &&
        !text_equal(json_name(definition), "json_instance") &&
        !text_equal(json_name(definition), "definition")) {
        return json_get_string(definition, "file");
    }
    const char *start = text ? text + strspn(text, " \t\r\n\xef\xbb\xbf") : NULL;
    return start && !strchr("{[<", *start) ? text : NULL;
}

static GBytes *load_definition(const Json *definition, const char *folder, GError **error) {
    const char *name = file_named(definition);
    if (name == NULL) {
        return bytes_take_text(json_to_text(definition));
    }
    g_autofree char *base = g_canonicalize_filename(folder, NULL);
    g_autofree char *path = g_canonicalize_filename(name, base);
    g_autoptr(Reader) reader = reader_new_file(path, error);
    return reader ? reader_read_all(reader, DEFINITION_LIMIT, NULL, error) : NULL;
}

static bool compile(DataType *type, const Json *object, const char *folder, GError **error) {
    Entry entry = {.kind = KIND_NONE};
    if (!read_entry(object, &entry, error)) {
        return false;
    }
    g_autoptr(GBytes) text = load_definition(entry.definition, folder, error);
    if (text && entry.kind == KIND_XML_SCHEMA) {
        type->xml = xml_type_from_schema(text, error);
    } else if (text && entry.kind == KIND_XML_INSTANCE) {
        type->xml = xml_type_from_sample(text, error);
    } else if (text) {
        g_autoptr(Json) document = json_parse_bytes(text, error);
        g_autoptr(Json) inferred =
            document && entry.kind == KIND_JSON_INSTANCE ? json_schema_infer(document) : NULL;
        type->json = document ? json_schema_new(inferred ? inferred : document, error) : NULL;
    }
    return type->json || type->xml || fail_within(error, "%s", data_type_kinds[entry.kind]);
}

static void fail_absent(const Json *types, const char *name, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    JSON_FOR_EACH (entry, json_type(types) == JSON_OBJECT ? types : NULL) {
        g_ptr_array_add(names, (char *)json_name(entry));
    }
    g_ptr_array_add(names, NULL);
    if (names->len == 1) {
        fail(error, ERROR_USAGE, "unknown type \"%s\"; define it in the flow's \"types\"", name);
    } else {
        fail_unknown(error, "type", name, (const char *const *)names->pdata);
    }
}

DataType *data_type_new(const Json *types, const char *name, const char *folder, GError **error) {
    const Json *entry = json_get(types, name);
    if (entry == NULL) {
        fail_absent(types, name, error);
        return NULL;
    }
    g_autoptr(DataType) type = g_new0(DataType, 1);
    type->name = g_strdup(name);
    type->description = g_strdup(json_get_string(entry, "description"));
    g_autoptr(GError) cause = NULL;
    if (!compile(type, entry, folder, &cause)) {
        fail(error, ERROR_USAGE, "%s: %s", name, cause->message);
        return NULL;
    }
    return g_steal_pointer(&type);
}

GStrv data_types_check(const Json *types, const char *folder) {
    g_autoptr(GStrvBuilder) problems = g_strv_builder_new();
    if (types && json_type(types) != JSON_OBJECT) {
        g_strv_builder_add(problems, "must be an object of names and types");
        types = NULL;
    }
    JSON_FOR_EACH (entry, types) {
        g_autoptr(GError) error = NULL;
        data_type_free(data_type_new(types, json_name(entry), folder, &error));
        if (error) {
            g_strv_builder_add(problems, error->message);
        }
    }
    return g_strv_builder_end(problems);
}

const char *data_type_description(const DataType *type) {
    return type->description ? type->description : "";
}

bool data_type_validate(const DataType *type, const Scope *scope, GError **error) {
    g_autoptr(GError) unreadable = NULL;
    const Json *record = type->json ? scope->record(scope->message, &unreadable) : NULL;
    GBytes *bytes = record || unreadable ? NULL : scope->bytes(scope->message, &unreadable);
    if (unreadable) {
        g_propagate_error(error, g_steal_pointer(&unreadable));
        return false;
    }
    /* Parsing again tells where the text stops being JSON. */
    g_autoptr(Json) parsed = type->json && record == NULL ? json_parse_bytes(bytes, error) : NULL;
    record = record ? record : parsed;
    bool valid = type->xml ? xml_type_validate(type->xml, bytes, error)
                           : record && json_schema_validate(type->json, record, error);
    return valid || fail_within(error, "not a valid %s", type->name);
}

static void free_field(void *data) {
    DataField *field = data;
    g_free(field->path);
    g_free(field->type);
    g_free(field->description);
    g_free(field);
}

static void fill_in(char **slot, const char *text, const char *unknown) {
    if (*slot == NULL || text_equal(*slot, unknown)) {
        g_free(*slot);
        *slot = g_strstrip(g_strdup(text ? text : unknown));
    }
}

bool data_fields_add(GPtrArray *fields, const char *path, const char *type,
                     const char *description) {
    if (fields->len >= DATA_TYPE_MAX_FIELDS || text_equal(path, "$")) {
        return fields->len < DATA_TYPE_MAX_FIELDS;
    }
    guint index = 0;
    while (index < fields->len && !text_equal(((DataField *)fields->pdata[index])->path, path)) {
        index++;
    }
    if (index == fields->len) {
        g_ptr_array_add(fields, g_new0(DataField, 1));
    }
    DataField *field = fields->pdata[index];
    field->path = field->path ? field->path : g_strdup(path);
    fill_in(&field->type, type, "any");
    fill_in(&field->description, description, "");
    return true;
}

GPtrArray *data_type_fields(const DataType *type) {
    GPtrArray *fields = g_ptr_array_new_with_free_func(free_field);
    if (type->json) {
        json_schema_list_fields(type->json, fields);
    } else {
        xml_type_list_fields(type->xml, fields);
    }
    return fields;
}
