/* The stepper: its run, its keys and its breakpoints. */
#include "stepper_parts.h"

Flow *stepper_flow(const Stepper *stepper) {
    FlowContext context = {step_types, stepper->variables, draft_file(stepper->draft)};
    return flow_new(draft_document(stepper->draft), &context);
}

void stepper_read_flow(Stepper *stepper) {
    g_autoptr(Flow) flow = stepper_flow(stepper);
    g_free(stepper->problem);
    stepper->problem = flow_first_problem(flow);
    g_clear_pointer(&stepper->lines, g_array_unref);
    stepper->lines = flow_lines_new(draft_document(stepper->draft));
    stepper->selected = MIN(stepper->selected, MAX(stepper->lines->len, 1) - 1);
}

/* Takes the frame. */
static void show(Stepper *stepper, Frame *frame) {
    frame_unref(stepper->shown);
    stepper->shown = frame;
    gssize line = frame ? flow_lines_find(stepper->lines, frame->place) : -1;
    stepper->selected = line < 0 ? stepper->selected : (size_t)line;
    if (stepper->focus == FOCUS_NOTES || frame == NULL) {
        stepper->focus = FOCUS_FLOW;
    }
}

void stepper_catch_up(Stepper *stepper) {
    g_autoptr(Frame) latest = stepper->stepping ? stepping_latest(stepper->stepping) : NULL;
    if (latest != stepper->latest) {
        frame_unref(stepper->latest);
        stepper->latest = frame_ref(latest);
        show(stepper, frame_ref(latest));
    }
}

static void free_stepping(void *stepping) {
    stepping_free(stepping);
}

static void let_go(Stepping **stepping) {
    if (*stepping) {
        task_clean_up(free_stepping, g_steal_pointer(stepping));
    }
}

static void redraw(G_GNUC_UNUSED void *data) {
    ui_redraw();
}

static void send_breakpoints(Stepper *stepper) {
    if (stepper->stepping) {
        stepping_set_breakpoints(stepper->stepping, stepper->breakpoints, stepper->breaks_on_error);
    }
}

/* `replaced` (or NULL) has ended before the new run receives anything. */
static void run_on(Stepper *stepper, const Message *sample, SteppingSetup setup) {
    Message *copy = sample ? message_copy(sample) : NULL;
    message_free(stepper->sample);
    setup.input = stepper->sample = copy;
    setup.session = stepper->session;
    setup.sends = stepper->sends;
    setup.changed = redraw;
    stepper->stepping = stepping_start(stepper_flow(stepper), &setup);
    send_breakpoints(stepper);
    stepper_catch_up(stepper);
}

void stepper_start(Stepper *stepper, const Message *sample, const char *place,
                   const char *position) {
    Stepping *replaced =
        stepper->holder ? g_steal_pointer(&stepper->holder) : g_steal_pointer(&stepper->stepping);
    let_go(&stepper->stepping);
    run_on(stepper, sample,
           (SteppingSetup){.place = place, .position = position, .replaces = replaced});
}

const Message *stepper_origin(const Stepper *stepper) {
    const Message *origin = stepper->shown ? frame_origin(stepper->shown) : NULL;
    return origin ? origin : stepper->sample;
}

void stepper_rerun(Stepper *stepper, const char *place) {
    const Message *origin = stepper_origin(stepper);
    if (stepper->stepping && stepper->sample == NULL && origin) {
        stepper->holder = g_steal_pointer(&stepper->stepping);
        stepping_pause(stepper->holder);
    }
    let_go(&stepper->stepping);
    if (stepper->sends) {
        stepper->sends = false;
        ui_toast(ROLE_WARNING, "Sends are off again: a message is re-run as a rehearsal");
    }
    if (origin) {
        const char *position = stepper->shown ? stepper->shown->position : NULL;
        run_on(stepper, origin, (SteppingSetup){.place = place, .position = position});
    }
    stepper_catch_up(stepper);
}

static bool is_in(const Stepper *stepper, SteppingState state) {
    return stepper->stepping && stepping_state(stepper->stepping) == state;
}

