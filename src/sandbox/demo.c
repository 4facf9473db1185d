#include "penstock/sandbox/demo.h"
#include "penstock/flow/saved.h"

#include "shop.h"

#include "penstock/base/files.h"
#include "penstock/service/connections.h"

#define ACCESS_KEY "AKIAPENSTOCKDEMO0000"
#define SHIPPED_FLOWS "src/sandbox/flows"

struct Demo {
    char *folder;
    Shop shop;
    GCancellable *closing;
    GThread *trader;
};

static bool save_connection(const Sandbox *sandbox, GError **error) {
    g_autoptr(Pairs) values =
        pairs_of("name", DEMO_CONNECTION, "description", "A made-up shop, thrown away on exit",
                 "colour", "green", "access_key", ACCESS_KEY, "secret_key", sandbox->secret_key,
                 "region", SANDBOX_REGION, "endpoint_url", sandbox->endpoint, NULL);
    return connections_save(values, NULL, NULL, error);
}

static bool save_flows(GError **error) {
    g_auto(GStrv) names = files_shipped_list(SHIPPED_FLOWS);
    for (char **name = names; *name; name++) {
        g_autofree char *shipped = g_build_filename(SHIPPED_FLOWS, *name, NULL);
        g_autofree char *path = saved_flow_path(*name);
        g_autoptr(GBytes) text = files_shipped(shipped);
        /* Not synced, as files_save() would be: they are about to be thrown away. */
        if (!files_make_parents(path, error) ||
            !g_file_set_contents_full(path, g_bytes_get_data(text, NULL), -1,
                                      G_FILE_SET_CONTENTS_NONE, 0600, error)) {
            return false;
        }
    }
    return true;
}

static bool open_shop(Shop *shop, GError **error) {
    /* Unguessable, since a flow in the demo can put the user's own files in a bucket. */
    g_autoptr(SecretText) secret = g_uuid_string_random();
    shop->sandbox =
        sandbox_start(&(SandboxSettings){.access_key = ACCESS_KEY, .secret_key = secret}, error);
    if (shop->sandbox == NULL) {
        return false;
    }
    const char *endpoint = shop->sandbox->endpoint;
    AwsSettings settings = {.region = SANDBOX_REGION,
                            .endpoints = {endpoint, endpoint, endpoint, endpoint}};
    g_autoptr(Credentials) keys = credentials_new(ACCESS_KEY, secret, NULL, 0);
    shop->client = aws_client_new(&settings, credential_provider_new_fixed(keys));
    shop->random = g_rand_new_with_seed(1);
    shop_go_back(shop, 200 * 24 * 60);
    if (!shop_open_queues(shop, error) || !shop_open_buckets(shop, error)) {
        return false;
    }
    shop_fill_queues(shop);
    shop_go_back(shop, 0);
    return true;
}

static void *trade(void *data) {
    Demo *demo = data;
    shop_trade(&demo->shop, demo->closing);
    return NULL;
}

Demo *demo_start(GError **error) {
    g_autoptr(Demo) demo = g_new0(Demo, 1);
    demo->closing = g_cancellable_new();
    demo->folder = g_dir_make_tmp("penstock-demo-XXXXXX", error);
    if (demo->folder) {
        files_redirect(demo->folder);
        connections_isolate();
    }
    if (demo->folder == NULL || !open_shop(&demo->shop, error) ||
        !save_connection(demo->shop.sandbox, error) || !save_flows(error)) {
        fail_within(error, "cannot set up the demo");
        return NULL;
    }
    demo->trader = g_thread_new("shop", trade, demo);
    return g_steal_pointer(&demo);
}

void demo_free(Demo *demo) {
    if (demo == NULL) {
        return;
    }
    g_cancellable_cancel(demo->closing);
    if (demo->trader) {
        g_thread_join(demo->trader);
    }
    g_clear_pointer(&demo->shop.client, aws_client_free);
    g_clear_pointer(&demo->shop.random, g_rand_free);
    sandbox_free(demo->shop.sandbox);
    if (demo->folder) {
        files_remove_tree(demo->folder);
    }
    g_object_unref(demo->closing);
    g_free(demo->folder);
    g_free(demo);
}
