/* Drives the demo, and saves its screens as the pictures in docs/screenshots. */
#include "../support/wizard.h"

/* In SVG units. The cell is that of DejaVu Sans Mono at this size, so that borders join. */
enum {
    FONT_SIZE = 15,
    CELL_WIDTH = 9,
    CELL_HEIGHT = 17,
    BASELINE = 13,
    MARGIN = 12,
    COLUMNS = 112
};

static void draw_cell(GString *fills, GString *glyphs, TerminalCell cell) {
    int x = MARGIN + cell.x * CELL_WIDTH;
    int y = MARGIN + cell.y * CELL_HEIGHT;
    g_string_append_printf(fills, "<rect x='%d' y='%d' width='%d' height='%d' fill='#%06x'/>\n", x,
                           y, CELL_WIDTH, CELL_HEIGHT,
                           cell.reverse ? cell.foreground : cell.background);
    if (cell.character > ' ') {
        g_string_append_printf(glyphs,
                               "<text x='%d' y='%d' fill='#%06x' font-weight='%s'>&#%u;</text>\n",
                               x, y + BASELINE, cell.reverse ? cell.background : cell.foreground,
                               cell.bold ? "bold" : "normal", cell.character);
    }
}

static const char *draw_screen(Terminal *terminal, int rows) {
    g_autoptr(GString) fills = g_string_new(NULL);
    g_autoptr(GString) glyphs = g_string_new(NULL);
    for (int i = 0; i < rows * COLUMNS; i++) {
        draw_cell(fills, glyphs, terminal_cell_at(terminal, i % COLUMNS, i / COLUMNS));
    }
    return format_text("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
                       "font-family='DejaVu Sans Mono' font-size='%d'>\n"
                       "<rect width='100%%' height='100%%' rx='8' fill='#%06x'/>\n%s%s</svg>\n",
                       COLUMNS * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN,
                       FONT_SIZE, terminal_cell_at(terminal, 0, rows - 1).background, fills->str,
                       glyphs->str);
}

static void save(Terminal *terminal, int rows, const char *name) {
    const char *drawing = scratch_file("screen.svg", draw_screen(terminal, rows));
    const char *picture = scratch_path("screen.png");
    const char *target = format_text("docs/screenshots/%s.png", name);
    expect_status(
        0, run_program(ARGUMENTS("rsvg-convert", "--zoom=2", "--output", picture, drawing), NULL));
    expect_status(0, run_program(ARGUMENTS("pngquant", "--force", "--nofs", "--output", target,
                                           "64", picture),
                                 NULL));
    terminal_quit(terminal);
}

static Terminal *open_demo(int rows, const char *place) {
    Terminal *terminal = terminal_penstock("--demo");
    terminal_wait_for(terminal, "Welcome");
    terminal_resize(terminal, COLUMNS, rows);
    terminal_jump(terminal, place);
    return terminal;
}

static Terminal *group_dead_letters(int rows) {
    Terminal *terminal = open_demo(rows, "queues");
    terminal_wait_for(terminal, "320 dead letters");
    terminal_keys(terminal, "/ d l q Enter p");
    terminal_wait_for(terminal, "Receive all, about 320");
    terminal_keys(terminal, "a");
    terminal_wait_for(terminal, "Holding 320");
    terminal_keys(terminal, "b");
    terminal_wait_for(terminal, "▸ $.error");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "4 groups");
    return terminal;
}

static Terminal *select_flow(int rows, const char *name) {
    Terminal *terminal = open_demo(rows, "flows");
    terminal_wait_for(terminal, name);
    terminal_type(terminal, format_text("/%s\r", name));
    return terminal;
}

TEST(dead_letters) {
    save(group_dead_letters(13), 13, "dead-letters");
}

TEST(stepper) {
    Terminal *terminal = group_dead_letters(22);
    terminal_keys(terminal, "Down t");
    terminal_wait_for(terminal, "The input is ready");
    terminal_keys(terminal, "n");
    terminal_wait_for(terminal, "filter passed it on");
    terminal_keys(terminal, "a");
    wizard_pick(terminal, "Add a step", "map");
    terminal_keys(terminal, "Enter a");
    wizard_fill(terminal, "Name", "currency");
    terminal_keys(terminal, "Tab E U R Ctrl-S Ctrl-S Tab Space Ctrl-S");
    terminal_wait_for(terminal, "map passed it on");
    save(terminal, 22, "stepper");
}

TEST(browser) {
    Terminal *terminal = open_demo(14, "s3://shop-uploads/orders/");
    terminal_wait_for(terminal, "4 items");
    terminal_keys(terminal, "Tab o Ctrl-U");
    terminal_type(terminal, "s3://shop-archive/\r");
    terminal_wait_gone(terminal, "Go to");
    terminal_keys(terminal, "Tab Space Space c");
    terminal_wait_for(terminal, "Copy 2 files");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Copied 2 files");
    terminal_wait_for(terminal, " 2 items");
    save(terminal, 14, "browser");
}

TEST(wizard) {
    Terminal *terminal = select_flow(36, "import-orders");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "m sample");
    terminal_keys(terminal, "m s");
    terminal_wait_for(terminal, "Receive one message?");
    terminal_keys(terminal, "y");
    terminal_wait_for(terminal, "\"Records\"");
    terminal_click(terminal, "order_id, country");
    terminal_wait_for(terminal, "\"file\": \"orders/");
    save(terminal, 36, "wizard");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dead_letters),
        cmocka_unit_test(stepper),
        cmocka_unit_test(browser),
        cmocka_unit_test(wizard),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
