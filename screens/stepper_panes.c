/* A frame's message before and after its step, level with each other, and the step's notes. */
#include "stepper_parts.h"

#include "penstock/flow/comparison.h"

enum {
    BOX_MARGIN = 4,  /* a box's edges and the space inside them */
    SIDE_MARGIN = 3, /* its edges and a scroll bar, since the marks make the space */
};

void panes_init(MessagePanes *panes) {
    *panes = (MessagePanes){.before = viewer_new(), .after = viewer_new(), .notes = viewer_new()};
}

void panes_clear(MessagePanes *panes) {
    viewer_free(panes->before);
    viewer_free(panes->after);
    viewer_free(panes->notes);
    frame_unref(panes->frame);
}

static void add_line(Viewer *viewer, const ComparedLine *line, const char *mark, Role background) {
    static const Role roles[] = {
        [LINE_TEXT] = ROLE_TEXT, [LINE_REMARK] = ROLE_MUTED, [LINE_HEADING] = ROLE_HEADING};
    viewer_set_background(viewer, line->text ? background : ROLE_TEXT);
    if (line->text) {
        viewer_add(viewer, ROLE_STRONG, mark);
        /* A member's own indent goes, since a pane is narrow and the mark stands in its place. */
        const char *text = line->text + (*mark && line->style == LINE_JSON && *line->text == ' ');
        size_t indent = strspn(text, " ");
        viewer_addf(viewer, ROLE_TEXT, "%.*s", (int)indent, text);
        viewer_hang(viewer);
        if (line->style == LINE_JSON) {
            viewer_add_json_piece(viewer, text + indent);
        } else {
            viewer_add(viewer, roles[line->style], text + indent);
        }
    }
    viewer_add(viewer, ROLE_TEXT, "\n");
    viewer_set_background(viewer, ROLE_TEXT);
}

static int height_of(const ComparedLine *line, const char *mark, int width) {
    Viewer *alone = viewer_new();
    add_line(alone, line, mark, ROLE_TEXT);
    int height = viewer_height(alone, width);
    viewer_free(alone);
    return height;
}

static void add_unrelated(Viewer *viewer, const ComparedLine *line) {
    if (line->text) {
        add_line(viewer, line, " ", ROLE_TEXT);
    }
}

/* The shorter side gets blank lines, so that wrapping does not push the two out of step. */
static void add_row(MessagePanes *panes, const ComparedRow *row) {
    const char *gone = row->changed ? "-" : " ";
    const char *come = row->changed ? "+" : " ";
    if (row->unrelated) {
        add_unrelated(panes->before, &row->before);
        add_unrelated(panes->after, &row->after);
        panes->new_body = true;
        return;
    }
    add_line(panes->before, &row->before, gone, row->changed ? ROLE_REMOVED : ROLE_TEXT);
    add_line(panes->after, &row->after, come, row->changed ? ROLE_ADDED : ROLE_TEXT);
    if (text_equal(row->before.text, row->after.text)) {
        return;
    }
    int excess =
        height_of(&row->before, gone, panes->width) - height_of(&row->after, come, panes->width);
    for (int i = 0; i < abs(excess); i++) {
        viewer_add(excess > 0 ? panes->after : panes->before, ROLE_TEXT, "\n");
    }
}

/* At an item's end, the message is the last that there was. */
static const Snapshot *only_message(const Frame *frame) {
    const Frame *turn = frame->kind == FRAME_SETTLED && frame->parent ? frame->parent : frame;
    return turn->after ? turn->after : turn->before;
}

static bool has_two_sides(const Frame *frame) {
    return frame->before && frame->after;
}

static void fill_message(MessagePanes *panes, const Frame *frame, int height) {
    bool both = has_two_sides(frame);
    g_autoptr(GArray) rows =
        compare_snapshots(both ? frame->before : NULL, both ? frame->after : only_message(frame));
    size_t top = 0;
    panes->changes = 0;
    panes->new_body = false;
    for (guint i = 0; i < rows->len; i++) {
        const ComparedRow *row = &g_array_index(rows, ComparedRow, i);
        if (row->changed && panes->changes++ == 0 && frame->notes == NULL && !panes->new_body &&
            viewer_height(panes->after, panes->width) > height - 4) {
            top = i - MIN(i, 2);
        }
        if (both) {
            add_row(panes, row);
        } else {
            add_line(panes->after, &row->after, "", ROLE_TEXT);
        }
    }
    viewer_scroll_to(panes->before, top);
    viewer_scroll_to(panes->after, top);
}

