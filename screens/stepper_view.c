/* How the stepper looks: a line on where it stands, the flow, and room for the message. */
#include "stepper_parts.h"

enum {
    NARROWEST_FLOW = 22,
    WIDEST_FLOW = 40,
    INDENT = 2
};

char *stepper_time_text(gint64 microseconds) {
    if (microseconds < 100 * 1000) {
        return g_strdup_printf("%.*fms", microseconds < 10 * 1000 ? 2 : 1,
                               (double)microseconds / 1000);
    }
    return text_duration(microseconds / 1000);
}

typedef struct {
    const char *glyph;
    Role role;
    const char *words;
} Verdict;

static Verdict verdict_of(const Frame *frame) {
    static const Verdict turns[] = {
        [FRAME_WAITING] = {GLYPH_POINTER, ROLE_WARNING, "has not run yet"},
        [FRAME_PASSED] = {GLYPH_GOOD, ROLE_GOOD, "passed it on"},
        [FRAME_REJECTED] = {GLYPH_WARNING, ROLE_WARNING, "rejected it"},
        [FRAME_ABSORBED] = {GLYPH_GOOD, ROLE_ACCENT, "passed nothing on yet"},
        [FRAME_FAILED] = {GLYPH_BAD, ROLE_ERROR, "failed"},
    };
    static const Verdict ends[] = {
        [OUTCOME_DELIVERED] = {GLYPH_GOOD, ROLE_GOOD, "Delivered"},
        [OUTCOME_FILTERED] = {GLYPH_WARNING, ROLE_WARNING, "Filtered"},
        [OUTCOME_FAILED] = {GLYPH_BAD, ROLE_ERROR, "Failed"},
        [OUTCOME_RELEASED] = {GLYPH_WARNING, ROLE_WARNING, "Released"},
    };
    return frame->kind == FRAME_SETTLED ? ends[frame->outcome] : turns[frame->kind];
}

static void draw_where(const Stepper *stepper, Rect *line) {
    const Frame *frame = stepper->shown;
    const Snapshot *snapshot = frame->after ? frame->after : frame->before;
    const char *row = snapshot ? message_header_text(snapshot->message, "lineNumber") : NULL;
    if (stepper->sample == NULL && frame->item > 1) {
        draw_spanf(line, ROLE_MUTED, "  item %" G_GINT64_FORMAT, frame->item);
    }
    if (*frame->position) {
        draw_spanf(line, ROLE_TEXT, "  record %s", frame->position);
    }
    if (row) {
        draw_spanf(line, ROLE_MUTED, "  line %s", row);
    }
}

static void draw_turn(const Stepper *stepper, Rect line) {
    const Frame *frame = stepper->shown;
    Verdict verdict = verdict_of(frame);
    if (frame != stepper->latest) {
        draw_span(&line, ROLE_ACCENT, "◂ Looking back: ");
    } else if (frame->kind == FRAME_WAITING) {
        draw_span(&line, ROLE_WARNING, GLYPH_ON " Breakpoint: ");
    } else {
        draw_spanf(&line, verdict.role, "%s ", verdict.glyph);
    }
    if (frame->kind == FRAME_SETTLED) {
        draw_span(&line, verdict.role, verdict.words);
        bool more = frame == stepper->latest && stepper_is_paused(stepper);
        draw_span(&line, ROLE_MUTED, stepper->sends ? "" : " in rehearsal");
        draw_span(&line, ROLE_MUTED, more ? "  n takes the next item" : "");
        return;
    }
    bool gave = frame->kind == FRAME_PASSED && frame->before == NULL;
    draw_spanf(&line, ROLE_STRONG, "%s ", gave && stepper->sample ? "The input" : frame->step);
    draw_span(&line, verdict.role,
              !gave             ? verdict.words
              : stepper->sample ? "is ready"
                                : "gave an item");
    draw_span(&line, ROLE_MARKED, frame->edited ? "  edited" : "");
    draw_where(stepper, &line);
}

static void draw_status(const Stepper *stepper, Rect line) {
    if (stepper->sends) {
        draw_fill(line, ROLE_DANGER);
    }
    const char *mode = stepper->sends ? " SENDS ARE ON " : " Rehearsal ";
    line = rect_inset(line, 1, 0);
    draw_text(rect_cut_right(&line, draw_width(mode)), stepper->sends ? ROLE_DANGER : ROLE_BUTTON,
              mode);
    rect_cut_right(&line, 1);
    bool running = stepper->stepping && stepping_state(stepper->stepping) == STEPPING_RUNNING;
    if (running || stepper_is_preparing(stepper)) {
        draw_spanf(&line, ROLE_ACCENT, "%s Running", draw_spinner());
        if (stepper->shown) {
            draw_where(stepper, &line);
        }
    } else if (stepper->shown) {
        draw_turn(stepper, line);
    } else if (!stepper->sends) {
        draw_text(line, ROLE_MUTED, "Nothing is sent, written or deleted until S turns sends on.");
    }
}

