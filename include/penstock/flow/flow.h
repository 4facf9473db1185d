/* A flow's definition. The JSON document is the one truth: editors change it, and a Flow is what
 * checking and compiling it gives. */
#pragma once

#include "penstock/flow/step.h"

enum {
    FLOW_VERSION = 1
};

typedef struct Flow Flow;

/* What any step takes beside its own fields (name, description, enabled, connection, in, out); the
 * flow's own settings; and those of its on_error. */
extern const Field flow_step_fields[];
extern const Field flow_fields[];
extern const Field flow_on_error_fields[];

/* Refuses, with ERROR_USAGE, a file that is not a flow or comes from a newer version. */
Json *flow_document_load(const char *path, GError **error);
bool flow_document_save(const char *path, const Json *document, GError **error);

/* An object's members as the texts that forms and fields_apply() work on. */
Pairs *flow_values_read(const Field *fields, const Json *object);
/* Stores one such text in its natural JSON type; an empty one removes the member. */
void flow_value_write(const Field *field, Json *object, const char *text);

const StepType *flow_find_type(const StepType *const *types, const char *name);

typedef struct {
    const StepType *const *types; /* NULL-ended; usually step_types */
    const Pairs *variables;       /* laid over the flow's own; or NULL */
    const char *path;             /* of its file; or NULL */
} FlowContext;

typedef struct {
    char *path;  /* as step_path(); "" for the flow itself */
    char *step;  /* that step's name; or NULL */
    char *field; /* or NULL */
    char *message;
} FlowProblem;

/* Copies the document and checks it without the network. Never NULL: see flow_problems(). */
Flow *flow_new(const Json *document, const FlowContext *context);
void flow_free(Flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)

/* Every FlowProblem. A flow with any cannot run. */
const GPtrArray *flow_problems(const Flow *flow);
/* "steps[1] (filter): where: ..." */
char *flow_problem_text(const FlowProblem *problem);
/* That text of the first of its problems; NULL when it has none. */
char *flow_first_problem(const Flow *flow);

const char *flow_name(const Flow *flow);
const Json *flow_document(const Flow *flow);
Step *flow_source(const Flow *flow);
/* Every enabled Step in reading order: the source first, nested ones after their owner. */
const GPtrArray *flow_steps(const Flow *flow);