bool stepper_is_paused(const Stepper *stepper) {
    return is_in(stepper, STEPPING_PAUSED);
}

const char *stepper_selected_place(const Stepper *stepper) {
    return stepper->lines->len > 0 ? flow_line(stepper->lines, stepper->selected)->place : NULL;
}

static bool has_input(void *state) {
    return ((Stepper *)state)->stepping != NULL;
}

static bool lacks_input(void *state) {
    return !has_input(state);
}

static bool is_running(void *state) {
    return is_in(state, STEPPING_RUNNING);
}

static bool is_still(void *state) {
    return !is_running(state);
}

static const char *why_no_start(void *state) {
    return ((Stepper *)state)->problem;
}

static const char *why_no_more(void *state) {
    return is_in(state, STEPPING_ENDED)
               ? "the run has ended: r runs it again, i takes another input"
               : why_no_start(state);
}

static const char *why_no_next(void *state) {
    const Stepper *stepper = state;
    return stepper->shown == stepper->latest ? why_no_more(state) : NULL;
}

static void go(Stepper *stepper, Pace pace) {
    if (stepper->stepping == NULL) {
        stepper_choose_input(stepper);
    } else {
        stepping_go(stepper->stepping, pace);
    }
}

static void next(void *state) {
    Stepper *stepper = state;
    if (stepper->shown == stepper->latest) {
        go(stepper, PACE_STEP);
        return;
    }
    Frame *later = stepping_neighbour(stepper->stepping, stepper->shown, 1);
    show(stepper, later ? later : frame_ref(stepper->latest));
}

static const char *why_no_back(void *state) {
    const Stepper *stepper = state;
    g_autoptr(Frame) earlier =
        stepper->shown ? stepping_neighbour(stepper->stepping, stepper->shown, -1) : NULL;
    return earlier                                    ? NULL
           : stepper->shown && stepper->shown->parent ? "earlier steps are no longer kept"
                                                      : "nothing came before this";
}

static void back(void *state) {
    Stepper *stepper = state;
    Frame *earlier = stepping_neighbour(stepper->stepping, stepper->shown, -1);
    if (earlier) {
        show(stepper, earlier);
    }
}

static void go_on(void *state) {
    go(state, PACE_ITEM);
}

static void go_on_through_items(void *state) {
    go(state, PACE_ALL);
}

static void pause_run(void *state) {
    stepping_pause(((Stepper *)state)->stepping);
}

static const char *why_no_rerun(void *state) {
    return stepper_origin(state) ? why_no_start(state) : "there is no message yet";
}

static void rerun(void *state) {
    stepper_rerun(state, NULL);
}

static const char *needs_step(void *state) {
    return stepper_selected_place(state) ? NULL : "select a step first";
}

static void set_breakpoint(void *state, const char *condition) {
    Stepper *stepper = state;
    pairs_set(stepper->breakpoints, stepper_selected_place(stepper), condition);
    send_breakpoints(stepper);
}

static const char *selected_breakpoint(const Stepper *stepper) {
    return pairs_get(stepper->breakpoints, stepper_selected_place(stepper));
}

static void switch_breakpoint(void *state) {
    set_breakpoint(state, selected_breakpoint(state) ? NULL : "");
}

static bool check_condition(void *state, const char *text, GError **error) {
    g_autoptr(Flow) flow = stepper_flow(state);
    const Pairs *variables = flow_source(flow) ? step_variables(flow_source(flow)) : NULL;
    g_autoptr(Condition) condition = *text ? condition_compile(text, variables, error) : NULL;
    return condition || *text == '\0';
}

static void ask_condition(void *state) {
    dialog_prompt(&(Prompt){.title = "Pause before this step when",
                            .text = "A condition on the message that is about to enter it.",
                            .initial = selected_breakpoint(state),
                            .placeholder = "$.amount > 100 || lineNumber == 5000",
                            .check = check_condition,
                            .entered = set_breakpoint,
                            .state = state});
}

