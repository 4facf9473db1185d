#include "object_parts.h"

#include "penstock/aws/s3_multipart.h"
#include "penstock/base/workers.h"

enum {
    MEBIBYTE = 1024 * 1024,
    BUDGET = 128 * MEBIBYTE,
    PARTS_AT_ONCE = 12,
    CANCEL_CHECK_US = 50 * 1000,
};

gint64 part_size_for(gint64 size, gint64 usual) {
    return MAX(usual, (size / S3_MOST_PARTS / MEBIBYTE + 1) * MEBIBYTE);
}

static struct {
    GMutex lock;
    GCond room;
    size_t used;
    /* Buffers of PART_SIZE, kept while any is in use: fresh pages cost more than filling them. */
    GQueue spare;
} budget;

static void drop_spares_beyond(size_t room) {
    while (budget.spare.length * (size_t)PART_SIZE > room) {
        g_free(g_queue_pop_tail(&budget.spare));
    }
}

Buffer *buffer_take(size_t capacity, GCancellable *cancellable, GError **error) {
    char *data = NULL;
    {
        HOLD_LOCK(&budget.lock);
        while (budget.used > 0 && budget.used + capacity > BUDGET) {
            if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
                return NULL;
            }
            g_cond_wait_until(&budget.room, &budget.lock, g_get_monotonic_time() + CANCEL_CHECK_US);
        }
        budget.used += capacity;
        data = capacity == PART_SIZE ? g_queue_pop_head(&budget.spare) : NULL;
        drop_spares_beyond(BUDGET - MIN(budget.used, BUDGET));
    }
    Buffer *buffer = g_new(Buffer, 1);
    *buffer = (Buffer){data ? data : g_malloc(capacity), capacity, 0};
    return buffer;
}

void buffer_give_back(Buffer *buffer) {
    if (buffer == NULL) {
        return;
    }
    HOLD_LOCK(&budget.lock);
    budget.used -= buffer->capacity;
    if (buffer->capacity == PART_SIZE) {
        g_queue_push_head(&budget.spare, g_steal_pointer(&buffer->data));
    }
    if (budget.used == 0) {
        drop_spares_beyond(0);
    }
    g_cond_broadcast(&budget.room);
    g_free(buffer->data);
    g_free(buffer);
}

GBytes *buffer_to_bytes(Buffer *buffer) {
    return g_bytes_new_with_free_func(buffer->data, buffer->length,
                                      (GDestroyNotify)buffer_give_back, buffer);
}

struct PartTeam {
    Workers *workers;
    GCancellable *cancellable;
    CancelLink *link;
    GError *failure;
};

typedef struct {
    PartTeam *team;
    PartJob job;
    void *part;
    GDestroyNotify free_part;
} Assignment;

PartTeam *part_team_new(GCancellable *cancellable) {
    PartTeam *team = g_new0(PartTeam, 1);
    team->workers = workers_new(PARTS_AT_ONCE);
    team->cancellable = g_cancellable_new();
    team->link = cancel_link_new(cancellable, team->cancellable);
    return team;
}

void part_team_fail(PartTeam *team, GError *cause) {
    if (!g_atomic_pointer_compare_and_exchange(&team->failure, NULL, cause)) {
        g_error_free(cause);
    }
    g_cancellable_cancel(team->cancellable);
}

static void run_part(void *data) {
    g_autofree Assignment *assignment = data;
    GCancellable *cancellable = assignment->team->cancellable;
    GError *cause = NULL;
    if (g_cancellable_set_error_if_cancelled(cancellable, &cause) ||
        !assignment->job(assignment->part, cancellable, &cause)) {
        part_team_fail(assignment->team, cause);
    }
    if (assignment->free_part) {
        assignment->free_part(assignment->part);
    }
}

bool part_team_run(PartTeam *team, PartJob job, void *part, GDestroyNotify free_part) {
    Assignment *assignment = g_new(Assignment, 1);
    *assignment = (Assignment){team, job, part, free_part};
    workers_run(team->workers, run_part, assignment);
    return g_atomic_pointer_get(&team->failure) == NULL;
}

GCancellable *part_team_cancellable(const PartTeam *team) {
    return team->cancellable;
}

bool part_team_finish(PartTeam *team, GError **error) {
    workers_free(team->workers);
    cancel_link_free(team->link);
    g_object_unref(team->cancellable);
    GError *failure = team->failure;
    g_free(team);
    if (failure) {
        g_propagate_error(error, failure);
    }
    return failure == NULL;
}
