#include "queue_lookup.h"
#include "steps.h"

#include "penstock/base/text.h"
#include "penstock/service/holds.h"

typedef struct {
    char *queue;
    gint64 wait_ms;
    char *receipt_header;
    bool create;

    char *url;
    int visibility;
    Holds *holds;
} Receiver;

static const Field fields[] = {
    QUEUE_FIELD(Receiver),
    {.name = "wait",
     .label = "Wait",
     .type = FIELD_DURATION,
     .fallback = "10s",
     .maximum = 20000,
     .offset = offsetof(Receiver, wait_ms),
     .help = "How long to wait for a message. A queue that is still empty is an error."},
    {.name = "receipt_header",
     .label = "Receipt header",
     .fallback = "sqs_receipt_handle",
     .advanced = true,
     .offset = offsetof(Receiver, receipt_header),
     .help = "The header that takes the receipt handle, for sqs.delete."},
    CREATE_QUEUE_FIELD(Receiver),
    {0},
};

static const Permission permissions[] = {
    {.action = "sqs:GetQueueUrl", .field = "queue"},
    {.action = "sqs:GetQueueAttributes", .field = "queue"},
    {.action = "sqs:ReceiveMessage", .field = "queue"},
    {.action = "sqs:ChangeMessageVisibility", .field = "queue"},
    {.action = "sqs:CreateQueue", .field = "queue", .when = "create"},
    {0},
};

static bool open_queue(Step *step, GCancellable *cancellable, GError **error) {
    Receiver *receiver = step_state(step);
    const char *queue = step_resource(step, "queue", error);
    g_autoptr(Pairs) attributes = NULL;
    receiver->url =
        queue ? queue_lookup(step, queue, receiver->create, &attributes, cancellable, error) : NULL;
    if (receiver->url && !step_is_offline(step)) {
        receiver->visibility =
            holds_visibility(pairs_get_integer(attributes, "VisibilityTimeout", 0));
        receiver->holds =
            holds_new(step_session(step), receiver->url, receiver->visibility, NULL, NULL);
        holds_end_with(receiver->holds, step_cancellable(step));
    }
    return receiver->url != NULL;
}

static bool process(StepCall *call, Message *message, GError **error) {
    Step *step = call_step(call);
    const Receiver *receiver = call_state(call);
    if (step_is_offline(step)) {
        return fail(error, ERROR_UNSUPPORTED, "receiving from %s needs the network",
                    sqs_queue_name(receiver->url));
    }
    SqsReceive request = {1, (int)((receiver->wait_ms + 999) / 1000), receiver->visibility,
                          step_receive_confirmed(step)};
    g_autoptr(GPtrArray) messages = sqs_receive(session_client(step_session(step)), receiver->url,
                                                &request, call_cancellable(call), error);
    if (messages == NULL) {
        return false;
    }
    if (messages->len == 0) {
        g_autofree char *wait = text_duration(receiver->wait_ms);
        return fail(error, ERROR_MISSING, "the queue %s was still empty after %s",
                    sqs_queue_name(receiver->url), wait);
    }
    const SqsMessage *received = messages->pdata[0];
    holds_add(receiver->holds, received);
    message_set_body(message, body_new_bytes(g_bytes_ref(received->body)));
    message_set_header_text(message, "sqs_message_id", received->id);
    message_set_header_text(message, receiver->receipt_header, received->receipt_handle);
    bool done = step_emit(call, message, error);
    /* A rehearsal holds what it has seen until it ends, and then releases it. */
    if (!step_is_rehearsal(step)) {
        holds_forget(receiver->holds, received->id);
    }
    return done;
}

static void close_queue(Step *step) {
    Receiver *receiver = step_state(step);
    holds_free(receiver->holds);
    g_free(receiver->url);
}

const StepType sqs_receive_step = {
    .name = "sqs.receive",
    .summary = "Receive one message, and leave it in its queue",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(Receiver),
    .connects = true,
    .open = open_queue,
    .process = process,
    .close = close_queue,
};
