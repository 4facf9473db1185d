/* Creating, finding, describing and changing queues. */
#include "sqs.h"

enum {
    PURGE_INTERVAL_MS = 60 * 1000,
    LONGEST_LIST = 1000,
};

typedef struct {
    const char *name;
    const char *fallback;
    gint64 minimum;
    gint64 maximum; /* 0 when it is not a number */
    bool fifo_only;
    bool is_json;
} Setting;

static const Setting settings[] = {
    {.name = "VisibilityTimeout", .fallback = "30", .maximum = 43200},
    {.name = "MaximumMessageSize", .fallback = "1048576", .minimum = 1024, .maximum = 1048576},
    {.name = "MessageRetentionPeriod", .fallback = "345600", .minimum = 60, .maximum = 1209600},
    {.name = "DelaySeconds", .fallback = "0", .maximum = 900},
    {.name = "ReceiveMessageWaitTimeSeconds", .fallback = "0", .maximum = 20},
    {.name = "SqsManagedSseEnabled", .fallback = "true"},
    {.name = "KmsMasterKeyId"},
    {.name = "KmsDataKeyReusePeriodSeconds", .minimum = 60, .maximum = 86400},
    {.name = "Policy", .is_json = true},
    {.name = "RedrivePolicy", .is_json = true},
    {.name = "RedriveAllowPolicy", .is_json = true},
    {.name = "FifoQueue", .fallback = "true", .fifo_only = true},
    {.name = "ContentBasedDeduplication", .fallback = "false", .fifo_only = true},
    {.name = "DeduplicationScope", .fallback = "queue", .fifo_only = true},
    {.name = "FifoThroughputLimit", .fallback = "perQueue", .fifo_only = true},
    {0},
};

static const Setting *find_setting(const char *name, bool fifo) {
    for (const Setting *setting = settings; setting->name; setting++) {
        if (text_equal(setting->name, name) && (fifo || !setting->fifo_only)) {
            return setting;
        }
    }
    return NULL;
}

static gint64 max_receives_of(const Json *policy) {
    const Json *count = json_get(policy, "maxReceiveCount");
    return count ? json_integer(count, 0) : 10;
}

static bool check_redrive(Exchange *exchange, const char *name, const Json *policy) {
    const Queue *target =
        local_queue_find(exchange->sandbox, json_get_string(policy, "deadLetterTargetArn"));
    if (target == NULL || text_equal(target->name, name)) {
        return refuse_value(exchange, "RedrivePolicy must name another queue that exists");
    }
    if (target->fifo != sqs_is_fifo(name)) {
        return refuse_value(exchange, "A dead-letter queue must be of the same type as its source");
    }
    return (max_receives_of(policy) >= 1 && max_receives_of(policy) <= 1000) ||
           refuse_value(exchange, "maxReceiveCount must be 1 to 1000");
}

static bool check_setting(Exchange *exchange, const char *name, const Json *given) {
    const Setting *setting = find_setting(json_name(given), sqs_is_fifo(name));
    if (setting == NULL) {
        return refuse(exchange, 400, "InvalidAttributeName", "Unknown Attribute %s.",
                      json_name(given));
    }
    const char *text = json_string(given);
    gint64 number = json_integer(given, -1);
    g_autoptr(Json) document = text && setting->is_json ? json_parse(text, -1, NULL) : NULL;
    if (text == NULL || (setting->is_json && *text && json_type(document) != JSON_OBJECT) ||
        (setting->maximum > 0 && (number < setting->minimum || number > setting->maximum)) ||
        (text_equal(setting->name, "FifoQueue") && !text_equal(text, "true"))) {
        return refuse(exchange, 400, "InvalidAttributeValue", "Invalid value for the parameter %s.",
                      setting->name);
    }
    return document == NULL || !text_equal(setting->name, "RedrivePolicy") ||
           check_redrive(exchange, name, document);
}

static bool check_settings(Exchange *exchange, const char *name, const Json *attributes) {
    JSON_FOR_EACH (given, attributes) {
        if (!check_setting(exchange, name, given)) {
            return false;
        }
    }
    return true;
}

static void stamp(Queue *queue, const char *name) {
    pairs_set(queue->attributes, name, NULL);
    pairs_add_printf(queue->attributes, name, "%" G_GINT64_FORMAT,
                     sandbox_now(queue->sandbox) / 1000);
}

