#include "canvas.h"
#include "table_state.h"

#include "penstock/base/text.h"

enum {
    GUTTER = 2,
    GAP = 2
};

static int used_width(const Table *table) {
    int used = -GAP;
    for (int i = 0; i < table->column_count; i++) {
        used += table->widths[i] ? table->widths[i] + GAP : 0;
    }
    return used;
}

static bool drop_column(Table *table) {
    const Column *columns = table->type.columns;
    int victim = -1;
    for (int i = 0; i < table->column_count; i++) {
        if (table->widths[i] && columns[i].drop > 0 &&
            (victim < 0 || columns[i].drop >= columns[victim].drop)) {
            victim = i;
        }
    }
    if (victim >= 0) {
        table->widths[victim] = 0;
    }
    return victim >= 0;
}

static void fit_columns(Table *table, int width) {
    const Column *columns = table->type.columns;
    for (int i = 0; i < table->column_count; i++) {
        int title = draw_width(columns[i].title) + (i == table->sort_column);
        table->widths[i] = MAX(1, MAX(columns[i].width, title));
    }
    while (used_width(table) > width && drop_column(table)) {
    }
    int spare = width - used_width(table);
    int shares = 0;
    for (int i = 0; i < table->column_count; i++) {
        shares += table->widths[i] ? columns[i].flex : 0;
    }
    for (int i = 0; i < table->column_count && shares > 0; i++) {
        if (table->widths[i] && columns[i].flex > 0) {
            int change = MAX(spare * columns[i].flex / shares, 1 - table->widths[i]);
            table->widths[i] += change;
            spare -= change;
            shares -= columns[i].flex;
        }
    }
}

static Rect cut_cell(const Table *table, Rect *line, int column) {
    Rect cell = rect_cut_left(line, table->widths[column]);
    rect_cut_left(line, table->widths[column] ? GAP : 0);
    return cell;
}

static void draw_aligned(const Table *table, Rect cell, int column, Role role, const char *text) {
    (table->type.columns[column].right ? draw_text_right : draw_text)(cell, role, text);
}

static void draw_titles(const Table *table) {
    Rect line = table->titles;
    rect_cut_left(&line, GUTTER);
    for (int i = 0; i < table->column_count; i++) {
        bool sorted = i == table->sort_column;
        const char *arrow = table->descending ? "↓" : "↑";
        g_autofree char *title =
            g_strconcat(table->type.columns[i].title, sorted ? arrow : "", NULL);
        draw_aligned(table, cut_cell(table, &line, i), i, sorted ? ROLE_HEADING : ROLE_MUTED,
                     title);
    }
}

static void draw_row(Table *table, Rect line, size_t position) {
    size_t row = table_shown_row(table, position);
    bool selected = (gssize)row == table_selected(table);
    bool marked = table_is_marked(table, row);
    if (selected) {
        draw_fill(line, table->focused ? ROLE_SELECTED : ROLE_SELECTED_IDLE);
    }
    draw_text(rect_cut_left(&line, 1), ROLE_ACCENT,
              selected && table->focused ? GLYPH_POINTER : "");
    draw_text(rect_cut_left(&line, 1), ROLE_MARKED, marked ? GLYPH_ON : "");
    for (int i = 0; i < table->column_count; i++) {
        Rect cell = cut_cell(table, &line, i);
        if (cell.width == 0 ||
            (table->type.draw_cell && table->type.draw_cell(table->state, row, i, cell))) {
            continue;
        }
        GString *text = g_string_truncate(table->scratch[0], 0);
        Role role = table->type.cell(table->state, row, i, text);
        draw_aligned(table, cell, i, marked ? ROLE_MARKED : role, text->str);
    }
}

static const char *noun_of(const Table *table) {
    return table->type.noun ? table->type.noun : "row";
}

static bool is_busy(const Table *table) {
    return table->loading || table->examined < table->count;
}

