/* A queue job or a replay while it runs, and then its receipt. */
#include "queue_jobs.h"

#include <stdatomic.h>

enum {
    REDRAW_MS = 200,
    MOST_LOG_LINES = 1000,
    LABEL_WIDTH = 11
};

/* Counted: the screen and the task each hold it, and either may end first. */
typedef struct {
    /* A job; or else a flow, until it runs, with its options. */
    QueueJob *job;
    Flow *flow;
    RunOptions options;
    QueueJobPlan plan; /* with a title of its own */
    GCancellable *stop;
    Run *_Atomic run;
    Task *reporter;       /* for the work's threads */
    _Atomic gint64 moved; /* by SQS's move task */
    atomic_int logged;

    Screen *screen; /* NULL once it has closed */
    Task *task;     /* NULL once it has ended */
    gint64 started_us;
    gint64 elapsed_ms; /* once it has ended */
    GError *error;
    Viewer *log;
    bool has_log;
} Watch;

static void free_job(void *job) {
    queue_job_free(job);
}

void job_free_later(QueueJob *job) {
    if (job) {
        task_clean_up(free_job, job);
    }
}

static void clear_watch(void *data) {
    Watch *watch = data;
    if (watch->run) {
        run_free(watch->run);
    }
    job_free_later(watch->job);
    session_unref(watch->options.session);
    g_free(watch->plan.title);
    g_object_unref(watch->stop);
    g_clear_error(&watch->error);
    viewer_free(watch->log);
}

static void watch_unref(void *watch) {
    g_atomic_rc_box_release_full(watch, clear_watch);
}

static void observe(const FlowEvent *event, void *data) {
    Watch *watch = data;
    if (event->kind > EVENT_FAILED || watch->logged++ >= MOST_LOG_LINES) {
        return;
    }
    task_post(watch->reporter, event->error ? g_strdup_printf(GLYPH_BAD " %s: %s", event->text,
                                                              event->error->message)
                                            : g_strdup(event->text));
}

static void note_moved(gint64 moved, void *watch) {
    ((Watch *)watch)->moved = moved;
}

static bool work(Task *task, void *data, GCancellable *cancellable, GError **error) {
    Watch *watch = data;
    if (watch->plan.move_task) {
        gint64 moved = queue_job_run_task(watch->job, note_moved, watch, watch->stop, error);
        watch->moved = MAX(moved, watch->moved);
        return moved >= 0;
    }
    Flow *flow = watch->job ? queue_job_flow(watch->job, error) : g_steal_pointer(&watch->flow);
    if (flow == NULL) {
        return false;
    }
    RunOptions options = watch->job ? queue_job_options(watch->job) : watch->options;
    options.observe = observe;
    options.observer_data = watch;
    watch->reporter = task;
    watch->run = run_new(flow, &options);
    return run_execute(watch->run, watch->stop, cancellable, error);
}

static void add_line(Watch *watch, Role role, const char *line) {
    g_autofree char *safe = text_escape(line, -1);
    viewer_addf(watch->log, role, "%s\n", safe);
    watch->has_log = true;
}

static void log_line(void *state, void *line) {
    add_line(state, g_str_has_prefix(line, GLYPH_BAD) ? ROLE_ERROR : ROLE_TEXT, line);
}

static void redraw(G_GNUC_UNUSED void *state) {
    ui_redraw();
}

static void ended(void *state, G_GNUC_UNUSED void *data, const GError *error) {
    Watch *watch = state;
    watch->task = NULL;
    watch->elapsed_ms = (g_get_monotonic_time() - watch->started_us) / 1000;
    watch->error = error ? g_error_copy(error) : NULL;
    if (watch->screen) {
        screen_stop_timer(watch->screen, redraw);
    }
    if (watch->screen == NULL || !screen_is_visible(watch->screen)) {
        g_autofree char *summary =
            watch->run ? receipt_summary(run_receipt(watch->run)) : g_strdup("ended");
        ui_toast(error ? ROLE_ERROR : ROLE_TEXT, "%s: %s", watch->plan.title,
                 error ? error->message : summary);
    }
}

