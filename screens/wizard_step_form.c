/* The form of one step, or of the flow's own settings, made from its field table. */
#include "wizard_parts.h"

#include "resource_picker.h"

#include "penstock/steps/resource.h"

enum {
    TYPING_PAUSE_MS = 300,
    SIDE_BY_SIDE_WIDTH = 116,
    LEAST_SAMPLE_HEIGHT = 5
};

static bool names_type(const Field *field) {
    return g_str_has_suffix(field->name, "_type") && field->type == FIELD_TEXT &&
           !g_str_equal(field->name, "content_type");
}

static bool has_input(void *state) {
    return place_index(((StepForm *)state)->place) >= 0;
}

static bool is_changed(StepForm *step) {
    return !json_equal(step_edit_document(step->edit), step->before);
}

DataType *step_form_type(StepForm *step, const char *name) {
    return type_compile(json_get(step_edit_document(step->edit), "types"), name,
                        step_edit_context(step->edit)->path);
}

static void list_known(void *state) {
    StepForm *step = state;
    const char *name = assemble_arriving_type(step_edit_document(step->edit), step->place);
    g_autoptr(DataType) type = has_input(step) ? step_form_type(step, name) : NULL;
    g_clear_pointer(&step->known, g_ptr_array_unref);
    step->known = sample_fields(step->sample.here, type);
}

static SampleFlow lend_flow(void *state) {
    StepForm *step = state;
    return (SampleFlow){step_edit_document(step->edit), *step_edit_context(step->edit),
                        step->session};
}

static void follow_sample(StepForm *step) {
    if (has_input(step)) {
        sample_pane_follow(&step->sample, step->place,
                           pairs_get(step_edit_values(step->edit), "in"));
    }
    list_known(step);
}

static void sample_loaded(void *state) {
    StepForm *step = state;
    follow_sample(step);
    if (step->sampled) {
        step->sampled(step->state, step->sample.source);
    }
}

typedef struct {
    StepForm *step;
    const char *field;
    Handler chosen;
    void *state;
} TypeChoice;

static void define_type(void *state, const char *name, Json *entry) {
    step_edit_set_type(((TypeChoice *)state)->step->edit, name, entry);
}

static void take_type(void *state, const char *name) {
    const TypeChoice *choice = state;
    form_set(choice->step->form, choice->field, name);
    list_known(choice->step);
    if (choice->chosen) {
        choice->chosen(choice->state);
    }
}

void step_form_pick_type(StepForm *step, const char *field, Handler chosen, void *state) {
    TypeChoice *choice = g_memdup2(&(TypeChoice){step, field, chosen, state}, sizeof *choice);
    screen_keep(step->screen, choice, g_free);
    type_picker_open(
        &(TypePicker){.title = "Data type",
                      .none = "No type",
                      .types = json_get(step_edit_document(step->edit), "types"),
                      .file = step_edit_context(step->edit)->path,
                      .sample = g_str_equal(field, "output_type") ? NULL : step->sample.here,
                      .define = define_type,
                      .chosen = take_type,
                      .state = choice});
}

static bool check(void *state, const Field *field, G_GNUC_UNUSED const char *text, GError **error) {
    const FlowProblem *problem = step_edit_problem(((StepForm *)state)->edit, field->name);
    return problem == NULL || fail(error, ERROR_USAGE, "%s", problem->message);
}

static char *preview(void *state, const Field *field, const char *text) {
    StepForm *step = state;
    if (field->type == FIELD_CONNECTION) {
        Session *session = screen_session(step->screen);
        return *text || session == NULL ? NULL : g_strconcat("uses ", session_name(session), NULL);
    }
    char *found = field == step->lookup.field ? lookup_describe(step) : NULL;
    return found ? found : assist_preview(step, field, text);
}

static GStrv complete(void *state, const Field *field, const char *before, size_t *start) {
    return assist_complete(state, field, before, start);
}

static bool can_pick(G_GNUC_UNUSED void *state, const Field *field) {
    return resource_picker_serves(field) || assist_can_edit(field) || names_type(field);
}

static void pick(void *state, Form *form, const Field *field) {
    StepForm *step = state;
    if (assist_can_edit(field)) {
        assist_edit(step, form, field);
    } else if (names_type(field)) {
        step_form_pick_type(step, field->name, NULL, NULL);
    } else {
        lookup_refresh(step);
        resource_picker_open(form, field, screen_session(step->screen));
    }
}

static void typing_paused(void *state) {
    lookup_refresh(state);
}

static void changed(void *state, Form *form, const Field *field) {
    StepForm *step = state;
    step_edit_set_values(step->edit, form_values(form));
    step->lookup.waited_for = false;
    if (field == step->lookup.field || field->type == FIELD_CONNECTION) {
        screen_after(step->screen, TYPING_PAUSE_MS, typing_paused);
    } else if (g_str_equal(field->name, "in")) {
        follow_sample(step);
    }
}

void step_form_finish(StepForm *step) {
    step->settled = true;
    screen_close(step->screen);
    if (is_changed(step)) {
        step->applied(step->state, step_edit_document(step->edit));
    }
}

static void press_apply(void *state, Form *form) {
    StepForm *step = state;
    const FlowProblem *problem = step_edit_problem(step->edit, NULL);
    if (problem == NULL) {
        lookup_then_finish(step);
    } else if (problem->field && fields_find(step_edit_fields(step->edit), problem->field)) {
        form_set_error(form, problem->field, problem->message);
    } else {
        g_autofree char *text = flow_problem_text(problem);
        form_set_error(form, NULL, text);
    }
}

static void leave_as_chosen(void *state, int choice) {
    StepForm *step = state;
    if (choice == 0) {
        step_form_finish(step);
    } else if (choice == 1) {
        step->settled = true;
        screen_close(step->screen);
    }
}

