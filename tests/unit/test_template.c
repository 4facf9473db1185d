#include "../support/scopes.h"

#include "penstock/data/json_template.h"

#define ORDER                                                                                      \
    "{\"id\":9007199254740993,\"amt\":1.10,\"name\":\"A "                                          \
    "\\\"${x}\\\"\",\"n\":[1,2],\"cell\":\"12\"}"
#define HEADERS "{\"file\":\"a.csv\",\"size\":3,\"stage\":\"header\"}"

static Template *compile(const char *text) {
    g_autoptr(Pairs) variables = pairs_of("stage", "prod", "sly", "${file}", NULL);
    Template *template = NULL;
    MUST(template = template_compile(text, variables, &must));
    return template;
}

static const char *rendered(const char *text, const char *body) {
    g_autoptr(Template) template = compile(text);
    char *result = NULL;
    MUST(result = template_render(template, test_scope(body, HEADERS), &must));
    return keep_text(result);
}

static const char *evaluated(const char *text, const char *body) {
    g_autoptr(Template) template = compile(text);
    g_autoptr(Json) value = NULL;
    MUST(value = template_evaluate(template, test_scope(body, HEADERS), &must));
    return keep_text(json_print(value));
}

TEST(values_are_substituted_once) {
    assert_string_equal(rendered("${stage}/${ file }/${$.id}/$${$.amt}", ORDER),
                        "prod/a.csv/9007199254740993/$1.10");
    assert_string_equal(rendered("${$.name} ${sly} ${'${'}x}", ORDER), "A \"${x}\" ${file} ${x}");
    assert_string_equal(rendered("<${body}>", " raw "), "< raw >");
    assert_string_equal(rendered("", ORDER), "");
}

TEST(a_lone_value_keeps_its_type) {
    assert_string_equal(evaluated("${$.amt}", ORDER), "1.10");
    assert_string_equal(evaluated("${$.amt} ", ORDER), "\"1.10 \"");
    assert_string_equal(evaluated("${size}", ORDER), "3");
    assert_string_equal(evaluated("${$.n[?@ > 1]}", ORDER), "[2]");
    assert_string_equal(evaluated("${body}", "{\"a\": 1}"), "{\"a\":1}");
    assert_string_equal(evaluated("${body}", "plain"), "\"plain\"");
    assert_string_equal(evaluated("12", ORDER), "\"12\"");
}

TEST(fallbacks_stand_in_for_missing_values) {
    assert_string_equal(rendered("${a:-x}|${$.a:-}|${a:-${b:-${file}}}|${file:-x}", ORDER),
                        "x||a.csv|a.csv");
    assert_string_equal(evaluated("${$.a:-0}", "not JSON"), "0");
    assert_string_equal(evaluated("${$.a:-{}}", ORDER), "{}");
    assert_string_equal(evaluated("${$.a:-007}", ORDER), "\"007\"");
}

static void expect_failure(const char *text, const char *body, ErrorCode code, const char *reason) {
    GError *error = NULL;
    g_autoptr(Template) template = template_compile(text, NULL, &error);
    assert_null(template ? template_render(template, test_scope(body, NULL), &error) : NULL);
    assert_error(&error, code, reason);
}

TEST(faults_are_named) {
    expect_failure("${who}", ORDER, ERROR_INVALID, "${who} has no value");
    expect_failure("${$.who}", ORDER, ERROR_INVALID, "nothing at that path");
    expect_failure("${$.who}", "text", ERROR_INVALID, "the body is not JSON");
    expect_failure("${$.who:-x}", NULL, ERROR_RETRY, "could not be read");
    expect_failure("${$}", "\"a\\u0000b\"", ERROR_INVALID, "NUL");
    expect_failure("ab${who", ORDER, ERROR_USAGE, "at character 8: expected }");
    expect_failure("${}", ORDER, ERROR_USAGE, "expected a header");
    expect_failure("${env('HOME')}", ORDER, ERROR_USAGE, "env() is not supported");
    expect_failure("${now('%!')}", ORDER, ERROR_USAGE, "not a time format");
    g_autoptr(GString) deep = g_string_new(NULL);
    for (int i = 0; i < 10000; i++) {
        g_string_append(deep, "${a:-");
    }
    expect_failure(deep->str, ORDER, ERROR_USAGE, "limit of 64 levels");
}

TEST(functions_give_fresh_values) {
    assert_true(g_uuid_string_is_valid(rendered("${uuid()}", ORDER)));
    assert_string_not_equal(rendered("${uuid()}", ORDER), rendered("${uuid()}", ORDER));
    assert_true(g_regex_match_simple("^\\d{4}/\\d\\d/\\d\\d$",
                                     rendered("${now('%Y/%m/%d')}", ORDER), 0, 0));
    g_autoptr(Template) moving = compile("${now()}");
    g_autoptr(Template) fixed = compile("q-${stage}");
    assert_null(template_constant(moving));
    assert_string_equal(template_constant(fixed), "q-prod");
}

