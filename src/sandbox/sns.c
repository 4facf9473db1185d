/* SNS's form protocol, and its topics and subscriptions. */
#include "sns.h"

#include "penstock/aws/sqs.h"

enum {
    PAGE_SIZE = 100,
    MOST_SETTINGS = 20,
};

Pairs *form_entry(const Pairs *form, const char *list, int number) {
    g_autofree char *start = g_strdup_printf("%s.%d.", list, number);
    size_t length = strlen(start);
    Pairs *entry = NULL;
    PAIRS_FOR_EACH (pair, form) {
        if (strncmp(pair->name, start, length) == 0) {
            entry = entry ? entry : pairs_new();
            pairs_add(entry, pair->name + length, pair->value);
        }
    }
    return entry;
}

static const char *parameter(const Exchange *exchange, const char *name) {
    return pairs_get(exchange->form, name);
}

/* Lays the request's attribute, or its map of them, over `attributes`. An empty value clears. */
static void read_settings(const Exchange *exchange, Pairs *attributes) {
    for (int number = 1; number <= MOST_SETTINGS; number++) {
        g_autoptr(Pairs) entry = form_entry(exchange->form, "Attributes.entry", number);
        const char *name = entry ? pairs_get(entry, "key") : parameter(exchange, "AttributeName");
        const char *value =
            entry ? pairs_get(entry, "value") : parameter(exchange, "AttributeValue");
        if (name) {
            pairs_set(attributes, name, text_is_empty(value) ? NULL : value);
        }
        if (entry == NULL) {
            return;
        }
    }
}

static bool agrees(const Pairs *wanted, const Pairs *attributes) {
    PAIRS_FOR_EACH (pair, wanted) {
        if (!text_equal(pairs_get(attributes, pair->name), pair->value)) {
            return false;
        }
    }
    return true;
}

/* The attributes, and the defaults of those that are not set. */
static void reply_attributes(Exchange *exchange, Pairs *defaults, const Pairs *attributes) {
    PAIRS_FOR_EACH (pair, attributes) {
        pairs_set(defaults, pair->name, pair->value);
    }
    reply_open(exchange, "Attributes");
    PAIRS_FOR_EACH (pair, defaults) {
        reply_open(exchange, "entry");
        reply_text(exchange, "key", pair->name);
        reply_text(exchange, "value", pair->value);
        reply_close(exchange, "entry");
    }
    reply_close(exchange, "Attributes");
}

static bool create_topic(Exchange *exchange, Topic *topic) {
    const char *name = parameter(exchange, "Name");
    g_autoptr(Pairs) wanted = pairs_new();
    read_settings(exchange, wanted);
    if (!is_plain_name(name, 256,
                       text_equal(pairs_get(wanted, "FifoTopic"), "true") ? ".fifo" : "")) {
        return refuse_parameter(exchange,
                                "A topic's name is 1 to 256 letters, digits, hyphens and "
                                "underscores, ending in .fifo exactly when FifoTopic is true");
    }
    topic = local_topic_find(exchange->sandbox, name);
    if (topic == NULL) {
        topic = local_topic_create(exchange->sandbox, name);
        pairs_add_all(topic->attributes, wanted);
    } else if (!agrees(wanted, topic->attributes)) {
        return refuse_parameter(exchange, "Topic already exists with different attributes");
    }
    reply_text(exchange, "TopicArn", topic->arn);
    return true;
}

static bool delete_topic(Exchange *exchange, Topic *topic) {
    topic = local_topic_find(exchange->sandbox, parameter(exchange, "TopicArn"));
    if (topic) {
        g_tree_remove(exchange->sandbox->topics, topic->name);
    }
    return true;
}

static bool list_topics(Exchange *exchange, G_GNUC_UNUSED Topic *topic) {
    const char *token = parameter(exchange, "NextToken");
    GTreeNode *node = g_tree_lower_bound(exchange->sandbox->topics, token ? token : "");
    reply_open(exchange, "Topics");
    for (int count = 0; node && count < PAGE_SIZE; count++, node = g_tree_node_next(node)) {
        reply_open(exchange, "member");
        reply_text(exchange, "TopicArn", ((Topic *)g_tree_node_value(node))->arn);
        reply_close(exchange, "member");
    }
    reply_close(exchange, "Topics");
    reply_text(exchange, "NextToken", node ? g_tree_node_key(node) : NULL);
    return true;
}

