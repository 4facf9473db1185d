/* The background transfers, with the details and failures of the selected one below them. */
#include "screens.h"
#include "transfer_jobs.h"

enum {
    MOST_FAILURES = 10000,
    DETAILS_HEIGHT = 10,
    LABEL_WIDTH = 8
};

enum {
    TITLE,
    PROGRESS,
    STATUS
};

typedef struct {
    Table *table;
    size_t count;
} Transfers;

static const Column columns[] = {
    [TITLE] = {"Transfer", 22, .flex = 3},
    [PROGRESS] = {"Progress", 14, .flex = 1},
    [STATUS] = {"Status", 35, .flex = 2},
    {0},
};

/* The newest comes first. */
static TransferJob *job_at(size_t row) {
    return transfer_jobs()->pdata[transfer_jobs()->len - 1 - row];
}

static Role cell(G_GNUC_UNUSED void *state, size_t row, int column, GString *out) {
    Role role = ROLE_TEXT;
    g_autofree char *status = column == STATUS ? transfer_job_status(job_at(row), &role) : NULL;
    g_string_append(out, status ? status : job_at(row)->title);
    return role;
}

static void key(G_GNUC_UNUSED void *state, size_t row, GString *out) {
    g_string_append_printf(out, "%p", (void *)job_at(row));
}

static bool draw_cell(G_GNUC_UNUSED void *state, size_t row, int column, Rect area) {
    if (column == PROGRESS) {
        transfer_job_draw_bar(job_at(row), area);
    }
    return column == PROGRESS;
}

static const TableType job_table = {
    .columns = columns,
    .cell = cell,
    .key = key,
    .draw_cell = draw_cell,
    .noun = "transfer",
    .advice = "In the bucket browser (:buckets), c copies and m moves.",
    .fixed = true,
};

/* A job that is started from here, by a retry or an answer, becomes the selected one. */
static void catch_up(Transfers *transfers) {
    if (transfers->count != transfer_jobs()->len) {
        transfers->count = transfer_jobs()->len;
        table_reset(transfers->table);
        table_reload(transfers->table, transfers->count);
    }
}

static TransferJob *selected(Transfers *transfers) {
    catch_up(transfers);
    gssize row = table_selected(transfers->table);
    return row < 0 ? NULL : job_at((size_t)row);
}

static Viewer *failures_of(const TransferJob *job, size_t limit) {
    Viewer *viewer = viewer_new();
    g_autoptr(Pairs) failures = transfer_failures(job->transfer, limit);
    PAIRS_FOR_EACH (failure, failures) {
        g_autofree char *source = text_escape(failure->name, -1);
        g_autofree char *reason = text_escape(failure->value, -1);
        viewer_addf(viewer, ROLE_ERROR, GLYPH_BAD " %s: ", source);
        viewer_addf(viewer, ROLE_TEXT, "%s\n", reason);
    }
    return viewer;
}

static void draw_details(const TransferJob *job, Rect area) {
    Rect inside = rect_inset(draw_box(area, job->title, false), 1, 0);
    TransferProgress progress = transfer_progress(job->transfer);
    Role role = ROLE_TEXT;
    g_autofree char *status = transfer_job_status(job, &role);
    rect_cut_top(&inside, draw_wrapped(inside, role, status));
    g_autofree char *done = text_size((guint64)progress.bytes_done);
    g_autofree char *all = text_size((guint64)progress.bytes);
    g_autofree char *rate = text_size((guint64)progress.bytes_per_second);
    g_autofree char *time = text_duration(progress.elapsed_ms);
    g_autofree char *data = g_strdup_printf("%s of %s, at %s/s", done, all, rate);
    if (progress.bytes > 0) {
        draw_labelled(&inside, LABEL_WIDTH, "Data", ROLE_TEXT, data);
    }
    draw_labelled(&inside, LABEL_WIDTH, "Time", ROLE_TEXT, time);
    Viewer *failures = failures_of(job, DETAILS_HEIGHT);
    viewer_draw(failures, inside, NULL, false);
    viewer_free(failures);
}

static void draw(void *state, Rect area) {
    Transfers *transfers = state;
    const TransferJob *job = selected(transfers);
    if (job) {
        draw_details(job, rect_cut_bottom(&area, MIN(DETAILS_HEIGHT, area.height / 2)));
    }
    table_draw(transfers->table, area, "Transfers", true);
}

static bool input(void *state, const Input *event) {
    transfer_jobs_look_away();
    catch_up(state);
    return table_input(((Transfers *)state)->table, event);
}

static void cancel(void *state) {
    transfer_job_cancel(selected(state));
}

static void retry(void *state) {
    transfer_job_retry(selected(state));
}

static void ask(void *state) {
    transfer_job_ask(selected(state));
}

static void show_failures(void *state) {
    dialog_view("Failures", failures_of(selected(state), MOST_FAILURES));
}

static void clear_ended(G_GNUC_UNUSED void *state) {
    GPtrArray *jobs = transfer_jobs();
    for (guint i = jobs->len; i-- > 0;) {
        if (((const TransferJob *)jobs->pdata[i])->task == NULL) {
            g_ptr_array_remove_index(jobs, i);
        }
    }
}

static bool has_question(void *state) {
    return selected(state) && transfer_job_has_question(selected(state));
}

static bool has_failures(void *state) {
    return selected(state) && transfer_progress(selected(state)->transfer).failed > 0;
}

static const char *needs_running(void *state) {
    return selected(state) && selected(state)->task ? NULL : "no running transfer is selected";
}

static const char *needs_leftovers(void *state) {
    return selected(state) && transfer_job_can_retry(selected(state))
               ? NULL
               : "it is for a transfer that failed or was cancelled";
}

static const Action actions[] = {
    {"o Enter", "overwrite?", "Decide about the files that exist already.", ask,
     .shown = has_question},
    {"f Enter", "failures", "List each file that failed, and why.", show_failures,
     .shown = has_failures},
    {"x", "cancel", "Stop it. What has arrived stays; no partial file does.", cancel,
     .disabled = needs_running},
    {"r", "retry", "Try again what failed or was not reached.", retry, .disabled = needs_leftovers},
    {"C", "clear", "Take the transfers that have ended off the list.", .run = clear_ended},
    {0},
};

static void transfers_free(void *state) {
    table_free(((Transfers *)state)->table);
    g_free(state);
}

static const ScreenType transfers_screen = {
    .title = "Transfers", .actions = actions, .draw = draw, .input = input, .free = transfers_free};

void transfers_open(void) {
    Transfers *transfers = g_new0(Transfers, 1);
    transfers->table = table_new(&job_table, transfers);
    transfer_jobs_watch(screen_push(&transfers_screen, transfers, NULL), NULL, NULL);
}