static void apply_settings(Queue *queue, const Json *attributes) {
    JSON_FOR_EACH (given, attributes) {
        const char *text = json_string(given);
        pairs_set(queue->attributes, json_name(given), *text ? text : NULL);
    }
    stamp(queue, "LastModifiedTimestamp");
    const char *redrive = pairs_get(queue->attributes, "RedrivePolicy");
    g_autoptr(Json) policy = redrive ? json_parse(redrive, -1, NULL) : NULL;
    g_free(queue->dead_letter_arn);
    queue->dead_letter_arn = g_strdup(json_get_string(policy, "deadLetterTargetArn"));
    queue->max_receives = max_receives_of(policy);
}

static void apply_tags(Queue *queue, const Json *tags) {
    JSON_FOR_EACH (tag, json_type(tags) == JSON_OBJECT ? tags : NULL) {
        pairs_set(queue->tags, json_name(tag), json_string(tag));
    }
}

static Queue *create_with_defaults(Sandbox *sandbox, const char *name) {
    Queue *queue = local_queue_create(sandbox, name);
    for (const Setting *setting = settings; setting->name; setting++) {
        if (queue->fifo || !setting->fifo_only) {
            pairs_add(queue->attributes, setting->name, setting->fallback);
        }
    }
    pairs_add(queue->attributes, "QueueArn", queue->arn);
    stamp(queue, "CreatedTimestamp");
    return queue;
}

static bool create_queue(Exchange *exchange, Queue *queue, const Json *request, Json *result) {
    Sandbox *sandbox = exchange->sandbox;
    const char *name = json_get_string(request, "QueueName");
    const Json *attributes = json_get(request, "Attributes");
    bool fifo = text_equal(json_get_string(attributes, "FifoQueue"), "true");
    if (!is_plain_name(name, 80, fifo ? ".fifo" : "")) {
        return refuse_value(exchange,
                            "A queue's name is 1 to 80 letters, digits, hyphens and "
                            "underscores, ending in .fifo exactly when FifoQueue is true");
    }
    if (!check_settings(exchange, name, attributes)) {
        return false;
    }
    queue = local_queue_find(sandbox, name);
    JSON_FOR_EACH (given, queue ? attributes : NULL) {
        if (!text_equal(pairs_get(queue->attributes, json_name(given)), json_string(given))) {
            return refuse(exchange, 400, "QueueNameExists",
                          "A queue of this name exists, with another value for %s",
                          json_name(given));
        }
    }
    if (recent_get(sandbox->queues->deleted, name, sandbox_now(sandbox))) {
        return refuse(exchange, 400, "QueueDeletedRecently",
                      "A deleted queue's name cannot be used again for 60 seconds");
    }
    if (queue == NULL) {
        queue = create_with_defaults(sandbox, name);
        apply_settings(queue, attributes);
        apply_tags(queue, json_get(request, "tags"));
    }
    json_add_string(result, "QueueUrl", queue->url);
    return true;
}

static bool get_url(G_GNUC_UNUSED Exchange *exchange, Queue *queue,
                    G_GNUC_UNUSED const Json *request, Json *result) {
    json_add_string(result, "QueueUrl", queue->url);
    return true;
}

/* Every queue, or only the sources of `dead_letters`. */
static bool list_queues(Exchange *exchange, Queue *dead_letters, const Json *request,
                        Json *result) {
    gint64 room = LONGEST_LIST;
    if (!read_bounded(exchange, request, "MaxResults", 1, LONGEST_LIST, &room)) {
        return false;
    }
    const char *prefix = json_get_string(request, "QueueNamePrefix");
    const char *token = json_get_string(request, "NextToken");
    Json *urls = json_add(result, dead_letters ? "queueUrls" : "QueueUrls", json_new_array());
    TREE_FOR_EACH (node,
                   g_tree_lower_bound(exchange->sandbox->queues->by_name, token ? token : "")) {
        const Queue *queue = g_tree_node_value(node);
        if ((prefix && !g_str_has_prefix(queue->name, prefix)) ||
            (dead_letters && !text_equal(queue->dead_letter_arn, dead_letters->arn))) {
            continue;
        }
        if (room-- == 0) {
            json_add_string(result, "NextToken",
                            json_get(request, "MaxResults") ? queue->name : NULL);
            break;
        }
        json_append(urls, json_new_string(queue->url));
    }
    if (json_first(urls) == NULL) {
        json_remove(result, "QueueUrls");
    }
    return true;
}