static bool get_topic(Exchange *exchange, Topic *topic) {
    g_autoptr(Pairs) defaults =
        pairs_of("TopicArn", topic->arn, "Owner", SANDBOX_ACCOUNT, "DisplayName", "",
                 "SubscriptionsPending", "0", "SubscriptionsDeleted", "0",
                 "ContentBasedDeduplication", topic->fifo ? "false" : NULL, NULL);
    pairs_add_printf(defaults, "SubscriptionsConfirmed", "%u", topic->subscriptions->len);
    reply_attributes(exchange, defaults, topic->attributes);
    return true;
}

static bool set_topic(Exchange *exchange, Topic *topic) {
    if (text_equal(parameter(exchange, "AttributeName"), "FifoTopic")) {
        return refuse_parameter(exchange, "A topic's type never changes");
    }
    read_settings(exchange, topic->attributes);
    return true;
}

/* Changes the subscription only when the request's attributes are good. */
static bool configure(Exchange *exchange, Subscription *subscription) {
    g_autoptr(Pairs) attributes = pairs_copy(subscription->attributes);
    read_settings(exchange, attributes);
    g_autoptr(GError) error = NULL;
    FilterPolicy *filter = filter_policy_compile(
        pairs_get(attributes, "FilterPolicy"), pairs_get(attributes, "FilterPolicyScope"), &error);
    if (filter == NULL) {
        return refuse_parameter(exchange, "%s", error->message);
    }
    filter_policy_free(subscription->filter);
    pairs_free(subscription->attributes);
    subscription->filter = filter;
    subscription->attributes = g_steal_pointer(&attributes);
    return true;
}

static Subscription *find_endpoint(const Topic *topic, const char *endpoint) {
    for (guint i = 0; i < topic->subscriptions->len; i++) {
        Subscription *subscription = topic->subscriptions->pdata[i];
        if (text_equal(pairs_get(subscription->attributes, "Endpoint"), endpoint)) {
            return subscription;
        }
    }
    return NULL;
}

static Subscription *add_subscription(Exchange *exchange, Topic *topic, const char *endpoint) {
    g_autofree char *id = g_uuid_string_random();
    Subscription *subscription = g_new0(Subscription, 1);
    subscription->arn = g_strconcat(topic->arn, ":", id, NULL);
    subscription->attributes =
        pairs_of("SubscriptionArn", subscription->arn, "TopicArn", topic->arn, "Owner",
                 SANDBOX_ACCOUNT, "Protocol", parameter(exchange, "Protocol"), "Endpoint", endpoint,
                 "RawMessageDelivery", "false", NULL);
    if (!configure(exchange, subscription)) {
        local_subscription_free(subscription);
        return NULL;
    }
    g_ptr_array_add(topic->subscriptions, subscription);
    return subscription;
}

static bool subscribe(Exchange *exchange, Topic *topic) {
    const char *endpoint = parameter(exchange, "Endpoint");
    const char *protocol = parameter(exchange, "Protocol");
    g_autoptr(Arn) arn = endpoint ? arn_parse(endpoint) : NULL;
    if (endpoint == NULL || protocol == NULL || (text_equal(protocol, "sqs") && arn == NULL)) {
        return refuse_parameter(
            exchange, "A subscription needs a protocol and an endpoint; a queue's is its ARN");
    }
    if (arn && sqs_is_fifo(endpoint) && !topic->fifo) {
        return refuse_parameter(exchange, "A FIFO queue cannot subscribe to a standard topic");
    }
    g_autoptr(Pairs) wanted = pairs_new();
    read_settings(exchange, wanted);
    Subscription *subscription = find_endpoint(topic, endpoint);
    if (subscription && !agrees(wanted, subscription->attributes)) {
        return refuse_parameter(exchange, "Subscription already exists with different attributes");
    }
    subscription = subscription ? subscription : add_subscription(exchange, topic, endpoint);
    reply_text(exchange, "SubscriptionArn", subscription ? subscription->arn : NULL);
    return subscription != NULL;
}

