#include "penstock/base/workers.h"

/* Threads are called one at a time: each, on taking a job, calls the next if more are waiting. Jobs
 * that block thus get a thread each, while a burst of short ones is spared a wake-up for each. */
struct Workers {
    GThreadPool *pool;
    GMutex lock;
    GCond room;
    GCond idle;
    GQueue waiting;
    int limit;
    int unfinished;
    int threads;
    int wanting_room; /* GLib makes a system call for a signal even when nobody waits */
    bool calling;     /* one of the threads has yet to arrive */
};

typedef struct {
    GList link;
    Job job;
    void *data;
} Assignment;

static void call_thread(Workers *workers) {
    if (workers->waiting.length > 0 && !workers->calling && workers->threads < workers->limit) {
        workers->calling = true;
        workers->threads++;
        g_thread_pool_push(workers->pool, workers, NULL);
    }
}

static void run_assignments(void *group, G_GNUC_UNUSED void *unused) {
    Workers *workers = group;
    g_mutex_lock(&workers->lock);
    workers->calling = false;
    while (workers->waiting.length > 0) {
        Assignment *assignment = g_queue_pop_head_link(&workers->waiting)->data;
        call_thread(workers);
        g_mutex_unlock(&workers->lock);
        assignment->job(assignment->data);
        g_free(assignment);

        g_mutex_lock(&workers->lock);
        if (workers->unfinished-- <= workers->limit && workers->wanting_room > 0) {
            g_cond_signal(&workers->room);
        }
        if (workers->unfinished == 0) {
            g_cond_broadcast(&workers->idle);
        }
    }
    workers->threads--;
    g_mutex_unlock(&workers->lock);
}

Workers *workers_new(int limit) {
    Workers *workers = g_new0(Workers, 1);
    workers->limit = limit;
    workers->pool = g_thread_pool_new(run_assignments, NULL, limit, FALSE, NULL);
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
    Assignment *assignment = g_new(Assignment, 1);
    *assignment = (Assignment){{.data = assignment}, job, data};
    g_mutex_lock(&workers->lock);
    while (wait_for_room && workers->unfinished >= workers->limit) {
        workers->wanting_room++;
        g_cond_wait(&workers->room, &workers->lock);
        workers->wanting_room--;
    }
    workers->unfinished++;
    g_queue_push_tail_link(&workers->waiting, &assignment->link);
    call_thread(workers);
    g_mutex_unlock(&workers->lock);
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
