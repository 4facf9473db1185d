#include "../support/scopes.h"

#include "penstock/base/field.h"
#include "penstock/data/condition.h"

#define ORDER                                                                                      \
    "{\"id\":9007199254740993,\"amount\":\"099.50\",\"limit\":\"100\",\"country\":\"DE\","         \
    "\"paid\":\"TRUE\",\"gift\":false,\"note\":null,\"order-ref\":\"ref-42\",\"tags\":[\"a\",7],"  \
    "\"items\":[{\"n\":\"2\"},{\"n\":\"30\"}],\"day\":\"2027-01-02\",\"odd\":\"a\\u0000b\"}"

static Condition *compile(const char *text, GError **error) {
    g_autoptr(Pairs) variables =
        pairs_of("least", "100", "land", "DE", "sly", "x' || 'a' == 'a", NULL);
    return condition_compile(text, variables, error);
}

static bool holds(const char *text, const char *body) {
    g_autoptr(Condition) condition = NULL;
    MUST(condition = compile(text, &must));
    bool matches = false;
    const Scope *scope = test_scope(body, "{\"fileName\":\"a.csv\",\"tries\":\"3\",\"a b\":1}");
    MUST(condition_test(condition, scope, &matches, &must));
    return matches;
}

static void expect_all(bool wanted, const char *body, const char *const *conditions) {
    for (; *conditions; conditions++) {
        if (holds(*conditions, body) != wanted) {
            fail_msg("%s should be %s", *conditions, wanted ? "true" : "false");
        }
    }
}

#define EXPECT(wanted, body, ...) expect_all(wanted, body, (const char *const[]){__VA_ARGS__, NULL})

TEST(numbers_compare_exactly) {
    EXPECT(true, ORDER, "$.id == 9007199254740993", "$.id > 9007199254740992", "$.amount == 99.5",
           "$.amount < 100", "$.amount < $.limit", "$.limit >= 1e2", "tries > 2", "-0 == 0");
    EXPECT(false, ORDER, "$.id == 9007199254740992", "$.amount == '99.5'", "$.country > 1",
           "$.country <= 1", "$.amount > 99.50000000000000000000");
}

TEST(operators_combine) {
    EXPECT(true, ORDER, "$.country == 'DE' && ($.gift == true || $.paid == true)", "!$.absent",
           "$.note", "$.gift", "$.note == null", "fileName =~ '\\.csv$'", "header('a b') == 1",
           "$.order-ref =~ '^ref-\\d+\\b'", "$.tags contains '7'", "$.country contains \"E\"",
           "$ contains 'id'", "body contains 'ref-42'", "$.items[*].n > 10", "$.items[?@.n == 30]",
           "length($.items) == 2", "$.day >= '2027-01-01'", "$.absent != 1", "$.odd =~ '^a\\x00b$'",
           "true || $.absent && false", " !($.country == 'FR') ");
    EXPECT(false, ORDER, "$.absent", "absent", "$.absent == absent", "$.absent < 1",
           "$.tags contains 'b'", "$.items[*].n != 2", "$.country =~ 'de'", "false");
}

TEST(a_body_that_is_not_json_matches_no_path) {
    EXPECT(false, "id=1", "$", "$.id == 1", "$..id");
    EXPECT(true, "id=1\xff", "body contains 'id'", "fileName == 'a.csv'");
}

TEST(a_pattern_can_span_a_long_body) {
    assert_true(holds("body =~ '^(a|b)*$'", keep_text(g_strnfill(100000, 'a'))));
}

TEST(variables_are_values_and_never_syntax) {
    EXPECT(true, ORDER, "$.amount < ${least}", "$.country == ${land}", "$.country == '${land}'",
           "$.limit == least", "${tries} == 3", "${absent:-5} == 5", "$.country =~ '^${land}$'");
    EXPECT(false, ORDER, "$.country == '${sly}'", "$.country == ${sly}");
}

static void expect_refusal(const char *text, const char *reason) {
    GError *error = NULL;
    assert_null(compile(text, &error));
    assert_error(&error, ERROR_USAGE, reason);
}

TEST(mistakes_are_named) {
    expect_refusal("$.a = 1", "at character 5: the operator \"=\" is not supported; write ==");
    expect_refusal("$.a == 1 AND $.b", "write &&");
    expect_refusal("$.a + 1 > 2", "no arithmetic");
    expect_refusal("1 < $.a < 3", "join comparisons");
    expect_refusal("$.a == 'x", "never ends");
    expect_refusal("$.day > 2027-01-02", "needs quotes");
    expect_refusal("($.a", "expected )");
    expect_refusal("$.a =~ '('", "regular expression");
    expect_refusal("@.a", "the body is $");
    expect_refusal("", "the text ends");
    expect_refusal(keep_text(g_strnfill(100000, '(')), "limit of 64 levels");
}

