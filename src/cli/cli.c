#include "penstock/cli/cli.h"

#include "arguments.h"
#include "help.h"
#include "interrupts.h"
#include "prompt.h"

#include "penstock/aws/chain.h"

#include "penstock/sandbox/demo.h"

#include <errno.h>
#include <stdio.h>

static Pairs *connection_overrides(const GlobalFlags *global) {
    return pairs_of("profile", global->profile, "region", global->region, "endpoint_url",
                    global->endpoint_url, "ca_bundle", global->ca_bundle, SESSION_ANONYMOUS,
                    global->no_sign_request ? "true" : NULL, SESSION_PAYS,
                    global->request_payer != FIELD_UNSET ? "true" : NULL, NULL);
}

Session *cli_session(Invocation *invocation, GError **error) {
    if (invocation->session == NULL) {
        const char *name = invocation->global.connection;
        g_autoptr(Pairs) values = connection_overrides(&invocation->global);
        invocation->session =
            name ? session_open_named(name, values, error) : session_open(values, error);
    }
    return invocation->session;
}

Session *cli_session_named(Invocation *invocation, const char *name, GError **error) {
    if (name) {
        return session_open_named(name, NULL, error);
    }
    Session *session = cli_session(invocation, error);
    return session ? session_ref(session) : NULL;
}

bool cli_open_screens(Invocation *invocation, Launch launch, GError **error) {
    g_autoptr(Pairs) overrides = connection_overrides(&invocation->global);
    launch.connection = invocation->global.connection;
    launch.overrides = overrides;
    launch.demo = invocation->global.demo;
    return invocation->open_screens(&launch, error);
}

static void invocation_clear(Invocation *invocation) {
    if (invocation->settings) {
        fields_clear(invocation->command->fields, invocation->settings);
        g_free(invocation->settings);
    }
    fields_clear(global_fields, &invocation->global);
    g_strfreev(invocation->operands);
    pairs_free(invocation->flags);
    session_unref(invocation->session);
    g_object_unref(invocation->cancellable);
    g_object_unref(invocation->abandon);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

static bool enter_demo(GlobalFlags *global, Demo **demo, GError **error) {
    if (global->profile || global->endpoint_url ||
        (global->connection && !text_equal(global->connection, DEMO_CONNECTION))) {
        return fail(error, ERROR_USAGE,
                    "--demo works on its own sandbox, so it takes no --connection, --profile or "
                    "--endpoint-url");
    }
    g_free(global->connection);
    global->connection = g_strdup(DEMO_CONNECTION);
    *demo = demo_start(error);
    return *demo != NULL;
}

static bool dispatch(Invocation *invocation, GError **error) {
    const Command *command = invocation->command;
    if (invocation->global.version) {
        cli_print("penstock %s", PENSTOCK_VERSION);
        return true;
    }
    if (invocation->global.help) {
        if (command && command != &launch_command) {
            help_print_command(command);
        } else {
            help_print_commands(command ? NULL : invocation->operands[0]);
        }
        return true;
    }
    g_autoptr(Demo) demo = NULL;
    if (invocation->global.demo && !enter_demo(&invocation->global, &demo, error)) {
        return false;
    }
    if (!command->opens_screens) {
        interrupts_watch(invocation->cancellable, invocation->abandon);
        credentials_set_mfa_prompt(prompt_mfa_code);
    }
    bool done = command->run(invocation, error);
    interrupts_stop_watching();
    return done;
}

int cli_run(char **arguments, OpenScreens open_screens) {
    g_auto(Invocation) invocation = {
        .cancellable = g_cancellable_new(),
        .abandon = g_cancellable_new(),
        .open_screens = open_screens,
    };
    g_autoptr(GError) error = NULL;
    bool done = arguments_parse(arguments, &invocation, &error) && dispatch(&invocation, &error);
    /* A reader that has seen enough, such as head, needs no complaint. */
    if (fflush(stdout) != 0 && errno != EPIPE && error == NULL) {
        fail_errno(&error, "cannot write standard output");
    }
    if (error) {
        cli_notice("penstock: %s", error_is_cancelled(error) ? "interrupted" : error->message);
    }
    if (done && !cli_output_failed()) {
        return 0;
    }
    return error_is(error, ERROR_USAGE) ? 2 : 1;
}
