/* A run, and the tickets that account for its items. */
#pragma once

#include "flow_state.h"
#include "message_state.h"

#include "penstock/base/workers.h"

struct Run {
    Flow *flow;
    RunOptions options;
    GHashTable *sessions; /* by name */
    Message *input;
    char *action;
    GCancellable *stop;
    GCancellable *abandon;
    Workers *lanes;
    Workers *pollers;
    int lane_limit;
    bool sends_wait;         /* a step that `posts` waits for each send after all */
    _Atomic gint64 diverted; /* failures that on_error has kept */

    GMutex lock;   /* for all below */
    GCond changed; /* pollers wait on this for room */
    GCond idle;    /* run_execute() waits on this for a stall or the end */
    Receipt receipt;
    GError *error;              /* what ended the run */
    GHashTable *groups;         /* a group at work -> GQueue of the tickets that wait in it */
    GHashTable *blocked_groups; /* in a bounded run, those that a failure has ended */
    int unsettled;
    gint64 unsettled_bytes;
    int queued;  /* items that wait for a lane */
    int running; /* items on a lane */
    int poller_count;
    int pollers_waiting;
    int polling;
    int reserved; /* items that the polls under way may still add, under a limit */
    gint64 last_poll_bytes;
    gint64 grouped_settled;
    int faults_in_a_row;
    bool exhausted;    /* the source has no more, or the limit is reached */
    bool awaits_group; /* the last poller waits for a group to settle, not for room */
    bool flush_due;    /* a step may hold something that it has not been told to finish */
};

struct Ticket {
    Run *run;
    Message *origin; /* as the source gave it; steps work on a view of it */
    char *label;
    char *group;
    void *handle;
    GPtrArray *gathered; /* of Pending, when the message was made from many instead */
    gint64 bytes;
    Progress resume;
    guint resume_cursor;
    gint64 seen;
    gint64 checkpoint_due; /* monotonic; 0 until the item has proved long */

    atomic_int holds;
    atomic_bool given_up;  /* its lane is to stop */
    atomic_bool passed;    /* something of it reached the end of the flow */
    atomic_bool rejected;  /* a filter dropped it, or a whole message made from it */
    atomic_bool taken;     /* ...but `otherwise` kept that */
    atomic_bool diverted;  /* it failed as a whole, and on_error kept it */
    atomic_bool collected; /* its rows went into one output, so they stand or fall together */

    GMutex lock; /* for all below */
    GCond confirmed;
    int unconfirmed;          /* sends, which a step that removes something waits for */
    int unconfirmed_on_error; /* those of them that on_error's steps made */
    GError *error;
    GArray *failed_records;
    gint64 first_failed;
    GSList *last_acts;
};

/* step.c */
void run_report(Run *run, const FlowEvent *event);

/* ticket.c. The new ticket has one hold, which its lane releases. */
Ticket *ticket_new(Run *run, const SourceItem *item);
void ticket_release(Ticket *ticket);
/* Takes `cause`. With `give_up`, nothing more of the item is processed. */
void ticket_fail(Ticket *ticket, RecordRange records, GError *cause, bool give_up);
/* Counts a record, and says whether an earlier run has delivered it. */
bool ticket_skips_record(Ticket *ticket, gint64 record);
/* False when something of the item has failed. */
bool ticket_wait_for_sends(const Travel *travel);

/* checkpoint.c. On the item's lane, between two of its records. */
void ticket_checkpoint(const Travel *travel);

/* lane.c */
void lane_run(Ticket *ticket, Step *from);
/* Takes `cause`. True when the item's other records may go on. `message` may be NULL. */
bool lane_handle_failure(Step *step, Ticket *ticket, Message *message, RecordRange records,
                         GError *cause);

/* schedule.c */
void schedule_until_done(Run *run);
void schedule_settled(Ticket *ticket, const Settlement *settlement);
void schedule_flush(Run *run);
/* Ends the run with `cause`, which it takes, unless it has an error already. */
void run_abort(Run *run, GError *cause);

/* Whether a failure lies in the item or the row itself, and so says nothing of the next. */
static inline bool is_own_fault(const GError *error) {
    return error_is(error, ERROR_INVALID) || error_is(error, ERROR_MISSING) ||
           error_is(error, ERROR_CONFLICT);
}
