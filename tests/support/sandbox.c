#include "sandbox.h"

#include "mock.h"

static Sandbox *sandbox;
static Server server;

static void stop_sandbox(void) {
    aws_client_free(server.client);
    sandbox_free(sandbox);
}

const Server *use_sandbox(void) {
    if (sandbox == NULL) {
        SandboxSettings settings = {.access_key = TEST_ACCESS_KEY, .secret_key = TEST_SECRET_KEY};
        MUST(sandbox = sandbox_start(&settings, &must));
        server = server_describe(sandbox_port(sandbox));
        atexit(stop_sandbox);
    }
    use_server(&server);
    return &server;
}

void sandbox_pass_time(gint64 seconds) {
    sandbox_shift_clock(sandbox, seconds);
}
