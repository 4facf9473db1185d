/* Faults at just the wrong moment, which a seed would seldom hit. */
#include "../support/flows.h"
#include "../support/queue_contents.h"
#include "../support/sandbox.h"
#include "../support/trial.h"

#include "penstock/service/holds.h"

#include <signal.h>

static bool is_call(const MockRequest *request, const char *operation, const char *part) {
    return text_equal(request->operation, operation) && strstr(request->text, part);
}

static Process *start_flow(const char *flow, const char *flag) {
    return process_spawn(ARGUMENTS("penstock", "--json", "flow", "run", flow, flag), NULL, NULL);
}

static void refuse_the_destination(const MockRequest *request, MockReply *reply, void *data) {
    const Trial *trial = data;
    if (is_call(request, "SendMessageBatch", "-refusing")) {
        mock_reply_error(request, reply, 403, "AccessDenied");
    } else {
        mock_forward(request, reply, trial->server->endpoint);
    }
}

TEST(on_error_can_delete_after_a_send_is_refused) {
    g_autoptr(Trial) trial = trial_new(&from_queue, &to_queue, 30);
    g_autoptr(Mock) mock = mock_start(refuse_the_destination, trial);
    use_mock(mock);
    const char *flow = flow_file(
        "{'version':1,'name':'aside','source':%s,'steps':[{'type':'sqs.send','queue':'%s'}],"
        "'on_error':{'steps':[%s,{'type':'sqs.delete','queue':'%s'}]}}",
        trial->source, make_queue(trial->server, "always-refusing", NULL), trial->destination,
        trial->queue);
    trial_check_receipt(trial, process_await(start_flow(flow, "--drain")));
    assert_int_equal(trial->tally.failed, 30);
    Balance balance = trial_balance(trial);
    assert_int_equal(balance.arrived, 30);
    assert_int_equal(balance.left, 0);
}

static void delay_the_first_delete(const MockRequest *request, MockReply *reply, void *server) {
    if (is_call(request, "DeleteMessageBatch", "") && request->number == 1) {
        g_usleep(5 * (gulong)G_USEC_PER_SEC);
    }
    mock_forward(request, reply, ((const Server *)server)->endpoint);
}

TEST(a_slow_delete_does_not_pass_for_the_end_of_a_fifo_queue) {
    const Server *server = use_sandbox();
    const char *from = make_queue(server, "slow.fifo", NULL);
    const char *to = make_queue(server, "slow-to.fifo", NULL);
    fill_queue_numbered(server, from, 25, 1);
    g_autoptr(Mock) mock = mock_start(delay_the_first_delete, (void *)server);
    use_mock(mock);
    penstock_ok("queue", "move", from, to);
    assert_int_equal(queue_depth(server, to), 25);
}

/* By the second receive, the first message has failed, its hold has lapsed and its group has grown.
 */
static void let_the_hold_lapse(const MockRequest *request, MockReply *reply, void *data) {
    const Server *server = data;
    if (is_call(request, "SendMessageBatch", "\"a1\"")) {
        mock_reply_error(request, reply, 403, "AccessDenied");
        return;
    }
    if (is_call(request, "ReceiveMessage", "") && request->number == 2) {
        g_usleep(G_USEC_PER_SEC);
        g_autofree char *url = sqs_resolve_url(server->client, "lapse.fifo", NULL, NULL);
        g_free(sqs_send(server->client, url,
                        &(Outgoing){"a3", 2, .group = "a", .deduplication = "3"}, NULL, NULL));
        sandbox_pass_time(31);
    }
    mock_forward(request, reply, server->endpoint);
}

TEST(nothing_overtakes_a_failed_message_whose_hold_has_lapsed) {
    const Server *server = use_sandbox();
    const char *from = make_queue(server, "lapse.fifo", NULL);
    const char *to = make_queue(server, "lapse-to.fifo", NULL);
    fill_queue(server, from, ARGUMENTS("a1", "a2"));
    g_autoptr(Mock) mock = mock_start(let_the_hold_lapse, (void *)server);
    use_mock(mock);
    expect_status(1, penstock("queue", "move", from, to));
    sandbox_pass_time(31);
    assert_string_equal(take_bodies(server, to), "");
    assert_string_equal(take_bodies(server, from), "a1 a2 a3");
}

