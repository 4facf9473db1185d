/* Evaluating filters and conditions. */
#include "syntax.h"

#include "decimal.h"
#include "penstock/data/json_text.h"

#include "penstock/data/pattern.h"

/* What an operand stands for: nothing, one value, or in a condition all that a path matches. */
typedef struct {
    const Json *one;
    GPtrArray *many;
    Json *owned;
} Values;

static void values_clear(Values *values) {
    if (values->many) {
        g_ptr_array_unref(values->many);
    }
    if (values->owned) {
        json_free(values->owned);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Values, values_clear)

static guint values_count(const Values *values) {
    return values->many ? values->many->len : values->one != NULL;
}

static const Json *values_at(const Values *values, guint index) {
    return values->many ? values->many->pdata[index] : values->one;
}

static Values owning(Json *value) {
    return (Values){.one = value, .owned = value};
}

static Values evaluate(const Expression *operand, Evaluation *evaluation, const Json *current);

static Values call_function(const Expression *call, Evaluation *evaluation, const Json *current) {
    g_auto(Values) argument = evaluate(call->operands->pdata[0], evaluation, current);
    if (call->kind == VALUE_COUNT) {
        return owning(json_new_integer(values_count(&argument)));
    }
    const Json *only = values_count(&argument) == 1 ? values_at(&argument, 0) : NULL;
    if (call->kind == VALUE_ONLY) {
        return (Values){.one = only};
    }
    if (json_string(only)) {
        return owning(json_new_integer(g_utf8_strlen(json_string(only), -1)));
    }
    bool container = json_type(only) == JSON_ARRAY || json_type(only) == JSON_OBJECT;
    return owning(container ? json_new_integer((gint64)json_length(only)) : NULL);
}

/* Bytes that are not text match nothing, but the text around them can. */
static Json *searchable_body(Evaluation *evaluation) {
    GBytes *bytes = evaluation->scope->bytes(evaluation->scope->message, &evaluation->error);
    gsize size = 0;
    const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    return json_new_string_sized(data ? data : "", size);
}

static Values evaluate(const Expression *operand, Evaluation *evaluation, const Json *current) {
    const Scope *scope = evaluation->scope;
    if (evaluation->error) {
        return (Values){0};
    }
    switch (operand->kind) {
    case VALUE_LITERAL:
        return (Values){.one = operand->literal};
    case VALUE_PATH:
        return operand->path->singular
                   ? (Values){.one = path_follow(operand->path, evaluation, current)}
                   : (Values){.many = path_select(operand->path, evaluation, current)};
    case VALUE_HEADER:
        return (Values){.one = scope->header(scope->message, json_string(operand->literal))};
    case VALUE_BODY:
        return owning(searchable_body(evaluation));
    case VALUE_TEMPLATE:
        return owning(template_evaluate(operand->template, scope, &evaluation->error));
    default:
        return call_function(operand, evaluation, current);
    }
}

/* A string's text or a number's digits. */
static const char *scalar_text(const Json *value) {
    const char *text = json_string(value);
    return text ? text : json_number(value);
}

static bool compare_numbers(const char *left, const char *right, int *order) {
    Decimal ours;
    Decimal theirs;
    if (!left || !right || !decimal_parse(left, &ours) || !decimal_parse(right, &theirs)) {
        return false;
    }
    *order = decimal_compare(&ours, &theirs);
    return true;
}

static int compare_strings(const char *left, const char *right) {
    while (*left && *left == *right) {
        left++;
        right++;
    }
    /* U+0000 sorts after the end of a string and before every other character. */
    int ours = *left == NUL_MARK[0] ? 1 : 2 * (guchar)*left;
    int theirs = *right == NUL_MARK[0] ? 1 : 2 * (guchar)*right;
    return ours - theirs;
}

static bool spells_boolean(const Json *text, const Json *boolean) {
    return json_type(boolean) == JSON_BOOLEAN && json_string(text) &&
           g_ascii_strcasecmp(json_string(text), json_is_true(boolean) ? "true" : "false") == 0;
}

static bool are_equal(const Json *left, const Json *right, bool extended) {
    if (!extended || json_type(left) == json_type(right)) {
        return json_equal(left, right);
    }
    int order = 0;
    return (compare_numbers(scalar_text(left), scalar_text(right), &order) && order == 0) ||
           spells_boolean(left, right) || spells_boolean(right, left);
}

static bool is_before(const Json *left, const Json *right, bool or_equal, bool extended) {
    int order = 0;
    if (extended ? compare_numbers(scalar_text(left), scalar_text(right), &order)
                 : compare_numbers(json_number(left), json_number(right), &order)) {
        return order < or_equal;
    }
    if (json_string(left) && json_string(right)) {
        return compare_strings(json_string(left), json_string(right)) < or_equal;
    }
    return or_equal && json_equal(left, right);
}

static bool contains(const Json *whole, const Json *part) {
    const char *text = scalar_text(part);
    if (json_type(whole) == JSON_OBJECT) {
        return text && json_get(whole, text);
    }
    JSON_FOR_EACH (element, whole) {
        if (are_equal(element, part, true)) {
            return true;
        }
    }
    return text && scalar_text(whole) && strstr(scalar_text(whole), text);
}

static bool matches(const Expression *test, const Json *subject, const Json *pattern,
                    GError **error) {
    const char *text = test->extended ? scalar_text(subject) : json_string(subject);
    g_autoptr(GRegex) compiled = NULL;
    if (text && test->pattern == NULL && json_string(pattern)) {
        compiled = pattern_compile_portable(json_string(pattern), test->kind == TEST_MATCH);
    }
    const GRegex *regex = compiled ? compiled : test->pattern;
    return text && regex && pattern_search(regex, text, error);
}

/* As 1,250.50, 12,5 or $9: a number to its writer, but which one depends on the country. */
static bool is_formatted_number(const char *text) {
    Decimal plain;
    if (decimal_parse(text, &plain)) {
        return false;
    }
    bool digit = false;
    bool marked = false;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool is_sign = strchr("+-()", *at) && (!digit || at[1] == '\0');
        bool is_mark = strchr(",'%", *at) || g_unichar_isspace(character) ||
                       g_unichar_type(character) == G_UNICODE_CURRENCY_SYMBOL;
        if (!g_unichar_isdigit(character) && !is_sign && !is_mark && *at != '.') {
            return false;
        }
        digit |= g_unichar_isdigit(character);
        marked |= is_mark || character > G_MAXINT8 || (is_sign && digit);
    }
    return digit && marked;
}

