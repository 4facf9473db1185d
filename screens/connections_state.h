/* The connections screen's state, shared by its actions and its drawing. */
#pragma once

#include "connection_screens.h"

typedef void (*Destination)(Session *session);

typedef struct {
    Screen *screen;
    Table *table;
    Session *launched;   /* the one that the command line chose, with its flags; or NULL */
    GPtrArray *rows;     /* of Pairs, from connections_survey() */
    GError *problem;     /* with a file that the rows come from */
    char *edited;        /* the name of the one whose form was opened last */
    Destination heading; /* where to go once the selected connection has its secret */
} Connections;

extern const TableType connections_table;

/* NULL when there is no row. */
const Pairs *connections_selected(const Connections *list);
bool connections_is_current(const Connections *list, const char *name);
void connections_draw(void *state, Rect area);
