/* The first row is the header unless there is evidence that it is a title. Passing over a real
 * header would lose a row in silence, while keeping a title shows at once. */
#include "table.h"

bool cell_is_blank(const Cell *cell) {
    for (size_t i = 0; i < cell->size; i++) {
        if (!g_ascii_isspace(cell->text[i])) {
            return false;
        }
    }
    return true;
}

bool cell_is_number(const Cell *cell) {
    bool digit = false;
    for (size_t i = 0; i < cell->size; i++) {
        char character = cell->text[i];
        digit |= g_ascii_isdigit(character);
        if (!g_ascii_isdigit(character) && !strchr("+-.,:/%$' TZ", character)) {
            return false;
        }
    }
    return digit && !g_ascii_isalpha(cell->text[0]);
}

size_t row_extent(const Row *row) {
    size_t extent = row->count;
    while (extent > 0 && cell_is_blank(&row->cells[extent - 1])) {
        extent--;
    }
    return extent;
}

static size_t count_filled(const Row *row) {
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++) {
        filled += !cell_is_blank(&row->cells[i]);
    }
    return filled;
}

/* Years and months name columns, though never the first. */
static bool is_period(const Cell *cell) {
    return cell->size >= 4 && (cell->size == 4 || cell->text[4] == '-') &&
           (memcmp(cell->text, "19", 2) == 0 || memcmp(cell->text, "20", 2) == 0);
}

static bool could_be_names(const Row *row, bool with_periods) {
    bool first = true;
    for (size_t i = 0; i < row->count; i++) {
        const Cell *cell = &row->cells[i];
        if (cell_is_number(cell) && (first || !with_periods || !is_period(cell))) {
            return false;
        }
        first &= cell_is_blank(cell);
    }
    return true;
}

static bool has_number_under_name(const Row *names, const Row *below) {
    for (size_t i = 0; i < MIN(names->count, below->count); i++) {
        const Cell *name = &names->cells[i];
        if (!cell_is_blank(name) && !cell_is_number(name) && cell_is_number(&below->cells[i])) {
            return true;
        }
    }
    return false;
}

typedef struct {
    size_t filled; /* the most cells in any of them */
    size_t extent;
    bool gap; /* an empty row follows one of them */
} Above;

static bool is_header(const GPtrArray *rows, guint index, const Above *above) {
    const Row *row = rows->pdata[index];
    size_t extent = row_extent(row);
    if (count_filled(row) <= above->filled || extent <= above->extent) {
        return false;
    }
    guint below = rows->len - index - 1;
    guint fitting = 0;
    bool contrast = false;
    for (guint i = index + 1; i < rows->len; i++) {
        const Row *other = rows->pdata[i];
        fitting += row_extent(other) > above->extent && (row_extent(other) <= extent || above->gap);
        contrast |= has_number_under_name(row, other);
    }
    bool lone_cells = above->filled == 1;
    /* "Smith, John" under "name" is one column with its quotes forgotten. */
    bool prose = row->count > 1 && row->cells[1].size > 0 && row->cells[1].text[0] == ' ';
    bool evidence = above->gap || contrast || (lone_cells && !prose);
    return could_be_names(row, lone_cells || above->gap) && evidence &&
           (below > 0 ? 2 * fitting >= below : above->gap);
}

guint rows_find_header(const GPtrArray *rows) {
    Above above = {0};
    for (guint i = 1; i < rows->len; i++) {
        const Row *previous = rows->pdata[i - 1];
        const Row *row = rows->pdata[i];
        gint64 spanned =
            previous->raw ? count_line_ends(previous->raw, previous->raw + previous->raw_size) : 0;
        above.filled = MAX(above.filled, count_filled(previous));
        above.extent = MAX(above.extent, row_extent(previous));
        above.gap |= row->line > previous->line + spanned + 1;
        if (is_header(rows, i, &above)) {
            return i;
        }
    }
    return 0;
}
