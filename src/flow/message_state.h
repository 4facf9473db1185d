#pragma once

#include "penstock/flow/message.h"

typedef struct Ticket Ticket;
typedef struct Collection Collection;

/* Where a message stands in a run. Whatever a step emits takes this over from its input. */
typedef struct {
    Ticket *ticket;
    Collection *collection;
    GCancellable *cancellable;
    bool *kept;    /* inside `otherwise` or on_error: set once a destination has taken it */
    bool settling; /* in on_error, on the thread of the destination that could not confirm it */
    gint64 record; /* its number among the item's records; 0 for the item as a whole */
    gint64 frozen_time; /* the run's */
} Travel;

struct Message {
    const Message *parent;
    Body *body;
    Json *headers;
    bool hides_parent_headers;
    GHashTable *parts;
    bool file;
    bool piece;
    gint64 line;
    gint64 ordinal;       /* among the children of one split; 0 when it is not such a child */
    char *position_above; /* stands in for the parents of a copy */
    Travel travel;
};

/* A child that is the same message in every way, so that changes to it leave the parent alone. */
Message *message_new_view(const Message *parent);
