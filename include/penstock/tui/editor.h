/* Editing of one line or of many. Keys: arrows, Home End Ctrl-A Ctrl-E, Ctrl-Left Ctrl-Right,
 * Backspace Del Ctrl-D, Ctrl-W Ctrl-U Ctrl-K, Ctrl-Y to put back what those cut, and paste. */
#pragma once

#include "penstock/tui/screen.h"

typedef struct Editor Editor;

typedef enum {
    EDITOR_LINE,
    EDITOR_SECRET, /* one line, masked */
    EDITOR_TEXT,   /* many lines, wrapped; takes Enter, Up and Down too */
} EditorKind;

/* Returns the candidates (or NULL) for `before`, the text left of the cursor. A candidate replaces
 * that text from byte *start, which is 0 unless set. The editor lists those that contain what they
 * would replace, as it is typed; Tab takes one. */
typedef GStrv (*Completer)(void *state, const char *before, size_t *start);

Editor *editor_new(EditorKind kind, const char *text);
void editor_free(Editor *editor);

const char *editor_text(const Editor *editor);
void editor_set_text(Editor *editor, const char *text);
/* Shown muted while there is no text. */
void editor_set_placeholder(Editor *editor, const char *text);
void editor_set_completer(Editor *editor, Completer complete, void *state);
/* Whether the operator has changed the text since this was last asked. */
bool editor_take_change(Editor *editor);

void editor_draw(Editor *editor, Rect area, bool focused);
bool editor_input(Editor *editor, const Input *input);