static void draw_no_rows(const Table *table, Rect area) {
    g_autofree char *headline = NULL;
    if (table->error) {
        draw_error(area, table->error, table->error_advice);
    } else if (is_busy(table)) {
        headline = g_strdup_printf("Loading %ss", noun_of(table));
        draw_loading(area, headline);
    } else if (table->count > 0) {
        headline = g_strdup_printf("No %s matches '%s'", noun_of(table), table_filter(table));
        draw_empty(area, headline, "Esc clears the filter.");
    } else {
        headline = g_strdup_printf("No %ss", noun_of(table));
        draw_empty(area, headline, table->type.advice);
    }
}

/* Returns its width. */
static int draw_count(const Table *table, Rect edge) {
    g_autoptr(GString) note = g_string_new(NULL);
    if (is_busy(table)) {
        g_string_append_printf(note, "%s ", draw_spinner());
    }
    if (table_marked_count(table) > 0) {
        g_autofree char *marked = text_count((gint64)table_marked_count(table));
        g_string_append_printf(note, "%s marked · ", marked);
    }
    if (*table_filter(table)) {
        g_autofree char *shown = text_count(table->shown->len);
        g_string_append_printf(note, "%s of ", shown);
    }
    g_autofree char *all = text_plural((gint64)table->count, noun_of(table));
    g_string_append(note, all);
    draw_box_note(edge, table_marked_count(table) > 0 ? ROLE_MARKED : ROLE_MUTED, note->str);
    return draw_width(note->str) + 2;
}

static void hint_keys(const Table *table) {
    static const Action marking[] = {
        {.key = "Space", .label = "mark", .help = "Mark or unmark the row; Esc unmarks all."},
        {.key = "Ctrl-A", .help = "Mark every row that passes the filter."},
        {0},
    };
    static const Action arranging[] = {
        {.key = "/", .label = "filter", .help = "Show only the rows that contain some text."},
        {.key = "> <", .label = "sort", .help = "Sort by the next or previous column."},
        {.key = "I", .help = "Invert the order."},
        {0},
    };
    if (table->filter.typing || table->count == 0) {
        return;
    }
    if (table->type.marks) {
        screen_hint(marking);
    }
    if (!table->type.fixed) {
        screen_hint(arranging);
    }
}

static bool has_titles(const Table *table) {
    for (int i = 0; i < table->column_count; i++) {
        if (*table->type.columns[i].title) {
            return table->shown->len > 0;
        }
    }
    return false;
}

void table_draw(Table *table, Rect area, const char *title, bool focused) {
    table_advance(table);
    table->area = area;
    table->focused = focused;
    Rect inside = title ? draw_box(area, title, focused) : area;
    Rect bottom = title ? rect_row(area, area.height - 1)
                        : rect_cut_bottom(&inside, search_bar_is_shown(&table->filter));
    size_t count = table->shown->len;
    if (table->error && count > 0) {
        Rect line = rect_inset(rect_cut_bottom(&inside, 1), 1, 0);
        draw_textf(line, ROLE_ERROR, GLYPH_BAD " %s", table->error);
    }
    table->titles = rect_cut_top(&inside, has_titles(table));
    table->rows = inside;
    fit_columns(table, inside.width - GUTTER - 1);
    draw_titles(table);
    if (count == 0) {
        draw_no_rows(table, inside);
    } else {
        size_t cursor = MIN(table->cursor, count - 1);
        table->first = scroll_to_show(table->first, cursor, count, inside.height);
    }
    for (int y = 0; y < inside.height && table->first + (size_t)y < count; y++) {
        draw_row(table, rect_row(inside, y), table->first + (size_t)y);
    }
    draw_scrollbar((Rect){area.x + area.width - 1, inside.y, MIN(1, area.width), inside.height},
                   table->first, (size_t)inside.height, count);
    Rect bar = rect_inset(bottom, 2, 0);
    if (title && table->count > 0 && (table->type.noun || !table->type.fixed)) {
        int spare = bar.width - draw_width(table_filter(table)) - 4;
        int note = draw_count(table, bottom);
        rect_cut_right(&bar, CLAMP(spare, 0, note));
    }
    search_bar_draw(&table->filter, bar, focused);
    if (focused) {
        hint_keys(table);
    }
}
