/* One step, or the flow's own settings, as the fields and texts of a form. Only what the operator
 * changes is written back, so every other member keeps its place and spelling. */
#pragma once

#include "penstock/flow/flow.h"

typedef struct StepEdit StepEdit;

/* `place` is as in place.h, or "on_error". `added` (or NULL) is a new step to insert there. Copies
 * everything. Fails for a step of an unknown type. */
StepEdit *step_edit_new(const Json *document, const char *place, const Json *added,
                        const FlowContext *context, GError **error);
void step_edit_free(StepEdit *edit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepEdit, step_edit_free)

/* NULL for the flow's own settings. */
const StepType *step_edit_type(const StepEdit *edit);
/* The fields that apply at this place. Those that could hold a ${variable} which their type would
 * refuse are plain text here, and step_edit_problem() checks them. */
const Field *step_edit_fields(const StepEdit *edit);
const Pairs *step_edit_values(const StepEdit *edit);
/* The flow's variables, with those of the context over them. */
const Pairs *step_edit_variables(const StepEdit *edit);
const FlowContext *step_edit_context(const StepEdit *edit);

void step_edit_set_values(StepEdit *edit, const Pairs *values);
/* As place_set_type(). */
void step_edit_set_type(StepEdit *edit, const char *name, Json *entry);

/* These last until the next change. */
const Json *step_edit_document(StepEdit *edit);
/* The first one of this field; for NULL, of any. NULL when there is none. */
const FlowProblem *step_edit_problem(StepEdit *edit, const char *field);

/* A field's text with variables filled in; NULL when it is empty or depends on the message. */
char *step_edit_constant(const StepEdit *edit, const char *field);
/* The saved connection that the step would use; NULL for the command line's. */
char *step_edit_connection(const StepEdit *edit);
