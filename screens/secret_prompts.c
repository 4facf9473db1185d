/* The dialogs that ask for a secret in passing: an MFA code, or a key that the keyring lacks. */
#include "connection_screens.h"

#include "penstock/service/connections.h"

enum {
    CANCEL_GLANCE_MICROSECONDS = 100 * 1000
};

/* Shared by the waiting thread and the UI's. */
typedef struct {
    char *serial;
    GAsyncQueue *answers; /* the code, then "" when the dialog is gone */
    Screen *dialog;       /* the UI thread's alone */
} Question;

static void question_clear(void *data) {
    Question *question = data;
    g_free(question->serial);
    g_async_queue_unref(question->answers);
}

static void question_unref(void *question) {
    g_atomic_rc_box_release_full(question, question_clear);
}

static bool check_code(G_GNUC_UNUSED void *state, const char *text, GError **error) {
    return g_regex_match_simple("^\\s*\\d{6}\\s*$", text, 0, 0) ||
           fail(error, ERROR_USAGE, "a code has six digits");
}

static void answer(void *state, const char *code) {
    g_async_queue_push(((Question *)state)->answers, g_strdup(code));
}

static void dialog_gone(void *state) {
    ((Question *)state)->dialog = NULL;
    answer(state, "");
    question_unref(state);
}

static void show_question(void *state) {
    Question *question = state;
    g_autofree char *text = g_strdup_printf("The role needs the code on %s.", question->serial);
    question->dialog = dialog_prompt(&(Prompt){
        .title = "MFA code", .text = text, .check = check_code, .entered = answer, .state = state});
    screen_keep(question->dialog, question, dialog_gone);
}

static void withdraw_question(void *state) {
    Question *question = state;
    if (question->dialog) {
        screen_close(question->dialog);
    }
    question_unref(question);
}

char *mfa_prompt_ask(const char *serial, GCancellable *cancellable, GError **error) {
    Question *question = g_atomic_rc_box_new(Question);
    *question = (Question){g_strdup(serial), g_async_queue_new_full(g_free), NULL};
    ui_post(show_question, g_atomic_rc_box_acquire(question));
    g_autofree char *code = NULL;
    while (code == NULL) {
        if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
            ui_post(withdraw_question, question);
            return NULL;
        }
        code = g_async_queue_timeout_pop(question->answers, CANCEL_GLANCE_MICROSECONDS);
    }
    question_unref(question);
    if (*code == '\0') {
        fail(error, ERROR_CREDENTIALS, "no code was given for the MFA device %s", serial);
        return NULL;
    }
    return g_steal_pointer(&code);
}

typedef struct {
    Handler held;
    void *state;
} Holder;

static bool is_secret(G_GNUC_UNUSED void *state, const Field *field) {
    return field->type == FIELD_SECRET;
}

static void hold(void *state, Form *form) {
    Holder holder = *(Holder *)state;
    g_autoptr(GError) error = NULL;
    if (!connections_hold_secrets(form_values(form), &error)) {
        form_set_error(form, NULL, error->message);
        return;
    }
    form_close(form);
    holder.held(holder.state);
}

void secret_prompt_open(const Pairs *values, Handler held, void *state) {
    static const Button buttons[] = {{"Hold until exit", hold, false}, {0}};
    static const FormType type = {
        .fields = connection_fields, .buttons = buttons, .shown = is_secret};
    Holder *holder = g_memdup2(&(Holder){held, state}, sizeof *holder);
    g_autofree char *title = g_strconcat("Secret of ", pairs_get(values, "name"), NULL);
    screen_keep(form_screen(form_open(title, &type, values, holder)), holder, g_free);
}
