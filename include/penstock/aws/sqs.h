/* SQS calls. A queue is named by its URL. Requests go to the client's endpoint, in the region that
 * the URL names, and never to the URL's own host. */
#pragma once

#include "penstock/aws/client.h"
#include "penstock/aws/message.h"
#include "penstock/data/json.h"

/* Any operation. Takes `request`, and adds QueueUrl to it unless `queue_url` is NULL. Of `call`,
 * only the operation, pace, harmless, resource and region count. */
Json *sqs_call(AwsClient *client, const AwsCall *call, const char *queue_url, Json *request,
               GCancellable *cancellable, GError **error);

/* The URL of a queue given by name, URL or ARN. A URL costs no request. */
char *sqs_resolve_url(AwsClient *client, const char *queue, GCancellable *cancellable,
                      GError **error);
/* The name within a name, URL or ARN. Borrowed from it. */
const char *sqs_queue_name(const char *queue);
bool sqs_is_fifo(const char *queue);

/* Every page. `prefix` may be NULL. */
GStrv sqs_list_queues(AwsClient *client, const char *prefix, GCancellable *cancellable,
                      GError **error);
/* Returns the URL. Adds FifoQueue for a name that ends in .fifo. */
char *sqs_create_queue(AwsClient *client, const char *name, const Pairs *attributes,
                       GCancellable *cancellable, GError **error);
bool sqs_delete_queue(AwsClient *client, const char *url, GCancellable *cancellable,
                      GError **error);
bool sqs_purge_queue(AwsClient *client, const char *url, GCancellable *cancellable, GError **error);
/* All of them, under SQS's names. */
Pairs *sqs_get_attributes(AwsClient *client, const char *url, GCancellable *cancellable,
                          GError **error);
bool sqs_set_attributes(AwsClient *client, const char *url, const Pairs *attributes,
                        GCancellable *cancellable, GError **error);

/* Counted, and not changed once received. */
typedef struct {
    char *id;
    char *receipt_handle;
    char *md5;
    GBytes *body;  /* UTF-8, with a NUL after its end */
    Pairs *system; /* SentTimestamp, MessageGroupId, ApproximateReceiveCount, ... */
    Attributes *attributes;
} SqsMessage;

SqsMessage *sqs_message_ref(SqsMessage *message);
void sqs_message_unref(SqsMessage *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqsMessage, sqs_message_unref)

/* From the shape that ReceiveMessage replies with. NULL without a Body. */
SqsMessage *sqs_message_from_json(const Json *wire);
/* From and to the shape of MessageAttributes. */
Attributes *sqs_attributes_from_json(const Json *wire);
Json *sqs_attributes_to_json(const Attributes *attributes);

typedef struct {
    int max_messages; /* 1 to 10 */
    int wait_seconds;
    int visibility_seconds; /* negative for the queue's own */
    bool confirmed;         /* the operator accepted the cost, so read-only lets it through */
} SqsReceive;

/* A list of SqsMessage with all their attributes, each body checked against its MD5. */
GPtrArray *sqs_receive(AwsClient *client, const char *url, const SqsReceive *options,
                       GCancellable *cancellable, GError **error);

/* Batches of 1 to AWS_BATCH_ENTRIES. On true, each of `results` (zeroed before) holds its entry's
 * outcome; on false, none does, and nothing is known to have happened. */
bool sqs_send_batch(AwsClient *client, const char *url, const Outgoing *messages, size_t count,
                    EntryResult *results, GCancellable *cancellable, GError **error);
bool sqs_delete_batch(AwsClient *client, const char *url, const char *const *handles, size_t count,
                      EntryResult *results, GCancellable *cancellable, GError **error);
/* 0 seconds releases the messages. */
bool sqs_change_visibility_batch(AwsClient *client, const char *url, const char *const *handles,
                                 size_t count, int seconds, EntryResult *results,
                                 GCancellable *cancellable, GError **error);

/* One message, through SendMessage. Returns its id. */
char *sqs_send(AwsClient *client, const char *url, const Outgoing *message,
               GCancellable *cancellable, GError **error);
