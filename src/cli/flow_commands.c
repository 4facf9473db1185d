#include "groups.h"
#include "run_flow.h"
#include "step_reference.h"

#include "penstock/flow/deploy.h"
#include "penstock/flow/saved.h"
#include "penstock/steps/receive_cost.h"

typedef struct {
    GStrv set;
    bool drain;
    bool dry_run;
    bool reset;
    gint64 limit;
    char *account;
} FlowFlags;

static const Field variable_flags[] = {SET_FLAG(FlowFlags), {0}};

static const Field run_flags[] = {
    {.name = "drain",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(FlowFlags, drain),
     .help = "End once the source has nothing new."},
    {.name = "dry_run",
     .alias = "dryrun",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(FlowFlags, dry_run),
     .help = "Print what would be sent, written and deleted, and change nothing. Implies --drain."},
    {.name = "reset",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(FlowFlags, reset),
     .help = "Forget which files have been delivered."},
    {.name = "limit",
     .type = FIELD_INTEGER,
     .maximum = G_MAXINT64,
     .offset = offsetof(FlowFlags, limit),
     .help = "End after this many items are delivered."},
    SET_FLAG(FlowFlags),
    {0},
};

static const Field policy_flags[] = {
    {.name = "account",
     .offset = offsetof(FlowFlags, account),
     .help = "The account of queues and topics given by name. Without it, STS is asked."},
    SET_FLAG(FlowFlags),
    {0},
};

static const Field unit_flags[] = {
    {.name = "drain",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(FlowFlags, drain),
     .help = "Make a one-shot unit, for a timer to start."},
    SET_FLAG(FlowFlags),
    {0},
};

static Flow *load(const Invocation *invocation, GError **error) {
    return cli_load_flow(invocation->operands[0], ((FlowFlags *)invocation->settings)->set, error);
}

static bool check(Invocation *invocation, GError **error) {
    g_autoptr(Flow) flow = load(invocation, error);
    if (flow) {
        cli_print("%s: ok", invocation->operands[0]);
    }
    return flow != NULL;
}

static bool accept_receive_costs(Invocation *invocation, const Flow *flow, GError **error) {
    g_autoptr(GPtrArray) costs = flow_receive_costs(flow, cli_session(invocation, NULL), true,
                                                    invocation->cancellable, error);
    for (guint i = 0; costs && i < costs->len; i++) {
        if (!cli_accept_receive_cost(invocation, costs->pdata[i], error)) {
            return false;
        }
    }
    return costs != NULL;
}

static bool run(Invocation *invocation, GError **error) {
    const FlowFlags *flags = invocation->settings;
    g_autoptr(Flow) flow = load(invocation, error);
    if (flow == NULL || (flags->dry_run && !accept_receive_costs(invocation, flow, error))) {
        return false;
    }
    RunOptions options = {.drain = flags->drain,
                          .rehearsal = flags->dry_run,
                          .reset = flags->reset,
                          .receive_confirmed = flags->dry_run || invocation->global.yes,
                          .limit = flags->limit};
    return cli_run_flow(invocation, g_steal_pointer(&flow), options, error);
}

static bool print_policy(Invocation *invocation, GError **error) {
    g_autoptr(Flow) flow = load(invocation, error);
    PolicyOptions options = {flow ? cli_session(invocation, error) : NULL,
                             ((FlowFlags *)invocation->settings)->account};
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Json) policy =
        options.session ? flow_policy(flow, &options, notes, invocation->cancellable, error) : NULL;
    if (policy == NULL) {
        return false;
    }
    g_autofree char *text =
        invocation->global.json ? json_print(policy) : json_print_pretty(policy);
    cli_print_lines(text, 0);
    for (guint i = 0; i < notes->len; i++) {
        cli_notice("note: %s", (const char *)notes->pdata[i]);
    }
    return true;
}

static GStrv command_to_run(const Invocation *invocation, const char *program) {
    const FlowFlags *flags = invocation->settings;
    const GlobalFlags *global = &invocation->global;
    g_autofree char *given = saved_flow_find(invocation->operands[0]);
    g_autofree char *path = g_canonicalize_filename(given, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, program, "flow", "run", path, flags->drain ? "--drain" : NULL,
                            NULL);
    g_autoptr(Pairs) carried =
        pairs_of("--connection", global->connection, "--profile", global->profile, "--region",
                 global->region, "--endpoint-url", global->endpoint_url, "--ca-bundle",
                 global->ca_bundle, NULL);
    pairs_add(carried, "--request-payer",
              global->request_payer != FIELD_UNSET ? "requester" : NULL);
    for (char **setting = flags->set; setting && *setting; setting++) {
        pairs_add(carried, "--set", *setting);
    }
    PAIRS_FOR_EACH (flag, carried) {
        g_strv_builder_add_many(words, flag->name, flag->value, NULL);
    }
    return g_strv_builder_end(words);
}

static bool print_unit(Invocation *invocation, GError **error) {
    g_autoptr(Flow) flow = load(invocation, error);
    g_autofree char *program = flow ? g_file_read_link("/proc/self/exe", error) : NULL;
    if (program == NULL) {
        return false;
    }
    g_auto(GStrv) command = command_to_run(invocation, program);
    UnitOptions options = {(const char *const *)command, invocation->global.connection,
                           ((FlowFlags *)invocation->settings)->drain};
    g_autofree char *unit = flow_unit(flow, &options, error);
    if (unit) {
        cli_print_lines(unit, 0);
    }
    return unit != NULL;
}

const Command flow_commands[] = {
    {.name = "flow check",
     .operands = "FILE",
     .summary = "Report every problem in a flow file",
     .example = "penstock flow check orders.json",
     .fields = variable_flags,
     .settings_size = sizeof(FlowFlags),
     .run = check},
    {.name = "flow run",
     .operands = "FILE",
     .summary = "Run a flow, and end with a receipt",
     .details =
         "FILE may also be the name of a saved flow. The first interrupt stops receiving and "
         "settles what is under way; the second abandons that, and acknowledges nothing more.",
     .example = "penstock flow run orders.json --drain",
     .fields = run_flags,
     .settings_size = sizeof(FlowFlags),
     .run = run},
    {.name = "flow steps",
     .operands = "[STEP]",
     .summary = "List the kinds of step, or the fields of one",
     .example = "penstock flow steps sqs.send",
     .run = show_steps},
    {.name = "flow policy",
     .operands = "FILE",
     .summary = "Print the least IAM policy that a flow needs",
     .details =
         "Queues and objects that are encrypted with a KMS key also need access to that key.",
     .example = "penstock flow policy orders.json",
     .fields = policy_flags,
     .settings_size = sizeof(FlowFlags),
     .run = print_policy},
    {.name = "flow unit",
     .operands = "FILE",
     .summary = "Print a systemd unit that runs a flow",
     .details = "A service has no keyring, so the unit signs in with a profile, a role or "
                "systemd's credentials.",
     .example = "penstock flow unit orders.json",
     .fields = unit_flags,
     .settings_size = sizeof(FlowFlags),
     .run = print_unit},
    {0},
};
