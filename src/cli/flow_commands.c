#include "groups.h"
#include "run_flow.h"

typedef struct {
    GStrv set;
    bool drain;
    bool dry_run;
    bool reset;
    gint64 limit;
} FlowFlags;

#define SET_FLAG                                                                                   \
    {                                                                                              \
        .name = "set", .type = FIELD_LIST, .offset = offsetof(FlowFlags, set),                     \
        .help = "Give a variable its value, as NAME=VALUE. May be repeated."                       \
    }

static const Field variable_flags[] = {SET_FLAG, {0}};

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
    SET_FLAG,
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

static bool run(Invocation *invocation, GError **error) {
    const FlowFlags *flags = invocation->settings;
    Flow *flow = load(invocation, error);
    RunOptions options = {.drain = flags->drain,
                          .rehearsal = flags->dry_run,
                          .reset = flags->reset,
                          .limit = flags->limit};
    return flow && cli_run_flow(invocation, flow, options, error);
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
    {0},
};
