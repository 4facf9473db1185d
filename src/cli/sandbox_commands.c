#include "groups.h"

#include "penstock/base/workers.h"
#include "penstock/sandbox/sandbox.h"

#include <stdio.h>

/* The keys never change, so that a shell's variables outlast a restart on the same port. */
#define ACCESS_KEY "AKIAPENSTOCKSANDBOX0"
#define SECRET_KEY "penstock-sandbox-not-a-real-secret-00000"

typedef struct {
    gint64 port;
} Settings;

static const Field fields[] = {
    {.name = "port",
     .label = "Port",
     .type = FIELD_INTEGER,
     .offset = offsetof(Settings, port),
     .maximum = 65535,
     .help = "The port on 127.0.0.1; any free one unless given."},
    {0},
};

static void print_variables(const Invocation *invocation, const Sandbox *sandbox) {
    g_autoptr(Pairs) variables =
        pairs_of("AWS_ENDPOINT_URL", sandbox_endpoint(sandbox), "AWS_ACCESS_KEY_ID", ACCESS_KEY,
                 "AWS_SECRET_ACCESS_KEY", SECRET_KEY, "AWS_REGION", SANDBOX_REGION,
                 "AWS_DEFAULT_REGION", SANDBOX_REGION, NULL);
    if (invocation->global.json) {
        g_autoptr(Json) object = json_from_pairs(variables);
        cli_print_json(object);
    } else {
        PAIRS_FOR_EACH (variable, variables) {
            cli_print("export %s=%s", variable->name, variable->value);
        }
    }
    fflush(stdout);
}

static bool serve(Invocation *invocation, GError **error) {
    const Settings *settings = invocation->settings;
    g_autoptr(Sandbox) sandbox =
        sandbox_start(&(SandboxSettings){(int)settings->port, ACCESS_KEY, SECRET_KEY}, error);
    if (sandbox == NULL) {
        return false;
    }
    print_variables(invocation, sandbox);
    cli_notice("# Serving S3, SQS, SNS and STS from memory. Ctrl-C stops it and throws all away.");
    while (sleep_unless_cancelled(3600 * 1000, invocation->cancellable, NULL)) {
    }
    return true;
}

const Command sandbox_commands[] = {
    {.name = "sandbox",
     .summary = "Serve a throwaway S3, SQS and SNS on this machine",
     .details = "Prints export lines for its endpoint and keys, then serves until interrupted. It "
                "listens on loopback only, checks signatures, and keeps everything in memory.",
     .example = "penstock sandbox --port 4566 > sandbox.env &",
     .fields = fields,
     .settings_size = sizeof(Settings),
     .run = serve},
    {0},
};
