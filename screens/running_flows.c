/* Starts flows as background work, keeps them for the monitor, and lists them. */
#include "monitor_parts.h"

#include "penstock/steps/registry.h"

enum {
    MEASURE_MS = 1000
};

static GPtrArray *flows;

static void running_flow_free(void *data) {
    RunningFlow *flow = data;
    activity_free(flow->activity);
    g_free(flow->path);
    json_free(flow->document);
    pairs_free(flow->variables);
    session_unref(flow->session);
    g_clear_object(&flow->stop);
    g_clear_error(&flow->error);
    g_free(flow);
}

static void forget_all(G_GNUC_UNUSED void *data) {
    g_clear_pointer(&flows, g_ptr_array_unref);
}

const GPtrArray *running_flows(void) {
    if (flows == NULL) {
        flows = g_ptr_array_new_with_free_func(running_flow_free);
        ui_at_exit(forget_all, flows);
    }
    return flows;
}

const Flow *running_flow_flow(const RunningFlow *flow) {
    return run_flow(activity_run(flow->activity));
}

void running_flow_collect(RunningFlow *flow) {
    flow->generation += activity_collect(flow->activity);
}

static gboolean measure(void *data) {
    RunningFlow *flow = data;
    activity_measure(flow->activity, g_get_monotonic_time());
    series_add(&flow->throughput, activity_throughput(flow->activity));
    return G_SOURCE_CONTINUE;
}

/* What the task uses stays as it is until `ended`. */
static bool work(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    RunningFlow *flow = data;
    return run_execute(activity_run(flow->activity), flow->stop, cancellable, error);
}

static void ended(void *state, G_GNUC_UNUSED void *data, const GError *error) {
    RunningFlow *flow = state;
    flow->task = NULL;
    flow->error = error ? g_error_copy(error) : NULL;
    g_source_remove(flow->timer);
    measure(flow);
    Role role = ROLE_TEXT;
    const char *outcome = running_flow_state(flow, &role);
    if (!flow->watched) {
        ui_toast(role, "The flow %s: %s", flow_name(running_flow_flow(flow)),
                 error ? error->message : outcome);
    }
}

static void wind_down(void *flow) {
    g_cancellable_cancel(((RunningFlow *)flow)->stop);
}

static const TaskType run_task = {.work = work, .done = ended, .stop = wind_down};

void running_flow_start(RunningFlow *flow, bool drain) {
    Flow *compiled =
        flow_new(flow->document, &(FlowContext){step_types, flow->variables, flow->path});
    g_autofree char *label = g_strconcat("The flow ", flow_name(compiled), NULL);
    activity_free(flow->activity);
    g_clear_object(&flow->stop);
    g_clear_error(&flow->error);
    flow->activity =
        activity_new(compiled, &(RunOptions){.session = flow->session, .drain = drain});
    flow->stop = g_cancellable_new();
    flow->started_us = g_get_monotonic_time();
    flow->throughput = (Series){0};
    flow->generation++;
    flow->timer = g_timeout_add(MEASURE_MS, measure, flow);
    flow->task = task_start_background(label, &run_task, flow, flow);
}

/* A flow with no file is known by its name. */
static RunningFlow *find(const char *path, const char *name) {
    g_autofree char *whole = path ? g_canonicalize_filename(path, NULL) : NULL;
    for (guint i = 0; i < running_flows()->len; i++) {
        RunningFlow *flow = flows->pdata[i];
        if (text_equal(flow->path, whole) &&
            (whole || text_equal(flow_name(running_flow_flow(flow)), name))) {
            return flow;
        }
    }
    return NULL;
}

static bool check_runnable(const Flow *flow, GError **error) {
    g_autofree char *problem = flow_first_problem(flow);
    if (problem) {
        return fail(error, ERROR_USAGE, "%s", problem);
    }
    for (guint i = 0; i < flow_steps(flow)->len; i++) {
        const Step *step = flow_steps(flow)->pdata[i];
        if (text_equal(step_value(step, "path"), "-")) {
            return fail(error, ERROR_USAGE,
                        "%s uses standard input or output, which the screens have; name a file, "
                        "or use 'penstock flow run'",
                        step_name(step));
        }
    }
    return true;
}

RunningFlow *running_flow_open(Session *session, const Json *document, const char *path,
                               const Pairs *variables, GError **error) {
    g_autoptr(Flow) checked = flow_new(document, &(FlowContext){step_types, variables, path});
    if (!check_runnable(checked, error)) {
        return NULL;
    }
    RunningFlow *flow = find(path, flow_name(checked));
    if (flow == NULL) {
        flow = g_new0(RunningFlow, 1);
        flow->path = path ? g_canonicalize_filename(path, NULL) : NULL;
        g_ptr_array_add(flows, flow);
    }
    json_free(flow->document);
    flow->document = json_copy(document);
    if (flow->task == NULL) {
        pairs_free(flow->variables);
        session_unref(flow->session);
        flow->variables = pairs_copy(variables);
        flow->session = session ? session_ref(session) : NULL;
        running_flow_start(flow, false);
    }
    return flow;
}

const char *running_flow_state(const RunningFlow *flow, Role *role) {
    bool stopped = g_cancellable_is_cancelled(flow->stop);
    if (flow->task) {
        *role = stopped ? ROLE_WARNING : ROLE_ACCENT;
        return stopped ? "stopping" : "running";
    }
    bool clean = receipt_is_clean(run_receipt(activity_run(flow->activity)));
    *role = flow->error ? ROLE_ERROR : clean ? ROLE_GOOD : ROLE_WARNING;
    return flow->error ? "failed" : stopped ? "stopped" : clean ? "done" : "not all done";
}

char *rate_text(double rate) {
    g_autofree char *whole = text_count((gint64)(rate + 0.5));
    return rate > 0 && rate < 1 ? g_strdup_printf("%.1f/s", rate) : g_strconcat(whole, "/s", NULL);
}

char *monitor_status(const char *path, Role *role) {
    const RunningFlow *flow = find(path, NULL);
    if (flow == NULL) {
        return NULL;
    }
    const char *state = running_flow_state(flow, role);
    g_autofree char *rate = rate_text(activity_throughput(flow->activity));
    return flow->task ? g_strconcat(state, ", ", rate, NULL) : g_strdup(state);
}
