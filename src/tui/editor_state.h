#pragma once

#include "penstock/tui/editor.h"

struct Editor {
    EditorKind kind;
    GString *text;
    size_t cursor; /* in bytes */
    char *placeholder;
    char *cut;
    bool changed;

    Rect area;    /* as last drawn */
    size_t first; /* the first byte shown of a line, or the first row of a text */

    Completer complete;
    void *state;
    GPtrArray *suggestions; /* empty while the list is closed */
    size_t suggestion;
    size_t replace_from;
    bool browsing; /* the arrows have moved in the list, so Enter takes from it */
};

size_t editor_previous(const Editor *editor, size_t at);

/* Moves the cursor by rows as they are wrapped, or to a cell. */
void editor_move_rows(Editor *editor, int rows);
void editor_move_to(Editor *editor, int x, int y);
