#include "grid.h"

/* A spooled row is its size, then for each cell one of these, its text and a NUL. */
typedef struct {
    guint32 size;
    guint16 column;
    guint16 kind;
} Stored;

struct Grid {
    size_t cell_limit;
    Spool *rows;
    GPtrArray *names;
    GHashTable *columns; /* by name, counted from 1 */
    GArray *last_use;    /* for each column, the number of the last record that filled it */
    gint64 records;
    bool has_names;
    GString *row;
};

Grid *grid_new(size_t cell_limit) {
    Grid *grid = g_new(Grid, 1);
    *grid = (Grid){.cell_limit = cell_limit,
                   .rows = spool_new(SPOOL_MEMORY),
                   .names = g_ptr_array_new_with_free_func(g_free),
                   .columns = g_hash_table_new(g_str_hash, g_str_equal),
                   .last_use = g_array_new(FALSE, TRUE, sizeof(gint64)),
                   .row = g_string_new(NULL)};
    return grid;
}

void grid_free(Grid *grid) {
    if (grid) {
        spool_unref(grid->rows);
        g_hash_table_unref(grid->columns);
        g_ptr_array_unref(grid->names);
        g_array_unref(grid->last_use);
        g_string_free(grid->row, TRUE);
        g_free(grid);
    }
}

gint64 grid_size(const Grid *grid) {
    return spool_size(grid->rows);
}

static guint find_column(Grid *grid, const char *name, guint position) {
    if (position < grid->names->len && g_str_equal(grid->names->pdata[position], name)) {
        return position;
    }
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(grid->columns, name));
    if (number == 0) {
        g_ptr_array_add(grid->names, g_strdup(name));
        number = grid->names->len;
        g_hash_table_insert(grid->columns, grid->names->pdata[number - 1],
                            GUINT_TO_POINTER(number));
        g_array_set_size(grid->last_use, number);
    }
    return number - 1;
}

static size_t count_units(const char *text, size_t size) {
    size_t units = 0;
    for (size_t i = 0; i < size; i++) {
        units += (((guchar)text[i] & 0xc0) != 0x80) + ((guchar)text[i] >= 0xf0);
    }
    return units;
}

static bool add_cell(Grid *grid, const char *name, guint position, const Json *value,
                     GError **error) {
    guint column = find_column(grid, name, position);
    gint64 *last_use = &g_array_index(grid->last_use, gint64, column);
    if (column >= COLUMN_LIMIT) {
        return fail(error, ERROR_INVALID, "the table would pass the limit of 16,384 columns");
    }
    if (*last_use == grid->records) {
        return fail(error, ERROR_INVALID, "the record has two members named %s", name);
    }
    *last_use = grid->records;
    JsonType type = json_type(value);
    size_t start = grid->row->len + sizeof(Stored);
    g_string_set_size(grid->row, start);
    if (type != JSON_NULL) {
        json_append_text(grid->row, value);
    }
    Stored stored = {(guint32)(grid->row->len - start), (guint16)column,
                     type == JSON_NUMBER || type == JSON_BOOLEAN ? CELL_LITERAL : CELL_TEXT};
    memcpy(grid->row->str + start - sizeof stored, &stored, sizeof stored);
    g_string_append_c(grid->row, '\0');
    return grid->cell_limit == 0 || stored.size <= grid->cell_limit ||
           count_units(grid->row->str + start, stored.size) <= grid->cell_limit ||
           fail(error, ERROR_INVALID, "%s is longer than the %zu characters that a cell can hold",
                name, grid->cell_limit);
}

static bool add_cells(Grid *grid, const Json *record, GError **error) {
    JsonType type = json_type(record);
    if (type != JSON_OBJECT && type != JSON_ARRAY) {
        return add_cell(grid, "column_1", 0, record, error);
    }
    guint position = 0;
    JSON_FOR_EACH (value, record) {
        char numbered[32];
        if (type == JSON_ARRAY && json_type(value) == JSON_OBJECT) {
            return fail(error, ERROR_INVALID,
                        "the message is a list of records, not a row; put decode or split first");
        }
        if (type == JSON_ARRAY) {
            g_snprintf(numbered, sizeof numbered, "column_%u", position + 1);
        }
        if (!add_cell(grid, type == JSON_ARRAY ? numbered : json_name(value), position++, value,
                      error)) {
            return false;
        }
    }
    grid->has_names |= type == JSON_OBJECT;
    return true;
}

bool grid_add(Grid *grid, const Json *record, GError **error) {
    guint known = grid->names->len;
    grid->records++;
    g_string_set_size(grid->row, sizeof(guint32));
    if (!add_cells(grid, record, error)) {
        for (guint i = known; i < grid->names->len; i++) {
            g_hash_table_remove(grid->columns, grid->names->pdata[i]);
        }
        g_ptr_array_set_size(grid->names, (int)known);
        return false;
    }
    guint32 size = (guint32)(grid->row->len - sizeof size);
    memcpy(grid->row->str, &size, sizeof size);
    return spool_append(grid->rows, grid->row->str, grid->row->len, error);
}

static bool load_row(Input *input, Row *row, GError **error) {
    guint32 size = 0;
    if (!input_want(input, sizeof size, error)) {
        return false;
    }
    memcpy(&size, input->at, sizeof size);
    input->at += sizeof size;
    if (!input_want(input, size, error)) {
        return false;
    }
    for (size_t i = 0; i < row->count; i++) {
        row->cells[i] = (Cell){"", 0, .kind = CELL_TEXT};
    }
    for (const char *end = input->at + size; input->at < end;) {
        Stored stored;
        memcpy(&stored, input->at, sizeof stored);
        row->cells[stored.column] =
            (Cell){input->at + sizeof stored, stored.size, .kind = stored.kind};
        input->at += sizeof stored + stored.size + 1;
    }
    return true;
}

bool grid_visit(Grid *grid, bool with_header, RowVisitor visit, void *data,
                GCancellable *cancellable, GError **error) {
    g_autofree Cell *cells = g_new(Cell, grid->names->len);
    Row row = {.cells = cells, .count = grid->names->len};
    for (size_t i = 0; i < row.count; i++) {
        cells[i] = (Cell){grid->names->pdata[i], strlen(grid->names->pdata[i]), .kind = CELL_TEXT};
    }
    bool going = !with_header || !grid->has_names || visit(&row, true, data, error);
    g_autoptr(Reader) reader = spool_reader(grid->rows);
    g_autoptr(Input) input = input_new(reader, cancellable);
    while (going && (input->at < input->end || input->total < grid_size(grid))) {
        going = load_row(input, &row, error) && visit(&row, false, data, error);
    }
    return going;
}
