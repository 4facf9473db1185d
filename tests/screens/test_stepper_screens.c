/* The stepper and the monitor, on a pty. */
#include "../support/flows.h"
#include "../support/queue_contents.h"
#include "../support/queue_screens.h"
#include "../support/sandbox.h"
#include "../support/wizard.h"

#include "penstock/base/files.h"

#define TIMES " +[0-9.]+m?s(?=│)"

static const char *save_flow(const char *name) {
    given_queue(name);
    given_queue(format_text("%s-out", name));
    const char *path = saved_flow_file(name);
    MUST(files_save(
        path,
        json_text("{'version':1,'name':'%s','source':{'type':'sqs.poll','queue':'%s'},"
                  "'steps':[{'type':'filter','where':'$.amount > 10','otherwise':[{'type':'log'}]},"
                  "{'type':'map','fields':{'id':'${$.id}','total':'${$.amount}'}},"
                  "{'type':'sqs.send','queue':'%s-out'}],'on_error':{'steps':[{'type':'log'}]}}",
                  name, name, name),
        &must));
    return path;
}

static void press(Terminal *terminal, const char *keys, const char *then) {
    terminal_keys(terminal, keys);
    terminal_wait_for(terminal, then);
}

static void enter_text(Terminal *terminal, const char *text, const char *key, const char *then) {
    terminal_paste(terminal, text);
    press(terminal, key, then);
}

static Terminal *open_stepper(const char *name) {
    save_flow(name);
    Terminal *terminal = terminal_penstock("flow", "step", name);
    terminal_wait_for(terminal, "Choose a message");
    return terminal;
}

static Terminal *step_typed(const char *name, const char *body) {
    Terminal *terminal = open_stepper(name);
    press(terminal, "t", "The message's body");
    enter_text(terminal, body, "Ctrl-S", "The input is ready");
    return terminal;
}

#define HEADER "^ Penstock.*|"

TEST(it_opens_on_the_steps_and_offers_inputs) {
    Terminal *terminal = open_stepper("orders");
    terminal_snapshot(terminal, "stepper_start", HEADER TIMES);
    terminal_quit(terminal);
}

TEST(a_typed_message_is_stepped_looked_back_at_and_saved_as_a_case) {
    Terminal *terminal = step_typed("typed", "{\"id\":7,\"amount\":19.90}");
    press(terminal, "n n", "map passed it on");
    terminal_snapshot(terminal, "stepper_change", HEADER TIMES);
    assert_int_not_equal(terminal_cell(terminal, "\"total\"").background,
                         terminal_cell(terminal, "\"id\"").background);
    press(terminal, "p", "Looking back: filter");
    press(terminal, "n n", "Would send to typed-out");
    terminal_snapshot(terminal, "stepper_send", HEADER TIMES);
    press(terminal, "n", "1 received = 1 delivered");
    press(terminal, "T", "Save as a test case");
    enter_text(terminal, "seven", "Enter", "Saved the case seven, with 2 outputs");
    press(terminal, "i s", "A test case with 2 outputs");
    press(terminal, "Enter", "The input is ready");
    terminal_quit(terminal);
    assert_string_equal(penstock_ok("flow", "test", "typed").out, "ok      seven\n");
    assert_int_equal(visible_in(given_queue("typed-out")), 0);
}

TEST(a_breakpoint_an_edit_and_a_changed_step) {
    Terminal *terminal = step_typed("changed", "{\"amount\":5}");
    press(terminal, "n", "filter rejected it");
    press(terminal, "Enter", "Keep when");
    wizard_fill(terminal, "Keep when", "$.amount > 1");
    press(terminal, "Ctrl-S", "filter passed it on");
    press(terminal, "c", "map failed");
    press(terminal, "B", "Pause before this step when");
    enter_text(terminal, "!$.id", "Enter", "◆");
    press(terminal, "r", "The input is ready");
    press(terminal, "c", "Breakpoint: map has not run yet");
    press(terminal, "e", "Edit the body");
    terminal_keys(terminal, "End Backspace");
    enter_text(terminal, ",\"id\":\"mine\"}", "Ctrl-S", "edited");
    press(terminal, "n n", "{\"id\":\"mine\",\"total\":5}");
    press(terminal, "Ctrl-S", "Saved changed");
    terminal_quit(terminal);
    assert_contains(file_content(saved_flow_file("changed")), "$.amount > 1\"");
}

TEST(an_exported_message_or_a_local_file_is_an_input) {
    const char *exported = scratch_file(
        "saved.jsonl", json_text("{'version':1,'MessageId':'m-1','Body':'from an export'}\n"));
    Terminal *terminal = open_stepper("files");
    press(terminal, "s", "saved or exported from a queue");
    enter_text(terminal, exported, "Enter", "sqsMessageId: m-1");
    press(terminal, "i f", "It goes in whole");
    enter_text(terminal, scratch_file("rows.csv", "id\n7\n"), "Enter", "fileName: rows.csv");
    terminal_quit(terminal);
}

