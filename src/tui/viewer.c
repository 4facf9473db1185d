#include "canvas.h"
#include "viewer_state.h"

enum {
    SHIFT_COLUMNS = 8
};

Viewer *viewer_new(void) {
    Viewer *viewer = g_new(Viewer, 1);
    *viewer = (Viewer){
        .text = g_string_new(NULL),
        .spans = g_array_new(FALSE, FALSE, sizeof(Span)),
        .lines = g_array_new(FALSE, FALSE, sizeof(Line)),
        .rows = g_array_new(FALSE, FALSE, sizeof(Row)),
        .wrap = true,
        .wanted_line = -1,
        .search = {.editor = editor_new(EDITOR_LINE, NULL)},
        .match = -1,
    };
    return viewer;
}

void viewer_free(Viewer *viewer) {
    if (viewer) {
        g_string_free(viewer->text, TRUE);
        g_array_unref(viewer->spans);
        g_array_unref(viewer->lines);
        g_array_unref(viewer->rows);
        editor_free(viewer->search.editor);
        g_free(viewer);
    }
}

void viewer_clear(Viewer *viewer) {
    g_string_truncate(viewer->text, 0);
    g_array_set_size(viewer->spans, 0);
    g_array_set_size(viewer->lines, 0);
    viewer->line_open = false;
    viewer->background = ROLE_TEXT;
    viewer->rows_width = -1;
    viewer->match = -1;
}

void viewer_scroll_to(Viewer *viewer, size_t line) {
    viewer->wanted_line = (gssize)MIN(line, G_MAXINT32);
    viewer->shift = 0;
}

static const Row *row_at(const Viewer *viewer, size_t index) {
    return &g_array_index(viewer->rows, Row, index);
}

static void viewer_set_wrap(Viewer *viewer, bool wrap) {
    if (wrap != viewer->wrap && viewer->first < viewer->rows->len) {
        viewer_scroll_to(viewer, row_at(viewer, viewer->first)->line);
    }
    viewer->wrap = wrap;
    viewer->rows_width = -1;
}

static int hang_of(const Line *line, int width) {
    return line->hang <= width * 2 / 3 ? line->hang : 0;
}

static void lay_out(Viewer *viewer, int width) {
    width = MAX(1, width);
    if (viewer->rows_width == width) {
        return;
    }
    viewer->rows_width = width;
    g_array_set_size(viewer->rows, 0);
    const char *text = viewer->text->str;
    for (guint32 i = 0; i < viewer->lines->len; i++) {
        const Line *line = &g_array_index(viewer->lines, Line, i);
        guint32 end = i + 1 < viewer->lines->len ? line[1].start : (guint32)viewer->text->len;
        Row row = {.end = line->start, .line = i};
        do {
            row.start = row.end;
            int room = width - (row.start > line->start ? hang_of(line, width) : 0);
            row.end = viewer->wrap
                          ? (guint32)(letters_wrap(text + row.start, text + end, room) - text)
                          : end;
            g_array_append_val(viewer->rows, row);
        } while (row.end < end);
    }
}

int viewer_height(Viewer *viewer, int width) {
    lay_out(viewer, width);
    return (int)viewer->rows->len;
}

