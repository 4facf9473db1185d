/* One running flow: its diagram with counts and rates, a chart, and its latest failures. */
#include "monitor_parts.h"
#include "stepper.h"

enum {
    REDRAW_MS = 250,
    NUMBER_WIDTH = 9,
    INDENT = 2,
    LEAST_LIST_HEIGHT = 7,
    LEAST_CHART_HEIGHT = 5,
    MOST_CHART_HEIGHT = 12,
    MOST_ENDING_LINES = 5
};

typedef struct {
    Screen *screen;
    RunningFlow *flow;
    guint generation; /* of the flow, when the rest was last made */
    GArray *lines;
    size_t first_line;
    size_t line_positions;
    Table *failures;
    Viewer *log;
    bool shows_log;
} Monitor;

static const Column failure_columns[] = {
    {.title = "Time", .width = 8, .drop = 2},
    {.title = "Step", .width = 10},
    {.title = "Item", .width = 16, .flex = 1, .drop = 1},
    {.title = "Error", .width = 24, .flex = 3},
    {0},
};

static const Failure *failure_in(const Monitor *monitor, size_t row) {
    return activity_failures(monitor->flow->activity)->pdata[row];
}

static char *clock_text(gint64 time) {
    g_autofree char *whole = text_time(time);
    return g_strdup(strchr(whole, ' ') + 1);
}

static Role failure_cell(void *state, size_t row, int column, GString *out) {
    static const Role roles[] = {ROLE_MUTED, ROLE_TEXT, ROLE_TEXT, ROLE_ERROR};
    const Failure *failure = failure_in(state, row);
    g_autofree char *time = clock_text(failure->time);
    const char *cells[] = {time, failure->step, failure->item, failure->error};
    g_string_append(out, cells[column]);
    return roles[column];
}

static void failure_key(void *state, size_t row, GString *out) {
    g_string_append_printf(out, "%p", (const void *)failure_in(state, row));
}

static bool draw_failure_cell(void *state, size_t row, int column, Rect area) {
    if (column == 2) {
        draw_text_tail(area, ROLE_TEXT, failure_in(state, row)->item);
    }
    return column == 2;
}

static void refresh(void *state) {
    Monitor *monitor = state;
    running_flow_collect(monitor->flow);
    if (monitor->generation == monitor->flow->generation) {
        return;
    }
    monitor->generation = monitor->flow->generation;
    g_clear_pointer(&monitor->lines, g_array_unref);
    monitor->lines = flow_lines_new(flow_document(running_flow_flow(monitor->flow)));
    table_reload(monitor->failures, activity_failures(monitor->flow->activity)->len);
    const GPtrArray *log = activity_log(monitor->flow->activity);
    viewer_clear(monitor->log);
    for (guint i = 0; i < log->len; i++) {
        const LogLine *line = log->pdata[i];
        g_autofree char *time = clock_text(line->time);
        viewer_addf(monitor->log, ROLE_MUTED, "%s ", time);
        viewer_hang(monitor->log);
        viewer_addf(monitor->log, line->warning ? ROLE_WARNING : ROLE_TEXT, "%s\n", line->text);
    }
}

static void draw_status(const RunningFlow *flow, Rect line) {
    Role role = ROLE_TEXT;
    g_autofree char *state = g_strdup(running_flow_state(flow, &role));
    *state = g_ascii_toupper(*state);
    Run *run = activity_run(flow->activity);
    gint64 elapsed = flow->task
                         ? (g_get_monotonic_time() - flow->started_us) / G_USEC_PER_SEC * 1000
                         : run_receipt(run)->elapsed_ms;
    g_autofree char *time = text_duration(elapsed);
    const char *glyph = role == ROLE_GOOD    ? GLYPH_GOOD
                        : role == ROLE_ERROR ? GLYPH_BAD
                                             : GLYPH_WARNING;
    draw_spanf(&line, role, " %s %s", flow->task ? GLYPH_ON : glyph, state);
    if (flow->task == NULL) {
        g_autofree char *took = g_strconcat("It ran for ", time, NULL);
        draw_text_right(rect_inset(line, 1, 0), ROLE_MUTED, took);
        return;
    }
    draw_spanf(&line, ROLE_MUTED, " for %s", time);
    Tally tally = run_tally(run);
    const gint64 counts[] = {tally.received, tally.delivered, tally.filtered, tally.failed};
    static const char *const names[] = {"received", "delivered", "filtered", "failed"};
    static const Role roles[] = {ROLE_STRONG, ROLE_GOOD, ROLE_STRONG, ROLE_ERROR};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autofree char *count = text_count(counts[i]);
        draw_spanf(&line, counts[i] ? roles[i] : ROLE_MUTED, "  %s", count);
        draw_spanf(&line, ROLE_MUTED, " %s", names[i]);
    }
}

