/* The inside of a transfer. The planner (transfer_plan.c) lists and queues items, lanes
 * (transfer_lanes.c) take them, and transfer_item.c carries each one out. */
#pragma once

#include "penstock/service/transfer.h"

#include <stdatomic.h>

/* One thing that was added. */
typedef struct {
    Location *source;
    Location *target; /* NULL for a delete */
    bool folder;
    GError *refusal;  /* found before the run, and reported by it */
    char *planned_to; /* the last key of a folder that was queued */
    bool planned;     /* all of it was */
    bool selected;    /* a file that has passed the filters already */
    /* Where a folder's source lies below its target, when it does: "in/" for a/in/ to a/. */
    char *source_within;
    char *target_within; /* and the other way round */
} Route;

/* One file. */
typedef struct {
    const Route *route;
    gint64 size;
    gint64 modified;
    const char *etag; /* of whichever end is an object, in the same allocation; or NULL */
    bool listed;      /* the three above are known */
    bool deletes;
    bool repeatable; /* not a pipe, whose bytes are gone once read */
    bool refused;    /* by the planner, for a reason that stays */
    bool extra;      /* of a sync: the file is in the target, and not in the source */
    bool suspect;    /* of a sync: to be skipped if the content turns out the same */
    _Atomic gint64 bytes_done;
    GError *error;
    char below[]; /* the path below the route's two ends */
} Item;

typedef struct {
    gint64 time;
    gint64 bytes;
    gint64 files;
} Sample;

struct Transfer {
    TransferOptions options; /* owns its Pairs */
    GPtrArray *routes;
    GHashTable *targets; /* of the files added, as text */
    GCancellable *cancellable;
    _Atomic gint64 bytes_done;

    GMutex lock;
    TransferProgress progress;
    gint64 started;
    Sample samples[2]; /* the older first */
    GError *stopped_by;
    GPtrArray *failed;
    GPtrArray *held;
    GPtrArray *unfinished;

    GQueue waiting;
    GQueue deletes; /* gathering into a batch */
    GCond has_work;
    GCond has_room;
    GCond large_done;
    GPtrArray *threads;
    int lanes;
    int idle_lanes;
    int most_lanes;
    int large_running;
};

static inline bool transfer_removes(const Transfer *transfer) {
    return transfer->options.action == TRANSFER_MOVE || transfer->options.action == TRANSFER_DELETE;
}

/* `entry` is NULL for a file that has not been looked at. */
Item *item_new(const Route *route, const char *below, const S3Entry *entry);
void item_free(Item *item);
/* For an extra file, this is in the route's target. */
Location *item_source(const Item *item);
Location *item_target(const Item *item);

const char *transfer_verb(const Transfer *transfer, const Route *route, bool deletes);
/* Counts a file, before anything else happens to it. */
void transfer_count(Transfer *transfer, const Item *item);
/* Takes the item, with its error if it failed, and reports it. */
void transfer_settle(Transfer *transfer, Item *item, FileOutcome outcome, const char *check);
/* Takes `cause`. The first one is the job's error. */
void transfer_stop(Transfer *transfer, GError *cause);

/* Refuses a job that may not or cannot run, and marks the routes that would harm themselves. */
bool transfer_check(Transfer *transfer, GError **error);
void transfer_plan(Transfer *transfer, Route *route);
/* Whether the filters let a path below `route` through. */
bool transfer_selects(const Transfer *transfer, const Route *route, const char *below);
/* Whether `below` can be joined to a local folder, and name a place of its own inside it. */
bool path_check_below(const char *below, GError **error);

/* Counts and takes the item. Blocks while many are waiting. */
void lanes_add(Transfer *transfer, Item *item);
/* Returns once every item is settled. */
void lanes_finish(Transfer *transfer);
/* Brackets the work on a large file, of which only a few run at once. */
void lanes_enter_large(Transfer *transfer);
void lanes_leave_large(Transfer *transfer);

/* Sets the item's error when it fails. */
FileOutcome item_run(Transfer *transfer, Item *item, const char **check);
/* Items that delete objects of one route. */
void items_delete(Transfer *transfer, Item **items, size_t count);
