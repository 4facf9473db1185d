/* The rows of a previewed file as a table that also scrolls sideways. */
#pragma once

#include "penstock/service/preview.h"
#include "penstock/tui/tui.h"

typedef struct PreviewGrid PreviewGrid;

/* Borrows the preview. */
PreviewGrid *preview_grid_new(const Preview *preview);
void preview_grid_free(PreviewGrid *grid);

void preview_grid_draw(PreviewGrid *grid, Rect area, const char *title);
bool preview_grid_input(PreviewGrid *grid, const Input *input);
