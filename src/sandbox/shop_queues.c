/* The shop's queues and topic, and the messages that are in them at the start. */
#include "queue.h"
#include "shop.h"

#include "penstock/aws/sns_admin.h"
#include "penstock/aws/sqs.h"
#include "penstock/service/policy.h"

#define TOPIC_ARN SANDBOX_ARN("sns", SHOP_TOPIC)
#define TWO_WEEKS "1209600"

enum {
    MOST_RECEIVES = 3,
    DEAD_LETTERS = 320,
};

typedef struct {
    const char *name;
    const char *setting;
    const char *value;
    const char *dead_letters;
    const char *fed_by; /* the ARN of a topic or bucket */
    const char *filter;
    bool filters_body;
} QueuePlan;

static const QueuePlan plans[] = {
    {.name = "orders-dlq", .setting = "MessageRetentionPeriod", .value = TWO_WEEKS},
    {.name = "uploads-dlq", .setting = "MessageRetentionPeriod", .value = TWO_WEEKS},
    {.name = "orders", .dead_letters = "orders-dlq"},
    {.name = "payments.fifo", .setting = "ContentBasedDeduplication", .value = "true"},
    {.name = "stock-updates"},
    {.name = "uploads", .dead_letters = "uploads-dlq", .fed_by = "arn:aws:s3:::" SHOP_UPLOADS},
    {.name = "shipping", .fed_by = TOPIC_ARN, .filter = "{\"event\":[\"paid\"]}"},
    {.name = "fraud-review",
     .fed_by = TOPIC_ARN,
     .filter = "{\"amount\":[{\"numeric\":[\">\",1500]}]}",
     .filters_body = true},
};

static bool subscribe(Shop *shop, const QueuePlan *plan, const char *arn, GError **error) {
    g_autoptr(Pairs) attributes =
        pairs_of("FilterPolicy", plan->filter, "FilterPolicyScope",
                 plan->filters_body ? "MessageBody" : NULL, "RawMessageDelivery", "true", NULL);
    g_autofree char *subscription =
        sns_subscribe_queue(shop->client, TOPIC_ARN, arn, attributes, NULL, error);
    return subscription != NULL;
}

static bool open_queue(Shop *shop, const QueuePlan *plan, GError **error) {
    g_autofree char *arn = g_strconcat(SANDBOX_ARN("sqs", ""), plan->name, NULL);
    Delivery delivery = {plan->fed_by, SANDBOX_ACCOUNT, arn};
    g_autofree char *policy = plan->fed_by ? policy_with_delivery(NULL, &delivery, NULL) : NULL;
    g_autoptr(Pairs) attributes = pairs_of("Policy", policy, plan->setting, plan->value, NULL);
    if (plan->dead_letters) {
        pairs_add_printf(
            attributes, "RedrivePolicy",
            "{\"deadLetterTargetArn\":\"" SANDBOX_ARN("sqs", "%s") "\",\"maxReceiveCount\":%d}",
            plan->dead_letters, MOST_RECEIVES);
    }
    g_autofree char *url = sqs_create_queue(shop->client, plan->name, attributes, NULL, error);
    return url && (plan->filter == NULL || subscribe(shop, plan, arn, error));
}

bool shop_open_queues(Shop *shop, GError **error) {
    g_autofree char *topic = sns_create_topic(shop->client, SHOP_TOPIC, NULL, NULL, error);
    bool opened = topic != NULL;
    for (size_t i = 0; opened && i < G_N_ELEMENTS(plans); i++) {
        opened = open_queue(shop, &plans[i], error);
    }
    return opened;
}

/* Each kind of failure spoils an order in its own way, and says so in "error". */
static const char *spoil(Json *order, int number) {
    switch (number % 8) {
    case 0: {
        g_autofree char *local = g_strdelimit(json_to_text(json_get(order, "amount")), ".", ',');
        json_set(order, "amount", json_new_string(local));
        return "amount_not_a_number";
    }
    case 1:
    case 5:
        json_remove(order, "currency");
        return "missing_currency";
    case 3:
        json_set(json_first(json_get(order, "items")), "sku", json_new_string("MUG-034"));
        return "unknown_sku";
    default:
        return "payment_timeout";
    }
}

/* Takes the order. A group is for a FIFO queue. */
static void add_order(Shop *shop, Queue *queue, Json *order, const char *group) {
    g_autoptr(Json) json = order;
    g_autofree char *body = json_print(json);
    g_autoptr(Attributes) attributes = shop_order_attributes(shop);
    local_queue_send(
        queue, &(Outgoing){.body = body,
                           .body_length = strlen(body),
                           .attributes = attributes,
                           .group = group,
                           .deduplication = group ? json_get_string(json, "order_id") : NULL});
}

static void add_dead_letters(Shop *shop) {
    Queue *orders = local_queue_find(shop->sandbox, "orders");
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    for (int number = 0; number < DEAD_LETTERS; number++) {
        shop_go_back(shop, 40 + DEAD_LETTERS - number);
        Order order = shop_next_order(shop);
        Json *json = shop_order_to_json(shop, &order);
        json_add_string(json, "error", spoil(json, number));
        add_order(shop, orders, json, NULL);
        for (int receive = 0; receive <= MOST_RECEIVES; receive++) {
            local_queue_receive(orders, 1, 0, taken);
            local_queue_catch_up(orders);
            g_ptr_array_set_size(taken, 0);
        }
    }
}

static void add_backlog(Shop *shop, const char *name, int count, int over_minutes,
                        bool only_large) {
    Queue *queue = local_queue_find(shop->sandbox, name);
    for (int left = count; left > 0;) {
        Order order = shop_next_order(shop);
        if (!only_large || g_ascii_strtod(order.total, NULL) > 1500) {
            shop_go_back(shop, over_minutes * left-- / count);
            add_order(shop, queue, shop_order_to_json(shop, &order),
                      queue->fifo ? order.customer : NULL);
        }
    }
}

/* Straight into the queues: over HTTP, their history would take thousands of requests. */
void shop_fill_queues(Shop *shop) {
    HOLD_LOCK(&shop->sandbox->messaging_lock);
    add_dead_letters(shop);
    add_backlog(shop, "fraud-review", 7, 35, true);
    add_backlog(shop, "payments.fifo", 24, 12, false);
    add_backlog(shop, "shipping", 85, 2, false);
    add_backlog(shop, "orders", 120, 1, false);
}
