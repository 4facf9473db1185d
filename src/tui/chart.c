#include "penstock/tui/chart.h"

#include "canvas.h"

#include "penstock/base/text.h"

#include <math.h>

static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

void series_add(Series *series, double value) {
    if (series->count == G_N_ELEMENTS(series->values)) {
        memmove(series->values, series->values + 1, --series->count * sizeof value);
    }
    series->values[series->count++] = value;
}

void draw_progress(Rect area, Role role, double fraction) {
    area = rect_row(area, 0);
    draw_repeat(area, ROLE_BORDER, "░");
    if (fraction < 0) {
        rect_cut_left(&area, (int)(canvas_animate() % MAX(1, area.width)));
        draw_repeat(rect_cut_left(&area, 3), role, "█");
    } else if (fraction > 0) {
        draw_repeat(rect_cut_left(&area, (int)(MIN(fraction, 1) * area.width)), role, "█");
    }
}

static double highest(const double *values, size_t count, int width) {
    double most = 0;
    for (size_t i = count - MIN(count, (size_t)MAX(0, width)); i < count; i++) {
        most = isfinite(values[i]) ? MAX(most, values[i]) : most;
    }
    return most;
}

/* Zero is a muted baseline, so that it differs both from a small value and from no sample. */
static void draw_bars(Rect area, Role role, const double *values, size_t count, double top) {
    while (count > 0 && area.width > 0) {
        double value = values[--count];
        Rect bar = rect_cut_right(&area, 1);
        if (!(value > 0 && top > 0)) {
            draw_repeat(rect_cut_bottom(&bar, 1), ROLE_BORDER, eighths[1]);
            continue;
        }
        int level = MAX(1, (int)lround(MIN(value / top, 1) * bar.height * 8));
        for (; level > 0; level -= 8) {
            draw_repeat(rect_cut_bottom(&bar, 1), role, eighths[MIN(level, 8)]);
        }
    }
}

void draw_sparkline(Rect area, Role role, const double *values, size_t count) {
    /* The headroom keeps the lines of neighbouring rows apart. */
    draw_bars(rect_row(area, 0), role, values, count, highest(values, count, area.width) * 8 / 7);
}

/* The next round number, so that the axis stays still while the values wander. */
static double round_up(double value) {
    if (value <= 2) {
        return 2;
    }
    double step = MAX(2, pow(10, floor(log10(value))) / 2);
    return MIN(ceil(value / step) * step, 1e18);
}

void draw_chart(Rect area, Role role, const double *values, size_t count) {
    double top = round_up(highest(values, count, area.width));
    g_autofree char *top_label = text_count((gint64)top);
    Rect labels = rect_cut_left(&area, draw_width(top_label) + 1);
    Rect axis = rect_cut_left(&area, 1);
    labels.width--;
    draw_repeat(axis, ROLE_BORDER, "│");
    draw_repeat(rect_row(axis, 0), ROLE_BORDER, "┤");
    draw_text_right(labels, ROLE_MUTED, top_label);
    if (area.height > 1) {
        draw_repeat(rect_cut_bottom(&axis, 1), ROLE_BORDER, "┤");
        draw_text_right(rect_cut_bottom(&labels, 1), ROLE_MUTED, "0");
    }
    draw_bars(area, role, values, count, top);
}