static void draw_paragraph(Rect *area, Role role, const char *text) {
    int height = MIN(draw_wrapped_height(area->width - 2, text), MOST_ENDING_LINES);
    draw_wrapped(rect_inset(rect_cut_top(area, height), 1, 0), role, text);
}

static void draw_remarks(const RunningFlow *flow, Rect *area) {
    const GPtrArray *log = activity_log(flow->activity);
    const LogLine *latest = log->len > 0 ? log->pdata[0] : NULL;
    if (flow->task) {
        if (latest && latest->warning && latest->time + 15 > g_get_real_time() / G_USEC_PER_SEC) {
            draw_paragraph(area, ROLE_WARNING, latest->text);
        }
        return;
    }
    const Receipt *receipt = run_receipt(activity_run(flow->activity));
    g_autofree char *summary = receipt_summary(receipt);
    if (flow->error) {
        draw_paragraph(area, ROLE_ERROR, flow->error->message);
    }
    draw_paragraph(area, ROLE_STRONG, summary);
    for (guint i = 0; i < MIN(receipt->remarks->len, MOST_ENDING_LINES); i++) {
        draw_paragraph(area, ROLE_WARNING, receipt->remarks->pdata[i]);
    }
}

static void draw_number(Rect *line, Role role, gint64 count) {
    g_autofree char *text = text_count(count);
    draw_text_right(rect_cut_left(line, NUMBER_WIDTH), count > 0 ? role : ROLE_MUTED, text);
}

/* A step's type checks are steps of their own at its place, so the place's counts are joined. */
static void draw_counts(const RunningFlow *flow, const char *place, Rect line) {
    const GPtrArray *steps = flow_steps(running_flow_flow(flow));
    const Step *last = NULL;
    StepCounts all = {0};
    for (guint i = 0; i < steps->len; i++) {
        if (g_str_equal(step_path(steps->pdata[i]), place)) {
            StepCounts own = step_counts(steps->pdata[i]);
            all = (StepCounts){last ? all.entered : own.entered, own.emitted,
                               all.rejected + own.rejected, all.failed + own.failed};
            last = steps->pdata[i];
        }
    }
    if (g_str_equal(place, "source")) {
        rect_cut_left(&line, NUMBER_WIDTH);
    } else {
        draw_number(&line, ROLE_TEXT, all.entered);
    }
    draw_number(&line, ROLE_STRONG, all.emitted);
    draw_number(&line, ROLE_WARNING, all.rejected);
    draw_number(&line, ROLE_ERROR, all.failed);
    double rate = flow->task ? activity_rate(flow->activity, last) : 0;
    g_autofree char *text = rate_text(rate);
    draw_text_right(line, rate > 0 ? ROLE_ACCENT : ROLE_MUTED, flow->task ? text : "");
}

static void draw_line(const RunningFlow *flow, const FlowLine *line, Rect area, int height) {
    Rect top = rect_cut_top(&area, 1);
    rect_cut_left(&top, INDENT * line->depth);
    if (line->place == NULL) {
        draw_textf(top, ROLE_HEADING, "↳ %s", line->name);
        return;
    }
    if (!line->skipped) {
        draw_counts(flow, line->place, rect_cut_right(&top, 5 * NUMBER_WIDTH));
    }
    bool source = g_str_equal(line->place, "source");
    draw_span(&top,
              line->skipped ? ROLE_MUTED
              : source      ? ROLE_GOOD
                            : ROLE_ACCENT,
              line->skipped ? GLYPH_OFF " "
              : source      ? GLYPH_ON " "
                            : GLYPH_OPEN " ");
    draw_spanf(&top, line->skipped ? ROLE_MUTED : ROLE_STRONG, "%s ", line->name);
    rect_cut_left(&area, INDENT * line->depth);
    draw_span(&area, ROLE_BORDER, line->last ? "  " : "│ ");
    draw_text(height > 1 ? area : top, ROLE_MUTED, line->skipped ? "disabled" : line->summary);
}

