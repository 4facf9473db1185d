/* What uploads, downloads and copies in parts share: one memory budget, and a team of threads. */
#pragma once

#include "penstock/base/error.h"

enum {
    PART_SIZE = 8 * 1024 * 1024
};

/* `usual`, or more when an object of `size` would otherwise have too many parts. */
gint64 part_size_for(gint64 size, gint64 usual);

typedef struct {
    char *data;
    size_t capacity;
    size_t length;
} Buffer;

/* Waits until the budget that all transfers share has room; NULL when cancelled. One larger than
 * the budget is granted alone. Never wait for a second while holding an idle first. */
Buffer *buffer_take(size_t capacity, GCancellable *cancellable, GError **error);
void buffer_give_back(Buffer *buffer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffer, buffer_give_back)
/* Takes the buffer, which goes back with the last reference. */
GBytes *buffer_to_bytes(Buffer *buffer);

/* Runs the parts of one object side by side. The first failure cancels the others. */
typedef struct PartTeam PartTeam;
typedef bool (*PartJob)(void *part, GCancellable *cancellable, GError **error);

PartTeam *part_team_new(GCancellable *cancellable);
/* Blocks while the team is busy, and frees `part` after its job. False once any part has failed. */
bool part_team_run(PartTeam *team, PartJob job, void *part, GDestroyNotify free_part);
/* Cancelled by the caller's, and by a failure. */
GCancellable *part_team_cancellable(const PartTeam *team);
/* Takes an error of the caller's own, which counts as a part's. */
void part_team_fail(PartTeam *team, GError *cause);
/* Waits for every part, frees the team, and gives the first failure. */
bool part_team_finish(PartTeam *team, GError **error);
