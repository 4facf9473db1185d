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

/* The columns in which this row has a name, and most cells below it a number. */
static guint count_named_numbers(const GPtrArray *rows, guint index) {
    const Row *names = rows->pdata[index];
    guint columns = 0;
    for (size_t column = 0; column < names->count; column++) {
        int balance = 0;
        for (guint i = index + 1; i < rows->len; i++) {
            const Row *row = rows->pdata[i];
            if (column < row->count && !cell_is_blank(&row->cells[column])) {
                balance += cell_is_number(&row->cells[column]) ? 1 : -1;
            }
        }
        const Cell *name = &names->cells[column];
        columns += balance > 0 && !cell_is_blank(name) && !cell_is_number(name);
    }
    return columns;
}

static bool follows_gap(const GPtrArray *rows, guint index) {
    const Row *previous = rows->pdata[index - 1];
    gint64 spanned =
        previous->raw ? count_line_ends(previous->raw, previous->raw + previous->raw_size) : 0;
    return ((const Row *)rows->pdata[index])->line > previous->line + spanned + 1;
}

/* As "Smith, John": one text that a comma has cut. */
static bool is_prose(const Row *row) {
    return row->count > 1 && row->cells[1].size > 0 && row->cells[1].text[0] == ' ';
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
    bool contrast = count_named_numbers(rows, index) > 0;
    for (guint i = index + 1; i < rows->len; i++) {
        const Row *other = rows->pdata[i];
        fitting += row_extent(other) > above->extent && (row_extent(other) <= extent || above->gap);
    }
    bool lone_cells = above->filled == 1;
    /* Prose under "name" is one column with its quotes forgotten. */
    bool evidence = above->gap || contrast || (lone_cells && !is_prose(row));
    return could_be_names(row, lone_cells || above->gap) && evidence &&
           (below > 0 ? 2 * fitting >= below : above->gap);
}

typedef enum {
    UNLIKELY,
    POSSIBLE,
    LIKELY
} Odds;

/* Under a title that is as wide as the table, the header shows only by its names over numbers. */
static Odds odds_under_wide_title(const GPtrArray *rows, guint index, const Above *above) {
    const Row *first = rows->pdata[0];
    const Row *row = rows->pdata[index];
    size_t filled = count_filled(row);
    guint named = count_named_numbers(rows, index);
    if (named == 0 || filled < row_extent(row) || !could_be_names(row, false) ||
        follows_gap(rows, index + 1) || filled < row_extent(rows->pdata[index + 1])) {
        return UNLIKELY;
    }
    bool odd_title = !could_be_names(first, true) || (is_prose(first) && !is_prose(row));
    if (!follows_gap(rows, index)) {
        bool sparse_title = above->filled > 1 && 2 * above->filled <= filled;
        return index == 1 && (sparse_title || (odd_title && named > 1)) ? LIKELY : UNLIKELY;
    }
    if (index > 1 && above->filled >= filled) {
        return UNLIKELY; /* full rows above it are a table that has begun */
    }
    return odd_title || above->filled < filled || named > 1 ? LIKELY : POSSIBLE;
}

guint rows_find_header(const GPtrArray *rows, guint *rival) {
    Above above = {0};
    for (guint i = 1; i < rows->len; i++) {
        const Row *previous = rows->pdata[i - 1];
        above.filled = MAX(above.filled, count_filled(previous));
        above.extent = MAX(above.extent, row_extent(previous));
        above.gap |= follows_gap(rows, i);
        Odds odds = is_header(rows, i, &above) ? LIKELY : odds_under_wide_title(rows, i, &above);
        if (odds == LIKELY) {
            *rival = 0;
            return i;
        }
        *rival = odds == POSSIBLE ? i : *rival;
    }
    return 0;
}
