/* What each keyword of JSON Schema asks of a value. */
#include "schema_rules.h"

#include "penstock/base/text.h"

bool schema_type_matches(const char *name, const Json *value) {
    Decimal number;
    if (text_equal(name, "integer")) {
        return value == NULL || (json_number(value) && decimal_parse(json_number(value), &number) &&
                                 decimal_is_integer(&number));
    }
    for (JsonType type = JSON_NULL; type <= JSON_OBJECT; type++) {
        if ((value == NULL || type == json_type(value)) &&
            text_equal(name, schema_type_name(type))) {
            return true;
        }
    }
    return false;
}

const char *schema_type_name(JsonType type) {
    const char *article_end = strchr(json_type_name(type), ' ');
    return article_end ? article_end + 1 : json_type_name(type);
}

char *schema_types_text(const Json *types) {
    GString *text = g_string_new(json_string(types));
    JSON_FOR_EACH (name, types) {
        g_string_append_printf(text, "%s%s", text->len ? " or " : "", json_string(name));
    }
    return g_string_free(text, FALSE);
}

/* Any value. */

static bool check_type(const Rule *rule, const Visit *visit) {
    bool valid = schema_type_matches(json_string(rule->argument), visit->value);
    JSON_FOR_EACH (name, rule->argument) {
        valid |= schema_type_matches(json_string(name), visit->value);
    }
    return valid || schema_refuse_value(rule, visit, "be of type");
}

static bool check_const(const Rule *rule, const Visit *visit) {
    return json_equal(rule->argument, visit->value) || schema_refuse_value(rule, visit, "be");
}

static bool check_enum(const Rule *rule, const Visit *visit) {
    return g_hash_table_contains(rule->named, visit->value) ||
           schema_refuse_value(rule, visit, "be one of");
}

static bool check_all(const Rule *rule, const Visit *visit) {
    for (guint i = 0; rule && i < rule->nodes->len; i++) {
        if (!schema_check(rule->nodes->pdata[i], visit)) {
            return false;
        }
    }
    return true;
}

/* How many of the rule's schemas the value passes, stopping at `enough`. */
static guint count_passed(const Rule *rule, Visit visit, guint enough) {
    guint passed = 0;
    visit.quiet = true;
    for (guint i = 0; i < rule->nodes->len && (passed < enough || visit.evaluated); i++) {
        passed += schema_check(rule->nodes->pdata[i], &visit);
    }
    return passed;
}

static bool check_any(const Rule *rule, const Visit *visit) {
    return count_passed(rule, *visit, 1) > 0 ||
           schema_refuse("anyOf", visit, "matches none of the %u alternatives", rule->nodes->len);
}

static bool check_one(const Rule *rule, const Visit *visit) {
    guint passed = count_passed(rule, *visit, 2);
    return passed == 1 || schema_refuse("oneOf", visit, "matches %s of the %u alternatives",
                                        passed ? "more than one" : "none", rule->nodes->len);
}

static bool check_not(const Rule *rule, const Visit *visit) {
    Visit apart = *visit;
    apart.evaluated = NULL;
    return count_passed(rule, apart, 1) == 0 || schema_refuse_value(rule, visit, "not match");
}

static bool check_if(const Rule *rule, const Visit *visit) {
    const char *branch = count_passed(rule, *visit, 1) ? "then" : "else";
    return check_all(schema_rule(rule->owner, branch), visit);
}

/* Numbers, strings and sizes. */

static bool check_range(const Rule *rule, const Visit *visit) {
    Decimal number;
    if (json_number(rule->argument) == NULL || !decimal_parse(json_number(visit->value), &number)) {
        return true;
    }
    bool lower = rule->keyword->lower;
    /* In draft 4, exclusiveMinimum is a switch on minimum. */
    const Json *switched =
        json_get(rule->owner->source, lower ? "exclusiveMinimum" : "exclusiveMaximum");
    bool exclusive = switched == rule->argument || json_is_true(switched);
    int margin = decimal_compare(&number, &rule->number) * (lower ? 1 : -1);
    static const char *const demands[2][2] = {{"be at most", "be less than"},
                                              {"be at least", "be more than"}};
    return margin >= exclusive || schema_refuse_value(rule, visit, demands[lower][exclusive]);
}

