/* Running flows in a test. Flows and other JSON are written with ' for ", and ` for '. */
#pragma once

#include "program.h"

#include "penstock/flow/run.h"

/* printf, then the quotes. Lasts as long as the test program. */
const char *json_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Saves a flow in the scratch HOME and returns its path, for penstock("flow", "run", ...). */
const char *flow_file(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Every problem in a flow, a line each; "" when it has none. */
const char *problems_in(const char *flow);

/* Its strings last as long as the test program. */
typedef struct {
    Tally tally;
    bool clean;
    const char *error;   /* what ended the run; or NULL */
    const char *remarks; /* a line each, like the rest */
    const char *log;     /* log lines, warnings and failures */
    const char *effects; /* "ACTION TARGET DETAILS" */
} FlowResult;

/* Runs in this process, with the environment's connection unless `options` has a session. */
FlowResult run_flow_text(const char *flow, RunOptions options);
FlowResult run_flow_with_types(const char *flow, const StepType *const *types, RunOptions options,
                               GCancellable *stop);
#define drain_flow(...) run_flow_text(json_text(__VA_ARGS__), (RunOptions){.drain = true})

#define assert_tally(result, ...) check_tally(result, (Tally){__VA_ARGS__}, __FILE__, __LINE__)
void check_tally(FlowResult result, Tally wanted, const char *file, int line);
