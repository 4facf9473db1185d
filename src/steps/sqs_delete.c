#include "queue_lookup.h"
#include "steps.h"

#include "penstock/base/text.h"
#include "penstock/service/holds.h"

typedef struct {
    char *queue;
    char *receipt_header;
    bool create;

    char *url;
} Deleter;

static const Field fields[] = {
    QUEUE_FIELD(Deleter),
    {.name = "receipt_header",
     .label = "Receipt header",
     .fallback = "sqs_receipt_handle",
     .offset = offsetof(Deleter, receipt_header),
     .help = "The header that holds the receipt handle of the message to delete."},
    CREATE_QUEUE_FIELD(Deleter),
    {0},
};

static const Permission permissions[] = {
    {.action = "sqs:GetQueueUrl", .field = "queue"},
    {.action = "sqs:DeleteMessage", .field = "queue"},
    {.action = "sqs:CreateQueue", .field = "queue", .when = "create"},
    {0},
};

static bool open_queue(Step *step, GCancellable *cancellable, GError **error) {
    Deleter *deleter = step_state(step);
    const char *queue = step_resource(step, "queue", error);
    deleter->url =
        queue ? queue_lookup(step, queue, deleter->create, NULL, cancellable, error) : NULL;
    return deleter->url != NULL;
}

static bool delete_handle(Step *step, const char *handle, GError **error) {
    GError *cause = NULL;
    holds_delete_handles(step_session(step), ((Deleter *)step_state(step))->url, &handle, 1,
                         step_cancellable(step), &cause);
    if (cause) {
        g_propagate_error(error, cause);
    }
    return cause == NULL;
}

static bool process(StepCall *call, Message *message, GError **error) {
    Step *step = call_step(call);
    const Deleter *deleter = call_state(call);
    const char *handle = message_header_text(message, deleter->receipt_header);
    if (handle == NULL) {
        return fail(error, ERROR_INVALID,
                    "the message has no header %s to take the receipt handle from",
                    deleter->receipt_header);
    }
    if (step_reports_effects(step)) {
        step_report_effect(step, "delete from", sqs_queue_name(deleter->url), NULL);
    }
    /* Later steps, and the item's other pieces, are yet to be confirmed, so the delete waits. */
    if (!step_is_rehearsal(step)) {
        bool own_source = text_equal(handle, message_header_text(message, "sqsReceiptHandle"));
        g_autofree char *position = message_position(message);
        if (own_source) {
            step_discard_rejected(call, message);
        }
        if (own_source || *position == '\0') {
            step_postpone(call, message, delete_handle, handle);
        } else if (!delete_handle(step, handle, error)) {
            return false;
        }
    }
    return step_emit(call, message, error);
}

static void close_queue(Step *step) {
    g_free(((Deleter *)step_state(step))->url);
}

const StepType sqs_delete_step = {
    .name = "sqs.delete",
    .summary = "Delete a message that was received",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(Deleter),
    .connects = true,
    .removes = true,
    .open = open_queue,
    .process = process,
    .close = close_queue,
};