static bool check_multiple(const Rule *rule, const Visit *visit) {
    Decimal number;
    return (decimal_parse(json_number(visit->value), &number) &&
            decimal_is_multiple(&number, &rule->number)) ||
           schema_refuse_value(rule, visit, "be a multiple of");
}

static bool check_pattern(const Rule *rule, const Visit *visit) {
    return schema_search(rule->patterns->pdata[0], json_string(visit->value), visit) ||
           schema_refuse_value(rule, visit, "match");
}

static bool check_count(const Rule *rule, const Visit *visit, size_t count, const char *things) {
    double bound = rule ? g_ascii_strtod(json_number(rule->argument), NULL) : 0;
    if (rule == NULL || (rule->keyword->lower ? (double)count >= bound : (double)count <= bound)) {
        return true;
    }
    return schema_refuse(
        rule->keyword->name, visit, "the number of %s must be at %s %s, but is %zu", things,
        rule->keyword->lower ? "least" : "most", json_number(rule->argument), count);
}

static bool check_size(const Rule *rule, const Visit *visit) {
    const char *text = json_string(visit->value);
    return text ? check_count(rule, visit, (size_t)g_utf8_strlen(text, -1), "characters")
                : check_count(rule, visit, json_length(visit->value),
                              json_type(visit->value) == JSON_ARRAY ? "items" : "members");
}

/* Arrays and objects. */

static Visit visit_child(const Visit *visit, const Json *child) {
    return (Visit){visit->validation, child, visit, .quiet = visit->quiet};
}

static void mark_evaluated(const Visit *visit, const Json *child) {
    if (visit->evaluated) {
        g_hash_table_add(visit->evaluated, (Json *)child);
    }
}

static bool check_child(const Rule *rule, const SchemaNode *node, const Visit *visit,
                        const Json *child) {
    Visit inner = visit_child(visit, child);
    mark_evaluated(visit, child);
    return json_type(node->source) == JSON_BOOLEAN && !json_is_true(node->source)
               ? schema_refuse(rule->keyword->name, &inner, "is not allowed")
               : schema_check(node, &inner);
}

static bool is_tuple(const Rule *rule) {
    return rule && json_type(rule->argument) == JSON_ARRAY;
}

/* A list of schemas takes the first items; a single one takes those that `tuple` leaves. */
static bool check_elements(const Rule *rule, const Rule *tuple, const Visit *visit) {
    guint start = is_tuple(tuple) && !is_tuple(rule) ? tuple->nodes->len : 0;
    guint end = is_tuple(rule) ? rule->nodes->len : G_MAXUINT;
    guint index = 0;
    JSON_FOR_EACH (item, visit->value) {
        if (index >= start && index < end &&
            !check_child(rule, rule->nodes->pdata[is_tuple(rule) ? index : 0], visit, item)) {
            return false;
        }
        index++;
    }
    return true;
}

static bool check_items(const Rule *rule, const Visit *visit) {
    return check_elements(rule, schema_rule(rule->owner, "prefixItems"), visit);
}

static bool check_additional_items(const Rule *rule, const Visit *visit) {
    const Rule *items = schema_rule(rule->owner, "items");
    return !is_tuple(items) || check_elements(rule, items, visit);
}

static bool check_contains(const Rule *rule, const Visit *visit) {
    size_t count = 0;
    JSON_FOR_EACH (item, visit->value) {
        if (count_passed(rule, visit_child(visit, item), 1)) {
            mark_evaluated(visit, item);
            count++;
        }
    }
    const Rule *least = schema_rule(rule->owner, "minContains");
    return (least || count > 0 || schema_refuse("contains", visit, "no item matches")) &&
           check_count(least, visit, count, "matching items") &&
           check_count(schema_rule(rule->owner, "maxContains"), visit, count, "matching items");
}

