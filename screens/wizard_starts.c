/* The ways into the wizard. */
#include "wizard_parts.h"

void flow_wizard_open_new(Session *session) {
    guide_start(wizard_open(session, draft_new(NULL, step_types), NULL));
}

static void open_stored(Session *session, const char *path,
                        FlowDraft *(*load)(const char *, const StepType *const *, GError **)) {
    g_autoptr(GError) error = NULL;
    FlowDraft *draft = load(path, step_types, &error);
    if (draft) {
        wizard_open(session, draft, NULL);
    } else {
        dialog_error("The flow cannot be opened", error);
    }
}

void flow_wizard_open_file(Session *session, const char *path) {
    open_stored(session, path, draft_open);
}

void flow_wizard_open_stash(Session *session, const char *stash) {
    open_stored(session, stash, draft_recover);
}

void flow_wizard_open_document(Session *session, const Json *document, const Message *sample) {
    wizard_open(session, draft_new(document, step_types), sample);
}

static void template_chosen(void *session, const char *name, G_GNUC_UNUSED bool listed) {
    g_autoptr(Json) document = assemble_from_template(name, session);
    flow_wizard_open_document(session, document, NULL);
    ui_toast(ROLE_TEXT, "The names of its queues and buckets are variables: o sets them");
}

void flow_wizard_open_template(Session *session) {
    g_autoptr(Pairs) templates = assemble_templates();
    picker_open(&(PickerSetup){.title = "Start from a template",
                               .items = templates,
                               .chosen = template_chosen,
                               .state = session});
}

static void select_end(Wizard *wizard) {
    g_autofree char *end = g_strdup_printf(
        "steps[%zu]", json_length(json_get(draft_document(wizard->draft), "steps")));
    wizard_refresh(wizard, end);
}

void flow_wizard_open_queue(Session *session, const char *queue) {
    g_autoptr(Json) document = assemble_from_queue(session, queue);
    select_end(wizard_open(session, draft_new(document, step_types), NULL));
}

typedef struct {
    Session *session;
    char *bucket; /* NULL for a local file */
    char *path;
    Preview *preview;
} Look;

static bool look(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Look *file = data;
    S3Object object = {.bucket = file->bucket, .key = file->path};
    file->preview = file->bucket ? preview_object(file->session, &object, NULL, cancellable, error)
                                 : preview_file(file->path, NULL, cancellable, error);
    return file->preview != NULL;
}

static void looked(void *state, void *data, const GError *error) {
    Wizard *wizard = state;
    if (error) {
        ui_toast_error(error);
    } else if (!draft_is_changed(wizard->draft) && screen_top() == wizard->screen) {
        Json *document = json_copy(draft_document(wizard->draft));
        assemble_add_decode(document, ((Look *)data)->preview);
        draft_change(wizard->draft, document);
        select_end(wizard);
    }
}

static void look_free(void *data) {
    Look *file = data;
    session_unref(file->session);
    g_free(file->bucket);
    g_free(file->path);
    g_clear_pointer(&file->preview, preview_free);
    g_free(file);
}

static const TaskType look_task = {.work = look, .done = looked, .free = look_free};

static void open_collecting(Session *session, const char *bucket, const char *path,
                            const Preview *preview) {
    g_autoptr(Json) document =
        bucket ? assemble_from_object(session, bucket, path) : assemble_from_file(path);
    if (preview) {
        assemble_add_decode(document, preview);
    }
    Wizard *wizard = wizard_open(session, draft_new(document, step_types), NULL);
    select_end(wizard);
    g_autoptr(Json) narrowed = bucket ? assemble_only_object(document, path) : NULL;
    sample_pane_fetch(&wizard->sample, narrowed);
    if (preview == NULL) {
        Look file = {bucket ? session_ref(session) : NULL, g_strdup(bucket), g_strdup(path), NULL};
        task_start(wizard->screen, &look_task, g_memdup2(&file, sizeof file));
    }
}

void flow_wizard_open_object(Session *session, const char *bucket, const char *key,
                             const Preview *preview) {
    open_collecting(session, bucket, key, preview);
}

void flow_wizard_open_local(Session *session, const char *path, const Preview *preview) {
    open_collecting(session, NULL, path, preview);
}
