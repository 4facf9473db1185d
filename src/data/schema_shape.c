/* From a sample to a schema, and from a schema to its list of fields. */
#include "data_fields.h"
#include "schema_rules.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"

enum {
    LISTING_VISITS = 20 * DATA_TYPE_MAX_FIELDS,
    LISTING_DEPTH = 64,
};

static Json *infer(const GPtrArray *samples);

/* A member is required when every one of the objects has a value for it. */
static void infer_members(Json *schema, const GPtrArray *samples) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) columns =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    guint objects = 0;
    for (guint i = 0; i < samples->len; i++) {
        const Json *object = json_type(samples->pdata[i]) == JSON_OBJECT ? samples->pdata[i] : NULL;
        objects += object != NULL;
        JSON_FOR_EACH (member, object) {
            if (!g_hash_table_contains(by_name, json_name(member))) {
                g_ptr_array_add(columns, g_ptr_array_new());
                g_hash_table_insert(by_name, (char *)json_name(member),
                                    columns->pdata[columns->len - 1]);
            }
            g_ptr_array_add(g_hash_table_lookup(by_name, json_name(member)), member);
        }
    }
    Json *properties = json_add(schema, "properties", json_new_object());
    Json *required = json_add(schema, "required", json_new_array());
    for (guint i = 0; i < columns->len; i++) {
        const GPtrArray *column = columns->pdata[i];
        guint filled = 0;
        for (guint j = 0; j < column->len; j++) {
            filled += json_type(column->pdata[j]) != JSON_NULL;
        }
        json_add(properties, json_name(column->pdata[0]), infer(column));
        if (filled >= objects) {
            json_append(required, json_new_string(json_name(column->pdata[0])));
        }
    }
}

/* `samples` are the values that stand at one place: each element of an array, say. */
static Json *infer(const GPtrArray *samples) {
    g_autoptr(GPtrArray) elements = g_ptr_array_new();
    bool seen[JSON_OBJECT + 1] = {0};
    for (guint i = 0; i < samples->len; i++) {
        JsonType type = json_type(samples->pdata[i]);
        seen[type] = true;
        JSON_FOR_EACH (element, type == JSON_ARRAY ? samples->pdata[i] : NULL) {
            g_ptr_array_add(elements, element);
        }
    }
    Json *schema = json_new_object();
    Json *types = json_add(schema, "type", json_new_array());
    for (JsonType type = JSON_OBJECT; type >= JSON_NULL; type--) {
        if (seen[type]) {
            json_append(types, json_new_string(schema_type_name(type)));
        }
    }
    /* A null says nothing of what else may stand there. */
    if (seen[JSON_NULL] && json_length(types) == 1) {
        json_remove(schema, "type");
    }
    if (seen[JSON_OBJECT]) {
        infer_members(schema, samples);
    }
    if (elements->len > 0) {
        json_add(schema, "items", infer(elements));
    }
    return schema;
}

Json *json_schema_infer(const Json *sample) {
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    g_ptr_array_add(samples, (Json *)sample);
    return infer(samples);
}

typedef struct {
    GPtrArray *fields;
    GString *path;
    GHashTable *open; /* the nodes from the root to here */
    int visits;
} Listing;

static void list_node(Listing *listing, const SchemaNode *node);

static void list_rule(Listing *listing, const Rule *rule) {
    const char *name = rule->keyword->name;
    bool items = text_equal(name, "items") || text_equal(name, "prefixItems");
    bool alternatives =
        rule->keyword->in_place && !text_equal(name, "not") && !text_equal(name, "if");
    if (!items && !alternatives && !text_equal(name, "properties")) {
        return;
    }
    gsize length = listing->path->len;
    for (guint i = 0; i < rule->nodes->len; i++) {
        const SchemaNode *node = rule->nodes->pdata[i];
        if (items && json_type(rule->argument) == JSON_ARRAY) {
            g_string_append_printf(listing->path, "[%u]", i);
        } else if (items) {
            g_string_append(listing->path, "[*]");
        } else if (!alternatives) {
            json_path_append_name(listing->path, json_name(node->source));
        }
        list_node(listing, node);
        g_string_truncate(listing->path, length);
    }
}

static void list_node(Listing *listing, const SchemaNode *node) {
    const Rule *types = schema_rule(node, "type");
    g_autofree char *type = types ? schema_types_text(types->argument) : NULL;
    const char *description = json_get_string(node->source, "description");
    description = description ? description : json_get_string(node->source, "title");
    if (++listing->visits > LISTING_VISITS ||
        !data_fields_add(listing->fields, listing->path->str, type, description) ||
        g_hash_table_size(listing->open) > LISTING_DEPTH ||
        !g_hash_table_add(listing->open, (SchemaNode *)node)) {
        return;
    }
    RULES_FOR_EACH (rule, node) {
        list_rule(listing, rule);
    }
    g_hash_table_remove(listing->open, node);
}

void json_schema_list_fields(const JsonSchema *schema, GPtrArray *fields) {
    g_autoptr(GString) path = g_string_new("$");
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    list_node(&(Listing){.fields = fields, .path = path, .open = open}, schema->root);
}
