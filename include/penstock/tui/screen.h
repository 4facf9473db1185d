/* The stack of screens. A screen is a ScreenType and a state of its own, which every function of
 * the type receives. The screen is drawn afresh after each input, timer, post and finished task,
 * so a handler only changes the state.
 *
 * An input goes to the top screen's `input` function, then to its actions, then to the global keys
 * (Esc : ? q). */
#pragma once

#include "penstock/service/session.h"
#include "penstock/tui/draw.h"
#include "penstock/tui/input.h"

typedef struct Screen Screen;
typedef void (*Handler)(void *state);

/* One table feeds key dispatch, the footer, the help and the read-only guard. It ends with {0}.
 * The footer shows as many as fit, so put the most used first. */
typedef struct {
    const char *key;   /* "d"; or several, "d Del", of which the first is shown */
    const char *label; /* a lower-case word or two for the footer; NULL keeps it to the help */
    const char *help;  /* a sentence */
    Handler run;
    /* Optional. Why it cannot work now, or NULL when it can. Pressing the key shows the reason
     * after a colon, so it is in lower case and has no full stop. */
    const char *(*disabled)(void *state);
    /* Optional. While false the action does not exist, so a key can serve two modes. */
    bool (*shown)(void *state);
    bool writes; /* refused when the screen's connection is read-only */
} Action;

typedef struct {
    const char *title; /* the breadcrumb, until screen_set_title() */
    const Action *actions;
    void (*draw)(void *state, Rect area);
    /* The rest are optional. */
    /* Hands the input to the widget that has the keyboard; true when it was used. */
    bool (*input)(void *state, const Input *input);
    /* The screen is on top again, after a screen above it (not a dialog) has closed. */
    Handler resume;
    /* What leaving would lose, as a sentence, or NULL. Esc and q then ask first, and a jump keeps
     * the screen on the stack. To do something else on Esc, give it an action. */
    const char *(*unsaved)(void *state);
    /* Its tasks and timers have been stopped. Must not block: see task_clean_up(). */
    Handler free;
    bool dialog; /* drawn over the screen below, with no breadcrumb and no global key but Esc */
} ScreenType;

/* A NULL session means that of the screen below. Nothing of the type is called before this
 * returns. */
Screen *screen_push(const ScreenType *type, void *state, Session *session);
/* Closes it and all above it, without asking. The states live until the handler has returned. */
void screen_close(Screen *screen);
/* Closes the top screen as Esc does: never the last one, and asking if it has unsaved work. */
void screen_back(void);
/* Closes screens down to the first, or to one with unsaved work. */
void screen_unwind(void);
Screen *screen_top(void);
/* NULL for the first screen. */
Screen *screen_below(const Screen *screen);
bool screen_is_dialog(const Screen *screen);
/* False while another screen, other than a dialog, covers it. */
bool screen_is_visible(const Screen *screen);

void screen_set_title(Screen *screen, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The connection that the header names and that jumps use. Borrowed; may be NULL. */
Session *screen_session(const Screen *screen);
void screen_set_session(Screen *screen, Session *session);
/* Frees `data` with the screen, however it closes: for the context of a dialog's callback. */
void screen_keep(Screen *screen, void *data, GDestroyNotify destroy);

/* Calls `tick` at that interval while the screen is visible. */
void screen_every(Screen *screen, int milliseconds, Handler tick);
/* Calls it once. Asking again for the same function starts the wait afresh, which debounces. */
void screen_after(Screen *screen, int milliseconds, Handler tick);
void screen_stop_timer(Screen *screen, Handler tick);

/* For widgets, while they draw with the keyboard: lists keys that they handle themselves in the
 * footer and help, and says that letters are being typed, which hides the letter keys. */
void screen_hint(const Action *keys);
void screen_hint_typing(void);
