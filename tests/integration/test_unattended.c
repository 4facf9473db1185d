/* Flows left to run: partial failures, outages, signals, several runners, and deployment. */
#include "../support/flows.h"
#include "../support/proxy.h"
#include "../support/queue_contents.h"
#include "../support/sandbox.h"

#include <signal.h>

static const char *move_flow(const char *from, const char *to) {
    return json_text(
        "{'source':{'type':'sqs.poll','queue':'%s'},'steps':[{'type':'sqs.send','queue':'%s'}]}",
        from, to);
}

static FlowResult drain_move(const char *from, const char *to) {
    return run_flow_text(move_flow(from, to), (RunOptions){.drain = true});
}

/* Refuses the entry whose body holds "bad", as SQS does: inside a 200. */
static void refuse_bad_entries(const MockRequest *request, MockReply *reply, void *backend) {
    mock_forward(request, reply, ((const Server *)backend)->endpoint);
    g_autoptr(Json) asked = json_parse_bytes(request->body, NULL);
    g_autoptr(Json) answer = json_parse(reply->body->str, -1, NULL);
    JSON_FOR_EACH (entry, text_equal(request->operation, "SendMessageBatch")
                              ? json_get(asked, "Entries")
                              : NULL) {
        if (strstr(json_get_string(entry, "MessageBody"), "bad")) {
            const char *failed =
                json_text("[{'Id':'%s','SenderFault':true,'Code':'InvalidMessageContents'}]",
                          json_get_string(entry, "Id"));
            json_set(answer, "Failed", json_parse(failed, -1, NULL));
            g_string_assign(reply->body, keep_text(json_print(answer)));
            pairs_set(reply->headers, "content-length", NULL);
        }
    }
}

TEST(only_the_accepted_entries_of_a_batch_are_deleted) {
    const Server *sandbox = use_sandbox();
    const char *from = make_queue(sandbox, "partial-from", NULL);
    make_queue(sandbox, "partial-to", NULL);
    fill_queue(sandbox, from, ARGUMENTS("0", "1", "2", "bad", "4", "5", "6", "7", "8", "9"));
    g_autoptr(Mock) mock = mock_start(refuse_bad_entries, (void *)sandbox);
    use_mock(mock);
    assert_tally(drain_move("partial-from", "partial-to"), 10, 9, 0, 1, 0);
    assert_string_equal(take_bodies(sandbox, from), "bad");
}

TEST(a_refused_fifo_message_holds_back_its_group) {
    const Server *sandbox = use_sandbox();
    const char *from = make_queue(sandbox, "held-from.fifo", NULL);
    const char *to = make_queue(sandbox, "held-to.fifo", NULL);
    fill_queue(sandbox, from, ARGUMENTS("a-bad", "a2", "b1"));
    g_autoptr(Mock) mock = mock_start(refuse_bad_entries, (void *)sandbox);
    use_mock(mock);
    FlowResult result = drain_move("held-from.fifo", "held-to.fifo");
    assert_tally(result, 3, 1, 0, 1, 1);
    assert_contains(result.remarks, "1 FIFO group blocked");
    assert_lacks(take_bodies(sandbox, to), "a2");
    assert_string_equal(take_bodies(sandbox, from), "a-bad a2");
}

static void hide_first_receive(const MockRequest *request, MockReply *reply, void *backend) {
    if (text_equal(request->operation, "ReceiveMessage") && request->number == 1) {
        mock_reply(reply, 200, "{}");
    } else {
        mock_forward(request, reply, ((const Server *)backend)->endpoint);
    }
}

TEST(one_empty_reply_does_not_end_a_drain) {
    const Server *sandbox = use_sandbox();
    fill_queue_numbered(sandbox, make_queue(sandbox, "shy-from", NULL), 25, 0);
    make_queue(sandbox, "shy-to", NULL);
    g_autoptr(Mock) mock = mock_start(hide_first_receive, (void *)sandbox);
    use_mock(mock);
    assert_tally(drain_move("shy-from", "shy-to"), 25, 25, 0, 0, 0);
}

