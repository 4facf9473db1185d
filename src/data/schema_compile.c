#include "schema_rules.h"

#include "penstock/base/text.h"
#include "penstock/data/pattern.h"

#define DOCUMENT_URI "penstock://flow/type"

enum {
    LONGEST_CHAIN = 256
};

typedef enum {
    DRAFT_4,
    DRAFT_7,
    DRAFT_2020,
} Draft;

typedef struct {
    JsonSchema *schema;
    Draft draft;
    GHashTable *by_uri;   /* nodes with an id or an anchor */
    GPtrArray *referring; /* nodes whose $ref is still to be found */
    GError **error;
} Compiler;

static void clear_rule(void *data) {
    Rule *rule = data;
    g_ptr_array_unref(rule->nodes);
    g_ptr_array_unref(rule->patterns);
    g_clear_pointer(&rule->named, g_hash_table_unref);
}

static void free_node(void *data) {
    SchemaNode *node = data;
    g_free(node->base);
    g_free(node->location);
    g_array_unref(node->rules);
    g_free(node);
}

void json_schema_free(JsonSchema *schema) {
    if (schema) {
        g_hash_table_unref(schema->nodes);
        json_free(schema->document);
        g_free(schema);
    }
}

static bool refuse(Compiler *compiler, const Rule *rule, const char *problem) {
    return fail(compiler->error, ERROR_USAGE, "at %s: %s %s", rule->owner->location,
                rule->keyword->name, problem);
}

static SchemaNode *compile_node(Compiler *compiler, const Json *source, const char *base,
                                const char *location);

/* `name` is NULL where the schema is the keyword's whole argument. */
static SchemaNode *add_schema(Compiler *compiler, Rule *rule, const Json *source,
                              const char *name) {
    g_autofree char *location =
        g_strjoin("/", rule->owner->location, rule->keyword->name, name, NULL);
    SchemaNode *node = compile_node(compiler, source, rule->owner->base, location);
    g_ptr_array_add(rule->nodes, node);
    return node;
}

static bool add_pattern(Compiler *compiler, Rule *rule, const char *text) {
    GRegex *pattern = pattern_compile_ecma(text, compiler->error);
    if (pattern == NULL) {
        return fail_within(compiler->error, "at %s: %s", rule->owner->location,
                           rule->keyword->name);
    }
    g_ptr_array_add(rule->patterns, pattern);
    return true;
}

static bool is_names(const Json *list) {
    JSON_FOR_EACH (name, list) {
        if (json_string(name) == NULL) {
            return false;
        }
    }
    return json_type(list) == JSON_ARRAY;
}

static bool is_types(const Json *types) {
    JSON_FOR_EACH (name, types) {
        if (!schema_type_matches(json_string(name), NULL)) {
            return false;
        }
    }
    return json_type(types) == JSON_ARRAY || schema_type_matches(json_string(types), NULL);
}

static bool add_schemas(Compiler *compiler, Rule *rule) {
    if (json_type(rule->argument) != JSON_ARRAY) {
        return refuse(compiler, rule, "must be an array of schemas");
    }
    JSON_FOR_EACH (element, rule->argument) {
        g_autofree char *index = g_strdup_printf("%u", rule->nodes->len);
        if (add_schema(compiler, rule, element, index) == NULL) {
            return false;
        }
    }
    return true;
}

static bool add_named_schemas(Compiler *compiler, Rule *rule) {
    KeywordArgument takes = rule->keyword->takes;
    if (json_type(rule->argument) != JSON_OBJECT) {
        return refuse(compiler, rule, "must be an object");
    }
    rule->named = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_FOR_EACH (member, rule->argument) {
        if (takes == TAKES_DEPENDENCIES && is_names(member)) {
            continue;
        }
        SchemaNode *node = add_schema(compiler, rule, member, json_name(member));
        if (node == NULL ||
            (takes == TAKES_PATTERN_SCHEMAS && !add_pattern(compiler, rule, json_name(member)))) {
            return false;
        }
        g_hash_table_insert(rule->named, (char *)json_name(member), node);
    }
    return true;
}

static bool add_values(Compiler *compiler, Rule *rule) {
    rule->named = json_value_set_new();
    JSON_FOR_EACH (element, rule->argument) {
        g_hash_table_add(rule->named, element);
    }
    return json_type(rule->argument) == JSON_ARRAY || refuse(compiler, rule, "must be an array");
}

