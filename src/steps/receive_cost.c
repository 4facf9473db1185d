#include "penstock/steps/receive_cost.h"

#include "steps.h"

static bool add_cost(GPtrArray *costs, const Step *step, Session *usual, GCancellable *cancellable,
                     GError **error) {
    const char *name = step_connection_name(step);
    g_autoptr(Session) named = name ? session_open_named(name, NULL, NULL) : NULL;
    Session *session = name ? named : usual;
    const char *queue = step_value(step, "queue");
    queue = queue || session == NULL ? queue : session_connection(session)->queue;
    /* What is missing stops the run before it receives, and the run says so best. */
    if (session == NULL || queue == NULL) {
        return true;
    }
    g_autoptr(GError) cause = NULL;
    ReceiveCost *cost = queue_receive_cost(session, queue, cancellable, &cause);
    if (cost) {
        g_ptr_array_add(costs, cost);
    } else if (!error_is(cause, ERROR_MISSING)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return true;
}

static bool receives(const Step *step, bool with_source) {
    return step_type(step) == &sqs_receive_step ||
           (step_type(step) == &sqs_poll_step && with_source);
}

bool flow_receives(const Flow *flow, bool with_source) {
    const GPtrArray *steps = flow_steps(flow);
    for (guint i = 0; i < steps->len; i++) {
        if (receives(steps->pdata[i], with_source)) {
            return true;
        }
    }
    return false;
}

GPtrArray *flow_receive_costs(const Flow *flow, Session *session, bool with_source,
                              GCancellable *cancellable, GError **error) {
    g_autoptr(GPtrArray) costs = g_ptr_array_new_with_free_func((GDestroyNotify)receive_cost_free);
    const GPtrArray *steps = flow_steps(flow);
    for (guint i = 0; i < steps->len; i++) {
        if (receives(steps->pdata[i], with_source) &&
            !add_cost(costs, steps->pdata[i], session, cancellable, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&costs);
}
