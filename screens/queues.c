/* The list of queues. Counts are fetched a slice at a time, the rows on screen first. */
#include "queue_actions.h"
#include "screens.h"

#include "penstock/service/queue_board.h"

enum {
    TICK_MS = 1000,
    LISTING_MS = 30000
};

enum {
    NAME,
    VISIBLE,
    IN_FLIGHT,
    DELAYED,
    TREND,
    LINK
};

typedef struct {
    QueueSubject subject;
    Table *table;
    QueueBoard *board;
} Queues;

static const Column columns[] = {
    [NAME] = {"Queue", 16, .flex = 2},
    [VISIBLE] = {"Visible", 9, .right = true},
    [IN_FLIGHT] = {"In flight", 9, .right = true},
    [DELAYED] = {"Delayed", 7, .right = true, .drop = 1},
    [TREND] = {"Depth", 8, .flex = 1, .drop = 2, .right = true, .unsorted = true},
    [LINK] = {"Dead letters", 14, .flex = 2},
    {0},
};

static gint64 count_in(const QueueInfo *info, int column) {
    if (info->attributes == NULL) {
        return -1;
    }
    return column == VISIBLE     ? info->visible
           : column == IN_FLIGHT ? info->in_flight
                                 : info->delayed;
}

static Role link_cell(const BoardRow *row, GString *out) {
    if (row->info->error) {
        g_string_append(out, error_is(row->info->error, ERROR_DENIED) ? "(may not be read)"
                                                                      : "(cannot be read)");
        return ROLE_WARNING;
    }
    if (row->source_count > 0) {
        g_string_append_printf(out, "← %s", row->source->info->name);
        if (row->source_count > 1) {
            g_string_append_printf(out, " +%d", row->source_count - 1);
        }
        return board_row_is_alarming(row) ? ROLE_ERROR : ROLE_MUTED;
    }
    if (row->info->dead_letter_arn) {
        g_string_append_printf(out, GLYPH_ARROW " %s", sqs_queue_name(row->info->dead_letter_arn));
    }
    return row->dead_letters && board_row_is_alarming(row->dead_letters) ? ROLE_WARNING
                                                                         : ROLE_MUTED;
}

static Role cell(void *state, size_t index, int column, GString *out) {
    const BoardRow *row = board_row(((Queues *)state)->board, index);
    bool alarming = board_row_is_alarming(row);
    if (column == NAME) {
        g_string_append_printf(out, "%s%s", row->info->name, alarming ? " " GLYPH_WARNING : "");
        return alarming ? ROLE_ERROR : ROLE_TEXT;
    }
    if (column == LINK || column == TREND) {
        return column == LINK ? link_cell(row, out) : ROLE_MUTED;
    }
    gint64 count = count_in(row->info, column);
    g_autofree char *text =
        count < 0 ? g_strdup(row->info->error ? "?" : GLYPH_DOT) : text_count(count);
    g_string_append(out, text);
    if (count <= 0 || column != VISIBLE) {
        return count <= 0 ? ROLE_MUTED : ROLE_TEXT;
    }
    return alarming ? ROLE_ERROR : ROLE_STRONG;
}

static void key(void *state, size_t index, GString *out) {
    g_string_append(out, board_row(((Queues *)state)->board, index)->info->name);
}

static int compare(void *state, size_t left, size_t right, int column) {
    const BoardRow *one = board_row(((Queues *)state)->board, left);
    const BoardRow *other = board_row(((Queues *)state)->board, right);
    if (column == NAME) {
        return strcmp(one->info->name, other->info->name);
    }
    gint64 order = column == LINK ? count_in(other->info, VISIBLE) * (other->source_count > 0) -
                                        count_in(one->info, VISIBLE) * (one->source_count > 0)
                                  : count_in(one->info, column) - count_in(other->info, column);
    return (order > 0) - (order < 0);
}

static bool draw_cell(void *state, size_t index, int column, Rect area) {
    const BoardRow *row = board_row(((Queues *)state)->board, index);
    if (column == TREND) {
        draw_sparkline(area, board_row_is_alarming(row) ? ROLE_ERROR : ROLE_CHART,
                       row->history.depths, row->history.count);
    }
    return column == TREND;
}

static const TableType table_type = {
    .columns = columns,
    .cell = cell,
    .key = key,
    .searched = key,
    .compare = compare,
    .draw_cell = draw_cell,
    .noun = "queue",
    .advice = "Press n to create one, or check the connection's region.",
};

/* A listing fills `urls`; a survey reads them and fills `infos`. */
typedef struct {
    Session *session;
    GStrv urls;
    GPtrArray *infos;
} Fetch;

static void fetch_free(void *data) {
    Fetch *fetch = data;
    session_unref(fetch->session);
    g_strfreev(fetch->urls);
    g_clear_pointer(&fetch->infos, g_ptr_array_unref);
    g_free(fetch);
}

static void start_fetch(Queues *queues, const TaskType *type, GStrv urls) {
    Fetch fetch = {session_ref(screen_session(queues->subject.screen)), urls, NULL};
    task_start(queues->subject.screen, type, g_memdup2(&fetch, sizeof fetch));
}

