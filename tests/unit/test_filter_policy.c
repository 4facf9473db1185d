#include "../support/testing.h"

#include "penstock/aws/filter_policy.h"

static bool lets_through(const char *text, const char *scope, const char *body,
                         const Attributes *attributes, char **reason) {
    g_autoptr(FilterPolicy) policy = NULL;
    MUST(policy = filter_policy_compile(text, scope, &must));
    return filter_policy_matches(policy, body, attributes, reason);
}

TEST(each_operator_judges_a_body) {
    const char *body =
        "{\"name\":\"Report.CSV\",\"total\":19.90,\"paid\":true,\"note\":null,\"ip\":\"10.0.0.7\","
        "\"tags\":[\"a\",\"b\"],\"Records\":[{\"s3\":{\"size\":1}},{\"s3\":{\"size\":5}}]}";
    const struct {
        const char *policy;
        bool matches;
    } cases[] = {
        {"{'name':['x','Report.CSV']}", true},
        {"{'name':['report.csv']}", false},
        {"{'name':[{'equals-ignore-case':'report.csv'}]}", true},
        {"{'name':[{'prefix':'Rep'}],'total':[19.9]}", true},
        {"{'name':[{'suffix':'.csv'}]}", false},
        {"{'name':[{'wildcard':'R*.CSV'}]}", true},
        {"{'name':[{'wildcard':'R?port*'}]}", false},
        {"{'name':[{'anything-but':['x','y']}]}", true},
        {"{'name':[{'anything-but':{'prefix':'Rep'}}]}", false},
        {"{'absent':[{'anything-but':'x'}]}", false},
        {"{'total':['19.90']}", false},
        {"{'total':[{'numeric':['>',0,'<=',19.9]}]}", true},
        {"{'total':[{'numeric':['<',19.9]}]}", false},
        {"{'paid':[true],'note':[null]}", true},
        {"{'paid':[false]}", false},
        {"{'ip':[{'cidr':'10.0.0.0/24'}]}", true},
        {"{'ip':[{'cidr':'10.0.1.0/24'}]}", false},
        {"{'tags':['b']}", true},
        {"{'absent':[{'exists':false}],'name':[{'exists':true}]}", true},
        {"{'name':[{'exists':false}]}", false},
        {"{'Records':{'s3':{'size':[5]}}}", true},
        {"{'Records':{'s3':{'size':[7]}}}", false},
        {"{'$or':[{'name':['x']},{'paid':[true]}]}", true},
        {"{'$or':[{'name':['x']},{'paid':[false]}]}", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *policy = g_strdelimit(g_strdup(cases[i].policy), "'", '"');
        if (lets_through(policy, "MessageBody", body, NULL, NULL) != cases[i].matches) {
            fail_msg("%s is judged wrongly", policy);
        }
    }
}

TEST(attributes_count_by_their_type) {
    g_autoptr(Attributes) attributes = attributes_new();
    attributes_add(attributes, "price", "Number", "3.015e2");
    attributes_add(attributes, "sports", "String.Array", "[\"rugby\",\"golf\"]");
    attributes_add(attributes, "blob", "Binary", "eA==");
    assert_true(
        lets_through("{\"price\":[301.5],\"sports\":[\"golf\"]}", NULL, "", attributes, NULL));
    assert_false(lets_through("{\"blob\":[{\"exists\":true}]}", NULL, "", attributes, NULL));
    assert_true(lets_through(NULL, "MessageBody", "not JSON", NULL, NULL));
}

TEST(a_miss_names_the_condition) {
    g_autofree char *reason = NULL;
    assert_false(lets_through("{\"a\":[1],\"b\":[\"eu\"]}", "MessageBody", "{\"a\":1,\"b\":\"us\"}",
                              NULL, &reason));
    assert_string_equal(reason, "b is \"us\", and the policy wants [\"eu\"]");
}

TEST(what_sns_refuses_is_refused) {
    const char *cases[][2] = {{"[]", "JSON object"},
                              {"{\"a\":\"b\"}", "list of values"},
                              {"{\"a\":[]}", "list of values"},
                              {"{\"a\":{\"b\":[1]}}", "MessageBody"},
                              {"{\"a\":[{\"like\":\"b\"}]}", "not a test"},
                              {"{\"a\":[{\"numeric\":[\">\",\"1\"]}]}", "not a test"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        assert_null(filter_policy_compile(cases[i][0], NULL, &error));
        assert_error(&error, ERROR_INVALID, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_operator_judges_a_body),
        cmocka_unit_test(attributes_count_by_their_type),
        cmocka_unit_test(a_miss_names_the_condition),
        cmocka_unit_test(what_sns_refuses_is_refused),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
