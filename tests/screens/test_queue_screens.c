/* The queue, message and topic screens. */
#include "../support/mock.h"
#include "../support/queue_screens.h"
#include "../support/sandbox.h"

#include <signal.h>

/* Times, ids, and charts that grow with each reading. */
#define UNSTEADY "(\\d{4}-)?\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d|[0-9a-f-]{36}|Done in .*│"
#define SPARKLINES " *[▁-█]+"
#define CHART "[┤│][ ▁-█]{40,}│|measuring|steady   "

static int on_sandbox(G_GNUC_UNUSED void **state) {
    queue_server = use_sandbox();
    return 0;
}

static void enter(Terminal *terminal, const char *text) {
    terminal_type(terminal, text);
    terminal_keys(terminal, "Enter");
}

static bool none_in_flight(void *url) {
    return in_flight_in(url) == 0;
}

TEST(the_screens_fit_eighty_columns) {
    const char *orders = given_queue_with_dead_letters("orders", "orders-dlq", 1);
    given_failed_orders(orders, 10);
    let_messages_die(orders);
    given_message(given_queue("payments.fifo"), "{}", "a");
    Terminal *terminal = open_screens_at("queues");
    terminal_snapshot(terminal, "queues", SPARKLINES);
    terminal_keys(terminal, "d");
    terminal_snapshot(terminal, "queue-inspector", UNSTEADY "|" CHART);
    terminal_keys(terminal, "p");
    terminal_snapshot(terminal, "peek-cost", NULL);
    terminal_keys(terminal, "Enter");
    terminal_snapshot(terminal, "messages", UNSTEADY);
    terminal_keys(terminal, "Enter");
    terminal_snapshot(terminal, "message-viewer", UNSTEADY);
    terminal_keys(terminal, "Esc b");
    terminal_wait_for(terminal, "▸ $.error");
    terminal_keys(terminal, "Enter");
    terminal_snapshot(terminal, "message-groups", NULL);
    terminal_keys(terminal, "r Ctrl-S");
    terminal_snapshot(terminal, "queue-receipt", UNSTEADY);
    terminal_quit(terminal);
}

static void forward(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    mock_forward(request, reply, queue_server->endpoint);
}

TEST(looking_receives_once_and_only_when_confirmed) {
    const char *url = given_queue_with_dead_letters("fragile", "fragile-dlq", 2);
    given_message(url,
                  "only \xc2\x9b"
                  "2J\r one",
                  NULL);
    g_autoptr(Mock) mock = mock_start(forward, NULL);
    use_mock(mock);
    Terminal *terminal = terminal_penstock(url);
    terminal_wait_for(terminal, "fragile-dlq, after 2 receives");
    terminal_keys(terminal, "Ctrl-R Ctrl-R Ctrl-R p");
    terminal_wait_for(terminal, "has a risk");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Receive anyway?");
    terminal_keys(terminal, "Enter");
    terminal_wait_gone(terminal, "Receive anyway?");
    assert_int_equal(mock_count(mock, "ReceiveMessage"), 0);
    terminal_keys(terminal, "Enter y");
    terminal_wait_for(terminal, "Holding 1 ");
    int receives = mock_count(mock, "ReceiveMessage");
    for (int i = 0; i < 3; i++) {
        terminal_keys(terminal, "Enter");
        terminal_wait_match(terminal, "Receives +1 ");
        terminal_keys(terminal, "Esc");
        terminal_wait_gone(terminal, "Details");
    }
    assert_lacks(terminal_output(terminal), "\xc2\x9b");
    terminal_keys(terminal, "Esc");
    wait_until(none_in_flight, (void *)url, "the release");
    assert_int_equal(mock_count(mock, "ReceiveMessage"), receives);
    assert_int_equal(visible_in(url), 1);
    terminal_quit(terminal);
}

TEST(a_fifo_peek_explains_itself_and_a_hang_up_releases_it) {
    const char *url = given_queue("line.fifo");
    for (int i = 0; i < 30; i++) {
        given_message(url, format_text("m%d", i), "only");
    }
    Terminal *terminal = open_peek(url, 10);
    terminal_wait_for(terminal, "The rest wait behind these");
    terminal_wait_for(terminal, "[only] m9");
    terminal_signal(terminal, SIGHUP);
    terminal_finish(terminal);
    assert_int_equal(visible_in(url), 30);
}

