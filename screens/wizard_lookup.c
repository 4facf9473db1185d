/* The queue, topic or bucket that a step's form names: whether it exists, and making it if not. */
#include "wizard_parts.h"

#include "penstock/steps/resource.h"

typedef struct {
    Session *session;
    FieldType type;
    char *name;
    char *found;
} Question;

static void question_free(void *data) {
    Question *question = data;
    session_unref(question->session);
    g_free(question->name);
    g_free(question->found);
    g_free(question);
}

/* The header names the connection that the step would use. NULL when it cannot be opened. */
static Session *connect_step(StepForm *step) {
    g_autofree char *name = step_edit_connection(step->edit);
    Session *shown = screen_session(step->screen);
    if (name == NULL || (step->session && g_str_equal(name, session_name(step->session)))) {
        screen_set_session(step->screen, step->session);
    } else if (shown == NULL || !g_str_equal(name, session_name(shown))) {
        g_autoptr(Session) session = session_open_named(name, NULL, NULL);
        screen_set_session(step->screen, session);
    }
    return screen_session(step->screen);
}

/* NULL when there is nothing to look up. */
static char *resource_name(StepForm *step) {
    const Field *field = step->lookup.field;
    Session *session = screen_session(step->screen);
    if (field == NULL || session == NULL) {
        return NULL;
    }
    if (pairs_get(step_edit_values(step->edit), field->name)) {
        return step_edit_constant(step->edit, field->name);
    }
    return field->advanced ? NULL : g_strdup(resource_default(session, field->type));
}

static Question *question_new(StepForm *step) {
    Question question = {session_ref(screen_session(step->screen)), step->lookup.field->type,
                         resource_name(step), NULL};
    return g_memdup2(&question, sizeof question);
}

static char *question_key(StepForm *step) {
    g_autofree char *name = resource_name(step);
    return name ? g_strjoin("\n", session_name(screen_session(step->screen)), name, NULL) : NULL;
}

void lookup_clear(Lookup *lookup) {
    g_clear_pointer(&lookup->asked, g_free);
    g_clear_pointer(&lookup->found, g_free);
    g_clear_error(&lookup->error);
}

static bool create(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                   GError **error) {
    const Question *question = data;
    return resource_create(question->session, question->type, question->name, cancellable, error);
}

static void created(void *state, void *data, const GError *error) {
    StepForm *step = state;
    const Question *question = data;
    if (error) {
        form_set_error(step->form, NULL, error->message);
        return;
    }
    step_form_finish(step);
    ui_toast(ROLE_GOOD, "Created the %s %s", resource_noun(question->type), question->name);
}

static const TaskType create_task = {.work = create, .done = created, .free = question_free};

static void decided(void *state, int choice) {
    StepForm *step = state;
    if (choice == 1) {
        task_start(step->screen, &create_task, question_new(step));
        return;
    }
    if (choice == 0) {
        form_focus(step->form, step->lookup.field->name);
        return;
    }
    if (choice == 2) {
        form_set(step->form, "create", "true");
    }
    step_form_finish(step);
}

static void offer_to_create(StepForm *step) {
    g_autofree char *name = resource_name(step);
    g_autofree char *title =
        g_strdup_printf("There is no %s called %s", resource_noun(step->lookup.field->type), name);
    const char *read_only = session_check_writable(screen_session(step->screen), NULL)
                                ? NULL
                                : "this connection is read-only";
    bool can_create = fields_find(step_edit_fields(step->edit), "create") != NULL;
    const MenuItem items[] = {
        {"Change the name", "e", NULL, NULL},
        {"Create it now", "c", "With the usual settings", read_only},
        {"Create it when the flow runs", "r", NULL, can_create ? read_only : "this step cannot"},
        {"Keep the name", "k", "It must exist before the flow runs", NULL},
        {0},
    };
    dialog_menu(title, NULL, items, decided, step);
}

static void conclude(StepForm *step) {
    step->lookup.waited_for = false;
    bool creates = text_equal(pairs_get(step_edit_values(step->edit), "create"), "true");
    if (error_is(step->lookup.error, ERROR_MISSING) && !creates) {
        offer_to_create(step);
    } else {
        step_form_finish(step);
    }
}

static bool look(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Question *question = data;
    question->found =
        resource_describe(question->session, question->type, question->name, cancellable, error);
    return question->found != NULL;
}

static void looked(void *state, void *data, const GError *error) {
    StepForm *step = state;
    step->lookup.found = g_steal_pointer(&((Question *)data)->found);
    step->lookup.error = error ? g_error_copy(error) : NULL;
    step->lookup.waited_for &= screen_top() == step->screen;
    if (step->lookup.waited_for) {
        conclude(step);
    }
}

static const TaskType look_task = {.work = look, .done = looked, .free = question_free};

void lookup_refresh(StepForm *step) {
    connect_step(step);
    g_autofree char *key = question_key(step);
    if (text_equal(key, step->lookup.asked)) {
        return;
    }
    task_cancel(step->screen, &look_task);
    lookup_clear(&step->lookup);
    step->lookup.asked = g_steal_pointer(&key);
    if (step->lookup.asked) {
        task_start(step->screen, &look_task, question_new(step));
    }
}

void lookup_then_finish(StepForm *step) {
    lookup_refresh(step);
    const Field *field = step->lookup.field;
    Session *session = screen_session(step->screen);
    if (field && session && !field->advanced && resource_default(session, field->type) == NULL &&
        pairs_get(step_edit_values(step->edit), field->name) == NULL) {
        form_set_error(step->form, field->name, "a value is required: the connection names none");
    } else if (task_is_running(step->screen, &look_task) && !step->lookup.waited_for) {
        step->lookup.waited_for = true;
    } else if (!task_is_running(step->screen, &create_task)) {
        conclude(step);
    }
}

char *lookup_describe(StepForm *step) {
    g_autofree char *key = question_key(step);
    const Lookup *lookup = &step->lookup;
    if (key == NULL || !text_equal(key, lookup->asked)) {
        return NULL;
    }
    if (error_is(lookup->error, ERROR_MISSING)) {
        return g_strdup_printf("no such %s yet; it can be created next",
                               resource_noun(lookup->field->type));
    }
    return g_strdup(lookup->error ? lookup->error->message : lookup->found);
}

const char *lookup_why_not_inspect(StepForm *step) {
    g_autofree char *name = resource_name(step);
    return name ? NULL : "the step names no one queue";
}

void lookup_inspect(StepForm *step) {
    lookup_refresh(step);
    g_autofree char *name = resource_name(step);
    if (name) {
        queue_inspector_open(screen_session(step->screen), name);
    }
}