static void draw_step(const Stepper *stepper, const FlowLine *line, Rect area) {
    const Frame *turn = frame_at(stepper->shown, line->place);
    const char *breakpoint = pairs_get(stepper->breakpoints, line->place);
    Rect top = rect_cut_top(&area, 1);
    draw_text(rect_cut_left(&top, 1), ROLE_ERROR, breakpoint ? *breakpoint ? "◆" : GLYPH_ON : "");
    rect_cut_left(&top, INDENT * line->depth);
    rect_cut_left(&area, 1 + INDENT * line->depth);
    Verdict verdict = turn ? verdict_of(turn) : (Verdict){GLYPH_OFF, ROLE_MUTED, NULL};
    draw_spanf(&top, verdict.role, "%s ", line->skipped ? "-" : verdict.glyph);
    if (turn && turn->kind != FRAME_WAITING && (turn->before || stepper->sample == NULL)) {
        g_autofree char *time = stepper_time_text(turn->elapsed_us);
        draw_text_right(rect_cut_right(&top, draw_width(time) + 1), ROLE_MUTED, time);
    }
    draw_text(top,
              turn && turn == stepper->shown ? ROLE_STRONG
              : line->skipped                ? ROLE_MUTED
                                             : ROLE_TEXT,
              line->name);
    draw_span(&area, ROLE_BORDER, line->last ? "  " : "│ ");
    if (!text_is_empty(breakpoint)) {
        draw_textf(area, ROLE_ERROR, "if %s", breakpoint);
    } else {
        draw_text(area, ROLE_MUTED, line->skipped ? "disabled" : line->summary);
    }
}

static void draw_flow(Stepper *stepper, Rect box) {
    Rect area = draw_box(box, flow_name(draft_flow(stepper->draft)), stepper->focus == FOCUS_FLOW);
    if (stepper->unsaved) {
        draw_box_note(rect_row(box, box.height - 1), ROLE_WARNING, "not saved");
    }
    rect_cut_right(&area, box.width > NARROWEST_FLOW);
    size_t count = stepper->lines->len;
    stepper->line_height = (int)count * 2 <= area.height ? 2 : 1;
    stepper->first = scroll_to_show(stepper->first, stepper->selected, count,
                                    area.height / stepper->line_height);
    stepper->lines_area = area;
    for (size_t i = stepper->first; i < count; i++) {
        const FlowLine *line = flow_line(stepper->lines, i);
        Rect own = rect_cut_top(&area, stepper->line_height);
        if (line->place) {
            draw_step(stepper, line, own);
        } else {
            own = rect_row(own, own.height - 1);
            draw_textf(own, ROLE_HEADING, " %*s↳ %s", INDENT * line->depth, "", line->name);
        }
        if (i == stepper->selected) {
            draw_highlight(rect_row(own, 0),
                           stepper->focus == FOCUS_FLOW ? ROLE_SELECTED : ROLE_SELECTED_IDLE);
        }
    }
}

static void draw_offer(Rect area) {
    area = rect_centre(area, 48, 13);
    draw_text(rect_cut_top(&area, 2), ROLE_HEADING, "Choose a message to step through this flow");
    for (const MenuItem *item = stepper_inputs; item->label; item++) {
        Rect own = rect_cut_top(&area, 3);
        draw_text(rect_cut_left(&own, 3), ROLE_KEY, item->key);
        draw_text(own, ROLE_STRONG, item->label);
        draw_text(rect_row(own, 1), ROLE_MUTED, item->help);
    }
}

static void draw_no_message(const Stepper *stepper, Rect area) {
    area = draw_box(area, "Message", false);
    const GError *error = stepper->stepping ? stepping_error(stepper->stepping) : NULL;
    if (stepper->problem || error) {
        draw_error(area, stepper->problem ? stepper->problem : error->message,
                   "Select a step and press Enter to change it.");
    } else if (stepper->stepping == NULL) {
        draw_offer(area);
    } else if (stepping_state(stepper->stepping) == STEPPING_ENDED) {
        draw_empty(area, "The source has nothing new", "i tries again, or takes another input.");
    } else {
        draw_loading(area, stepper->sample ? "Opening the steps" : "Asking the source");
    }
}

static void draw_ending(const Stepper *stepper, Rect *area) {
    const GError *error = stepping_error(stepper->stepping);
    const Receipt *receipt = run_receipt(stepping_run(stepper->stepping));
    g_autofree char *summary = receipt_summary(receipt);
    const char *text = error ? error->message : summary;
    Rect lines = rect_cut_bottom(area, MIN(draw_wrapped_height(area->width - 2, text), 3));
    draw_wrapped(rect_inset(lines, 1, 0), error ? ROLE_ERROR : ROLE_STRONG, text);
}

void stepper_draw(void *state, Rect area) {
    Stepper *stepper = state;
    bool ended = stepper->stepping && stepping_state(stepper->stepping) == STEPPING_ENDED;
    stepper_catch_up(stepper);
    draw_status(stepper, rect_cut_top(&area, 1));
    if (ended && stepper->shown) {
        draw_ending(stepper, &area);
    }
    stepper->lines_area = (Rect){0};
    if (!stepper->zoomed || stepper->shown == NULL) {
        draw_flow(stepper,
                  rect_cut_left(&area, CLAMP(area.width / 4, NARROWEST_FLOW, WIDEST_FLOW)));
    }
    if (stepper->shown) {
        panes_draw(&stepper->panes, area, stepper->shown, stepper->sends, stepper->focus);
    } else {
        draw_no_message(stepper, area);
    }
}