static bool compile_argument(Compiler *compiler, Rule *rule) {
    const Json *argument = rule->argument;
    const Decimal *number = &rule->number;
    bool numeric = json_number(argument) && decimal_parse(json_number(argument), &rule->number);
    bool boolean = json_type(argument) == JSON_BOOLEAN;
    switch (rule->keyword->takes) {
    case TAKES_TYPES:
        return is_types(argument) ||
               refuse(compiler, rule,
                      "must be object, array, string, number, integer, boolean or null");
    case TAKES_LIST:
        return add_values(compiler, rule);
    case TAKES_NAMES:
        return is_names(argument) || refuse(compiler, rule, "must be an array of names");
    case TAKES_BOOLEAN:
        return boolean || refuse(compiler, rule, "must be true or false");
    case TAKES_COUNT:
        return (numeric && number->sign >= 0 && decimal_is_integer(number)) ||
               refuse(compiler, rule, "must be a whole number, 0 or more");
    case TAKES_NUMBER:
    case TAKES_NUMBER_OR_BOOLEAN:
        return numeric || (boolean && rule->keyword->takes == TAKES_NUMBER_OR_BOOLEAN) ||
               refuse(compiler, rule, "must be a number");
    case TAKES_DIVISOR:
        return (numeric && number->sign > 0 &&
                decimal_digit_count(number) <= DECIMAL_DIVISOR_DIGITS) ||
               refuse(compiler, rule, "must be a number above 0, of at most 18 significant digits");
    case TAKES_PATTERN:
        return json_string(argument) ? add_pattern(compiler, rule, json_string(argument))
                                     : refuse(compiler, rule, "must be a string");
    case TAKES_REFERENCE:
        g_ptr_array_add(compiler->referring, (SchemaNode *)rule->owner);
        return json_string(argument) || refuse(compiler, rule, "must be a string");
    case TAKES_SCHEMA:
        return add_schema(compiler, rule, argument, NULL) != NULL;
    case TAKES_SCHEMAS:
        return add_schemas(compiler, rule);
    case TAKES_SCHEMA_OR_SCHEMAS:
        return json_type(argument) == JSON_ARRAY
                   ? add_schemas(compiler, rule)
                   : add_schema(compiler, rule, argument, NULL) != NULL;
    case TAKES_NAMED_SCHEMAS:
    case TAKES_PATTERN_SCHEMAS:
    case TAKES_DEPENDENCIES:
        return add_named_schemas(compiler, rule);
    case TAKES_UNSUPPORTED:
        return refuse(compiler, rule, "is not supported");
    default:
        return true;
    }
}

/* Without the fragment. */
static char *resolve_uri(const char *base, const char *reference) {
    g_autofree char *relative = g_strndup(reference, strcspn(reference, "#"));
    char *resolved =
        *relative ? g_uri_resolve_relative(base, relative, G_URI_FLAGS_ENCODED, NULL) : NULL;
    return resolved ? resolved : g_strdup(*relative ? relative : base);
}

static void add_anchor(Compiler *compiler, SchemaNode *node, const char *anchor) {
    if (!text_is_empty(anchor)) {
        g_hash_table_insert(compiler->by_uri, g_strconcat(node->base, "#", anchor, NULL), node);
    }
}

static void identify(Compiler *compiler, SchemaNode *node, const char *base, bool only_refers) {
    const char *id = json_get_string(node->source, compiler->draft == DRAFT_4 ? "id" : "$id");
    id = id && !only_refers ? id : "";
    node->base = resolve_uri(base, id);
    if (!g_hash_table_contains(compiler->by_uri, node->base)) {
        g_hash_table_insert(compiler->by_uri, g_strdup(node->base), node);
    }
    add_anchor(compiler, node, strchr(id, '#') ? strchr(id, '#') + 1 : NULL);
    add_anchor(compiler, node, json_get_string(node->source, "$anchor"));
    add_anchor(compiler, node, json_get_string(node->source, "$dynamicAnchor"));
}

static SchemaNode *compile_node(Compiler *compiler, const Json *source, const char *base,
                                const char *location) {
    SchemaNode *node = g_hash_table_lookup(compiler->schema->nodes, source);
    if (node) {
        return node;
    }
    if (json_type(source) != JSON_OBJECT && json_type(source) != JSON_BOOLEAN) {
        fail(compiler->error, ERROR_USAGE, "at %s: a schema is an object, true or false, not %s",
             location, json_type_name(json_type(source)));
        return NULL;
    }
    node = g_new0(SchemaNode, 1);
    node->source = source;
    node->location = g_strdup(location);
    node->rules = g_array_new(FALSE, FALSE, sizeof(Rule));
    g_array_set_clear_func(node->rules, clear_rule);
    g_hash_table_insert(compiler->schema->nodes, (Json *)source, node);
    /* Up to draft 7, whatever stands beside a $ref is ignored. */
    bool only_refers = compiler->draft != DRAFT_2020 && json_get(source, "$ref");
    identify(compiler, node, base, only_refers);
    for (const Keyword *keyword = schema_keywords; keyword->name; keyword++) {
        Rule rule = {
            .keyword = keyword, .owner = node, .argument = json_get(source, keyword->name)};
        if (rule.argument == NULL ||
            (only_refers && keyword->check && keyword->takes != TAKES_REFERENCE)) {
            continue;
        }
        rule.nodes = g_ptr_array_new();
        rule.patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
        bool compiled = compile_argument(compiler, &rule);
        g_array_append_val(node->rules, rule);
        node->tracks |= g_str_has_prefix(keyword->name, "unevaluated");
        if (!compiled) {
            return NULL;
        }
    }
    return node;
}

