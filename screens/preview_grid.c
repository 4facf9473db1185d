#include "preview_grid.h"

enum {
    WINDOW = 15, /* the file's columns that the table is given at a time */
    WIDEST = 28,
    MEASURED_ROWS = 100,
};

struct PreviewGrid {
    const Preview *preview;
    Table *table;
    int right_edge;             /* of the rows, as last drawn */
    guint first;                /* the leftmost of the file's columns on screen */
    Column columns[WINDOW + 2]; /* the line number, the window and the end */
};

static const PreviewRow *row_at(const PreviewGrid *grid, size_t row) {
    return grid->preview->rows->pdata[row];
}

static const char *value_at(const PreviewGrid *grid, size_t row, guint column) {
    char **cells = row_at(grid, row)->cells;
    for (guint i = 0; *cells && i < column; i++) {
        cells++;
    }
    return *cells ? *cells : "";
}

static Role cell(void *state, size_t row, int column, GString *out) {
    const PreviewGrid *grid = state;
    bool bad = row_at(grid, row)->problem != NULL;
    if (column == 0) {
        g_string_append_printf(out, "%s%" G_GINT64_FORMAT, bad ? GLYPH_BAD " " : "",
                               row_at(grid, row)->line);
        return bad ? ROLE_ERROR : ROLE_MUTED;
    }
    g_string_append(out, value_at(grid, row, grid->first + (guint)column - 1));
    return bad ? ROLE_ERROR : grid->columns[column].right ? ROLE_NUMBER : ROLE_TEXT;
}

/* A bad row has no columns, so its text takes the whole line. */
static bool draw_bad_row(void *state, size_t row, int column, Rect area) {
    const PreviewGrid *grid = state;
    if (column == 0 || row_at(grid, row)->problem == NULL) {
        return false;
    }
    if (column == 1) {
        area.width = MAX(area.width, grid->right_edge - area.x);
        draw_text(area, ROLE_ERROR, value_at(grid, row, 0));
    }
    return true;
}

static void all_cells(void *state, size_t row, GString *out) {
    for (char **value = row_at(state, row)->cells; *value; value++) {
        g_string_append_printf(out, "%s ", *value);
    }
}

static int compare(void *state, size_t left, size_t right, int column) {
    const PreviewGrid *grid = state;
    if (column == 0) {
        return (left > right) - (left < right);
    }
    const char *one = value_at(grid, left, grid->first + (guint)column - 1);
    const char *other = value_at(grid, right, grid->first + (guint)column - 1);
    if (!grid->columns[column].right) {
        return g_ascii_strcasecmp(one, other);
    }
    double difference = g_ascii_strtod(one, NULL) - g_ascii_strtod(other, NULL);
    return (difference > 0) - (difference < 0);
}

static Column measure(const PreviewGrid *grid, guint index) {
    const char *title = grid->preview->columns->pdata[index];
    Column column = {title, draw_width(title), .drop = (int)(index - grid->first), .right = true};
    for (guint row = 0; row < MIN(grid->preview->rows->len, MEASURED_ROWS); row++) {
        const char *value = value_at(grid, row, index);
        char *end = NULL;
        g_ascii_strtod(value, &end);
        if (row_at(grid, row)->problem == NULL) {
            column.width = MAX(column.width, MIN(draw_width(value), WIDEST));
            column.right &= *end == '\0';
        }
    }
    return column;
}

static void lay_out(PreviewGrid *grid) {
    guint count = MIN(WINDOW, grid->preview->columns->len - grid->first);
    grid->columns[0] = (Column){"Line", 5, .right = true};
    for (guint i = 0; i < count; i++) {
        grid->columns[i + 1] = measure(grid, grid->first + i);
    }
    grid->columns[count + 1] = (Column){0};
    Table *earlier = grid->table;
    grid->table = table_new(&(TableType){.columns = grid->columns,
                                         .cell = cell,
                                         .compare = compare,
                                         .draw_cell = draw_bad_row,
                                         .searched = all_cells,
                                         .noun = "row",
                                         .advice = "Tab shows the file itself."},
                            grid);
    table_reload(grid->table, grid->preview->rows->len);
    if (earlier) {
        table_set_filter(grid->table, table_filter(earlier));
        table_select(grid->table, (size_t)MAX(0, table_selected(earlier)));
        table_free(earlier);
    }
}

PreviewGrid *preview_grid_new(const Preview *preview) {
    PreviewGrid *grid = g_new0(PreviewGrid, 1);
    grid->preview = preview;
    lay_out(grid);
    return grid;
}

void preview_grid_free(PreviewGrid *grid) {
    if (grid) {
        table_free(grid->table);
        g_free(grid);
    }
}

void preview_grid_draw(PreviewGrid *grid, Rect area, const char *title) {
    static const Action keys[] = {
        {.key = "Enter", .label = "row", .help = "Show every column of the row."},
        {.key = "Right Left", .label = "columns", .help = "Scroll sideways."},
        {0},
    };
    grid->right_edge = area.x + area.width - 2;
    table_draw(grid->table, area, title, true);
    g_autofree char *note = grid->first ? g_strdup_printf("from column %u of %u", grid->first + 1,
                                                          grid->preview->columns->len)
                                        : text_plural(grid->preview->columns->len, "column");
    draw_box_note(area, ROLE_MUTED, note);
    screen_hint(keys);
}

static void show_row(const PreviewGrid *grid, size_t index) {
    const PreviewRow *row = row_at(grid, index);
    const GPtrArray *names = grid->preview->columns;
    Viewer *viewer = viewer_new();
    if (row->problem) {
        viewer_addf(viewer, ROLE_ERROR, "%s\n\n", row->problem);
        viewer_addf(viewer, ROLE_TEXT, "%s\n", value_at(grid, index, 0));
    }
    for (guint i = 0; !row->problem && i < names->len && row->cells[i]; i++) {
        viewer_add_labelled(viewer, WIDEST, names->pdata[i], ROLE_TEXT, row->cells[i]);
    }
    g_autofree char *title = g_strdup_printf("Line %" G_GINT64_FORMAT, row->line);
    dialog_view(title, viewer);
}

bool preview_grid_input(PreviewGrid *grid, const Input *input) {
    if (table_input(grid->table, input)) {
        return true;
    }
    if (input_is(input, "Enter") && table_selected(grid->table) >= 0) {
        show_row(grid, (size_t)table_selected(grid->table));
    } else if (input_is(input, "Right l") && grid->first + 1 < grid->preview->columns->len) {
        grid->first++;
        lay_out(grid);
    } else if (input_is(input, "Left h") && grid->first > 0) {
        grid->first--;
        lay_out(grid);
    } else {
        return false;
    }
    return true;
}
