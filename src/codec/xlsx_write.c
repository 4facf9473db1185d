#include "grid.h"
#include "xlsx.h"

#include "penstock/base/text.h"

#include <math.h>
#include <unistd.h>
#include <xlsxwriter.h>

enum {
    SHEET_ROWS = 1024 * 1024,
    GENERAL_DIGITS = 11,         /* more than these show as 1.2E+11 */
    FIXED_CREATION = 1000000000, /* so that the same rows give the same bytes */
};

typedef struct {
    lxw_workbook *workbook;
    lxw_worksheet *sheet;
    int sheets;
    lxw_row_t row;
    lxw_format *bold;
    lxw_format *decimals[EXCEL_DIGITS + 1]; /* by the number of places */
    GPtrArray *header;
    GString *text;
} XlsxWriter;

bool encoder_check_sheet(const char *sheet, GError **error) {
    return (g_utf8_strlen(sheet, -1) <= 31 && !strpbrk(sheet, "[]:*?/\\\r\n\t") && *sheet != '\'' &&
            !g_str_has_suffix(sheet, "'")) ||
           fail(error, ERROR_USAGE,
                "a sheet's name has at most 31 characters, none of [ ] : * ? / \\ and no ' at "
                "either end");
}

/* What libxlsxwriter leaves undone: it takes <r>...</r> for markup, and lets through text that
 * reads as an escape and characters that XML forbids. */
static const char *escape_text(GString *out, const char *text, size_t size) {
    g_string_truncate(out, 0);
    for (const char *at = text; at < text + size; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == 0 || character == 0xfffe || character == 0xffff || xlsx_is_escape(at) ||
            (at == text && g_str_has_prefix(at, "<r>"))) {
            g_string_append_printf(out, "_x%04X_", character);
        } else {
            g_string_append_len(out, at, g_utf8_next_char(at) - at);
        }
    }
    return out->str;
}

static lxw_format *decimal_format(XlsxWriter *writer, int places) {
    if (writer->decimals[places] == NULL) {
        g_autofree char *code = xlsx_decimal_code(places);
        writer->decimals[places] = workbook_add_format(writer->workbook);
        format_set_num_format(writer->decimals[places], code);
    }
    return writer->decimals[places];
}

/* False for a number that Excel would round, such as a long id. */
static bool as_number(XlsxWriter *writer, const char *text, double *value, lxw_format **format) {
    const char *digits = text + (*text == '-');
    size_t length = strcspn(digits, "eE");
    const char *point = memchr(digits, '.', length);
    *value = g_ascii_strtod(text, NULL);
    if (length - (point != NULL) > EXCEL_DIGITS || (digits[length] && !isnormal(*value))) {
        return false;
    }
    if (digits[length] == '\0' && (point ? digits[length - 1] == '0' : length > GENERAL_DIGITS)) {
        *format = decimal_format(writer, point ? (int)strlen(point + 1) : 0);
    }
    return true;
}

static lxw_error write_cell(XlsxWriter *writer, lxw_col_t column, const Cell *cell,
                            lxw_format *format) {
    double value = 0;
    if (cell->kind == CELL_LITERAL && g_ascii_isalpha(*cell->text)) {
        return worksheet_write_boolean(writer->sheet, writer->row, column, *cell->text == 't',
                                       NULL);
    }
    if (cell->kind == CELL_LITERAL && as_number(writer, cell->text, &value, &format)) {
        return worksheet_write_number(writer->sheet, writer->row, column, value, format);
    }
    return worksheet_write_string(writer->sheet, writer->row, column,
                                  escape_text(writer->text, cell->text, cell->size), format);
}

static bool check(lxw_error result, GError **error) {
    return result == LXW_NO_ERROR ||
           fail(error, ERROR_FAILED, "cannot write the workbook: %s", lxw_strerror(result));
}

static bool write_header(XlsxWriter *writer, GError **error) {
    enum {
        NARROWEST = 12,
        WIDEST = 50
    };
    for (guint i = 0; i < writer->header->len; i++) {
        const char *name = writer->header->pdata[i];
        double width = (double)CLAMP(g_utf8_strlen(name, -1) + 2, NARROWEST, WIDEST);
        worksheet_set_column(writer->sheet, (lxw_col_t)i, (lxw_col_t)i, width, NULL);
        Cell cell = {name, strlen(name), .kind = CELL_TEXT};
        if (!check(write_cell(writer, (lxw_col_t)i, &cell, writer->bold), error)) {
            return false;
        }
    }
    if (writer->header->len > 0) {
        worksheet_freeze_panes(writer->sheet, ++writer->row, 0);
    }
    return true;
}

static bool add_sheet(XlsxWriter *writer, const char *name, GError **error) {
    writer->sheet = workbook_add_worksheet(writer->workbook, name);
    writer->sheets++;
    writer->row = 0;
    return writer->sheet ? write_header(writer, error)
                         : fail(error, ERROR_FAILED, "cannot add the sheet %s", name);
}

static bool write_row(const Row *row, bool is_header, void *data, GError **error) {
    XlsxWriter *writer = data;
    if (is_header) {
        for (size_t i = 0; i < row->count; i++) {
            g_ptr_array_add(writer->header, g_strdup(row->cells[i].text));
        }
        return write_header(writer, error);
    }
    if (writer->row == SHEET_ROWS) {
        g_autofree char *name = g_strdup_printf("Continued %d", writer->sheets + 1);
        if (!add_sheet(writer, name, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < row->count; i++) {
        if (!check(write_cell(writer, (lxw_col_t)i, &row->cells[i], NULL), error)) {
            return false;
        }
    }
    writer->row++;
    return true;
}

static bool write_workbook(Grid *grid, const WriteOptions *options, const char *path,
                           GCancellable *cancellable, GError **error) {
    enum {
        NEEDS_ZIP64 = 256 * 1024 * 1024
    }; /* of cells, which as XML could pass 4 GiB */
    lxw_workbook_options settings = {.constant_memory = true,
                                     .tmpdir = (char *)g_get_tmp_dir(),
                                     .use_zip64 = grid_size(grid) > NEEDS_ZIP64};
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) text = g_string_new(NULL);
    XlsxWriter writer = {workbook_new_opt(path, &settings), .header = header, .text = text};
    workbook_set_properties(writer.workbook, &(lxw_doc_properties){.created = FIXED_CREATION});
    writer.bold = workbook_add_format(writer.workbook);
    format_set_bold(writer.bold);
    bool written =
        add_sheet(&writer, text_is_empty(options->sheet) ? "Sheet 1" : options->sheet, error) &&
        grid_visit(grid, !options->no_header, write_row, &writer, cancellable, error);
    /* Closing is also the only way to release its temporary files. */
    lxw_error closed = workbook_close(writer.workbook);
    return written && check(closed, error);
}

bool xlsx_write_grid(Grid *grid, const WriteOptions *options, Spool *out, GCancellable *cancellable,
                     GError **error) {
    int descriptor = temporary_file_new(error);
    if (descriptor < 0) {
        return false;
    }
    /* libxlsxwriter writes only to a path. */
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    g_autoptr(Reader) reader = write_workbook(grid, options, path, cancellable, error)
                                   ? reader_new_file(path, error)
                                   : NULL;
    close(descriptor);
    g_autoptr(Writer) writer = spool_writer(out);
    return reader && stream_copy(reader, writer, cancellable, error);
}
