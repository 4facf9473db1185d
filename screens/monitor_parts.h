/* What the monitor's files share. */
#pragma once

#include "flow_lines.h"
#include "monitor.h"

#include "penstock/flow/activity.h"

/* A flow's latest run. It lasts until the program ends. */
typedef struct {
    char *path;     /* or NULL */
    Json *document; /* for the next start */
    Pairs *variables;
    Session *session;

    Activity *activity;
    GCancellable *stop;
    Task *task; /* NULL once it has ended */
    GError *error;
    gint64 started_us;
    guint timer;
    guint generation; /* counts its starts and the changes to its lists */
    int watched;      /* by how many screens */
    Series throughput;
} RunningFlow;

/* Of RunningFlow, oldest first. */
const GPtrArray *running_flows(void);
/* Finds the flow or adds it, and starts it unless it is running. NULL for a flow with problems. */
RunningFlow *running_flow_open(Session *session, const Json *document, const char *path,
                               const Pairs *variables, GError **error);
/* One that has ended. With `drain`, it ends again when its source is empty. */
void running_flow_start(RunningFlow *flow, bool drain);
void running_flow_collect(RunningFlow *flow);
const Flow *running_flow_flow(const RunningFlow *flow);
/* "running", "stopping", "stopped", "done", "not all done" or "failed". */
const char *running_flow_state(const RunningFlow *flow, Role *role);
/* "12/s", "0.5/s" */
char *rate_text(double rate);

void monitor_show(RunningFlow *flow);
