/* The archive pushes its messages and the engine pulls them, so a thread reads a little ahead. */
#include "flow_ledger.h"
#include "steps.h"

#include "penstock/base/digest.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/archive.h"
#include "penstock/steps/sqs_headers.h"

#include <stdatomic.h>
#include <stdlib.h>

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

    Ledger *ledger; /* the lines that an unfinished import has sent; NULL for a pipe */
    gint64 sent_before;
    bool read_whole;
    atomic_bool left_some;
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

static bool open_file(Step *step, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    Importer *importer = step_state(step);
    g_autofree char *file =
        g_str_equal(importer->path, "-") ? NULL : realpath(importer->path, NULL);
    if (file == NULL || !g_file_test(file, G_FILE_TEST_IS_REGULAR)) {
        return true;
    }
    g_autoptr(GError) cause = NULL;
    importer->ledger = flow_ledger_open(step, file, &cause);
    if (error_is(cause, ERROR_CONFLICT) || error_is(cause, ERROR_INVALID)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    /* An account with no home folder can still import. */
    if (cause) {
        step_warn(step, "if this is interrupted, it cannot carry on: %s", cause->message);
    }
    return true;
}

/* So that another message on the same line, after an edit or a new export, is not passed over. */
static HexDigest fingerprint(const SqsMessage *message) {
    g_autoptr(Json) record = archive_record(message);
    g_autofree char *text = json_print(record);
    return digest_sha256_hex(text, strlen(text));
}

static bool add_line(Importer *importer, Poll *poll, const Line *line, GError **error) {
    g_autofree char *label = g_strdup_printf("line %" G_GINT64_FORMAT, line->line);
    HexDigest tag = fingerprint(line->message);
    LedgerState known = importer->ledger
                            ? ledger_find(importer->ledger, label, tag.text, NULL, error)
                            : LEDGER_UNKNOWN;
    if (known == LEDGER_ERROR || known == LEDGER_DONE) {
        importer->sent_before += known == LEDGER_DONE;
        return known == LEDGER_DONE;
    }
    /* New for each run, so that FIFO drops a retry of a send, and not a second import. */
    g_autofree char *id = g_uuid_string_random();
    Message *message = sqs_to_flow_message(line->message, true);
    message_set_line(message, line->line);
    poll_add(poll, &(SourceItem){.message = message,
                                 .id = id,
                                 .label = label,
                                 .group = pairs_get(line->message->system, "MessageGroupId"),
                                 .handle = pairs_of(label, tag.text, NULL)});
    return true;
}

static PollResult poll_file(Step *step, Poll *poll, GError **error) {
    Importer *importer = step_state(step);
    if (importer->thread == NULL) {
        importer->stop = g_cancellable_new();
        importer->link = cancel_link_new(poll_cancellable(poll), importer->stop);
        importer->thread = g_thread_new("import", read_ahead, importer);
    }
    HOLD_LOCK(&importer->lock);
    while (importer->lines.length == 0 && !importer->ended) {
        g_cond_wait(&importer->changed, &importer->lock);
    }
    if (importer->lines.length == 0) {
        importer->read_whole = importer->error == NULL;
        if (importer->error) {
            g_propagate_error(error, g_error_copy(importer->error));
        }
        return importer->error ? POLL_FAILED : POLL_ENDED;
    }
    for (int left = poll_wanted(poll); left > 0 && importer->lines.length > 0; left--) {
        const Line *line = g_queue_peek_head(&importer->lines);
        if (!add_line(importer, poll, line, error)) {
            return POLL_FAILED;
        }
        importer->bytes -= g_bytes_get_size(line->message->body);
        line_free(g_queue_pop_head(&importer->lines));
    }
    g_cond_broadcast(&importer->changed);
    return POLL_MORE;
}

static void settle_line(Step *step, void *handle, const Settlement *settlement) {
    Importer *importer = step_state(step);
    g_autoptr(Pairs) line = handle;
    g_autoptr(GError) error = NULL;
    if (settlement->outcome == OUTCOME_FAILED || settlement->outcome == OUTCOME_RELEASED) {
        importer->left_some = true;
    } else if (importer->ledger && settlement->safe_to_remove &&
               !ledger_record(importer->ledger, line->items->name, line->items->value, NULL,
                              &error)) {
        step_warn(step, "%s", error->message);
    }
}

/* Only an unfinished import is remembered: whoever repeats a finished one wants the messages again.
 */
static void finish(Step *step) {
    const Importer *importer = step_state(step);
    if (importer->ledger == NULL) {
        return;
    }
    if (importer->sent_before > 0) {
        g_autofree char *count = text_plural(importer->sent_before, "message");
        step_remark(step, false,
                    "passed over %s that an unfinished import sent; --reset starts from the top",
                    count);
    }
    g_autoptr(GError) error = NULL;
    if (!importer->read_whole || importer->left_some) {
        step_remark(step, false, "the same import again carries on with what was not sent");
    } else if (!ledger_forget(importer->ledger, NULL, &error)) {
        step_warn(step, "%s", error->message);
    }
}

static void close_file(Step *step) {
    Importer *importer = step_state(step);
    g_clear_pointer(&importer->ledger, ledger_free);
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
    g_clear_error(&importer->error);
}

const StepType sqs_import_step = {
    .name = "sqs.import",
    .summary = "Read exported messages, with their attributes and FIFO groups",
    .fields = fields,
    .state_size = sizeof(Importer),
    .open = open_file,
    .close = close_file,
    .source = &(const SourceType){.lanes = 16,
                                  .finite = true,
                                  .poll = poll_file,
                                  .settle = settle_line,
                                  .finish = finish},
};
