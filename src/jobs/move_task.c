/* A redrive that SQS carries out itself. */
#include "penstock/aws/sqs_admin.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/audit_outcome.h"
#include "queue_job_state.h"

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 2000
};

/* Looks at the task until it ends. Its calls ignore `stop`, which has to reach SQS. */
static gint64 follow(AwsClient *client, const char *arn, void (*progress)(gint64 moved, void *data),
                     void *data, GCancellable *stop, GError **error) {
    for (gint64 pause = FIRST_PAUSE_MS;; pause = MIN(2 * pause, LONGEST_PAUSE_MS)) {
        bool stopping = !sleep_unless_cancelled(pause, stop, NULL);
        g_autoptr(Pairs) task = sqs_latest_move_task(client, arn, NULL, error);
        if (task == NULL) {
            fail_within(error, "the move task has started, but cannot be followed");
            return -1;
        }
        const char *status = pairs_get(task, "Status");
        gint64 moved = pairs_get_integer(task, "ApproximateNumberOfMessagesMoved", 0);
        g_autofree char *count = text_plural(moved, "message");
        if (text_equal(status, "COMPLETED")) {
            return moved;
        }
        if (!text_equal(status, "RUNNING")) {
            const char *reason = pairs_get(task, "FailureReason");
            fail(error, ERROR_FAILED, "the move task ended after about %s: %s", count,
                 reason ? reason : "it was cancelled");
            return -1;
        }
        if (stopping) {
            if (sqs_cancel_move_task(client, arn, pairs_get(task, "TaskHandle"), NULL, error)) {
                fail(error, ERROR_FAILED, "the move task was cancelled after about %s", count);
            }
            return -1;
        }
        if (progress) {
            progress(moved, data);
        }
    }
}

gint64 queue_job_run_task(QueueJob *job, void (*progress)(gint64 moved, void *data), void *data,
                          GCancellable *stop, GError **error) {
    AwsClient *client = session_client(job->session);
    const char *arn = job->info->arn;
    GError *outcome = NULL;
    gint64 moved = -1;
    if (*arn == '\0') {
        fail(&outcome, ERROR_DENIED, "a move task needs sqs:GetQueueAttributes on %s",
             job->info->name);
    } else if (sqs_start_move_task(client, arn, NULL, (gint64)job->settings.rate, stop, &outcome)) {
        moved = follow(client, arn, progress, data, stop, &outcome);
    }
    audit_outcome(job->session, job->action, job->info->url, outcome, error);
    return moved;
}