TEST(searched_and_marked_messages_are_moved_copied_and_deleted) {
    const char *from = given_queue("mixed");
    const char *to = given_queue("mixed-out");
    given_failed_orders(from, 20);
    Terminal *terminal = open_peek(from, 20);
    terminal_keys(terminal, "/");
    enter(terminal, "SKU");
    terminal_wait_gone(terminal, "timeout");
    terminal_keys(terminal, "Ctrl-A m");
    terminal_wait_for(terminal, "Move 2 messages");
    terminal_type(terminal, "mixed");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "both the source and the destination");
    terminal_type(terminal, "-out");
    terminal_keys(terminal, "Ctrl-S");
    expect_receipt(terminal, 2);
    assert_int_equal(visible_in(to), 2);

    terminal_keys(terminal, "Esc w");
    enter(terminal, "$.id < 3");
    terminal_wait_for(terminal, "3 messages");
    terminal_keys(terminal, "c");
    terminal_type(terminal, "mixed-out");
    terminal_keys(terminal, "Ctrl-S");
    expect_receipt(terminal, 1);
    terminal_keys(terminal, "Ctrl-A D");
    terminal_wait_for(terminal, "Delete for good 3 messages");
    terminal_keys(terminal, "y");
    expect_receipt(terminal, 3);
    terminal_keys(terminal, "Esc u");
    terminal_wait_for(terminal, "Holding none");
    terminal_keys(terminal, "m");
    terminal_wait_for(terminal, "copies of released messages");
    terminal_quit(terminal);
    assert_int_equal(visible_in(from), 15);
    assert_int_equal(visible_in(to), 3);
}

TEST(held_messages_outlast_a_short_visibility_timeout) {
    const char *url = make_queue(queue_server, "hasty", ARGUMENTS("VisibilityTimeout", "2"));
    given_message(url, "held", NULL);
    Terminal *terminal = open_peek(url, 1);
    sandbox_pass_time(10);
    assert_string_equal(take_bodies(queue_server, url), "");
    terminal_quit(terminal);
    assert_string_equal(take_bodies(queue_server, url), "held");
}

TEST(a_stopped_job_adds_up) {
    const char *from = given_queue("slow");
    const char *to = given_queue("slow-out");
    given_failed_orders(from, 50);
    Terminal *terminal = terminal_penstock(from);
    terminal_wait_for(terminal, "Visibility timeout");
    terminal_keys(terminal, "m");
    terminal_type(terminal, "slow-out");
    terminal_keys(terminal, "Tab Tab");
    terminal_type(terminal, "0.01");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_match(terminal, "Delivered +1 ");
    terminal_keys(terminal, "s");
    terminal_wait_for(terminal, "Stopped after");
    terminal_quit(terminal);
    assert_int_equal(visible_in(to), 1);
    assert_int_equal(visible_in(from), 49);
}

TEST(a_queue_is_created_changed_filled_purged_and_deleted) {
    Terminal *terminal = open_screens_at("queues");
    terminal_wait_for(terminal, "In flight");
    terminal_keys(terminal, "n");
    terminal_type(terminal, "made-here");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_match(terminal, "▸ made-here +0");
    const char *url = given_queue("made-here");
    given_message(url, "unannounced", NULL);
    terminal_wait_match(terminal, "▸ made-here +1");
    take_bodies(queue_server, url);
    terminal_keys(terminal, "Enter");
    terminal_wait_match(terminal, "Visibility timeout +30s");
    terminal_keys(terminal, "e Ctrl-U");
    terminal_type(terminal, "90");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_match(terminal, "Visibility timeout +1m 30s");
    terminal_keys(terminal, "s");
    terminal_paste(terminal, "two\nlines");
    terminal_keys(terminal, "Ctrl-S Ctrl-S");
    terminal_wait_for(terminal, "Sent to made-here");
    assert_string_equal(take_bodies(queue_server, url), "two\nlines");
    given_message(url, "doomed", NULL);
    terminal_keys(terminal, "P");
    enter(terminal, "made");
    assert_int_equal(visible_in(url), 1);
    enter(terminal, "-here");
    terminal_wait_for(terminal, "Purged made-here");
    assert_int_equal(visible_in(url), 0);
    terminal_keys(terminal, "D");
    enter(terminal, "made-here");
    terminal_wait_for(terminal, "Deleted made-here");
    terminal_quit(terminal);
    expect_status(1, penstock("queue", "inspect", "made-here"));
}

