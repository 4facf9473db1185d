/* The frame being drawn, as cells with roles. The display turns it into colours. */
#pragma once

#include "penstock/tui/draw.h"

enum {
    CELL_CHARACTERS = 4 /* one that takes room, and those that combine with it */
};

typedef struct {
    gunichar characters[CELL_CHARACTERS]; /* none in the right half of a wide character */
    Role ink;
    Role background;
} Cell;

typedef struct {
    Cell *cells;
    int width, height;
    int cursor_x, cursor_y; /* -1 hides it */
    bool unicode;
    bool animated; /* something in this frame moves */
} Canvas;

extern Canvas canvas;

void canvas_begin(int width, int height);
void canvas_free(void);
/* Mutes all that has been drawn in `area`, as the backdrop of a dialog. */
void canvas_fade(Rect area);
/* Counts tenths of a second, and asks for another frame. */
gint64 canvas_animate(void);

/* One character of some text, as it is shown. */
typedef struct {
    size_t size; /* in bytes */
    int width;
    gunichar character;
    char escape[12]; /* shown instead, unless empty */
} Letter;

Letter letter_at(const char *at, const char *end);
int letters_width(const char *start, const char *end);
/* The end of the longest start of the text that fits. */
const char *letters_fit(const char *start, const char *end, int width);
/* Where the next row of one wrapped line starts: after a space if possible, and never at `start`.
 */
const char *letters_wrap(const char *start, const char *end, int width);
/* Draws what fits, with no ellipsis, and cuts it off `line`. */
void canvas_write(Rect *line, Role role, const char *start, const char *end);

/* A thumb on the right edge of a box, if not everything is in view. */
void draw_scrollbar(Rect edge, size_t first, size_t visible, size_t count);
/* Returns the area that it took from `line`. */
Rect draw_button(Rect *line, const char *label, bool focused);
