/* A group of threads, started on demand, that run blocking jobs. */
#pragma once

#include "penstock/base/error.h"

typedef struct Workers Workers;
typedef void (*Job)(void *data);

Workers *workers_new(int limit);
/* Waits for every job first. */
void workers_free(Workers *workers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workers, workers_free)

/* Runs `job` on a thread of the group, blocking while `limit` jobs are unfinished: that is the
 * back-pressure. A job must therefore not call this on its own group. */
void workers_run(Workers *workers, Job job, void *data);
/* Never blocks, so it suits a job that adds jobs. At most `limit` still run at once. */
void workers_queue(Workers *workers, Job job, void *data);
/* Returns once no job is running or queued. */
void workers_wait(Workers *workers);

/* Sleeps; false when cancelled first. */
bool sleep_unless_cancelled(gint64 milliseconds, GCancellable *cancellable, GError **error);

/* Makes `child` cancel whenever `parent` (which may be NULL) does, until the link is freed. */
typedef struct CancelLink CancelLink;
CancelLink *cancel_link_new(GCancellable *parent, GCancellable *child);
void cancel_link_free(CancelLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CancelLink, cancel_link_free)

/* Holds a mutex to the end of the enclosing block. */
#define HOLD_LOCK(mutex)                                                                           \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) G_PASTE(locker_, __LINE__) = g_mutex_locker_new(mutex)
