#include "penstock/aws/filter_policy.h"

#include "penstock/base/text.h"
#include "penstock/data/json.h"

struct FilterPolicy {
    Json *rules;
    bool on_body;
};

/* Each operator has a check of its operand, and a test of one value that is present. */
typedef struct {
    const char *name;
    bool (*accepts)(const Json *operand);
    bool (*test)(const Json *operand, const Json *value);
} Operator;

static bool test_matcher(const Json *matcher, const Json *value);

static double number_of(const Json *value) {
    return g_ascii_strtod(json_number(value), NULL);
}

static bool is_text(const Json *operand) {
    return json_type(operand) == JSON_STRING;
}

static bool is_boolean(const Json *operand) {
    return json_type(operand) == JSON_BOOLEAN;
}

static bool test_exists(const Json *operand, G_GNUC_UNUSED const Json *value) {
    return json_is_true(operand);
}

static bool test_prefix(const Json *operand, const Json *value) {
    return is_text(value) && g_str_has_prefix(json_string(value), json_string(operand));
}

static bool test_suffix(const Json *operand, const Json *value) {
    return is_text(value) && g_str_has_suffix(json_string(value), json_string(operand));
}

static bool test_ignoring_case(const Json *operand, const Json *value) {
    g_autofree char *wanted = g_utf8_casefold(json_string(operand), -1);
    g_autofree char *found = is_text(value) ? g_utf8_casefold(json_string(value), -1) : NULL;
    return text_equal(wanted, found);
}

static bool test_wildcard(const Json *operand, const Json *value) {
    g_auto(GStrv) pieces = g_strsplit(json_string(operand), "*", -1);
    for (char **piece = pieces; *piece; piece++) {
        g_autofree char *plain = *piece;
        *piece = g_regex_escape_string(plain, -1);
    }
    g_autofree char *middle = g_strjoinv(".*", pieces);
    g_autofree char *pattern = g_strconcat("\\A", middle, "\\z", NULL);
    return is_text(value) && g_regex_match_simple(pattern, json_string(value), G_REGEX_DOTALL, 0);
}

static bool is_network(const Json *operand) {
    g_autoptr(GInetAddressMask) mask =
        is_text(operand) ? g_inet_address_mask_new_from_string(json_string(operand), NULL) : NULL;
    return mask != NULL;
}

static bool test_network(const Json *operand, const Json *value) {
    g_autoptr(GInetAddressMask) mask =
        g_inet_address_mask_new_from_string(json_string(operand), NULL);
    g_autoptr(GInetAddress) address =
        is_text(value) ? g_inet_address_new_from_string(json_string(value)) : NULL;
    return address && g_inet_address_mask_matches(mask, address);
}

static bool is_range(const Json *operand) {
    static const char *const signs[] = {"=", "<", "<=", ">", ">=", NULL};
    size_t length = json_type(operand) == JSON_ARRAY ? json_length(operand) : 0;
    bool good = length == 2 || length == 4;
    for (size_t i = 0; good && i < length; i += 2) {
        const char *sign = json_string(json_at(operand, i));
        good = sign && g_strv_contains(signs, sign) && json_number(json_at(operand, i + 1));
    }
    return good;
}

static bool test_range(const Json *operand, const Json *value) {
    bool within = json_number(value) != NULL;
    for (size_t i = 0; within && i < json_length(operand); i += 2) {
        double number = number_of(value);
        double bound = number_of(json_at(operand, i + 1));
        int relation = number < bound ? '<' : number > bound ? '>' : '=';
        within = strchr(json_string(json_at(operand, i)), relation) != NULL;
    }
    return within;
}

static bool is_exclusion(const Json *operand) {
    if (json_type(operand) == JSON_OBJECT) {
        return json_length(operand) == 1 &&
               (json_get_string(operand, "prefix") || json_get_string(operand, "suffix") ||
                json_get_string(operand, "wildcard"));
    }
    JSON_FOR_EACH (item, operand) {
        if (!is_text(item) && !json_number(item)) {
            return false;
        }
    }
    return is_text(operand) || json_number(operand) || json_length(operand) > 0;
}

