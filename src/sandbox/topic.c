#include "topic.h"

#include "penstock/aws/sns.h"
#include "penstock/data/json.h"
#include "penstock/service/policy.h"

void local_subscription_free(void *subscription) {
    Subscription *it = subscription;
    g_free(it->arn);
    pairs_free(it->attributes);
    filter_policy_free(it->filter);
    g_free(it);
}

Topic *local_topic_create(Sandbox *sandbox, const char *name) {
    Topic *topic = g_new(Topic, 1);
    *topic = (Topic){.name = g_strdup(name),
                     .arn = g_strconcat(SANDBOX_ARN("sns", ""), name, NULL),
                     .fifo = g_str_has_suffix(name, ".fifo"),
                     .attributes = pairs_new(),
                     .subscriptions = g_ptr_array_new_with_free_func(local_subscription_free),
                     .sent_ids = recent_new(DEDUPLICATION_WINDOW_MS)};
    g_tree_insert(sandbox->topics, topic->name, topic);
    return topic;
}

void local_topic_free(void *topic) {
    Topic *it = topic;
    g_free(it->name);
    g_free(it->arn);
    pairs_free(it->attributes);
    g_ptr_array_unref(it->subscriptions);
    recent_free(it->sent_ids);
    g_free(it);
}

Topic *local_topic_find(Sandbox *sandbox, const char *arn) {
    return arn ? g_tree_lookup(sandbox->topics, sns_topic_name(arn)) : NULL;
}

bool admits_delivery(const Pairs *attributes, const char *target_arn, const char *source_arn) {
    const char *policy = pairs_get(attributes, "Policy");
    Delivery delivery = {source_arn, SANDBOX_ACCOUNT, target_arn};
    PolicyVerdict verdict = policy ? policy_judge(policy, &delivery, NULL) : POLICY_ALLOWS;
    return verdict == POLICY_ALLOWS || verdict == POLICY_UNKNOWN;
}

static char *envelope_for(Sandbox *sandbox, const Topic *topic, const Outgoing *message,
                          const Accepted *accepted) {
    g_autofree char *now = precise_time(sandbox_now(sandbox));
    g_autoptr(Json) envelope = json_new_object();
    json_add_string(envelope, "Type", "Notification");
    json_add_string(envelope, "MessageId", accepted->id);
    json_add_string(envelope, "SequenceNumber", topic->fifo ? accepted->sequence : NULL);
    json_add_string(envelope, "TopicArn", topic->arn);
    json_add_string(envelope, "Subject", message->subject);
    json_add_string(envelope, "Message", message->body);
    json_add_string(envelope, "Timestamp", now);
    Json *attributes = message->attributes && message->attributes->len > 0
                           ? json_add(envelope, "MessageAttributes", json_new_object())
                           : NULL;
    ATTRIBUTES_FOR_EACH (attribute, message->attributes) {
        Json *entry = json_add(attributes, attribute->name, json_new_object());
        json_add_string(entry, "Type", attribute->type);
        json_add_string(entry, "Value", attribute->value);
    }
    return json_print(envelope);
}

static void deliver(Sandbox *sandbox, const Topic *topic, const Subscription *subscription,
                    const Outgoing *message, const Accepted *accepted) {
    const Pairs *settings = subscription->attributes;
    Queue *queue = text_equal(pairs_get(settings, "Protocol"), "sqs")
                       ? local_queue_find(sandbox, pairs_get(settings, "Endpoint"))
                       : NULL;
    if (queue == NULL ||
        !filter_policy_matches(subscription->filter, message->body, message->attributes, NULL) ||
        !admits_delivery(queue->attributes, queue->arn, topic->arn)) {
        return;
    }
    bool raw = text_equal(pairs_get(settings, "RawMessageDelivery"), "true");
    g_autofree char *envelope = raw ? NULL : envelope_for(sandbox, topic, message, accepted);
    Outgoing onward = {.body = raw ? message->body : envelope,
                       .body_length = raw ? message->body_length : strlen(envelope),
                       .attributes = raw ? message->attributes : NULL,
                       .group = message->group,
                       .deduplication = queue->fifo ? message->deduplication : NULL};
    if ((gint64)outgoing_size(&onward) <= local_queue_setting(queue, "MaximumMessageSize")) {
        local_queue_send(queue, &onward);
    }
}

Accepted local_topic_publish(Sandbox *sandbox, Topic *topic, const Outgoing *message) {
    Accepted accepted = accepted_new(sandbox);
    bool within_group =
        text_equal(pairs_get(topic->attributes, "FifoThroughputScope"), "MessageGroup");
    if (topic->fifo && is_repeat(sandbox, topic->sent_ids, message, within_group, &accepted)) {
        return accepted;
    }
    for (guint i = 0; i < topic->subscriptions->len; i++) {
        deliver(sandbox, topic, topic->subscriptions->pdata[i], message, &accepted);
    }
    return accepted;
}
