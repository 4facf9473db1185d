#include "penstock/steps/resource.h"

#include "penstock/base/text.h"
#include "penstock/service/objects.h"
#include "penstock/service/queues.h"
#include "penstock/service/topics.h"

static char *describe_queue(Session *session, const char *name, GCancellable *cancellable,
                            GError **error) {
    g_autoptr(QueueInfo) info = queue_inspect(session, name, cancellable, error);
    if (info == NULL) {
        return NULL;
    }
    g_autofree char *visible = text_count(info->visible);
    g_autofree char *in_flight = text_count(info->in_flight);
    return g_strdup_printf("%s queue: %s visible, %s in flight", info->fifo ? "FIFO" : "standard",
                           visible, in_flight);
}

static char *describe_topic(Session *session, const char *name, GCancellable *cancellable,
                            GError **error) {
    g_autoptr(TopicInfo) info = topic_inspect(session, name, cancellable, error);
    if (info == NULL) {
        return NULL;
    }
    return info->subscriptions ? text_plural(info->subscriptions->len, "subscription")
                               : g_strdup("the topic exists");
}

Pairs *resource_list(Session *session, FieldType type, GCancellable *cancellable, GError **error) {
    AwsClient *client = session_client(session);
    if (type == FIELD_BUCKET) {
        return s3_list_buckets(client, cancellable, error);
    }
    bool queues = type == FIELD_QUEUE;
    g_auto(GStrv) found = queues ? sqs_list_queues(client, NULL, cancellable, error)
                                 : sns_list_topics(client, cancellable, error);
    Pairs *names = found ? pairs_new() : NULL;
    for (char **each = found; each && *each; each++) {
        pairs_add(names, queues ? sqs_queue_name(*each) : sns_topic_name(*each), "");
    }
    return names;
}

char *resource_describe(Session *session, FieldType type, const char *name,
                        GCancellable *cancellable, GError **error) {
    if (type == FIELD_BUCKET) {
        g_autofree char *bucket = s3_bucket_name(name);
        bool exists = s3_head_bucket(session_client(session), bucket, cancellable, error);
        return exists ? g_strdup("the bucket exists") : NULL;
    }
    return (type == FIELD_QUEUE ? describe_queue : describe_topic)(session, name, cancellable,
                                                                   error);
}

bool resource_create(Session *session, FieldType type, const char *name, GCancellable *cancellable,
                     GError **error) {
    if (type == FIELD_BUCKET) {
        g_autofree char *bucket = s3_bucket_name(name);
        return bucket_create(session, bucket, cancellable, error);
    }
    g_autofree char *made =
        type == FIELD_QUEUE ? queue_create(session, sqs_queue_name(name), NULL, cancellable, error)
                            : topic_create(session, sns_topic_name(name), cancellable, error);
    return made != NULL;
}

const char *resource_default(const Session *session, FieldType type) {
    const Connection *connection = session_connection(session);
    return type == FIELD_QUEUE   ? connection->queue
           : type == FIELD_TOPIC ? connection->topic
                                 : connection->bucket;
}

const char *resource_noun(FieldType type) {
    return type == FIELD_QUEUE    ? "queue"
           : type == FIELD_TOPIC  ? "topic"
           : type == FIELD_BUCKET ? "bucket"
                                  : NULL;
}