static void switch_break_on_error(void *state) {
    Stepper *stepper = state;
    stepper->breaks_on_error = !stepper->breaks_on_error;
    send_breakpoints(stepper);
    ui_toast(ROLE_TEXT, "Continuing now %s an error",
             stepper->breaks_on_error ? "pauses at" : "goes past");
}

static bool has_group(void *state) {
    return ((Stepper *)state)->apply != NULL;
}

static void apply_to_group(void *state) {
    Stepper *stepper = state;
    stepper->apply(stepper->apply_state, draft_document(stepper->draft));
}

static bool is_unsaved(void *state) {
    return ((Stepper *)state)->unsaved;
}

static const char *why_no_undo(void *state) {
    return ((Stepper *)state)->changes > 0 ? NULL : "no step has been changed here";
}

static const char *needs_frame(void *state) {
    return ((Stepper *)state)->shown ? NULL : "there is no message yet";
}

static void move_focus(void *state) {
    Stepper *stepper = state;
    bool to_notes = stepper->focus == FOCUS_MESSAGE && frame_has_notes(stepper->shown);
    stepper->focus = to_notes                       ? FOCUS_NOTES
                     : stepper->focus == FOCUS_FLOW ? FOCUS_MESSAGE
                                                    : FOCUS_FLOW;
}

static void zoom(void *state) {
    ((Stepper *)state)->zoomed ^= true;
}

static const Action actions[] = {
    {"t", "type", "Type or paste a message.", stepper_type_input, why_no_start,
     .shown = lacks_input},
    {"s", "saved", "Use a test case, or an exported message.", stepper_saved_input, why_no_start,
     .shown = lacks_input},
    {"l", "live", "Take an item from the flow's source.", stepper_live_input, why_no_start,
     .shown = lacks_input},
    {"f", "file", "Use a local file, as if it had been collected.", stepper_file_input,
     why_no_start, .shown = lacks_input},
    {"n", "next", "Run the next step.", next, .disabled = why_no_next},
    {"p", "back", "Look back at the step before. Nothing is undone.", back, why_no_back,
     .shown = has_input},
    {"c", "continue", "Run to a breakpoint, an error, or the end of this item.", go_on,
     .disabled = why_no_more},
    {"Space", "pause", "Pause after the step that is running.", pause_run, .shown = is_running},
    {"b", "break", "Set or clear a breakpoint before the selected step.", switch_breakpoint,
     .disabled = needs_step},
    {"A", "apply", "Run the messages that this one was picked from through the flow.",
     apply_to_group, why_no_start, .shown = has_group},
    {"e", "edit", "Change the message's body, and go on with that.", stepper_edit_body,
     stepper_why_no_edit, .shown = has_input},
    {"Enter", "change step", "Change the selected step, and run the same message again.",
     stepper_change_step, .disabled = needs_step},
    {"Ctrl-S", "save", "Save the changed flow.", stepper_save, .shown = is_unsaved},
    {"a +", "add step", "Add a step after the selected one.", stepper_add_step,
     .disabled = needs_step},
    {"r", "re-run", "Rehearse the same message from the start.", rerun, why_no_rerun,
     .shown = has_input},
    {"i", "input", "Choose another input, and release a live one.", stepper_choose_input,
     why_no_start, .shown = has_input},
    {"S", "sends", "Turn real sends, writes and deletes on or off.", stepper_switch_sends,
     why_no_start, .shown = is_still},
    {"T", "save test", "Save this input and its outputs as a case for 'penstock flow test'.",
     stepper_save_case, why_no_rerun, .shown = has_input},
    {"B", "break if", "Set a breakpoint with a condition.", ask_condition, .disabled = needs_step},
    {"x", NULL, "Choose whether continuing pauses at an error.", .run = switch_break_on_error},
    {"C", NULL, "Continue through further items too, until a breakpoint or an error.",
     go_on_through_items, .disabled = why_no_more},
    {"h", NULL, "Change the message's headers, and go on with those.", stepper_edit_headers,
     stepper_why_no_edit, .shown = has_input},
    {"u", NULL, "Undo the last change to the flow.", stepper_undo, .disabled = why_no_undo},
    {"Tab", NULL, "Move between the panes, to scroll and search.", move_focus,
     .disabled = needs_frame},
    {"z", NULL, "Hide or show the flow, for a wider message.", zoom, .disabled = needs_frame},
    {0},
};

