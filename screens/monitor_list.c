/* Every flow that has been run from the screens, side by side. */
#include "monitor_parts.h"

enum {
    REDRAW_MS = 1000
};

enum {
    COLUMN_FLOW,
    COLUMN_STATE,
    COLUMN_RECEIVED,
    COLUMN_DELIVERED,
    COLUMN_FAILED,
    COLUMN_RATE,
    COLUMN_CHART
};

static const Column columns[] = {
    {.title = "Flow", .width = 12, .flex = 2},
    {.title = "State", .width = 12},
    {.title = "Received", .width = 9, .right = true, .drop = 2},
    {.title = "Delivered", .width = 9, .right = true},
    {.title = "Failed", .width = 6, .right = true},
    {.title = "Rate", .width = 8, .right = true},
    {.title = "Throughput", .width = 10, .flex = 1, .drop = 1, .unsorted = true},
    {0},
};

typedef struct {
    Table *table;
} RunList;

static RunningFlow *flow_in(size_t row) {
    return running_flows()->pdata[row];
}

static Role cell(G_GNUC_UNUSED void *state, size_t row, int column, GString *out) {
    const RunningFlow *flow = flow_in(row);
    Tally tally = run_tally(activity_run(flow->activity));
    Role role = ROLE_TEXT;
    g_autofree char *text = NULL;
    if (column == COLUMN_FLOW) {
        text = g_strdup(flow_name(running_flow_flow(flow)));
    } else if (column == COLUMN_STATE) {
        text = g_strdup(running_flow_state(flow, &role));
    } else if (column == COLUMN_RATE && flow->task) {
        text = rate_text(activity_throughput(flow->activity));
    } else if (column == COLUMN_FAILED) {
        text = text_count(tally.failed);
        role = tally.failed > 0 ? ROLE_ERROR : ROLE_MUTED;
    } else if (column < COLUMN_FAILED) {
        text = text_count(column == COLUMN_RECEIVED ? tally.received : tally.delivered);
    }
    g_string_append(out, text ? text : "");
    return role;
}

static void key(G_GNUC_UNUSED void *state, size_t row, GString *out) {
    g_string_append_printf(out, "%zu", row);
}

static bool draw_cell(G_GNUC_UNUSED void *state, size_t row, int column, Rect area) {
    const Series *series = &flow_in(row)->throughput;
    if (column == COLUMN_CHART) {
        draw_sparkline(area, ROLE_CHART, series->values, series->count);
    }
    return column == COLUMN_CHART;
}

static RunningFlow *selected(void *state) {
    gssize row = table_selected(((RunList *)state)->table);
    return row < 0 ? NULL : flow_in((size_t)row);
}

static const char *needs_flow(void *state) {
    return selected(state) ? NULL : "no flow has been run yet";
}

static bool is_running(void *state) {
    return selected(state) && selected(state)->task;
}

static bool has_ended(void *state) {
    return selected(state) && !is_running(state);
}

static void watch(void *state) {
    monitor_show(selected(state));
}

static void stop(void *state) {
    task_stop(selected(state)->task);
}

static void start(void *state) {
    running_flow_start(selected(state), false);
}

static const Action actions[] = {
    {"Enter", "watch", "Show its diagram and its failures.", watch, .disabled = needs_flow},
    {"s", "stop", "Take nothing more, and settle what is under way.", stop, .shown = is_running},
    {"r", "run", "Start it again.", start, .shown = has_ended},
    {0},
};

static void reload(void *state) {
    table_reload(((RunList *)state)->table, running_flows()->len);
}

static void draw(void *state, Rect area) {
    table_draw(((RunList *)state)->table, area, "Running flows", true);
}

static bool input(void *state, const Input *event) {
    return table_input(((RunList *)state)->table, event);
}

static void run_list_free(void *state) {
    table_free(((RunList *)state)->table);
    g_free(state);
}

static const ScreenType list_screen = {.title = "Running",
                                       .actions = actions,
                                       .draw = draw,
                                       .input = input,
                                       .resume = reload,
                                       .free = run_list_free};

void monitor_list_open(void) {
    RunList *list = g_new(RunList, 1);
    list->table = table_new(&(TableType){.columns = columns,
                                         .cell = cell,
                                         .key = key,
                                         .draw_cell = draw_cell,
                                         .noun = "flow",
                                         .advice = "Press r on a flow in :flows to run it."},
                            list);
    reload(list);
    screen_every(screen_push(&list_screen, list, NULL), REDRAW_MS, reload);
}
