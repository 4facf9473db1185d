#include "grid.h"

#include "penstock/base/text.h"

typedef struct {
    const char *delimiter;
    bool quoted[256]; /* the bytes that a cell needs quotes for */
    GString *line;
    Spool *out;
} CsvWriter;

/* A spreadsheet would run it. A signed number, in any country's spelling, is no formula. */
static bool is_formula(const Cell *cell) {
    const char *text = cell->text + strspn(cell->text, " \t\r\n");
    if (*text != '+' && *text != '-') {
        return *text == '=' || *text == '@';
    }
    const char *rest = text + 1 + strspn(text + 1, "0123456789.,");
    if (rest > text + 1 && (*rest == 'e' || *rest == 'E')) {
        rest += 1 + (rest[1] == '+' || rest[1] == '-');
        rest += strspn(rest, "0123456789");
    }
    return rest + (*rest == '%') < cell->text + cell->size;
}

static void append_cell(CsvWriter *writer, const Cell *cell, bool alone) {
    bool quoted = *cell->text == ' ' || (alone && (cell->size == 0 || strpbrk(cell->text, " :^~")));
    for (size_t i = 0; i < cell->size; i++) {
        quoted |= writer->quoted[(guchar)cell->text[i]];
    }
    GString *line = writer->line;
    if (quoted) {
        g_string_append_c(line, '"');
    }
    if (is_formula(cell)) {
        g_string_append_c(line, '\'');
    }
    if (!quoted) {
        g_string_append_len(line, cell->text, (gssize)cell->size);
        return;
    }
    for (size_t i = 0; i < cell->size; i++) {
        if (cell->text[i] == '"') {
            g_string_append_c(line, '"');
        }
        g_string_append_c(line, cell->text[i]);
    }
    g_string_append_c(line, '"');
}

static bool write_row(const Row *row, G_GNUC_UNUSED bool is_header, void *data, GError **error) {
    CsvWriter *writer = data;
    g_string_truncate(writer->line, 0);
    for (size_t i = 0; i < row->count; i++) {
        if (i > 0) {
            g_string_append(writer->line, writer->delimiter);
        }
        append_cell(writer, &row->cells[i], row->count == 1);
    }
    g_string_append_c(writer->line, '\n');
    return spool_append(writer->out, writer->line->str, writer->line->len, error);
}

bool csv_write_grid(Grid *grid, const WriteOptions *options, Spool *out, GCancellable *cancellable,
                    GError **error) {
    g_autoptr(GString) line = g_string_new(NULL);
    CsvWriter writer = {text_is_empty(options->delimiter) ? ","
                                                          : delimiter_from_name(options->delimiter),
                        .line = line, .out = out};
    /* Other delimiters too, since the reader may guess, or use its own country's. */
    g_autofree char *special = g_strconcat("\"\r\n\t,;|", writer.delimiter, NULL);
    for (const char *at = special; *at; at++) {
        writer.quoted[(guchar)*at] = true;
    }
    return grid_visit(grid, !options->no_header, write_row, &writer, cancellable, error);
}