static bool get_attributes(Exchange *exchange, Queue *queue, const Json *request, Json *result) {
    static const char *const counts[] = {
        [STORED_VISIBLE] = "ApproximateNumberOfMessages",
        [STORED_DELAYED] = "ApproximateNumberOfMessagesDelayed",
        [STORED_IN_FLIGHT] = "ApproximateNumberOfMessagesNotVisible",
    };
    g_autoptr(Pairs) all = pairs_copy(queue->attributes);
    for (int state = 0; state < STORED_STATE_COUNT; state++) {
        pairs_add_printf(all, counts[state], "%" G_GINT64_FORMAT, queue->counts[state]);
    }
    g_autoptr(Pairs) chosen = pairs_new();
    bool wants_all = false;
    JSON_FOR_EACH (wanted, json_get(request, "AttributeNames")) {
        const char *name = json_string(wanted) ? json_string(wanted) : "";
        if (text_equal(name, "All")) {
            wants_all = true;
        } else if (pairs_get(all, name) || find_setting(name, queue->fifo)) {
            pairs_set(chosen, name, pairs_get(all, name));
        } else {
            return refuse(exchange, 400, "InvalidAttributeName", "Unknown Attribute %s.", name);
        }
    }
    json_add(result, "Attributes", json_from_pairs(wants_all ? all : chosen));
    return true;
}

static bool set_attributes(Exchange *exchange, Queue *queue, const Json *request,
                           G_GNUC_UNUSED Json *result) {
    const Json *attributes = json_get(request, "Attributes");
    if (!check_settings(exchange, queue->name, attributes)) {
        return false;
    }
    apply_settings(queue, attributes);
    return true;
}

static bool change_tags(G_GNUC_UNUSED Exchange *exchange, Queue *queue, const Json *request,
                        G_GNUC_UNUSED Json *result) {
    apply_tags(queue, json_get(request, "Tags"));
    JSON_FOR_EACH (key, json_get(request, "TagKeys")) {
        pairs_set(queue->tags, json_string(key) ? json_string(key) : "", NULL);
    }
    return true;
}

static bool list_tags(G_GNUC_UNUSED Exchange *exchange, Queue *queue,
                      G_GNUC_UNUSED const Json *request, Json *result) {
    if (queue->tags->count > 0) {
        json_add(result, "Tags", json_from_pairs(queue->tags));
    }
    return true;
}

static bool purge_queue(Exchange *exchange, Queue *queue, G_GNUC_UNUSED const Json *request,
                        G_GNUC_UNUSED Json *result) {
    gint64 now = sandbox_now(exchange->sandbox);
    if (now - queue->purged < PURGE_INTERVAL_MS) {
        return refuse(exchange, 403, "PurgeQueueInProgress",
                      "A queue can be purged only once in 60 seconds");
    }
    queue->purged = now;
    local_queue_purge(queue);
    return true;
}

static bool delete_queue(G_GNUC_UNUSED Exchange *exchange, Queue *queue,
                         G_GNUC_UNUSED const Json *request, G_GNUC_UNUSED Json *result) {
    local_queue_delete(queue);
    return true;
}

const SqsOperation sqs_queue_operations[] = {
    {"CreateQueue", NULL, create_queue, NULL},
    {"GetQueueUrl", "QueueName", get_url, NULL},
    {"ListQueues", NULL, list_queues, NULL},
    {"ListDeadLetterSourceQueues", "QueueUrl", list_queues, NULL},
    {"GetQueueAttributes", "QueueUrl", get_attributes, NULL},
    {"SetQueueAttributes", "QueueUrl", set_attributes, NULL},
    {"TagQueue", "QueueUrl", change_tags, NULL},
    {"UntagQueue", "QueueUrl", change_tags, NULL},
    {"ListQueueTags", "QueueUrl", list_tags, NULL},
    {"PurgeQueue", "QueueUrl", purge_queue, NULL},
    {"DeleteQueue", "QueueUrl", delete_queue, NULL},
    {0},
};
