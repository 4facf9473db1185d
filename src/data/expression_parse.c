#include "syntax.h"

#include "penstock/data/json_text.h"

#include "penstock/base/text.h"
#include "penstock/data/pattern.h"

typedef struct {
    const char *name;
    ExpressionKind kind;
    int arguments;
} Operation;

/* A longer operator stands before its own beginning. */
static const Operation operators[] = {
    {"==", TEST_EQUAL, 2},   {"!=", TEST_UNEQUAL, 2},
    {"<=", TEST_AT_MOST, 2}, {">=", TEST_AT_LEAST, 2},
    {"<", TEST_LESS, 2},     {">", TEST_GREATER, 2},
    {"=~", TEST_PATTERN, 2}, {"contains", TEST_CONTAINS, 2},
};

static const Operation functions[] = {
    {"length", VALUE_LENGTH, 1}, {"count", VALUE_COUNT, 1},  {"value", VALUE_ONLY, 1},
    {"match", TEST_MATCH, 2},    {"search", TEST_SEARCH, 2},
};

/* Habits from other languages, and what to write here. */
static const struct {
    const char *token;
    const char *advice;
} foreign_operators[] = {
    {"=", "write == to compare"},
    {"<>", "write !="},
    {"and ", "write &&"},
    {"or ", "write ||"},
    {"in ", "join comparisons with ||"},
    {"nin ", "join comparisons with &&"},
    {"like ", "write =~ and a regular expression"},
    {"+", "there is no arithmetic"},
    {"-", "there is no arithmetic; write a name with a hyphen as ['a-name']"},
    {"*", "there is no arithmetic"},
    {"/", "there is no arithmetic"},
    {"%", "there is no arithmetic"},
};

void expression_free(Expression *expression) {
    if (expression) {
        g_ptr_array_unref(expression->operands);
        json_free(expression->literal);
        json_path_free(expression->path);
        template_free(expression->template);
        g_clear_pointer(&expression->pattern, g_regex_unref);
        g_free(expression);
    }
}

/* Takes `first`, which may be NULL. */
static Expression *expression_new(const Parser *parser, ExpressionKind kind, Expression *first) {
    Expression *expression = g_new0(Expression, 1);
    expression->kind = kind;
    expression->extended = parser->extended;
    expression->operands = g_ptr_array_new_with_free_func((GDestroyNotify)expression_free);
    if (first) {
        g_ptr_array_add(expression->operands, first);
    }
    return expression;
}

static bool is_test(const Expression *expression) {
    return expression->kind < VALUE_LITERAL;
}

static bool check_value(Parser *parser, const Expression *operand) {
    if (is_test(operand)) {
        return parser_fail(parser, "match() and search() are tests, and give no value");
    }
    return parser->extended || operand->path == NULL || operand->path->singular ||
           parser_fail(parser, "a path that may match several values cannot stand for one");
}

/* A variable is text, so written bare it takes the type that it looks like. */
static void become_constant(Expression *operand, const char *text, bool quoted) {
    Json *number = quoted ? NULL : json_new_number(text);
    operand->literal = number ? number : json_new_string(text);
}

/* Takes the template. */
static void become_template(Expression *operand, Template *template, bool quoted) {
    if (template_constant(template)) {
        become_constant(operand, template_constant(template), quoted);
        template_free(template);
    } else {
        operand->kind = VALUE_TEMPLATE;
        operand->template = template;
    }
}

static bool parse_quoted(Parser *parser, Expression *operand) {
    g_autofree char *text = parse_string(parser);
    if (text == NULL || !parser->extended || strstr(text, "${") == NULL) {
        operand->literal = text ? json_new_string(text) : NULL;
        return text != NULL;
    }
    Parser inner = *parser;
    inner.text = inner.at = text;
    Template *template = parse_template(&inner);
    if (template == NULL) {
        return fail_within(parser->error, "in the string '%s'", text);
    }
    become_template(operand, template, true);
    return true;
}

static bool parse_number(Parser *parser, Expression *operand) {
    size_t length =
        json_number_length(parser->at, parser->at + strspn(parser->at, "0123456789+-.eE"));
    g_autofree char *digits = g_strndup(parser->at, length);
    if (length == 0 || parser->at[length] == '-') {
        return parser_fail(parser, "not a number; text, such as a date or '007', needs quotes");
    }
    operand->literal = json_new_number(digits);
    parser->at += length;
    return true;
}