static bool check_unique(const Rule *rule, const Visit *visit) {
    g_autoptr(GHashTable) seen = json_value_set_new();
    JSON_FOR_EACH (item, json_is_true(rule->argument) ? visit->value : NULL) {
        if (!g_hash_table_add(seen, item)) {
            Visit inner = visit_child(visit, item);
            return schema_refuse("uniqueItems", &inner, "repeats an earlier item");
        }
    }
    return true;
}

static bool require_names(const Rule *rule, const Json *names, const Visit *visit) {
    g_autoptr(GHashTable) index = json_index_members(visit->value);
    JSON_FOR_EACH (name, names) {
        if (json_find_member(visit->value, index, json_string(name)) == NULL) {
            return schema_refuse(rule->keyword->name, visit, "\"%s\" is missing",
                                 json_string(name));
        }
    }
    return true;
}

static bool check_required(const Rule *rule, const Visit *visit) {
    return require_names(rule, rule->argument, visit);
}

static bool check_dependencies(const Rule *rule, const Visit *visit) {
    JSON_FOR_EACH (dependency, rule->argument) {
        const SchemaNode *node = g_hash_table_lookup(rule->named, json_name(dependency));
        if (json_get(visit->value, json_name(dependency)) &&
            !(node ? schema_check(node, visit) : require_names(rule, dependency, visit))) {
            return false;
        }
    }
    return true;
}

static bool check_properties(const Rule *rule, const Visit *visit) {
    JSON_FOR_EACH (member, visit->value) {
        const SchemaNode *node = g_hash_table_lookup(rule->named, json_name(member));
        if (node && !check_child(rule, node, visit, member)) {
            return false;
        }
    }
    return true;
}

static bool check_pattern_properties(const Rule *rule, const Visit *visit) {
    JSON_FOR_EACH (member, visit->value) {
        for (guint i = 0; i < rule->patterns->len; i++) {
            if (schema_search(rule->patterns->pdata[i], json_name(member), visit) &&
                !check_child(rule, rule->nodes->pdata[i], visit, member)) {
                return false;
            }
        }
    }
    return true;
}

static bool check_additional_properties(const Rule *rule, const Visit *visit) {
    const Rule *named = schema_rule(rule->owner, "properties");
    const Rule *patterned = schema_rule(rule->owner, "patternProperties");
    JSON_FOR_EACH (member, visit->value) {
        bool known = named && g_hash_table_contains(named->named, json_name(member));
        for (guint i = 0; !known && patterned && i < patterned->patterns->len; i++) {
            known = schema_search(patterned->patterns->pdata[i], json_name(member), visit);
        }
        if (!known && !check_child(rule, rule->nodes->pdata[0], visit, member)) {
            return false;
        }
    }
    return true;
}

static bool check_names(const Rule *rule, const Visit *visit) {
    JSON_FOR_EACH (member, visit->value) {
        g_autoptr(Json) name = json_new_string(json_name(member));
        if (count_passed(rule, visit_child(visit, name), 1) == 0) {
            Visit inner = visit_child(visit, member);
            return schema_refuse("propertyNames", &inner, "this name is not allowed");
        }
    }
    return true;
}

static bool check_unevaluated(const Rule *rule, const Visit *visit) {
    JSON_FOR_EACH (child, visit->value) {
        if (!g_hash_table_contains(visit->evaluated, child) &&
            !check_child(rule, rule->nodes->pdata[0], visit, child)) {
            return false;
        }
    }
    return true;
}

