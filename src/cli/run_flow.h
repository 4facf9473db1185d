/* Running a flow from a command: its log, its receipt and its exit status. */
#pragma once

#include "command.h"

#include "penstock/flow/run.h"
#include "penstock/service/queues.h"

/* --set, for a struct of flags with a GStrv of that name. */
#define SET_FLAG(Flags)                                                                            \
    {                                                                                              \
        .name = "set", .type = FIELD_LIST, .offset = offsetof(Flags, set),                         \
        .help = "Give a variable its value, as NAME=VALUE. May be repeated."                       \
    }

/* Loads and checks a file or a saved flow, with `settings` (NAME=VALUE; or NULL) as variables.
 * Prints every problem, and then fails with ERROR_USAGE. */
Flow *cli_load_flow(const char *file, GStrv settings, GError **error);
Pairs *cli_flow_variables(GStrv settings, GError **error);

/* Takes the flow. Logs to standard error and prints the receipt, as JSON with --json. The command
 * line's connection is used unless `options` has a session. True when the receipt is clean. */
bool cli_run_flow(Invocation *invocation, Flow *flow, RunOptions options, GError **error);

/* States what receiving without deleting costs, and asks first when that is risky. */
bool cli_accept_receive_cost(const Invocation *invocation, const ReceiveCost *cost, GError **error);
