#include "transfer_jobs.h"

#include "penstock/jobs/moving.h"

enum {
    REDRAW_MS = 200,
    MOST_NAMES = 5
};

typedef struct {
    Screen *screen;
    void (*ended)(void *state, const TransferJob *job);
    void *state;
} Watcher;

static GPtrArray *jobs;
static GSList *watchers;
static const TransferJob *awaited; /* started by the operator's last key */

static void job_free(void *data) {
    TransferJob *job = data;
    transfer_free(job->transfer);
    g_free(job->title);
    location_free(job->emptied);
    location_free(job->filled);
    g_clear_pointer(&job->renames, g_ptr_array_unref);
    g_clear_error(&job->error);
    g_free(job);
}

GPtrArray *transfer_jobs(void) {
    if (jobs == NULL) {
        jobs = g_ptr_array_new_with_free_func(job_free);
        ui_at_exit((GDestroyNotify)g_ptr_array_unref, jobs);
    }
    return jobs;
}

static bool any_is_running(void) {
    for (guint i = 0; i < transfer_jobs()->len; i++) {
        if (((const TransferJob *)jobs->pdata[i])->task) {
            return true;
        }
    }
    return false;
}

static void redraw(G_GNUC_UNUSED void *state) {
    ui_redraw();
}

/* Only while something runs, so that an idle screen uses no CPU. */
static void set_timers(void) {
    for (GSList *link = watchers; link; link = link->next) {
        Screen *screen = ((Watcher *)link->data)->screen;
        screen_stop_timer(screen, redraw);
        if (any_is_running()) {
            screen_every(screen, REDRAW_MS, redraw);
        }
    }
}

static void stop_watching(void *watcher) {
    watchers = g_slist_remove(watchers, watcher);
    g_free(watcher);
}

void transfer_jobs_watch(Screen *screen, void (*ended)(void *state, const TransferJob *job),
                         void *state) {
    Watcher *watcher = g_memdup2(&(Watcher){screen, ended, state}, sizeof *watcher);
    watchers = g_slist_prepend(watchers, watcher);
    screen_keep(screen, watcher, stop_watching);
    set_timers();
}

void transfer_jobs_look_away(void) {
    awaited = NULL;
}

static bool run(G_GNUC_UNUSED Task *task, void *data, GCancellable *cancellable, GError **error) {
    TransferJob *job = data;
    for (guint i = 0; job->renames && i < job->renames->len; i += 2) {
        const Location *source = job->renames->pdata[i];
        const Location *target = job->renames->pdata[i + 1];
        job->renamed += moving_rename_or_add(job->transfer, source, target, cancellable);
    }
    return transfer_run(job->transfer, cancellable, error);
}

static void ended(void *state, G_GNUC_UNUSED void *data, const GError *error) {
    TransferJob *job = state;
    job->task = NULL;
    job->cancelled = error_is_cancelled(error);
    job->error = error ? g_error_copy(error) : NULL;
    set_timers();
    bool watched = false;
    for (GSList *link = watchers; link; link = link->next) {
        const Watcher *watcher = link->data;
        watched |= watcher->screen == screen_top();
        if (watcher->ended) {
            watcher->ended(watcher->state, job);
        }
    }
    if (watched && job == awaited && transfer_job_has_question(job)) {
        transfer_job_ask(job);
        return;
    }
    Role role = ROLE_TEXT;
    g_autofree char *status = transfer_job_status(job, &role);
    ui_toast(role, "%s%s", status, role == ROLE_GOOD || watched ? "" : " (see :transfers)");
}

static Transfer *careful_transfer(TransferAction action) {
    return transfer_new(&(TransferOptions){.action = action,
                                           .overwrite = OVERWRITE_ASK,
                                           .remove_emptied_folders = true,
                                           .carry_empty_folders = true});
}

/* Takes `transfer` and `renames`, which may be NULL. */
static void start(Transfer *transfer, TransferAction action, const Location *emptied,
                  const Location *filled, GPtrArray *renames) {
    static const TaskType type = {.work = run, .done = ended};
    TransferJob *job = g_new(TransferJob, 1);
    *job = (TransferJob){.transfer = renames ? careful_transfer(action) : transfer,
                         .action = action,
                         .title = transfer_title(transfer),
                         .emptied = emptied ? location_copy(emptied) : NULL,
                         .filled = filled ? location_copy(filled) : NULL,
                         .renames = renames};
    if (renames) {
        transfer_free(transfer);
    }
    g_ptr_array_add(transfer_jobs(), job);
    job->task = task_start_background(job->title, &type, job, job);
    awaited = job;
    set_timers();
}