/* The last of some Spans or Rows, which both begin with `start`, that starts at or before it. */
static size_t index_holding(GArray *ranges, size_t offset) {
    size_t size = g_array_get_element_size(ranges);
    size_t low = 0;
    for (size_t high = ranges->len; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (*(const guint32 *)(ranges->data + middle * size) <= offset) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

static size_t scroll_positions(const Viewer *viewer) {
    return (size_t)MAX(0, (int)viewer->rows->len - viewer->inside.height) + 1;
}

static void settle(Viewer *viewer) {
    lay_out(viewer, viewer->inside.width);
    if (viewer->wanted_line >= 0) {
        viewer->first = 0;
        while (viewer->first < viewer->rows->len &&
               row_at(viewer, viewer->first)->line < viewer->wanted_line) {
            viewer->first++;
        }
        viewer->wanted_line = -1;
    }
    viewer->first = MIN(viewer->first, scroll_positions(viewer) - 1);
}

static gssize find_from(const Viewer *viewer, size_t offset, size_t end) {
    const char *text = viewer->text->str;
    const char *found = search_find(text + offset, text + end, editor_text(viewer->search.editor));
    return found ? found - text : -1;
}

static gssize find_next(const Viewer *viewer, size_t offset) {
    gssize found = find_from(viewer, offset, viewer->text->len);
    return found >= 0 ? found : find_from(viewer, 0, viewer->text->len);
}

static gssize find_previous(const Viewer *viewer) {
    gssize last = -1;
    for (gssize at = -1; (at = find_from(viewer, (size_t)(at + 1), viewer->text->len)) >= 0;) {
        if (at == viewer->match && last >= 0) {
            break;
        }
        last = at;
    }
    return last;
}

static void show_match(Viewer *viewer, gssize match) {
    viewer->match = match;
    if (match < 0) {
        return;
    }
    size_t row = index_holding(viewer->rows, (size_t)match);
    size_t height = (size_t)viewer->inside.height;
    if (row < viewer->first || row >= viewer->first + height) {
        viewer->first = row - MIN(row, height / 3);
    }
    const char *text = viewer->text->str;
    int column = letters_width(text + row_at(viewer, row)->start, text + match);
    bool in_view = viewer->wrap || column < viewer->inside.width - SHIFT_COLUMNS;
    viewer->shift = in_view ? 0 : MAX(0, column - viewer->inside.width / 2);
}

bool viewer_input(Viewer *viewer, const Input *input) {
    if (input_is_mouse(input) && !rect_contains(viewer->area, input->x, input->y)) {
        return false;
    }
    settle(viewer);
    if (search_bar_input(&viewer->search, input)) {
        if (editor_take_change(viewer->search.editor) && viewer->rows->len > 0) {
            size_t top = MIN(viewer->first, viewer->rows->len - 1);
            show_match(viewer, find_next(viewer, row_at(viewer, top)->start));
        }
    } else if (search_bar_is_shown(&viewer->search) && input_is(input, "n N")) {
        show_match(viewer, input_is(input, "n") ? find_next(viewer, (size_t)(viewer->match + 1))
                                                : find_previous(viewer));
    } else if (input_is(input, "w")) {
        viewer_set_wrap(viewer, !viewer->wrap);
    } else if (!viewer->wrap && input_is(input, "Left Right")) {
        viewer->shift +=
            input_is(input, "Left") ? -MIN(viewer->shift, SHIFT_COLUMNS) : SHIFT_COLUMNS;
    } else {
        return input_move(input, &viewer->first, scroll_positions(viewer), viewer->inside.height) ||
               input->kind == INPUT_CLICK;
    }
    return true;
}

static void draw_matches(const Viewer *viewer, Rect area, size_t start, size_t end) {
    const char *text = viewer->text->str;
    size_t size = strlen(editor_text(viewer->search.editor));
    /* A match may run on from the row above, or into the row below. */
    size_t limit = MIN(end + size, viewer->text->len);
    gssize at = find_from(viewer, start - MIN(start, size), limit);
    for (; at >= 0 && (size_t)at < end; at = find_from(viewer, (size_t)at + 1, limit)) {
        size_t from = MAX((size_t)at, start);
        Rect rest = area;
        rect_cut_left(&rest, letters_width(text + start, text + from));
        int width = letters_width(text + from, text + MIN((size_t)at + size, end));
        draw_highlight(rect_cut_left(&rest, width),
                       at == viewer->match ? ROLE_MATCH : ROLE_SELECTED);
    }
}

static void draw_row(const Viewer *viewer, Rect area, const Row *row) {
    const char *text = viewer->text->str;
    const Line *line = &g_array_index(viewer->lines, Line, row->line);
    draw_fill(area, line->background);
    rect_cut_left(&area, row->start > line->start ? hang_of(line, area.width) : 0);
    size_t start = (size_t)(letters_fit(text + row->start, text + row->end, viewer->shift) - text);
    size_t end = (size_t)(letters_fit(text + start, text + row->end, area.width) - text);
    Rect rest = area;
    for (size_t at = start, i = index_holding(viewer->spans, start); at < end; i++) {
        const Span *span = &g_array_index(viewer->spans, Span, i);
        size_t next = i + 1 < viewer->spans->len ? MIN(span[1].start, end) : end;
        canvas_write(&rest, span->role, text + at, text + next);
        at = next;
    }
    draw_matches(viewer, area, start, end);
    if (!viewer->wrap && end < row->end) {
        draw_repeat(rect_cut_right(&area, 1), ROLE_MUTED, GLYPH_MORE);
    }
}

static void hint_keys(const Viewer *viewer) {
    static const Action reading[] = {
        {.key = "/", .label = "search", .help = "Search the text."},
        {.key = "w", .help = "Wrap long lines, or scroll them with ← and →."},
        {0},
    };
    static const Action searching[] = {
        {.key = "n N", .label = "next match", .help = "Go to the next or previous match."},
        {0},
    };
    if (!viewer->search.typing) {
        screen_hint(search_bar_is_shown(&viewer->search) ? searching : reading);
    }
}

void viewer_draw(Viewer *viewer, Rect area, const char *title, bool focused) {
    viewer->area = area;
    Rect inside = title ? rect_inset(draw_box(area, title, focused), 1, 0) : area;
    Rect bottom = title ? rect_row(area, area.height - 1)
                        : rect_cut_bottom(&inside, search_bar_is_shown(&viewer->search));
    rect_cut_right(&inside, title == NULL);
    viewer->inside = inside;
    settle(viewer);
    for (int y = 0; y < inside.height && viewer->first + (size_t)y < viewer->rows->len; y++) {
        draw_row(viewer, rect_row(inside, y), row_at(viewer, viewer->first + (size_t)y));
    }
    draw_scrollbar((Rect){area.x + area.width - 1, inside.y, MIN(1, area.width), inside.height},
                   viewer->first, (size_t)inside.height, viewer->rows->len);
    if (*editor_text(viewer->search.editor) && viewer->match < 0 && find_next(viewer, 0) < 0) {
        draw_box_note(bottom, ROLE_WARNING, "no match");
    }
    search_bar_draw(&viewer->search, rect_inset(bottom, 2, 0), focused);
    if (focused) {
        hint_keys(viewer);
    }
}
