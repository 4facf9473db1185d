/* Finding out why an upload was not announced, and replaying an outage. */
#include "../support/browser.h"
#include "../support/mock.h"
#include "../support/queues.h"
#include "../support/sandbox.h"

static void add_rule(Terminal *terminal, const char *queue, const char *suffix) {
    terminal_wait_for(terminal, "Notifications of");
    terminal_keys(terminal, "n");
    terminal_type(terminal, format_text("%s\t\t\t\t%s", queue, suffix));
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "Make this change?");
    terminal_wait_for(terminal, "Add: ");
    terminal_keys(terminal, "y");
    terminal_wait_match(terminal, format_text("in/\\*\\%s +queue %s", suffix, queue));
}

TEST(the_failing_hop_is_named_and_mended) {
    Shelf shelf = shelf_new(queue_server);
    given_queue("arrivals");
    shelf_put(shelf, "in/today.CSV", "id\n1\n");
    Terminal *terminal = browser_start(shelf_url(shelf, "in/today.CSV"), "trace");
    browser_wait_selected(terminal, "today.CSV");
    terminal_keys(terminal, "N");
    add_rule(terminal, "arrivals", ".csv");
    terminal_keys(terminal, "Esc T");
    terminal_wait_for(terminal, "The event stops at the rule");
    terminal_wait_for(terminal, "letter case counts");

    terminal_keys(terminal, "N");
    add_rule(terminal, "arrivals", ".CSV");
    terminal_keys(terminal, "D");
    terminal_wait_for(terminal, "Remove: ");
    terminal_keys(terminal, "y");
    terminal_wait_for(terminal, " 1 rule ");
    terminal_keys(terminal, "Esc");
    terminal_wait_match(terminal, "✓ ok +queue policy arrivals");
    terminal_wait_match(terminal, "✓ ok +queue arrivals");
    terminal_keys(terminal, "End Enter");
    terminal_wait_for(terminal, "Trace › arrivals");
    terminal_quit(terminal);
}

TEST(a_hop_that_may_not_be_read_is_unknown) {
    Shelf shelf = shelf_new(use_sandbox());
    make_queue(shelf.server, "private", NULL);
    penstock_ok("s3", "notify", shelf_url(shelf, ""), "private", "--yes");
    shelf_put(shelf, "a.csv", "id\n");
    g_autoptr(Mock) mock = mock_start_denying(shelf.server, "GetQueueAttributes");
    use_mock(mock);
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "unknown");
    browser_wait_selected(terminal, "a.csv");
    terminal_keys(terminal, "T");
    terminal_wait_for(terminal, "No hop fails, but");
    terminal_wait_match(terminal, "▸ \\? unknown +queue");
    terminal_quit(terminal);
}

static Terminal *choose_replay(Shelf shelf, const char *queue, const char *rate) {
    Terminal *terminal = browser_start(shelf_url(shelf, "in/"), "replay");
    terminal_keys(terminal, "R");
    terminal_wait_for(terminal, "41 objects");
    terminal_type(terminal, format_text("\t.csv\t1h\t\t%s\t\t%s", queue, rate));
    terminal_wait_for(terminal, "40 objects, 200 B");
    return terminal;
}

TEST(a_stopped_replay_carries_on) {
    Shelf shelf = shelf_new(queue_server);
    const char *url = given_queue("replayed");
    for (int i = 0; i < 40; i++) {
        shelf_put(shelf, format_text("in/%02d.csv", i), "id\n1\n");
    }
    shelf_put(shelf, "in/notes.txt", "another suffix");
    shelf_put(shelf, "out/a.csv", "another prefix");
    Terminal *terminal = choose_replay(shelf, "replayed", "1");
    terminal_wait_for(terminal, "40s");
    terminal_keys(terminal, "Ctrl-P");
    terminal_wait_for(terminal, "ObjectCreated:Put");
    terminal_keys(terminal, "Esc Ctrl-S");
    terminal_wait_for(terminal, "Send 40 events to the queue replayed?");
    assert_int_equal(visible_in(url), 0);
    terminal_keys(terminal, "y");
    terminal_wait_match(terminal, "Delivered +[1-9]");
    terminal_keys(terminal, "s");
    terminal_wait_for(terminal, "Stopped after");
    terminal_quit(terminal);
    gint64 sent = visible_in(url);
    assert_in_range(sent, 1, 39);

    terminal = choose_replay(shelf, "replayed", "");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "to the queue replayed?");
    terminal_keys(terminal, "y");
    terminal_wait_for(terminal, format_text("= %d delivered", 40 - (int)sent));
    terminal_quit(terminal);
    const char *bodies = take_bodies(queue_server, url);
    for (int i = 0; i < 40; i++) {
        const char *key = format_text("\"in/%02d.csv\"", i);
        assert_contains(bodies, key);
        assert_lacks(strstr(bodies, key) + 1, key);
    }
}

TEST(they_fit_the_smallest_terminal) {
    const char *times = "\\d{4}-\\d\\d-[\\d…]+( [\\d:…]+)?|\\d{4}-[\\d-]*…";
    Terminal *terminal = terminal_penstock("--demo", "s3://shop-uploads/orders/");
    terminal_wait_for(terminal, ".CSV");
    terminal_keys(terminal, "End T");
    terminal_snapshot(terminal, "trace", times);
    terminal_keys(terminal, "N");
    terminal_snapshot(terminal, "notifications", NULL);
    terminal_keys(terminal, "Esc Esc R");
    terminal_snapshot(terminal, "replay", times);
    terminal_quit(terminal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_SERVER(the_failing_hop_is_named_and_mended),
        cmocka_unit_test(a_hop_that_may_not_be_read_is_unknown),
        ON_EACH_SERVER(a_stopped_replay_carries_on),
        cmocka_unit_test(they_fit_the_smallest_terminal),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
