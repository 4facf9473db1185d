/* The flow wizard: a diagram of the flow, and the keys that change it. */
#include "wizard_parts.h"

#include "penstock/flow/saved.h"

enum {
    STASH_PAUSE_MS = 1000,
    PAGE = 10
};

/* The wizard whose flow is in the stepper. */
static Wizard *lender;

const OutlineRow *wizard_row(const Wizard *wizard) {
    return wizard->rows->pdata[wizard->selected];
}

static SampleFlow lend_flow(void *state) {
    const Wizard *wizard = state;
    return (SampleFlow){draft_document(wizard->draft),
                        {.types = step_types, .path = draft_file(wizard->draft)},
                        wizard->session};
}

static void follow_sample(void *state) {
    Wizard *wizard = state;
    const OutlineRow *row = wizard_row(wizard);
    g_autofree char *after = row->kind == OUTLINE_STEP ? place_after(row->place) : NULL;
    sample_pane_follow(&wizard->sample, after ? after : row->place, NULL);
}

static void stash(void *state) {
    g_autoptr(GError) error = NULL;
    if (!draft_stash(((Wizard *)state)->draft, &error)) {
        ui_toast(ROLE_WARNING, "Unsaved changes have no backup: %s", error->message);
    }
}

void wizard_refresh(Wizard *wizard, const char *place) {
    g_autoptr(GPtrArray) before = wizard->rows;
    wizard->rows = flow_outline(draft_document(wizard->draft), step_types);
    wizard->selected = MIN(wizard->selected, wizard->rows->len - 1);
    for (guint i = 0; place && i < wizard->rows->len; i++) {
        const OutlineRow *row = wizard->rows->pdata[i];
        /* Of a gap and the step that follows it, the step. */
        wizard->selected = g_str_equal(row->place, place) ? i : wizard->selected;
    }
    g_autofree char *name =
        draft_file(wizard->draft) ? saved_flow_name(draft_file(wizard->draft)) : NULL;
    screen_set_title(wizard->screen, "%s", name ? name : "New flow");
    screen_after(wizard->screen, STASH_PAUSE_MS, stash);
    follow_sample(wizard);
}

void wizard_change(Wizard *wizard, Json *document, const char *place) {
    draft_change(wizard->draft, document);
    wizard_refresh(wizard, place);
}

static Json *working_copy(const Wizard *wizard) {
    return json_copy(draft_document(wizard->draft));
}

static void applied(void *state, const Json *document) {
    wizard_change(state, json_copy(document), NULL);
}

static void rescued(void *state, const Json *document) {
    draft_change(((Wizard *)state)->draft, json_copy(document));
}

static void sampled(void *state, const Message *sample) {
    sample_pane_set(&((Wizard *)state)->sample, sample);
    follow_sample(state);
}

void wizard_open_form(Wizard *wizard, StepFormSetup setup) {
    setup.session = wizard->session;
    setup.document = setup.document ? setup.document : draft_document(wizard->draft);
    setup.file = draft_file(wizard->draft);
    setup.sample = wizard->sample.source;
    setup.applied = setup.applied ? setup.applied : applied;
    setup.rescued = rescued;
    setup.sampled = sampled;
    setup.state = wizard;
    step_form_open(&setup);
}

void wizard_define_type(void *state, const char *name, Json *entry) {
    Json *document = working_copy(state);
    place_set_type(document, name, entry);
    wizard_change(state, document, NULL);
}

bool flow_wizard_take_back(const Json *document) {
    Screen *stepper = screen_top();
    while (screen_is_dialog(stepper)) {
        stepper = screen_below(stepper);
    }
    /* After a jump, another flow's stepper may be open further up. */
    bool is_own = lender && screen_below(stepper) == lender->screen;
    if (is_own) {
        applied(lender, document);
    }
    return is_own;
}

static bool on_step(void *state) {
    return wizard_row(state)->kind == OUTLINE_STEP;
}

static bool on_gap(void *state) {
    return !on_step(state) && wizard_row(state)->kind != OUTLINE_ERRORS;
}

static bool off_gap(void *state) {
    return !on_gap(state);
}

static bool on_listed_step(void *state) {
    return on_step(state) && place_index(wizard_row(state)->place) >= 0;
}

static void add(void *state) {
    Wizard *wizard = state;
    const OutlineRow *row = wizard_row(wizard);
    g_autofree char *after = on_step(wizard) ? place_after(row->place) : NULL;
    row = row->kind == OUTLINE_ERRORS ? wizard->rows->pdata[wizard->selected + 1] : row;
    guide_add_step(wizard, after ? after : row->place);
}

