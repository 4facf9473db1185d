/* One queue: its depth over time and its attributes. It never receives. */
#include "queue_actions.h"
#include "screens.h"

#include "penstock/service/depth.h"

enum {
    REFRESH_MS = 2000,
    LABEL_WIDTH = 21,
    COUNTS_WIDTH = 22,
    AXIS_WIDTH = 10,
    WIDEST_READING = 4
};

typedef struct {
    QueueSubject subject;
    char *queue;
    QueueInfo *info;
    GError *error; /* of the latest reading */
    DepthHistory history;
    Viewer *viewer;
} Inspector;

typedef struct {
    Session *session;
    char *queue;
    bool fully;
    QueueInfo *info;
} Reading;

static bool read_queue(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                       GError **error) {
    Reading *reading = data;
    reading->info = (reading->fully ? queue_inspect_fully : queue_inspect)(
        reading->session, reading->queue, cancellable, error);
    return reading->info != NULL;
}

static void describe(Inspector *inspector) {
    Viewer *viewer = inspector->viewer;
    viewer_clear(viewer);
    g_autoptr(Pairs) lines = queue_describe(inspector->info);
    PAIRS_FOR_EACH (line, lines) {
        if (!g_strv_contains(CHOICES("Visible", "In flight", "Delayed"), line->name)) {
            viewer_add_labelled(viewer, LABEL_WIDTH, line->name, ROLE_TEXT, line->value);
        }
    }
    const char *policy = pairs_get(inspector->info->attributes, "Policy");
    if (text_is_empty(policy)) {
        viewer_add_labelled(viewer, LABEL_WIDTH, "Access policy", ROLE_TEXT, "none");
    } else {
        viewer_add_heading(viewer, "Access policy");
        viewer_add_data(viewer, policy, strlen(policy), VIEW_JSON);
    }
}

static void show_reading(void *state, void *data, const GError *error) {
    Inspector *inspector = state;
    Reading *reading = data;
    g_clear_error(&inspector->error);
    if (error) {
        inspector->error = g_error_copy(error);
        return;
    }
    if (!reading->fully) {
        reading->info->tags = pairs_copy(inspector->info->tags);
        reading->info->sources = g_strdupv(inspector->info->sources);
    }
    queue_info_unref(inspector->info);
    inspector->info = g_steal_pointer(&reading->info);
    depth_add(&inspector->history, inspector->info->visible, g_get_monotonic_time() / 1000);
    describe(inspector);
}

static void reading_free(void *data) {
    Reading *reading = data;
    session_unref(reading->session);
    g_free(reading->queue);
    queue_info_unref(reading->info);
    g_free(reading);
}

static const TaskType read_task = {.work = read_queue, .done = show_reading, .free = reading_free};

static void start_reading(Inspector *inspector, bool fully) {
    Screen *screen = inspector->subject.screen;
    Reading reading = {session_ref(screen_session(screen)),
                       g_strdup(inspector->info ? inspector->info->url : inspector->queue), fully,
                       NULL};
    task_start(screen, &read_task, g_memdup2(&reading, sizeof reading));
}

static void refresh(void *state) {
    start_reading(state, true);
}

static void tick(void *state) {
    Inspector *inspector = state;
    if (inspector->info && !task_is_running(inspector->subject.screen, &read_task)) {
        start_reading(inspector, false);
    }
}

static void draw_count(Rect *area, const char *label, gint64 count, Role role) {
    Rect line = rect_cut_top(area, 1);
    g_autofree char *text = text_count(count);
    draw_text(line, ROLE_MUTED, label);
    draw_text_right(line, count > 0 ? role : ROLE_MUTED, text);
}

/* The first readings are drawn wider, so that a young chart is more than a sliver. */
static void draw_history(Rect area, Role role, const DepthHistory *history) {
    size_t widen =
        CLAMP((size_t)MAX(area.width - AXIS_WIDTH, 0) / history->count, 1, WIDEST_READING);
    double columns[DEPTH_READINGS * WIDEST_READING];
    for (size_t i = 0; i < history->count * widen; i++) {
        columns[i] = history->depths[i / widen];
    }
    draw_chart(area, role, columns, history->count * widen);
}

static void draw_depth(const Inspector *inspector, Rect area) {
    const QueueInfo *info = inspector->info;
    const DepthHistory *history = &inspector->history;
    bool alarming = info->sources && *info->sources && info->visible > 0;
    Rect inside = rect_inset(draw_box(area, info->name, false), 1, 0);
    if (inspector->error) {
        draw_box_note(area, ROLE_WARNING, GLYPH_WARNING " out of date");
        draw_text(rect_cut_bottom(&inside, 1), ROLE_WARNING, inspector->error->message);
    } else if (alarming) {
        draw_box_note(area, ROLE_ERROR, GLYPH_WARNING " dead letters");
    }
    Rect counts = rect_cut_left(&inside, COUNTS_WIDTH);
    rect_cut_left(&inside, 3);
    draw_count(&counts, "Visible", info->visible, alarming ? ROLE_ERROR : ROLE_STRONG);
    draw_count(&counts, "In flight", info->in_flight, ROLE_TEXT);
    draw_count(&counts, "Delayed", info->delayed, ROLE_TEXT);
    rect_cut_top(&counts, 1);
    g_autofree char *trend = depth_trend(history);
    Role role = g_str_has_prefix(trend, "draining")  ? ROLE_GOOD
                : g_str_has_prefix(trend, "growing") ? ROLE_WARNING
                                                     : ROLE_MUTED;
    draw_wrapped(counts, role, trend);
    draw_history(inside, alarming ? ROLE_ERROR : ROLE_CHART, history);
}

static void draw(void *state, Rect area) {
    Inspector *inspector = state;
    if (inspector->info) {
        draw_depth(inspector, rect_cut_top(&area, CLAMP(area.height - 18, 8, 18)));
        viewer_draw(inspector->viewer, area, "Attributes", true);
        return;
    }
    Rect inside = draw_box(area, sqs_queue_name(inspector->queue), true);
    if (inspector->error) {
        draw_error(inside, inspector->error->message,
                   "Press Ctrl-R to try again, or Esc to go back.");
    } else {
        draw_loading(inside, "Reading the queue");
    }
}

static QueueInfo *current(void *state) {
    return ((Inspector *)state)->info;
}

static void leave(void *state) {
    screen_close(((Inspector *)state)->subject.screen);
}

static const Action actions[] = {
    QUEUE_ACTIONS,
    {"Ctrl-R", "refresh", "Read the attributes and tags again now.", .run = refresh},
    {0},
};

static bool input(void *state, const Input *event) {
    return viewer_input(((Inspector *)state)->viewer, event);
}

static void inspector_free(void *state) {
    Inspector *inspector = state;
    g_free(inspector->queue);
    queue_info_unref(inspector->info);
    g_clear_error(&inspector->error);
    viewer_free(inspector->viewer);
    g_free(inspector);
}

static const ScreenType inspector_screen = {
    .title = "Queue",
    .actions = actions,
    .draw = draw,
    .input = input,
    .resume = refresh,
    .free = inspector_free,
};

void queue_inspector_open(Session *session, const char *queue) {
    Inspector *inspector = g_new0(Inspector, 1);
    inspector->queue = g_strdup(queue);
    inspector->viewer = viewer_new();
    Screen *screen = screen_push(&inspector_screen, inspector, session);
    inspector->subject = (QueueSubject){screen, current, refresh, leave, NULL};
    screen_set_title(screen, "%s", sqs_queue_name(queue));
    screen_every(screen, REFRESH_MS, tick);
    refresh(inspector);
}
