#include "change.h"

#include "resource_picker.h"

typedef struct {
    Change change;
    char *target;
    Pairs *values;
    char *report;
} Work;

static bool work_on(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                    GError **error) {
    Work *work = data;
    work->report = work->change.make(&work->change, cancellable, error);
    return work->report != NULL;
}

static void report(G_GNUC_UNUSED void *state, void *data, const GError *error) {
    const Work *work = data;
    const Change *change = &work->change;
    if (error && change->form) {
        form_set_error(change->form, NULL, error->message);
    } else if (error) {
        dialog_error("That did not work", error);
    } else {
        if (change->form) {
            form_close(change->form);
        }
        ui_toast(ROLE_GOOD, "%s", work->report);
        if (change->changed) {
            change->changed(change->state);
        }
    }
}

static void work_free(void *data) {
    Work *work = data;
    session_unref(work->change.session);
    queue_info_unref(work->change.info);
    sqs_message_unref(work->change.message);
    g_free(work->target);
    pairs_free(work->values);
    g_free(work->report);
    g_free(work);
}

static const TaskType change_task = {
    .work = work_on, .done = report, .free = work_free, .parallel = true};

void change_start(Screen *screen, const Change *change) {
    Screen *owner = change->form ? form_screen(change->form) : screen;
    /* A second press of a form's button must not send a second message. */
    if (change->form && task_is_running(owner, &change_task)) {
        return;
    }
    Work *work = g_new(Work, 1);
    *work = (Work){*change, g_strdup(change->target), pairs_copy(change->values), NULL};
    work->change.session = change->session ? session_ref(change->session) : NULL;
    work->change.info = change->info ? queue_info_ref(change->info) : NULL;
    work->change.message = change->message ? sqs_message_ref(change->message) : NULL;
    work->change.target = work->target;
    work->change.values = work->values;
    ui_toast(ROLE_TEXT, "Working" GLYPH_MORE);
    task_start(owner, &change_task, work);
}

bool form_can_pick_resource(G_GNUC_UNUSED void *state, const Field *field) {
    return resource_picker_serves(field);
}

void form_pick_resource(Session *session, const char *connection, Form *form, const Field *field) {
    g_autoptr(Session) other = connection ? session_open_named(connection, NULL, NULL) : NULL;
    resource_picker_open(form, field, connection ? other : session);
}
