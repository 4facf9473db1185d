/* Colours are named by role, and a theme says how each role looks. Themes may have no colours, so
 * a state also needs a word or a glyph. */
#pragma once

#include "penstock/base/error.h"

typedef enum {
    ROLE_TEXT,
    ROLE_MUTED,  /* labels, hints, zeros */
    ROLE_STRONG, /* the value that matters */
    ROLE_ACCENT, /* folders, links, work in progress */
    ROLE_HEADING,
    ROLE_KEY, /* a key to press */
    ROLE_GOOD,
    ROLE_WARNING,
    ROLE_ERROR,
    ROLE_MARKED,
    ROLE_BORDER,
    ROLE_FOCUS, /* the border of the pane that has the keyboard */
    ROLE_CHART,

    ROLE_NAME, /* in JSON and XML */
    ROLE_STRING,
    ROLE_NUMBER,
    ROLE_LITERAL,

    /* These have a background: for draw_fill() and draw_highlight(), or for a badge. */
    ROLE_SELECTED,
    ROLE_SELECTED_IDLE, /* in a pane without the keyboard */
    ROLE_INPUT,
    ROLE_MATCH,
    ROLE_ADDED,
    ROLE_REMOVED,
    ROLE_BUTTON, /* also a badge that is neither good nor bad */
    ROLE_DANGER,
    ROLE_HEADER,
    ROLE_RED, /* a connection's colours */
    ROLE_YELLOW,
    ROLE_GREEN,
    ROLE_CYAN,
    ROLE_BLUE,
    ROLE_MAGENTA,
    ROLE_COUNT
} Role;

/* For a connection's colour; ROLE_HEADER for NULL or an unknown one. */
Role role_of_colour(const char *colour);

/* The shipped themes, then the user's own. */
GStrv theme_names(void);
const char *theme_current(void);
/* A theme that fails to load leaves the current one in place. */
bool theme_use(const char *name, GError **error);
/* Saves the current theme's name for the next start, and uses the saved one. */
bool theme_remember(GError **error);
bool theme_restore(GError **error);