static void survey_due(void *state);

/* A function has one timer, and that of survey_due() is the regular one. */
static void survey_next(void *state) {
    survey_due(state);
}

static bool survey(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable,
                   G_GNUC_UNUSED GError **error) {
    Fetch *fetch = data;
    fetch->infos = queue_survey(fetch->session, (const char *const *)fetch->urls, cancellable);
    return true;
}

static void surveyed(void *state, void *data, G_GNUC_UNUSED const GError *error) {
    Queues *queues = state;
    board_update(queues->board, ((Fetch *)data)->infos, g_get_monotonic_time() / 1000);
    table_reload(queues->table, board_count(queues->board));
    screen_after(queues->subject.screen, 1, survey_next);
}

static const TaskType survey_task = {.work = survey, .done = surveyed, .free = fetch_free};

static void survey_due(void *state) {
    Queues *queues = state;
    if (task_is_running(queues->subject.screen, &survey_task) ||
        !screen_is_visible(queues->subject.screen)) {
        return;
    }
    size_t first = 0;
    size_t end = 0;
    table_visible_range(queues->table, &first, &end);
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t position = first; position < MIN(end, table_shown_count(queues->table));
         position++) {
        size_t row = table_shown_row(queues->table, position);
        g_array_append_val(watched, row);
    }
    GStrv urls = board_due(queues->board, watched, g_get_monotonic_time() / 1000);
    if (urls) {
        start_fetch(queues, &survey_task, urls);
    }
}

static bool list(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    Fetch *fetch = data;
    fetch->urls = queue_list(fetch->session, NULL, cancellable, error);
    return fetch->urls != NULL;
}

static void listed(void *state, void *data, const GError *error) {
    Queues *queues = state;
    if (error) {
        table_set_error(queues->table, error,
                        error_is(error, ERROR_DENIED)
                            ? "Press o to open a queue by its name or URL."
                            : "Press Ctrl-R to try again.");
        return;
    }
    board_set_queues(queues->board, (const char *const *)((Fetch *)data)->urls);
    table_reload(queues->table, board_count(queues->board));
    screen_after(queues->subject.screen, 1, survey_next);
}

static const TaskType list_task = {.work = list, .done = listed, .free = fetch_free};

static void list_again(void *state) {
    Queues *queues = state;
    if (!task_is_running(queues->subject.screen, &list_task)) {
        start_fetch(queues, &list_task, NULL);
    }
}

static void refresh(void *state) {
    Queues *queues = state;
    board_expire(queues->board);
    start_fetch(queues, &list_task, NULL);
}

static QueueInfo *selected(void *state) {
    const Queues *queues = state;
    gssize index = table_selected(queues->table);
    return index < 0 ? NULL : board_row(queues->board, (size_t)index)->info;
}

static void inspect_named(void *state, const char *queue) {
    if (*queue) {
        queue_inspector_open(screen_session(((Queues *)state)->subject.screen), queue);
    }
}

static void inspect(void *state) {
    inspect_named(state, selected(state)->url);
}

static void ask_for_queue(void *state) {
    const Connection *connection =
        session_connection(screen_session(((Queues *)state)->subject.screen));
    dialog_prompt(&(Prompt){.title = "Open a queue",
                            .text = "Its name, URL or ARN.",
                            .initial = connection->queue,
                            .entered = inspect_named,
                            .state = state});
}

static const Action actions[] = {
    {"Enter", "inspect", "Show the queue's depth and attributes, without receiving.", inspect,
     .disabled = queue_action_needs_queue},
    QUEUE_ACTIONS,
    {"n", "new", "Create a queue.", queue_action_create, .writes = true},
    {"o", "open", "Open a queue by its name, URL or ARN.", .run = ask_for_queue},
    {"Ctrl-R", "refresh", "Read the list and the counts again now.", .run = refresh},
    {0},
};

static void draw(void *state, Rect area) {
    Queues *queues = state;
    g_autofree char *alarm = board_alarm(queues->board);
    if (alarm) {
        draw_textf(rect_inset(rect_cut_bottom(&area, 1), 1, 0), ROLE_ERROR, GLYPH_WARNING " %s",
                   alarm);
    }
    table_draw(queues->table, area, "Queues", true);
}

static bool input(void *state, const Input *event) {
    return table_input(((Queues *)state)->table, event);
}

static void queues_free(void *state) {
    Queues *queues = state;
    table_free(queues->table);
    board_free(queues->board);
    g_free(queues);
}

static const ScreenType queues_screen = {
    .title = "Queues",
    .actions = actions,
    .draw = draw,
    .input = input,
    .resume = refresh,
    .free = queues_free,
};

void queues_open(Session *session) {
    Queues *queues = g_new0(Queues, 1);
    queues->board = board_new();
    queues->table = table_new(&table_type, queues);
    queues->subject = (QueueSubject){screen_push(&queues_screen, queues, session), selected,
                                     refresh, refresh, queues->table};
    table_set_loading(queues->table, true);
    screen_every(queues->subject.screen, TICK_MS, survey_due);
    screen_every(queues->subject.screen, LISTING_MS, list_again);
    refresh(queues);
}
