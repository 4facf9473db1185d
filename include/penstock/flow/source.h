/* The start of a flow. The engine polls it, and tells it how each item ended. */
#pragma once

#include "penstock/flow/message.h"

typedef struct Step Step;

/* Which records of an item need not be sent again: those up to `seen`, but for `failed`. */
typedef struct {
    gint64 first;
    gint64 last;
} RecordRange;

typedef struct {
    gint64 seen;
    GArray *failed; /* of RecordRange; may be NULL */
} Progress;

typedef struct {
    Message *message;  /* the engine takes it */
    const char *id;    /* the same when the same item comes again; exchangeId is made from it */
    const char *label; /* for people: a message id, s3://bucket/key, a path */
    const char *group; /* items of one group run one after another; or NULL */
    void *handle;      /* the source's own, given back to settle() */
    Progress resume;   /* from an earlier settlement; zero for none. Copied, like the strings */
} SourceItem;

typedef enum {
    OUTCOME_DELIVERED,
    OUTCOME_FILTERED,
    OUTCOME_FAILED,
    OUTCOME_RELEASED, /* not tried or not finished: the run ended, or its group was blocked */
} ItemOutcome;

typedef struct {
    ItemOutcome outcome;
    /* Destinations have confirmed all of it, so it may be deleted or remembered: it was delivered,
     * or a filter's `otherwise` steps took it. Never so in a rehearsal. */
    bool safe_to_remove;
    const GError *error; /* when it failed */
    Progress progress;   /* when it failed or was released */
} Settlement;

typedef enum {
    POLL_MORE,  /* poll again at once */
    POLL_BUSY,  /* ...and there is a backlog, so more pollers would help */
    POLL_EMPTY, /* nothing new for now: a bounded run ends, once what is under way has settled */
    POLL_ENDED, /* there will never be more */
    POLL_FAILED,
} PollResult;

typedef struct Poll Poll;

/* How many items this poll may add without overshooting a limit. At least 1. */
int poll_wanted(const Poll *poll);
/* Cancelled when the run stops receiving. */
GCancellable *poll_cancellable(const Poll *poll);
/* Every item that is added is settled, once. They start when poll() returns. */
void poll_add(Poll *poll, const SourceItem *item);
/* How long an endless run waits after POLL_EMPTY. */
void poll_set_pause(Poll *poll, gint64 milliseconds);

typedef struct {
    int lanes;      /* items at work at once, unless the flow's concurrency says otherwise */
    int pollers;    /* most poll() calls at once; 0 means 1 */
    bool in_memory; /* its items arrive whole, so reading one never waits */
    bool finite;    /* it ends by itself, so every run of it is bounded */
    /* Blocks as long as it likes. An error that may pass is ridden out. */
    PollResult (*poll)(Step *step, Poll *poll, GError **error);
    /* Optional. On any thread, so it should not block for long. */
    void (*settle)(Step *step, void *handle, const Settlement *settlement);
    /* Optional. Now and then during a long item, on its lane: these records are confirmed. */
    void (*checkpoint)(Step *step, void *handle, const Progress *progress);
    /* Optional. Everything is settled: finish deletes, release holds, add to the receipt. */
    void (*finish)(Step *step);
} SourceType;

/* Whether the run ends when the source is empty: --drain, a move, a finite source. */
bool step_is_bounded(const Step *step);
/* Whether remembered progress is to be forgotten first: --reset. */
bool step_resets(const Step *step);
/* Whether the operator has accepted the cost of receiving, which a read-only connection needs. */
bool step_receive_confirmed(const Step *step);
/* Stops receiving, and ends the run with `cause`, which it takes. From any thread. */
void step_end_run(Step *step, GError *cause);
/* Adds a remark to the receipt. `unfinished` makes the run count as failed. */
void step_remark(Step *step, bool unfinished, const char *format, ...) G_GNUC_PRINTF(3, 4);
