/* Topics, and their delivery to queues. All of it needs the messaging lock. */
#pragma once

#include "queue.h"

#include "penstock/aws/filter_policy.h"

typedef struct {
    char *arn;
    Pairs *attributes; /* Protocol and Endpoint among them */
    FilterPolicy *filter;
} Subscription;

typedef struct {
    char *name;
    char *arn;
    bool fifo;
    Pairs *attributes;
    GPtrArray *subscriptions;
    Recent *sent_ids;
} Topic;

Topic *local_topic_create(Sandbox *sandbox, const char *name);
void local_topic_free(void *topic);
/* NULL when there is none. */
Topic *local_topic_find(Sandbox *sandbox, const char *arn);
void local_subscription_free(void *subscription);

/* Whether a queue or topic takes messages from that topic or bucket. One with no policy at all
 * does, where AWS would refuse, so that a quick trial needs none. */
bool admits_delivery(const Pairs *attributes, const char *target_arn, const char *source_arn);

/* The message has been checked already. */
Accepted local_topic_publish(Sandbox *sandbox, Topic *topic, const Outgoing *message);
