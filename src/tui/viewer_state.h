#pragma once

#include "search_bar.h"

#include "penstock/tui/viewer.h"

/* These are ranges of the text; each ends where the next starts. */
typedef struct {
    guint32 start;
    Role role;
} Span;

typedef struct {
    guint32 start;
    int hang; /* the indent of its further rows */
    Role background;
} Line;

/* A line, or a part of one that is wrapped. */
typedef struct {
    guint32 start, end;
    guint32 line;
} Row;

struct Viewer {
    GString *text; /* without line feeds */
    GArray *spans;
    GArray *lines;
    bool line_open;
    Role background;

    GArray *rows;
    int rows_width; /* what they were wrapped for; -1 when they are stale */
    bool wrap;
    size_t first;
    gssize wanted_line; /* to scroll to once the rows are known, or -1 */
    int shift;          /* columns hidden on the left */
    SearchBar search;
    gssize match; /* the current one's offset, or -1 */
    Rect area, inside;
};
