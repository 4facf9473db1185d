/* A client's settings, and what it learns about its servers. The calls are in call.c. */
#include "client_state.h"

#include "penstock/base/workers.h"

enum {
    DEFAULT_ATTEMPTS = 5
};

static void keep(AwsClient *client, const char **text) {
    *text = *text ? g_string_chunk_insert_const(client->strings, *text) : NULL;
}

AwsClient *aws_client_new(const AwsSettings *settings, CredentialProvider *provider) {
    AwsClient *client = g_new0(AwsClient, 1);
    client->provider = provider;
    client->pool = http_pool_new(&settings->http);
    client->strings = g_string_chunk_new(256);
    client->bucket_regions = g_hash_table_new(g_str_hash, g_str_equal);
    client->settings = *settings;
    if (settings->max_attempts <= 0) {
        client->settings.max_attempts = DEFAULT_ATTEMPTS;
    }
    keep(client, &client->settings.region);
    keep(client, &client->settings.http.proxy);
    keep(client, &client->settings.http.ca_bundle);
    keep(client, &client->settings.read_only_name);
    for (int service = 0; service < AWS_SERVICE_COUNT; service++) {
        keep(client, &client->settings.endpoints[service]);
    }
    return client;
}

void aws_client_free(AwsClient *client) {
    if (client == NULL) {
        return;
    }
    credential_provider_free(client->provider);
    http_pool_free(client->pool);
    g_hash_table_unref(client->bucket_regions);
    g_string_chunk_free(client->strings);
    g_free(client);
}

const AwsSettings *aws_client_settings(const AwsClient *client) {
    return &client->settings;
}

CredentialProvider *aws_client_provider(const AwsClient *client) {
    return client->provider;
}

const char *aws_client_bucket_region(AwsClient *client, const char *bucket) {
    HOLD_LOCK(&client->lock);
    const char *region = g_hash_table_lookup(client->bucket_regions, bucket);
    return region ? region : client->settings.region;
}

void client_remember_region(AwsClient *client, const char *bucket, const char *region) {
    HOLD_LOCK(&client->lock);
    keep(client, &bucket);
    keep(client, &region);
    g_hash_table_insert(client->bucket_regions, (char *)bucket, (char *)region);
}

gint64 aws_parse_time(const char *text) {
    static GTimeZone *utc;
    if (g_once_init_enter(&utc)) {
        g_once_init_leave(&utc, g_time_zone_new_utc());
    }
    g_autoptr(GDateTime) moment = text ? g_date_time_new_from_iso8601(text, utc) : NULL;
    return moment ? g_date_time_to_unix(moment) : 0;
}
