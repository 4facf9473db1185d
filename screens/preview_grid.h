/* The rows of a previewed file as a table that also scrolls sideways. */
#pragma once

#include "penstock/service/preview.h"
#include "penstock/tui/tui.h"

typedef struct Grid Grid;

/* Borrows the preview. */
Grid *grid_new(const Preview *preview);
void grid_free(Grid *grid);

void grid_draw(Grid *grid, Rect area, const char *title);
bool grid_input(Grid *grid, const Input *input);
