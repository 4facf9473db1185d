#include "canvas.h"

void draw_span(Rect *line, Role role, const char *text) {
    if (text == NULL) {
        return;
    }
    const char *end = text + strlen(text);
    if (letters_fit(text, end, line->width) == end) {
        canvas_write(line, role, text, end);
        return;
    }
    canvas_write(line, role, text, letters_fit(text, end, line->width - 1));
    draw_repeat(rect_row(rect_cut_left(line, 1), 0), role, GLYPH_MORE);
    rect_cut_left(line, line->width);
}

void draw_spanf(Rect *line, Role role, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    draw_span(line, role, text);
}

void draw_text(Rect area, Role role, const char *text) {
    draw_span(&area, role, text);
}

void draw_textf(Rect area, Role role, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    draw_span(&area, role, text);
}

void draw_text_right(Rect area, Role role, const char *text) {
    draw_text(rect_cut_right(&area, draw_width(text)), role, text);
}

void draw_text_tail(Rect area, Role role, const char *text) {
    int excess = draw_width(text) - area.width;
    if (text && excess > 0) {
        const char *end = text + strlen(text);
        draw_span(&area, role, GLYPH_MORE);
        while (excess >= 0 && text < end) {
            Letter letter = letter_at(text, end);
            excess -= letter.width;
            text += letter.size;
        }
    }
    draw_text(area, role, text);
}

void draw_labelled(Rect *area, int label_width, const char *label, Role role, const char *value) {
    Rect line = rect_cut_top(area, 1);
    draw_text(rect_cut_left(&line, label_width), ROLE_MUTED, label);
    draw_text(line, role, value);
}

static int wrap(Rect area, Role role, const char *text, bool centred) {
    int rows = 0;
    while (text && *text) {
        const char *end = strchrnul(text, '\n');
        do {
            const char *next = letters_wrap(text, end, area.width);
            Rect line = rect_row(area, rows++);
            if (centred) {
                line = rect_centre(line, letters_width(text, next), 1);
            }
            if (rows == area.height && *next && next[1]) {
                g_autofree char *last = g_strdup_printf("%.*s…", (int)(end - text), text);
                draw_text(line, role, last);
            } else {
                canvas_write(&line, role, text, next);
            }
            text = next;
        } while (text < end);
        text += *text == '\n';
    }
    return rows;
}

int draw_wrapped(Rect area, Role role, const char *text) {
    return wrap(area, role, text, false);
}

int draw_wrapped_height(int width, const char *text) {
    return wrap((Rect){.width = width}, ROLE_TEXT, text, false);
}

static void draw_edge(Rect edge, Role role, const char *left, const char *right) {
    draw_repeat(rect_cut_left(&edge, 1), role, left);
    draw_repeat(rect_cut_right(&edge, 1), role, right);
    draw_repeat(edge, role, "─");
}

Rect draw_box(Rect area, const char *title, bool focused) {
    Role role = focused ? ROLE_FOCUS : ROLE_BORDER;
    draw_fill(area, ROLE_TEXT);
    Rect top = rect_cut_top(&area, 1);
    draw_edge(top, role, "╭", "╮");
    draw_edge(rect_cut_bottom(&area, 1), role, "╰", "╯");
    draw_repeat(rect_cut_left(&area, 1), role, "│");
    draw_repeat(rect_cut_right(&area, 1), role, "│");
    if (title && *title) {
        Rect line = rect_inset(top, 2, 0);
        line = rect_cut_left(&line, draw_width(title) + 2);
        draw_fill(line, ROLE_TEXT);
        draw_text(rect_inset(line, 1, 0), focused ? ROLE_HEADING : ROLE_MUTED, title);
    }
    return area;
}

void draw_box_note(Rect area, Role role, const char *note) {
    if (note && *note) {
        Rect line = rect_inset(rect_row(area, 0), 2, 0);
        line = rect_cut_right(&line, draw_width(note) + 2);
        draw_fill(line, ROLE_TEXT);
        draw_text(rect_inset(line, 1, 0), role, note);
    }
}

void draw_scrollbar(Rect edge, size_t first, size_t visible, size_t count) {
    if (count <= visible || edge.height < 2) {
        return;
    }
    size_t height = (size_t)edge.height;
    size_t size = MAX(1, height * visible / count);
    rect_cut_top(&edge, (int)((height - size) * MIN(first, count - visible) / (count - visible)));
    draw_repeat(rect_cut_top(&edge, (int)size), ROLE_ACCENT, "┃");
}

size_t scroll_to_show(size_t first, size_t cursor, size_t count, int height) {
    size_t visible = (size_t)MAX(1, height);
    first = MIN(first, cursor);
    if (cursor >= first + visible) {
        first = cursor - visible + 1;
    }
    return count > visible ? MIN(first, count - visible) : 0;
}

Rect draw_button(Rect *line, const char *label, bool focused) {
    Rect button = rect_cut_left(line, draw_width(label) + 4);
    rect_cut_left(line, 2);
    draw_textf(button, focused ? ROLE_BUTTON : ROLE_INPUT, focused ? "▸ %s ◂" : "[ %s ]", label);
    return button;
}

const char *draw_spinner(void) {
    static const char *const dots[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
    static const char *const strokes[] = {"|", "/", "-", "\\"};
    size_t frame = (size_t)canvas_animate();
    return canvas.unicode ? dots[frame % G_N_ELEMENTS(dots)]
                          : strokes[frame % G_N_ELEMENTS(strokes)];
}

static void draw_state(Rect area, Role role, const char *headline, const char *advice) {
    int width = MIN(area.width - 2, 76);
    int headline_height = draw_wrapped_height(width, headline);
    int advice_height = advice ? 1 + draw_wrapped_height(width, advice) : 0;
    area = rect_centre(area, width, headline_height + advice_height);
    wrap(rect_cut_top(&area, headline_height), role, headline, true);
    rect_cut_top(&area, 1);
    wrap(area, ROLE_MUTED, advice, true);
}

void draw_empty(Rect area, const char *headline, const char *advice) {
    draw_state(area, ROLE_STRONG, headline, advice);
}

void draw_loading(Rect area, const char *what) {
    g_autofree char *headline = g_strdup_printf("%s %s", draw_spinner(), what);
    draw_state(area, ROLE_ACCENT, headline, NULL);
}

void draw_error(Rect area, const char *message, const char *advice) {
    g_autofree char *headline = g_strconcat(GLYPH_BAD " ", message, NULL);
    draw_state(area, ROLE_ERROR, headline, advice);
}
