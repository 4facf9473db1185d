/* Turns the rows of a CSV file or a sheet into records: finds the header, names the columns, and
 * passes over empty rows. */
#pragma once

#include "reading.h"

enum {
    COLUMN_LIMIT = 16384 /* Excel's */
};

typedef enum {
    CELL_PLAIN,   /* text with nothing that JSON escapes */
    CELL_TEXT,    /* any UTF-8 */
    CELL_LITERAL, /* a JSON number or boolean */
} CellKind;

typedef struct {
    const char *text;
    size_t size;
    CellKind kind;
    bool quoted;
} Cell;

typedef struct {
    Cell *cells;
    size_t count;
    gint64 line;
    const char *raw; /* as it stood in the file; NULL for a sheet's */
    size_t raw_size;
    const char *problem; /* or NULL */
} Row;

bool cell_is_blank(const Cell *cell);
bool cell_is_number(const Cell *cell); /* in any country's spelling; a date or a time too */
/* The number of cells up to the last that is not blank. */
size_t row_extent(const Row *row);
/* Which of a table's first rows, none of them empty, is its header. `rival` is a later row
 * that could be as well, or else 0. */
guint rows_find_header(const GPtrArray *rows, guint *rival);

typedef struct RowTable RowTable;

/* A `sparse` table, which a sheet is, may have rows of any length. */
RowTable *row_table_new(Reading *reading, bool sparse);
void row_table_free(RowTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowTable, row_table_free)

bool row_table_add(RowTable *table, const Row *row, GError **error);
bool row_table_finish(RowTable *table, GError **error);
