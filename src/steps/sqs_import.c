/* The archive pushes its messages and the engine pulls them, so a thread reads a little ahead. */
#include "steps.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/archive.h"
#include "penstock/steps/sqs_headers.h"

enum {
    AHEAD_MESSAGES = 256,
    AHEAD_BYTES = 4 * 1024 * 1024
};

typedef struct {
    SqsMessage *message;
    gint64 line;
} Line;

typedef struct {
    char *path;

    GThread *thread;
    GCancellable *stop;
    CancelLink *link;
    GMutex lock;
    GCond changed;
    GQueue lines;
    size_t bytes;
    bool ended;
    GError *error;
    GHashTable *blocked_groups;
    gint64 held_back;
} Importer;

static const Field fields[] = {
    {.name = "path",
     .label = "Path",
     .type = FIELD_FILE,
     .required = true,
     .offset = offsetof(Importer, path),
     .help = "A file of exported messages, or - for standard input."},
    {0},
};

static void line_free(void *data) {
    Line *line = data;
    sqs_message_unref(line->message);
    g_free(line);
}

static bool offer(SqsMessage *message, gint64 number, void *data, GError **error) {
    Importer *importer = data;
    HOLD_LOCK(&importer->lock);
    while ((importer->lines.length >= AHEAD_MESSAGES || importer->bytes >= AHEAD_BYTES) &&
           !g_cancellable_is_cancelled(importer->stop)) {
        g_cond_wait(&importer->changed, &importer->lock);
    }
    g_queue_push_tail(&importer->lines,
                      g_memdup2(&(Line){sqs_message_ref(message), number}, sizeof(Line)));
    importer->bytes += g_bytes_get_size(message->body);
    g_cond_broadcast(&importer->changed);
    return !g_cancellable_set_error_if_cancelled(importer->stop, error);
}

static void *read_ahead(void *data) {
    Importer *importer = data;
    GError *error = NULL;
    archive_read(importer->path, offer, importer, importer->stop, &error);
    HOLD_LOCK(&importer->lock);
    importer->error = error;
    importer->ended = true;
    g_cond_broadcast(&importer->changed);
    return NULL;
}

static void add_line(Importer *importer, Poll *poll, const Line *line) {
    const char *group = pairs_get(line->message->system, "MessageGroupId");
    g_autofree char *label = g_strdup_printf("line %" G_GINT64_FORMAT, line->line);
    /* New for each run, so that FIFO drops a retry of a send, and not a second import. */
    g_autofree char *id = g_uuid_string_random();
    if (group && g_hash_table_contains(importer->blocked_groups, group)) {
        importer->held_back++;
        return;
    }
    Message *message = sqs_to_flow_message(line->message, true);
    message_set_line(message, line->line);
    poll_add(poll, &(SourceItem){.message = message,
                                 .id = id,
                                 .label = label,
                                 .group = group,
                                 .handle = g_strdup(group)});
}

static PollResult poll_file(Step *step, Poll *poll, GError **error) {
    Importer *importer = step_state(step);
    if (importer->thread == NULL) {
        importer->stop = g_cancellable_new();
        importer->link = cancel_link_new(poll_cancellable(poll), importer->stop);
        importer->blocked_groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        importer->thread = g_thread_new("import", read_ahead, importer);
    }
    HOLD_LOCK(&importer->lock);
    while (importer->lines.length == 0 && !importer->ended) {
        g_cond_wait(&importer->changed, &importer->lock);
    }
    if (importer->lines.length == 0) {

        if (importer->error) {
            g_propagate_error(error, g_error_copy(importer->error));
        }
        return importer->error ? POLL_FAILED : POLL_ENDED;
    }
    for (int left = poll_wanted(poll); left > 0 && importer->lines.length > 0; left--) {
        Line *line = g_queue_pop_head(&importer->lines);
        importer->bytes -= g_bytes_get_size(line->message->body);
        add_line(importer, poll, line);
        line_free(line);
    }
    g_cond_broadcast(&importer->changed);
    return POLL_MORE;
}

/* The engine holds back the part of a group that it has; this holds back the rest of the file. */
static void settle_line(Step *step, void *group, const Settlement *settlement) {
    Importer *importer = step_state(step);
    if (group && settlement->outcome == OUTCOME_FAILED) {
        HOLD_LOCK(&importer->lock);
        g_hash_table_add(importer->blocked_groups, group);
    } else {
        g_free(group);
    }
}

static void finish(Step *step) {
    const Importer *importer = step_state(step);
    if (importer->held_back > 0) {
        g_autofree char *count = text_plural(importer->held_back, "more message");
        step_remark(step, true, "%s not sent, behind a failed one of the same group", count);
    }
}

static void close_file(Step *step) {
    Importer *importer = step_state(step);
    if (importer->thread == NULL) {
        return;
    }
    g_cancellable_cancel(importer->stop);
    g_mutex_lock(&importer->lock);
    g_cond_broadcast(&importer->changed);
    g_mutex_unlock(&importer->lock);
    g_thread_join(importer->thread);
    cancel_link_free(importer->link);
    g_object_unref(importer->stop);
    g_queue_clear_full(&importer->lines, line_free);
    g_hash_table_unref(importer->blocked_groups);
    g_clear_error(&importer->error);
}

const StepType sqs_import_step = {
    .name = "sqs.import",
    .summary = "Read exported messages, with their attributes and FIFO groups",
    .fields = fields,
    .state_size = sizeof(Importer),
    .close = close_file,
    .source = &(const SourceType){.lanes = 16,
                                  .finite = true,
                                  .poll = poll_file,
                                  .settle = settle_line,
                                  .finish = finish},
};
