/* Places in a flow's document, spelled as step_path() spells them: "source", "steps[1]",
 * "steps[1].otherwise[0]", "on_error.steps[0]". "" is the document itself. The place after a list's
 * last step is where a step can be appended. */
#pragma once

#include "penstock/flow/flow.h"

/* Borrowed; NULL when nothing is there. */
Json *place_get(const Json *document, const char *place);
/* -1 unless it is in a list of steps. */
int place_index(const char *place);
/* The place that a message goes to from this one. */
char *place_after(const char *place);
/* The enabled steps that a message has passed on its way here, in order and without the source.
 * Borrowed objects. */
GPtrArray *place_upstream(const Json *document, const char *place);

/* These take `step`. A list that is not there yet is made. */
void place_insert(Json *document, const char *place, Json *step);
void place_replace(Json *document, const char *place, Json *step);
/* A branch that becomes empty goes too. */
void place_remove(Json *document, const char *place);
/* Moves a step within its list, and returns its new place; NULL at the list's end. */
char *place_move(Json *document, const char *place, int distance);
/* Takes the entry, and puts it in the flow's `types`; NULL removes it. */
void place_set_type(Json *document, const char *name, Json *entry);

bool step_object_is_enabled(const Json *step);
void step_object_set_enabled(Json *step, bool enabled);
/* As step_name(). Borrowed. */
const char *step_object_name(const StepType *const *types, const Json *step);
/* NULL for an unknown one. */
const StepType *step_object_type(const StepType *const *types, const Json *step);

typedef enum {
    OUTLINE_STEP,
    OUTLINE_GAP,    /* where a step can go; at "source" while there is none */
    OUTLINE_BRANCH, /* the title of a nested list, whose first place it has */
    OUTLINE_ERRORS, /* the title of on_error */
} OutlineKind;

typedef struct {
    OutlineKind kind;
    char *place;
    int depth;
    const char *title; /* of a branch */
    bool skipped;      /* it is disabled, or inside a step that is */
} OutlineRow;

/* The whole flow as the OutlineRows of a diagram. */
GPtrArray *flow_outline(const Json *document, const StepType *const *types);
/* A few words on a step's settings: "orders", "$.amount > 100", "csv, semicolon". */
char *step_object_summary(const Json *document, const StepType *type, const Json *step);
/* For showing only: `text` with the values of the flow's variables in it. */
char *flow_show_variables(const Json *document, const char *text);
