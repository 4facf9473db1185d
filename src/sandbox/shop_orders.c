/* The shop's orders, and its live traffic. */
#include "shop.h"

#include "penstock/aws/sns.h"
#include "penstock/aws/sqs.h"

#include <math.h>

enum {
    FIRST_ORDER = 48000,
    TICK_MS = 1000,
    /* The consumer takes this share of the backlog a tick, so the depth swings but never runs away.
     */
    TICKS_OF_BACKLOG = 20,
};

const Product shop_products[SHOP_PRODUCT_COUNT] = {
    {"KET-100", "Gooseneck kettle", "Schwanenhalskessel", 6490},
    {"GRI-210", "Hand grinder", "Handmühle", 8900},
    {"MUG-035", "Stoneware mug", "Becher, groß", 1990},
    {"FIL-002", "Paper filters", "Papierfilter", 450},
    {"BEA-500", "Espresso beans, 500 g", "Espressobohnen, 500 g", 1650},
    {"SCA-300", "Brewing scale", "Brühwaage", 4900},
    {"PRE-800", "French press", "Pressstempelkanne", 3450},
    {"MAC-900", "Espresso machine", "Siebträgermaschine", 64900},
};

#define PICK(shop, choices) (choices)[g_rand_int_range((shop)->random, 0, G_N_ELEMENTS(choices))]

void shop_go_back(Shop *shop, gint64 minutes_ago) {
    shop->sandbox->clock_shift_ms = -minutes_ago * 60 * 1000;
}

Order shop_next_order(Shop *shop) {
    static const char *const countries[] = {"DE", "DE", "DE", "FR", "FR", "NL", "GB", "US", "JP"};
    static const char *const customers[] = {"C-1007", "C-1042", "C-1180", "C-1213",
                                            "C-1377", "C-1405", "C-1561", "C-1618",
                                            "C-1729", "C-1836", "C-1944"};
    Order order = {0};
    order.customer = PICK(shop, customers);
    order.country = PICK(shop, countries);
    order.product = &PICK(shop, shop_products);
    order.quantity = g_rand_int_range(shop->random, 1, 4);
    int cents = order.quantity * order.product->cents;
    g_snprintf(order.id, sizeof order.id, "ORD-%d", FIRST_ORDER + ++shop->last_order);
    g_snprintf(order.total, sizeof order.total, "%d.%02d", cents / 100, cents % 100);
    return order;
}

Json *shop_order_to_json(const Shop *shop, const Order *order) {
    g_autofree char *now = text_iso_time(sandbox_now(shop->sandbox) / 1000);
    Json *json = json_new_object();
    json_add_string(json, "order_id", order->id);
    json_add_string(json, "customer", order->customer);
    json_add_string(json, "country", order->country);
    json_add(json, "amount", json_new_number(order->total));
    json_add_string(json, "currency", "EUR");
    Json *item = json_append(json_add(json, "items", json_new_array()), json_new_object());
    json_add_string(item, "sku", order->product->sku);
    json_add_integer(item, "quantity", order->quantity);
    json_add_string(json, "placed", now);
    return json;
}

Attributes *shop_order_attributes(Shop *shop) {
    static const char *const channels[] = {"web", "web", "app", "marketplace"};
    guint32 trace[] = {g_rand_int(shop->random), g_rand_int(shop->random)};
    g_autofree char *trace_id = g_base64_encode((const guchar *)trace, sizeof trace);
    Attributes *attributes = attributes_new();
    attributes_add(attributes, "channel", "String", PICK(shop, channels));
    attributes_add(attributes, "schema", "Number", "3");
    attributes_add(attributes, "trace", "Binary", trace_id);
    return attributes;
}

/* Failures are passed over in all of the traffic: the operator may have deleted the queue. */
static void place_orders(Shop *shop, const char *url, int count, GCancellable *cancellable) {
    for (int i = 0; i < count; i++) {
        Order order = shop_next_order(shop);
        g_autoptr(Json) json = shop_order_to_json(shop, &order);
        g_autofree char *body = json_print(json);
        g_autoptr(Attributes) attributes = shop_order_attributes(shop);
        Outgoing message = {.body = body, .body_length = strlen(body), .attributes = attributes};
        g_free(sqs_send(shop->client, url, &message, cancellable, NULL));
    }
}

/* A consumer holds its messages for a tick, so that some are always in flight. */
typedef struct {
    char *url;
    GPtrArray *held; /* may be NULL */
} Consumer;

static Consumer consumer_of(const Shop *shop, const char *queue) {
    return (Consumer){
        .url = g_strconcat(shop->sandbox->endpoint, "/" SANDBOX_ACCOUNT "/", queue, NULL)};
}

static void consumer_clear(Consumer *consumer) {
    g_free(consumer->url);
    g_clear_pointer(&consumer->held, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Consumer, consumer_clear)

static void finish_held(Shop *shop, Consumer *consumer, bool publishes, GCancellable *cancellable) {
    g_autoptr(GPtrArray) held = g_steal_pointer(&consumer->held);
    if (held == NULL || held->len == 0) {
        return;
    }
    g_autoptr(Attributes) attributes = attributes_new();
    attributes_add(attributes, "event", "String", "paid");
    const char *handles[AWS_BATCH_ENTRIES];
    Outgoing events[AWS_BATCH_ENTRIES];
    for (guint i = 0; i < held->len; i++) {
        const SqsMessage *message = held->pdata[i];
        handles[i] = message->receipt_handle;
        events[i] = (Outgoing){.body = g_bytes_get_data(message->body, NULL),
                               .body_length = g_bytes_get_size(message->body),
                               .attributes = attributes};
    }
    EntryResult published[AWS_BATCH_ENTRIES] = {0};
    EntryResult deleted[AWS_BATCH_ENTRIES] = {0};
    if (publishes) {
        sns_publish_batch(shop->client, SANDBOX_ARN("sns", SHOP_TOPIC), events, held->len,
                          published, cancellable, NULL);
    }
    sqs_delete_batch(shop->client, consumer->url, handles, held->len, deleted, cancellable, NULL);
    entry_results_clear(published, held->len);
    entry_results_clear(deleted, held->len);
}

static void take_more(Shop *shop, Consumer *consumer, GCancellable *cancellable) {
    g_autoptr(Pairs) attributes =
        sqs_get_attributes(shop->client, consumer->url, cancellable, NULL);
    gint64 backlog = pairs_get_integer(attributes, "ApproximateNumberOfMessages", 0);
    SqsReceive options = {.max_messages =
                              (int)CLAMP(backlog / TICKS_OF_BACKLOG, 1, AWS_BATCH_ENTRIES),
                          .visibility_seconds = -1};
    consumer->held = sqs_receive(shop->client, consumer->url, &options, cancellable, NULL);
}

void shop_trade(Shop *shop, GCancellable *cancellable) {
    g_auto(Consumer) checkout = consumer_of(shop, "orders");
    g_auto(Consumer) warehouse = consumer_of(shop, "shipping");
    for (int tick = 0; sleep_unless_cancelled(TICK_MS, cancellable, NULL); tick++) {
        int demand = (int)(5.5 + 5 * sin(tick / 7.0)) + g_rand_int_range(shop->random, 0, 3);
        place_orders(shop, checkout.url, demand, cancellable);
        finish_held(shop, &checkout, true, cancellable);
        take_more(shop, &checkout, cancellable);
        finish_held(shop, &warehouse, false, cancellable);
        take_more(shop, &warehouse, cancellable);
    }
}
