/* A flow's test cases: inputs with the outputs that they gave, in a file beside the flow's. */
#pragma once

#include "penstock/flow/run.h"

enum {
    CASES_VERSION = 1,
    CASE_LARGEST_INPUT = 4 * 1024 * 1024, /* also for each thing that a step fetches */
    CASE_MOST_OUTPUTS = 10000,
};

typedef struct {
    const Json *document;
    FlowContext context; /* with a path */
    Session *session;    /* for steps that name no connection; may be NULL */
} CaseFlow;

/* "orders.cases" for "orders.json". */
char *flow_cases_path(const char *flow_path);

/* Each of these refuses a newer or damaged file, and leaves it alone. */

/* Each case's name, and a few words on it. */
Pairs *flow_cases_list(const char *flow_path, GError **error);
Message *flow_case_input(const char *flow_path, const char *name, GError **error);

/* Rehearses the input, and adds or replaces the case. What steps fetch is kept with it, so that it
 * replays offline. Returns the number of outputs, or -1. */
gint64 flow_case_save(const CaseFlow *flow, const char *name, const Message *input,
                      GCancellable *cancellable, GError **error);

typedef struct {
    char *name;
    Json *expected; /* an array of outputs */
    Json *actual;
    bool passed;
} CaseResult;

/* Replays every case with no network, and gives a CaseResult for each. With `accept`, the present
 * outputs become the expected ones in the file. */
GPtrArray *flow_cases_replay(const CaseFlow *flow, bool accept, GCancellable *cancellable,
                             GError **error);