void transfer_job_start(Transfer *transfer, TransferAction action, const Location *emptied,
                        const Location *filled) {
    start(transfer, action, emptied, filled, NULL);
}

static GPtrArray *renames_for(TransferAction action, const Location *from, const Location *to) {
    return moving_may_rename(action, from, to) ? locations_new() : NULL;
}

/* The deepest folder that holds them all: found files may come from several. */
static Location *common_folder(const GPtrArray *sources) {
    g_autoptr(Location) parent = location_parent(sources->pdata[0]);
    size_t length = strlen(parent->path);
    for (guint i = 1; i < sources->len; i++) {
        const char *path = ((const Location *)sources->pdata[i])->path;
        while (length > 0 &&
               (parent->path[length - 1] != '/' || strncmp(path, parent->path, length) != 0)) {
            length--;
        }
    }
    g_autofree char *path = g_strndup(parent->path, length);
    return location_copy(&(Location){parent->session, parent->bucket, path, NULL});
}

void transfer_job_start_into(TransferAction action, const GPtrArray *sources,
                             const Location *folder) {
    Transfer *transfer = careful_transfer(action);
    GPtrArray *renames = renames_for(action, sources->pdata[0], folder);
    g_autoptr(Location) from = common_folder(sources);
    for (guint i = 0; i < sources->len; i++) {
        const Location *source = sources->pdata[i];
        const char *below = source->path + strlen(from->path);
        if (*below) {
            transfer_add_named(transfer, source, folder, below);
        } else {
            transfer_add_into(transfer, source, folder);
        }
        if (renames) {
            g_ptr_array_add(renames, location_copy(source));
            g_ptr_array_add(renames, location_child(folder, below));
        }
    }
    start(transfer, action, action == TRANSFER_COPY ? NULL : from, folder, renames);
}

void transfer_job_start_as(TransferAction action, const Location *source, const Location *target) {
    Transfer *transfer = careful_transfer(action);
    moving_add(transfer, source, target);
    GPtrArray *renames = renames_for(action, source, target);
    if (renames) {
        g_ptr_array_add(renames, location_copy(source));
        g_ptr_array_add(renames, location_copy(target));
    }
    start(transfer, action, action == TRANSFER_COPY ? NULL : source, target, renames);
}

void transfer_job_cancel(TransferJob *job) {
    job->cancelled = true;
    task_stop(job->task);
}

bool transfer_job_can_retry(const TransferJob *job) {
    return job->error && !job->retried;
}

void transfer_job_retry(TransferJob *job) {
    job->retried = true;
    transfer_job_start(transfer_new_retry(job->transfer), job->action, job->emptied, job->filled);
}

bool transfer_job_has_question(const TransferJob *job) {
    return job->task == NULL && !job->answered && transfer_progress(job->transfer).held > 0;
}

static void answer(void *state, int choice) {
    TransferJob *job = state;
    job->answered = true;
    job->overwritten = choice == 1;
    if (job->overwritten) {
        transfer_job_start(transfer_new_overwriting(job->transfer), job->action, job->emptied,
                           job->filled);
    } else {
        Role role = ROLE_TEXT;
        g_autofree char *status = transfer_job_status(job, &role);
        ui_toast(role, "%s", status);
    }
}

void transfer_job_ask(TransferJob *job) {
    static const MenuItem answers[] = {
        {.label = "Keep what is there", .key = "n"},
        {.label = "Overwrite", .key = "y"},
        {0},
    };
    gint64 held = transfer_progress(job->transfer).held;
    g_autofree char *count = text_plural(held, "file");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s already exist%s:\n", count, held == 1 ? "s" : "");
    g_auto(GStrv) names = transfer_held(job->transfer, MOST_NAMES);
    for (char **name = names; *name; name++) {
        g_autofree char *safe = text_escape(*name, -1);
        g_string_append_printf(text, "\n  %s", safe);
    }
    g_string_append(text, held > MOST_NAMES ? "\n  " GLYPH_MORE : "");
    dialog_menu("Overwrite?", text->str, answers, answer, job);
}
