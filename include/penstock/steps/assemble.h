/* What it takes to put a flow together: which steps fit where, and how a flow starts out. Places
 * are as in flow/place.h. */
#pragma once

#include "penstock/flow/place.h"
#include "penstock/service/preview.h"

/* Whether a step of this type could work on what arrives there. */
bool assemble_fits(const Json *document, const char *place, const StepType *type);
/* Whether it can work through that saved connection; NULL stands for none. */
bool assemble_fits_connection(const StepType *type, const char *connection);
/* Whether the main line has a step that keeps what it is given. */
bool assemble_has_destination(const Json *document);
/* Whether it has none, although the source deletes what it gives. */
bool assemble_consumes_for_nothing(const Json *document);

/* A step of that type with no settings. */
Json *assemble_step(const char *type);
/* Whether any step uses a connection. */
bool assemble_connects(const Json *document);
/* Makes a new step use `connection`. The first step that connects sets the flow's own, unless the
 * flow is to take it from the environment, as `session` does. */
void assemble_connect(Json *document, Json *step, const char *connection, const Session *session);

/* The name of the data type that arrives at a place, and of the one that the step there must give.
 * Borrowed; NULL when the flow names none. */
const char *assemble_arriving_type(const Json *document, const char *place);
const char *assemble_leaving_type(const Json *document, const char *place);

typedef enum {
    REJECTS_NOTHING_KEPT, /* the source keeps nothing, or the filter's fate is settled already */
    REJECTS_MESSAGES,
    REJECTS_FIFO_MESSAGES, /* each of which, if it stays, blocks its group */
    REJECTS_OBJECTS,
    REJECTS_ROWS, /* which count as handled */
} Rejects;

/* What the step at a place turns away, if it is a filter. */
Rejects assemble_rejects(const Json *document, const char *place);
/* Has the source delete the messages or objects that any filter rejects. */
bool assemble_can_delete_rejected(const Json *document);
void assemble_delete_rejected(Json *document);

/* Flows that start from what is on screen. */
Json *assemble_from_queue(const Session *session, const char *queue);
Json *assemble_from_object(const Session *session, const char *bucket, const char *key);
Json *assemble_from_file(const char *path);
/* Appends the step that decodes what was previewed, if there is one. */
void assemble_add_decode(Json *document, const Preview *preview);
/* The same flow, with a source that gives just that object. */
Json *assemble_only_object(const Json *document, const char *key);

/* The shipped templates: each one's name and description. */
Pairs *assemble_templates(void);
Json *assemble_from_template(const char *name, const Session *session);
