/* Where the stepper's message comes from, and whether anything is really sent. */
#include "resource_picker.h"
#include "stepper_parts.h"

#include "penstock/aws/config.h"
#include "penstock/flow/cases.h"
#include "penstock/steps/assemble.h"
#include "penstock/steps/receive_cost.h"
#include "penstock/steps/sample.h"
#include "penstock/steps/sample_export.h"

/* A start that waits to learn, and then to have accepted, what receiving costs. */
typedef struct {
    Stepper *stepper; /* for the UI thread alone */
    Flow *flow;
    Session *session;
    Message *sample;
    char *place;
    char *position;
    bool sends;
    GPtrArray *costs;
} Start;

static void start_free(void *data) {
    Start *start = data;
    flow_free(start->flow);
    session_unref(start->session);
    message_free(start->sample);
    g_free(start->place);
    g_free(start->position);
    g_clear_pointer(&start->costs, g_ptr_array_unref);
    g_free(start);
}

static void proceed(void *data) {
    const Start *start = data;
    start->stepper->sends = start->sends;
    stepper_start(start->stepper, start->sample, start->place, start->position);
}

static bool weigh(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Start *start = data;
    start->costs =
        flow_receive_costs(start->flow, start->session, start->sample == NULL, cancellable, error);
    return start->costs != NULL;
}

static void weighed(G_GNUC_UNUSED void *state, void *data, const GError *error) {
    Start *start = data;
    if (error) {
        dialog_error("Cannot reach the queue", error);
        return;
    }
    if (start->costs->len == 0) {
        proceed(start);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < start->costs->len; i++) {
        g_string_append_printf(text, "%s\n\n", ((ReceiveCost *)start->costs->pdata[i])->text);
    }
    g_string_append(text, start->sends ? "Sends are on: a delivered message leaves its queue."
                                       : "A message stays held while you step, and is released "
                                         "when you leave.");
    Start *kept = g_memdup2(start, sizeof *start);
    *start = (Start){0};
    screen_keep(dialog_confirm("Receive a live message?", text->str, "Receive", proceed, kept),
                kept, start_free);
}

static const TaskType weigh_task = {.work = weigh, .done = weighed, .free = start_free};

static void begin(Stepper *stepper, const Message *sample, const char *place, const char *position,
                  bool sends) {
    Start start = {.stepper = stepper,
                   .flow = stepper_flow(stepper),
                   .session = stepper->session ? session_ref(stepper->session) : NULL,
                   .sample = sample ? message_copy(sample) : NULL,
                   .place = g_strdup(place),
                   .position = g_strdup(position),
                   .sends = sends};
    Start *owned = g_memdup2(&start, sizeof start);
    if (flow_receives(start.flow, sample == NULL)) {
        task_start(stepper->screen, &weigh_task, owned);
    } else {
        task_cancel(stepper->screen, &weigh_task);
        proceed(owned);
        start_free(owned);
    }
}

void stepper_begin(Stepper *stepper, const Message *sample, const char *place,
                   const char *position) {
    begin(stepper, sample, place, position, stepper->sends);
}

static void take_text(void *state, const char *text) {
    g_autoptr(Message) sample = sample_from_text(text);
    stepper_begin(state, sample, NULL, NULL);
}

void stepper_type_input(void *state) {
    dialog_prompt(&(Prompt){.title = "The message's body",
                            .placeholder = "{\"id\": 1, \"amount\": 19.90}",
                            .kind = EDITOR_TEXT,
                            .entered = take_text,
                            .state = state});
}

void stepper_live_input(void *state) {
    const Json *source = json_get(draft_document(((Stepper *)state)->draft), "source");
    if (text_equal(json_get_string(source, "path"), "-")) {
        ui_toast(ROLE_WARNING, "Standard input is the terminal here: choose a file instead");
    } else {
        stepper_begin(state, NULL, NULL, NULL);
    }
}

typedef struct {
    char *path;
    char *case_name;
    Message *(*read)(const char *path, GCancellable *cancellable, GError **error);
    Message *sample;
} Loading;

static void loading_free(void *data) {
    Loading *loading = data;
    g_free(loading->path);
    g_free(loading->case_name);
    message_free(loading->sample);
    g_free(loading);
}

static bool load(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Loading *loading = data;
    loading->sample = loading->read ? loading->read(loading->path, cancellable, error)
                                    : flow_case_input(loading->path, loading->case_name, error);
    return loading->sample != NULL;
}

static void loaded(void *state, void *data, const GError *error) {
    if (error) {
        dialog_error("Cannot use that as the input", error);
    } else {
        stepper_begin(state, ((Loading *)data)->sample, NULL, NULL);
    }
}

