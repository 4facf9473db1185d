/* SQS's operations. Each runs under the messaging lock. */
#pragma once

#include "queue.h"

#include "penstock/aws/sqs.h"

/* `queue` is the one that the request names, or NULL for an operation that names none. */
typedef bool (*SqsHandler)(Exchange *exchange, Queue *queue, const Json *request, Json *result);

typedef struct {
    const char *name;
    const char *queue_parameter; /* NULL when it names no queue */
    SqsHandler handle;
    /* Optional: makes it a batch. This vets the whole, and `handle` then gets each entry. */
    SqsHandler check_batch;
} SqsOperation;

/* Each ends with {0}. */
extern const SqsOperation sqs_queue_operations[];
extern const SqsOperation sqs_message_operations[];
extern const SqsOperation sqs_move_operations[];

#define refuse_value(exchange, ...)                                                                \
    refuse(exchange, 400, "InvalidParameterValueException", __VA_ARGS__)

/* Leaves `value` as it is when the request lacks the parameter. */
bool read_bounded(Exchange *exchange, const Json *request, const char *name, gint64 minimum,
                  gint64 maximum, gint64 *value);
/* The rules for a batch's size and ids, which SNS shares. */
bool check_batch_ids(Exchange *exchange, const GPtrArray *ids);
