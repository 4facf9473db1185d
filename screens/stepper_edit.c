/* Changing the paused message or the flow, and keeping the flow or a test case. */
#include "stepper_parts.h"
#include "wizard_parts.h"

#include "penstock/flow/cases.h"
#include "penstock/flow/saved.h"

enum {
    LARGEST_EDITED = 1024 * 1024
};

const char *stepper_why_no_edit(void *state) {
    const Stepper *stepper = state;
    if (stepper->shown != stepper->latest) {
        return "only the latest step's message can change: r starts again";
    }
    bool goes_on = stepper_is_paused(stepper) && stepper->latest && frame_onward(stepper->latest);
    return goes_on ? NULL : "no message goes on from here: r starts again";
}

static Message *onward_message(const Stepper *stepper) {
    return frame_onward(stepper->latest)->message;
}

static Json *parse_object(const char *text, GError **error) {
    g_autoptr(Json) value = json_parse(text, -1, error);
    if (value && json_type(value) != JSON_OBJECT) {
        fail(error, ERROR_INVALID, "headers are an object, such as {\"tenant\": \"shop\"}");
        return NULL;
    }
    return g_steal_pointer(&value);
}

static bool check_headers(G_GNUC_UNUSED void *state, const char *text, GError **error) {
    g_autoptr(Json) headers = parse_object(text, error);
    return headers != NULL;
}

static bool check_record(G_GNUC_UNUSED void *state, const char *text, GError **error) {
    g_autoptr(Json) record = json_parse(text, -1, error);
    return record != NULL;
}

static void take_record(void *state, const char *text) {
    stepping_edit(((Stepper *)state)->stepping, body_new_record(json_parse(text, -1, NULL)), NULL);
}

static void take_bytes(void *state, const char *text) {
    stepping_edit(((Stepper *)state)->stepping, body_new_bytes(bytes_take_text(g_strdup(text))),
                  NULL);
}

static void take_headers(void *state, const char *text) {
    stepping_edit(((Stepper *)state)->stepping, NULL, parse_object(text, NULL));
}

/* Bytes are edited as they are, since indenting them would change what is sent. */
static char *editable_text(Body *body) {
    if (body_is_stream(body) || body_size(body) > LARGEST_EDITED) {
        return NULL;
    }
    if (body_is_record(body)) {
        return json_print_pretty(body_record(body, NULL, NULL));
    }
    gsize size = 0;
    const char *data = g_bytes_get_data(body_bytes(body, NULL, NULL), &size);
    return size == 0                               ? g_strdup("")
           : g_utf8_validate_len(data, size, NULL) ? g_strndup(data, size)
                                                   : NULL;
}

void stepper_edit_body(void *state) {
    Body *body = message_body(onward_message(state));
    g_autofree char *text = editable_text(body);
    if (text == NULL) {
        ui_toast(ROLE_WARNING,
                 "A file, binary data or over 1 MiB cannot be edited; its records can");
        return;
    }
    bool record = body_is_record(body);
    dialog_prompt(&(Prompt){.title = record ? "Edit the record" : "Edit the body",
                            .initial = text,
                            .kind = EDITOR_TEXT,
                            .check = record ? check_record : NULL,
                            .entered = record ? take_record : take_bytes,
                            .state = state});
}

void stepper_edit_headers(void *state) {
    g_autoptr(Json) headers = message_headers(onward_message(state));
    g_autofree char *text = json_print_pretty(headers);
    dialog_prompt(&(Prompt){.title = "Edit the headers",
                            .initial = text,
                            .kind = EDITOR_TEXT,
                            .check = check_headers,
                            .entered = take_headers,
                            .state = state});
}

/* Breakpoints are known by place, and places shift when a step comes or goes. */
static void follow_change(Stepper *stepper, const char *place) {
    guint count = stepper->lines->len;
    stepper_read_flow(stepper);
    if (stepper->lines->len != count) {
        pairs_free(stepper->breakpoints);
        stepper->breakpoints = pairs_new();
    }
    gssize line = flow_lines_find(stepper->lines, place);
    stepper->selected = line < 0 ? stepper->selected : (size_t)line;
    stepper->unsaved =
        !flow_wizard_take_back(draft_document(stepper->draft)) && draft_is_changed(stepper->draft);
    stepper_rerun(stepper, place);
}

static void step_changed(void *state, const Json *document) {
    Stepper *stepper = state;
    draft_change(stepper->draft, json_copy(document));
    stepper->changes++;
    follow_change(stepper, stepper->changed_place);
}

void stepper_undo(void *state) {
    Stepper *stepper = state;
    draft_undo(stepper->draft);
    stepper->changes--;
    follow_change(stepper, stepper->changed_place);
}

