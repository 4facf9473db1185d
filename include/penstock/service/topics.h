/* Looking at topics and administering them. A `topic` is a name or an ARN. */
#pragma once

#include "penstock/aws/sns_admin.h"
#include "penstock/data/json.h"
#include "penstock/service/session.h"

typedef struct {
    char *arn;
    const char *name;
    Pairs *attributes; /* under SNS's names */
    /* Of Subscription, each with its attributes or the error that kept them back. NULL when the
     * identity may not list them, which `error` then says. */
    GPtrArray *subscriptions;
    GError *error;
} TopicInfo;

/* The ARNs in order of name. */
GStrv topic_list(Session *session, GCancellable *cancellable, GError **error);
TopicInfo *topic_inspect(Session *session, const char *topic, GCancellable *cancellable,
                         GError **error);
void topic_info_free(TopicInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TopicInfo, topic_info_free)

/* Labels and values for people, for everything but the policies and subscriptions. */
Pairs *topic_describe(const TopicInfo *info);
Json *topic_to_json(const TopicInfo *info);
/* The one confirmed subscription with that ARN, endpoint or queue name. */
const Subscription *topic_find_subscription(const TopicInfo *info, const char *subscriber,
                                            GError **error);
/* A queue's name, or any other endpoint as it is. Borrowed. */
const char *subscription_target(const Subscription *subscription);
/* "raw", "envelope", "unconfirmed" or "unknown". */
const char *subscription_delivery(const Subscription *subscription);
Pairs *subscription_describe(const Subscription *subscription);
/* Its filter policy on one line, or words for having none. */
char *subscription_filter_text(const Subscription *subscription);

/* Returns the ARN. A name that ends in .fifo makes a FIFO topic. */
char *topic_create(Session *session, const char *name, GCancellable *cancellable, GError **error);
bool topic_delete(Session *session, const char *topic, GCancellable *cancellable, GError **error);
/* Returns the message's id. Deduplication is as in queue_send(). */
char *topic_publish(Session *session, const char *topic, const Outgoing *message,
                    GCancellable *cancellable, GError **error);

typedef struct {
    char *queue;  /* for a form; topic_subscribe() has its own argument */
    char *filter; /* a filter policy, as JSON; or NULL */
    bool filter_body;
    bool raw;
} SubscribeSettings;

/* The queue comes first. */
extern const Field subscribe_fields[];

/* Also adds to the queue's policy the statement without which nothing would arrive. Returns the
 * subscription's ARN; `note` gets what else the operator should know, or NULL. */
char *topic_subscribe(Session *session, const char *topic, const char *queue,
                      const SubscribeSettings *settings, char **note, GCancellable *cancellable,
                      GError **error);
bool topic_unsubscribe(Session *session, const char *subscription_arn, GCancellable *cancellable,
                       GError **error);
