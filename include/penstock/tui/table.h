/* A table of rows that its owner keeps: it asks for the cells that it shows. Rows are known by the
 * owner's index, whatever the filter and order. Filtering and sorting go on in slices between
 * keys, so a million rows never stall the screen.
 *
 * Keys: movement, / filter, Esc (clears filter, then marks), < > I sort, Space and Ctrl-A mark.
 * A click on the selected row presses Enter. */
#pragma once

#include "penstock/tui/screen.h"

typedef struct Table Table;

/* A table of them ends with {0}. If every title is "", there is no line of titles. */
typedef struct {
    const char *title;
    int width; /* the least, for a flexible one */
    int flex;  /* its share of the spare width */
    int drop;  /* when space is short the highest goes first; 0 always stays */
    bool right;
    bool unsorted;
} Column;

typedef struct {
    const Column *columns;
    /* Appends the cell's text to `out`, and returns its role. */
    Role (*cell)(void *state, size_t row, int column, GString *out);
    /* The rest are optional. */
    /* Appends what identifies a row across reloads. The default is its first cell. */
    void (*key)(void *state, size_t row, GString *out);
    /* The default compares the cells' text; in a right-aligned column, as whole numbers. */
    int (*compare)(void *state, size_t left, size_t right, int column);
    /* Lower ranks come first in either direction of a sort: for "..", then folders. */
    int (*rank)(void *state, size_t row);
    /* Appends the text that the filter searches. The default is every cell. */
    void (*searched)(void *state, size_t row, GString *out);
    /* Draws a cell itself, such as a sparkline, and returns true; or returns false. */
    bool (*draw_cell)(void *state, size_t row, int column, Rect area);
    const char *noun;   /* "queue": for the count, and "No queues" */
    const char *advice; /* what to do when there are none */
    bool marks;
    bool fixed; /* no filter and no sorting */
} TableType;

/* Copies the type. */
Table *table_new(const TableType *type, void *state);
void table_free(Table *table);

/* The rows were replaced or changed. Selection and marks follow their keys. Ends the loading and
 * error states. Call it before anything else uses the table. */
void table_reload(Table *table, size_t count);
/* Rows were appended, and the earlier ones are as they were. */
void table_grow(Table *table, size_t count);
/* For other content, such as another folder: no rows, filter, marks or selection. */
void table_reset(Table *table);
/* Both fill the pane while it has no rows, and are a note on its edge otherwise. */
void table_set_loading(Table *table, bool loading);
void table_set_error(Table *table, const GError *error, const char *advice);

/* -1 when there is none. */
gssize table_selected(const Table *table);
/* Selects the row with that key, now or when it arrives. */
void table_select_key(Table *table, const char *key);
void table_select(Table *table, size_t row);
size_t table_marked_count(const Table *table);
/* What an action should act on: the marked rows, or else the selected one. An array of size_t. */
GArray *table_chosen(Table *table);
void table_clear_marks(Table *table);
/* The rows that pass the filter, in order; and the positions among them that are on screen. */
size_t table_shown_count(const Table *table);
size_t table_shown_row(const Table *table, size_t position);
void table_visible_range(const Table *table, size_t *first, size_t *end);

/* A column of -1 is the owner's order. */
void table_sort(Table *table, int column, bool descending);
const char *table_filter(const Table *table);
void table_set_filter(Table *table, const char *text);

/* In a box with the count and filter on its edge; a NULL title means no box. */
void table_draw(Table *table, Rect area, const char *title, bool focused);
/* Ignores the mouse outside the table, so that each of several panes can be offered it. */
bool table_input(Table *table, const Input *input);