TEST(a_delete_is_tried_three_times_and_then_reported) {
    const Server *sandbox = use_sandbox();
    fill_queue(sandbox, make_queue(sandbox, "stuck-from", NULL), ARGUMENTS("a"));
    make_queue(sandbox, "stuck-to", NULL);
    g_autoptr(Mock) mock = mock_start_denying(sandbox, "DeleteMessageBatch");
    use_mock(mock);
    FlowResult result = drain_move("stuck-from", "stuck-to");
    assert_int_equal(mock_count(mock, "DeleteMessageBatch"), 3);
    assert_false(result.clean);
    assert_contains(result.remarks, "1 message delivered but not deleted");
}

static bool has_renewed_twice(void *proxy) {
    return proxy_requests(proxy, "ChangeMessageVisibilityBatch") >= 2;
}

static void pause_on_entering(const FlowEvent *event, void *proxy) {
    while (event->kind == EVENT_ENTER && !has_renewed_twice(proxy)) {
        g_usleep(10000);
    }
}

TEST(a_paused_message_stays_held_and_arrives_once) {
    const Server *sandbox = use_sandbox();
    const char *from = make_queue(sandbox, "pause-from", ARGUMENTS("VisibilityTimeout", "2"));
    const char *to = make_queue(sandbox, "pause-to", NULL);
    fill_queue(sandbox, from, ARGUMENTS("a"));
    g_autoptr(Proxy) proxy = proxy_start(sandbox);
    use_proxy(proxy);
    RunOptions options = {
        .drain = true, .trace = true, .observe = pause_on_entering, .observer_data = proxy};
    assert_tally(run_flow_text(move_flow("pause-from", "pause-to"), options), 1, 1, 0, 0, 0);
    assert_string_equal(take_bodies(sandbox, to), "a");
}

static bool is_empty(void *url) {
    return queue_depth(use_sandbox(), url) == 0;
}

static bool has_warned(void *process) {
    return strstr(process_err(process), "trying again") != NULL;
}

TEST(an_endless_run_rides_out_an_outage_and_stops_on_a_signal) {
    const Server *sandbox = use_sandbox();
    const char *from = make_queue(sandbox, "outage-from", NULL);
    const char *to = make_queue(sandbox, "outage-to", NULL);
    g_autoptr(Proxy) proxy = proxy_start(sandbox);
    use_proxy(proxy);
    Process *runner =
        process_spawn(ARGUMENTS("penstock", "flow", "run", "--json",
                                scratch_file("outage.json", move_flow("outage-from", "outage-to"))),
                      NULL, NULL);
    fill_queue(sandbox, from, ARGUMENTS("before"));
    wait_until(is_empty, (void *)from, "the first message to move");
    proxy_set_faults(proxy,
                     (Faults){.kinds = FAULT_DROP, .rate = 1, .operation = "SendMessageBatch"});
    fill_queue(sandbox, from, ARGUMENTS("during"));
    wait_until(has_warned, runner, "the warning");
    proxy_set_faults(proxy, (Faults){0});
    wait_until(is_empty, (void *)from, "the second message to move");
    process_signal(runner, SIGTERM);
    Outcome outcome = expect_status(0, process_finish(runner));
    assert_contains(outcome.out, "\"received\":2,\"delivered\":2,\"filtered\":0,\"failed\":0");
    assert_contains(outcome.err, "\"event\":\"warning\"");
    assert_string_equal(take_bodies(sandbox, to), "before during");
}