static Expression *parse_operand(Parser *parser);

static bool parse_arguments(Parser *parser, const Operation *function, Expression *call) {
    call->kind = function->kind;
    parser_skip_spaces(parser);
    for (int i = 0; i < function->arguments; i++) {
        if (i > 0 && !parser_take_spaced(parser, ",")) {
            return parser_fail(parser, "%s() takes two arguments", function->name);
        }
        Expression *argument = parse_operand(parser);
        if (argument == NULL) {
            return false;
        }
        g_ptr_array_add(call->operands, argument);
        if (call->kind == VALUE_COUNT || call->kind == VALUE_ONLY) {
            if (argument->path == NULL) {
                return parser_fail(parser, "%s() takes a path", function->name);
            }
        } else if (!check_value(parser, argument)) {
            return false;
        }
    }
    const Expression *last = call->operands->pdata[function->arguments - 1];
    if (is_test(call) && last->kind == VALUE_LITERAL && json_string(last->literal)) {
        call->pattern =
            pattern_compile_portable(json_string(last->literal), call->kind == TEST_MATCH);
        if (call->pattern == NULL && parser->extended) {
            return parser_fail(parser, "%s() needs a valid regular expression", function->name);
        }
    }
    return parser_require(parser, ")");
}

static bool parse_call(Parser *parser, const char *name, Expression *call) {
    if (parser->extended && text_equal(name, "header")) {
        parser_skip_spaces(parser);
        if (*parser->at != '\'' && *parser->at != '"') {
            return parser_expected(parser, "a header's name in quotes");
        }
        g_autofree char *header = parse_string(parser);
        call->kind = VALUE_HEADER;
        call->literal = header ? json_new_string(header) : NULL;
        return header && parser_require(parser, ")");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (text_equal(name, functions[i].name)) {
            bool parsed = parser_descend(parser) && parse_arguments(parser, &functions[i], call);
            parser->depth--;
            return parsed;
        }
    }
    return parser_fail(parser,
                       "the function %s() is not supported; there are length, count, "
                       "value, match and search",
                       name);
}

static bool parse_word(Parser *parser, Expression *operand) {
    const char *start = parser->at;
    while (g_ascii_isalnum(*parser->at) || (guchar)*parser->at >= 0x80 ||
           (*parser->at && strchr("_-.", *parser->at))) {
        parser->at++;
    }
    g_autofree char *word = g_strndup(start, (gsize)(parser->at - start));
    if (*word && parser_take(parser, "(")) {
        return parse_call(parser, word, operand);
    }
    if (text_equal(word, "true") || text_equal(word, "false") || text_equal(word, "null")) {
        operand->literal = json_parse(word, -1, NULL);
        return true;
    }
    if (!parser->extended || *word == '\0' || *word == '.') {
        parser->at = start;
        return parser_expected(parser, "a path, a number or quoted text");
    }
    const char *variable = pairs_get(parser->variables, word);
    if (variable) {
        become_constant(operand, variable, false);
    } else {
        operand->kind = text_equal(word, "body") ? VALUE_BODY : VALUE_HEADER;
        operand->literal = json_new_string(word);
    }
    return true;
}

static bool fill_operand(Parser *parser, Expression *operand) {
    char next = *parser->at;
    if (parser->extended && next == '$' && parser->at[1] == '{') {
        Template *template = parse_placeholder(parser);
        if (template) {
            become_template(operand, template, false);
        }
        return template != NULL;
    }
    if (next == '@' && parser->filters == 0) {
        return parser_fail(parser, "@ stands only inside [?...]; the body is $");
    }
    if (next == '$' || next == '@') {
        operand->kind = VALUE_PATH;
        operand->path = parse_path(parser);
        return operand->path != NULL;
    }
    if (next == '\'' || next == '"') {
        return parse_quoted(parser, operand);
    }
    return next == '-' || g_ascii_isdigit(next) ? parse_number(parser, operand)
                                                : parse_word(parser, operand);
}

static Expression *parse_operand(Parser *parser) {
    g_autoptr(Expression) operand = expression_new(parser, VALUE_LITERAL, NULL);
    return fill_operand(parser, operand) ? g_steal_pointer(&operand) : NULL;
}

