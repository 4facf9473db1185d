#include "penstock/tui/draw.h"

static int within(int size, int most) {
    return MAX(0, MIN(size, most));
}

Rect rect_cut_top(Rect *area, int height) {
    Rect strip = {area->x, area->y, area->width, within(height, area->height)};
    area->y += strip.height;
    area->height -= strip.height;
    return strip;
}

Rect rect_cut_bottom(Rect *area, int height) {
    height = within(height, area->height);
    area->height -= height;
    return (Rect){area->x, area->y + area->height, area->width, height};
}

Rect rect_cut_left(Rect *area, int width) {
    Rect strip = {area->x, area->y, within(width, area->width), area->height};
    area->x += strip.width;
    area->width -= strip.width;
    return strip;
}

Rect rect_cut_right(Rect *area, int width) {
    width = within(width, area->width);
    area->width -= width;
    return (Rect){area->x + area->width, area->y, width, area->height};
}

Rect rect_inset(Rect area, int horizontal, int vertical) {
    return (Rect){area.x + horizontal, area.y + vertical, MAX(0, area.width - 2 * horizontal),
                  MAX(0, area.height - 2 * vertical)};
}

Rect rect_centre(Rect area, int width, int height) {
    width = within(width, area.width);
    height = within(height, area.height);
    return (Rect){area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width,
                  height};
}

Rect rect_row(Rect area, int row) {
    return (Rect){area.x, area.y + row, area.width, row >= 0 && row < area.height};
}

bool rect_contains(Rect area, int x, int y) {
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}