static bool select_line(Stepper *stepper, const Input *event) {
    if (event->kind == INPUT_CLICK) {
        size_t line = stepper->first +
                      (size_t)((event->y - stepper->lines_area.y) / MAX(stepper->line_height, 1));
        stepper->selected = line < stepper->lines->len ? line : stepper->selected;
        stepper->focus = FOCUS_FLOW;
        return true;
    }
    return input_move(event, &stepper->selected, stepper->lines->len, 1);
}

static bool input(void *state, const Input *event) {
    Stepper *stepper = state;
    stepper_catch_up(stepper);
    bool for_flow = input_is_mouse(event)
                        ? rect_contains(stepper->lines_area, event->x, event->y)
                        : stepper->focus == FOCUS_FLOW && !input_is(event, "PgUp PgDn");
    if (for_flow && (stepper->shown == NULL || !stepper->zoomed)) {
        return select_line(stepper, event);
    }
    return stepper->shown && panes_input(&stepper->panes, event, stepper->focus);
}

static const char *unsaved(void *state) {
    const Stepper *stepper = state;
    const Frame *frame = stepper->latest;
    if (stepper->sends && frame && frame->parent && frame->kind != FRAME_SETTLED) {
        return "Sends are on, and this item is part of the way through: what was sent stays sent.";
    }
    return stepper->unsaved ? "The changes to the flow are not saved." : NULL;
}

static void stepper_free(void *state) {
    Stepper *stepper = state;
    panes_clear(&stepper->panes);
    frame_unref(stepper->shown);
    frame_unref(stepper->latest);
    message_free(stepper->sample);
    let_go(&stepper->stepping);
    let_go(&stepper->holder);
    draft_free(stepper->draft);
    session_unref(stepper->session);
    pairs_free(stepper->variables);
    pairs_free(stepper->breakpoints);
    g_array_unref(stepper->lines);
    g_free(stepper->problem);
    g_free(stepper->changed_place);
    g_free(stepper);
}

static const ScreenType stepper_screen = {.title = "Stepper",
                                          .actions = actions,
                                          .draw = stepper_draw,
                                          .input = input,
                                          .unsaved = unsaved,
                                          .free = stepper_free};

static FlowDraft *open_draft(const StepperSetup *setup, GError **error) {
    FlowDraft *draft = setup->path ? draft_open(setup->path, step_types, error) : NULL;
    if (draft && setup->document) {
        draft_change(draft, json_copy(setup->document));
    }
    return draft || setup->document == NULL ? draft : draft_new(setup->document, step_types);
}

void stepper_open_with(const StepperSetup *setup) {
    g_autoptr(GError) error = NULL;
    FlowDraft *draft = open_draft(setup, &error);
    if (draft == NULL) {
        dialog_error("Cannot step this flow", error);
        return;
    }
    Stepper *stepper = g_new(Stepper, 1);
    *stepper = (Stepper){.session = setup->session ? session_ref(setup->session) : NULL,
                         .draft = draft,
                         .variables = pairs_copy(setup->variables),
                         .breakpoints = pairs_new(),
                         .breaks_on_error = true,
                         .apply = setup->apply,
                         .apply_state = setup->state};
    panes_init(&stepper->panes);
    stepper_read_flow(stepper);
    g_autoptr(Session) shown = flow_shown_session(draft_document(draft), setup->session);
    stepper->screen = screen_push(&stepper_screen, stepper, shown);
    if (setup->sample && stepper->problem == NULL) {
        stepper_begin(stepper, setup->sample, setup->place, setup->position);
    }
}

void stepper_open(Session *session, const Json *document, const char *path, const Pairs *variables,
                  const Message *sample) {
    stepper_open_with(&(StepperSetup){.session = session,
                                      .document = document,
                                      .path = path,
                                      .variables = variables,
                                      .sample = sample});
}
