#include "../support/testing.h"

#include "penstock/data/json.h"
#include "penstock/service/policy.h"

#define QUEUE "arn:aws:sqs:eu-west-1:111122223333:orders"
#define TOPIC "arn:aws:sns:eu-west-1:111122223333:events"

static const Delivery from_topic = {.source_arn = TOPIC, .target_arn = QUEUE};

/* Single quotes stand for double ones. */
static const char *policy_of(const char *statements) {
    char *text = g_strdup_printf("{'Version':'2012-10-17','Statement':%s}", statements);
    return keep_text(g_strdelimit(text, "'", '"'));
}

#define SEND "'Action':'sqs:SendMessage','Resource':'" QUEUE "'"
#define ALLOW_SNS "'Effect':'Allow','Principal':{'Service':'sns.amazonaws.com'}"
#define DENY_ALL "'Effect':'Deny','Principal':'*','Action':'sqs:*','Resource':'*'"

TEST(statements_are_judged_as_iam_does) {
    static const struct {
        const char *statements;
        PolicyVerdict verdict;
        const char *reason;
    } cases[] = {
        {"[]", POLICY_SILENT, "no statement allows sqs:SendMessage to sns.amazonaws.com"},
        {"{" ALLOW_SNS "," SEND "}", POLICY_ALLOWS, "statement 1 allows"},
        {"[{'Effect':'Allow','Principal':{'AWS':'*'},'Action':['SQS:Send*'],'Resource':'*'}]",
         POLICY_ALLOWS, "allows"},
        {"[{'Effect':'Allow','Principal':{'AWS':'111122223333'}," SEND "}]", POLICY_SILENT,
         "no statement"},
        {"[{" ALLOW_SNS ",'Action':'sqs:SendMessage','Resource':'" QUEUE "2'}]", POLICY_SILENT,
         "no statement"},
        {"[{" ALLOW_SNS ",'NotAction':'sqs:Delete*','Resource':'*'}]", POLICY_ALLOWS, "allows"},
        {"[{" ALLOW_SNS "," SEND ",'Condition':{'ArnLike':{'AWS:SourceARN':'arn:aws:sns:*:ev*'}}}]",
         POLICY_ALLOWS, "allows"},
        {"[{'Sid':'Old'," ALLOW_SNS "," SEND ",'Condition':{'ArnEquals':{'aws:SourceArn':'x'}}}]",
         POLICY_SILENT, "Old allows sqs:SendMessage only when ArnEquals aws:SourceArn x"},
        {"[{" ALLOW_SNS "," SEND ",'Condition':{'IpAddress':{'aws:SourceIp':'10.0.0.0/8'}}}]",
         POLICY_UNKNOWN, "depends on IpAddress"},
        {"[{" ALLOW_SNS "," SEND "},{" DENY_ALL "}]", POLICY_DENIES, "statement 2 denies"},
        {"[{" ALLOW_SNS "," SEND "},{" DENY_ALL
         ",'Condition':{'Bool':{'aws:SecureTransport':false}}}]",
         POLICY_ALLOWS, "allows"},
        {"[{" ALLOW_SNS "," SEND "},{" DENY_ALL
         ",'Condition':{'StringNotEquals':{'aws:SourceVpce':'v'}}}]",
         POLICY_UNKNOWN, "statement 2 depends"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *reason = NULL;
        PolicyVerdict verdict = policy_judge(policy_of(cases[i].statements), &from_topic, &reason);
        assert_contains(reason, cases[i].reason);
        assert_int_equal(verdict, cases[i].verdict);
    }
}

TEST(a_merge_keeps_other_statements_and_happens_once) {
    const char *before =
        policy_of("{'Sid':'Theirs','Effect':'Allow','Principal':{'AWS':'4'}," SEND "}");
    g_autofree char *once = policy_with_delivery(before, &from_topic, NULL);
    assert_contains(once, "Theirs");
    assert_int_equal(policy_judge(once, &from_topic, NULL), POLICY_ALLOWS);
    Delivery other = {.source_arn = TOPIC "2", .target_arn = QUEUE};
    assert_int_equal(policy_judge(once, &other, NULL), POLICY_SILENT);
    g_autofree char *twice = policy_with_delivery(once, &from_topic, NULL);
    assert_string_equal(twice, once);
}

TEST(a_bucket_is_admitted_only_under_its_owner) {
    Delivery upload = {"arn:aws:s3:::uploads", "111122223333", TOPIC};
    g_autofree char *policy = policy_with_delivery(NULL, &upload, NULL);
    assert_contains(policy, "sns:Publish");
    assert_int_equal(policy_judge(policy, &upload, NULL), POLICY_ALLOWS);
    upload.source_account = "999999999999";
    assert_int_equal(policy_judge(policy, &upload, NULL), POLICY_SILENT);
    upload.source_account = NULL;
    assert_int_equal(policy_judge(policy, &upload, NULL), POLICY_UNKNOWN);
}

TEST(a_denial_or_a_damaged_policy_is_left_alone) {
    GError *error = NULL;
    assert_null(policy_with_delivery(policy_of("{" DENY_ALL "}"), &from_topic, &error));
    assert_error(&error, ERROR_DENIED, "by hand");
    assert_null(policy_with_delivery("{\"Statement\":", &from_topic, &error));
    assert_error(&error, ERROR_INVALID, "not a JSON object");
    assert_int_equal(policy_judge("[]", &from_topic, NULL), POLICY_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements_are_judged_as_iam_does),
        cmocka_unit_test(a_merge_keeps_other_statements_and_happens_once),
        cmocka_unit_test(a_bucket_is_admitted_only_under_its_owner),
        cmocka_unit_test(a_denial_or_a_damaged_policy_is_left_alone),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
