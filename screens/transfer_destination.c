/* Asking where a copy or a move should go. */
#include "transfer_jobs.h"

typedef struct {
    TransferAction action;
    GPtrArray *sources;
    Location *folder;
    Handler started;
    void *state;
} Question;

static void question_free(void *data) {
    Question *question = data;
    g_ptr_array_unref(question->sources);
    location_free(question->folder);
    g_free(question);
}

static Location *target_of(const Question *question, const char *text) {
    const Location *source = question->sources->pdata[0];
    Session *session = question->folder->session ? question->folder->session : source->session;
    return place_parse(text, session, question->folder);
}

static bool check(void *state, const char *text, GError **error) {
    g_autoptr(Location) target = target_of(state, text);
    if (location_text_is_remote(text) && target->session == NULL) {
        return fail(error, ERROR_USAGE, "Show a connection in the other pane first.");
    }
    if (*text == '\0' || (target->session && text_is_empty(target->bucket))) {
        return fail(error, ERROR_USAGE, "Name a bucket or a folder.");
    }
    return target->session == NULL || session_check_writable(target->session, error);
}

static void start(void *state, const char *text) {
    const Question *question = state;
    g_autoptr(Location) target = target_of(question, text);
    bool is_folder = location_is_folder(target) ||
                     (target->session == NULL && g_file_test(target->path, G_FILE_TEST_IS_DIR));
    g_autoptr(Location) folder = location_as_folder(target);
    const Location *first = question->sources->pdata[0];
    if (is_folder || question->sources->len > 1) {
        transfer_job_start_into(question->action, question->sources, folder);
    } else {
        transfer_job_start_as(question->action, first, location_is_folder(first) ? folder : target);
    }
    if (question->started) {
        question->started(question->state);
    }
}

void transfer_ask_where(TransferAction action, GPtrArray *sources, const Location *folder,
                        Handler started, void *state) {
    Question *question = g_new(Question, 1);
    *question = (Question){action, sources, location_copy(folder), started, state};
    const char *verb = action == TRANSFER_MOVE ? "Move" : "Copy";
    g_autofree char *what = places_summary(sources);
    g_autofree char *names = places_list(sources);
    g_autofree char *text =
        g_strdup_printf("%s %s\n%s\nto%s%s:", verb, what, names, folder->session ? " " : "",
                        folder->session ? session_name(folder->session) : "");
    g_autofree char *initial = location_text(folder);
    Screen *dialog = dialog_prompt(&(Prompt){.title = verb,
                                             .text = text,
                                             .initial = initial,
                                             .complete = place_complete,
                                             .check = check,
                                             .entered = start,
                                             .state = question});
    screen_keep(dialog, question, question_free);
}
