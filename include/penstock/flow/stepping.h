/* A run that goes on only when it is told to. It is the ordinary engine, on a thread of its own,
 * with an observer that keeps a Frame of each turn and parks the lane. */
#pragma once

#include "penstock/flow/frame.h"

enum {
    STEPPING_HISTORY_FRAMES = 500,
    STEPPING_HISTORY_BYTES = 32 * 1024 * 1024,
};

typedef struct Stepping Stepping;

typedef struct {
    Session *session;     /* for steps that name no connection, or this one; may be NULL */
    const Message *input; /* NULL takes items from the source, one at a time */
    bool sends;           /* otherwise it is a rehearsal */
    /* Optional. Goes straight to that step's turn on the record at `position` (which may be NULL),
     * or as near as the record gets. */
    const char *place;
    const char *position;
    Stepping *replaces;          /* taken, and freed before this one receives; or NULL */
    void (*changed)(void *data); /* optional; on any thread, when it has paused or ended */
    void *data;
} SteppingSetup;

/* Takes the flow, copies the setup, and pauses after the source's turn. */
Stepping *stepping_start(Flow *flow, const SteppingSetup *setup);
/* Gives up the item under way and releases whatever is held. Blocks until that is done. */
void stepping_free(Stepping *stepping);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stepping, stepping_free)

/* Nothing below blocks, except stepping_wait(). */

typedef enum {
    STEPPING_RUNNING,
    STEPPING_PAUSED,
    STEPPING_ENDED,
} SteppingState;

SteppingState stepping_state(Stepping *stepping);
/* Until it has paused or ended. */
SteppingState stepping_wait(Stepping *stepping);
/* For its counts; and once it has ended, its receipt. Borrowed. */
Run *stepping_run(Stepping *stepping);
/* Once it has ended: what kept it from starting or going on, or NULL. */
const GError *stepping_error(Stepping *stepping);

typedef enum {
    PACE_STEP, /* pause after the next turn */
    PACE_ITEM, /* ...at a breakpoint, or at the end of the item */
    PACE_ALL,  /* ...at a breakpoint */
} Pace;

/* Asked while a step is running, it counts from that step's end, so that no key press is lost. */
void stepping_go(Stepping *stepping, Pace pace);
/* At the end of the turn that is running. */
void stepping_pause(Stepping *stepping);
/* Each pair is a step's place and a condition on the message that is about to enter it, or "" for
 * always. Without this call, it pauses on errors and nowhere else. */
void stepping_set_breakpoints(Stepping *stepping, const Pairs *breakpoints, bool on_error);

/* These give a new reference, or NULL. `distance` is -1 or 1. */
Frame *stepping_latest(Stepping *stepping);
Frame *stepping_neighbour(Stepping *stepping, const Frame *frame, int distance);

/* Changes the message that goes on from the pause. Takes both, and either may be NULL. False when
 * no message does. */
bool stepping_edit(Stepping *stepping, Body *body, Json *headers);
