#include "queue_lookup.h"
#include "sending.h"
#include "steps.h"

#include "penstock/base/text.h"

static const Field fields[] = {
    {.name = "queue",
     .label = "Queue",
     .type = FIELD_QUEUE,
     .per_message = true,
     .offset = offsetof(Sender, target),
     .help = "Name, URL or ARN of the queue, or a template that gives one. Without one, the "
             "connection's."},
    SENDER_FIELDS,
    {.name = "delay",
     .label = "Delay",
     .type = FIELD_TEMPLATE,
     .advanced = true,
     .offset = offsetof(Sender, delay),
     .help =
         "How long SQS keeps the message back, up to 15m; a bare number is seconds. Not on FIFO."},
    CREATE_QUEUE_FIELD(Sender),
    {0},
};

static const Permission permissions[] = {
    {.action = "sqs:GetQueueUrl", .field = "queue"},
    {.action = "sqs:SendMessage", .field = "queue"},
    {.action = "sqs:CreateQueue", .field = "queue", .when = "create"},
    {0},
};

static char *look_up(Step *step, const char *name, bool create, GCancellable *cancellable,
                     GError **error) {
    return queue_lookup(step, name, create, NULL, cancellable, error);
}

static const Carrier carrier = {
    .field = "queue",
    .action = "send to",
    .id_header = "sqsSentMessageId",
    .batch_bytes = AWS_MAX_MESSAGE_BYTES,
    .look_up = look_up,
    .send = sqs_send,
    .send_batch = sqs_send_batch,
};

/* Sending back to the source from `otherwise` or on_error is a way to try later; in the main line
 * of a flow it never ends. */
static bool feeds_own_source(const Step *step) {
    const Sender *sender = step_state(step);
    const Step *source = step_flow_steps(step)->pdata[0];
    const Step *line = source;
    while (line && line != step) {
        line = step_next(line);
    }
    return line && sender->fixed_address &&
           text_equal(sender->fixed_address, sqs_polled_url(step)) &&
           text_equal(aws_client_settings(session_client(step_session(source)))->endpoints[AWS_SQS],
                      aws_client_settings(session_client(step_session(step)))->endpoints[AWS_SQS]);
}

static bool open_queue(Step *step, GCancellable *cancellable, GError **error) {
    return sender_open(step, &carrier, cancellable, error) &&
           (!feeds_own_source(step) ||
            fail(error, ERROR_USAGE,
                 "this is the queue that the flow polls, so each message would go round for ever"));
}

const StepType sqs_send_step = {
    .name = "sqs.send",
    .summary = "Send to a queue",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(Sender),
    .connects = true,
    .destination = true,
    .posts = true,
    .check = sender_check,
    .open = open_queue,
    .process = sender_process,
    .flush = sender_flush,
    .close = sender_close,
};
