/* Queue jobs while the server misbehaves, or Penstock is killed. */
#include "../support/mock.h"
#include "../support/queues.h"
#include "../support/sandbox.h"

#include <signal.h>

static void forward(const MockRequest *request, MockReply *reply) {
    mock_forward(request, reply, queue_server->endpoint);
}

/* The second reply is empty, and the third repeats the first. */
static void stutter(const MockRequest *request, MockReply *reply, void *first_reply) {
    int receive = text_equal(request->operation, "ReceiveMessage") ? request->number : 0;
    if (receive == 2 || receive == 3) {
        mock_reply(reply, 200, receive == 2 ? "{}" : ((GString *)first_reply)->str);
        return;
    }
    forward(request, reply);
    if (receive == 1) {
        g_string_assign(first_reply, reply->body->str);
    }
}

TEST(a_peek_sees_each_message_once_despite_gaps_and_repeats) {
    queue_server = use_sandbox();
    const char *url = given_queue("stuttering");
    given_failed_orders(url, 25);
    g_autoptr(GString) first_reply = g_string_new(NULL);
    g_autoptr(Mock) mock = mock_start(stutter, first_reply);
    use_mock(mock);
    Outcome outcome = penstock_ok("queue", "peek", url, "--group-by", "tenant");
    assert_contains(outcome.err, "Saw 25 of about 25");
    assert_contains(outcome.out, "25  shop");
    assert_int_equal(visible_in(url), 25);
}

/* Fails the entry of a batch whose body holds `poison`, and passes on the others. */
static void reject_entry(const MockRequest *request, MockReply *reply, void *poison) {
    if (!text_equal(request->operation, "SendMessageBatch") || !strstr(request->text, poison)) {
        forward(request, reply);
        return;
    }
    g_autoptr(Json) batch = json_parse(request->text, -1, NULL);
    Json *entries = json_get(batch, "Entries");
    Json *entry = json_first(entries);
    while (!strstr(json_get_string(entry, "MessageBody"), poison)) {
        entry = json_next(entry);
    }
    Json *failure = json_detach(entries, entry);
    json_add_string(failure, "Code", "InvalidMessageContents");
    json_add_boolean(failure, "SenderFault", true);
    AwsCall call = {.operation = request->operation};
    g_autoptr(Json) answer = json_first(entries) ? sqs_call(queue_server->client, &call, NULL,
                                                            g_steal_pointer(&batch), NULL, NULL)
                                                 : json_new_object();
    json_append(json_set(answer, "Failed", json_new_array()), failure);
    g_autofree char *text = json_print(answer);
    mock_reply(reply, 200, text);
}

TEST(only_accepted_messages_are_deleted) {
    queue_server = use_sandbox();
    const char *from = given_queue("partial");
    const char *to = given_queue("partial-out");
    given_failed_orders(from, 10);
    g_autoptr(Mock) mock = mock_start(reject_entry, "3,");
    use_mock(mock);
    assert_contains(expect_status(1, penstock("queue", "move", from, to)).err,
                    "9 delivered + 0 filtered + 1 failed");
    assert_int_equal(visible_in(to), 9);
    assert_string_equal(take_bodies(queue_server, from), "{\"id\":3,\"error\":\"timeout\"}");
}

TEST(a_failed_message_holds_back_its_group) {
    queue_server = use_sandbox();
    const char *from = given_queue("stuck.fifo");
    const char *to = given_queue("stuck-out.fifo");
    given_message(from, "A1!", "A");
    given_message(from, "A2", "A");
    given_message(from, "B1", "B");
    const char *file = scratch_path("stuck.jsonl");
    penstock_ok("queue", "export", from, file, "--yes");
    g_autoptr(Mock) mock = mock_start(reject_entry, "A1!");
    use_mock(mock);
    expect_status(1, penstock("queue", "move", from, to));
    assert_string_equal(take_bodies(queue_server, to), "B1");
    assert_string_equal(take_bodies(queue_server, from), "A1! A2");
    expect_status(1, penstock("queue", "import", to, file));
    assert_string_equal(take_bodies(queue_server, to), "B1");
}

/* Lets the first sends through, and answers no later one. */
static void stall_sends(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    if (text_equal(request->operation, "SendMessageBatch") && request->number > 5) {
        reply->delivery = MOCK_STALL;
    } else {
        forward(request, reply);
    }
}

static bool is_halfway(void *mock) {
    return mock_count(mock, "SendMessageBatch") > 5 && mock_count(mock, "DeleteMessageBatch") > 0;
}

TEST(a_kill_halfway_loses_nothing) {
    queue_server = use_sandbox();
    const char *from = given_queue("killed");
    const char *to = given_queue("killed-out");
    given_failed_orders(from, 500);
    Mock *mock = mock_start(stall_sends, NULL);
    use_mock(mock);
    Process *move = process_spawn(ARGUMENTS("penstock", "queue", "move", from, to), NULL, NULL);
    wait_until(is_halfway, mock, "part of the move");
    process_signal(move, SIGKILL);
    process_finish(move);
    mock_free(mock);
    use_sandbox();
    /* A long poll that outlives the killed process can hide messages once more. */
    for (int run = 0; run < 5 && queue_depth(queue_server, from) > 0; run++) {
        sandbox_pass_time(120);
        penstock_ok("queue", "move", from, to);
    }
    const char *bodies = take_bodies(queue_server, to);
    for (int id = 0; id < 500; id++) {
        assert_contains(bodies, format_text("{\"id\":%d,", id));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_peek_sees_each_message_once_despite_gaps_and_repeats),
        cmocka_unit_test(only_accepted_messages_are_deleted),
        cmocka_unit_test(a_failed_message_holds_back_its_group),
        cmocka_unit_test(a_kill_halfway_loses_nothing),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
