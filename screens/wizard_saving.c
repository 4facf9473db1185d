/* Saving the wizard's flow, and the question before a run that would keep nothing. */
#include "wizard_parts.h"

#include "penstock/flow/saved.h"

static void saved(Wizard *wizard) {
    guint problems = flow_problems(draft_flow(wizard->draft))->len;
    g_autofree char *name = saved_flow_name(draft_file(wizard->draft));
    g_autofree char *count = text_plural(problems, "problem");
    wizard_refresh(wizard, NULL);
    if (problems > 0) {
        ui_toast(ROLE_WARNING, "Saved %s, with %s to fix before it can run", name, count);
    } else {
        ui_toast(ROLE_GOOD, "Saved %s", name);
    }
    if (wizard->after_save) {
        wizard->after_save(wizard);
    }
}

static bool check_name(G_GNUC_UNUSED void *state, const char *name, GError **error) {
    g_autofree char *path = saved_flow_new_path(name, error);
    return path != NULL;
}

static void named(void *state, const char *name) {
    Wizard *wizard = state;
    g_autoptr(GError) error = NULL;
    if (draft_save_as(wizard->draft, name, &error)) {
        saved(wizard);
    } else {
        dialog_error("The flow is not saved", error);
    }
}

void flow_name_prompt(const char *title, const char *text, const char *initial, TextHandler entered,
                      void *state) {
    dialog_prompt(&(Prompt){.title = title,
                            .text = text,
                            .initial = initial,
                            .check = check_name,
                            .entered = entered,
                            .state = state});
}

void wizard_save_as(Wizard *wizard, Handler then) {
    wizard->after_save = then;
    g_autofree char *name = saved_flow_suggest_name(draft_document(wizard->draft), step_types);
    flow_name_prompt("Save the flow as", "A name, for 'penstock flow run NAME', or a file's path.",
                     name, named, wizard);
}

static void write_file(Wizard *wizard, bool overwrite);

static void conflict_decided(void *state, int choice) {
    Wizard *wizard = state;
    if (choice == 0) {
        wizard_save_as(wizard, wizard->after_save);
    } else {
        write_file(wizard, true);
    }
}

static void write_file(Wizard *wizard, bool overwrite) {
    g_autoptr(GError) error = NULL;
    if (draft_save(wizard->draft, overwrite, &error)) {
        saved(wizard);
        return;
    }
    const MenuItem items[] = {
        {"Save under another name", "a", NULL, NULL},
        {error_is(error, ERROR_CONFLICT) ? "Overwrite those changes" : NULL, "o", NULL, NULL},
        {0},
    };
    dialog_menu("The flow is not saved", error->message, items, conflict_decided, wizard);
}

void wizard_save(Wizard *wizard, Handler then) {
    wizard->after_save = then;
    if (draft_file(wizard->draft)) {
        write_file(wizard, false);
    } else {
        wizard_save_as(wizard, then);
    }
}

typedef struct {
    Session *session;
    Json *document;
    char *file;
} Start;

static void start_free(void *data) {
    Start *start = data;
    json_free(start->document);
    g_free(start->file);
    g_free(start);
}

static void start_anyway(void *data) {
    const Start *start = data;
    flow_monitor_open(start->session, start->document, start->file, NULL);
}

void flow_start_running(Session *session, const Json *document, const char *file) {
    if (!assemble_consumes_for_nothing(document)) {
        flow_monitor_open(session, document, file, NULL);
        return;
    }
    Start *start = g_memdup2(&(Start){session, json_copy(document), g_strdup(file)}, sizeof *start);
    screen_keep(dialog_confirm("Run it anyway?",
                               "This flow deletes what it takes from its source, and no step sends "
                               "or writes it anywhere.",
                               "Run", start_anyway, start),
                start, start_free);
}
