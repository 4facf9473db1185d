/* --demo: what is in the shop, and that it keeps to itself. */
#include "../support/mock.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/sqs.h"
#include "penstock/sandbox/demo.h"
#include "penstock/service/archive.h"
#include "penstock/service/session.h"

static void refuse_all(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    mock_reply_error(request, reply, 403, "AccessDenied");
}

TEST(it_ignores_the_users_settings_and_leaves_nothing_behind) {
    g_autoptr(Mock) outside = mock_start(refuse_all, NULL);
    const char *endpoint = mock_endpoint(outside);
    const char *own = scratch_file("own/penstock/connections.json", "not even JSON");
    scratch_file("temporary/kept", "");
    const char *const *environment = ARGUMENTS(
        format_text("AWS_ENDPOINT_URL_SQS=%s", endpoint), format_text("http_proxy=%s", endpoint),
        "no_proxy=", "NO_PROXY=", "AWS_PROFILE=absent",
        format_text("XDG_CONFIG_HOME=%s", scratch_path("own")),
        format_text("XDG_STATE_HOME=%s", scratch_path("own")),
        format_text("TMPDIR=%s", scratch_path("temporary")));
    const char *const *command =
        ARGUMENTS("penstock", "--demo", "queue", "send", "orders", "hello");
    expect_status(0, process_finish(process_spawn(command, NULL, environment)));
    assert_int_equal(mock_count(outside, NULL), 0);
    assert_string_equal(file_content(own), "not even JSON");
    assert_int_equal(scratch_count("own/penstock"), 1);
    assert_int_equal(scratch_count("temporary"), 1);
}

TEST(it_takes_no_other_connection) {
    assert_contains(expect_status(2, penstock("--demo", "-c", "prod", "queue", "list")).err,
                    "its own sandbox");
    expect_status(2, penstock("--demo", "--endpoint-url", "http://127.0.0.1:1", "queue", "list"));
}

static Demo *demo;
static Session *session;

/* This isolates the test's own process, so the tests that use it come last. */
static AwsClient *demo_client(void) {
    if (demo == NULL) {
        MUST(demo = demo_start(&must));
        MUST(session = session_open_named(DEMO_CONNECTION, NULL, &must));
    }
    return session_client(session);
}

static int close_demo(G_GNUC_UNUSED void **state) {
    session_unref(session);
    demo_free(demo);
    return 0;
}

static const char *url_of(const char *queue) {
    return keep_text(sqs_resolve_url(demo_client(), queue, NULL, NULL));
}

static const char *first_messages(const char *queue) {
    SqsReceive options = {.max_messages = 10};
    g_autoptr(GPtrArray) messages = sqs_receive(demo_client(), url_of(queue), &options, NULL, NULL);
    g_autoptr(Json) all = json_new_array();
    for (guint i = 0; i < messages->len; i++) {
        json_append(all, archive_record(messages->pdata[i]));
    }
    return keep_text(json_print(all));
}

TEST(the_dead_letters_are_of_four_kinds_and_name_their_source) {
    const char *letters = first_messages("orders-dlq");
    const char *parts[] = {"amount_not_a_number", "missing_currency",         "unknown_sku",
                           "payment_timeout",     "DeadLetterQueueSourceArn", "\"Binary\""};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        assert_contains(letters, parts[i]);
    }
}

TEST(the_file_called_upper_case_csv_sent_no_event) {
    S3ListRequest request = {.bucket = "shop-uploads", .prefix = "orders/"};
    g_autoptr(S3Page) page = s3_list_page(demo_client(), &request, NULL, NULL);
    assert_contains(g_array_index(page->entries, S3Entry, page->entries->len - 1).key, ".CSV");
    assert_contains(first_messages("uploads"), ".csv");
    assert_lacks(first_messages("uploads"), ".CSV");
}

static bool some_are_in_flight(void *url) {
    g_autoptr(Pairs) attributes = sqs_get_attributes(demo_client(), url, NULL, NULL);
    return pairs_get_integer(attributes, "ApproximateNumberOfMessagesNotVisible", 0) > 0;
}

TEST(the_shop_trades_by_itself) {
    wait_until(some_are_in_flight, (void *)url_of("orders"), "the consumer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_ignores_the_users_settings_and_leaves_nothing_behind),
        cmocka_unit_test(it_takes_no_other_connection),
        cmocka_unit_test(the_dead_letters_are_of_four_kinds_and_name_their_source),
        cmocka_unit_test(the_file_called_upper_case_csv_sent_no_event),
        cmocka_unit_test(the_shop_trades_by_itself),
    };
    return RUN_TESTS(tests, NULL, close_demo);
}
