#include "../support/testing.h"

#include "penstock/data/json_path.h"

static Json *matches_of(const JsonPath *path, const Json *document) {
    g_autoptr(GPtrArray) matches = json_path_select(path, document);
    Json *array = json_new_array();
    for (guint i = 0; i < matches->len; i++) {
        json_append(array, json_copy(matches->pdata[i]));
    }
    assert_ptr_equal(json_path_first(path, document), matches->len ? matches->pdata[0] : NULL);
    return array;
}

static const char *select_in(const char *text, const char *document) {
    g_autoptr(JsonPath) path = NULL;
    g_autoptr(Json) root = NULL;
    MUST(path = json_path_compile(text, &must));
    MUST(root = json_parse(document, -1, &must));
    g_autoptr(Json) matches = matches_of(path, root);
    return keep_text(json_print(matches));
}

TEST(selectors_pick_values) {
    const char *order =
        "{\"id\":7,\"a b\":1,\"items\":[{\"n\":1,\"sku\":\"ab\"},{\"n\":20},{\"n\":3}]}";
    static const char *const cases[][2] = {
        {"$.id", "[7]"},
        {"$['a b','id']", "[1,7]"},
        {"$.items[-1].n", "[3]"},
        {"$.items[::-2].n", "[3,1]"},
        {"$..n", "[1,20,3]"},
        {"$.items[?@.n > 2 && @.n < $.id].n", "[3]"},
        {"$.items[?(match(@.sku, 'a.'))].n", "[1]"},
        {"$[?length(@) == 3][0].sku", "[\"ab\"]"},
        {"$.id.nothing[0]", "[]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_string_equal(select_in(cases[i][0], order), cases[i][1]);
    }
    assert_string_equal(
        select_in("$[?@ == 9007199254740993]", "[9007199254740992,9007199254740993]"),
        "[9007199254740993]");
}

static void expect_refusal(const char *text, const char *reason) {
    GError *error = NULL;
    assert_null(json_path_compile(text, &error));
    assert_error(&error, ERROR_USAGE, reason);
}

TEST(other_dialects_are_refused_by_name) {
    expect_refusal("items", "starts with $");
    expect_refusal("$.a[(@.length-1)]", "script expressions");
    expect_refusal("$.a.length()", "methods, such as .length()");
    expect_refusal("$[?@.a in [1]]", "the operator \"in\"");
    expect_refusal("$[?@.a =~ /x/]", "=~ is not supported");
    expect_refusal("$[?min(@.a) > 1]", "the function min()");
    expect_refusal("$.a[1", "at character 6");
}

TEST(limits_are_refused) {
    g_autoptr(GString) deep = g_string_new("$");
    for (int i = 0; i < 10000; i++) {
        g_string_append(deep, "[?@");
    }
    expect_refusal(deep->str, "limit of 64 levels");
    expect_refusal(keep_text(g_strnfill(300000, '$')), "limit of 256");
}

TEST(any_name_can_be_written_as_a_path) {
    static const char *const pieces[] = {"a", "1", " ", "'", "\"",       "\\", "\n",
                                         "é", "-", ".", "]", "\xc0\x80", "😀"};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (int i = g_rand_int_range(random, 0, 5); i > 0; i--) {
            g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        g_autoptr(Json) object = json_new_object();
        const Json *member = json_add(object, name->str, json_new_null());
        g_autoptr(GString) text = g_string_new("$");
        json_path_append_name(text, name->str);
        g_autoptr(JsonPath) path = NULL;
        MUST(path = json_path_compile(text->str, &must));
        assert_ptr_equal(json_path_first(path, object), member);
    }
}

static bool complies(const Json *example) {
    g_autoptr(JsonPath) path = json_path_compile(json_get_string(example, "selector"), NULL);
    if (path == NULL || json_get(example, "invalid_selector")) {
        return path == NULL && json_get(example, "invalid_selector");
    }
    g_autoptr(Json) matches = matches_of(path, json_get(example, "document"));
    bool right = json_equal(matches, json_get(example, "result"));
    JSON_FOR_EACH (result, json_get(example, "results")) {
        right |= json_equal(matches, result);
    }
    return right;
}

TEST(the_compliance_suite_passes) {
    const char *text = file_content(format_text("%s/cts.json", public_data("jsonpath-cts")));
    g_autoptr(Json) suite = NULL;
    MUST(suite = json_parse(text, -1, &must));
    size_t total = json_length(json_get(suite, "tests"));
    size_t passed = 0;
    JSON_FOR_EACH (example, json_get(suite, "tests")) {
        if (complies(example)) {
            passed++;
        } else {
            print_message("wrong: %s\n", json_get_string(example, "name"));
        }
    }
    print_message("JSONPath compliance: %zu of %zu\n", passed, total);
    assert_true(total > 0);
    assert_int_equal(passed, total);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selectors_pick_values),
        cmocka_unit_test(other_dialects_are_refused_by_name),
        cmocka_unit_test(limits_are_refused),
        cmocka_unit_test(any_name_can_be_written_as_a_path),
        cmocka_unit_test(the_compliance_suite_passes),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