static bool test_any(const Json *matchers, const Json *value) {
    JSON_FOR_EACH (matcher, matchers) {
        if (test_matcher(matcher, value)) {
            return true;
        }
    }
    return false;
}

static bool test_exclusion(const Json *operand, const Json *value) {
    return !(json_type(operand) == JSON_ARRAY ? test_any(operand, value)
                                              : test_matcher(operand, value));
}

static const Operator operators[] = {
    {"prefix", is_text, test_prefix},
    {"suffix", is_text, test_suffix},
    {"equals-ignore-case", is_text, test_ignoring_case},
    {"wildcard", is_text, test_wildcard},
    {"cidr", is_network, test_network},
    {"numeric", is_range, test_range},
    {"anything-but", is_exclusion, test_exclusion},
    {"exists", is_boolean, test_exists},
};

static const Operator *find_operator(const Json *matcher) {
    for (size_t i = 0; json_length(matcher) == 1 && i < G_N_ELEMENTS(operators); i++) {
        if (json_get(matcher, operators[i].name)) {
            return &operators[i];
        }
    }
    return NULL;
}

static bool test_matcher(const Json *matcher, const Json *value) {
    JsonType type = json_type(matcher);
    if (type == JSON_OBJECT) {
        return value ? find_operator(matcher)->test(json_first(matcher), value)
                     : json_get(matcher, "exists") && !json_is_true(json_first(matcher));
    }
    if (type != json_type(value)) {
        return false;
    }
    if (type == JSON_NUMBER) {
        return number_of(matcher) == number_of(value);
    }
    return text_equal(json_string(matcher), json_string(value)) &&
           json_is_true(matcher) == json_is_true(value);
}

/* A list in the message matches when any of its items does. Only leaves count as present. */
static bool test_leaf(const Json *matchers, const Json *value) {
    if (json_type(value) == JSON_ARRAY && json_first(value)) {
        JSON_FOR_EACH (item, value) {
            if (test_leaf(matchers, item)) {
                return true;
            }
        }
        return false;
    }
    bool is_leaf = json_type(value) != JSON_OBJECT && json_type(value) != JSON_ARRAY;
    return test_any(matchers, is_leaf ? value : NULL);
}

static bool is_alternatives(const Json *rule) {
    return text_equal(json_name(rule), "$or") && json_type(rule) == JSON_ARRAY &&
           json_length(rule) >= 2 && json_type(json_first(rule)) == JSON_OBJECT &&
           find_operator(json_first(rule)) == NULL;
}

/* The innermost rule that the message broke, and the value that it looked at. */
typedef struct {
    const Json *rule;
    const Json *value;
} Miss;

static bool test_rules(const Json *rules, const Json *subject, Miss *miss);

static bool test_rule(const Json *rule, const Json *subject, Miss *miss) {
    if (is_alternatives(rule)) {
        JSON_FOR_EACH (alternative, rule) {
            if (test_rules(alternative, subject, miss)) {
                return true;
            }
        }
        return false;
    }
    const Json *value = json_get(subject, json_name(rule));
    *miss = (Miss){rule, value};
    return json_type(rule) == JSON_OBJECT ? test_rules(rule, value, miss) : test_leaf(rule, value);
}

static bool test_rules(const Json *rules, const Json *subject, Miss *miss) {
    if (json_type(subject) == JSON_ARRAY && json_first(subject)) {
        JSON_FOR_EACH (item, subject) {
            if (test_rules(rules, item, miss)) {
                return true;
            }
        }
        return false;
    }
    JSON_FOR_EACH (rule, rules) {
        if (!test_rule(rule, subject, miss)) {
            return false;
        }
    }
    return true;
}

