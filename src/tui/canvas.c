#include "canvas.h"

Canvas canvas;

void canvas_begin(int width, int height) {
    canvas.cells = g_renew(Cell, canvas.cells, (size_t)width * (size_t)height);
    canvas.width = width;
    canvas.height = height;
    canvas.cursor_x = canvas.cursor_y = -1;
    canvas.animated = false;
    for (int i = 0; i < width * height; i++) {
        canvas.cells[i] = (Cell){.characters = {' '}};
    }
}

void canvas_free(void) {
    g_free(canvas.cells);
    canvas = (Canvas){0};
}

gint64 canvas_animate(void) {
    canvas.animated = true;
    return g_get_monotonic_time() / (100 * G_TIME_SPAN_MILLISECOND);
}

static Cell *cell_at(int x, int y) {
    bool inside = rect_contains((Rect){0, 0, canvas.width, canvas.height}, x, y);
    return inside ? &canvas.cells[y * canvas.width + x] : NULL;
}

static void set_character(Cell *cell, gunichar character) {
    memset(cell->characters, 0, sizeof cell->characters);
    cell->characters[0] = character;
}

static void put(int x, int y, gunichar character, int width, Role role) {
    Cell *cell = cell_at(x, y);
    if (cell == NULL || cell_at(x + width - 1, y) == NULL) {
        return;
    }
    /* Half of a wide character cannot stay. */
    if (cell->characters[0] == 0) {
        set_character(cell - 1, ' ');
    }
    Cell *after = cell_at(x + width, y);
    if (after && after->characters[0] == 0) {
        set_character(after, ' ');
    }
    for (int i = 0; i < width; i++) {
        set_character(cell + i, i == 0 ? character : 0);
        cell[i].ink = role;
    }
}

static void combine(Cell *cell, gunichar character) {
    for (int i = 1; cell && i < CELL_CHARACTERS; i++) {
        if (cell->characters[i] == 0) {
            cell->characters[i] = character;
            return;
        }
    }
}

void canvas_write(Rect *line, Role role, const char *start, const char *end) {
    Cell *previous = NULL;
    while (start < end && line->height > 0) {
        Letter letter = letter_at(start, end);
        if (letter.width > line->width) {
            return;
        }
        if (letter.width == 0) {
            combine(previous, letter.character);
        } else if (letter.escape[0]) {
            for (int i = 0; i < letter.width; i++) {
                put(line->x + i, line->y, (gunichar)letter.escape[i], 1, role);
            }
            previous = NULL;
        } else {
            put(line->x, line->y, letter.character, letter.width, role);
            previous = cell_at(line->x, line->y);
        }
        rect_cut_left(line, letter.width);
        start += letter.size;
    }
}

void draw_repeat(Rect area, Role role, const char *glyph) {
    Letter letter = letter_at(glyph, glyph + strlen(glyph));
    gunichar character = letter.width == 1 ? letter.character : '?';
    for (int y = area.y; y < area.y + area.height; y++) {
        for (int x = area.x; x < area.x + area.width; x++) {
            put(x, y, character, 1, role);
        }
    }
}

static void restyle(Rect area, void (*change)(Cell *cell, Role role), Role role) {
    for (int y = area.y; y < area.y + area.height; y++) {
        for (int x = area.x; x < area.x + area.width; x++) {
            Cell *cell = cell_at(x, y);
            if (cell) {
                change(cell, role);
            }
        }
    }
}

static void set_background(Cell *cell, Role role) {
    cell->background = role;
}

static void set_only_ink(Cell *cell, Role role) {
    cell->ink = role;
    cell->background = ROLE_TEXT;
}

void draw_highlight(Rect area, Role role) {
    restyle(area, set_background, role);
}

void draw_fill(Rect area, Role role) {
    draw_repeat(area, ROLE_TEXT, " ");
    draw_highlight(area, role);
}

void canvas_fade(Rect area) {
    restyle(area, set_only_ink, ROLE_BORDER);
    canvas.cursor_x = canvas.cursor_y = -1;
}
