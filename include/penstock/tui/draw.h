/* Drawing, for a screen's draw function. Everything is clipped to its rectangle, which may be
 * empty. All text is escaped here, so pass outside bytes as they are; NULL draws nothing. Write
 * glyphs as UTF-8: those below, arrows, blocks and box lines turn into ASCII in other locales. */
#pragma once

#include "penstock/tui/theme.h"

#define GLYPH_GOOD "✓"
#define GLYPH_BAD "✗"
#define GLYPH_WARNING "▲"
#define GLYPH_ON "●"
#define GLYPH_OFF "○"
#define GLYPH_POINTER "▸"
#define GLYPH_OPEN "▾"
#define GLYPH_ARROW "→"
#define GLYPH_DOT "·"
#define GLYPH_MORE "…"

typedef struct {
    int x, y, width, height;
} Rect;

/* Each cuts a strip, of at most that size, off `area` and returns the strip. */
Rect rect_cut_top(Rect *area, int height);
Rect rect_cut_bottom(Rect *area, int height);
Rect rect_cut_left(Rect *area, int width);
Rect rect_cut_right(Rect *area, int width);
Rect rect_inset(Rect area, int horizontal, int vertical);
Rect rect_centre(Rect area, int width, int height);
/* One line of it, counted from 0; empty when there is no such line. */
Rect rect_row(Rect area, int row);
bool rect_contains(Rect area, int x, int y);

/* In columns, as drawn. */
int draw_width(const char *text);

/* On the first line of `area`, ending in … when cut short. */
void draw_text(Rect area, Role role, const char *text);
void draw_textf(Rect area, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
void draw_text_right(Rect area, Role role, const char *text);
/* Cuts the start instead of the end: for paths. */
void draw_text_tail(Rect area, Role role, const char *text);
/* These also cut what they drew off `line`, so that pieces in several roles follow each other. */
void draw_span(Rect *line, Role role, const char *text);
void draw_spanf(Rect *line, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A muted label in a column of that width, then the value; cuts the line off the top of `area`. */
void draw_labelled(Rect *area, int label_width, const char *label, Role role, const char *value);

/* Breaks at spaces and line feeds. Both return the number of lines that the whole text needs. */
int draw_wrapped(Rect area, Role role, const char *text);
int draw_wrapped_height(int width, const char *text);

/* Blanks the area. Text drawn there afterwards keeps this background. */
void draw_fill(Rect area, Role role);
/* Changes the background and keeps the text. */
void draw_highlight(Rect area, Role role);
/* Fills every cell with one glyph, such as "─" or "│". */
void draw_repeat(Rect area, Role role, const char *glyph);

/* A blank frame with a title (or NULL). Returns the inside. */
Rect draw_box(Rect area, const char *title, bool focused);
/* A note at the right of the top edge of the box that was drawn in `area`. */
void draw_box_note(Rect area, Role role, const char *note);

/* The current frame of the spinner. Asking for it keeps the screen animating. */
const char *draw_spinner(void);
/* What a pane shows instead of its content. `advice` (or NULL) says what to do next. */
void draw_empty(Rect area, const char *headline, const char *advice);
void draw_loading(Rect area, const char *what);
void draw_error(Rect area, const char *message, const char *advice);

/* The first position to show, moved as little as keeps `cursor` in view. */
size_t scroll_to_show(size_t first, size_t cursor, size_t count, int height);
