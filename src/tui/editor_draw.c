/* Where an editor's text falls on the screen. */
#include "canvas.h"
#include "editor_state.h"
#include "stack.h"

enum {
    MOST_SUGGESTIONS = 8
};

typedef struct {
    size_t start, end;
} Row;

static const Editor *suggesting;

static int width_between(const Editor *editor, size_t start, size_t end) {
    const char *text = editor->text->str;
    return editor->kind == EDITOR_SECRET ? (int)g_utf8_strlen(text + start, (gssize)(end - start))
                                         : letters_width(text + start, text + end);
}

/* One column is kept free, for the cursor at the end of a full row. */
static GArray *wrap_rows(const Editor *editor, size_t *cursor_row) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    const char *text = editor->text->str;
    for (const char *at = text; at <= text + editor->text->len; at++) {
        const char *end = strchrnul(at, '\n');
        do {
            const char *next = letters_wrap(at, end, MAX(1, editor->area.width - 1));
            Row row = {(size_t)(at - text), (size_t)(next - text)};
            *cursor_row = row.start <= editor->cursor ? rows->len : *cursor_row;
            g_array_append_val(rows, row);
            at = next;
        } while (at < end);
    }
    return rows;
}

static void place_cursor(Editor *editor, Row row, int column) {
    const char *text = editor->text->str;
    editor->cursor = (size_t)(letters_fit(text + row.start, text + row.end, column) - text);
    /* The end of a row that wraps is the start of the next. */
    if (editor->cursor == row.end && text[row.end] && text[row.end] != '\n') {
        editor->cursor = editor_previous(editor, row.end);
    }
}

void editor_move_rows(Editor *editor, int rows) {
    size_t current = 0;
    g_autoptr(GArray) all = wrap_rows(editor, &current);
    int column = width_between(editor, g_array_index(all, Row, current).start, editor->cursor);
    gint64 target = CLAMP((gint64)current + rows, 0, (gint64)all->len - 1);
    place_cursor(editor, g_array_index(all, Row, target), column);
}

void editor_move_to(Editor *editor, int x, int y) {
    Row row = {MIN(editor->first, editor->text->len), editor->text->len};
    if (editor->kind == EDITOR_TEXT) {
        size_t current = 0;
        g_autoptr(GArray) all = wrap_rows(editor, &current);
        size_t index = editor->first + (size_t)(y - editor->area.y);
        row = g_array_index(all, Row, MIN(index, all->len - 1));
    }
    place_cursor(editor, row, x - editor->area.x);
}

static void show_cursor(const Editor *editor, Rect line, size_t start) {
    int x = line.x + width_between(editor, start, editor->cursor);
    if (rect_contains(line, x, line.y)) {
        canvas.cursor_x = x;
        canvas.cursor_y = line.y;
    }
}

static void draw_rows(Editor *editor, bool focused) {
    size_t current = 0;
    g_autoptr(GArray) rows = wrap_rows(editor, &current);
    editor->first = scroll_to_show(editor->first, current, rows->len, editor->area.height);
    for (int y = 0; y < editor->area.height && editor->first + (size_t)y < rows->len; y++) {
        Row row = g_array_index(rows, Row, editor->first + (size_t)y);
        Rect line = rect_row(editor->area, y);
        if (focused && editor->first + (size_t)y == current) {
            show_cursor(editor, line, row.start);
        }
        canvas_write(&line, ROLE_TEXT, editor->text->str + row.start, editor->text->str + row.end);
    }
}

/* The earliest start from which `at` is still in view. */
static size_t start_showing(const Editor *editor, size_t at) {
    for (int room = editor->area.width - 1; at > 0;) {
        size_t previous = editor_previous(editor, at);
        room -= width_between(editor, previous, at);
        if (room < 0) {
            break;
        }
        at = previous;
    }
    return at;
}

static void draw_line(Editor *editor, bool focused) {
    Rect line = rect_row(editor->area, 0);
    size_t latest = MIN(editor->cursor, start_showing(editor, editor->text->len));
    editor->first = MIN(editor->first, latest);
    editor->first = focused ? MAX(editor->first, start_showing(editor, editor->cursor)) : 0;
    if (focused) {
        show_cursor(editor, line, editor->first);
    }
    if (editor->kind == EDITOR_SECRET) {
        int width = width_between(editor, editor->first, editor->text->len);
        draw_repeat(rect_cut_left(&line, width), ROLE_TEXT, "•");
    } else {
        draw_text(line, ROLE_TEXT, editor->text->str + editor->first);
    }
}

void editor_draw(Editor *editor, Rect area, bool focused) {
    static const Action completing[] = {
        {.key = "Tab", .label = "complete", .help = "Take the highlighted suggestion."},
        {0},
    };
    editor->area = area;
    if (editor->text->len == 0) {
        draw_text(area, ROLE_MUTED, editor->placeholder);
    }
    if (editor->kind == EDITOR_TEXT) {
        draw_rows(editor, focused);
    } else {
        draw_line(editor, focused);
    }
    if (focused) {
        screen_hint_typing();
    }
    if (focused && editor->suggestions->len > 0) {
        screen_hint(completing);
        suggesting = editor;
    }
}

void editor_draw_suggestions(Rect area) {
    const Editor *editor = g_steal_pointer(&suggesting);
    if (editor == NULL || canvas.cursor_y < 0) {
        return;
    }
    const GPtrArray *all = editor->suggestions;
    Rect box = {.height = (int)MIN(all->len, MOST_SUGGESTIONS) + 2};
    for (guint i = 0; i < all->len; i++) {
        box.width = MIN(MAX(box.width, draw_width(all->pdata[i]) + 4), area.width);
    }
    int below = area.y + area.height - canvas.cursor_y - 1;
    int above = canvas.cursor_y - area.y;
    bool drops = below >= box.height || below >= above;
    box.height = MIN(box.height, drops ? below : above);
    box.y = drops ? canvas.cursor_y + 1 : canvas.cursor_y - box.height;
    box.x = canvas.cursor_x - width_between(editor, editor->replace_from, editor->cursor) - 2;
    box.x = CLAMP(box.x, area.x, area.x + area.width - box.width);

    Rect inside = draw_box(box, NULL, false);
    size_t first = scroll_to_show(0, editor->suggestion, all->len, inside.height);
    for (size_t i = first; i < all->len && inside.height > 0; i++) {
        Rect line = rect_cut_top(&inside, 1);
        if (i == editor->suggestion) {
            draw_fill(line, editor->browsing ? ROLE_SELECTED : ROLE_SELECTED_IDLE);
        }
        draw_text(rect_inset(line, 1, 0), ROLE_ACCENT, all->pdata[i]);
    }
}
