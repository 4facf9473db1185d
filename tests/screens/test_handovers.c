/* What one screen hands to the next: a file, a message, a changed step or a topic. */
#include "../support/browser.h"
#include "../support/queue_screens.h"
#include "../support/sandbox.h"
#include "../support/wizard.h"

static void enter(Terminal *terminal, const char *text) {
    terminal_type(terminal, text);
    terminal_keys(terminal, "Enter");
}

TEST(a_local_file_starts_a_flow_that_takes_back_the_steppers_change) {
    use_sandbox();
    scratch_file("feeds/stock.csv", "sku;left\nMUG;4\n");
    Terminal *terminal = browser_start("s3://", "feeds");
    terminal_keys(terminal, "Tab");
    browser_wait_selected(terminal, "stock.csv");
    terminal_keys(terminal, "F");
    terminal_wait_for(terminal, "csv, delimiter semicolon");
    terminal_wait_for(terminal, "\"sku\": \"MUG\"");
    terminal_keys(terminal, "Enter");
    wizard_pick(terminal, "Add a step", "log");
    wizard_apply(terminal);
    terminal_keys(terminal, "s");
    terminal_wait_for(terminal, "The input is ready");
    terminal_keys(terminal, "n");
    terminal_wait_for(terminal, "decode passed it on");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Header row");
    terminal_keys(terminal, "Tab Space Ctrl-S");
    terminal_wait_for(terminal, "line 1");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "csv, no header, delimiter semicolon");
    terminal_keys(terminal, "Ctrl-S Ctrl-U");
    enter(terminal, "stock");
    wait_for_flow(saved_flow_file("stock"), "steps[0].header", "false");
    terminal_quit(terminal);
}

TEST(a_message_on_screen_is_the_new_flows_sample) {
    queue_server = use_sandbox();
    const char *url = given_queue("sampled");
    given_message(url, "{\"colour\":\"teal\"}", NULL);
    Terminal *terminal = open_peek(url, 1);
    terminal_keys(terminal, "f");
    terminal_wait_for(terminal, "Keep holding them");
    terminal_keys(terminal, "h");
    terminal_wait_match(terminal, "(?s)sqs.poll.*The sample.*\"colour\": \"teal\"");
    terminal_quit(terminal);
    assert_int_equal(visible_in(url), 1);
}

TEST(a_message_that_cannot_be_compared_does_not_hide_the_matches) {
    queue_server = use_sandbox();
    const char *url = given_queue("amounts");
    given_message(url, "{\"amount\":\"98,00\"}", NULL);
    given_message(url, "{\"amount\":5}", NULL);
    given_message(url, "{\"amount\":500}", NULL);
    Terminal *terminal = open_peek(url, 3);
    terminal_keys(terminal, "w");
    enter(terminal, "$.amount > 10");
    terminal_wait_for(terminal, "1 message left out, because '98,00'");
    terminal_wait_for(terminal, "{\"amount\":500}");
    terminal_wait_gone(terminal, "{\"amount\":5}");
    terminal_quit(terminal);
}

TEST(a_topic_in_a_trace_opens_selected) {
    Shelf shelf = shelf_new(use_sandbox());
    penstock_ok("topic", "create", "another");
    penstock_ok("topic", "create", "uploads");
    penstock_ok("s3", "notify", shelf_url(shelf, ""), "--topic", "uploads", "--yes");
    shelf_put(shelf, "a.csv", "id\n");
    Terminal *terminal = browser_start(shelf_url(shelf, "a.csv"), "traced");
    browser_wait_selected(terminal, "a.csv");
    terminal_keys(terminal, "T");
    terminal_wait_for(terminal, "topic uploads");
    terminal_keys(terminal, "End Enter");
    terminal_wait_for(terminal, "Subscriptions of uploads");
    terminal_quit(terminal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_local_file_starts_a_flow_that_takes_back_the_steppers_change),
        cmocka_unit_test(a_message_on_screen_is_the_new_flows_sample),
        cmocka_unit_test(a_message_that_cannot_be_compared_does_not_hide_the_matches),
        cmocka_unit_test(a_topic_in_a_trace_opens_selected),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
