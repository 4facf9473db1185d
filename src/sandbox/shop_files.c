/* The shop's buckets, and the files in them. */
#include "shop.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/s3_notification.h"

#include <archive.h>
#include <archive_entry.h>

enum {
    HOUR = 60,
    DAY = 24 * HOUR,
};

typedef GString *(*WriteFile)(Shop *shop);

typedef struct {
    const char *bucket;
    const char *key; /* in g_date_time_format()'s terms */
    const char *type;
    WriteFile write;
    int newest; /* minutes ago */
    int count;
    int spacing; /* minutes */
} Series;

static la_ssize_t append_packed(G_GNUC_UNUSED struct archive *archive, void *out, const void *data,
                                size_t size) {
    g_string_append_len(out, data, (gssize)size);
    return (la_ssize_t)size;
}

/* A zip of one file called `name`, or with no name a gzip. */
static GString *pack(const Shop *shop, const GString *content, const char *name) {
    GString *packed = g_string_new(NULL);
    struct archive *archive = archive_write_new();
    archive_write_set_format(archive, name ? ARCHIVE_FORMAT_ZIP : ARCHIVE_FORMAT_RAW);
    archive_write_add_filter(archive, name ? ARCHIVE_FILTER_NONE : ARCHIVE_FILTER_GZIP);
    archive_write_set_bytes_per_block(archive, 0);
    archive_write_open(archive, packed, NULL, append_packed, NULL);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name ? name : "data");
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_mtime(entry, sandbox_now(shop->sandbox) / 1000, 0);
    archive_entry_set_size(entry, (la_int64_t)content->len);
    archive_write_header(archive, entry);
    archive_write_data(archive, content->str, content->len);
    archive_entry_free(entry);
    archive_write_free(archive);
    return packed;
}

static GString *write_orders(Shop *shop) {
    GString *text = g_string_new("order_id,customer,country,sku,product,quantity,amount\n");
    for (int rows = g_rand_int_range(shop->random, 30, 90); rows > 0; rows--) {
        Order order = shop_next_order(shop);
        g_string_append_printf(text, "%s,%s,%s,%s,\"%s\",%d,%s\n", order.id, order.customer,
                               order.country, order.product->sku, order.product->name,
                               order.quantity, order.total);
    }
    return text;
}

static GString *write_stock(Shop *shop) {
    static const char *const depots[] = {"Hamburg", "Köln", "München"};
    g_autoptr(GString) text = g_string_new("Artikel;Bezeichnung;Lager;Bestand;Preis\r\n");
    for (size_t row = 0; row < SHOP_PRODUCT_COUNT * G_N_ELEMENTS(depots); row++) {
        const Product *product = &shop_products[row / G_N_ELEMENTS(depots)];
        int stock = (int)(g_rand_int(shop->random) % 300) - 60;
        g_string_append_printf(text, "%s;%s;%s;%d;%d,%02d\r\n", product->sku, product->german_name,
                               depots[row % G_N_ELEMENTS(depots)], MAX(0, stock),
                               product->cents / 100, product->cents % 100);
    }
    /* A bad row, with one semicolon too many. */
    g_string_append(text, "TEA-100;Tee; lose;Hamburg;12;7,90\r\n");
    return pack(shop, text, "bestand.csv");
}

static GString *write_catalog(G_GNUC_UNUSED Shop *shop) {
    g_autoptr(Json) products = json_new_array();
    for (const Product *product = shop_products; product < shop_products + SHOP_PRODUCT_COUNT;
         product++) {
        g_autofree char *price =
            g_strdup_printf("%d.%02d", product->cents / 100, product->cents % 100);
        Json *entry = json_append(products, json_new_object());
        json_add_string(entry, "sku", product->sku);
        json_add_string(entry, "name", product->name);
        json_add(entry, "price", json_new_number(price));
    }
    GString *text = g_string_new(NULL);
    json_append_pretty(text, products, 0);
    return g_string_append_c(text, '\n');
}

