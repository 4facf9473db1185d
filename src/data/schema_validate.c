/* Walking a value with a schema, and saying where it fails. */
#include "schema_rules.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"
#include "penstock/data/pattern.h"

enum {
    SHOWN_CHARACTERS = 60,
    MAX_DEPTH = 2048,
    /* Alternatives that refer to themselves can take time exponential in the value's depth. */
    FREE_CHECKS = 1000000,
    CHECKS_PER_VALUE = 500,
};

struct Validation {
    gint64 checks_left;
    int depth;
    GError *broken;   /* the rule that the value breaks */
    GError *given_up; /* there is no answer */
};

const Rule *schema_rule(const SchemaNode *node, const char *keyword) {
    RULES_FOR_EACH (rule, node) {
        if (strcmp(rule->keyword->name, keyword) == 0) {
            return rule;
        }
    }
    return NULL;
}

static void append_path(GString *path, const Visit *visit) {
    if (visit->parent == NULL) {
        return;
    }
    append_path(path, visit->parent);
    const Json *container = visit->parent->value;
    if (json_type(container) == JSON_OBJECT) {
        json_path_append_name(path, json_name(visit->value));
        return;
    }
    size_t index = 0;
    for (const Json *at = json_first(container); at != visit->value; at = json_next(at)) {
        index++;
    }
    g_string_append_printf(path, "[%zu]", index);
}

bool schema_refuse(const char *keyword, const Visit *visit, const char *format, ...) {
    if (visit->quiet || visit->validation->broken) {
        return false;
    }
    g_autoptr(GString) text = g_string_new("$");
    append_path(text, visit);
    g_string_append_printf(text, ": %s: ", keyword);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    return fail(&visit->validation->broken, ERROR_INVALID, "%s", text->str);
}

static char *abridge(const Json *value) {
    g_autofree char *text = json_print(value);
    if (g_utf8_strlen(text, -1) <= SHOWN_CHARACTERS) {
        return g_steal_pointer(&text);
    }
    *g_utf8_offset_to_pointer(text, SHOWN_CHARACTERS) = '\0';
    return g_strconcat(text, "...", NULL);
}

bool schema_refuse_value(const Rule *rule, const Visit *visit, const char *demand) {
    if (visit->quiet) {
        return false;
    }
    g_autofree char *wanted = rule->keyword->takes == TAKES_TYPES
                                  ? schema_types_text(rule->argument)
                                  : abridge(rule->argument);
    g_autofree char *found = abridge(visit->value);
    return schema_refuse(rule->keyword->name, visit, "must %s %s, but is %s", demand, wanted,
                         found);
}

bool schema_search(const GRegex *pattern, const char *text, const Visit *visit) {
    GError **given_up = &visit->validation->given_up;
    return *given_up == NULL && pattern_search(pattern, text, given_up);
}

static bool check_rules(const SchemaNode *node, const Visit *visit) {
    JsonType type = json_type(visit->value);
    RULES_FOR_EACH (rule, node) {
        const Keyword *keyword = rule->keyword;
        if (keyword->check && (keyword->applies_to == JSON_ABSENT || keyword->applies_to == type) &&
            !keyword->check(rule, visit)) {
            return false;
        }
    }
    return true;
}

static void add_to_set(void *child, G_GNUC_UNUSED void *same, void *set) {
    g_hash_table_add(set, child);
}

bool schema_check(const SchemaNode *node, const Visit *visit) {
    Validation *validation = visit->validation;
    if (validation->given_up) {
        return false;
    }
    if (--validation->checks_left < 0 || validation->depth >= MAX_DEPTH) {
        return fail(&validation->given_up, ERROR_INVALID,
                    "checking it against the schema passes the limit on work or nesting");
    }
    if (json_type(node->source) == JSON_BOOLEAN) {
        return json_is_true(node->source) || schema_refuse(node->location, visit, "is not allowed");
    }
    /* What a schema has covered counts only if it passes, so it gets a set of its own. */
    g_autoptr(GHashTable) evaluated =
        node->tracks || visit->evaluated ? g_hash_table_new(NULL, NULL) : NULL;
    Visit own = *visit;
    own.evaluated = evaluated;
    validation->depth++;
    bool valid = check_rules(node, &own);
    validation->depth--;
    if (valid && visit->evaluated) {
        g_hash_table_foreach(evaluated, add_to_set, visit->evaluated);
    }
    return valid;
}

static gint64 count_values(const Json *value) {
    gint64 count = 1;
    JSON_FOR_EACH (child, value) {
        count += count_values(child);
    }
    return count;
}

bool json_schema_validate(const JsonSchema *schema, const Json *value, GError **error) {
    Validation validation = {.checks_left = FREE_CHECKS + CHECKS_PER_VALUE * count_values(value)};
    bool valid = schema_check(schema->root, &(Visit){.validation = &validation, .value = value});
    g_autoptr(GError) broken = validation.broken;
    if (validation.given_up || !valid) {
        g_propagate_error(error,
                          validation.given_up ? validation.given_up : g_steal_pointer(&broken));
        return false;
    }
    return true;
}
