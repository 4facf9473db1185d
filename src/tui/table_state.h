#pragma once

#include "search_bar.h"

#include "penstock/tui/table.h"

enum {
    MOST_COLUMNS = 64
};

struct Table {
    TableType type;
    void *state;
    int column_count;
    GString *scratch[2];

    size_t count;
    size_t examined; /* the rows before this have been filtered and sorted into `shown` */
    GArray *shown;   /* of guint32 */
    int sort_column;
    bool descending;
    SearchBar filter;

    size_t cursor; /* a position in `shown` */
    size_t first;
    char *selected_key; /* NULL until the operator or the owner chooses a row */
    bool seeking;       /* that row has not been seen since the last rebuild */
    GHashTable *marks;  /* of keys */

    bool loading;
    char *error;
    char *error_advice;

    /* As last drawn. */
    bool focused;
    Rect area, titles, rows;
    int widths[MOST_COLUMNS]; /* 0 for a dropped column */
};

/* Examines more rows for a few milliseconds, and asks for another frame if some are left. */
void table_advance(Table *table);
/* Valid until the table next asks for any text. */
const char *table_key(Table *table, size_t row);
bool table_is_marked(Table *table, size_t row);