/* Binary attributes, and those whose text does not fit their type, are passed over. */
static Json *attributes_as_object(const Attributes *attributes) {
    Json *object = json_new_object();
    ATTRIBUTES_FOR_EACH (attribute, attributes) {
        bool parsed = g_str_has_prefix(attribute->type, "Number") ||
                      text_equal(attribute->type, "String.Array");
        Json *value = parsed                           ? json_parse(attribute->value, -1, NULL)
                      : attribute_is_binary(attribute) ? NULL
                                                       : json_new_string(attribute->value);
        if (value) {
            json_add(object, attribute->name, value);
        }
    }
    return object;
}

static char *describe(const Miss *miss) {
    if (miss->rule == NULL) {
        return g_strdup("the policy reads the body, which is not a JSON object");
    }
    g_autofree char *wanted = json_print(miss->rule);
    g_autofree char *found = miss->value ? json_print(miss->value) : g_strdup("absent");
    return g_strdup_printf("%s is %s, and the policy wants %s", json_name(miss->rule), found,
                           wanted);
}

bool filter_policy_matches(const FilterPolicy *policy, const char *body,
                           const Attributes *attributes, char **reason) {
    if (json_first(policy->rules) == NULL) {
        return true;
    }
    g_autoptr(Json) subject =
        policy->on_body ? json_parse(body, -1, NULL) : attributes_as_object(attributes);
    Miss miss = {0};
    bool matches = json_type(subject) == JSON_OBJECT && test_rules(policy->rules, subject, &miss);
    if (!matches && reason) {
        *reason = describe(&miss);
    }
    return matches;
}

static bool check_matchers(const Json *rule, GError **error) {
    if (json_type(rule) != JSON_ARRAY || json_first(rule) == NULL) {
        return fail(error, ERROR_INVALID, "'%s' must be a list of values", json_name(rule));
    }
    JSON_FOR_EACH (matcher, rule) {
        const Operator *known = json_type(matcher) == JSON_OBJECT ? find_operator(matcher) : NULL;
        bool is_value = json_type(matcher) != JSON_OBJECT && json_type(matcher) != JSON_ARRAY;
        if (!is_value && !(known && known->accepts(json_first(matcher)))) {
            g_autofree char *text = json_print(matcher);
            return fail(error, ERROR_INVALID, "%s, in '%s', is not a test that SNS knows", text,
                        json_name(rule));
        }
    }
    return true;
}

static bool check_rules(const Json *rules, bool may_nest, GError **error) {
    if (json_type(rules) != JSON_OBJECT) {
        return fail(error, ERROR_INVALID, "it must be a JSON object");
    }
    JSON_FOR_EACH (rule, rules) {
        bool good = true;
        if (is_alternatives(rule)) {
            JSON_FOR_EACH (alternative, rule) {
                good = good && check_rules(alternative, may_nest, error);
            }
        } else if (json_type(rule) != JSON_OBJECT) {
            good = check_matchers(rule, error);
        } else if (may_nest) {
            good = check_rules(rule, may_nest, error);
        } else {
            fail(error, ERROR_INVALID, "'%s' is nested, which needs the scope MessageBody",
                 json_name(rule));
            good = false;
        }
        if (!good) {
            return false;
        }
    }
    return true;
}

FilterPolicy *filter_policy_compile(const char *policy, const char *scope, GError **error) {
    g_autoptr(FilterPolicy) compiled = g_new0(FilterPolicy, 1);
    compiled->on_body = text_equal(scope, "MessageBody");
    if (!compiled->on_body && !text_is_empty(scope) && !text_equal(scope, "MessageAttributes")) {
        fail(error, ERROR_INVALID, "a filter policy's scope is MessageAttributes or MessageBody");
        return NULL;
    }
    compiled->rules = json_parse(text_is_empty(policy) ? "{}" : policy, -1, error);
    if (compiled->rules == NULL || !check_rules(compiled->rules, compiled->on_body, error)) {
        fail_within(error, "the filter policy");
        return NULL;
    }
    return g_steal_pointer(&compiled);
}

void filter_policy_free(FilterPolicy *policy) {
    if (policy) {
        json_free(policy->rules);
        g_free(policy);
    }
}
