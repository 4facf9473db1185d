#include "table.h"

enum {
    SAMPLE_ROWS = 40,
    SAMPLE_SIZE = 1024 * 1024,
};

typedef struct {
    char *key; /* its name as JSON, with the colon */
    size_t key_size;
    bool named;
} Column;

struct RowTable {
    Reading *reading;
    bool sparse;
    GPtrArray *sample; /* the first rows, until the header is known; then NULL */
    size_t sample_size;
    Row *header;
    bool spaced;  /* the header has a space after each delimiter, so the rows will too */
    size_t width; /* the cells that a row must have, or is padded to */
    GArray *columns;
    size_t keys_size;
    GPtrArray *names;
    GHashTable *taken; /* each name, with the next number to try after it */
    GString *out;
    GString *escaped;
};

static size_t text_size_of(const Row *row) {
    size_t size = 0;
    for (size_t i = 0; i < row->count; i++) {
        size += row->cells[i].size;
    }
    return size;
}

/* In one allocation. */
static Row *copy_row(const Row *row, size_t *size) {
    size_t problem_size = row->problem ? strlen(row->problem) + 1 : 0;
    *size =
        sizeof(Row) + row->count * sizeof(Cell) + text_size_of(row) + row->raw_size + problem_size;
    Row *copy = g_malloc(*size);
    *copy = *row;
    copy->cells = (Cell *)(copy + 1);
    char *text = (char *)(copy->cells + row->count);
    for (size_t i = 0; i < row->count; i++) {
        copy->cells[i] = row->cells[i];
        copy->cells[i].text = text;
        text = mempcpy(text, row->cells[i].text, row->cells[i].size);
    }
    copy->raw = row->raw ? memcpy(text, row->raw, row->raw_size) : NULL;
    copy->problem = row->problem ? memcpy(text + row->raw_size, row->problem, problem_size) : NULL;
    return copy;
}

static void clear_column(void *column) {
    g_free(((Column *)column)->key);
}

RowTable *row_table_new(Reading *reading, bool sparse) {
    RowTable *table = g_new(RowTable, 1);
    *table = (RowTable){.reading = reading,
                        .sparse = sparse,
                        .sample = g_ptr_array_new_with_free_func(g_free),
                        .columns = g_array_new(FALSE, FALSE, sizeof(Column)),
                        .names = g_ptr_array_new_with_free_func(g_free),
                        .taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .out = g_string_new(NULL),
                        .escaped = g_string_new(NULL)};
    g_array_set_clear_func(table->columns, clear_column);
    reading->facts.columns = table->names;
    return table;
}

void row_table_free(RowTable *table) {
    table->reading->facts.columns = NULL;
    g_clear_pointer(&table->sample, g_ptr_array_unref);
    g_free(table->header);
    g_array_unref(table->columns);
    g_ptr_array_unref(table->names);
    g_hash_table_unref(table->taken);
    g_string_free(table->out, TRUE);
    g_string_free(table->escaped, TRUE);
    g_free(table);
}

static char *claim_name(RowTable *table, const char *wanted) {
    int number = GPOINTER_TO_INT(g_hash_table_lookup(table->taken, wanted));
    char *name = g_strdup(wanted);
    while (g_hash_table_contains(table->taken, name)) {
        g_free(name);
        name = g_strdup_printf("%s_%d", wanted, ++number);
    }
    g_hash_table_insert(table->taken, g_strdup(name), GINT_TO_POINTER(1));
    g_hash_table_insert(table->taken, g_strdup(wanted), GINT_TO_POINTER(MAX(number, 1)));
    return name;
}

/* Takes the name. */
static void add_column(RowTable *table, char *name, bool named) {
    GString *key = g_string_new(NULL);
    json_append_quoted(key, name, strlen(name));
    g_string_append_c(key, ':');
    Column column = {.key_size = key->len, .named = named};
    column.key = g_string_free(key, FALSE);
    table->keys_size += column.key_size;
    g_array_append_val(table->columns, column);
    g_ptr_array_add(table->names, name);
}

static void add_unnamed_column(RowTable *table) {
    g_autofree char *name = g_strdup_printf("column_%u", table->columns->len + 1);
    add_column(table, claim_name(table, name), false);
}

static bool is_spaced(const Cell *cell) {
    return !cell->quoted && cell->size > 0 && *cell->text == ' ';
}

static void name_columns(RowTable *table) {
    const Row *header = table->header;
    /* Real names first, so that a made-up one never displaces them. */
    g_autofree char **names = g_new0(char *, header->count);
    g_autofree bool *repeated = g_new0(bool, header->count);
    for (size_t i = 0; i < header->count; i++) {
        names[i] = g_strstrip(g_strndup(header->cells[i].text, header->cells[i].size));
        repeated[i] = !g_hash_table_insert(table->taken, g_strdup(names[i]), GINT_TO_POINTER(1));
    }
    for (size_t i = 0; i < header->count; i++) {
        if (*names[i] == '\0') {
            add_unnamed_column(table);
        } else {
            add_column(table, repeated[i] ? claim_name(table, names[i]) : g_strdup(names[i]), true);
        }
        g_free(names[i]);
    }
    table->width = row_extent(header);
    table->spaced = !table->sparse && table->width > 1;
    for (size_t i = 1; i < table->width; i++) {
        table->spaced &= is_spaced(&header->cells[i]);
    }
}