TEST(a_topic_is_made_subscribed_and_followed_to_its_message) {
    given_queue("billing");
    Terminal *terminal = open_screens_at("topics");
    terminal_wait_for(terminal, "No topics");
    terminal_keys(terminal, "n");
    terminal_type(terminal, "sales");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "goes nowhere");
    terminal_keys(terminal, "s");
    terminal_type(terminal, "billing");
    terminal_keys(terminal, "Tab Tab");
    terminal_type(terminal, "{\"total\":[5]}");
    terminal_keys(terminal, "Tab Space Ctrl-S");
    terminal_wait_for(terminal, "now lets the topic send");
    terminal_keys(terminal, "Tab");
    terminal_snapshot(terminal, "topics", NULL);
    terminal_keys(terminal, "p");
    terminal_type(terminal, "{\"total\":5}");
    terminal_keys(terminal, "Ctrl-S Ctrl-S");
    terminal_wait_for(terminal, "Sent to sales");
    terminal_keys(terminal, "Enter");
    terminal_wait_match(terminal, "Visible +1 ");
    terminal_keys(terminal, "p");
    terminal_wait_for(terminal, "Receive all");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "{\"total\":5}");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "out of its SNS envelope");
    terminal_wait_for(terminal, "\"total\": 5");
    terminal_keys(terminal, "v");
    terminal_wait_for(terminal, "{\"Type\":\"Notification\"");
    terminal_quit(terminal);
}

TEST(a_queue_opens_by_name_where_listing_is_denied) {
    given_queue("unlisted");
    g_autoptr(Mock) mock = mock_start_denying(queue_server, "ListQueues");
    use_mock(mock);
    Terminal *terminal = open_screens_at("queues");
    terminal_wait_for(terminal, "Press o to open a queue");
    terminal_keys(terminal, "o");
    enter(terminal, "tpyo");
    terminal_wait_for(terminal, "Press Ctrl-R to try again");
    terminal_keys(terminal, "Esc o");
    enter(terminal, "unlisted");
    terminal_wait_for(terminal, "Visibility timeout");
    terminal_quit(terminal);
}

TEST(random_keys_break_nothing) {
    const char *url = given_queue_with_dead_letters("shaken", "shaken-dlq", 1000);
    given_failed_orders(url, 40);
    const char *const openings[] = {"Down", "Enter", "b", "Enter e", "m", "Space Space"};
    for (guint32 seed = 0; seed < G_N_ELEMENTS(openings); seed++) {
        Terminal *terminal = terminal_penstock(url);
        terminal_wait_for(terminal, "Visibility timeout");
        terminal_keys(terminal, "p");
        terminal_wait_for(terminal, "Receive all");
        terminal_keys(terminal, "a y");
        terminal_wait_for(terminal, "Saw");
        /* Without the keys that write files or leave for other screens. */
        terminal_keys(terminal, openings[seed]);
        terminal_monkey(terminal, seed, 40, "x s E Ctrl-O Esc : t f");
        terminal_quit(terminal);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_screens_fit_eighty_columns, on_sandbox),
        cmocka_unit_test_setup(looking_receives_once_and_only_when_confirmed, on_sandbox),
        cmocka_unit_test_setup(a_fifo_peek_explains_itself_and_a_hang_up_releases_it, on_sandbox),
        cmocka_unit_test_setup(searched_and_marked_messages_are_moved_copied_and_deleted,
                               on_sandbox),
        cmocka_unit_test_setup(held_messages_outlast_a_short_visibility_timeout, on_sandbox),
        cmocka_unit_test_setup(a_stopped_job_adds_up, on_sandbox),
        cmocka_unit_test_setup(a_queue_is_created_changed_filled_purged_and_deleted, on_sandbox),
        cmocka_unit_test_setup(a_topic_is_made_subscribed_and_followed_to_its_message, on_sandbox),
        cmocka_unit_test_setup(a_queue_opens_by_name_where_listing_is_denied, on_sandbox),
        cmocka_unit_test_setup(random_keys_break_nothing, on_sandbox),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
