/* Seeded random keys, pastes, clicks and resizes on every screen, while the demo's shop answers
 * slowly or not at all. SEED=N picks other keys. */
#include "../support/confine.h"
#include "../support/flows.h"
#include "../support/proxy.h"
#include "../support/terminal.h"

#include "penstock/base/files.h"
#include "penstock/sandbox/demo.h"
#include "penstock/service/connections.h"

#include <errno.h>
#include <net/if.h>
#include <unistd.h>

/* The way to a screen: ":jump", "?text to wait for", or keys. */
typedef struct {
    const char *name;
    const char *way[16];
} Scene;

#define QUEUE ":arn:aws:sqs:us-east-1:123456789012:orders-dlq", "?Visibility timeout"
#define PEEK QUEUE, "p", "?about 320", "Enter", "?Holding 100"
#define FILES ":s3://shop-uploads/orders/", "?.CSV", "End"
#define FLOWS ":flows", "?archive-reviews", "Down"
#define WIZARD FLOWS, "Enter", "?m sample"

static const Scene scenes[] = {
    {"connections", {":connections"}},
    {"connection form", {":connections", "e", "?Region"}},
    {"validate", {":validate", "?Credentials"}},
    {"queues", {":queues", "?orders-dlq"}},
    {"queue inspector", {QUEUE}},
    {"composer", {QUEUE, "s", "?Message body"}},
    {"messages", {PEEK}},
    {"message viewer", {PEEK, "Enter", "?edit and send"}},
    {"message groups", {PEEK, "b", "?$.error", "Enter", "?Enter messages"}},
    {"queue job", {QUEUE, "r", "?Messages a second", "Ctrl-S"}},
    {"topics", {":topics", "?order-events"}},
    {"buckets", {":buckets", "?shop-uploads"}},
    {"bucket browser", {FILES}},
    {"local pane", {FILES, "Tab", "?stock.csv"}},
    {"preview", {FILES, "Enter", "?F flow"}},
    {"object details", {FILES, "i", "?ETag"}},
    {"versions", {FILES, "v", "?Versions"}},
    {"notifications", {FILES, "N", "?Notifications"}},
    {"trace", {FILES, "T", "?Trace"}},
    {"replay", {FILES, "R", "?Replay"}},
    {"transfers", {FILES, "c", "?Copy", "Enter", "?Copied", "t", "?Transfers"}},
    {"flows", {FLOWS}},
    {"wizard", {WIZARD}},
    {"step form", {WIZARD, "Enter", "?Queue"}},
    {"mapper", {WIZARD, "Down Down Down Down Down Enter", "?Keep the other", "Enter", "?› Fields"}},
    {"rows",
     {FLOWS, "End Enter", "?m sample", "Down Down Enter", "?Rules", "Down Enter", "?› Rules"}},
    {"settings", {WIZARD, "o", "?› Settings"}},
    {"types", {WIZARD, "t", "?New type", "Enter"}},
    {"stepper", {FLOWS, "s", "?Stepper"}},
    {"stepper with input", {PEEK, "t"}},
    {"monitor", {FLOWS, "r", "?stop"}},
    {"runs", {FLOWS, "a", "?Running"}},
};

static bool confined;
static const char *project_folder;

static void need_confinement(void) {
    if (!confined) {
        skip_because("random keys need user namespaces and Landlock to keep them in");
    }
}

TEST(the_keys_cannot_get_out) {
    need_confinement();
    assert_int_equal(g_mkdir_with_parents(format_text("%s/build/stray", project_folder), 0700), -1);
    assert_int_equal(errno, EACCES);
    struct if_nameindex *interfaces = if_nameindex();
    bool loopback_only = g_str_equal(interfaces[0].if_name, "lo") && interfaces[1].if_name == NULL;
    if_freenameindex(interfaces);
    assert_true(loopback_only);
}

