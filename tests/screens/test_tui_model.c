/* The toolkit's logic that needs no terminal. */
#include "../../src/tui/canvas.h"
#include "../../src/tui/style.h"
#include "../support/testing.h"

#include "penstock/tui/tui.h"

enum {
    ROWS = 9000
};

static int values[ROWS];

static Role cell(G_GNUC_UNUSED void *state, size_t row, int column, GString *out) {
    g_string_append_printf(out, "%d", column == 0 ? (int)row : values[row]);
    return ROLE_TEXT;
}

TEST(rows_that_arrive_in_any_batches_end_up_sorted) {
    static const Column columns[] = {{.title = "Row"}, {.title = "Value", .right = true}, {0}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Table *table = table_new(&(TableType){.columns = columns, .cell = cell}, NULL);
    table_sort(table, 1, true);
    table_select_key(table, "5000");
    for (size_t count = 0; count < ROWS;) {
        size_t end = count + (size_t)g_rand_int_range(random, 0, 1500);
        for (; count < MIN(end, ROWS); count++) {
            values[count] = g_rand_int_range(random, 0, 2000);
        }
        table_grow(table, count);
        while (table_shown_count(table) < count) {
            table_draw(table, (Rect){0, 0, 40, 10}, NULL, false);
        }
    }
    for (size_t i = 1; i < ROWS; i++) {
        size_t above = table_shown_row(table, i - 1);
        size_t below = table_shown_row(table, i);
        assert_true(values[above] > values[below] ||
                    (values[above] == values[below] && above < below));
    }
    assert_int_equal(table_selected(table), 5000);
    table_free(table);
}

static GString *random_text(GRand *random) {
    static const char *const pieces[] = {
        "{",  "}",      "[",      "]",    "\"",   "\\",   ":",       ",",  "<",
        ">",  "</",     "<!--",   "<![",  " ",    "\n",   "\r",      "\t", "word",
        "日", "\u0301", "\u202e", "\033", "\xff", "\xe6", "\xc2\x9b"};
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 0, 60); count > 0; count--) {
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    }
    return text;
}

static void check_confined(Rect area) {
    for (int i = 0; i < canvas.width * canvas.height; i++) {
        gunichar character = canvas.cells[i].characters[0];
        assert_true(character == 0 || (!g_unichar_iscntrl(character) && character != 0x202e));
        assert_true(character == ' ' || rect_contains(area, i % canvas.width, i / canvas.width));
    }
}

TEST(any_text_stays_printable_and_inside_its_rectangle) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 1500; round++) {
        g_autoptr(GString) text = random_text(random);
        Rect area = {2, 2, g_rand_int_range(random, 0, 14), g_rand_int_range(random, 0, 6)};
        canvas.unicode = round % 3;
        canvas_begin(20, 10);
        Viewer *viewer = viewer_new();
        viewer_add_data(viewer, text->str, text->len, (ViewAs)(round % (VIEW_HEX + 1)));
        viewer_draw(viewer, area, round % 2 ? text->str : NULL, false);
        viewer_free(viewer);
        check_confined(area);
        Editor *editor = editor_new(round % 2 ? EDITOR_TEXT : EDITOR_LINE, text->str);
        editor_draw(editor, area, true);
        editor_free(editor);
        draw_wrapped(area, ROLE_TEXT, text->str);
        draw_text_tail(area, ROLE_TEXT, text->str);
        draw_error(area, text->str, text->str);
        check_confined(area);
    }
    canvas_free();
}

TEST(every_shipped_theme_is_legible_on_every_terminal) {
    static const int depths[] = {0, 8, 16, 256, COLOUR_RGB};
    g_auto(GStrv) names = theme_names();
    assert_int_equal(g_strv_length(names), 4);
    for (size_t i = 0; i < G_N_ELEMENTS(depths) * 4; i++) {
        int colours = depths[i / 4];
        theme_set_colours(colours);
        MUST(theme_use(names[i % 4], &must));
        for (Role ink = 0; ink < ROLE_COUNT; ink++) {
            for (Role ground = 0; ground < ROLE_COUNT; ground = MAX(ground + 1, ROLE_SELECTED)) {
                Style style = theme_style(ink, ground);
                assert_true(style.foreground < colours && style.background < colours);
                assert_true(style.foreground != style.background ||
                            style.background == COLOUR_DEFAULT);
            }
        }
    }
}

TEST(a_users_theme_is_laid_over_a_shipped_one) {
    scratch_file(
        ".config/penstock/themes/mine.ini",
        "\xef\xbb\xbf[theme]\r\nVersion = \"1\"\r\nbase = light\r\n\r\n[colours]\r\nAccent = "
        "#123456  BOLD \r\n");
    theme_set_colours(COLOUR_RGB);
    MUST(theme_use("mine", &must));
    Style style = theme_style(ROLE_ACCENT, ROLE_TEXT);
    assert_int_equal(style.foreground, 0x123456);
    assert_int_equal(style.background, 0xffffff);
    assert_int_equal(style.attributes, STYLE_BOLD);

    GError *error = NULL;
    scratch_file(".config/penstock/themes/bad.ini", "[theme]\nversion=1\n[colours]\nkey = #12\n");
    assert_false(theme_use("bad", &error));
    assert_error(&error, ERROR_INVALID, "key: '#12' is not a colour");
    assert_string_equal(theme_current(), "mine");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_that_arrive_in_any_batches_end_up_sorted),
        cmocka_unit_test(any_text_stays_printable_and_inside_its_rectangle),
        cmocka_unit_test(every_shipped_theme_is_legible_on_every_terminal),
        cmocka_unit_test(a_users_theme_is_laid_over_a_shipped_one),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