TEST(a_binary_body_passes_untouched) {
    const Scope *scope = test_scope("\xff\xfe", NULL);
    g_autoptr(Template) whole = compile("${body}");
    g_autoptr(Template) framed = compile("<${body}>");
    g_autoptr(GBytes) same = template_render_bytes(whole, scope, NULL);
    g_autoptr(GBytes) longer = template_render_bytes(framed, scope, NULL);
    assert_ptr_equal(same, scope->bytes(NULL, NULL));
    assert_string_equal(g_bytes_get_data(longer, NULL), "<\xff\xfe>");
    GError *error = NULL;
    assert_null(template_evaluate(whole, scope, &error));
    assert_error(&error, ERROR_INVALID, "not UTF-8");
}

TEST(settings_take_only_variables) {
    g_autoptr(Pairs) variables = pairs_of("stage", "prod", NULL);
    g_autofree char *text = template_expand_variables("${stage}-${n:-${stage}}", variables, NULL);
    assert_string_equal(text, "prod-prod");
    GError *error = NULL;
    assert_null(template_expand_variables("${n:-${other}}", variables, &error));
    assert_error(&error, ERROR_USAGE, "--set other=VALUE");
    assert_null(template_expand_variables("${$.id}", variables, &error));
    assert_error(&error, ERROR_USAGE, "only variables");
}

TEST(no_value_breaks_a_json_document) {
    assert_string_equal(rendered("{\"n\": ${$.cell}, \"f\": ${file}, \"l\": \"${$.n}\"}", ORDER),
                        "{\"n\": 12, \"f\": \"a.csv\", \"l\": \"[1,2]\"}");
    assert_string_equal(rendered("[${file}]", ORDER), "[a.csv]");
    static const char *const pieces[] = {"\"", "\\", "\n", "}", ",", "${file}", "é", "\xc0\x80"};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 1000; round++) {
        g_autoptr(GString) text = g_string_new("x");
        for (int i = g_rand_int_range(random, 0, 6); i > 0; i--) {
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        g_autoptr(Json) value = json_new_string(text->str);
        g_autofree char *body = json_print(value);
        g_autoptr(Json) result =
            json_parse(rendered("{\"a\":\"${$}\",\"b\":${$}}", body), -1, NULL);
        assert_int_equal(json_length(result), 2);
        assert_string_equal(json_get_string(result, "a"), text->str);
        assert_string_equal(json_get_string(result, "b"), text->str);
    }
}

TEST(json_templates_nest) {
    g_autoptr(JsonTemplate) template = NULL;
    MUST(template = json_template_compile(
             "{\"o\":{\"id\":\"${$.id}\"},\"l\":[\"${file}\",1.50,null],\"e\":{}}", NULL, &must));
    g_autoptr(Json) value = json_template_evaluate(template, test_scope(ORDER, HEADERS), NULL);
    assert_string_equal(keep_text(json_print(value)),
                        "{\"o\":{\"id\":9007199254740993},\"l\":[\"a.csv\",1.50,null],\"e\":{}}");
    GError *error = NULL;
    assert_null(json_template_evaluate(template, test_scope("{}", HEADERS), &error));
    assert_error(&error, ERROR_INVALID, "o: id: ${$.id} has no value");
}

TEST(quoted_text_stands_for_itself) {
    const char *text = "a${b}/$${'${'}";
    assert_string_equal(
        keep_text(template_expand_variables(keep_text(template_quote(text)), NULL, NULL)), text);
}

TEST(values_stay_text_in_xml) {
    assert_string_equal(
        rendered("<a n='${$.n}'>${$.m:-&}<![CDATA[${$.n}]]>${$.n}</a>", "{\"n\":\"<&\"}"),
        "<a n='&lt;&amp;'>&amp;<![CDATA[<&]]>&lt;&amp;</a>");
    assert_string_equal(rendered("<a>${body}</a>", "<b/>"), "<a><b/></a>");
    assert_string_equal(rendered("<${$.n}>", "{\"n\":\"a&b\"}"), "<a&b>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_substituted_once),
        cmocka_unit_test(a_lone_value_keeps_its_type),
        cmocka_unit_test(fallbacks_stand_in_for_missing_values),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(functions_give_fresh_values),
        cmocka_unit_test(a_binary_body_passes_untouched),
        cmocka_unit_test(settings_take_only_variables),
        cmocka_unit_test(no_value_breaks_a_json_document),
        cmocka_unit_test(json_templates_nest),
        cmocka_unit_test(quoted_text_stands_for_itself),
        cmocka_unit_test(values_stay_text_in_xml),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
