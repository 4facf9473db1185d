#include "../support/flows.h"

#include "penstock/aws/s3_event.h"

static S3Event *parse(const char *text, GError **error) {
    g_autoptr(Json) document = json_parse(text, -1, NULL);
    return s3_event_parse(document, error);
}

static const S3EventRecord *first(const S3Event *event) {
    return &g_array_index(event->records, S3EventRecord, 0);
}

TEST(the_public_samples_are_read) {
    const char *samples[][3] = {
        {"s3-event", "ObjectCreated:Put", "Happy Face.jpg"},
        {"s3-event-with-decoded", "ObjectCreated:Put", "Happy Face.jpg"},
        {"s3-glacier-event", "ObjectRestore:Completed", "glacier-test.txt"},
        {"s3-restore-event", "ObjectRestore:Completed", "glacier-test.txt"},
        {"s3-intelligenttier-event", "IntelligentTiering:TransitionAccess",
         "intelligent-tier-test.dat"},
        {"s3-lifecycle-event", "LifecycleTransition", "lifecycle-test.dat"},
        {"s3-replication-event", "Replication:OperationFailedReplication", "replication-test.png"},
        {"sns-event"},
        {"sqs-event"},
        {"cloudwatch-alarm-sns-payload-single-metric"}};
    const char *folder = public_data("events-lambda-go");
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        GError *error = NULL;
        g_autoptr(S3Event) event =
            parse(file_content(format_text("%s/%s.json", folder, samples[i][0])), &error);
        if (samples[i][1] == NULL) {
            assert_error(&error, ERROR_INVALID, "S3 event");
            continue;
        }
        assert_non_null(event);
        assert_string_equal(first(event)->name, samples[i][1]);
        assert_string_equal(first(event)->key, samples[i][2]);
    }
}

TEST(any_key_survives_building_and_parsing) {
    const char *pieces[] = {"a", " ", "+", "%", "%20", "/", "=", "é", "\"", "\n", "&", "😀"};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) key = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 1, 12); left > 0; left--) {
            g_string_append(key, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        g_autoptr(Json) built = s3_event_build(&(S3EventRecord){.name = "ObjectRemoved:Delete",
                                                                .region = "cn-north-1",
                                                                .bucket = "b",
                                                                .key = key->str,
                                                                .size = -1});
        g_autoptr(S3Event) event = NULL;
        MUST(event = s3_event_parse(built, &must));
        assert_string_equal(first(event)->key, key->str);
        assert_string_equal(first(event)->bucket_arn, "arn:aws-cn:s3:::b");
        assert_int_equal(first(event)->kind, S3_EVENT_REMOVED);
    }
}

TEST(what_is_not_an_event_is_refused_with_the_cause) {
    const char *cases[][2] = {
        {"hello", "not JSON"},
        {"{'Records':[]}", "no Records"},
        {"{'Records':[{'eventVersion':'3.0'}]}", "version 3.0"},
        {"{'Records':[{'eventName':'x','s3':{'bucket':{'name':'b'}}}]}", "no object key"},
        {"{'Records':[{'s3':{'object':{'key':'a%00b'}}}]}", "not form-encoded"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        assert_null(parse(json_text("%s", cases[i][0]), &error));
        assert_error(&error, ERROR_INVALID, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_public_samples_are_read),
        cmocka_unit_test(any_key_survives_building_and_parsing),
        cmocka_unit_test(what_is_not_an_event_is_refused_with_the_cause),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
