/* Start-up, jumps and themes, in the real program. */
#include "../support/terminal.h"

static Terminal *start_plain(const char *variable) {
    Terminal *terminal = terminal_spawn(ARGUMENTS("penstock"), ARGUMENTS(variable));
    terminal_wait_for(terminal, "Connections");
    return terminal;
}

TEST(without_a_terminal_it_points_to_the_commands) {
    Outcome outcome = expect_status(2, run_program(ARGUMENTS("penstock"), ""));
    assert_contains(outcome.err, "need a terminal");
    assert_string_equal(outcome.out, "");

    outcome = terminal_finish(terminal_spawn(ARGUMENTS("penstock"), ARGUMENTS("TERM=dumb")));
    assert_contains(expect_status(1, outcome).err, "the terminal type 'dumb'");
}

TEST(jumps_complete_and_replace_each_other) {
    Terminal *terminal = terminal_penstock("--demo");
    terminal_wait_for(terminal, "DEMO");
    terminal_keys(terminal, ": q u Tab Enter");
    terminal_wait_for(terminal, "Connections › Queues");
    terminal_wait_for(terminal, "demo · 123456789012 · us-east-1");
    terminal_jump(terminal, "top");
    terminal_wait_for(terminal, "Connections › Topics");
    terminal_jump(terminal, "qeues");
    terminal_wait_for(terminal, "did you mean :queues?");
    terminal_jump(terminal, "arn:aws:sqs:us-east-1:123456789012:orders-dlq");
    terminal_wait_match(terminal, "Connections › .*orders-dlq");
    terminal_click(terminal, "Connections");
    terminal_wait_match(terminal, "^ Connections$");
    terminal_jump(terminal, "q");
    expect_status(0, terminal_finish(terminal));
}

TEST(every_list_has_a_jump) {
    static const char *const jumps[][2] = {
        {"s3://shop-uploads/orders/", "demo  s3://shop-uploads/orders/"},
        {"buckets", "▸ shop-"},
        {"flows", "Connections › Flows"},
        {"transfers", "Connections › Flows › Transfers"},
        {"validate", "Connections › Validate"},
    };
    Terminal *terminal = terminal_penstock("--demo");
    terminal_wait_for(terminal, "demo · 123456789012 · us-east-1");
    for (size_t i = 0; i < G_N_ELEMENTS(jumps); i++) {
        terminal_jump(terminal, jumps[i][0]);
        terminal_wait_for(terminal, jumps[i][1]);
    }
    terminal_quit(terminal);
}

static void expect_opened(const char *target, const char *pattern) {
    Terminal *terminal = terminal_penstock("--demo", target);
    terminal_wait_match(terminal, pattern);
    terminal_click(terminal, "Connections");
    terminal_wait_match(terminal, "^ Connections$");
    terminal_quit(terminal);
}

TEST(the_command_line_opens_a_bucket_a_queue_or_a_flow) {
    expect_opened("s3://shop-uploads/", "▸ [a-z]+/");
    expect_opened("arn:aws:sqs:us-east-1:123456789012:orders-dlq", "Visible +320");
    expect_opened(scratch_file("tick.json", "{\"version\": 1, \"name\": \"tick\", \"source\": "
                                            "{\"type\": \"timer\", \"every\": \"1s\"}, "
                                            "\"steps\": [{\"type\": \"log\"}]}"),
                  "(?s)Connections › tick.*timer.*log");
}

TEST(a_jump_needs_a_connection) {
    Terminal *terminal = start_plain(NULL);
    terminal_jump(terminal, "s3://bucket");
    terminal_wait_for(terminal, "choose or create a connection first");
    terminal_quit(terminal);
}

TEST(a_theme_is_switched_live_and_remembered) {
    const char *config = format_text("XDG_CONFIG_HOME=%s", scratch_path("remembered"));
    Terminal *terminal = start_plain(config);
    int dark = terminal_cell(terminal, "Connections").background;
    terminal_jump(terminal, "theme light");
    terminal_wait_for(terminal, "The theme is now light");
    int light = terminal_cell(terminal, "Connections").background;
    assert_true(light > dark);
    terminal_quit(terminal);

    terminal = start_plain(config);
    assert_int_equal(terminal_cell(terminal, "Connections").background, light);
    terminal_quit(terminal);
}

TEST(a_faulty_theme_is_named_and_newer_settings_are_kept) {
    const char *newer = "[screens]\nversion = 2\ntheme = light\n";
    const char *settings = scratch_file("faulty/penstock/screens.ini", newer);
    scratch_file("faulty/penstock/themes/slip.ini", "[theme]\nversion=1\n[colours]\nacent = red\n");
    Terminal *terminal = start_plain(format_text("XDG_CONFIG_HOME=%s", scratch_path("faulty")));
    terminal_resize(terminal, 200, 24);
    terminal_wait_for(terminal, "from a newer Penstock");
    terminal_jump(terminal, "theme slip");
    terminal_wait_for(terminal, "did you mean 'accent'?");
    terminal_jump(terminal, "theme light");
    terminal_wait_for(terminal, "lasts only until exit");
    terminal_quit(terminal);
    assert_string_equal(file_content(settings), newer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_terminal_it_points_to_the_commands),
        cmocka_unit_test(jumps_complete_and_replace_each_other),
        cmocka_unit_test(every_list_has_a_jump),
        cmocka_unit_test(the_command_line_opens_a_bucket_a_queue_or_a_flow),
        cmocka_unit_test(a_jump_needs_a_connection),
        cmocka_unit_test(a_theme_is_switched_live_and_remembered),
        cmocka_unit_test(a_faulty_theme_is_named_and_newer_settings_are_kept),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
