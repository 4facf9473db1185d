/* The way from a key press to a running job: form, checks, question. */
#include "change.h"
#include "queue_jobs.h"
#include "resource_picker.h"
#include "stepper.h"

#include "penstock/aws/config.h"
#include "penstock/flow/saved.h"
#include "penstock/steps/sqs_headers.h"

typedef struct {
    Screen *screen;
    JobRequest request; /* owns its texts and its list; the peek is that of a screen below */
    Form *form;         /* while it is open */
    Button buttons[3];
    char *verb;
    bool as_flow;
    QueueJob *job; /* prepared, and waiting for an answer */
} Asking;

static void run(void *state) {
    Asking *asking = state;
    job_screen_open(g_steal_pointer(&asking->job));
}

static void apply_flow(void *state, const Json *document) {
    const Asking *asking = state;
    JobRequest request = asking->request;
    request.kind = QUEUE_APPLY;
    request.flow = document;
    job_ask(asking->screen, &request);
}

static void open_flow(Asking *asking) {
    const GPtrArray *messages = asking->request.messages;
    g_autoptr(Json) document = queue_job_document(asking->job);
    g_autoptr(Message) sample = messages ? sqs_to_flow_message(messages->pdata[0], true) : NULL;
    Session *session = screen_session(asking->screen);
    if (asking->request.to_stepper) {
        stepper_open_with(&(StepperSetup){.session = session,
                                          .document = document,
                                          .sample = sample,
                                          .apply = messages ? apply_flow : NULL,
                                          .state = asking});
    } else {
        flow_wizard_open_document(session, document, sample);
    }
}

static void release_peek(void *peek) {
    peek_release(peek);
    peek_unref(peek);
}

static void choose_holding(void *state, int index) {
    Asking *asking = state;
    if (index == 1) {
        task_clean_up(release_peek, peek_ref(asking->request.peek));
    }
    open_flow(asking);
}

static void ask_about_holding(Asking *asking) {
    static const MenuItem items[] = {
        {"Keep holding them", "h", "Save the flow, come back, and apply it with A.", NULL},
        {"Release them", "r", "So that the flow can receive them when you run it.", NULL},
        {0},
    };
    dialog_menu("Open as a flow", "A flow that polls this queue cannot see the messages held here.",
                items, choose_holding, asking);
}

static void proceed(Asking *asking) {
    const QueueJobPlan *plan = queue_job_plan(asking->job);
    Peek *peek = asking->request.peek;
    if (asking->as_flow && peek && !asking->request.to_stepper && peek_status(peek).held > 0) {
        ask_about_holding(asking);
    } else if (asking->as_flow) {
        open_flow(asking);
    } else if (plan->notice || plan->question) {
        g_autofree char *text =
            g_strconcat(plan->notice ? plan->notice : "",
                        plan->notice && plan->question ? "\n\n" : "", plan->question, NULL);
        dialog_confirm(plan->title, text, asking->verb, run, asking);
    } else {
        run(asking);
    }
}

typedef struct {
    Asking *asking; /* for `done` alone */
    QueueJob *job;
} Preparation;

static bool prepare(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                    GError **error) {
    return queue_job_prepare(((Preparation *)data)->job, cancellable, error);
}

static void refuse(const Asking *asking, const GError *error) {
    if (asking->form) {
        form_set_error(asking->form, NULL, error->message);
    } else {
        dialog_error(asking->verb, error);
    }
}

static void prepared(G_GNUC_UNUSED void *state, void *data, const GError *error) {
    Preparation *preparation = data;
    Asking *asking = preparation->asking;
    if (error) {
        refuse(asking, error);
        return;
    }
    asking->job = g_steal_pointer(&preparation->job);
    g_clear_pointer(&asking->form, form_close);
    proceed(asking);
}

static void preparation_free(void *data) {
    job_free_later(((Preparation *)data)->job);
    g_free(data);
}

static const TaskType prepare_task = {.work = prepare, .done = prepared, .free = preparation_free};

static void submit(Asking *asking, bool as_flow) {
    const JobRequest *request = &asking->request;
    g_autoptr(Pairs) values = asking->form ? form_shown_values(asking->form) : pairs_new();
    g_autofree char *file =
        pairs_get(values, "file") ? aws_config_path(pairs_get(values, "file")) : NULL;
    if (text_equal(file, "-")) {
        form_set_error(asking->form, "file", "the screens have the terminal, so name a file");
        return;
    }
    pairs_set(values, "file", file);
    pairs_set(values, "as_flow", as_flow ? "true" : NULL);
    asking->as_flow = as_flow;
    g_autoptr(GError) error = NULL;
    QueueJob *job = queue_job_new(request->kind, screen_session(asking->screen), request->queue,
                                  values, &error);
    if (job == NULL) {
        refuse(asking, error);
        return;
    }
    if (request->flow) {
        queue_job_set_flow(job, request->flow);
    }
    if (request->peek) {
        queue_job_select(job, request->peek, request->messages, request->condition);
    }
    task_start(asking->form ? form_screen(asking->form) : asking->screen, &prepare_task,
               g_memdup2(&(Preparation){asking, job}, sizeof(Preparation)));
}

