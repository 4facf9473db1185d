/* The whole job on the screens, against moto and a real keyring: connect, look, copy, and build,
 * step and run a flow. */
#include "../support/connection_screens.h"
#include "../support/keyring.h"
#include "../support/queue_contents.h"
#include "../support/shelf.h"
#include "../support/wizard.h"

static void create_connection(Terminal *terminal, const Server *moto) {
    terminal_wait_for(terminal, "n new");
    connection_fill_in(terminal, TEST_SECRET_KEY, moto);
    terminal_keys(terminal, "Ctrl-S");
    connection_name_and_save(terminal, "shop");
    terminal_wait_for(terminal, "Saved shop");
    assert_string_equal(test_keyring_labels(), "Penstock connection shop\n");
    terminal_wait_match(terminal, "▸.* shop ");
    terminal_keys(terminal, "v");
    terminal_wait_for(terminal, "The connection works");
}

static void read_depth(Terminal *terminal) {
    terminal_jump(terminal, "queues");
    terminal_wait_match(terminal, "▸ backlog +3 ");
}

static void copy_object(Terminal *terminal, Shelf shelf) {
    terminal_jump(terminal, shelf_url(shelf, "staged/"));
    terminal_wait_for(terminal, "late.json");
    terminal_keys(terminal, "End c Ctrl-U");
    terminal_paste(terminal, shelf_url(shelf, "in/"));
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Copied 1");
    assert_string_equal(shelf_get(shelf, "in/late.json"), shelf_get(shelf, "staged/late.json"));
}

static void build_flow(Terminal *terminal, Shelf shelf) {
    terminal_jump(terminal, "flows");
    terminal_wait_for(terminal, "n builds one");
    terminal_keys(terminal, "n");
    wizard_pick(terminal, "Start connection", "shop");
    wizard_pick(terminal, "How does the flow start?", "s3.poll");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, shelf.bucket);
    terminal_keys(terminal, "Enter Tab");
    wizard_fill(terminal, "Folder", "in");
    wizard_apply(terminal);
    wizard_pick(terminal, "What does the source give?", "Any data");
    wizard_pick(terminal, "Finish connection", "shop");
    wizard_pick(terminal, "How does it finish?", "sqs.send");
    wizard_fill(terminal, "Queue", "orders");
    wizard_apply(terminal);
    terminal_keys(terminal, "+");
    wizard_pick(terminal, "Add a step", "filter");
    wizard_fill(terminal, "Keep when", "$.amount > 100");
    wizard_apply(terminal);
    terminal_wait_for(terminal, "objects that do not match?");
    terminal_keys(terminal, "s Ctrl-S Ctrl-U");
    terminal_type(terminal, "large-orders");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Saved large-orders");
}

static void step_through(Terminal *terminal) {
    terminal_keys(terminal, "s");
    terminal_wait_for(terminal, "l live");
    terminal_keys(terminal, "l");
    terminal_wait_for(terminal, "s3.poll gave an item");
    terminal_keys(terminal, "n");
    terminal_wait_match(terminal, "^ *✓ filter ");
    terminal_keys(terminal, "n");
    terminal_wait_match(terminal, "^ *. sqs.send ");
    terminal_wait_for(terminal, "\"amount\"");
    terminal_wait_for(terminal, "Rehearsal");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "m sample");
}

static bool holds_two(void *url) {
    return queue_depth(use_moto(), url) == 2;
}

TEST(an_operator_connects_looks_copies_and_builds_steps_and_runs_a_flow) {
    const Server *moto = use_moto();
    use_keyring();
    Shelf shelf = shelf_new(moto);
    shelf_put(shelf, "in/large.json", "{\"amount\":250}");
    shelf_put(shelf, "staged/late.json", "{\"amount\":199.90}");
    const char *orders = make_queue(moto, "orders", NULL);
    fill_queue_numbered(moto, make_queue(moto, "backlog", NULL), 3, 1);

    /* Only what is typed can work, and nothing can get past loopback. */
    Terminal *terminal =
        terminal_spawn(ARGUMENTS("penstock"),
                       ARGUMENTS("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=",
                                 "AWS_ENDPOINT_URL=", "AWS_REGION=", "https_proxy=127.0.0.1:1"));
    create_connection(terminal, moto);
    read_depth(terminal);
    copy_object(terminal, shelf);
    build_flow(terminal, shelf);
    step_through(terminal);
    assert_int_equal(queue_depth(moto, orders), 0);

    shelf_put(shelf, "in/small.json", "{\"amount\":5}");
    terminal_keys(terminal, "r");
    wait_until(holds_two, (void *)orders, "two messages in the queue");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "m sample");
    terminal_keys(terminal, "Esc");
    terminal_wait_match(terminal, "large-orders .*running");
    assert_lacks(terminal_output(terminal), TEST_SECRET_KEY);
    terminal_quit(terminal);
    assert_string_equal(take_bodies(moto, orders), "{\"amount\":199.90} {\"amount\":250}");
    assert_string_equal(shelf_keys(shelf),
                        "in/large.json|in/late.json|in/small.json|staged/late.json");
    assert_never_leaked(TEST_SECRET_KEY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_operator_connects_looks_copies_and_builds_steps_and_runs_a_flow),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