static void edit(void *state) {
    wizard_open_form(state, (StepFormSetup){.place = wizard_row(state)->place});
}

static void edit_settings(void *state) {
    wizard_open_form(state, (StepFormSetup){.place = ""});
}

static void edit_types(void *state) {
    Wizard *wizard = state;
    type_picker_open(&(TypePicker){.title = "Data types",
                                   .types = json_get(draft_document(wizard->draft), "types"),
                                   .file = draft_file(wizard->draft),
                                   .sample = wizard->sample.here,
                                   .define = wizard_define_type,
                                   .state = wizard});
}

static bool check_json(G_GNUC_UNUSED void *state, const char *text, GError **error) {
    g_autoptr(Json) value = json_parse(text, -1, error);
    if (value && json_integer(json_get(value, "version"), FLOW_VERSION) != FLOW_VERSION) {
        return fail(error, ERROR_USAGE, "the version is %d", FLOW_VERSION);
    }
    return value && (json_type(value) == JSON_OBJECT || fail(error, ERROR_USAGE, "not an object"));
}

static void take_json(void *state, const char *text) {
    Json *document = json_parse(text, -1, NULL);
    if (on_step(state)) {
        Json *step = document;
        document = working_copy(state);
        place_replace(document, wizard_row(state)->place, step);
    }
    wizard_change(state, document, NULL);
}

static void edit_json(void *state) {
    const char *place = on_step(state) ? wizard_row(state)->place : "";
    g_autofree char *text =
        json_print_pretty(place_get(draft_document(((Wizard *)state)->draft), place));
    dialog_prompt(&(Prompt){.title = *place ? place : "The whole flow",
                            .initial = text,
                            .kind = EDITOR_TEXT,
                            .check = check_json,
                            .entered = take_json,
                            .state = state});
}

static void delete_step(void *state) {
    Json *document = working_copy(state);
    g_autofree char *place = g_strdup(wizard_row(state)->place);
    place_remove(document, place);
    wizard_change(state, document, place);
    ui_toast(ROLE_TEXT, "Deleted the step; u brings it back");
}

static void toggle(void *state) {
    Json *document = working_copy(state);
    Json *step = place_get(document, wizard_row(state)->place);
    if (json_type(step) == JSON_OBJECT) {
        step_object_set_enabled(step, !step_object_is_enabled(step));
    }
    wizard_change(state, document, NULL);
}

static void move(Wizard *wizard, int distance) {
    Json *document = working_copy(wizard);
    g_autofree char *place = place_move(document, wizard_row(wizard)->place, distance);
    wizard_change(wizard, document, place);
}

static void move_up(void *state) {
    move(state, -1);
}

static void move_down(void *state) {
    move(state, 1);
}

static void undo(void *state) {
    draft_undo(((Wizard *)state)->draft);
    wizard_refresh(state, NULL);
}

static void redo(void *state) {
    draft_redo(((Wizard *)state)->draft);
    wizard_refresh(state, NULL);
}

static const char *why_not_undo(void *state) {
    return draft_can_undo(((Wizard *)state)->draft) ? NULL : "nothing has been changed";
}

static const char *why_not_redo(void *state) {
    return draft_can_redo(((Wizard *)state)->draft) ? NULL : "nothing has been undone";
}

static void load_sample(void *state) {
    sample_pane_choose(&((Wizard *)state)->sample);
}

static void save(void *state) {
    wizard_save(state, NULL);
}

static void save_as(void *state) {
    wizard_save_as(state, NULL);
}

static const char *why_not_start(void *state) {
    return flow_problems(draft_flow(((Wizard *)state)->draft))->len > 0
               ? "the flow has problems, marked " GLYPH_BAD
               : NULL;
}

static void step(void *state) {
    Wizard *wizard = lender = state;
    stepper_open(wizard->session, draft_document(wizard->draft), draft_file(wizard->draft), NULL,
                 wizard->sample.source);
}

static void run_saved(void *state) {
    const Wizard *wizard = state;
    flow_start_running(wizard->session, draft_document(wizard->draft), draft_file(wizard->draft));
}

/* A run remembers its progress under the flow's name, so that must be settled first. */
static void run(void *state) {
    wizard_save(state, run_saved);
}

static void close_wizard(void *state) {
    screen_close(((Wizard *)state)->screen);
}

static void leave_as_chosen(void *state, int choice) {
    Wizard *wizard = state;
    if (choice == 0) {
        wizard_save(wizard, close_wizard);
    } else {
        wizard->discarded = choice == 2;
        close_wizard(wizard);
    }
}

