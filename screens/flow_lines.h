/* A flow as the lines of a diagram that cannot be edited in place: the stepper's and the monitor's.
 */
#pragma once

#include "penstock/flow/place.h"
#include "penstock/tui/tui.h"

typedef struct {
    char *place; /* NULL for the title of a branch or of on_error */
    char *name;
    char *summary;
    int depth;
    bool skipped; /* it is disabled */
    bool last;    /* no line follows in its own list */
} FlowLine;

/* An array of FlowLine. A branch with no steps is left out. */
GArray *flow_lines_new(const Json *document);
const FlowLine *flow_line(const GArray *lines, size_t index);
/* -1 when no line has that place. */
gssize flow_lines_find(const GArray *lines, const char *place);

/* The connection for the header of a flow's screen: the one that the flow names, or else `usual`.
 * A new reference, or NULL. */
Session *flow_shown_session(const Json *document, Session *usual);
