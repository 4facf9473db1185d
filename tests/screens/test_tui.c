/* The toolkit on a pty. The program runs itself with "gallery" to show one of everything. */
#include "../support/gallery.h"
#include "../support/terminal.h"

#include <signal.h>

static const char *program;

static Terminal *start_with(const char *variable) {
    Terminal *terminal = terminal_spawn(ARGUMENTS(program, "gallery"), ARGUMENTS(variable));
    terminal_wait_for(terminal, "30 things");
    return terminal;
}

static Terminal *start(void) {
    return start_with(NULL);
}

static void press(Terminal *terminal, const char *keys, const char *expected) {
    terminal_keys(terminal, keys);
    terminal_wait_for(terminal, expected);
}

TEST(outside_bytes_are_escaped_and_columns_line_up) {
    Terminal *terminal = start();
    terminal_snapshot(terminal, "toolkit", NULL);
    assert_lacks(terminal_output(terminal), "\a");
    terminal_resize(terminal, 40, 12);
    terminal_wait_gone(terminal, "Number");
    terminal_wait_match(terminal, "Name +Size │$");
    terminal_quit(terminal);
}

TEST(other_locales_get_ascii) {
    Terminal *terminal = start_with("LANG=C");
    terminal_snapshot(terminal, "toolkit-ascii", NULL);
    assert_true(g_str_is_ascii(terminal_output(terminal)));
    terminal_quit(terminal);
}

TEST(colours_suit_the_terminal) {
    Terminal *terminal = start();
    int header = terminal_cell(terminal, "prod").background;
    assert_true(header > 0 && (header & 0xffff) == 0);
    terminal_quit(terminal);

    terminal = start_with("TERM=xterm");
    assert_lacks(terminal_output(terminal), "8;5;");
    assert_int_not_equal(terminal_cell(terminal, "orders").background,
                         terminal_cell(terminal, "key-5").background);
    terminal_quit(terminal);

    terminal = start_with("NO_COLOR=1");
    TerminalCell selected = terminal_cell(terminal, "orders");
    assert_true(selected.reverse && selected.foreground == -1 && selected.background == -1);
    assert_int_equal(terminal_cell(terminal, "prod").background, -1);
    terminal_quit(terminal);
}

TEST(a_table_filters_sorts_and_keeps_its_selection) {
    Terminal *terminal = start();
    press(terminal, "/ ü b e r Enter Enter", "got <rows 4>");
    press(terminal, "Esc j r r Enter", "got <rows 5>");
    press(terminal, "Space Space r Enter", "got <rows 5 6>");
    press(terminal, "Esc > > Enter", "got <rows 3>");
    terminal_wait_for(terminal, "Size↓");
    press(terminal, "I Enter", "got <rows 11>");
    press(terminal, "/ z z", "No thing matches 'zz'");
    terminal_quit(terminal);
}

TEST(a_million_rows_arrive_while_keys_work) {
    Terminal *terminal = start();
    press(terminal, "j j M Enter", "got <rows 2>");
    terminal_keys(terminal, "Home");
    terminal_wait_for(terminal, "─ 1,000,030 things");
    press(terminal, "End", "key-1000029");
    terminal_keys(terminal, "/");
    terminal_paste(terminal, "key-99999");
    terminal_wait_for(terminal, "─ 11 of 1,000,030 things");
    terminal_quit(terminal);
}

TEST(the_mouse_scrolls_and_clicks) {
    Terminal *terminal = start();
    terminal_scroll(terminal, 10, 5, 3);
    press(terminal, "Enter", "got <rows 9>");
    terminal_click(terminal, "key-7");
    terminal_wait_for(terminal, "▸ key-7");
    terminal_click(terminal, "key-7");
    terminal_wait_for(terminal, "got <rows 7>");
    terminal_click(terminal, "m menu");
    terminal_wait_for(terminal, "On the selected row.");
    terminal_quit(terminal);
}

TEST(a_key_that_cannot_work_says_why) {
    Terminal *terminal = start_with("READ_ONLY=true");
    terminal_wait_for(terminal, "READ-ONLY");
    press(terminal, "x", "export is unavailable: nothing is marked");
    press(terminal, "P", "purge is unavailable: this connection is read-only");
    terminal_keys(terminal, "?");
    terminal_snapshot(terminal, "toolkit-help", NULL);
    press(terminal, "Esc m m", "Move is unavailable: nothing is marked");
    press(terminal, "c", "got <copy>");
    terminal_quit(terminal);
}

TEST(a_form_checks_as_one_types) {
    Terminal *terminal = start();
    press(terminal, "f Ctrl-S", "a value is required");
    press(terminal, "a b", "→ AB");
    terminal_keys(terminal, "Tab");
    terminal_paste(terminal, "hunter2\n");
    terminal_keys(terminal, "Tab x");
    terminal_snapshot(terminal, "toolkit-form", NULL);
    assert_lacks(terminal_output(terminal), "hunter2");
    press(terminal, "Esc", "Your changes to the form will be lost.");
    press(terminal, "n Backspace Tab q Space Tab c o Tab Tab Right Right Ctrl-S",
          "got <name=ab;secret=hunter2;fifo=true;group=constant;format=json;>");
    press(terminal, "f a Up Up Enter Down Enter x Enter y Ctrl-S Ctrl-S",
          "got <name=a;names=x|y;>");
    terminal_quit(terminal);
}

TEST(a_line_has_the_usual_editing_keys) {
    Terminal *terminal = start();
    terminal_keys(terminal, "l");
    terminal_paste(terminal, "one two 日本e\u0301");
    press(terminal, "Backspace Left Del Ctrl-Left Ctrl-W Ctrl-A Ctrl-Y Ctrl-E ! Enter",
          "got <two one 日!>");
    terminal_quit(terminal);
}