static void add_effect(Viewer *viewer, const Note *note, bool done) {
    viewer_addf(viewer, done ? ROLE_WARNING : ROLE_ACCENT, GLYPH_ARROW " %s %s ",
                done ? "For real:" : "Would", note->text);
    viewer_addf(viewer, ROLE_STRONG, "%s\n", note->target);
    JSON_FOR_EACH (detail, note->details) {
        g_autofree char *text = json_to_text(detail);
        viewer_addf(viewer, ROLE_MUTED, "  %s ", json_name(detail));
        viewer_hang(viewer);
        if (*text == '{' || *text == '[') {
            viewer_add_json_piece(viewer, text);
        } else {
            viewer_add(viewer, ROLE_TEXT, text);
        }
        viewer_add(viewer, ROLE_TEXT, "\n");
    }
}

static void fill_notes(Viewer *viewer, const Frame *frame, bool sends) {
    if (frame->error) {
        viewer_add(viewer, ROLE_ERROR, GLYPH_BAD " ");
        viewer_hang(viewer);
        viewer_addf(viewer, ROLE_ERROR, "%s\n", frame->error);
    }
    for (guint i = 0; frame->notes && i < frame->notes->len; i++) {
        const Note *note = frame->notes->pdata[i];
        if (note->kind == EVENT_EFFECT) {
            add_effect(viewer, note, sends);
        } else {
            bool warns = note->kind == EVENT_WARNING;
            viewer_addf(viewer, warns ? ROLE_WARNING : ROLE_TEXT, "%s %s\n",
                        warns ? GLYPH_WARNING : GLYPH_DOT, note->text);
        }
    }
    viewer_scroll_to(viewer, 0);
}

bool frame_has_notes(const Frame *frame) {
    return frame->error || frame->notes;
}

static const char *title_of(const Frame *frame) {
    return frame->kind == FRAME_SETTLED ? "The last message" : frame->before ? "Before" : "Message";
}

static void draw_sides(MessagePanes *panes, Rect area, bool focused) {
    Rect left = rect_cut_left(&area, area.width / 2);
    area.width = left.width;
    const char *title = panes->frame->kind == FRAME_FAILED ? "Bad record" : "After";
    viewer_draw(panes->before, draw_box(left, "Before", false), NULL, false);
    viewer_draw(panes->after, draw_box(area, title, focused), NULL, focused);
    g_autofree char *count = text_plural(panes->changes, "change");
    const char *note = panes->new_body ? "new body" : panes->changes ? count : NULL;
    draw_box_note(area, note ? ROLE_GOOD : ROLE_MUTED, note ? note : "unchanged");
}

void panes_draw(MessagePanes *panes, Rect area, Frame *frame, bool sends, StepperFocus focus) {
    int width = has_two_sides(frame) ? area.width / 2 - SIDE_MARGIN : area.width - BOX_MARGIN;
    if (frame != panes->frame || width != panes->width) {
        frame_unref(panes->frame);
        panes->frame = frame_ref(frame);
        panes->width = width;
        viewer_clear(panes->before);
        viewer_clear(panes->after);
        viewer_clear(panes->notes);
        fill_message(panes, frame, area.height);
        fill_notes(panes->notes, frame, sends);
    }
    panes->notes_area = (Rect){0};
    if (frame_has_notes(frame)) {
        int wanted = viewer_height(panes->notes, area.width - BOX_MARGIN) + 2;
        panes->notes_area = rect_cut_bottom(&area, MIN(wanted, area.height * 3 / 5));
        viewer_draw(panes->notes, panes->notes_area, frame->error ? "Error" : "Effects",
                    focus == FOCUS_NOTES);
    }
    panes->area = area;
    if (has_two_sides(frame)) {
        draw_sides(panes, area, focus == FOCUS_MESSAGE);
    } else {
        viewer_draw(panes->after, area, title_of(frame), focus == FOCUS_MESSAGE);
    }
}

bool panes_input(MessagePanes *panes, const Input *input, StepperFocus focus) {
    if (input_is_mouse(input) ? rect_contains(panes->notes_area, input->x, input->y)
                              : focus == FOCUS_NOTES) {
        return viewer_input(panes->notes, input);
    }
    if (!input_is_mouse(input)) {
        viewer_input(panes->before, input);
        return viewer_input(panes->after, input);
    }
    /* The wheel over either side turns both. */
    Input left = *input;
    Input right = *input;
    left.x = panes->area.x + 1;
    right.x = panes->area.x + panes->area.width - 3;
    return rect_contains(panes->area, input->x, input->y) &&
           (viewer_input(panes->before, &left) + viewer_input(panes->after, &right)) > 0;
}
