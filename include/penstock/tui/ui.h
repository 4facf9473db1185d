/* The loop, and what belongs to no one screen. */
#pragma once

#include "penstock/tui/screen.h"

typedef struct {
    Handler start; /* pushes the first screen */
    void *state;
    bool demo;
    /* Optional. */
    Handler jump;                                          /* the `:` key */
    const char *(*account)(void *state, Session *session); /* NULL while unknown */
} UiSetup;

/* Takes over the terminal until the operator quits and all tasks have ended. */
bool ui_run(const UiSetup *setup, GError **error);
/* As the q key: asks first if work is running or unsaved. */
void ui_quit(void);
bool ui_is_demo(void);
/* Frees something shared between screens, after the last screen and task have ended. */
void ui_at_exit(GDestroyNotify destroy, void *data);

/* From any thread. Calls `handler` on the UI thread, in order of posting. */
void ui_post(Handler handler, void *data);
/* From any thread; cheap enough to call for each change of a counter that a screen shows. */
void ui_redraw(void);
/* Acts as if that key were pressed next. */
void ui_press(const char *key);

/* A line above the footer, until the next key. Only ROLE_GOOD and ROLE_TEXT also fade by
 * themselves. ROLE_GOOD, ROLE_WARNING and ROLE_ERROR get their glyph. */
void ui_toast(Role role, const char *format, ...) G_GNUC_PRINTF(2, 3);
void ui_toast_error(const GError *error);

/* Offers text to the terminal's clipboard (OSC 52), which works over SSH too. */
void ui_copy(const char *text);

/* Runs $VISUAL or $EDITOR on a private file whose name ends in `suffix` (".json"). `edited` is not
 * called if the editor fails or the top screen has closed meanwhile. */
void ui_edit_externally(const char *text, const char *suffix,
                        void (*edited)(void *state, const char *text), void *state);
