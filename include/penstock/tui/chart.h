/* Pictures of numbers. Values run from oldest to newest, are scaled from zero, and the newest that
 * fit are drawn against the right edge. */
#pragma once

#include "penstock/tui/draw.h"

/* `fraction` is 0 to 1; a negative one animates, for an unknown total. */
void draw_progress(Rect area, Role role, double fraction);
void draw_sparkline(Rect area, Role role, const double *values, size_t count);
/* An area chart with a labelled axis. */
void draw_chart(Rect area, Role role, const double *values, size_t count);

/* The latest samples of something. Start with {0}. */
typedef struct {
    double values[240];
    size_t count;
} Series;

void series_add(Series *series, double value);
