#include "penstock/flow/activity.h"

#include "penstock/base/workers.h"

enum {
    LARGEST_KEPT_ORIGIN = 2 * 1024 * 1024
};

typedef struct {
    gint64 emitted;
    double rate;
} Gauge;

struct Activity {
    Run *run;
    Gauge *gauges; /* in the order of flow_steps() */
    gint64 measured_us;
    GPtrArray *failures;
    GPtrArray *log;

    GMutex lock; /* for what the run's threads have reported and the watcher has not collected */
    GQueue new_failures;
    GQueue new_lines;
};

static void failure_free(void *data) {
    Failure *failure = data;
    g_free(failure->place);
    g_free(failure->step);
    g_free(failure->item);
    g_free(failure->position);
    g_free(failure->error);
    message_free(failure->origin);
    g_free(failure);
}

static void line_free(void *line) {
    g_free(((LogLine *)line)->text);
    g_free(line);
}

static Failure *failure_new(const FlowEvent *event, gint64 now) {
    Body *body = message_body(event->origin);
    bool keeps = body_is_stream(body) || body_size(body) <= LARGEST_KEPT_ORIGIN;
    Failure failure = {.time = now,
                       .place = g_strdup(step_path(event->step)),
                       .step = g_strdup(step_name(event->step)),
                       .item = g_strdup(event->text),
                       .position = event->message ? message_position(event->message) : g_strdup(""),
                       .error = g_strdup(event->error->message),
                       .origin = keeps ? message_copy(event->origin) : NULL};
    return g_memdup2(&failure, sizeof failure);
}

static void report(Activity *activity, GQueue *queue, void *entry, guint most,
                   GDestroyNotify destroy) {
    HOLD_LOCK(&activity->lock);
    g_queue_push_tail(queue, entry);
    if (queue->length > most) {
        destroy(g_queue_pop_head(queue));
    }
}

static void observe(const FlowEvent *event, void *data) {
    Activity *activity = data;
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    if (event->kind == EVENT_FAILED) {
        report(activity, &activity->new_failures, failure_new(event, now), ACTIVITY_FAILURES,
               failure_free);
    } else if (event->kind == EVENT_LOG || event->kind == EVENT_WARNING) {
        LogLine line = {now, event->kind == EVENT_WARNING,
                        g_strconcat(step_name(event->step), ": ", event->text, NULL)};
        report(activity, &activity->new_lines, g_memdup2(&line, sizeof line), ACTIVITY_LOG_LINES,
               line_free);
    }
}

Activity *activity_new(Flow *flow, const RunOptions *options) {
    Activity *activity = g_new0(Activity, 1);
    RunOptions watched = *options;
    watched.observe = observe;
    watched.observer_data = activity;
    activity->gauges = g_new0(Gauge, flow_steps(flow)->len);
    activity->run = run_new(flow, &watched);
    activity->measured_us = g_get_monotonic_time();
    activity->failures = g_ptr_array_new_with_free_func(failure_free);
    activity->log = g_ptr_array_new_with_free_func(line_free);
    return activity;
}

void activity_free(Activity *activity) {
    if (activity == NULL) {
        return;
    }
    g_queue_clear_full(&activity->new_failures, failure_free);
    g_queue_clear_full(&activity->new_lines, line_free);
    g_ptr_array_unref(activity->failures);
    g_ptr_array_unref(activity->log);
    run_free(activity->run);
    g_free(activity->gauges);
    g_free(activity);
}

Run *activity_run(Activity *activity) {
    return activity->run;
}

static bool collect(GQueue *reported, GPtrArray *list, guint most) {
    bool any = reported->length > 0;
    while (reported->length > 0) {
        g_ptr_array_insert(list, 0, g_queue_pop_head(reported));
    }
    g_ptr_array_set_size(list, (gint)MIN(list->len, most));
    return any;
}

bool activity_collect(Activity *activity) {
    HOLD_LOCK(&activity->lock);
    bool failed = collect(&activity->new_failures, activity->failures, ACTIVITY_FAILURES);
    return collect(&activity->new_lines, activity->log, ACTIVITY_LOG_LINES) || failed;
}

const GPtrArray *activity_failures(const Activity *activity) {
    return activity->failures;
}

const GPtrArray *activity_log(const Activity *activity) {
    return activity->log;
}

void activity_measure(Activity *activity, gint64 now_us) {
    double seconds = (double)MAX(now_us - activity->measured_us, 1) / G_USEC_PER_SEC;
    activity->measured_us = now_us;
    const GPtrArray *steps = flow_steps(run_flow(activity->run));
    for (guint i = 0; i < steps->len; i++) {
        gint64 emitted = step_counts(steps->pdata[i]).emitted;
        Gauge *gauge = &activity->gauges[i];
        *gauge = (Gauge){emitted, (double)(emitted - gauge->emitted) / seconds};
    }
}

double activity_rate(const Activity *activity, const Step *step) {
    guint index = 0;
    GPtrArray *steps = (GPtrArray *)flow_steps(run_flow(activity->run));
    return g_ptr_array_find(steps, step, &index) ? activity->gauges[index].rate : 0;
}

double activity_throughput(const Activity *activity) {
    const Step *last = flow_source(run_flow(activity->run));
    while (step_next(last)) {
        last = step_next(last);
    }
    return activity_rate(activity, last);
}
