/* Queues and the life of their messages. All of it needs the messaging lock. No operation looks at
 * more messages than it touches. */
#pragma once

#include "exchange.h"
#include "recent.h"

#include "penstock/aws/message.h"
#include "penstock/base/digest.h"

typedef enum {
    STORED_VISIBLE,
    STORED_DELAYED,
    STORED_IN_FLIGHT,
    STORED_STATE_COUNT
} StoredState;

/* A FIFO group. It yields nothing while any of its messages is in flight. */
typedef struct {
    char *id;
    GQueue messages;
    int in_flight;
} Group;

typedef struct {
    char *id;
    char *body;
    Attributes *attributes; /* NULL for none */
    char *group_id;
    char *deduplication;
    char *trace_header;
    char *origin; /* the ARN of the queue that it was dead-lettered from */
    guint64 sequence;
    gint64 sent;
    gint64 first_received;
    gint64 last_received;
    int receive_count;

    StoredState state;
    gint64 due; /* when it stops being delayed or in flight */
    Group *group;
    GList link; /* its place in the group */
} Stored;

/* Counted, because a long poll or a move task may outlast its deletion. */
typedef struct {
    Sandbox *sandbox;
    char *name;
    char *arn;
    char *url;
    bool fifo;
    bool deleted;
    Pairs *attributes;
    Pairs *tags;
    char *dead_letter_arn;
    gint64 max_receives;
    gint64 purged;

    GTree *by_age;      /* every message */
    GTree *hidden;      /* delayed and in flight, by when they are due */
    GTree *ready;       /* those that a receive may start with, oldest first */
    GHashTable *groups; /* FIFO */
    gint64 counts[STORED_STATE_COUNT];
    Recent *sent_ids; /* FIFO: what each deduplication id was answered with */
    Recent *attempts; /* FIFO: the handles that each receive attempt gave out */
    GPtrArray *moves; /* its move tasks, oldest first */
    GCond changed;
} Queue;

struct Queues {
    GTree *by_name;
    Recent *deleted;
    guint64 last_sequence;
    Workers *movers;
};

Queues *local_queues_new(void);
void local_queues_free(Queues *queues);
/* Takes the lock itself. */
void local_queues_wake_all(Sandbox *sandbox);
/* By name, URL or ARN, brought up to the present. NULL when there is none. */
Queue *local_queue_find(Sandbox *sandbox, const char *reference);

Queue *local_queue_create(Sandbox *sandbox, const char *name);
void local_queue_delete(Queue *queue);
Queue *local_queue_ref(Queue *queue);
void local_queue_unref(Queue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Queue, local_queue_unref)

gint64 local_queue_setting(const Queue *queue, const char *name);
/* Shows the messages that are due, and drops those past their retention. */
void local_queue_catch_up(Queue *queue);
void local_queue_purge(Queue *queue);

/* What a send is answered with. */
typedef struct {
    char id[sizeof "01234567-0123-0123-0123-0123456789ab"];
    char sequence[sizeof "10000000000000000001"];
} Accepted;

Accepted accepted_new(Sandbox *sandbox);
/* For a FIFO queue or topic: true, with the first answer in `accepted`, when the message repeats a
 * recent one. Otherwise `accepted` is remembered. */
bool is_repeat(Sandbox *sandbox, Recent *sent_ids, const Outgoing *message, bool within_group,
               Accepted *accepted);
/* Checks the group and deduplication ids, and takes the latter from the content where that is on.
 * Returns what is wrong, or NULL. */
const char *settle_fifo_ids(Outgoing *message, bool fifo, const Pairs *attributes, HexDigest *room);

/* The message has been checked already. */
Accepted local_queue_send(Queue *queue, const Outgoing *message);
/* Adds up to `limit` Stored to `taken`, and dead-letters those received too often. */
void local_queue_receive(Queue *queue, guint limit, gint64 visibility_ms, GPtrArray *taken);
/* Releases the lock until something may have changed, or the monotonic `deadline`. */
void local_queue_wait(Queue *queue, gint64 deadline);
/* Keeps a message in flight until `due`. */
void local_queue_hold(Queue *queue, Stored *message, gint64 due);
void local_queue_remove(Queue *queue, Stored *message);
/* The next message that a receive would give, or NULL. */
Stored *local_queue_front(const Queue *queue);
/* Moves a message, which starts afresh under a new id. */
void local_queue_redrive(Queue *from, Stored *message, Queue *to);

typedef enum {
    HANDLE_INVALID,
    HANDLE_GONE,  /* its message has left the queue */
    HANDLE_STALE, /* a later receive has replaced it */
    HANDLE_CURRENT,
} HandleState;

char *local_queue_handle(const Queue *queue, const Stored *message);
HandleState local_queue_follow_handle(const Queue *queue, const char *handle, Stored **message);
