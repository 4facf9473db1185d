#include "penstock/base/workers.h"

struct Workers {
    GThreadPool *pool;
    GMutex lock;
    GCond room;
    GCond idle;
    int limit;
    int unfinished;
};

typedef struct {
    Job job;
    void *data;
} Assignment;

static void run_assignment(void *item, void *group) {
    g_autofree Assignment *assignment = item;
    Workers *workers = group;
    assignment->job(assignment->data);

    HOLD_LOCK(&workers->lock);
    workers->unfinished--;
    g_cond_signal(&workers->room);
    if (workers->unfinished == 0) {
        g_cond_broadcast(&workers->idle);
    }
}

Workers *workers_new(int limit) {
    Workers *workers = g_new0(Workers, 1);
    workers->limit = limit;
    workers->pool = g_thread_pool_new(run_assignment, workers, limit, FALSE, NULL);
    return workers;
}

void workers_free(Workers *workers) {
    if (workers == NULL) {
        return;
    }
    workers_wait(workers);
    g_thread_pool_free(workers->pool, FALSE, TRUE);
    g_free(workers);
}

static void submit(Workers *workers, Job job, void *data, bool wait_for_room) {
    g_mutex_lock(&workers->lock);
    while (wait_for_room && workers->unfinished >= workers->limit) {
        g_cond_wait(&workers->room, &workers->lock);
    }
    workers->unfinished++;
    g_mutex_unlock(&workers->lock);

    Assignment *assignment = g_new(Assignment, 1);
    *assignment = (Assignment){job, data};
    g_thread_pool_push(workers->pool, assignment, NULL);
}

void workers_run(Workers *workers, Job job, void *data) {
    submit(workers, job, data, true);
}

void workers_queue(Workers *workers, Job job, void *data) {
    submit(workers, job, data, false);
}

void workers_wait(Workers *workers) {
    HOLD_LOCK(&workers->lock);
    while (workers->unfinished > 0) {
        g_cond_wait(&workers->idle, &workers->lock);
    }
}

bool sleep_unless_cancelled(gint64 milliseconds, GCancellable *cancellable, GError **error) {
    gint64 end = g_get_monotonic_time() + MIN(milliseconds, G_MAXINT64 / 2000) * 1000;
    GPollFD watched = {0};
    bool watching = g_cancellable_make_pollfd(cancellable, &watched);
    gint64 left = 0;
    while (!g_cancellable_is_cancelled(cancellable) && (left = end - g_get_monotonic_time()) > 0) {
        g_poll(&watched, watching, (int)MIN((left + 999) / 1000, G_MAXINT));
    }
    if (watching) {
        g_cancellable_release_fd(cancellable);
    }
    return !g_cancellable_set_error_if_cancelled(cancellable, error);
}

struct CancelLink {
    GCancellable *parent;
    gulong handler;
};

static void cancel_child(G_GNUC_UNUSED GCancellable *parent, void *child) {
    g_cancellable_cancel(child);
}

CancelLink *cancel_link_new(GCancellable *parent, GCancellable *child) {
    CancelLink *link = g_new0(CancelLink, 1);
    if (parent) {
        link->parent = g_object_ref(parent);
        link->handler = g_cancellable_connect(parent, G_CALLBACK(cancel_child), g_object_ref(child),
                                              g_object_unref);
    }
    return link;
}

void cancel_link_free(CancelLink *link) {
    if (link && link->parent) {
        g_cancellable_disconnect(link->parent, link->handler);
        g_object_unref(link->parent);
    }
    g_free(link);
}
