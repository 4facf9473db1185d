/* How the wizard looks: the flow as cards, or as lines when those would not fit, and beside it the
 * selected step with the sample. */
#include "wizard_parts.h"

enum {
    CARD_HEIGHT = 3,
    WIDEST_CARD = 60,
    INDENT = 4,
    RAIL = 2, /* the column of the line that joins the cards */
    NAME_WIDTH = 13,
    LEAST_WIDTH_FOR_SIDE = 72,
    MOST_NOTE_LINES = 8
};

static const Json *object_of(const Wizard *wizard, const OutlineRow *row) {
    return place_get(draft_document(wizard->draft), row->place);
}

static const FlowProblem *problem_at(const Wizard *wizard, const char *place) {
    const GPtrArray *problems = flow_problems(draft_flow(wizard->draft));
    for (guint i = 0; i < problems->len; i++) {
        const FlowProblem *problem = problems->pdata[i];
        if (g_str_equal(problem->path, place)) {
            return problem;
        }
    }
    return NULL;
}

static void draw_mark(const Wizard *wizard, const OutlineRow *row, Rect *line) {
    const StepType *type = step_object_type(step_types, object_of(wizard, row));
    if (row->skipped) {
        draw_span(line, ROLE_MUTED, GLYPH_OFF " ");
    } else if (problem_at(wizard, row->place)) {
        draw_span(line, ROLE_ERROR, GLYPH_BAD " ");
    } else if (g_str_equal(row->place, "source")) {
        draw_span(line, ROLE_GOOD, GLYPH_ON " ");
    } else if (type && (type->destination || type->removes)) {
        draw_span(line, type->removes ? ROLE_WARNING : ROLE_GOOD, "■ ");
    } else {
        draw_span(line, ROLE_ACCENT, "◆ ");
    }
}

static void draw_summary(const Wizard *wizard, const OutlineRow *row, Rect line) {
    const Json *step = object_of(wizard, row);
    const StepType *type = step_object_type(step_types, step);
    g_autofree char *summary = step_object_summary(draft_document(wizard->draft), type, step);
    draw_span(&line, row->skipped || *summary == '\0' ? ROLE_MUTED : ROLE_TEXT,
              *summary || type == NULL ? summary : type->summary);
    if (json_get_string(step, "output_type")) {
        draw_spanf(&line, ROLE_NAME, " " GLYPH_ARROW " %s", json_get_string(step, "output_type"));
    }
}

/* Returns the line inside. */
static Rect draw_card(Rect area, const char *name, const char *note, bool selected, bool skipped) {
    Rect inside = rect_inset(draw_box(area, name, selected), 1, 0);
    if (!selected && !skipped) {
        draw_text(rect_inset(rect_row(area, 0), RAIL + 1, 0), ROLE_STRONG, name);
    }
    if (note) {
        draw_box_note(area, ROLE_MUTED, note);
    }
    draw_text(rect_inset(rect_row(area, CARD_HEIGHT - 1), RAIL, 0),
              selected ? ROLE_FOCUS : ROLE_BORDER, "┬");
    return inside;
}

static void draw_step(const Wizard *wizard, const OutlineRow *row, Rect area, bool selected) {
    const Json *step = object_of(wizard, row);
    const char *note = step_object_is_enabled(step) ? json_get_string(step, "connection") : "off";
    Rect line = area;
    if (area.height == CARD_HEIGHT) {
        line = draw_card(area, step_object_name(step_types, step), note, selected, row->skipped);
    } else {
        rect_cut_left(&line, RAIL);
    }
    draw_mark(wizard, row, &line);
    if (area.height != CARD_HEIGHT) {
        draw_text(rect_cut_left(
                      &line, MAX(NAME_WIDTH, draw_width(step_object_name(step_types, step)) + 1)),
                  row->skipped ? ROLE_MUTED : ROLE_STRONG, step_object_name(step_types, step));
    }
    draw_summary(wizard, row, line);
}

