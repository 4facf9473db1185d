/* Between lists of SqsMessage and the conditions of flows. */
#pragma once

#include "penstock/flow/message.h"
#include "penstock/service/message_groups.h"

/* The messages that `where` matches, as it would in a flow that polls their queue. */
GPtrArray *selection_where(const GPtrArray *messages, const char *where, GError **error);

typedef struct {
    gint64 count;
    GError *cause; /* of the first; the caller's to free */
} Untested;

/* The same, but a message that the condition cannot be tested on is only left out and counted. */
GPtrArray *selection_sift(const GPtrArray *messages, const char *where, Untested *untested,
                          GError **error);

/* A condition that picks exactly `chosen` out of `all`: `wanted` (which may be NULL) if it does,
 * and otherwise a list of their ids. */
char *selection_condition(const GPtrArray *all, const GPtrArray *chosen, const char *wanted);
/* The likely condition for a group that messages_group() made with `key`, to give as `wanted`. */
char *selection_group_condition(const MessageGroup *group, const char *key);
