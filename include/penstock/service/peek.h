/* A look at a queue's messages. Each is received once and then held, so that the operator can read,
 * group and act on the local copies, and released when the peek ends. Counted, and shared between
 * threads. Lists hold SqsMessage. */
#pragma once

#include "penstock/service/queues.h"

typedef struct Peek Peek;

enum {
    PEEK_FIRST_MESSAGES = 100, /* for a first look */
    /* SQS allows about 120,000 messages in flight, and consumers need some of that. */
    PEEK_MOST_MESSAGES = 100000,
    PEEK_MOST_BYTES = 128 * 1024 * 1024,
};

/* Receives nothing yet. Show queue_receive_cost() before scanning. */
Peek *peek_new(Session *session, const char *url);
Peek *peek_ref(Peek *peek);
/* The last one releases, so it may block unless peek_release() came first. */
void peek_unref(Peek *peek);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Peek, peek_unref)

/* Receives until it has `limit` more messages (0 for no limit) or the queue has no more to give.
 * What it has when `stop` is cancelled, or on an error, stays held. One scan at a time. */
bool peek_scan(Peek *peek, gint64 limit, GCancellable *stop, GError **error);
/* Gives every message back to its queue, and waits for that. The local copies stay. */
void peek_release(Peek *peek);

/* The messages that have not been deleted, oldest first. */
GPtrArray *peek_messages(Peek *peek);
/* The same, of those in `some`. */
GPtrArray *peek_remaining(Peek *peek, const GPtrArray *some);
bool peek_has_deleted(Peek *peek, const SqsMessage *message);
/* False once it is released or deleted, or its hold is lost. */
bool peek_holds(Peek *peek, const SqsMessage *message);

/* Starts deleting a held message. */
void peek_delete(Peek *peek, const SqsMessage *message);
/* Waits for those deletes, and fails when any of them did. */
bool peek_finish_deletes(Peek *peek, GError **error);

typedef struct {
    gint64 seen;
    gint64 depth; /* approximate, before the first scan; -1 when it may not be read */
    gint64 held;
    gint64 deleted;
    gint64 lost;    /* holds that could not be renewed */
    bool exhausted; /* the last scan ended because nothing more came */
    bool full;      /* it has reached one of its limits */
} PeekStatus;

PeekStatus peek_status(Peek *peek);
/* "saw 25 of about 25" */
char *peek_summary(const PeekStatus *status);
/* Why messages are missing or at risk, when some are; otherwise NULL. */
char *peek_caveat(Peek *peek);