static void press_run(void *state, G_GNUC_UNUSED Form *form) {
    submit(state, false);
}

static void press_as_flow(void *state, G_GNUC_UNUSED Form *form) {
    submit(state, true);
}

static bool is_shown(void *state, const Field *field) {
    const JobRequest *request = &((const Asking *)state)->request;
    if (field->type == FIELD_FILE) {
        return request->flow == NULL;
    }
    bool selection = request->peek != NULL;
    return !g_strv_contains(
        selection ? CHOICES("as_flow", "where", "move_task") : CHOICES("as_flow"), field->name);
}

static bool check(G_GNUC_UNUSED void *state, const Field *field, const char *text, GError **error) {
    g_autoptr(Condition) condition =
        field->type == FIELD_CONDITION ? condition_compile(text, NULL, error) : NULL;
    return condition || field->type != FIELD_CONDITION;
}

static GStrv complete(void *state, const Field *field, const char *before, size_t *start) {
    bool reads = ((const Asking *)state)->request.kind == QUEUE_IMPORT;
    return reads && field->type == FIELD_FILE ? complete_path(state, before, start) : NULL;
}

static void choose_flow(void *form, const char *name, bool listed) {
    g_autofree char *path = saved_flow_path(name);
    form_set(form, "file", listed ? path : name);
}

static Pairs *list_flows(G_GNUC_UNUSED void *data, G_GNUC_UNUSED GCancellable *cancellable,
                         G_GNUC_UNUSED GError **error) {
    return saved_flow_files();
}

static bool can_pick(void *state, const Field *field) {
    return form_can_pick_resource(state, field) ||
           (field->type == FIELD_FILE && ((const Asking *)state)->request.kind == QUEUE_APPLY);
}

static void pick(void *state, Form *form, const Field *field) {
    if (field->type == FIELD_FILE) {
        picker_open(&(PickerSetup){.title = "Flow",
                                   .load = list_flows,
                                   .free_text = true,
                                   .chosen = choose_flow,
                                   .state = form});
    } else {
        form_pick_resource(screen_session(((const Asking *)state)->screen),
                           pairs_get(form_values(form), "to_connection"), form, field);
    }
}

static Pairs *first_values(const JobRequest *request) {
    Pairs *values = pairs_new();
    if (request->kind == QUEUE_EXPORT) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
        pairs_add_printf(values, "file", "%s-%s.jsonl", sqs_queue_name(request->queue), stamp);
    }
    return values;
}

static void open_form(Asking *asking) {
    const JobRequest *request = &asking->request;
    asking->buttons[0] = (Button){asking->verb, press_run, false};
    if (request->kind != QUEUE_APPLY) {
        asking->buttons[1] = (Button){"Open as a flow", press_as_flow, false};
    }
    FormType type = {.fields = queue_job_types[request->kind].fields,
                     .buttons = asking->buttons,
                     .check = check,
                     .complete = complete,
                     .can_pick = can_pick,
                     .pick = pick,
                     .shown = is_shown};
    g_autofree char *count =
        request->messages ? text_plural(request->messages->len, "message") : g_strdup("messages");
    const char *format = request->kind == QUEUE_IMPORT  ? "%s %s to %s"
                         : request->kind == QUEUE_APPLY ? "%s a flow to %s of %s"
                                                        : "%s %s from %s";
    g_autofree char *title =
        g_strdup_printf(format, asking->verb, count, sqs_queue_name(request->queue));
    g_autoptr(Pairs) values = first_values(request);
    asking->form = form_open(title, &type, values, asking);
}

static void asking_free(void *data) {
    Asking *asking = data;
    g_free((char *)asking->request.queue);
    g_free((char *)asking->request.condition);
    g_clear_pointer(&asking->request.messages, g_ptr_array_unref);
    json_free((Json *)asking->request.flow);
    g_free(asking->verb);
    job_free_later(asking->job);
    g_free(asking);
}

void job_ask(Screen *screen, const JobRequest *request) {
    Asking *asking = g_new(Asking, 1);
    *asking = (Asking){screen, *request, .verb = g_strdup(queue_job_types[request->kind].name)};
    asking->verb[0] = g_ascii_toupper(asking->verb[0]);
    asking->request.queue = g_strdup(request->queue);
    asking->request.condition = g_strdup(request->condition);
    asking->request.messages = request->messages ? g_ptr_array_ref(request->messages) : NULL;
    asking->request.flow = request->flow ? json_copy(request->flow) : NULL;
    screen_keep(screen, asking, asking_free);
    if (request->kind == QUEUE_DISCARD || request->kind == QUEUE_DRAFT) {
        submit(asking, request->kind == QUEUE_DRAFT);
    } else {
        open_form(asking);
    }
}