/* Answering "no" would drop the row without a word. */
static bool check_comparable(const Json *text, const Json *number, GError **error) {
    return !json_number(number) || !json_string(text) || !is_formatted_number(json_string(text)) ||
           fail(error, ERROR_INVALID,
                "'%.40s' cannot be compared with %s: it is not a plain number such as 1250.50",
                json_string(text), json_number(number));
}

static bool holds(const Expression *test, const Json *left, const Json *right, GError **error) {
    bool by_value = test->kind >= TEST_EQUAL && test->kind <= TEST_AT_LEAST;
    if (test->extended && by_value &&
        (!check_comparable(left, right, error) || !check_comparable(right, left, error))) {
        return false;
    }
    switch (test->kind) {
    case TEST_EQUAL:
    case TEST_UNEQUAL:
        return are_equal(left, right, test->extended);
    case TEST_LESS:
    case TEST_AT_MOST:
        return is_before(left, right, test->kind == TEST_AT_MOST, test->extended);
    case TEST_GREATER:
    case TEST_AT_LEAST:
        return is_before(right, left, test->kind == TEST_AT_LEAST, test->extended);
    case TEST_CONTAINS:
        return contains(left, right);
    default:
        return matches(test, left, right, error);
    }
}

/* In RFC 9535 nothing equals nothing. In a condition some pair of values must pass, so that two
 * misspelt names are not equal. */
static bool compare(const Expression *test, Evaluation *evaluation, const Json *current) {
    g_auto(Values) left = evaluate(test->operands->pdata[0], evaluation, current);
    g_auto(Values) right = evaluate(test->operands->pdata[1], evaluation, current);
    if (!test->extended) {
        return holds(test, left.one, right.one, &evaluation->error);
    }
    for (guint i = 0; i < values_count(&left); i++) {
        for (guint j = 0; j < values_count(&right) && evaluation_spend(evaluation, 1); j++) {
            if (holds(test, values_at(&left, i), values_at(&right, j), &evaluation->error)) {
                return true;
            }
        }
    }
    return false;
}

static bool exists(const Expression *operand, Evaluation *evaluation, const Json *current) {
    g_auto(Values) values = evaluate(operand, evaluation, current);
    return values_count(&values) > 0;
}

bool expression_test(const Expression *test, Evaluation *evaluation, const Json *current) {
    switch (test->kind) {
    case TEST_OR:
    case TEST_AND: {
        bool decisive = test->kind == TEST_OR;
        for (guint i = 0; i < test->operands->len; i++) {
            if (expression_test(test->operands->pdata[i], evaluation, current) == decisive) {
                return decisive;
            }
        }
        return !decisive;
    }
    case TEST_NOT:
        return !expression_test(test->operands->pdata[0], evaluation, current);
    case TEST_EXISTS:
        return exists(test->operands->pdata[0], evaluation, current);
    default:
        return compare(test, evaluation, current) != (test->kind == TEST_UNEQUAL);
    }
}
