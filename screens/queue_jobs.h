/* Asking for a queue job, and watching it run. */
#pragma once

#include "penstock/jobs/queue_job.h"
#include "penstock/tui/tui.h"

typedef struct {
    QueueJobKind kind;
    const char *queue;
    /* For a job on selected messages; otherwise NULL. See queue_job_select(). */
    Peek *peek;
    GPtrArray *messages;
    const char *condition;
    bool to_stepper;  /* QUEUE_DRAFT: open the stepper and not the wizard */
    const Json *flow; /* QUEUE_APPLY: an unsaved flow; or NULL to ask for a saved one */
} JobRequest;

/* Goes through the job's form, checks and question, then runs it or opens it as a flow. */
void job_ask(Screen *screen, const JobRequest *request);

/* Takes a prepared job, and runs it on a screen that ends with its receipt. */
void job_screen_open(QueueJob *job);
/* The same for a flow, which it takes. Of the plan's texts it copies only the title. */
void job_screen_open_flow(Flow *flow, const RunOptions *options, const QueueJobPlan *plan);
/* Off the UI thread, since the job may be the last to hold a peek's messages. */
void job_free_later(QueueJob *job);
