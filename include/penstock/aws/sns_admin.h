/* SNS calls on a topic's settings and subscriptions. */
#pragma once

#include "penstock/aws/sns.h"

typedef struct {
    char *arn; /* NULL while it waits to be confirmed */
    char *protocol;
    char *endpoint; /* for "sqs", the queue's ARN */
    /* FilterPolicy, FilterPolicyScope, RawMessageDelivery, RedrivePolicy, ...; NULL until read. */
    Pairs *attributes;
    GError *error; /* why they could not be read */
} Subscription;

/* A list of Subscription, from every page, without their attributes. */
GPtrArray *sns_list_subscriptions(AwsClient *client, const char *topic_arn,
                                  GCancellable *cancellable, GError **error);
Pairs *sns_get_subscription_attributes(AwsClient *client, const char *subscription_arn,
                                       GCancellable *cancellable, GError **error);
/* Returns the subscription's ARN. */
char *sns_subscribe_queue(AwsClient *client, const char *topic_arn, const char *queue_arn,
                          const Pairs *attributes, GCancellable *cancellable, GError **error);
bool sns_unsubscribe(AwsClient *client, const char *subscription_arn, GCancellable *cancellable,
                     GError **error);

bool sns_set_attribute(AwsClient *client, const char *topic_arn, const char *name,
                       const char *value, GCancellable *cancellable, GError **error);
/* Succeeds for a topic that does not exist. */
bool sns_delete_topic(AwsClient *client, const char *topic_arn, GCancellable *cancellable,
                      GError **error);
