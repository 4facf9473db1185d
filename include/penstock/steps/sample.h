/* A sample message for building a flow: getting one, seeing what the steps make of it, and trying
 * expressions on it. Nothing here sends, deletes or remembers. */
#pragma once

#include "penstock/data/data_type.h"
#include "penstock/flow/flow.h"

typedef struct {
    const Json *document;
    FlowContext context;
    Session *session; /* for steps that name no connection, or this one */
} SampleFlow;

/* These block. */

/* The flow's source alone, set to take one item: for flow_receive_costs(). */
Flow *sample_source_flow(const SampleFlow *flow);
/* The first item of the source. A queue's message is received once and released. */
Message *sample_fetch(const SampleFlow *flow, GCancellable *cancellable, GError **error);
/* The first message that `sample` gives rise to at a place (see place.h), with its `part` (or NULL)
 * as the body. Filters that let nothing through are passed over, which sets `rejected`. Of a large
 * file, the body is only the start. */
Message *sample_at(const SampleFlow *flow, const char *place, const char *part,
                   const Message *sample, bool *rejected, GCancellable *cancellable,
                   GError **error);

/* These never block on what sample_at() returned, and take NULL for it. */

Message *sample_from_text(const char *text);
/* DataFields: the paths in the body, then the headers, each with its value as the description. The
 * fields of `type` (or NULL) come first, and keep their own descriptions. */
GPtrArray *sample_fields(Message *sample, const DataType *type);

/* Compiles a template, condition, path or regular expression. With a sample, `result` (which may be
 * NULL) gets a line on what it gives; it stays NULL for other kinds of field. */
bool sample_try(const Field *field, const char *text, const Pairs *variables, Message *sample,
                char **result, GError **error);
/* Candidates, from such DataFields, for the word that ends `before`, which starts at *start. */
GStrv sample_complete(const Field *field, const char *before, const GPtrArray *fields,
                      const Pairs *variables, size_t *start);
