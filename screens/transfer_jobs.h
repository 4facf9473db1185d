/* The transfers that the screens have started. They run on whichever screen is open. */
#pragma once

#include "places.h"

#include "penstock/service/transfer.h"
#include "penstock/tui/tui.h"

typedef struct {
    Transfer *transfer;
    TransferAction action;
    char *title;
    /* The folders that it takes from and adds to; either may be NULL. */
    Location *emptied;
    Location *filled;
    /* For a move within this machine: sources and their targets in turn. What cannot simply be
     * renamed is left to the transfer. */
    GPtrArray *renames;
    gint64 renamed; /* not to be read until it has ended */
    Task *task;     /* NULL once it has ended */
    GError *error;  /* why it fell short */
    bool cancelled;
    bool retried;
    bool answered;    /* the question about overwriting */
    bool overwritten; /* and this was the answer */
} TransferJob;

/* Of TransferJob, the oldest first. */
GPtrArray *transfer_jobs(void);

/* Takes the transfer. */
void transfer_job_start(Transfer *transfer, TransferAction action, const Location *emptied,
                        const Location *filled);
/* These two overwrite nothing without asking. `sources` holds Locations; a delete has no folder. */
void transfer_job_start_into(TransferAction action, const GPtrArray *sources,
                             const Location *folder);
void transfer_job_start_as(TransferAction action, const Location *source, const Location *target);

void transfer_job_cancel(TransferJob *job);
bool transfer_job_can_retry(const TransferJob *job);
void transfer_job_retry(TransferJob *job);
/* Whether it has held files back, and nobody has said what to do about them. */
bool transfer_job_has_question(const TransferJob *job);
void transfer_job_ask(TransferJob *job);

/* A few words on how it is going or how it went. */
char *transfer_job_status(const TransferJob *job, Role *role);
void transfer_job_draw_bar(const TransferJob *job, Rect area);

/* Keeps the screen's progress moving, lets a job that it starts put its question there, and calls
 * `ended` (or NULL) for each job that ends while the screen is open. */
void transfer_jobs_watch(Screen *screen, void (*ended)(void *state, const TransferJob *job),
                         void *state);
/* For a watching screen's input. Once the operator has moved on, a question must not pop up and be
 * answered by a key that was meant for something else: it waits on the transfers screen. */
void transfer_jobs_look_away(void);
/* Cuts a line for the running jobs, or for one that needs attention, off the bottom of `area`. */
void transfer_jobs_draw_strip(Rect *area);

/* Asks for the destination, offering `folder`, then starts the job and calls `started` (or NULL).
 * Takes `sources`. */
void transfer_ask_where(TransferAction action, GPtrArray *sources, const Location *folder,
                        Handler started, void *state);
