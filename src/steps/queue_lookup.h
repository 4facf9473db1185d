/* Finding a step's queue, and creating it when the step says so. */
#pragma once

#include "penstock/aws/sqs.h"
#include "penstock/flow/step.h"

/* Returns the URL. `attributes`, if wanted, stays NULL when the identity may not read them. A
 * rehearsal creates nothing: it reports the effect and returns the name as it is. */
char *queue_lookup(Step *step, const char *queue, bool create, Pairs **attributes,
                   GCancellable *cancellable, GError **error);

/* Turns "no such queue" or "no such topic" into an error that names `create`. */
void lookup_explain_missing(const char *kind, const char *name, GError **error);

/* The URL that the flow's source polls; NULL when that is no queue. */
const char *sqs_polled_url(const Step *any_step);

#define QUEUE_FIELD(Settings)                                                                      \
    {                                                                                              \
        .name = "queue", .label = "Queue", .type = FIELD_QUEUE,                                    \
        .offset = offsetof(Settings, queue),                                                       \
        .help = "Name, URL or ARN of the queue. Without one, the connection's."                    \
    }

#define CREATE_QUEUE_FIELD(Settings)                                                               \
    {                                                                                              \
        .name = "create", .label = "Create if missing", .type = FIELD_BOOLEAN,                     \
        .fallback = "false", .advanced = true, .offset = offsetof(Settings, create),               \
        .help = "Create the queue when there is none of that name."                                \
    }
