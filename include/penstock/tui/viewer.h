/* Read-only styled text that scrolls, wraps and can be searched. Content is appended piece by
 * piece. Keys: movement, / search, n N (while searching), w wrap, Left Right (while not wrapped).
 */
#pragma once

#include "penstock/data/json.h"
#include "penstock/tui/screen.h"

typedef struct Viewer Viewer;

typedef enum {
    VIEW_AUTO, /* JSON or XML by its first character, hex if it is not text */
    VIEW_TEXT,
    VIEW_JSON,
    VIEW_XML,
    VIEW_HEX,
} ViewAs;

Viewer *viewer_new(void);
void viewer_free(Viewer *viewer);

/* Keeps the scroll position and search, for a refresh. For other content, also scroll to 0. */
void viewer_clear(Viewer *viewer);
/* To a line of the content, counted from 0. */
void viewer_scroll_to(Viewer *viewer, size_t line);

/* A line ends at each "\n". */
void viewer_add(Viewer *viewer, Role role, const char *text);
void viewer_addf(Viewer *viewer, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* If the current line wraps, its further rows start below where its next text will. */
void viewer_hang(Viewer *viewer);
/* These add whole lines. A heading gets a blank line above it, unless it comes first. A value
 * wraps within its own column; a NULL value adds nothing. */
void viewer_add_heading(Viewer *viewer, const char *text);
void viewer_add_labelled(Viewer *viewer, int label_width, const char *label, Role role,
                         const char *value);
/* Indented and coloured. The data may be cut short, as from a ranged read. */
void viewer_add_data(Viewer *viewer, const void *data, size_t size, ViewAs as);
void viewer_add_json(Viewer *viewer, const Json *value);
/* Colours a piece of JSON and leaves its layout alone: for the lines of a comparison. */
void viewer_add_json_piece(Viewer *viewer, const char *text);
/* The background of the lines that are started from now on, such as ROLE_ADDED; ROLE_TEXT ends it.
 */
void viewer_set_background(Viewer *viewer, Role role);

/* The lines that it needs at that width. */
int viewer_height(Viewer *viewer, int width);
/* In a box, unless the title is NULL. */
void viewer_draw(Viewer *viewer, Rect area, const char *title, bool focused);
/* Ignores the mouse outside the viewer. */
bool viewer_input(Viewer *viewer, const Input *input);
