/* Dead letters at night: scan once, group, send one group back, fix another, archive the rest. */
#include "../support/queue_screens.h"
#include "../support/sandbox.h"
#include "../support/wizard.h"

#include "penstock/base/files.h"

static const char fix[] =
    "{\"version\":1,\"source\":{\"type\":\"sqs.poll\",\"queue\":\"orders-dlq\"},\"steps\":["
    "{\"type\":\"map\",\"keep\":true,\"fields\":{\"currency\":\"EUR\"}},"
    "{\"type\":\"sqs.send\",\"queue\":\"orders\"}]}";

static int occurrences(const char *text, const char *part) {
    g_auto(GStrv) pieces = g_strsplit(text, part, -1);
    return (int)g_strv_length(pieces) - 1;
}

static void expect_back(const char *url, int count, const char *part) {
    g_autoptr(GPtrArray) messages = empty_queue(queue_server, url);
    assert_int_equal(messages->len, count);
    for (guint i = 0; i < messages->len; i++) {
        const SqsMessage *message = messages->pdata[i];
        assert_contains(g_bytes_get_data(message->body, NULL), part);
        assert_string_equal(attributes_find(message->attributes, "tenant")->value, "shop");
    }
}

static Terminal *find_and_group(int count) {
    const char *total = keep_text(text_count(count));
    Terminal *terminal = open_screens_at("queues");
    terminal_wait_match(terminal, format_text("orders-dlq ▲ +%s .*← orders", total));
    terminal_keys(terminal, "d");
    terminal_wait_match(terminal, "Dead letters from +orders");
    terminal_keys(terminal, "p");
    terminal_wait_for(terminal, format_text("Receive all, about %s", total));
    terminal_keys(terminal, "a");
    terminal_wait_for(terminal,
                      format_text("Holding %s  ·  Saw %s of about %s", total, total, total));
    terminal_keys(terminal, "b");
    terminal_wait_for(terminal, "▸ $.error");
    terminal_keys(terminal, "Enter");
    terminal_wait_match(terminal, "▸ timeout .* 60%");
    return terminal;
}

static void apply_saved_fix(Terminal *terminal, G_GNUC_UNUSED const char *orders) {
    terminal_keys(terminal, "A Enter");
    terminal_wait_for(terminal, "add-currency.json");
    terminal_keys(terminal, "Enter Ctrl-S");
}

static void step_a_fix(Terminal *terminal, const char *orders) {
    terminal_keys(terminal, "t");
    terminal_wait_for(terminal, "The input is ready");
    terminal_keys(terminal, "n");
    terminal_wait_for(terminal, "filter passed it on");
    terminal_keys(terminal, "a");
    wizard_pick(terminal, "Add a step", "template");
    wizard_fill(terminal, "New body",
                "{\"id\":${$.id},\"error\":\"${$.error}\",\"currency\":\"EUR\"}");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "template passed it on");
    terminal_wait_for(terminal, "+ \"currency\": \"EUR\"");
    terminal_keys(terminal, "n");
    terminal_wait_for(terminal, "Would send to orders");
    assert_int_equal(visible_in(orders), 0);
    terminal_keys(terminal, "A");
    terminal_wait_for(terminal, "Apply a flow to");
    terminal_keys(terminal, "Ctrl-S");
}

static void clear_dead_letters(int count, const char *rate,
                               void (*fix_group)(Terminal *, const char *)) {
    const char *orders = given_queue_with_dead_letters("orders", "orders-dlq", 1);
    const char *dead = given_queue("orders-dlq");
    given_failed_orders(orders, count);
    let_messages_die(orders);
    MUST(files_save(keep_text(files_config_path("flows/add-currency.json")), fix, &must));
    Terminal *terminal = find_and_group(count);

    terminal_keys(terminal, "r");
    terminal_type(terminal, rate);
    terminal_keys(terminal, "Ctrl-S");
    expect_receipt(terminal, count * 6 / 10);
    expect_back(orders, count * 6 / 10, "timeout");

    terminal_wait_match(terminal, "▸ bad_currency .* 75%");
    fix_group(terminal, orders);
    expect_receipt(terminal, count * 3 / 10);
    expect_back(orders, count * 3 / 10, "\"error\":\"bad_currency\",\"currency\":\"EUR\"");
    if (fix_group == step_a_fix) {
        terminal_keys(terminal, "Esc");
        terminal_wait_for(terminal, "The changes to the flow are not saved");
        terminal_keys(terminal, "y");
    }

    terminal_wait_match(terminal, "▸ unknown_sku .* 100%");
    const char *file = scratch_path(format_text("rest-%d.jsonl", count));
    terminal_keys(terminal, "x Ctrl-U");
    terminal_paste(terminal, file);
    terminal_keys(terminal, "Tab Space Ctrl-S");
    expect_receipt(terminal, count / 10);
    terminal_wait_for(terminal, "Every message has been dealt with");
    terminal_quit(terminal);

    assert_int_equal(occurrences(file_content(file), "unknown_sku"), count / 10);
    assert_int_equal(occurrences(file_content(file), "\"StringValue\":\"shop\""), count / 10);
    assert_int_equal(visible_in(dead) + in_flight_in(dead), 0);
}

TEST(four_thousand_on_the_sandbox) {
    queue_server = use_sandbox();
    clear_dead_letters(4000, "5000", step_a_fix);
}

TEST(thirty_on_moto_at_twenty_a_second) {
    queue_server = use_moto();
    clear_dead_letters(30, "20", apply_saved_fix);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_thousand_on_the_sandbox),
        cmocka_unit_test(thirty_on_moto_at_twenty_a_second),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
