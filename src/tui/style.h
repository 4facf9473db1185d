/* How the current theme shows a cell. */
#pragma once

#include "penstock/tui/theme.h"

/* A colour is one of these, a palette index, or COLOUR_RGB plus 0xRRGGBB. */
enum {
    COLOUR_UNSET = -2,
    COLOUR_DEFAULT = -1,
    COLOUR_RGB = 1 << 24
};

enum {
    STYLE_BOLD = 1 << 0,
    STYLE_DIM = 1 << 1,
    STYLE_UNDERLINE = 1 << 2,
    STYLE_REVERSE = 1 << 3
};

typedef struct {
    int foreground, background;
    unsigned attributes;
} Style;

/* From words such as "#ffffff on blue bold". */
bool style_parse(const char *text, Style *style, GError **error);
/* The nearest colour of a terminal that has that many, as the number that ncurses takes. */
int colour_for_terminal(int colour, int colours);

/* Call it before a theme is loaded. With fewer than 8, every theme is monochrome. */
void theme_set_colours(int colours);
/* Its colours are the terminal's numbers. */
Style theme_style(Role ink, Role background);