TEST(a_paste_is_never_taken_for_keys) {
    Terminal *terminal = start();
    terminal_paste(terminal, "jjq\r");
    press(terminal, "Enter", "got <rows 0>");
    terminal_keys(terminal, "t");
    terminal_paste(terminal, "a\r\nb\rc");
    press(terminal, "Up ! Ctrl-S", "got <a|b!|cone>");
    terminal_quit(terminal);
}

TEST(text_goes_through_the_users_editor) {
    Terminal *terminal = start_with("EDITOR=sed -i -e s/one/two/ -e '$a\\'");
    press(terminal, "t Ctrl-O", "two");
    press(terminal, "Ctrl-S", "got <two>");
    terminal_quit(terminal);

    terminal = start_with("EDITOR=false");
    press(terminal, "t Ctrl-O", "the editor 'false' failed");
    terminal_quit(terminal);
}

TEST(a_picker_narrows_and_takes_free_text) {
    Terminal *terminal = start();
    press(terminal, "p", "dead letters");
    press(terminal, "o r d Enter", "got <orders-dlq 1>");
    press(terminal, "p n e w Enter", "got <new 0>");
    terminal_quit(terminal);
}

TEST(the_name_must_be_typed_to_confirm) {
    Terminal *terminal = start();
    press(terminal, "P o r d e r Enter", "That is not the name.");
    press(terminal, "s Enter", "got <confirmed>");
    terminal_quit(terminal);
}

TEST(the_viewer_indents_and_searches) {
    Terminal *terminal = start();
    terminal_keys(terminal, "v");
    terminal_snapshot(terminal, "toolkit-viewer", NULL);
    press(terminal, "/ n e e Enter", "line 39 Needle");
    press(terminal, "n", "line 79 Needle");
    press(terminal, "N", "line 39 Needle");
    press(terminal, "/ x", "no match");
    terminal_quit(terminal);
}

TEST(quitting_asks_and_waits_for_background_work) {
    Terminal *terminal = start();
    press(terminal, "o b", "1 running");
    press(terminal, "q", "Copy of 3 files");
    terminal_keys(terminal, "Enter");
    terminal_wait_gone(terminal, "Quit?");
    terminal_keys(terminal, "q y");
    const char *err = expect_status(0, terminal_finish(terminal)).err;
    assert_contains(err, "background: done, cancelled 1\nbackground: freed");
    assert_contains(err, "first: freed");
    assert_contains(err, "second: freed");
    assert_lacks(err, "first: done");
    assert_lacks(err, "second: done");
}

TEST(a_signal_or_a_crash_restores_the_terminal) {
    static const int signals[] = {SIGTERM, SIGHUP, SIGINT, SIGABRT};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        Terminal *terminal = start();
        terminal_signal(terminal, signals[i]);
        terminal_wait_restored(terminal);
        assert_contains(terminal_output(terminal), "\033[?2004l");
        expect_status(signals[i] == SIGABRT ? 128 + SIGABRT : 0, terminal_finish(terminal));
    }
}

TEST(suspending_gives_the_terminal_to_the_shell) {
    Terminal *terminal =
        terminal_spawn(ARGUMENTS("sh", "-c", "exec bash -mc \"$1\" \"$0\" 3>&2 2>&1", program,
                                 "\"$0\" gallery 2>&3; echo in the shell; read; fg"),
                       NULL);
    terminal_wait_for(terminal, "30 things");
    press(terminal, "Ctrl-Z", "in the shell");
    terminal_wait_restored(terminal);
    press(terminal, "Enter", "30 things");
    press(terminal, "Down Enter", "got <rows 1>");
    terminal_quit(terminal);
}

TEST(random_input_at_any_size_breaks_nothing) {
    static const char *const openings[] = {"f", "t", "v", "p", "m", "?"};
    for (guint32 seed = 0; seed < G_N_ELEMENTS(openings); seed++) {
        Terminal *terminal = start();
        terminal_keys(terminal, openings[seed]);
        terminal_monkey(terminal, seed, 200, seed % 2 ? "M Esc" : "M");
        terminal_quit(terminal);
    }
}

int main(int count, char **arguments) {
    if (count > 1) {
        return gallery_run();
    }
    program = arguments[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outside_bytes_are_escaped_and_columns_line_up),
        cmocka_unit_test(other_locales_get_ascii),
        cmocka_unit_test(colours_suit_the_terminal),
        cmocka_unit_test(a_table_filters_sorts_and_keeps_its_selection),
        cmocka_unit_test(a_million_rows_arrive_while_keys_work),
        cmocka_unit_test(the_mouse_scrolls_and_clicks),
        cmocka_unit_test(a_key_that_cannot_work_says_why),
        cmocka_unit_test(a_form_checks_as_one_types),
        cmocka_unit_test(a_line_has_the_usual_editing_keys),
        cmocka_unit_test(a_paste_is_never_taken_for_keys),
        cmocka_unit_test(text_goes_through_the_users_editor),
        cmocka_unit_test(a_picker_narrows_and_takes_free_text),
        cmocka_unit_test(the_name_must_be_typed_to_confirm),
        cmocka_unit_test(the_viewer_indents_and_searches),
        cmocka_unit_test(quitting_asks_and_waits_for_background_work),
        cmocka_unit_test(a_signal_or_a_crash_restores_the_terminal),
        cmocka_unit_test(suspending_gives_the_terminal_to_the_shell),
        cmocka_unit_test(random_input_at_any_size_breaks_nothing),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
