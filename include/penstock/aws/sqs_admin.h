/* SQS calls on a queue's tags and dead letters. */
#pragma once

#include "penstock/aws/sqs.h"

Pairs *sqs_list_tags(AwsClient *client, const char *url, GCancellable *cancellable, GError **error);
/* The URLs of the queues whose redrive policy names this one, from every page. */
GStrv sqs_list_dead_letter_sources(AwsClient *client, const char *url, GCancellable *cancellable,
                                   GError **error);

/* Has SQS itself empty a dead-letter queue. A NULL destination returns each message to its origin,
 * and a rate of 0 leaves the pace to SQS. */
bool sqs_start_move_task(AwsClient *client, const char *source_arn, const char *destination_arn,
                         gint64 rate, GCancellable *cancellable, GError **error);
/* The latest task on that queue: Status, ApproximateNumberOfMessagesMoved, FailureReason,
 * TaskHandle and so on. ERROR_MISSING when there has been none. */
Pairs *sqs_latest_move_task(AwsClient *client, const char *source_arn, GCancellable *cancellable,
                            GError **error);
bool sqs_cancel_move_task(AwsClient *client, const char *source_arn, const char *handle,
                          GCancellable *cancellable, GError **error);