static void draw_diagram(Monitor *monitor, Rect *area) {
    int count = (int)monitor->lines->len;
    int room = MAX(area->height - LEAST_LIST_HEIGHT - 3, 1);
    int height = count * 2 <= room ? 2 : 1;
    Rect box = rect_cut_top(area, MIN(count * height, room) + 3);
    Rect inside =
        rect_inset(draw_box(box, flow_name(running_flow_flow(monitor->flow)), false), 1, 0);
    monitor->line_positions = (size_t)MAX(count - room, 0) + 1;
    monitor->first_line = MIN(monitor->first_line, monitor->line_positions - 1);
    draw_box_note(box, ROLE_MUTED, count > room ? "[ and ] scroll" : NULL);
    Rect titles = rect_cut_top(&inside, 1);
    draw_text(titles, ROLE_HEADING, "Step");
    static const char *const names[] = {"Rate", "Failed", "Rejected", "Out", "In"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        draw_text_right(rect_cut_right(&titles, NUMBER_WIDTH), ROLE_HEADING, names[i]);
    }
    for (size_t i = monitor->first_line; i < monitor->lines->len; i++) {
        draw_line(monitor->flow, flow_line(monitor->lines, i), rect_cut_top(&inside, height),
                  height);
    }
}

static void draw_throughput(const RunningFlow *flow, Rect box) {
    draw_chart(rect_inset(draw_box(box, "Throughput", false), 1, 0), ROLE_CHART,
               flow->throughput.values, flow->throughput.count);
    g_autofree char *rate = rate_text(activity_throughput(flow->activity));
    draw_box_note(box, ROLE_ACCENT, flow->task ? rate : NULL);
}

static void draw(void *state, Rect area) {
    Monitor *monitor = state;
    refresh(monitor);
    draw_status(monitor->flow, rect_cut_top(&area, 1));
    draw_remarks(monitor->flow, &area);
    draw_diagram(monitor, &area);
    bool has_list = monitor->shows_log || activity_failures(monitor->flow->activity)->len > 0;
    if (!has_list) {
        draw_throughput(monitor->flow, area);
        return;
    }
    if (area.height >= LEAST_LIST_HEIGHT + LEAST_CHART_HEIGHT) {
        int height = CLAMP(area.height / 2, LEAST_CHART_HEIGHT, MOST_CHART_HEIGHT);
        draw_throughput(monitor->flow, rect_cut_top(&area, height));
    } else {
        draw_throughput(monitor->flow, rect_cut_right(&area, area.width * 3 / 10));
    }
    if (monitor->shows_log) {
        viewer_draw(monitor->log, area, "Log, newest first", true);
    } else {
        table_draw(monitor->failures, area, "Recent failures", true);
    }
}

static bool is_running(void *state) {
    return ((Monitor *)state)->flow->task != NULL;
}

static bool has_ended(void *state) {
    return !is_running(state);
}

static void stop(void *state) {
    task_stop(((Monitor *)state)->flow->task);
}

static void start(void *state) {
    running_flow_start(((Monitor *)state)->flow, false);
    refresh(state);
}

static void drain(void *state) {
    running_flow_start(((Monitor *)state)->flow, true);
    refresh(state);
}

static const Failure *selected_failure(const Monitor *monitor) {
    gssize row = monitor->shows_log ? -1 : table_selected(monitor->failures);
    return row < 0 ? NULL : failure_in(monitor, (size_t)row);
}

static bool has_failure(void *state) {
    return selected_failure(state) != NULL;
}

static const char *why_not_step(void *state) {
    return selected_failure(state)->origin ? NULL : "that message was too large to keep";
}