static void draw_on_error(const Wizard *wizard, const OutlineRow *row, Rect line) {
    bool faulty = problem_at(wizard, row->place) != NULL;
    draw_span(&line, faulty ? ROLE_ERROR : ROLE_WARNING, faulty ? GLYPH_BAD : GLYPH_WARNING);
    draw_span(&line, ROLE_STRONG, " on error  ");
    const Json *settings = object_of(wizard, row);
    g_autoptr(Pairs) values = flow_values_read(flow_on_error_fields, settings);
    if (pairs_get(values, "retries")) {
        draw_spanf(&line, ROLE_TEXT, "%s retries, ", pairs_get(values, "retries"));
    }
    bool has_steps = pairs_get(values, "steps") || json_type(settings) == JSON_ARRAY;
    draw_text(line, ROLE_MUTED, has_steps ? "these steps take it" : "stays at the source");
}

static void draw_row(const Wizard *wizard, const OutlineRow *row, Rect area, bool selected) {
    area.width = MIN(area.width, WIDEST_CARD);
    int rails = row->depth - (row->kind == OUTLINE_BRANCH);
    for (int i = 0; i < rails; i++) {
        Rect indent = rect_cut_left(&area, INDENT);
        rect_cut_left(&indent, RAIL);
        draw_repeat(rect_cut_left(&indent, 1), ROLE_BORDER, "│");
    }
    Rect line = area;
    rect_cut_left(&line, RAIL);
    if (row->kind == OUTLINE_STEP) {
        draw_step(wizard, row, area, selected);
    } else if (row->kind == OUTLINE_ERRORS) {
        draw_on_error(wizard, row, line);
    } else if (row->kind == OUTLINE_BRANCH) {
        draw_span(&line, ROLE_BORDER, "├── ");
        draw_span(&line, ROLE_KEY, "+ ");
        draw_text(line, ROLE_MUTED, row->title);
    } else {
        draw_span(&line, ROLE_KEY, "+ ");
        bool is_source = g_str_equal(row->place, "source");
        draw_text(line, ROLE_MUTED, is_source ? "choose a source" : selected ? "add a step" : "");
    }
    if (selected) {
        draw_text(area, ROLE_KEY, area.height == CARD_HEIGHT ? NULL : GLYPH_POINTER);
        draw_highlight(area.height == CARD_HEIGHT ? rect_inset(area, 1, 1) : area, ROLE_SELECTED);
    }
}

static int height_as_cards(const GPtrArray *rows) {
    int height = 0;
    for (guint i = 0; i < rows->len; i++) {
        height += ((const OutlineRow *)rows->pdata[i])->kind == OUTLINE_STEP ? CARD_HEIGHT : 1;
    }
    return height;
}

static void draw_rows(Wizard *wizard, Rect area) {
    size_t count = wizard->rows->len;
    size_t room = (size_t)MAX(area.height, 1);
    int spare = area.height - height_as_cards(wizard->rows);
    wizard->first = scroll_to_show(wizard->first, wizard->selected, count, area.height);
    g_array_set_size(wizard->areas, 0);
    g_array_set_size(wizard->areas, (guint)count);
    for (size_t i = wizard->first; i < count; i++) {
        const OutlineRow *row = wizard->rows->pdata[i];
        bool has_spare_line = spare > 0 || (spare < 0 && count < room);
        rect_cut_top(&area, row->kind == OUTLINE_ERRORS && has_spare_line);
        Rect own = rect_cut_top(&area, row->kind == OUTLINE_STEP && spare >= 0 ? CARD_HEIGHT : 1);
        g_array_index(wizard->areas, Rect, i) = own;
        draw_row(wizard, row, own, i == wizard->selected);
    }
}

static void draw_state(const Wizard *wizard, Rect area) {
    guint problems = flow_problems(draft_flow(wizard->draft))->len;
    g_autofree char *count = text_plural(problems, "problem");
    bool saved = draft_file(wizard->draft) && !draft_is_changed(wizard->draft);
    g_autofree char *note =
        g_strdup_printf("%s%s%s", problems ? count : "", problems ? " " GLYPH_DOT " " : "",
                        saved ? "saved" : "not saved");
    draw_box_note(area, problems ? ROLE_ERROR : saved ? ROLE_GOOD : ROLE_WARNING, note);
}