static bool has_one_visible(void *url) {
    return visible_in(url) == 1;
}

TEST(a_live_message_is_held_through_a_rerun_and_released_on_leaving) {
    const char *url = given_queue("live");
    given_message(url, "{\"id\":1,\"amount\":50}", NULL);
    Terminal *terminal = open_stepper("live");
    press(terminal, "l", "receive count");
    assert_int_equal(in_flight_in(url), 0);
    press(terminal, "y", "sqs.poll gave an item");
    press(terminal, "c", "Would delete from live");
    press(terminal, "r", "The input is ready");
    assert_int_equal(in_flight_in(url), 1);
    terminal_keys(terminal, "Esc");
    wait_until(has_one_visible, (void *)url, "the release");
    terminal_quit(terminal);
}

TEST(sends_need_a_typed_word_and_then_show_plainly) {
    const char *url = given_queue("real");
    given_message(url, "{\"id\":1,\"amount\":50}", NULL);
    Terminal *terminal = open_stepper("real");
    press(terminal, "l", "receive count");
    press(terminal, "y", "sqs.poll gave an item");
    press(terminal, "S", "Turn sends on?");
    terminal_keys(terminal, "Enter");
    enter_text(terminal, "send", "Enter", "a delivered message leaves");
    press(terminal, "y", "SENDS ARE ON");
    terminal_wait_for(terminal, "sqs.poll gave an item");
    press(terminal, "c", "For real: delete from real");
    terminal_quit(terminal);
    assert_string_equal(take_bodies(queue_server, given_queue("real-out")),
                        "{\"id\":1,\"total\":50}");
    assert_int_equal(queue_depth(queue_server, url), 0);
}

static void run_from_list(Terminal *terminal, const char *name) {
    terminal_jump(terminal, "flows");
    terminal_wait_for(terminal, "From → to");
    terminal_keys(terminal, "/");
    terminal_type(terminal, name);
    terminal_keys(terminal, "Enter");
    terminal_wait_match(terminal, format_text("▸ %s ", name));
    press(terminal, "r", "Running for");
}

TEST(flows_run_side_by_side_and_a_failure_opens_in_the_stepper) {
    save_flow("north");
    save_flow("south");
    fill_queue(queue_server, given_queue("north"), ARGUMENTS("{\"id\":1,\"amount\":50}"));
    fill_queue(queue_server, given_queue("south"),
               ARGUMENTS("{\"id\":2,\"amount\":60}", "{\"amount\":70}", "{\"amount\":1}"));
    Terminal *terminal = open_screens_at("flows");
    run_from_list(terminal, "north");
    terminal_wait_for(terminal, "1 received  1 delivered");
    run_from_list(terminal, "south");
    terminal_wait_for(terminal, "3 received  1 delivered  1 filtered  1 failed");
    press(terminal, "a", "Running flows");
    terminal_wait_match(terminal, "north +running[^\n]*\n.*south +running");
    terminal_snapshot(terminal, "monitor_list", HEADER " +[0-9.]+/s[^│]*");
    press(terminal, "Esc", "Recent failures");
    press(terminal, "s", "3 received = 1 delivered + 1 filtered + 1 failed + 0 released");
    terminal_snapshot(terminal, "monitor", HEADER " +It ran for .*|(?<=││).{22}(?=│$)");
    press(terminal, "Enter", "map failed");
    terminal_wait_for(terminal, "\"amount\": 70");
    terminal_quit(terminal);
    assert_int_equal(visible_in(given_queue("south-out")), 1);
}

TEST(random_keys_do_no_harm) {
    Terminal *terminal = step_typed("random", "{\"id\":7,\"amount\":19.90}");
    terminal_monkey(terminal, 8, 400, "Esc : S Ctrl-E Ctrl-O Ctrl-X");
    terminal_quit(terminal);
    assert_int_equal(visible_in(given_queue("random-out")), 0);
}

static int start_server(G_GNUC_UNUSED void **state) {
    queue_server = use_sandbox();
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_opens_on_the_steps_and_offers_inputs),
        cmocka_unit_test(a_typed_message_is_stepped_looked_back_at_and_saved_as_a_case),
        cmocka_unit_test(a_breakpoint_an_edit_and_a_changed_step),
        cmocka_unit_test(a_live_message_is_held_through_a_rerun_and_released_on_leaving),
        cmocka_unit_test(sends_need_a_typed_word_and_then_show_plainly),
        cmocka_unit_test(flows_run_side_by_side_and_a_failure_opens_in_the_stepper),
        cmocka_unit_test(an_exported_message_or_a_local_file_is_an_input),
        cmocka_unit_test(random_keys_do_no_harm),
    };
    return RUN_TESTS(tests, start_server, NULL);
}
