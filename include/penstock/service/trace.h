/* Why an upload was, or was not, announced: follows an object through the settings that its event
 * meets. It only reads settings, and never receives a message. */
#pragma once

#include "penstock/data/json.h"
#include "penstock/service/session.h"

typedef enum {
    HOP_OK,
    HOP_UNKNOWN, /* it may not be read, or cannot be judged from here */
    HOP_FAILED,
} HopStatus;

typedef struct {
    /* "object", "rule", "topic", "topic policy", "subscription", "filter", "queue policy", "queue",
     * "dead letters", "encryption", "function" or "EventBridge". */
    const char *kind;
    char *name;
    char *resource; /* the URL or ARN of its queue or topic, for jumping to it; or NULL */
    HopStatus status;
    char *reason;
    int depth; /* a hop leads to those after it that are deeper */
} Hop;

/* A list of Hop, depth first. Fails only when the bucket cannot be reached at all. */
GPtrArray *trace_object(Session *session, const char *bucket, const char *key,
                        GCancellable *cancellable, GError **error);

/* The first hop that failed, or else the first that is unknown; NULL when all are ok. */
const Hop *trace_culprit(const GPtrArray *hops);
const char *hop_status_name(HopStatus status); /* "ok", "unknown", "failed" */
Json *hop_to_json(const Hop *hop);
