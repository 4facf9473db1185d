/* The commands that administer queues and topics. */
#include "../support/mock.h"
#include "../support/queues.h"

#include "penstock/base/files.h"

TEST(a_queue_is_created_changed_and_described) {
    penstock_ok("queue", "create", "life-dlq");
    penstock_ok("queue", "create", "life", "--dead-letter-queue", "life-dlq", "--max-receives", "3",
                "--retention", "2d");
    penstock_ok("queue", "set", "life", "--visibility", "90s", "--max-receives", "4");
    const char *shown = penstock_ok("queue", "inspect", "life").out;
    assert_contains(shown, "1m 30s");
    assert_contains(shown, "2d");
    assert_contains(shown, "life-dlq, after 4 receives");
    assert_contains(penstock_ok("queue", "inspect", "life-dlq").out, "Dead letters from");
    assert_contains(penstock_ok("queue", "inspect", "life", "--json").out,
                    "\"VisibilityTimeout\":\"90\"");
    penstock_ok("queue", "send", "life", "one");
    assert_contains(penstock_ok("queue", "list", "life").out,
                    "life            1          0        0  life-dlq\n");
    assert_contains(expect_status(2, penstock("queue", "set", "life", "--retention", "1h")).err,
                    "discards its messages older than 1h");
    penstock_ok("queue", "set", "life", "--dead-letter-queue", "");
    assert_lacks(penstock_ok("queue", "inspect", "life").out, "life-dlq");
}

TEST(purge_and_delete_need_a_yes_and_are_audited) {
    const char *url = given_queue("doomed");
    given_message(url, "x", NULL);
    assert_contains(expect_status(2, penstock("queue", "purge", "doomed")).err, "about 1 message?");
    expect_status(2, penstock("queue", "delete", "doomed"));
    assert_int_equal(visible_in(url), 1);
    penstock_ok("queue", "purge", "doomed", "--yes");
    assert_int_equal(visible_in(url), 0);
    penstock_ok("queue", "delete", url, "--yes");
    assert_contains(expect_status(1, penstock("queue", "inspect", "doomed")).err, "doomed");
    assert_contains(file_content(keep_text(files_state_path("audit.jsonl"))), "queue purge");
}

TEST(a_message_is_sent_with_typed_attributes) {
    const char *url = given_queue("typed");
    expect_status(0, penstock_with_input("from\nstdin", "queue", "send", "typed", "-",
                                         "--attribute", "n:Number=1.5", "--attribute", "s=a=b"));
    g_autoptr(GPtrArray) messages = empty_queue(queue_server, url);
    const SqsMessage *message = messages->pdata[0];
    assert_string_equal(g_bytes_get_data(message->body, NULL), "from\nstdin");
    assert_string_equal(attributes_find(message->attributes, "n")->type, "Number");
    assert_string_equal(attributes_find(message->attributes, "s")->value, "a=b");
    assert_contains(
        expect_status(2, penstock("queue", "send", "typed", "x", "--attribute", "n")).err,
        "name=value");
    assert_contains(expect_status(1, penstock("queue", "send", "typed", "")).err, "empty");
}

TEST(equal_bodies_both_reach_a_fifo_queue) {
    const char *url = keep_text(g_strchomp(
        g_strdup(penstock_ok("queue", "create", "twice.fifo", "--content-deduplication").out)));
    assert_contains(expect_status(2, penstock("queue", "send", "twice.fifo", "x")).err, "a group");
    penstock_ok("queue", "send", "twice.fifo", "x", "--group", "g");
    penstock_ok("queue", "send", "twice.fifo", "x", "--group", "g");
    assert_string_equal(take_bodies(queue_server, url), "x x");
}

TEST(a_subscribed_queue_gets_what_its_filter_passes) {
    const char *url = given_queue("billing");
    penstock_ok("topic", "create", "sales");
    Outcome subscribed = penstock_ok("topic", "subscribe", "sales", "billing", "--raw", "--filter",
                                     "{\"country\":[\"DE\"]}");
    assert_contains(subscribed.err, "now lets the topic send");
    assert_contains(penstock_ok("queue", "inspect", "billing").out, "sns.amazonaws.com");
    penstock_ok("topic", "publish", "sales", "german", "--attribute", "country=DE");
    penstock_ok("topic", "publish", "sales", "french", "--attribute", "country=FR");
    assert_string_equal(take_bodies(queue_server, url), "german");
    assert_contains(penstock_ok("topic", "inspect", "sales").out,
                    "billing     sqs       raw       {\"country\":[\"DE\"]}");
    assert_contains(penstock_ok("topic", "list", "--json").out, "\"TopicName\":\"sales\"");
    penstock_ok("topic", "unsubscribe", "sales", "billing", "--yes");
    assert_contains(penstock_ok("topic", "inspect", "sales").out, "No subscriptions");
    expect_status(2, penstock("topic", "delete", "sales"));
    penstock_ok("topic", "delete", "sales", "--yes");
    expect_status(1, penstock("topic", "delete", "sales", "--yes"));
}

TEST(a_mistyped_topic_leaves_the_queue_policy_alone) {
    given_queue("untouched");
    expect_status(1, penstock("topic", "subscribe", "no-such-topic", "untouched"));
    assert_lacks(penstock_ok("queue", "inspect", "untouched").out, "Access policy");
}

static void allow_only_attributes(const MockRequest *request, MockReply *reply,
                                  G_GNUC_UNUSED void *data) {
    if (text_equal(request->operation, "GetQueueAttributes")) {
        mock_forward(request, reply, queue_server->endpoint);
    } else {
        mock_reply_error(request, reply, 403, "AccessDenied");
    }
}

TEST(inspecting_a_url_needs_one_permission) {
    const char *url = given_queue("narrow");
    g_autoptr(Mock) mock = mock_start(allow_only_attributes, NULL);
    use_mock(mock);
    Outcome outcome = penstock("queue", "inspect", url);
    use_server(queue_server);
    assert_contains(expect_status(0, outcome).out, "Visibility timeout");
    assert_int_equal(mock_count(mock, "ReceiveMessage"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_SERVER(a_queue_is_created_changed_and_described),
        ON_EACH_SERVER(purge_and_delete_need_a_yes_and_are_audited),
        ON_EACH_SERVER(a_message_is_sent_with_typed_attributes),
        ON_EACH_SERVER(equal_bodies_both_reach_a_fifo_queue),
        ON_EACH_SERVER(a_subscribed_queue_gets_what_its_filter_passes),
        ON_EACH_SERVER(a_mistyped_topic_leaves_the_queue_policy_alone),
        ON_EACH_SERVER(inspecting_a_url_needs_one_permission),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
