/* Two messages, or two values, as lines side by side with the changes marked. */
#pragma once

#include "penstock/flow/frame.h"

typedef enum {
    LINE_TEXT,
    LINE_JSON,
    LINE_REMARK, /* about the content, and not of it */
    LINE_HEADING,
} LineStyle;

typedef struct {
    char *text; /* NULL where only the other side has a line */
    LineStyle style;
} ComparedLine;

typedef struct {
    ComparedLine before;
    ComparedLine after;
    bool changed;
    bool unrelated; /* the body became another kind of thing, so the sides are not compared */
} ComparedRow;

/* An array of ComparedRow: the body, the parts, then the headers. A side that is NULL has no lines,
 * and then nothing counts as changed. Blocks on nothing, and shows a large body by its start. */
GArray *compare_snapshots(const Snapshot *before, const Snapshot *after);
/* The same for indented JSON. */
GArray *compare_values(const Json *before, const Json *after);
/* Unlike json_equal(), it minds the order of members and the spelling of numbers: 19.9 is not what
 * 19.90 was. NULL is identical only to NULL. */
bool values_are_identical(const Json *left, const Json *right);