static void expect_failure(const char *text, const char *body, ErrorCode code, const char *reason) {
    g_autoptr(Condition) condition = compile(text, NULL);
    GError *error = NULL;
    bool matches = true;
    assert_false(condition_test(condition, test_scope(body, NULL), &matches, &error));
    assert_false(matches);
    assert_error(&error, code, reason);
}

TEST(an_unknown_answer_is_an_error) {
    expect_failure("!$.a", NULL, ERROR_RETRY, "could not be read");
    expect_failure("$.a > ${leest}", "{}", ERROR_INVALID, "no such header or variable");
    expect_failure("body =~ '^(a+)+$'", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab",
                   ERROR_INVALID, "limit");
    assert_true(holds("fileName", NULL));
}

/* One of the many spellings of thousandths / 1000. */
static char *spell(GRand *random, int thousandths) {
    const char *sign = thousandths < 0 ? "-" : "";
    int size = ABS(thousandths);
    switch (g_rand_int_range(random, 0, 4)) {
    case 0:
        return g_strdup_printf("%de-3", thousandths);
    case 1:
        return g_strdup_printf("%s0.%06dE+3", sign, size);
    case 2:
        return g_strdup_printf("%s%d.%03d000", sign, size / 1000, size % 1000);
    default:
        return g_strdup_printf("\" %s00%d.%03d\"", sign, size / 1000, size % 1000);
    }
}

TEST(any_spelling_orders_as_the_number_does) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 1500; round++) {
        int scale = (const int[]){1, 10, 250, 1000}[round % 4];
        int left = g_rand_int_range(random, -12, 13) * scale;
        int right = g_rand_int_range(random, -12, 13) * scale;
        g_autofree char *ours = spell(random, left);
        g_autofree char *theirs = spell(random, right);
        g_autofree char *body = g_strdup_printf("[%s,%s]", ours, theirs);
        assert_int_equal(holds("$[0] < $[1]", body), left < right);
        assert_int_equal(holds("$[0] >= $[1]", body), left >= right);
    }
}

TEST(token_soup_is_refused_or_negates_cleanly) {
    static const char *const tokens[] = {
        "$", ".id", ".items",     "[",  "]",       "?",      "@",       "*",    "..",
        "(", ")",   "!",          "==", "<",       "&&",     "||",      "1",    "'a'",
        ":", ",",   " contains ", "=~", "length(", "match(", "${land}", "tries"};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(round % 2 ? "$" : "");
        for (int i = g_rand_int_range(random, 1, 7); i > 0; i--) {
            g_string_append(text, tokens[g_rand_int_range(random, 0, G_N_ELEMENTS(tokens))]);
        }
        g_autoptr(GError) error = NULL;
        g_autoptr(Condition) condition = compile(text->str, &error);
        assert_true(condition ? error == NULL : error_is(error, ERROR_USAGE));
        if (condition) {
            g_autofree char *negated = g_strdup_printf("!(%s)", text->str);
            assert_true(holds(text->str, ORDER) != holds(negated, ORDER));
            accepted++;
        }
    }
    assert_true(accepted > 100);
}

TEST(a_number_in_a_local_spelling_is_not_silently_smaller) {
    for (const char *const *text = CHOICES("1,250.50", "12,5", "$9", "1\u00A0234", "5%", "7-");
         *text; text++) {
        expect_failure("$.a > 1", format_text("{\"a\":\"%s\"}", *text), ERROR_INVALID,
                       "not a plain number");
    }
    EXPECT(false, "{\"a\":\"\",\"b\":\"n/a\",\"c\":\"2.0.1\",\"d\":\"555-1234\"}", "$.a > 1",
           "$.b > 1", "$.c == 2", "$.d == 5");
    EXPECT(true, "{\"a\":\" 150 \",\"b\":\"12,5\"}", "$.a > 100", "$.b == '12,5'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_compare_exactly),
        cmocka_unit_test(operators_combine),
        cmocka_unit_test(a_body_that_is_not_json_matches_no_path),
        cmocka_unit_test(a_pattern_can_span_a_long_body),
        cmocka_unit_test(variables_are_values_and_never_syntax),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(an_unknown_answer_is_an_error),
        cmocka_unit_test(any_spelling_orders_as_the_number_does),
        cmocka_unit_test(token_soup_is_refused_or_negates_cleanly),
        cmocka_unit_test(a_number_in_a_local_spelling_is_not_silently_smaller),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
