/* The grammar that paths, conditions and templates share, and the trees that it gives. A condition
 * is a JSONPath filter with a few more operands and operators, so there is one parser for both. */
#pragma once

#include "penstock/data/json_path.h"
#include "penstock/data/template.h"

enum {
    SYNTAX_MAX_DEPTH = 64,
    SYNTAX_MAX_LENGTH = 256 * 1024,
    TEMPLATE_MAX_LENGTH = 4 * 1024 * 1024,
};

typedef struct Expression Expression;

typedef enum {
    SELECT_NAME,
    SELECT_INDEX,
    SELECT_ALL,
    SELECT_SLICE,
    SELECT_FILTER,
} SelectorKind;

typedef struct {
    SelectorKind kind;
    char *name;
    gint64 start; /* or the index */
    gint64 end;
    gint64 step;
    bool has_start;
    bool has_end;
    Expression *filter;
} Selector;

typedef struct {
    bool descends;
    GArray *selectors;
} Segment;

struct JsonPath {
    bool relative; /* starts at @ */
    bool singular;
    GArray *segments;
};

typedef enum {
    /* Tests. */
    TEST_OR,
    TEST_AND,
    TEST_NOT,
    TEST_EXISTS,
    TEST_EQUAL,
    TEST_UNEQUAL,
    TEST_LESS,
    TEST_AT_MOST,
    TEST_GREATER,
    TEST_AT_LEAST,
    TEST_CONTAINS,
    TEST_PATTERN,
    TEST_MATCH,
    TEST_SEARCH,
    /* Values. */
    VALUE_LITERAL,
    VALUE_PATH,
    VALUE_HEADER,
    VALUE_BODY,
    VALUE_TEMPLATE,
    VALUE_LENGTH,
    VALUE_COUNT,
    VALUE_ONLY, /* value() */
} ExpressionKind;

struct Expression {
    ExpressionKind kind;
    bool extended; /* compares as a condition does, and not strictly as RFC 9535 */
    GPtrArray *operands;
    Json *literal; /* or a header's name */
    JsonPath *path;
    Template *template;
    GRegex *pattern; /* when it is known beforehand */
};

void expression_free(Expression *expression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expression, expression_free)

typedef struct {
    const char *text;
    const char *at;
    const Pairs *variables;
    GError **error;
    bool extended; /* in a condition or template */
    int depth;
    int filters; /* how many are open */
} Parser;

/* Sets the error, with the position. Returns false. */
bool parser_fail(Parser *parser, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same, saying what was found instead. */
bool parser_expected(Parser *parser, const char *what);
/* Checks the text as a whole, before anything else. */
bool parser_start(Parser *parser, size_t length_limit);
/* Goes a level deeper; the caller lowers `depth` again. */
bool parser_descend(Parser *parser);
void parser_skip_spaces(Parser *parser);
bool parser_take(Parser *parser, const char *token);
/* Takes a token that must come next, after any spaces. */
bool parser_require(Parser *parser, const char *token);
/* The same as parser_take(), but with spaces on either side; takes nothing if it is not there. */
bool parser_take_spaced(Parser *parser, const char *token);
/* At a quote. */
char *parse_string(Parser *parser);

/* At $ or @. Stops before whatever cannot continue it. */
JsonPath *parse_path(Parser *parser);
Expression *parse_test(Parser *parser);
/* To the end of the text. */
Template *parse_template(Parser *parser);
/* At "${": a template of just that. */
Template *parse_placeholder(Parser *parser);

/* What an expression is evaluated against. */
typedef struct {
    const Scope *scope; /* NULL for a path on its own */
    const Json *root;   /* fetched from the scope when first needed */
    bool has_root;
    GError *error; /* the first; the result then means nothing */
    gint64 work;
    gint64 allowance; /* of further work, once that has been worth counting the body for */
} Evaluation;

/* Counts values looked at. False once the evaluation has failed, for that or another reason. */
bool evaluation_spend(Evaluation *evaluation, gint64 values);

bool expression_test(const Expression *test, Evaluation *evaluation, const Json *current);
GPtrArray *path_select(const JsonPath *path, Evaluation *evaluation, const Json *current);
/* For a singular path. Allocates nothing. */
const Json *path_follow(const JsonPath *path, Evaluation *evaluation, const Json *current);
/* Hands its error, if it has one, to the caller. */
bool evaluation_succeeded(Evaluation *evaluation, GError **error);