TEST(a_message_that_comes_back_during_its_release_is_not_skipped) {
    const Server *server = use_sandbox();
    g_autoptr(Proxy) proxy = proxy_start(server);
    use_proxy(proxy);
    proxy_set_faults(proxy, (Faults){FAULT_STALL, 1, .limit = 1, .pause_ms = 300});
    g_autoptr(Session) session = NULL;
    MUST(session = session_open_named("environment", NULL, &must));
    g_autoptr(Holds) holds = holds_new(session, make_queue(server, "back", NULL), 30, NULL, NULL);
    assert_true(holds_add(holds, &(SqsMessage){"id", .receipt_handle = "first"}));
    assert_false(holds_add(holds, &(SqsMessage){"id", .receipt_handle = "second"}));
    holds_release(holds, "id");
    assert_true(holds_add(holds, &(SqsMessage){"id", .receipt_handle = "third"}));
}

TEST(a_run_that_may_not_delete_stops_instead_of_repeating_for_ever) {
    g_autoptr(Trial) trial = trial_new(&from_queue, &to_queue, 20);
    g_autoptr(Mock) mock = mock_start_denying(trial->server, "DeleteMessageBatch");
    use_mock(mock);
    Outcome outcome = expect_status(1, process_await(start_flow(trial_flow(trial, ""), NULL)));
    assert_contains(outcome.err, "would be delivered again and again");
    assert_contains(outcome.err, "AccessDenied");
    Balance balance = trial_balance(trial);
    assert_int_equal(balance.left, 20);
    assert_int_equal(balance.duplicates, 0);
}

static bool has_stopped_receiving(void *proxy) {
    int before = proxy_requests(proxy, "ReceiveMessage");
    g_usleep(G_USEC_PER_SEC);
    return proxy_faults(proxy, FAULT_STALL) > 0 &&
           proxy_requests(proxy, "ReceiveMessage") == before;
}

TEST(stalled_deletes_hold_back_receiving_and_not_a_second_interrupt) {
    enum {
        MESSAGES = 8000
    };
    g_autoptr(Trial) trial = trial_new(&from_queue, &to_queue, MESSAGES);
    proxy_set_faults(trial->proxy,
                     (Faults){FAULT_STALL, 1, .operation = "DeleteMessageBatch", .pause_ms = -1});
    Process *process = start_flow(trial_flow(trial, ""), NULL);
    wait_until(has_stopped_receiving, trial->proxy, "receiving to stop");
    process_signal(process, SIGINT);
    process_signal(process, SIGTERM);
    assert_contains(expect_status(1, process_await(process)).out, "delivered but not deleted");
    Balance balance = trial_balance(trial);
    assert_int_equal(balance.left, MESSAGES);
    assert_true(balance.arrived < MESSAGES);
}

static bool has_sent(void *trial) {
    return proxy_requests(((Trial *)trial)->proxy, "DeleteMessageBatch") > 0;
}

static bool is_emptied(void *data) {
    const Trial *trial = data;
    sandbox_pass_time(1);
    return queue_depth(trial->server, trial->queue) == 0;
}

static void an_endless_run_waits_out_an_outage(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, 1000);
    bool kafka = trial->ends[AT_DESTINATION] == &to_kafka;
    Process *process = start_flow(trial_flow(trial, ""), NULL);
    wait_until(has_sent, trial, "the first delivery");
    kafka ? kafka_set_gone(true) : proxy_set_gone(trial->proxy, true);
    g_usleep(G_USEC_PER_SEC);
    kafka ? kafka_set_gone(false) : proxy_set_gone(trial->proxy, false);
    wait_until(is_emptied, trial, "the queue to be emptied");
    process_signal(process, SIGTERM);
    trial_check_receipt(trial, process_await(process));
    assert_int_equal(trial->tally.failed, 0);
    assert_int_equal(trial_balance(trial).arrived, trial->count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_error_can_delete_after_a_send_is_refused),
        cmocka_unit_test(a_slow_delete_does_not_pass_for_the_end_of_a_fifo_queue),
        cmocka_unit_test(nothing_overtakes_a_failed_message_whose_hold_has_lapsed),
        cmocka_unit_test(a_message_that_comes_back_during_its_release_is_not_skipped),
        cmocka_unit_test(a_run_that_may_not_delete_stops_instead_of_repeating_for_ever),
        cmocka_unit_test(stalled_deletes_hold_back_receiving_and_not_a_second_interrupt),
        BETWEEN(an_endless_run_waits_out_an_outage, from_fifo_queue, to_fifo_queue),
        BETWEEN(an_endless_run_waits_out_an_outage, from_fifo_queue, to_kafka),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