static void leave(void *state) {
    static const MenuItem items[] = {
        {"Keep them", "k", "Even if the step is not finished", NULL},
        {"Discard them", "d", NULL, NULL},
        {"Go on editing", "e", NULL, NULL},
        {0},
    };
    StepForm *step = state;
    if (form_is_changed(step->form)) {
        dialog_menu("Keep your changes?", NULL, items, leave_as_chosen, step);
    } else {
        leave_as_chosen(step, 1);
    }
}

static void load_sample(void *state) {
    sample_pane_choose(&((StepForm *)state)->sample);
}

static void inspect(void *state) {
    lookup_inspect(state);
}

static const char *why_not_inspect(void *state) {
    return lookup_why_not_inspect(state);
}

static bool has_queue(void *state) {
    const Field *field = ((StepForm *)state)->lookup.field;
    return field && field->type == FIELD_QUEUE;
}

static void draw(void *state, Rect area) {
    StepForm *step = state;
    int spare = area.height - form_height(step->form) - 2;
    if (has_input(step) && (area.width >= SIDE_BY_SIDE_WIDTH || spare >= LEAST_SAMPLE_HEIGHT)) {
        Rect pane = area.width >= SIDE_BY_SIDE_WIDTH ? rect_cut_right(&area, area.width / 3)
                                                     : rect_cut_bottom(&area, spare);
        sample_pane_draw(&step->sample, pane, "The sample, as it arrives", "Ctrl-R");
    }
    const StepType *type = step_edit_type(step->edit);
    const char *title = type           ? type->summary
                        : *step->place ? "When a step fails"
                                       : "The flow's settings";
    Rect inside = draw_box(area, title, true);
    if (step->lookup.waited_for) {
        g_autofree char *note = g_strconcat(draw_spinner(), " Ctrl-S skips the check", NULL);
        draw_box_note(area, ROLE_ACCENT, note);
    } else if (step->note) {
        draw_box_note(area, ROLE_MUTED, step->note);
    }
    form_draw(step->form, rect_inset(inside, 1, 0), true);
}

static bool input(void *state, const Input *event) {
    return form_input(((StepForm *)state)->form, event);
}

static const char *unsaved(void *state) {
    const StepForm *step = state;
    return form_is_changed(step->form) ? "A step has changes that are not applied." : NULL;
}

static void step_form_free(void *state) {
    StepForm *step = state;
    if (!step->settled && step->rescued && form_is_changed(step->form)) {
        step->rescued(step->state, step_edit_document(step->edit));
    }
    form_free(step->form);
    step_edit_free(step->edit);
    session_unref(step->session);
    json_free(step->before);
    sample_pane_clear(&step->sample);
    g_ptr_array_unref(step->known);
    lookup_clear(&step->lookup);
    g_free(step->place);
    g_free(step->note);
    g_free(step);
}

static const Action actions[] = {
    {"Esc", "back", "Leave the form, asking what to do with changes.", .run = leave},
    {"Ctrl-T", "inspect", "Inspect the queue, as the form names it now.", inspect, why_not_inspect,
     .shown = has_queue},
    {"Ctrl-R", "sample", "Load a sample message.", load_sample, .shown = has_input},
    {0},
};

static const ScreenType screen_type = {
    .actions = actions, .draw = draw, .input = input, .unsaved = unsaved, .free = step_form_free};

static void make_form(StepForm *step, bool is_new) {
    static const Button adding[] = {{"Add", press_apply, false}, {0}};
    static const Button editing[] = {{"Apply", press_apply, false}, {0}};
    const Field *fields = step_edit_fields(step->edit);
    FormType type = {.fields = fields,
                     .buttons = is_new ? adding : editing,
                     .check = check,
                     .preview = preview,
                     .complete = complete,
                     .can_pick = can_pick,
                     .pick = pick,
                     .changed = changed};
    step->form = form_new(&type, step_edit_values(step->edit), step);
    FIELDS_FOR_EACH (field, fields) {
        if (step->lookup.field == NULL && resource_noun(field->type)) {
            step->lookup.field = field;
        }
    }
    const FlowProblem *problem = is_new ? NULL : step_edit_problem(step->edit, NULL);
    const Field *first = &fields[fields->type == FIELD_CONNECTION];
    form_focus(step->form, first->advanced ? NULL : first->name);
    if (problem) {
        form_focus(step->form, problem->field);
    }
}

void step_form_open(const StepFormSetup *setup) {
    g_autoptr(GError) error = NULL;
    FlowContext context = {step_types, setup->variables, setup->file};
    StepEdit *edit = step_edit_new(setup->document, setup->place, setup->added, &context, &error);
    if (edit == NULL) {
        ui_toast_error(error);
        return;
    }
    StepForm *step = g_new(StepForm, 1);
    *step = (StepForm){
        .session = setup->session ? session_ref(setup->session) : NULL,
        .edit = edit,
        .place = g_strdup(setup->place),
        .note = g_strdup(setup->note),
        .before = json_copy(setup->document),
        .sample = {.flow = lend_flow,
                   .loaded = sample_loaded,
                   .arrived = list_known,
                   .state = step},
        .applied = setup->applied,
        .rescued = setup->rescued,
        .sampled = setup->sampled,
        .state = setup->state,
    };
    make_form(step, setup->added != NULL);
    step->screen = step->sample.screen = screen_push(&screen_type, step, setup->session);
    const StepType *type = step_edit_type(edit);
    screen_set_title(step->screen, "%s",
                     type           ? type->name
                     : *step->place ? "On error"
                                    : "Settings");
    sample_pane_set(&step->sample, setup->sample);
    follow_sample(step);
    lookup_refresh(step);
}