/* `found` stays NULL when no operator follows. */
static bool parse_operator(Parser *parser, const Operation **found) {
    const char *next = parser->at + strspn(parser->at, " \t\r\n");
    for (size_t i = 0; i < G_N_ELEMENTS(operators) && strncmp(next, "<>", 2) != 0; i++) {
        if (parser_take_spaced(parser, operators[i].name)) {
            *found = &operators[i];
            return parser->extended || operators[i].kind < TEST_CONTAINS ||
                   parser_fail(parser, "%s is not supported in a path's filter; use search()",
                               operators[i].name);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_operators); i++) {
        const char *token = foreign_operators[i].token;
        if (g_ascii_strncasecmp(next, token, strlen(token)) == 0) {
            parser->at = next;
            return parser_fail(parser, "the operator \"%.*s\" is not supported; %s",
                               (int)strcspn(token, " "), token, foreign_operators[i].advice);
        }
    }
    return true;
}

static bool parse_right_side(Parser *parser, Expression *comparison) {
    Expression *right = parse_operand(parser);
    if (right == NULL) {
        return false;
    }
    g_ptr_array_add(comparison->operands, right);
    if (!check_value(parser, comparison->operands->pdata[0]) || !check_value(parser, right)) {
        return false;
    }
    if (comparison->kind == TEST_PATTERN) {
        if (right->kind != VALUE_LITERAL) {
            return parser_fail(parser, "=~ needs a regular expression in quotes");
        }
        g_autofree char *text = json_to_text(right->literal);
        comparison->pattern = pattern_compile(text, parser->error);
        if (comparison->pattern == NULL) {
            return false;
        }
    }
    const Operation *another = NULL;
    return parse_operator(parser, &another) &&
           (another == NULL || parser_fail(parser, "join comparisons with && or ||"));
}

/* Takes an operand that no operator follows. */
static Expression *stand_alone(Parser *parser, Expression *operand) {
    if (is_test(operand)) {
        return operand;
    }
    if (operand->kind == VALUE_PATH || operand->kind == VALUE_HEADER) {
        return expression_new(parser, TEST_EXISTS, operand);
    }
    g_autofree char *word = operand->kind == VALUE_LITERAL ? json_to_text(operand->literal) : NULL;
    expression_free(operand);
    if (parser->extended && (text_equal(word, "true") || text_equal(word, "false"))) {
        /* All of no tests hold, and none of them does. */
        return expression_new(parser, text_equal(word, "true") ? TEST_AND : TEST_OR, NULL);
    }
    parser_expected(parser, "a comparison, such as == or >");
    return NULL;
}

static Expression *parse_comparison(Parser *parser, bool negated) {
    g_autoptr(Expression) left = parse_operand(parser);
    const Operation *found = NULL;
    if (left == NULL || !parse_operator(parser, &found)) {
        return NULL;
    }
    if (found == NULL) {
        return stand_alone(parser, g_steal_pointer(&left));
    }
    if (negated) {
        parser_fail(parser, "put the comparison after ! in parentheses");
        return NULL;
    }
    g_autoptr(Expression) comparison = expression_new(parser, found->kind, g_steal_pointer(&left));
    return parse_right_side(parser, comparison) ? g_steal_pointer(&comparison) : NULL;
}

static Expression *parse_factor(Parser *parser) {
    bool negated = parser_take_spaced(parser, "!");
    bool grouped = parser_take_spaced(parser, "(");
    g_autoptr(Expression) test = grouped ? parse_test(parser) : parse_comparison(parser, negated);
    if (test == NULL || (grouped && !parser_require(parser, ")"))) {
        return NULL;
    }
    return negated ? expression_new(parser, TEST_NOT, g_steal_pointer(&test))
                   : g_steal_pointer(&test);
}

/* A flat list, so that a long chain costs no stack. */
static Expression *parse_chain(Parser *parser, ExpressionKind kind) {
    g_autoptr(Expression) chain = expression_new(parser, kind, NULL);
    do {
        Expression *link = kind == TEST_OR ? parse_chain(parser, TEST_AND) : parse_factor(parser);
        if (link == NULL) {
            return NULL;
        }
        g_ptr_array_add(chain->operands, link);
    } while (parser_take_spaced(parser, kind == TEST_OR ? "||" : "&&"));
    return chain->operands->len == 1 ? g_ptr_array_steal_index(chain->operands, 0)
                                     : g_steal_pointer(&chain);
}

Expression *parse_test(Parser *parser) {
    Expression *test = parser_descend(parser) ? parse_chain(parser, TEST_OR) : NULL;
    parser->depth--;
    return test;
}