static void open_form(Stepper *stepper, const Json *added) {
    step_form_open(&(StepFormSetup){.session = stepper->session,
                                    .document = draft_document(stepper->draft),
                                    .file = draft_file(stepper->draft),
                                    .place = stepper->changed_place,
                                    .added = added,
                                    .variables = stepper->variables,
                                    .sample = stepper_origin(stepper),
                                    .applied = step_changed,
                                    .note = stepper_origin(stepper) ? "then it runs again" : NULL,
                                    .state = stepper});
}

void stepper_change_step(void *state) {
    Stepper *stepper = state;
    g_free(stepper->changed_place);
    stepper->changed_place = g_strdup(stepper_selected_place(stepper));
    open_form(stepper, NULL);
}

static void type_chosen(void *state, const char *name, G_GNUC_UNUSED bool listed) {
    g_autoptr(Json) step = assemble_step(name);
    open_form(state, step);
}

void stepper_add_step(void *state) {
    Stepper *stepper = state;
    g_free(stepper->changed_place);
    stepper->changed_place = place_after(stepper_selected_place(stepper));
    g_autoptr(Pairs) items = pairs_new();
    for (const StepType *const *type = step_types; *type; type++) {
        if (assemble_fits(draft_document(stepper->draft), stepper->changed_place, *type)) {
            pairs_add(items, (*type)->name, (*type)->summary);
        }
    }
    picker_open(&(PickerSetup){
        .title = "Add a step", .items = items, .chosen = type_chosen, .state = stepper});
}

static void report_saving(Stepper *stepper, const GError *error) {
    if (error) {
        dialog_error("The flow is not saved", error);
        return;
    }
    stepper->unsaved = false;
    g_autofree char *name = saved_flow_name(draft_file(stepper->draft));
    ui_toast(ROLE_GOOD, "Saved %s", name);
}

static void save_as(void *state, const char *name) {
    g_autoptr(GError) error = NULL;
    draft_save_as(((Stepper *)state)->draft, name, &error);
    report_saving(state, error);
}

void stepper_save(void *state) {
    Stepper *stepper = state;
    g_autoptr(GError) error = NULL;
    if (draft_file(stepper->draft) &&
        (draft_save(stepper->draft, false, &error) || !error_is(error, ERROR_CONFLICT))) {
        report_saving(stepper, error);
        return;
    }
    g_autofree char *name = saved_flow_suggest_name(draft_document(stepper->draft), step_types);
    flow_name_prompt("Save the flow as", error ? error->message : "A name, or a file's path.", name,
                     save_as, stepper);
}

typedef struct {
    CaseFlow flow;
    Json *document;
    char *path;
    Pairs *variables;
    char *name;
    Message *input;
    gint64 outputs;
} Recording;

static void recording_free(void *data) {
    Recording *recording = data;
    session_unref(recording->flow.session);
    json_free(recording->document);
    g_free(recording->path);
    pairs_free(recording->variables);
    g_free(recording->name);
    message_free(recording->input);
    g_free(recording);
}

static bool record(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                   GError **error) {
    Recording *recording = data;
    recording->outputs =
        flow_case_save(&recording->flow, recording->name, recording->input, cancellable, error);
    return recording->outputs >= 0;
}

static void recorded(G_GNUC_UNUSED void *state, void *data, const GError *error) {
    const Recording *recording = data;
    if (error) {
        dialog_error("The case is not saved", error);
        return;
    }
    g_autofree char *count = text_plural(recording->outputs, "output");
    ui_toast(ROLE_GOOD, "Saved the case %s, with %s", recording->name, count);
}

static const TaskType record_task = {.work = record, .done = recorded, .free = recording_free};

static void case_named(void *state, const char *name) {
    Stepper *stepper = state;
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){.document = json_copy(draft_document(stepper->draft)),
                             .path = g_strdup(draft_file(stepper->draft)),
                             .variables = pairs_copy(stepper->variables),
                             .name = g_strdup(name),
                             .input = message_copy(stepper_origin(stepper))};
    recording->flow = (CaseFlow){recording->document,
                                 {step_types, recording->variables, recording->path},
                                 stepper->session ? session_ref(stepper->session) : NULL};
    task_start(stepper->screen, &record_task, recording);
}

static bool check_case_name(G_GNUC_UNUSED void *state, const char *name, GError **error) {
    return *name != '\0' || fail(error, ERROR_USAGE, "a case needs a name");
}

void stepper_save_case(void *state) {
    Stepper *stepper = state;
    if (draft_file(stepper->draft) == NULL) {
        ui_toast(ROLE_WARNING, "Save the flow first: its cases are kept beside its file");
        return;
    }
    dialog_prompt(&(Prompt){.title = "Save as a test case",
                            .text =
                                "The input is rehearsed once more, and kept with its outputs "
                                "for 'penstock flow test'. A case of the same name is replaced.",
                            .placeholder = "order without a currency",
                            .check = check_case_name,
                            .entered = case_named,
                            .state = stepper});
}
