#include "penstock/service/topics.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/audit_outcome.h"
#include "penstock/service/compose.h"
#include "penstock/service/policy.h"
#include "penstock/service/queues.h"

#include <stdlib.h>

enum {
    SUBSCRIPTION_WORKERS = 8
};

/* The ARNs of one listing differ only in their names. */
static int compare_arns(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GStrv topic_list(Session *session, GCancellable *cancellable, GError **error) {
    GStrv arns = sns_list_topics(session_client(session), cancellable, error);
    if (arns) {
        qsort(arns, g_strv_length(arns), sizeof *arns, compare_arns);
    }
    return arns;
}

typedef struct {
    AwsClient *client;
    Subscription *subscription;
    GCancellable *cancellable;
} Reading;

static void read_subscription(void *data) {
    g_autofree Reading *reading = data;
    Subscription *subscription = reading->subscription;
    subscription->attributes = sns_get_subscription_attributes(
        reading->client, subscription->arn, reading->cancellable, &subscription->error);
}

TopicInfo *topic_inspect(Session *session, const char *topic, GCancellable *cancellable,
                         GError **error) {
    AwsClient *client = session_client(session);
    g_autoptr(TopicInfo) info = g_new0(TopicInfo, 1);
    info->arn = sns_resolve_arn(client, topic, cancellable, error);
    info->attributes = info->arn ? sns_get_attributes(client, info->arn, cancellable, error) : NULL;
    if (info->attributes == NULL) {
        return NULL;
    }
    info->name = sns_topic_name(info->arn);
    info->subscriptions = sns_list_subscriptions(client, info->arn, cancellable, &info->error);
    g_autoptr(Workers) workers = workers_new(SUBSCRIPTION_WORKERS);
    for (guint i = 0; info->subscriptions && i < info->subscriptions->len; i++) {
        Reading reading = {client, info->subscriptions->pdata[i], cancellable};
        if (reading.subscription->arn) {
            workers_run(workers, read_subscription, g_memdup2(&reading, sizeof reading));
        }
    }
    return g_steal_pointer(&info);
}

void topic_info_free(TopicInfo *info) {
    if (info == NULL) {
        return;
    }
    g_free(info->arn);
    pairs_free(info->attributes);
    g_clear_pointer(&info->subscriptions, g_ptr_array_unref);
    g_clear_error(&info->error);
    g_free(info);
}

Pairs *topic_describe(const TopicInfo *info) {
    static const char *const labels[][2] = {
        {"DisplayName", "Display name"},
        {"ContentBasedDeduplication", "Deduplicate by body"},
        {"KmsMasterKeyId", "KMS key"},
        {"MaximumMessageSize", "Largest message"},
        {"Owner", "Owner"},
    };
    Pairs *description = pairs_of("ARN", info->arn, "Type",
                                  g_str_has_suffix(info->arn, ".fifo") ? "FIFO" : "standard", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        const char *value = pairs_get(info->attributes, labels[i][0]);
        pairs_add(description, labels[i][1], text_is_empty(value) ? NULL : value);
    }
    return description;
}

Json *topic_to_json(const TopicInfo *info) {
    Json *object = json_from_pairs(info->attributes);
    json_set(object, "TopicArn", json_new_string(info->arn));
    json_add_string(object, "TopicName", info->name);
    Json *list = info->subscriptions ? json_add(object, "Subscriptions", json_new_array()) : NULL;
    for (guint i = 0; list && i < info->subscriptions->len; i++) {
        const Subscription *subscription = info->subscriptions->pdata[i];
        g_autoptr(Pairs) all = pairs_copy(subscription->attributes);
        pairs_set(all, "SubscriptionArn", subscription->arn);
        pairs_set(all, "Protocol", subscription->protocol);
        pairs_set(all, "Endpoint", subscription->endpoint);
        json_append(list, json_from_pairs(all));
    }
    return object;
}

const Subscription *topic_find_subscription(const TopicInfo *info, const char *subscriber,
                                            GError **error) {
    if (info->error) {
        g_propagate_error(error, g_error_copy(info->error));
        return NULL;
    }
    const Subscription *found = NULL;
    int count = 0;
    for (guint i = 0; i < info->subscriptions->len; i++) {
        const Subscription *each = info->subscriptions->pdata[i];
        if (each->arn &&
            g_strv_contains(CHOICES(each->arn, each->endpoint, subscription_target(each)),
                            subscriber)) {
            found = each;
            count++;
        }
    }
    if (count == 0) {
        fail(error, ERROR_MISSING, "%s is not subscribed to %s", subscriber, info->name);
    } else if (count > 1) {
        fail(error, ERROR_USAGE, "%d subscribers are called %s; give the ARN", count, subscriber);
    }
    return count == 1 ? found : NULL;
}

const char *subscription_target(const Subscription *subscription) {
    return g_str_equal(subscription->protocol, "sqs") ? sqs_queue_name(subscription->endpoint)
                                                      : subscription->endpoint;
}

const char *subscription_delivery(const Subscription *subscription) {
    if (subscription->attributes == NULL) {
        return subscription->arn ? "unknown" : "unconfirmed";
    }
    const char *raw = pairs_get(subscription->attributes, "RawMessageDelivery");
    return text_equal(raw, "true") ? "raw" : "envelope";
}

Pairs *subscription_describe(const Subscription *subscription) {
    const char *scope = pairs_get(subscription->attributes, "FilterPolicyScope");
    const char *filtered = text_equal(scope, "MessageBody") ? "the body" : "the attributes";
    return pairs_of("Protocol", subscription->protocol, "Endpoint", subscription->endpoint,
                    "Delivery", subscription_delivery(subscription), "Filter looks at",
                    pairs_get(subscription->attributes, "FilterPolicy") ? filtered : NULL, "ARN",
                    subscription->arn, "Not read",
                    subscription->error ? subscription->error->message : NULL, NULL);
}

char *subscription_filter_text(const Subscription *subscription) {
    const char *text = pairs_get(subscription->attributes, "FilterPolicy");
    g_autoptr(Json) policy = text ? json_parse(text, -1, NULL) : NULL;
    if (json_length(policy) == 0) {
        return g_strdup(subscription->attributes ? "everything" : "unknown");
    }
    g_autofree char *compact = json_print(policy);
    const char *scope = pairs_get(subscription->attributes, "FilterPolicyScope");
    return g_strconcat(text_equal(scope, "MessageBody") ? "body " : "", compact, NULL);
}

char *topic_create(Session *session, const char *name, GCancellable *cancellable, GError **error) {
    if (strlen(name) > 256 ||
        !g_regex_match_simple("^[\\w-]+(\\.fifo)?\\z", name, G_REGEX_RAW, 0)) {
        fail(error, ERROR_USAGE,
             "'%s' cannot name a topic: use up to 256 letters, digits, '-' and '_', ending in "
             ".fifo for a FIFO topic",
             name);
        return NULL;
    }
    GError *outcome = NULL;
    char *arn = sns_create_topic(session_client(session), name, NULL, cancellable, &outcome);
    audit_outcome(session, "topic create", arn ? arn : name, outcome, error);
    return arn;
}

/* SNS reports success for deleting a topic that does not exist, which would hide a typo. An
 * identity that may not look gets the benefit of the doubt. */
static char *find_topic(AwsClient *client, const char *topic, GCancellable *cancellable,
                        GError **error) {
    g_autofree char *arn = sns_resolve_arn(client, topic, cancellable, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Pairs) attributes = arn ? sns_get_attributes(client, arn, cancellable, &cause) : NULL;
    if (cause && !error_is(cause, ERROR_DENIED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    return g_steal_pointer(&arn);
}

bool topic_delete(Session *session, const char *topic, GCancellable *cancellable, GError **error) {
    GError *outcome = NULL;
    g_autofree char *arn = find_topic(session_client(session), topic, cancellable, &outcome);
    if (arn) {
        sns_delete_topic(session_client(session), arn, cancellable, &outcome);
    }
    return audit_outcome(session, "topic delete", arn ? arn : topic, outcome, error);
}

char *topic_publish(Session *session, const char *topic, const Outgoing *message,
                    GCancellable *cancellable, GError **error) {
    Outgoing finished = *message;
    g_autofree char *made_id = NULL;
    if (!compose_finish(&finished, sns_topic_name(topic), &made_id, error)) {
        return NULL;
    }
    GError *outcome = NULL;
    AwsClient *client = session_client(session);
    g_autofree char *arn = sns_resolve_arn(client, topic, cancellable, &outcome);
    char *id = arn ? sns_publish(client, arn, &finished, cancellable, &outcome) : NULL;
    audit_outcome(session, "topic publish", arn ? arn : topic, outcome, error);
    return id;
}

const Field subscribe_fields[] = {
    {.name = "queue",
     .label = "Queue",
     .type = FIELD_QUEUE,
     .required = true,
     .offset = offsetof(SubscribeSettings, queue),
     .help = "Its access policy will be made to let the topic send to it."},
    {.name = "raw",
     .label = "Raw delivery",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(SubscribeSettings, raw),
     .help = "Deliver the bare message, without SNS's envelope."},
    {.name = "filter",
     .label = "Filter policy",
     .offset = offsetof(SubscribeSettings, filter),
     .help = "Deliver only what matches this policy, such as {\"country\": [\"DE\"]}."},
    {.name = "filter_body",
     .label = "Filter the body",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(SubscribeSettings, filter_body),
     .shown_when = "filter",
     .help = "Match the policy against the JSON body instead of the attributes."},
    {0},
};

static Pairs *subscription_attributes(const SubscribeSettings *settings, GError **error) {
    g_autoptr(Json) filter = settings->filter ? json_parse(settings->filter, -1, NULL) : NULL;
    if (settings->filter && json_type(filter) != JSON_OBJECT) {
        fail(error, ERROR_USAGE,
             "the filter policy must be a JSON object, such as {\"country\": [\"DE\"]}");
        return NULL;
    }
    return pairs_of("RawMessageDelivery", settings->raw ? "true" : NULL, "FilterPolicyScope",
                    filter && settings->filter_body ? "MessageBody" : NULL, "FilterPolicy",
                    settings->filter, NULL);
}

static bool admit_topic(Session *session, const char *topic_arn, const QueueInfo *queue,
                        GString *note, GCancellable *cancellable, GError **error) {
    if (queue->fifo && !g_str_has_suffix(topic_arn, ".fifo")) {
        return fail(error, ERROR_USAGE, "the FIFO queue %s can subscribe only to a FIFO topic",
                    queue->name);
    }
    if (text_equal(pairs_get(queue->attributes, "KmsMasterKeyId"), "alias/aws/sqs")) {
        g_string_append(note, "SNS cannot use the key alias/aws/sqs, so nothing will arrive until "
                              "the queue has another. ");
    }
    const char *present = pairs_get(queue->attributes, "Policy");
    Delivery delivery = {.source_arn = topic_arn, .target_arn = queue->arn};
    g_autofree char *policy = policy_with_delivery(present, &delivery, error);
    if (policy == NULL || text_equal(policy, present)) {
        return policy != NULL;
    }
    g_string_append_printf(note, "The policy of %s now lets the topic send to it.", queue->name);
    g_autoptr(Pairs) change = pairs_of("Policy", policy, NULL);
    return sqs_set_attributes(session_client(session), queue->url, change, cancellable, error);
}

char *topic_subscribe(Session *session, const char *topic, const char *queue,
                      const SubscribeSettings *settings, char **note, GCancellable *cancellable,
                      GError **error) {
    AwsClient *client = session_client(session);
    g_autoptr(Pairs) attributes = subscription_attributes(settings, error);
    g_autofree char *arn = attributes ? find_topic(client, topic, cancellable, error) : NULL;
    g_autoptr(QueueInfo) info = arn ? queue_inspect(session, queue, cancellable, error) : NULL;
    if (info == NULL) {
        return NULL;
    }
    /* The policy comes first: SNS drops what it may not deliver. */
    GError *outcome = NULL;
    g_autoptr(GString) words = g_string_new(NULL);
    char *subscription =
        admit_topic(session, arn, info, words, cancellable, &outcome)
            ? sns_subscribe_queue(client, arn, info->arn, attributes, cancellable, &outcome)
            : NULL;
    *note = subscription && words->len > 0 ? g_strchomp(g_strdup(words->str)) : NULL;
    g_autofree char *resource = g_strjoin(" to ", arn, info->arn, NULL);
    audit_outcome(session, "topic subscribe", resource, outcome, error);
    return subscription;
}

bool topic_unsubscribe(Session *session, const char *subscription_arn, GCancellable *cancellable,
                       GError **error) {
    GError *outcome = NULL;
    sns_unsubscribe(session_client(session), subscription_arn, cancellable, &outcome);
    return audit_outcome(session, "topic unsubscribe", subscription_arn, outcome, error);
}