/* What most needs saying about the selected row. */
static char *remark(const Wizard *wizard, Role *role) {
    const OutlineRow *row = wizard_row(wizard);
    bool has_own = row->kind == OUTLINE_STEP || row->kind == OUTLINE_ERRORS;
    const FlowProblem *problem = has_own ? problem_at(wizard, row->place) : NULL;
    problem = problem ? problem : problem_at(wizard, "");
    *role = problem ? ROLE_ERROR : ROLE_TEXT;
    if (problem) {
        return g_strdup_printf("%s%s%s", problem->field ? problem->field : "",
                               problem->field ? ": " : "", problem->message);
    }
    if (row->kind == OUTLINE_STEP) {
        const Json *step = object_of(wizard, row);
        const StepType *type = step_object_type(step_types, step);
        const char *description = json_get_string(step, "description");
        return g_strdup(description || type == NULL ? description : type->summary);
    }
    if (row->kind == OUTLINE_BRANCH) {
        return g_strdup("Steps here take what the filter rejects.");
    }
    if (g_str_has_prefix(row->place, "on_error")) {
        return g_strdup("Steps here take a failed message, with its reason in errorMessage.");
    }
    if (!assemble_has_destination(draft_document(wizard->draft))) {
        *role = ROLE_WARNING;
        return g_strdup("Nothing keeps the messages yet. Add a step that sends or writes them.");
    }
    return g_strdup("Enter lists the steps that fit here.");
}

static void draw_side(Wizard *wizard, Rect area) {
    const OutlineRow *row = wizard_row(wizard);
    Role role = ROLE_TEXT;
    g_autofree char *text = remark(wizard, &role);
    int lines = CLAMP(draw_wrapped_height(area.width - 4, text), 3, MOST_NOTE_LINES);
    Rect about = draw_box(rect_cut_top(&area, lines + 2), row->place, false);
    draw_wrapped(rect_inset(about, 1, 0), role, text);
    sample_pane_draw(&wizard->sample, area,
                     row->kind == OUTLINE_STEP ? "The sample, after it" : "The sample, here", "m");
}

static void draw_stages(Stage current, Rect line) {
    static const char *const names[] = {NULL,     "Connection", "Action",
                                        "Fields", "Data type",  "Finish"};
    rect_cut_left(&line, 1);
    for (Stage stage = STAGE_CONNECTION; stage <= STAGE_FINISH; stage++) {
        if (stage < current) {
            draw_spanf(&line, ROLE_GOOD, " " GLYPH_GOOD " %s ", names[stage]);
        } else {
            draw_spanf(&line, stage == current ? ROLE_BUTTON : ROLE_MUTED, " %d %s ", stage,
                       names[stage]);
        }
        draw_span(&line, ROLE_BORDER, stage < STAGE_FINISH ? " " GLYPH_ARROW " " : "");
    }
}

void diagram_draw(void *state, Rect area) {
    Wizard *wizard = state;
    bool guided = wizard->stage != STAGE_NONE && screen_top() != wizard->screen;
    if (guided) {
        draw_stages(wizard->stage, rect_cut_top(&area, 1));
    } else if (area.width >= LEAST_WIDTH_FOR_SIDE) {
        draw_side(wizard,
                  rect_cut_right(&area, MAX(area.width * 2 / 5, area.width - WIDEST_CARD - 4)));
    }
    bool named = draft_file(wizard->draft) || json_get(draft_document(wizard->draft), "name");
    Rect inside = draw_box(area, named ? flow_name(draft_flow(wizard->draft)) : "New flow", false);
    if (!guided) {
        draw_state(wizard, area);
    }
    draw_rows(wizard, rect_inset(inside, 1, 0));
}
