#include "penstock/data/condition.h"

#include "syntax.h"

struct Condition {
    Expression *test;
};

Condition *condition_compile(const char *text, const Pairs *variables, GError **error) {
    Parser parser = {.text = text, .variables = variables, .error = error, .extended = true};
    if (!parser_start(&parser, SYNTAX_MAX_LENGTH)) {
        return NULL;
    }
    parser_skip_spaces(&parser);
    g_autoptr(Expression) test = parse_test(&parser);
    parser_skip_spaces(&parser);
    if (test == NULL || (*parser.at && !parser_expected(&parser, "an operator or the end"))) {
        return NULL;
    }
    Condition *condition = g_new(Condition, 1);
    condition->test = g_steal_pointer(&test);
    return condition;
}

void condition_free(Condition *condition) {
    if (condition) {
        expression_free(condition->test);
        g_free(condition);
    }
}

bool condition_test(const Condition *condition, const Scope *scope, bool *matches, GError **error) {
    Evaluation evaluation = {.scope = scope};
    *matches = expression_test(condition->test, &evaluation, NULL) && evaluation.error == NULL;
    return evaluation_succeeded(&evaluation, error);
}