static void wind_down(void *watch) {
    g_cancellable_cancel(((Watch *)watch)->stop);
}

static const TaskType job_task = {.work = work,
                                  .done = ended,
                                  .free = watch_unref,
                                  .progress = log_line,
                                  .free_item = g_free,
                                  .stop = wind_down};

static Tally tally_of(Watch *watch) {
    Run *run = watch->run;
    return run ? run_tally(run) : (Tally){.received = watch->moved, .delivered = watch->moved};
}

static void draw_state(const Watch *watch, Rect line) {
    bool stopped = g_cancellable_is_cancelled(watch->stop);
    if (watch->task) {
        draw_spanf(&line, ROLE_ACCENT, "%s %s", draw_spinner(),
                   stopped ? "Stopping: settling what is under way" : "Running");
        return;
    }
    bool clean =
        watch->error == NULL && (watch->run == NULL || receipt_is_clean(run_receipt(watch->run)));
    g_autofree char *time = text_duration(watch->elapsed_ms);
    if (stopped && watch->error == NULL) {
        draw_spanf(&line, ROLE_WARNING, GLYPH_WARNING " Stopped after %s", time);
    } else {
        draw_spanf(&line, clean ? ROLE_GOOD : ROLE_ERROR, "%s %s",
                   clean ? GLYPH_GOOD " Done in" : GLYPH_BAD " Not all done, after", time);
    }
}

static void draw_pace(const Watch *watch, Rect line, gint64 settled, gint64 expected) {
    double seconds = (double)(g_get_monotonic_time() - watch->started_us) / G_USEC_PER_SEC;
    if (watch->task == NULL || settled == 0 || seconds < 1) {
        return;
    }
    double rate = (double)settled / seconds;
    g_autofree char *left = text_duration((gint64)((double)(expected - settled) / rate + 1) * 1000);
    g_autofree char *text = expected > settled
                                ? g_strdup_printf("%.*f a second, %s left", rate < 10, rate, left)
                                : g_strdup_printf("%.*f a second", rate < 10, rate);
    draw_text_right(line, ROLE_MUTED, text);
}

static void draw_count(Rect *area, const char *label, gint64 count, Role role,
                       const char *meaning) {
    Rect line = rect_cut_top(area, 1);
    g_autofree char *text = text_count(count);
    draw_text(rect_cut_left(&line, LABEL_WIDTH), ROLE_MUTED, label);
    draw_text_right(rect_cut_left(&line, 9), count > 0 ? role : ROLE_MUTED, text);
    rect_cut_left(&line, 3);
    draw_text(line, ROLE_MUTED, count > 0 ? meaning : NULL);
}

static void draw_receipt(const Watch *watch, Rect area) {
    const Receipt *receipt = watch->run ? run_receipt(watch->run) : NULL;
    if (watch->error) {
        rect_cut_top(&area, draw_wrapped(area, ROLE_ERROR, watch->error->message));
    }
    if (receipt == NULL) {
        return;
    }
    g_autofree char *summary = receipt_summary(receipt);
    rect_cut_top(&area, draw_wrapped(area, ROLE_STRONG, summary));
    for (guint i = 0; i < receipt->remarks->len; i++) {
        rect_cut_top(&area, draw_wrapped(area, ROLE_WARNING, receipt->remarks->pdata[i]));
    }
}