/* A HOME with the demo's flows, whose connection goes through the proxy. */
static const char *furnish_home(const char *name, const Pairs *keys, const char *endpoint) {
    scratch_file(format_text("%s/keys", name),
                 format_text("[shop]\naws_access_key_id=%s\naws_secret_access_key=%s\n",
                             pairs_get(keys, "access_key"), pairs_get(keys, "secret_key")));
    scratch_file(format_text("%s/.config/penstock/connections.json", name),
                 format_text("{\"version\":1,\"connections\":[{\"name\":\"demo\",\"profile\":"
                             "\"shop\",\"region\":\"us-east-1\",\"endpoint_url\":\"%s\"}]}",
                             endpoint));
    g_auto(GStrv) flows = files_shipped_list("src/sandbox/flows");
    for (char **flow = flows; *flow; flow++) {
        g_autoptr(GBytes) text = files_shipped(format_text("src/sandbox/flows/%s", *flow));
        scratch_file(format_text("%s/.config/penstock/flows/%s", name, *flow),
                     g_bytes_get_data(text, NULL));
    }
    scratch_file(format_text("%s/.config/penstock/flows/tiers.json", name),
                 json_text("{'version':1,'source':{'type':'timer','every':'1s'},'steps':[{'type':"
                           "'set','rules':[{'where':'$.count > 1','headers':{'tier':'gold'}}]}]}"));
    scratch_file(format_text("%s/work/stock.csv", name), "sku;count\nMUG-200;12\n");
    assert_int_equal(chdir(scratch_path(format_text("%s/work", name))), 0);
    return scratch_path(name);
}

static void follow(Terminal *terminal, const char *const *way) {
    terminal_wait_for(terminal, "demo");
    for (; *way; way++) {
        if (**way == ':') {
            terminal_jump(terminal, *way + 1);
        } else if (**way == '?') {
            terminal_wait_for(terminal, *way + 1);
        } else {
            terminal_keys(terminal, *way);
        }
    }
}

static void play(void **state) {
    need_confinement();
    const Scene *scene = *state;
    guint32 seed = g_str_hash(format_text("%s%s", scene->name, g_getenv("SEED")));
    g_autoptr(Demo) demo = NULL;
    MUST(demo = demo_start(&must));
    g_autoptr(Pairs) keys = connections_get(DEMO_CONNECTION, NULL);
    g_autoptr(Pairs) secrets = connections_read_secrets(keys, NULL, NULL);
    pairs_add_all(keys, secrets);
    Server shop = {.endpoint = pairs_get(keys, "endpoint_url")};
    g_autoptr(Proxy) proxy = proxy_start(&shop);
    const Server *front = use_proxy(proxy);
    const char *home = furnish_home(scene->name, keys, front->endpoint);
    Terminal *terminal =
        terminal_spawn(ARGUMENTS("penstock", "-c", DEMO_CONNECTION),
                       ARGUMENTS(format_text("HOME=%s", home),
                                 format_text("AWS_SHARED_CREDENTIALS_FILE=%s/keys", home)));
    follow(terminal, scene->way);
    /* A partial batch is signed afresh, with keys that the shop does not know. */
    proxy_set_faults(proxy, (Faults){FAULT_ALL & ~FAULT_PARTIAL_BATCH, 0.4, seed, .pause_ms = 300});
    terminal_monkey(terminal, seed, 150, ": Esc");
    terminal_monkey(terminal, seed + 1, 50, NULL);
    proxy_set_faults(proxy, (Faults){0});
    terminal_quit(terminal);
}

int main(void) {
    project_folder = keep_text(g_get_current_dir());
    confined = confine_to_scratch();
    struct CMUnitTest tests[1 + G_N_ELEMENTS(scenes)] = {cmocka_unit_test(the_keys_cannot_get_out)};
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
        tests[1 + i] =
            (struct CMUnitTest){scenes[i].name, play, .initial_state = (void *)&scenes[i]};
    }
    return RUN_TESTS(tests, NULL, NULL);
}
