#include "queue_actions.h"

#include "change.h"
#include "messages.h"
#include "queue_jobs.h"
#include "wizard.h"

static QueueInfo *current(void *subject) {
    return ((QueueSubject *)subject)->current(subject);
}

static Screen *screen_of(void *subject) {
    return ((QueueSubject *)subject)->screen;
}

const char *queue_action_needs_queue(void *subject) {
    return current(subject) ? NULL : "there is no queue to act on";
}

const char *queue_action_needs_attributes(void *subject) {
    return current(subject) && current(subject)->attributes
               ? NULL
               : "the queue's attributes have not been read";
}

const char *queue_action_needs_dead_letters(void *subject) {
    return current(subject) && current(subject)->dead_letter_arn
               ? NULL
               : "this queue has no dead-letter queue";
}

void queue_action_peek(void *subject) {
    messages_open(screen_session(screen_of(subject)), current(subject)->url);
}

void queue_action_send(void *subject) {
    composer_open(screen_of(subject), &(Composition){.target = current(subject)->url});
}

void queue_action_dead_letters(void *subject) {
    queue_inspector_open(screen_session(screen_of(subject)), current(subject)->dead_letter_arn);
}

static void ask_for_job(void *subject, QueueJobKind kind) {
    job_ask(screen_of(subject), &(JobRequest){.kind = kind, .queue = current(subject)->url});
}

void queue_action_redrive(void *subject) {
    ask_for_job(subject, QUEUE_REDRIVE);
}

void queue_action_move(void *subject) {
    ask_for_job(subject, QUEUE_MOVE);
}

void queue_action_copy(void *subject) {
    ask_for_job(subject, QUEUE_COPY);
}

void queue_action_export(void *subject) {
    ask_for_job(subject, QUEUE_EXPORT);
}

void queue_action_import(void *subject) {
    ask_for_job(subject, QUEUE_IMPORT);
}

void queue_action_flow(void *subject) {
    flow_wizard_open_queue(screen_session(screen_of(subject)), current(subject)->name);
}

void queue_action_copy_url(void *subject) {
    ui_copy(current(subject)->url);
    ui_toast(ROLE_GOOD, "Copied %s", current(subject)->url);
}

/* A dialog's queue is the one that it named, whatever a refresh does to the list behind it. */
typedef struct {
    QueueSubject *subject;
    QueueInfo *info; /* NULL for a new queue */
    Form *form;
} Errand;

static void errand_free(void *data) {
    queue_info_unref(((Errand *)data)->info);
    g_free(data);
}

static Errand *errand_new(void *subject, QueueInfo *info) {
    Errand *errand = g_new(Errand, 1);
    *errand = (Errand){subject, info ? queue_info_ref(info) : NULL, NULL};
    screen_keep(screen_of(subject), errand, errand_free);
    return errand;
}

static void start(const Errand *errand, char *(*make)(const Change *, GCancellable *, GError **),
                  const Pairs *values, Handler changed) {
    Screen *screen = errand->subject->screen;
    change_start(screen,
                 &(Change){make, screen_session(screen), .values = values, .info = errand->info,
                           .form = errand->form, .changed = changed, .state = errand->subject});
}

static char *create(const Change *change, GCancellable *cancellable, GError **error) {
    const char *name = pairs_get(change->values, "name");
    g_autofree char *url = queue_create(change->session, name, change->values, cancellable, error);
    return url ? g_strdup_printf("Created %s", name) : NULL;
}

static char *configure(const Change *change, GCancellable *cancellable, GError **error) {
    return queue_configure(change->session, change->info, change->values, cancellable, error)
               ? g_strdup_printf("Changed %s; SQS may take a minute to apply it",
                                 change->info->name)
               : NULL;
}

static void save_settings(void *state) {
    const Errand *errand = state;
    /* The form leaves out an empty field, which here means "none" and not "as it is". */
    g_autoptr(Pairs) values = pairs_copy(form_values(errand->form));
    FIELDS_FOR_EACH (field, queue_setting_fields) {
        pairs_add(values, field->name, pairs_get(values, field->name) ? NULL : "");
    }
    if (errand->info == NULL) {
        table_select_key(errand->subject->table, pairs_get(values, "name"));
    }
    start(errand, errand->info ? configure : create, values, errand->subject->changed);
}

static void press_save(void *state, Form *form) {
    const Errand *errand = state;
    g_autofree char *warning =
        errand->info ? queue_configure_warning(errand->info, form_values(form)) : NULL;
    if (warning) {
        dialog_confirm("Retention", warning, "Shorten", save_settings, state);
    } else {
        save_settings(state);
    }
}

static void pick(void *state, Form *form, const Field *field) {
    form_pick_resource(screen_session(((Errand *)state)->subject->screen), NULL, form, field);
}

static bool is_shown(void *state, const Field *field) {
    const Errand *errand = state;
    return !g_str_equal(field->name, "content_deduplication") || !errand->info ||
           errand->info->fifo;
}

static void open_settings(void *subject, QueueInfo *info) {
    static const Button save[] = {{"Save", press_save, false}, {0}};
    static const Button make[] = {{"Create", press_save, false}, {0}};
    Errand *errand = errand_new(subject, info);
    FormType type = {.fields = info ? queue_setting_fields : queue_creation_fields,
                     .buttons = info ? save : make,
                     .can_pick = form_can_pick_resource,
                     .pick = pick,
                     .shown = is_shown};
    g_autoptr(Pairs) values = info ? queue_setting_values(info) : NULL;
    g_autofree char *title =
        info ? g_strdup_printf("Settings of %s", info->name) : g_strdup("New queue");
    errand->form = form_open(title, &type, values, errand);
}

void queue_action_create(void *subject) {
    open_settings(subject, NULL);
}

void queue_action_edit(void *subject) {
    open_settings(subject, current(subject));
}

static char *purge(const Change *change, GCancellable *cancellable, GError **error) {
    return queue_purge(change->session, change->info->url, cancellable, error)
               ? g_strdup_printf("Purged %s; SQS may take a minute to finish", change->info->name)
               : NULL;
}

static char *delete_queue(const Change *change, GCancellable *cancellable, GError **error) {
    return queue_delete(change->session, change->info->url, cancellable, error)
               ? g_strdup_printf("Deleted %s", change->info->name)
               : NULL;
}

static void start_purge(void *errand) {
    start(errand, purge, NULL, ((Errand *)errand)->subject->changed);
}

static void start_delete(void *errand) {
    start(errand, delete_queue, NULL, ((Errand *)errand)->subject->deleted);
}

/* `warning` takes the queue's name and what it holds. */
static void confirm_loss(void *subject, const char *title, const char *warning, Handler confirmed) {
    QueueInfo *info = current(subject);
    g_autofree char *count = text_plural(queue_total(info), "message");
    g_autofree char *held =
        info->attributes ? g_strconcat("about ", count, NULL) : g_strdup("all its messages");
    g_autofree char *text = g_strdup_printf(warning, info->name, held);
    dialog_confirm_name(title, text, info->name, confirmed, errand_new(subject, info));
}

void queue_action_purge(void *subject) {
    confirm_loss(subject, "Purge",
                 "Purging %s discards %s for good, in flight and delayed ones too.", start_purge);
}

void queue_action_delete(void *subject) {
    confirm_loss(subject, "Delete", "Deleting %s discards the queue and %s for good.",
                 start_delete);
}
