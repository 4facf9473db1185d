/* Running a flow, at full speed or stepped: stepping is an observer that does not return until the
 * operator says so. */
#pragma once

#include "penstock/flow/flow.h"

typedef enum {
    EVENT_LOG,     /* text */
    EVENT_WARNING, /* text */
    EVENT_FAILED,  /* message (as the step got it; may be NULL), error, and text naming the item */
    EVENT_EFFECT,  /* text (the action), target, details */
    /* The rest come only with `trace`, on the lane. */
    EVENT_ENTER,    /* message, about to go into the step; the observer may change it */
    EVENT_EMIT,     /* message, coming out of the step (or the source) */
    EVENT_REJECTED, /* message */
    EVENT_SETTLED,  /* settlement, and text naming the item; on any thread */
} FlowEventKind;

/* Borrowed for the length of the call, which may come on any thread. */
typedef struct {
    FlowEventKind kind;
    Step *step;
    Message *message;
    const Message *origin; /* with a message or a failure: its item, as the source gave it */
    const char *text;
    const char *target;
    const Json *details;
    const GError *error;
    const Settlement *settlement;
} FlowEvent;

typedef struct {
    Session *session; /* for steps that name no connection; may be NULL if all do */
    /* Optional: sessions by name, which win over saved connections of those names. */
    GHashTable *sessions;
    bool drain;
    bool rehearsal;
    bool offline; /* a rehearsal with no network; needs `input` */
    bool reset;
    bool receive_confirmed;
    gint64 limit;         /* end after this many items are delivered; 0 for no limit */
    const Message *input; /* run just this, and leave the source alone */
    bool trace;           /* one item at a time, each send confirmed in turn, every event */
    const char *action;   /* for the audit log; NULL for "flow run" */
    void (*observe)(const FlowEvent *event, void *data);
    /* Optional: runs in place of every step's process(), which it may call. */
    bool (*stand_in)(StepCall *call, Message *message, void *data, GError **error);
    void *observer_data; /* for both */
    gint64 frozen_time;  /* for repeatable results: see Scope */
} RunOptions;

/* received = delivered + filtered + failed + released, once the run has ended. */
typedef struct {
    gint64 received;
    gint64 delivered;
    gint64 filtered;
    gint64 failed;
    gint64 released;
} Tally;

typedef struct {
    char *flow;
    Tally tally;
    gint64 started; /* Unix seconds */
    gint64 elapsed_ms;
    bool rehearsal;
    bool unfinished;    /* a remark says what was left undone */
    GPtrArray *remarks; /* of strings */
} Receipt;

bool receipt_is_clean(const Receipt *receipt);
/* "12 received = 10 delivered + 2 filtered + 0 failed + 0 released" */
char *receipt_summary(const Receipt *receipt);
Json *receipt_to_json(const Receipt *receipt);

typedef struct Run Run;

/* Takes the flow, which runs once. Copies the options; blocks on nothing. */
Run *run_new(Flow *flow, const RunOptions *options);
/* Not while run_execute() is under way. */
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Blocks until the run ends. `stop` ends receiving and lets what is under way settle; `abandon`
 * cancels that too, and acknowledges nothing more. Either may be NULL. False means that the run
 * could not start or its source failed; items that failed are only in the receipt. */
bool run_execute(Run *run, GCancellable *stop, GCancellable *abandon, GError **error);
/* After run_execute(), whatever it returned. */
const Receipt *run_receipt(const Run *run);

/* These may be called from any thread at any time. */
const Flow *run_flow(const Run *run);
Tally run_tally(Run *run);

typedef struct {
    gint64 entered;
    gint64 emitted;
    gint64 rejected;
    gint64 failed;
} StepCounts;

StepCounts step_counts(const Step *step);
