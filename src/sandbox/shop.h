/* What is in the demo's shop. Its past is the same on every run, apart from the dates. */
#pragma once

#include "exchange.h"

#include "penstock/aws/client.h"
#include "penstock/aws/message.h"
#include "penstock/data/json.h"

#define SHOP_UPLOADS "shop-uploads"
#define SHOP_LOGS "shop-logs"
#define SHOP_ARCHIVE "shop-archive"
#define SHOP_TOPIC "order-events"

typedef struct {
    Sandbox *sandbox;
    AwsClient *client;
    GRand *random;
    int last_order;
} Shop;

typedef struct {
    const char *sku;
    const char *name;
    const char *german_name;
    int cents;
} Product;

enum {
    SHOP_PRODUCT_COUNT = 8
};
extern const Product shop_products[SHOP_PRODUCT_COUNT];

typedef struct {
    char id[sizeof "ORD-0000000000"];
    char total[sizeof "00000000000.00"];
    const char *customer;
    const char *country;
    const Product *product;
    int quantity;
} Order;

Order shop_next_order(Shop *shop);
Json *shop_order_to_json(const Shop *shop, const Order *order);
Attributes *shop_order_attributes(Shop *shop);

/* Sets the sandbox's clock back, so that what happens next happened then. */
void shop_go_back(Shop *shop, gint64 minutes_ago);

/* In this order. */
bool shop_open_queues(Shop *shop, GError **error);
bool shop_open_buckets(Shop *shop, GError **error);
void shop_fill_queues(Shop *shop);

/* Places, pays for and ships orders, until it is cancelled. */
void shop_trade(Shop *shop, GCancellable *cancellable);