static bool list_subscriptions(Exchange *exchange, Topic *topic) {
    static const char *const shown[] = {"SubscriptionArn", "Owner", "Protocol", "Endpoint",
                                        "TopicArn"};
    guint64 next = (guint64)MAX(pairs_get_integer(exchange->form, "NextToken", 0), 0);
    reply_open(exchange, "Subscriptions");
    for (int count = 0; next < topic->subscriptions->len && count < PAGE_SIZE; count++) {
        const Subscription *subscription = topic->subscriptions->pdata[next++];
        reply_open(exchange, "member");
        for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
            reply_text(exchange, shown[i], pairs_get(subscription->attributes, shown[i]));
        }
        reply_close(exchange, "member");
    }
    reply_close(exchange, "Subscriptions");
    if (next < topic->subscriptions->len) {
        reply_number(exchange, "NextToken", (gint64)next);
    }
    return true;
}

static Subscription *named_subscription(Exchange *exchange, Topic **topic) {
    const char *arn = parameter(exchange, "SubscriptionArn");
    const char *colon = arn ? strrchr(arn, ':') : NULL;
    g_autofree char *topic_arn = colon ? g_strndup(arn, colon - arn) : NULL;
    *topic = local_topic_find(exchange->sandbox, topic_arn);
    for (guint i = 0; *topic && i < (*topic)->subscriptions->len; i++) {
        Subscription *subscription = (*topic)->subscriptions->pdata[i];
        if (text_equal(subscription->arn, arn)) {
            return subscription;
        }
    }
    refuse(exchange, 404, "NotFound", "Subscription does not exist");
    return NULL;
}

static bool unsubscribe(Exchange *exchange, Topic *topic) {
    Subscription *subscription = named_subscription(exchange, &topic);
    return subscription && g_ptr_array_remove(topic->subscriptions, subscription);
}

static bool get_subscription(Exchange *exchange, Topic *topic) {
    const Subscription *subscription = named_subscription(exchange, &topic);
    if (subscription == NULL) {
        return false;
    }
    bool filtered = pairs_get(subscription->attributes, "FilterPolicy") != NULL;
    g_autoptr(Pairs) defaults = pairs_of("PendingConfirmation", "false", "FilterPolicyScope",
                                         filtered ? "MessageAttributes" : NULL, NULL);
    reply_attributes(exchange, defaults, subscription->attributes);
    return true;
}

static bool set_subscription(Exchange *exchange, Topic *topic) {
    Subscription *subscription = named_subscription(exchange, &topic);
    return subscription && configure(exchange, subscription);
}

typedef struct {
    const char *name;
    bool needs_topic;
    bool (*handle)(Exchange *exchange, Topic *topic);
} SnsOperation;

static const SnsOperation operations[] = {
    {"PublishBatch", true, sns_serve_publish_batch},
    {"Publish", true, sns_serve_publish},
    {"CreateTopic", false, create_topic},
    {"DeleteTopic", false, delete_topic},
    {"ListTopics", false, list_topics},
    {"GetTopicAttributes", true, get_topic},
    {"SetTopicAttributes", true, set_topic},
    {"Subscribe", true, subscribe},
    {"ListSubscriptionsByTopic", true, list_subscriptions},
    {"Unsubscribe", false, unsubscribe},
    {"GetSubscriptionAttributes", false, get_subscription},
    {"SetSubscriptionAttributes", false, set_subscription},
    {0},
};

static bool is_all_utf8(const Pairs *form) {
    PAIRS_FOR_EACH (pair, form) {
        if (!g_utf8_validate(pair->value, -1, NULL)) {
            return false;
        }
    }
    return true;
}

bool serve_sns(Exchange *exchange) {
    const SnsOperation *operation = operations;
    while (operation->name && !text_equal(operation->name, exchange->operation)) {
        operation++;
    }
    if (operation->name == NULL) {
        return refuse(exchange, 400, "InvalidAction", "The sandbox does not serve %s",
                      exchange->operation ? exchange->operation : "a request without an Action");
    }
    if (!is_all_utf8(exchange->form)) {
        return refuse_parameter(exchange, "A parameter is not UTF-8");
    }
    HOLD_LOCK(&exchange->sandbox->messaging_lock);
    Topic *topic = local_topic_find(exchange->sandbox, parameter(exchange, "TopicArn"));
    if (operation->needs_topic && topic == NULL) {
        return refuse(exchange, 404, "NotFound", "Topic does not exist");
    }
    g_string_printf(exchange->reply, "<%sResponse><%sResult>", operation->name, operation->name);
    bool done = operation->handle(exchange, topic);
    g_string_append_printf(exchange->reply, "</%sResult></%sResponse>", operation->name,
                           operation->name);
    return done;
}