static char *put_cell(RowTable *table, char *out, const Cell *cell) {
    if (cell->kind == CELL_LITERAL) {
        return mempcpy(out, cell->text, cell->size);
    }
    if (cell->kind == CELL_TEXT) {
        json_append_quoted(g_string_truncate(table->escaped, 0), cell->text, cell->size);
        size_t used = (size_t)(out - table->out->str);
        g_string_set_size(table->out, table->out->len + table->escaped->len);
        return mempcpy(table->out->str + used, table->escaped->str, table->escaped->len);
    }
    *out++ = '"';
    out = mempcpy(out, cell->text, cell->size);
    *out++ = '"';
    return out;
}

/* Leaves the row in `out`, as an object or an array. This is the inner loop of every CSV flow,
 * hence one reservation and bare pointers. */
static void print_row(RowTable *table, const Row *row, size_t count, bool as_object) {
    static const Cell empty = {.text = ""};
    g_string_set_size(table->out, text_size_of(row) + table->keys_size + 3 * count + 2);
    char *out = table->out->str;
    *out++ = as_object ? '{' : '[';
    for (size_t i = 0; i < count; i++) {
        const Cell *cell = i < row->count ? &row->cells[i] : &empty;
        if (as_object) {
            const Column *column = &g_array_index(table->columns, Column, i);
            if (!column->named && cell_is_blank(cell)) {
                continue;
            }
            out = mempcpy(out, column->key, column->key_size);
        }
        out = put_cell(table, out, cell);
        *out++ = ',';
    }
    out -= out[-1] == ',';
    *out++ = as_object ? '}' : ']';
    g_string_truncate(table->out, (gsize)(out - table->out->str));
}

static bool emit_bad(RowTable *table, const Row *row, const char *problem, GError **error) {
    if (row->raw) {
        return reading_emit_bad(table->reading, row->raw, row->raw_size, row->line, problem, error);
    }
    print_row(table, row, row->count, false);
    return reading_emit_bad(table->reading, table->out->str, table->out->len, row->line, problem,
                            error);
}

/* As where several exports were joined into one file. */
static bool repeats_header(const RowTable *table, const Row *row) {
    const Row *header = table->header;
    if (row->count != header->count || table->width < 2) {
        return false;
    }
    for (size_t i = 0; i < row->count; i++) {
        if (row->cells[i].size != header->cells[i].size ||
            memcmp(row->cells[i].text, header->cells[i].text, row->cells[i].size) != 0) {
            return false;
        }
    }
    return true;
}

static bool emit_row(RowTable *table, const Row *row, size_t extent, GError **error) {
    if (row->problem) {
        return emit_bad(table, row, row->problem, error);
    }
    /* It may as well be cut off, or have lost a cell in the middle. */
    bool is_short = row->count < table->width && !table->reading->options->pad;
    if (table->header == NULL) {
        print_row(table, row, table->sparse ? MAX(extent, table->width) : row->count, false);
    } else if (repeats_header(table, row)) {
        return true;
    } else if (!table->sparse && (is_short || extent > table->columns->len)) {
        g_autofree char *problem = g_strdup_printf(
            "the row has %zu cell%s, but the header on line %ld has %zu%s", row->count,
            row->count == 1 ? "" : "s", (long)table->header->line, table->width,
            is_short ? "; set `pad` if only empty last cells are left out" : "");
        return emit_bad(table, row, problem, error);
    } else {
        while (table->columns->len < extent) {
            add_unnamed_column(table);
        }
        for (Cell *cell = row->cells + 1; table->spaced && cell < row->cells + row->count; cell++) {
            if (is_spaced(cell)) {
                cell->text++;
                cell->size--;
            }
        }
        print_row(table, row, MAX(extent, table->width), true);
    }
    return reading_emit(table->reading, table->out->str, table->out->len, row->line, error);
}

static bool take_header(RowTable *table, GPtrArray *rows, GError **error) {
    guint rival = 0;
    guint index = table->reading->options->header_line ? 0 : rows_find_header(rows, &rival);
    if (rival) {
        return reading_fail(table->reading, ((const Row *)rows->pdata[index])->line, error,
                            "this could be the header, or a title above one on line %ld; set "
                            "`header_line`",
                            (long)((const Row *)rows->pdata[rival])->line);
    }
    for (guint i = 0; i <= index; i++) {
        const Row *row = rows->pdata[i];
        if (row->problem && (i == index || !table->sparse)) {
            return reading_fail(table->reading, row->line, error, "%s", row->problem);
        }
    }
    table->header = g_ptr_array_steal_index(rows, index);
    g_ptr_array_remove_range(rows, 0, index);
    name_columns(table);
    return true;
}

bool row_table_finish(RowTable *table, GError **error) {
    g_autoptr(GPtrArray) rows = g_steal_pointer(&table->sample);
    if (rows == NULL || rows->len == 0) {
        return true;
    }
    if (table->reading->options->no_header) {
        for (guint i = 0; i < rows->len; i++) {
            table->width = MAX(table->width, row_extent(rows->pdata[i]));
        }
    } else if (!take_header(table, rows, error)) {
        return false;
    }
    for (guint i = 0; i < rows->len; i++) {
        if (!emit_row(table, rows->pdata[i], row_extent(rows->pdata[i]), error)) {
            return false;
        }
    }
    return true;
}

bool row_table_add(RowTable *table, const Row *row, GError **error) {
    size_t extent = row_extent(row);
    if ((extent == 0 && row->problem == NULL) || row->line < table->reading->options->header_line) {
        return true;
    }
    if (table->sample == NULL) {
        return emit_row(table, row, extent, error);
    }
    size_t size = 0;
    g_ptr_array_add(table->sample, copy_row(row, &size));
    table->sample_size += size;
    return (table->sample->len < SAMPLE_ROWS && table->sample_size < SAMPLE_SIZE) ||
           row_table_finish(table, error);
}
