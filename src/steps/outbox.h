/* Sends a step's messages to queues or topics in batches, with retries, and confirms each. A FIFO
 * group has one message under way at a time: within a batch, a later entry can succeed where an
 * earlier one fails. */
#pragma once

#include "penstock/aws/client.h"
#include "penstock/aws/message.h"
#include "penstock/flow/step.h"

typedef struct Outbox Outbox;

/* What differs between SQS and SNS. */
typedef struct {
    const char *field;     /* "queue" */
    const char *action;    /* for effects: "send to" */
    const char *id_header; /* "sqsSentMessageId" */
    size_t batch_bytes;
    /* The URL or ARN for a name. */
    char *(*look_up)(Step *step, const char *name, bool create, GCancellable *cancellable,
                     GError **error);
    char *(*send)(AwsClient *client, const char *address, const Outgoing *message,
                  GCancellable *cancellable, GError **error);
    bool (*send_batch)(AwsClient *client, const char *address, const Outgoing *messages,
                       size_t count, EntryResult *results, GCancellable *cancellable,
                       GError **error);
} Carrier;

/* An Outgoing that owns what it points to. */
typedef struct {
    Outgoing outgoing;
    GBytes *body;
    Attributes *attributes;
    char *group;
    char *deduplication;
    char *subject;
    char *trace_header;
    char *arrived_md5;
} Letter;

void letter_free(Letter *letter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Letter, letter_free)

Outbox *outbox_new(Step *step, const Carrier *carrier, bool batched);
void outbox_free(Outbox *outbox);
void outbox_flush(Outbox *outbox);

/* Both take the letter, and block while too much is unconfirmed. `address` must be the same pointer
 * for the same queue or topic, and outlive the outbox. */
void outbox_post(Outbox *outbox, const char *address, Letter *letter, Pending *pending);
/* Waits, makes one try, and returns the message's id. */
char *outbox_send(Outbox *outbox, const char *address, Letter *letter, GError **error);