TEST(several_runners_share_a_queue) {
    const Server *sandbox = use_sandbox();
    const char *from = make_queue(sandbox, "shared-from", ARGUMENTS("VisibilityTimeout", "600"));
    const char *to = make_queue(sandbox, "shared-to", NULL);
    fill_queue_numbered(sandbox, from, 3000, 0);
    const char *flow = scratch_file("shared.json", move_flow("shared-from", "shared-to"));
    Process *runners[3];
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++) {
        runners[i] = process_spawn(ARGUMENTS("penstock", "flow", "run", "--drain", "--json", flow),
                                   NULL, NULL);
    }
    gint64 delivered = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++) {
        g_autoptr(Json) receipt =
            json_parse(expect_status(0, process_finish(runners[i])).out, -1, NULL);
        delivered += json_integer(json_get(receipt, "delivered"), 0);
    }
    assert_int_equal(delivered, 3000);
    assert_int_equal(queue_depth(sandbox, to), 3000);
    assert_int_equal(queue_depth(sandbox, from), 0);
}

TEST(large_messages_are_packed_by_bytes) {
    const Server *sandbox = use_sandbox();
    const char *from = make_queue(sandbox, "large-from", NULL);
    const char *to = make_queue(sandbox, "large-to", NULL);
    const char *large = keep_text(g_strnfill(400 * 1024, 'x'));
    fill_queue(sandbox, from, ARGUMENTS(large, large, large, large, large));
    g_autoptr(Proxy) proxy = proxy_start(sandbox);
    use_proxy(proxy);
    assert_tally(drain_move("large-from", "large-to"), 5, 5, 0, 0, 0);
    assert_int_equal(proxy_requests(proxy, "SendMessage"), 0);
    assert_int_equal(queue_depth(sandbox, to), 5);
}

TEST(the_policy_allows_only_what_the_flow_does) {
    use_sandbox();
    const char *flow = flow_file("{'source':{'type':'sqs.poll','queue':'https://"
                                 "sqs.cn-north-1.amazonaws.com.cn/111122223333/in','delete':false},"
                                 "'steps':[{'type':'sqs.send','queue':'out-${$.kind}'},{'type':'s3."
                                 "put','bucket':'lake','folder':'raw/${now(`%%Y`)}'}]}");
    Outcome outcome = penstock_ok("flow", "policy", flow, "--account", "123456789012", "--json");
    assert_contains(outcome.out, "\"sqs:ChangeMessageVisibility\"],\"Resource\":\"arn:aws-cn:sqs:"
                                 "cn-north-1:111122223333:in\"");
    assert_contains(outcome.out, ":123456789012:out-*\"");
    assert_contains(outcome.out, "\"arn:aws:s3:::lake/raw/*\"");
    assert_lacks(outcome.out, "DeleteMessage");
    assert_lacks(outcome.out, "Create");
    assert_contains(outcome.err, "steps[0] (sqs.send) names its resource only as it runs");
}

TEST(the_unit_quotes_its_arguments_and_holds_no_secret) {
    const Server *sandbox = use_sandbox();
    const char *flow =
        flow_file("{'name':'a\\nExecStart=/bin/x','source':{'type':'sqs.poll','queue':'in'}}");
    const char *unit = penstock_ok("flow", "unit", flow, "--set", "note=50% of $HOME").out;
    assert_contains(unit, format_text(" flow run %s --set \"note=50%%%% of $$HOME\"\n", flow));
    assert_contains(unit, "Restart=on-failure");
    assert_lacks(unit, "\nExecStart=/bin/x");
    assert_lacks(unit, sandbox->secret_key);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_accepted_entries_of_a_batch_are_deleted),
        cmocka_unit_test(a_refused_fifo_message_holds_back_its_group),
        cmocka_unit_test(one_empty_reply_does_not_end_a_drain),
        cmocka_unit_test(a_delete_is_tried_three_times_and_then_reported),
        cmocka_unit_test(a_paused_message_stays_held_and_arrives_once),
        cmocka_unit_test(an_endless_run_rides_out_an_outage_and_stops_on_a_signal),
        cmocka_unit_test(several_runners_share_a_queue),
        cmocka_unit_test(large_messages_are_packed_by_bytes),
        cmocka_unit_test(the_policy_allows_only_what_the_flow_does),
        cmocka_unit_test(the_unit_quotes_its_arguments_and_holds_no_secret),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
