/* An operator's jobs on a queue's messages. Each is a flow built in memory: make the job, prepare
 * it, put its question if it has one, then run its flow with its options. */
#pragma once

#include "penstock/flow/run.h"
#include "penstock/service/peek.h"

typedef enum {
    QUEUE_MOVE,
    QUEUE_COPY,
    QUEUE_REDRIVE, /* back to the queue that each message died in */
    QUEUE_EXPORT,
    QUEUE_IMPORT,
    QUEUE_DISCARD,
    QUEUE_APPLY, /* the steps of a saved flow; only on selected messages */
    QUEUE_DRAFT, /* only as a flow: a redrive of dead letters, and otherwise a log */
} QueueJobKind;

typedef struct {
    char *to;
    char *to_connection;
    char *file;
    char *where;
    char *group;
    double rate;
    gint64 limit;
    bool remove;
    bool append;
    bool move_task;
    bool reset;
    bool as_flow; /* for the caller, which then takes queue_job_document() and runs nothing */
} QueueJobSettings;

/* Where a job has a destination queue or a file, that is the first field. */
extern const Field queue_move_fields[]; /* also for a copy */
extern const Field queue_redrive_fields[];
extern const Field queue_export_fields[];
extern const Field queue_import_fields[];
extern const Field queue_discard_fields[];
extern const Field queue_apply_fields[];

typedef struct {
    const char *name; /* "move" */
    const Field *fields;
    const char *delivered_means;
} QueueJobType;

extern const QueueJobType queue_job_types[]; /* by QueueJobKind */

typedef struct QueueJob QueueJob;

/* `values` are those of the kind's fields. Blocks on nothing. */
QueueJob *queue_job_new(QueueJobKind kind, Session *session, const char *queue, const Pairs *values,
                        GError **error);
/* After its Run has been freed. */
void queue_job_free(QueueJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueueJob, queue_job_free)

/* Makes the job work on these messages of `peek`, and receive nothing itself. In
 * queue_job_document(), `condition` (or NULL) stands for them if it picks exactly these. */
void queue_job_select(QueueJob *job, Peek *peek, GPtrArray *messages, const char *condition);

/* QUEUE_APPLY: uses a copy of this flow in place of a file. */
void queue_job_set_flow(QueueJob *job, const Json *document);

/* Finds the queues, checks the file, and refuses what cannot be right. Changes nothing. */
bool queue_job_prepare(QueueJob *job, GCancellable *cancellable, GError **error);

typedef struct {
    char *title;                 /* "Move from orders-dlq to orders" */
    char *notice;                /* to show before it runs; or NULL */
    char *question;              /* to be answered with yes before it runs; or NULL */
    const char *file;            /* that it reads or writes; or NULL */
    const char *delivered_means; /* "sent, then deleted from the source" */
    gint64 expected;             /* about how many messages it will meet; 0 when unknown */
    bool move_task; /* SQS does the work: use queue_job_run_task() instead of the flow */
} QueueJobPlan;

/* The rest need a prepared job. */
const QueueJobPlan *queue_job_plan(const QueueJob *job);
/* For running now, once. An export's file is created here. */
Flow *queue_job_flow(QueueJob *job, GError **error);
/* All but the observer. They borrow from the job. */
RunOptions queue_job_options(const QueueJob *job);
/* The same work as an ordinary flow, for the wizard or a file. It polls the queue, and knows
 * selected messages by a condition. */
Json *queue_job_document(const QueueJob *job);

/* Starts SQS's move task and follows it to its end, calling `progress` (optional) with the number
 * moved so far. `stop` cancels the task. Returns the number moved, or -1. */
gint64 queue_job_run_task(QueueJob *job, void (*progress)(gint64 moved, void *data), void *data,
                          GCancellable *stop, GError **error);
