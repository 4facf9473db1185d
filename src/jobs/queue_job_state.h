#pragma once

#include "penstock/jobs/queue_job.h"

/* A source that yields the selected messages of a peek. Its steps find it through step_type(). */
typedef struct {
    StepType type;
    Peek *peek;
    GPtrArray *messages;
    Session *session; /* borrowed */
    bool fifo;
} HeldSource;

extern const StepType held_source_type;

struct QueueJob {
    QueueJobKind kind;
    QueueJobSettings settings;
    Session *session;
    char *queue;
    HeldSource held; /* `peek` is NULL for a job on the whole queue */
    char *described; /* the condition that stands for the selected messages */

    /* From preparing. */
    QueueInfo *info;  /* without attributes where they may not be read */
    char *origin;     /* redrive: the only queue whose dead letters come here; or NULL */
    bool has_sources; /* redrive: it is known to be a dead-letter queue */
    Json *applied;    /* apply: the saved flow */
    GHashTable *sessions;
    QueueJobPlan plan;
    char *action;
    GPtrArray *types;
};

/* Whether the job takes the messages that it handles out of their queue. */
bool queue_job_removes(const QueueJob *job);
