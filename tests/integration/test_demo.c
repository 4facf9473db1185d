/* --demo: what is in the shop, and that it keeps to itself. */
#include "../support/mock.h"

#include "penstock/aws/sqs.h"
#include "penstock/sandbox/demo.h"
#include "penstock/service/session.h"

static int count_entries(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    int count = 0;
    while (listing && g_dir_read_name(listing)) {
        count++;
    }
    return count;
}

static void refuse_all(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    mock_reply_error(request, reply, 403, "AccessDenied");
}

TEST(it_ignores_the_users_settings_and_leaves_nothing_behind) {
    g_autoptr(Mock) outside = mock_start(refuse_all, NULL);
    const char *endpoint = mock_endpoint(outside);
    const char *own = scratch_file("own/penstock/connections.json", "not even JSON");
    scratch_file("temporary/kept", "");
    const char *const *environment = ARGUMENTS(
        format_text("AWS_ENDPOINT_URL_SQS=%s", endpoint), format_text("http_proxy=%s", endpoint), "no_proxy=", "NO_PROXY=",
        "AWS_PROFILE=absent", format_text("XDG_CONFIG_HOME=%s", scratch_path("own")),
        format_text("XDG_STATE_HOME=%s", scratch_path("own")), format_text("TMPDIR=%s", scratch_path("temporary")));
    const char *const *command = ARGUMENTS("penstock", "--demo", "queue", "send", "orders", "hello");
    expect_status(0, process_finish(process_spawn(command, NULL, environment)));
    assert_int_equal(mock_count(outside, NULL), 0);
    assert_string_equal(file_content(own), "not even JSON");
    assert_int_equal(count_entries(scratch_path("own/penstock")), 1);
    assert_int_equal(count_entries(scratch_path("temporary")), 1);
}

TEST(it_takes_no_other_connection) {
    assert_contains(expect_status(2, penstock("--demo", "-c", "prod", "queue", "list")).err, "its own sandbox");
    expect_status(2, penstock("--demo", "--endpoint-url", "http://127.0.0.1:1", "queue", "list"));
}

TEST(the_dead_letters_are_of_four_kinds_and_name_their_source) {
    const char *out = penstock_ok("--demo", "--json", "--yes", "queue", "peek", "orders-dlq").out;
    const char *parts[] = {"amount_not_a_number", "missing_currency", "unknown_sku", "payment_timeout", "DeadLetterQueueSourceArn", "\"Binary\""};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        assert_contains(out, parts[i]);
    }
}

TEST(the_file_called_upper_case_csv_sent_no_event) {
    assert_contains(penstock_ok("--demo", "s3", "ls", "s3://shop-uploads/orders/").out, ".CSV");
    const char *events = penstock_ok("--demo", "--json", "--yes", "queue", "peek", "uploads").out;
    assert_contains(events, ".csv");
    assert_lacks(events, ".CSV");
}

static bool some_are_in_flight(void *session) {
    g_autofree char *url = sqs_resolve_url(session_client(session), "orders", NULL, NULL);
    g_autoptr(Pairs) attributes = sqs_get_attributes(session_client(session), url, NULL, NULL);
    return pairs_get_integer(attributes, "ApproximateNumberOfMessagesNotVisible", 0) > 0;
}

/* Last, since it isolates the test's own process. */
TEST(the_shop_trades_by_itself) {
    g_autoptr(Demo) demo = NULL;
    MUST(demo = demo_start(&must));
    g_autoptr(Session) session = NULL;
    MUST(session = session_open_named(DEMO_CONNECTION, NULL, &must));
    wait_until(some_are_in_flight, session, "the consumer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_ignores_the_users_settings_and_leaves_nothing_behind),
        cmocka_unit_test(it_takes_no_other_connection),
        cmocka_unit_test(the_dead_letters_are_of_four_kinds_and_name_their_source),
        cmocka_unit_test(the_file_called_upper_case_csv_sent_no_event),
        cmocka_unit_test(the_shop_trades_by_itself),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