static const Json *follow_pointer(const Json *value, const char *pointer) {
    g_auto(GStrv) tokens = g_strsplit(pointer, "/", -1);
    for (guint i = 1; i < g_strv_length(tokens) && value; i++) {
        g_autoptr(GString) name = g_string_new(tokens[i]);
        g_string_replace(name, "~1", "/", 0);
        g_string_replace(name, "~0", "~", 0);
        guint64 index = 0;
        bool indexed = json_type(value) == JSON_ARRAY &&
                       g_ascii_string_to_unsigned(name->str, 10, 0, G_MAXINT, &index, NULL);
        value = indexed ? json_at(value, index) : json_get(value, name->str);
    }
    return value;
}

static bool resolve_reference(Compiler *compiler, const Rule *rule) {
    const char *reference = json_string(rule->argument);
    const char *hash = strchr(reference, '#');
    g_autofree char *uri = resolve_uri(rule->owner->base, reference);
    g_autofree char *fragment = g_uri_unescape_string(hash ? hash + 1 : "", NULL);
    const SchemaNode *resource = g_hash_table_lookup(compiler->by_uri, uri);
    const Json *target = NULL;
    if (resource && fragment && (*fragment == '/' || *fragment == '\0')) {
        target = follow_pointer(resource->source, fragment);
    } else if (resource && fragment) {
        g_autofree char *anchor = g_strconcat(uri, "#", fragment, NULL);
        const SchemaNode *anchored = g_hash_table_lookup(compiler->by_uri, anchor);
        target = anchored ? anchored->source : NULL;
    }
    if (target == NULL) {
        g_autofree char *problem = g_strdup_printf(
            resource ? "\"%s\" points at nothing"
                     : "to another document, \"%s\", is not supported; copy that schema into $defs",
            reference);
        return refuse(compiler, rule, problem);
    }
    SchemaNode *node = compile_node(compiler, target, resource->base, reference);
    g_ptr_array_add(rule->nodes, node);
    return node != NULL;
}

/* Refuses schemas that lead back to themselves without going into the value. */
static bool check_progress(Compiler *compiler, const SchemaNode *node, int depth,
                           GHashTable *sound) {
    if (g_hash_table_contains(sound, node)) {
        return true;
    }
    if (depth > LONGEST_CHAIN) {
        return fail(compiler->error, ERROR_USAGE,
                    "at %s: $ref goes round in a circle, or through more than %d schemas",
                    node->location, LONGEST_CHAIN);
    }
    RULES_FOR_EACH (rule, node) {
        for (guint i = 0; rule->keyword->in_place && i < rule->nodes->len; i++) {
            if (!check_progress(compiler, rule->nodes->pdata[i], depth + 1, sound)) {
                return false;
            }
        }
    }
    return g_hash_table_add(sound, (SchemaNode *)node);
}

static bool link_nodes(Compiler *compiler) {
    /* The list grows when a reference leads to a place that no keyword did. */
    for (guint i = 0; i < compiler->referring->len; i++) {
        if (!resolve_reference(compiler, schema_rule(compiler->referring->pdata[i], "$ref"))) {
            return false;
        }
    }
    g_autoptr(GHashTable) sound = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < compiler->referring->len; i++) {
        if (!check_progress(compiler, compiler->referring->pdata[i], 0, sound)) {
            return false;
        }
    }
    return true;
}

static bool choose_draft(Compiler *compiler, const char *uri) {
    static const struct {
        const char *address;
        Draft draft;
    } drafts[] = {
        {"//json-schema.org/draft-04/schema", DRAFT_4},
        {"//json-schema.org/draft-06/schema", DRAFT_7},
        {"//json-schema.org/draft-07/schema", DRAFT_7},
        {"//json-schema.org/draft/2020-12/schema", DRAFT_2020},
        {"//json-schema.org/schema", DRAFT_2020},
    };
    for (size_t i = 0; uri && i < G_N_ELEMENTS(drafts); i++) {
        if (strstr(uri, drafts[i].address)) {
            compiler->draft = drafts[i].draft;
            return true;
        }
    }
    return uri == NULL ||
           fail(compiler->error, ERROR_USAGE,
                "$schema \"%s\" is not supported; drafts 4, 6, 7 and 2020-12 are", uri);
}

JsonSchema *json_schema_new(const Json *document, GError **error) {
    g_autoptr(JsonSchema) schema = g_new0(JsonSchema, 1);
    schema->document = json_copy(document);
    schema->nodes = g_hash_table_new_full(NULL, NULL, NULL, free_node);
    g_autoptr(GHashTable) by_uri = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) referring = g_ptr_array_new();
    Compiler compiler = {schema, DRAFT_2020, by_uri, referring, error};
    if (!choose_draft(&compiler, json_get_string(document, "$schema"))) {
        return NULL;
    }
    schema->root = compile_node(&compiler, schema->document, DOCUMENT_URI, "#");
    return schema->root && link_nodes(&compiler) ? g_steal_pointer(&schema) : NULL;
}