static GString *write_invoices(Shop *shop) {
    GString *text = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<invoices>\n");
    for (int rows = 0; rows < 12; rows++) {
        Order order = shop_next_order(shop);
        g_string_append_printf(
            text,
            "  <invoice order=\"%s\">\n    <customer>%s</customer>\n    <sku>%s</sku>\n"
            "    <total>%s</total>\n  </invoice>\n",
            order.id, order.customer, order.product->sku, order.total);
    }
    return g_string_append(text, "</invoices>\n");
}

static GString *write_log(Shop *shop) {
    g_autoptr(GString) text = g_string_new(NULL);
    gint64 moment = sandbox_now(shop->sandbox) - 3600 * 1000;
    for (int line = 0; line < 80; line++) {
        moment += g_rand_int_range(shop->random, 0, 80000);
        g_autofree char *time = precise_time(moment);
        guint32 chance = g_rand_int(shop->random);
        g_string_append_printf(text, "%s 203.0.113.%u GET /products/%s %d %ums\n", time,
                               chance % 251, shop_products[chance % SHOP_PRODUCT_COUNT].sku,
                               chance % 23 ? 200 : 503, 4 + chance % 97);
    }
    return pack(shop, text, NULL);
}

/* The newest file of orders is called .CSV, so the bucket's rule misses it. */
static const Series all_series[] = {
    {SHOP_UPLOADS, "catalog/products.json", "application/json", write_catalog, 9 * DAY, 1, 0},
    {SHOP_UPLOADS, "invoices/%F.xml", "application/xml", write_invoices, 7 * HOUR, 2, DAY},
    {SHOP_UPLOADS, "partners/roastery/stock-%F.zip", "application/zip", write_stock, 5 * HOUR, 2,
     DAY},
    {SHOP_LOGS, "web/%F/%H00.log.gz", "application/gzip", write_log, 20, 6, 6 * HOUR},
    {SHOP_UPLOADS, "orders/%F.csv", "text/csv", write_orders, DAY + HOUR, 3, DAY},
    {SHOP_UPLOADS, "orders/%F.CSV", "text/csv", write_orders, HOUR, 1, 0},
};

static bool upload(Shop *shop, const Series *series, GError **error) {
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(sandbox_now(shop->sandbox) / 1000);
    g_autofree char *key = g_date_time_format(now, series->key);
    g_autoptr(GBytes) content = g_string_free_to_bytes(series->write(shop));
    g_autoptr(Pairs) headers =
        pairs_of("content-type", series->type, "x-amz-meta-uploaded-by", "nightly-export", NULL);
    g_autofree char *etag = s3_put(shop->client, &(S3Object){.bucket = series->bucket, .key = key},
                                   content, headers, NULL, error);
    return etag != NULL;
}

static bool wire_uploads(Shop *shop, GError **error) {
    S3Rule rule = {.id = "new-orders",
                   .kind = S3_TO_QUEUE,
                   .target = SANDBOX_ARN("sqs", "uploads"),
                   .events = (char *[]){"s3:ObjectCreated:*", NULL},
                   .prefix = "orders/",
                   .suffix = ".csv"};
    return s3_put_notifications(shop->client, SHOP_UPLOADS, &(S3Notifications){0}, NULL, &rule,
                                NULL, error);
}

bool shop_open_buckets(Shop *shop, GError **error) {
    bool done = s3_create_bucket(shop->client, SHOP_UPLOADS, NULL, error) &&
                s3_create_bucket(shop->client, SHOP_LOGS, NULL, error) &&
                s3_create_bucket(shop->client, SHOP_ARCHIVE, NULL, error) &&
                wire_uploads(shop, error);
    for (const Series *series = all_series; done && series < all_series + G_N_ELEMENTS(all_series);
         series++) {
        for (int older = series->count - 1; done && older >= 0; older--) {
            shop_go_back(shop, series->newest + older * series->spacing);
            done = upload(shop, series, error);
        }
    }
    return done;
}