static void draw(void *state, Rect area) {
    Watch *watch = state;
    const QueueJobPlan *plan = &watch->plan;
    if (watch->has_log) {
        viewer_draw(watch->log, rect_cut_bottom(&area, MAX(area.height - 16, 4)), "Log", true);
    }
    Rect inside = rect_inset(draw_box(area, plan->title, !watch->has_log), 2, 0);
    Rect file = rect_cut_top(&inside, 1);
    if (plan->file) {
        draw_text_tail(file, ROLE_MUTED, plan->file);
    }
    Tally tally = tally_of(watch);
    gint64 settled = tally.delivered + tally.filtered + tally.failed;
    gint64 expected = MAX(plan->expected, tally.received);
    Rect line = rect_cut_top(&inside, 1);
    draw_state(watch, line);
    draw_pace(watch, line, settled, plan->expected);
    bool whole = watch->task == NULL && !watch->error && !g_cancellable_is_cancelled(watch->stop);
    double fraction = whole ? 1
                      : plan->expected > 0 || watch->task == NULL
                          ? (double)settled / (double)MAX(expected, 1)
                          : -1;
    draw_progress(rect_cut_top(&inside, 1),
                  tally.failed > 0 ? ROLE_WARNING
                  : whole          ? ROLE_GOOD
                                   : ROLE_ACCENT,
                  fraction);
    rect_cut_top(&inside, 1);
    draw_count(&inside, "Received", tally.received, ROLE_TEXT, NULL);
    draw_count(&inside, "Delivered", tally.delivered, ROLE_GOOD, plan->delivered_means);
    draw_count(&inside, "Filtered", tally.filtered, ROLE_TEXT, "did not match");
    draw_count(&inside, "Failed", tally.failed, ROLE_ERROR, "still at the source");
    draw_count(&inside, "Released", tally.released, ROLE_TEXT,
               "not tried, and still at the source");
    rect_cut_top(&inside, 1);
    if (watch->task == NULL) {
        draw_receipt(watch, inside);
    }
}

static bool is_running(void *state) {
    return ((Watch *)state)->task != NULL;
}

static bool has_ended(void *state) {
    return !is_running(state);
}

static void stop(void *state) {
    task_stop(((Watch *)state)->task);
}

static void leave(void *state) {
    screen_close(((Watch *)state)->screen);
}

static const Action actions[] = {
    {"s Esc", "stop", "Take no more messages, and settle those under way. Again: stop at once.",
     stop, .shown = is_running},
    {"Enter", "close", "Go back.", leave, .shown = has_ended},
    {0},
};

static bool input(void *state, const Input *event) {
    Watch *watch = state;
    return watch->has_log && viewer_input(watch->log, event);
}

static const char *unsaved(void *state) {
    return is_running(state) ? "The job is still running." : NULL;
}

static void close_watch(void *state) {
    Watch *watch = state;
    watch->screen = NULL;
    wind_down(watch);
    watch_unref(watch);
}

static const ScreenType job_screen = {.title = "Job",
                                      .actions = actions,
                                      .draw = draw,
                                      .input = input,
                                      .unsaved = unsaved,
                                      .free = close_watch};

static void start(Watch *watch, const QueueJobPlan *plan) {
    watch->plan = *plan;
    watch->plan.title = g_strdup(plan->title);
    watch->stop = g_cancellable_new();
    watch->log = viewer_new();
    watch->started_us = g_get_monotonic_time();
    watch->screen = screen_push(&job_screen, watch, NULL);
    const char *title = plan->title;
    screen_set_title(watch->screen, "%.*s", (int)strcspn(title, " "), title);
    screen_every(watch->screen, REDRAW_MS, redraw);
    watch->task = task_start_background(title, &job_task, watch, g_atomic_rc_box_acquire(watch));
}

void job_screen_open(QueueJob *job) {
    Watch *watch = g_atomic_rc_box_new0(Watch);
    watch->job = job;
    start(watch, queue_job_plan(job));
}

void job_screen_open_flow(Flow *flow, const RunOptions *options, const QueueJobPlan *plan) {
    Watch *watch = g_atomic_rc_box_new0(Watch);
    watch->flow = flow;
    watch->options = *options;
    session_ref(options->session);
    start(watch, plan);
}