static void leave(void *state) {
    static const MenuItem items[] = {
        {"Save", "s", NULL, NULL},
        {"Keep as a draft", "k", "Listed in Flows, to go on with later", NULL},
        {"Discard", "d", NULL, NULL},
        {0},
    };
    if (draft_is_changed(((Wizard *)state)->draft)) {
        dialog_menu("The flow has unsaved changes", NULL, items, leave_as_chosen, state);
    } else {
        close_wizard(state);
    }
}

static bool click(Wizard *wizard, const Input *event) {
    for (guint i = 0; i < MIN(wizard->areas->len, wizard->rows->len); i++) {
        if (rect_contains(g_array_index(wizard->areas, Rect, i), event->x, event->y)) {
            bool again = i == wizard->selected;
            wizard->selected = i;
            if (again || on_gap(wizard)) {
                ui_press("Enter");
            }
            return true;
        }
    }
    return false;
}

static bool input(void *state, const Input *event) {
    Wizard *wizard = state;
    wizard->stage = STAGE_NONE;
    if (event->kind == INPUT_SCROLL && wizard->sample.here &&
        viewer_input(wizard->sample.viewer, event)) {
        return true;
    }
    bool used = event->kind == INPUT_CLICK
                    ? click(wizard, event)
                    : input_move(event, &wizard->selected, wizard->rows->len, PAGE);
    if (used) {
        follow_sample(wizard);
    }
    return used;
}

static void resume(void *state) {
    lender = lender == state ? NULL : lender;
}

static const char *unsaved(void *state) {
    return draft_is_changed(((Wizard *)state)->draft)
               ? "A flow is not saved. Its changes will be kept as a draft, in Flows."
               : NULL;
}

static void wizard_free(void *state) {
    Wizard *wizard = state;
    resume(wizard);
    if (wizard->discarded) {
        draft_forget(wizard->draft);
    } else {
        draft_stash(wizard->draft, NULL);
    }
    draft_free(wizard->draft);
    g_ptr_array_unref(wizard->rows);
    g_array_unref(wizard->areas);
    sample_pane_clear(&wizard->sample);
    g_free(wizard->place);
    g_free(wizard->connection);
    g_free(wizard);
}

static const Action actions[] = {
    {"Enter", "edit", "Open the step's form.", edit, .shown = off_gap},
    {"Enter", NULL, "Add a step here.", add, .shown = on_gap},
    {"+ a", "add", "Add a step here, or after this one.", .run = add},
    {"Ctrl-S", "save", "Save the flow.", .run = save},
    {"s", "step", "Try the flow in the stepper, with sends off.", step, .disabled = why_not_start},
    {"r", "run", "Save the flow and run it.", run, .disabled = why_not_start},
    {"m", "sample", "Load a sample message.", .run = load_sample},
    {"D d Del", "delete", "Delete the step.", delete_step, .shown = on_step},
    {"u", "undo", "Take back the last change.", undo, .disabled = why_not_undo},
    {"Space x", "on/off", "Disable or enable the step.", toggle, .shown = on_listed_step},
    {"K Shift-Up", "up", "Move the step up.", move_up, .shown = on_listed_step},
    {"J Shift-Down", "down", "Move the step down.", move_down, .shown = on_listed_step},
    {"o", "settings", "The flow's name, connection and variables.", .run = edit_settings},
    {"t", "types", "Define or change data types.", .run = edit_types},
    {"U Ctrl-R", NULL, "Redo what was undone.", redo, .disabled = why_not_redo},
    {"E", NULL, "Edit the step as JSON; on a +, the whole flow.", .run = edit_json},
    {"S", NULL, "Save under another name.", .run = save_as},
    {"Esc", "back", "Leave, asking what to do with changes.", .run = leave},
    {0},
};

static const ScreenType screen_type = {.actions = actions,
                                       .draw = diagram_draw,
                                       .input = input,
                                       .resume = resume,
                                       .unsaved = unsaved,
                                       .free = wizard_free};

Wizard *wizard_open(Session *session, FlowDraft *draft, const Message *sample) {
    Wizard *wizard = g_new(Wizard, 1);
    *wizard = (Wizard){.draft = draft,
                       .areas = g_array_new(FALSE, TRUE, sizeof(Rect)),
                       .sample = {.flow = lend_flow, .loaded = follow_sample, .state = wizard}};
    wizard->screen = wizard->sample.screen = screen_push(&screen_type, wizard, session);
    wizard->session = screen_session(wizard->screen);
    sample_pane_set(&wizard->sample, sample);
    wizard_refresh(wizard, NULL);
    return wizard;
}