static void step_failure(void *state) {
    const RunningFlow *flow = ((Monitor *)state)->flow;
    const Failure *failure = selected_failure(state);
    stepper_open_with(&(StepperSetup){.session = flow->session,
                                      .document = flow_document(running_flow_flow(flow)),
                                      .path = flow->path,
                                      .variables = flow->variables,
                                      .sample = failure->origin,
                                      .place = failure->place,
                                      .position = failure->position});
}

static void view_failure(void *state) {
    const Failure *failure = selected_failure(state);
    g_autofree char *text = g_strconcat(failure->item, "\n\n", failure->error, NULL);
    dialog_message(failure->step, text);
}

static void switch_log(void *state) {
    ((Monitor *)state)->shows_log ^= true;
}

static void list_all(G_GNUC_UNUSED void *state) {
    monitor_list_open();
}

static bool can_scroll(void *state) {
    return ((Monitor *)state)->line_positions > 1;
}

static void scroll_up(void *state) {
    Monitor *monitor = state;
    monitor->first_line -= monitor->first_line > 0;
}

static void scroll_down(void *state) {
    ((Monitor *)state)->first_line++;
}

static const Action actions[] = {
    {"s", "stop", "Take nothing more, and settle what is under way. Again: stop at once.", stop,
     .shown = is_running},
    {"r", "run", "Start it again, until it is stopped.", start, .shown = has_ended},
    {"d", "drain", "Start it again, until its source is empty.", drain, .shown = has_ended},
    {"Enter", "step it", "Rehearse the failed message in the stepper.", step_failure, why_not_step,
     .shown = has_failure},
    {"v", "view", "Show the whole error.", view_failure, .shown = has_failure},
    {"l", "log", "Show or hide the log.", .run = switch_log},
    {"a", "all runs", "List every flow that has been run.", .run = list_all},
    {"[", NULL, "Scroll the diagram up.", scroll_up, .shown = can_scroll},
    {"]", NULL, "Scroll the diagram down.", scroll_down, .shown = can_scroll},
    {0},
};

static bool input(void *state, const Input *event) {
    Monitor *monitor = state;
    if (monitor->generation != monitor->flow->generation) {
        refresh(monitor);
    }
    return monitor->shows_log ? viewer_input(monitor->log, event)
                              : table_input(monitor->failures, event);
}

static void tick(void *state) {
    if (is_running(state)) {
        ui_redraw();
    }
}

static void monitor_free(void *state) {
    Monitor *monitor = state;
    monitor->flow->watched--;
    g_array_unref(monitor->lines);
    table_free(monitor->failures);
    viewer_free(monitor->log);
    g_free(monitor);
}

static const ScreenType monitor_screen = {
    .title = "Monitor", .actions = actions, .draw = draw, .input = input, .free = monitor_free};

void monitor_show(RunningFlow *flow) {
    Monitor *monitor = g_new(Monitor, 1);
    *monitor = (Monitor){.flow = flow, .log = viewer_new()};
    monitor->failures = table_new(&(TableType){.columns = failure_columns,
                                               .cell = failure_cell,
                                               .key = failure_key,
                                               .draw_cell = draw_failure_cell,
                                               .noun = "failure",
                                               .fixed = true},
                                  monitor);
    flow->watched++;
    refresh(monitor);
    g_autoptr(Session) shown = flow_shown_session(flow->document, flow->session);
    monitor->screen = screen_push(&monitor_screen, monitor, shown);
    screen_every(monitor->screen, REDRAW_MS, tick);
}

void flow_monitor_open(Session *session, const Json *document, const char *path,
                       const Pairs *variables) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) loaded = document ? NULL : flow_document_load(path, &error);
    document = document ? document : loaded;
    RunningFlow *flow =
        document ? running_flow_open(session, document, path, variables, &error) : NULL;
    if (flow == NULL) {
        dialog_error("Cannot run this flow", error);
        return;
    }
    monitor_show(flow);
    if (!json_equal(document, flow_document(running_flow_flow(flow)))) {
        ui_toast(ROLE_WARNING, "It runs as it was when it started: s and then r take the changes");
    }
}
