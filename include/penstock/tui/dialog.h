/* Dialogs. Each returns at once, and copies its texts. Its callback runs after it has closed, and
 * not at all on Esc. A dialog closes with the screen below it, so `state` may be that screen's;
 * give any other context to screen_keep(). */
#pragma once

#include "penstock/tui/editor.h"
#include "penstock/tui/viewer.h"

typedef void (*TextHandler)(void *state, const char *text);

Screen *dialog_message(const char *title, const char *text);
Screen *dialog_error(const char *title, const GError *error);
/* Takes the viewer: for long or styled text. */
Screen *dialog_view(const char *title, Viewer *viewer);

/* `verb` labels the button, as in "Delete". y confirms; Enter starts on Cancel. */
Screen *dialog_confirm(const char *title, const char *text, const char *verb, Handler confirmed,
                       void *state);
/* For what cannot be undone: `name` must be typed. */
Screen *dialog_confirm_name(const char *title, const char *text, const char *name,
                            Handler confirmed, void *state);

typedef struct {
    const char *title;
    const char *text; /* above the input */
    const char *initial;
    const char *placeholder;
    EditorKind kind; /* EDITOR_TEXT is large, ends with Ctrl-S, and offers $EDITOR */
    Completer complete;
    /* Runs as the text changes; the prompt stays open while it fails. */
    bool (*check)(void *state, const char *text, GError **error);
    TextHandler entered; /* this and the title are required */
    void *state;
} Prompt;

Screen *dialog_prompt(const Prompt *prompt);

/* A table of them ends with {0}. */
typedef struct {
    const char *label;
    const char *key;      /* optional: chooses it at once */
    const char *help;     /* optional */
    const char *disabled; /* why it cannot be chosen, or NULL */
} MenuItem;

/* `text` may be NULL. */
Screen *dialog_menu(const char *title, const char *text, const MenuItem *items,
                    void (*chosen)(void *state, int index), void *state);

/* For a dialog of one's own: draws a centred box around an inside of at most that size, and returns
 * the inside. */
Rect dialog_frame(Rect area, const char *title, int width, int height);
