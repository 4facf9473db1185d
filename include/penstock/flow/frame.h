/* What a stepped run keeps of one step's turn on one message. Frames and snapshots are counted and
 * immutable, so threads share them. */
#pragma once

#include "penstock/flow/run.h"

enum {
    SNAPSHOT_HEAD_SIZE = 16 * 1024
};

typedef struct {
    Message *message;
    GBytes *head; /* the start of a body that is a stream; otherwise NULL */
} Snapshot;

/* Copies the message. A stream's start is read, unless `earlier` (or NULL) has the same body. */
Snapshot *snapshot_new(const Message *message, const Snapshot *earlier, GCancellable *cancellable);
Snapshot *snapshot_ref(Snapshot *snapshot);
void snapshot_unref(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_unref)

/* An effect, a log line or a warning. */
typedef struct {
    FlowEventKind kind;
    char *text;
    char *target;  /* of an effect */
    Json *details; /* of an effect; may be NULL */
} Note;

Note *note_new(const FlowEvent *event);
void note_free(Note *note);

typedef enum {
    FRAME_WAITING,  /* at a breakpoint: the step has not run yet */
    FRAME_PASSED,   /* it passed a message on */
    FRAME_REJECTED, /* a filter said no */
    FRAME_ABSORBED, /* it passed nothing on, as when it gathers rows into a file */
    FRAME_FAILED,
    FRAME_SETTLED, /* the end of an item */
} FrameKind;

typedef struct Frame Frame;
struct Frame {
    FrameKind kind;
    char *place;      /* as step_path(); "" once settled */
    char *step;       /* its name */
    char *position;   /* as message_position() */
    Frame *parent;    /* the turn that led to this one; NULL for the source's */
    Snapshot *before; /* NULL for the source's turn, and once settled */
    Snapshot *after;  /* NULL when there is no result */
    GPtrArray *notes; /* of Note; may be NULL */
    char *error;      /* or NULL */
    gint64 elapsed_us;
    gint64 item; /* counted from 1 */
    ItemOutcome outcome;
    bool edited; /* the operator changed the message */
};

/* Takes everything that `content` points to. */
Frame *frame_new(Frame content);
Frame *frame_ref(Frame *frame);
void frame_unref(Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_unref)

/* The same frame with another message going on from it. */
Frame *frame_edited(const Frame *frame, Snapshot *onward);
/* The message that goes on from here, or NULL: what the operator may change. */
Snapshot *frame_onward(const Frame *frame);
/* The item as it came from the source, with any change made there. Borrowed. */
const Message *frame_origin(const Frame *frame);
/* This frame or the one before it in which that step had its turn; or NULL. */
const Frame *frame_at(const Frame *frame, const char *place);
/* About how many bytes it keeps alive. */
gint64 frame_weight(const Frame *frame);
