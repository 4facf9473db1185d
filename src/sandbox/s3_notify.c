/* A bucket's notification rules, and the events that they send. */
#include "s3.h"
#include "topic.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/s3_event.h"

/* Sends `event`, or with none only tells whether the rule's target would take one. */
static bool deliver(Sandbox *sandbox, const Bucket *bucket, const S3Rule *rule, const Json *event) {
    g_autofree char *source = g_strconcat("arn:aws:s3:::", bucket->name, NULL);
    g_autofree char *body = event ? json_print(event) : NULL;
    Outgoing message = {.body = body, .body_length = body ? strlen(body) : 0};
    HOLD_LOCK(&sandbox->messaging_lock);
    if (rule->kind == S3_TO_QUEUE) {
        Queue *queue = local_queue_find(sandbox, rule->target);
        bool open = queue && !queue->fifo && admits_delivery(queue->attributes, queue->arn, source);
        if (open && event) {
            local_queue_send(queue, &message);
        }
        return open;
    }
    if (rule->kind == S3_TO_TOPIC) {
        Topic *topic = local_topic_find(sandbox, rule->target);
        bool open = topic && !topic->fifo && admits_delivery(topic->attributes, topic->arn, source);
        if (open && event) {
            message.subject = "Amazon S3 Notification";
            local_topic_publish(sandbox, topic, &message);
        }
        return open;
    }
    /* A rule for a function is kept, and calls nothing. */
    return true;
}

void announce(Sandbox *sandbox, const Bucket *bucket, const char *event, const char *key,
              const Version *version) {
    if (bucket->notifications == NULL) {
        return;
    }
    g_autofree char *full_name = g_strconcat("s3:", event, NULL);
    g_autofree char *encoded = s3_event_encode_key(key);
    for (guint i = 0; i < bucket->notifications->rules->len; i++) {
        const S3Rule *rule = bucket->notifications->rules->pdata[i];
        if (!s3_rule_covers(rule, full_name) || !g_str_has_prefix(encoded, rule->prefix) ||
            !g_str_has_suffix(encoded, rule->suffix)) {
            continue;
        }
        g_autofree char *now = precise_time(sandbox_now(sandbox));
        g_autofree char *etag = s3_plain_etag(version->etag);
        g_autofree char *sequencer = storage_next_id(sandbox);
        S3EventRecord record = {
            .name = event,
            .time = now,
            .region = SANDBOX_REGION,
            .bucket = bucket->name,
            .key = key,
            .etag = etag,
            .version = bucket->versioning ? version->id : NULL,
            .sequencer = sequencer,
            .rule = rule->id,
            .size = version->content ? (gint64)g_bytes_get_size(version->content) : -1};
        g_autoptr(Json) document = s3_event_build(&record);
        deliver(sandbox, bucket, rule, document);
    }
}

static bool check_rules(Exchange *exchange, const Bucket *bucket, const GPtrArray *rules) {
    for (guint i = 0; i < rules->len; i++) {
        const S3Rule *rule = rules->pdata[i];
        if (!deliver(exchange->sandbox, bucket, rule, NULL)) {
            return refuse(exchange, 400, "InvalidArgument",
                          "Unable to validate the following destination configurations: %s",
                          rule->target);
        }
        for (guint earlier = 0; earlier < i; earlier++) {
            if (s3_rules_overlap(rules->pdata[earlier], rule)) {
                return refuse(
                    exchange, 400, "InvalidArgument",
                    "Configuration is ambiguously defined: two rules match the same event");
            }
        }
    }
    return true;
}

static void send_test_event(Sandbox *sandbox, const Bucket *bucket, const S3Rule *rule) {
    g_autofree char *now = precise_time(sandbox_now(sandbox));
    g_autofree char *id = storage_next_id(sandbox);
    g_autoptr(Pairs) fields =
        pairs_of("Service", "Amazon S3", "Event", "s3:TestEvent", "Time", now, "Bucket",
                 bucket->name, "RequestId", id, "HostId", "sandbox", NULL);
    g_autoptr(Json) event = json_from_pairs(fields);
    deliver(sandbox, bucket, rule, event);
}

static bool put_notifications(Exchange *exchange, S3Request *request) {
    Bucket *bucket = request->bucket;
    XmlTree *document = read_document(exchange);
    g_autoptr(S3Notifications) wanted = document ? s3_notifications_read(document) : NULL;
    if (wanted == NULL || !check_rules(exchange, bucket, wanted->rules)) {
        return false;
    }
    for (guint i = 0; i < wanted->rules->len; i++) {
        send_test_event(exchange->sandbox, bucket, wanted->rules->pdata[i]);
    }
    s3_notifications_free(bucket->notifications);
    bucket->notifications = g_steal_pointer(&wanted);
    return true;
}

static bool get_notifications(Exchange *exchange, S3Request *request) {
    const S3Notifications *notifications = request->bucket->notifications;
    XML_FOR_EACH (element, notifications ? notifications->document : NULL, "*") {
        xml_append_tree(exchange->reply, element);
    }
    g_string_replace(exchange->reply, "<Name>prefix</Name>", "<Name>Prefix</Name>", 0);
    g_string_replace(exchange->reply, "<Name>suffix</Name>", "<Name>Suffix</Name>", 0);
    return true;
}

const S3Operation s3_notification_operations[] = {
    {"PutBucketNotificationConfiguration", put_notifications, NULL},
    {"GetBucketNotificationConfiguration", get_notifications, "NotificationConfiguration"},
    {0},
};