static const TaskType load_task = {.work = load, .done = loaded, .free = loading_free};

static void start_loading(Stepper *stepper, Loading loading) {
    task_start(stepper->screen, &load_task, g_memdup2(&loading, sizeof loading));
}

static bool check_path(G_GNUC_UNUSED void *state, const char *text, GError **error) {
    g_autofree char *path = aws_config_path(text);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           fail(error, ERROR_MISSING, "there is no such file");
}

static void ask_path(Stepper *stepper, const char *title, const char *text, TextHandler entered) {
    dialog_prompt(&(Prompt){.title = title,
                            .text = text,
                            .complete = complete_path,
                            .check = check_path,
                            .entered = entered,
                            .state = stepper});
}

static Message *collect_file(const char *path, GCancellable *cancellable, GError **error) {
    g_autoptr(Json) document = assemble_from_file(path);
    return sample_fetch(&(SampleFlow){.document = document, .context.types = step_types},
                        cancellable, error);
}

static void take_file(void *state, const char *text) {
    start_loading(state, (Loading){.path = aws_config_path(text), .read = collect_file});
}

void stepper_file_input(void *state) {
    ask_path(state, "A local file", "It goes in whole, as if the source had collected it.",
             take_file);
}

static void take_export(void *state, const char *text) {
    start_loading(state, (Loading){.path = aws_config_path(text), .read = sample_from_export});
}

static void ask_export(Stepper *stepper) {
    ask_path(stepper, "A saved message",
             "A file that was saved or exported from a queue. Its first message is used.",
             take_export);
}

#define FROM_EXPORT "An exported message" GLYPH_MORE

static void take_saved(void *state, const char *name, G_GNUC_UNUSED bool listed) {
    Stepper *stepper = state;
    if (g_str_equal(name, FROM_EXPORT)) {
        ask_export(stepper);
    } else {
        start_loading(stepper, (Loading){.path = g_strdup(draft_file(stepper->draft)),
                                         .case_name = g_strdup(name)});
    }
}

static Pairs *list_saved(void *path, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    Pairs *items = flow_cases_list(path, error);
    if (items) {
        pairs_add(items, FROM_EXPORT, "From a file");
    }
    return items;
}

void stepper_saved_input(void *state) {
    const char *path = draft_file(((Stepper *)state)->draft);
    g_autofree char *cases = path ? flow_cases_path(path) : NULL;
    if (cases == NULL || !g_file_test(cases, G_FILE_TEST_EXISTS)) {
        ask_export(state);
        return;
    }
    picker_open(&(PickerSetup){.title = "A saved message",
                               .load = list_saved,
                               .data = g_strdup(path),
                               .free = g_free,
                               .chosen = take_saved,
                               .state = state});
}

const MenuItem stepper_inputs[] = {
    {"Type a message", "t", "Or paste one.", NULL},
    {"A saved message", "s", "A test case, or one exported from a queue.", NULL},
    {"A live message", "l", "The source's next item. It stays there.", NULL},
    {"A local file", "f", "As if the source had collected it.", NULL},
    {0},
};

static void input_chosen(void *state, int index) {
    static const Handler handlers[] = {stepper_type_input, stepper_saved_input, stepper_live_input,
                                       stepper_file_input};
    handlers[index](state);
}

void stepper_choose_input(void *state) {
    dialog_menu("Choose the input", NULL, stepper_inputs, input_chosen, state);
}

bool stepper_is_preparing(const Stepper *stepper) {
    return task_is_running(stepper->screen, &weigh_task) ||
           task_is_running(stepper->screen, &load_task);
}

static void turn_sends_on(void *state) {
    Stepper *stepper = state;
    if (stepper->stepping == NULL) {
        stepper->sends = true;
        return;
    }
    /* A copy of a live message would be sent and its original kept, so the source is asked again.
     */
    bool live = stepper->sample == NULL || stepper->holder;
    begin(stepper, live ? NULL : stepper_origin(stepper), NULL, NULL, true);
}

void stepper_switch_sends(void *state) {
    Stepper *stepper = state;
    if (stepper->sends) {
        stepper_rerun(stepper, NULL);
        return;
    }
    const char *then =
        stepper->stepping == NULL ? ""
        : stepper->sample == NULL || stepper->holder
            ? " The held item is released, and the source's next one is taken: it may be another."
            : " This message starts again. It is a copy, so its original stays where it is.";
    g_autofree char *text = g_strconcat("Steps will really send, write and delete.", then, NULL);
    dialog_confirm_name("Turn sends on?", text, "send", turn_sends_on, stepper);
}
