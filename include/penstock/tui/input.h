/* One key, paste or mouse event. A key is known by its name: a character ("a", "A", "/", "é"), or
 * Enter Esc Tab Shift-Tab Space Backspace Del Up Down Left Right Home End PgUp PgDn Ctrl-Left
 * Ctrl-Right Shift-Up Shift-Down, F1 to F12, Ctrl-A to Ctrl-Y. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    INPUT_KEY,
    INPUT_PASTE,
    INPUT_CLICK,
    INPUT_SCROLL,
} InputKind;

typedef struct {
    InputKind kind;
    const char *key;  /* "" unless a key */
    const char *text; /* what a printable key or a paste would insert; otherwise NULL */
    int x, y;         /* of the mouse */
    int scroll;       /* lines; negative is up */
} Input;

/* Whether it is one of the keys in a list such as "Down j". */
bool input_is(const Input *input, const char *keys);
bool input_is_mouse(const Input *input);

/* Applies arrows, j k, paging keys and the wheel to a position in 0 to count - 1. False for
 * any other input. */
bool input_move(const Input *input, size_t *position, size_t count, int page);