/* Checked in this order: the plainest fault is the one reported, and unevaluated* must be last. */
const Keyword schema_keywords[] = {
    {"$dynamicRef", .takes = TAKES_UNSUPPORTED},
    {"$recursiveRef", .takes = TAKES_UNSUPPORTED},
    {"extends", .takes = TAKES_UNSUPPORTED},
    {"disallow", .takes = TAKES_UNSUPPORTED},
    {"divisibleBy", .takes = TAKES_UNSUPPORTED},
    {"$defs", .takes = TAKES_NAMED_SCHEMAS},
    {"definitions", .takes = TAKES_NAMED_SCHEMAS},

    {"type", TAKES_TYPES, .check = check_type},
    {"const", TAKES_ANYTHING, .check = check_const},
    {"enum", TAKES_LIST, .check = check_enum},

    {"minimum", TAKES_NUMBER, JSON_NUMBER, check_range, .lower = true},
    {"maximum", TAKES_NUMBER, JSON_NUMBER, .check = check_range},
    {"exclusiveMinimum", TAKES_NUMBER_OR_BOOLEAN, JSON_NUMBER, check_range, .lower = true},
    {"exclusiveMaximum", TAKES_NUMBER_OR_BOOLEAN, JSON_NUMBER, .check = check_range},
    {"multipleOf", TAKES_DIVISOR, JSON_NUMBER, .check = check_multiple},

    {"minLength", TAKES_COUNT, JSON_STRING, check_size, .lower = true},
    {"maxLength", TAKES_COUNT, JSON_STRING, .check = check_size},
    {"pattern", TAKES_PATTERN, JSON_STRING, .check = check_pattern},

    {"minItems", TAKES_COUNT, JSON_ARRAY, check_size, .lower = true},
    {"maxItems", TAKES_COUNT, JSON_ARRAY, .check = check_size},
    {"prefixItems", TAKES_SCHEMAS, JSON_ARRAY, .check = check_items},
    {"items", TAKES_SCHEMA_OR_SCHEMAS, JSON_ARRAY, .check = check_items},
    {"additionalItems", TAKES_SCHEMA, JSON_ARRAY, .check = check_additional_items},
    {"contains", TAKES_SCHEMA, JSON_ARRAY, .check = check_contains},
    {"minContains", TAKES_COUNT, .lower = true},
    {"maxContains", .takes = TAKES_COUNT},
    {"uniqueItems", TAKES_BOOLEAN, JSON_ARRAY, .check = check_unique},

    {"required", TAKES_NAMES, JSON_OBJECT, .check = check_required},
    {"minProperties", TAKES_COUNT, JSON_OBJECT, check_size, .lower = true},
    {"maxProperties", TAKES_COUNT, JSON_OBJECT, .check = check_size},
    {"properties", TAKES_NAMED_SCHEMAS, JSON_OBJECT, .check = check_properties},
    {"patternProperties", TAKES_PATTERN_SCHEMAS, JSON_OBJECT, .check = check_pattern_properties},
    {"additionalProperties", TAKES_SCHEMA, JSON_OBJECT, .check = check_additional_properties},
    {"propertyNames", TAKES_SCHEMA, JSON_OBJECT, .check = check_names},
    {"dependencies", TAKES_DEPENDENCIES, JSON_OBJECT, check_dependencies, .in_place = true},
    {"dependentRequired", TAKES_DEPENDENCIES, JSON_OBJECT, check_dependencies, .in_place = true},
    {"dependentSchemas", TAKES_DEPENDENCIES, JSON_OBJECT, check_dependencies, .in_place = true},

    {"$ref", TAKES_REFERENCE, .check = check_all, .in_place = true},
    {"allOf", TAKES_SCHEMAS, .check = check_all, .in_place = true},
    {"anyOf", TAKES_SCHEMAS, .check = check_any, .in_place = true},
    {"oneOf", TAKES_SCHEMAS, .check = check_one, .in_place = true},
    {"not", TAKES_SCHEMA, .check = check_not, .in_place = true},
    {"if", TAKES_SCHEMA, .check = check_if, .in_place = true},
    {"then", TAKES_SCHEMA, .in_place = true},
    {"else", TAKES_SCHEMA, .in_place = true},

    {"unevaluatedItems", TAKES_SCHEMA, JSON_ARRAY, .check = check_unevaluated},
    {"unevaluatedProperties", TAKES_SCHEMA, JSON_OBJECT, .check = check_unevaluated},
    {0},
};
