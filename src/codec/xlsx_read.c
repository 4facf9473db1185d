/* The rows of a workbook's sheets. */
#include "xlsx.h"

#include "penstock/base/text.h"

typedef struct {
    Reading *reading;
    Workbook *workbook;
    RowTable *table;

    gint64 line;
    GArray *cells;  /* their text is set when the row ends, since `texts` moves as it grows */
    GString *texts; /* end to end */
    const char *problem;

    char type[4]; /* of the cell: the start of its t attribute */
    NumberStyle style;
    GString *stored;
    bool in_value;
    bool in_phonetics;
    bool has_formula;
} Sheet;

/* From a reference such as "AB12". A cell without one follows the last. */
static size_t column_of(const Sheet *sheet, const XmlTag *tag) {
    XmlAttribute reference = xml_attribute(tag, "r");
    size_t column = 0;
    for (size_t i = 0; i < MIN(reference.size, 4) && g_ascii_isalpha(reference.value[i]); i++) {
        column = 26 * column + (size_t)(g_ascii_toupper(reference.value[i]) - 'A' + 1);
    }
    return column > 0 ? column - 1 : sheet->cells->len;
}

static bool start_cell(Sheet *sheet, const XmlTag *tag, GError **error) {
    size_t column = column_of(sheet, tag);
    if (column >= COLUMN_LIMIT || column < sheet->cells->len) {
        return reading_fail(sheet->reading, sheet->line, error,
                            "the workbook is damaged: a cell is out of its place");
    }
    g_array_set_size(sheet->cells, (guint)column);
    XmlAttribute type = xml_attribute(tag, "t");
    memset(sheet->type, 0, sizeof sheet->type);
    memcpy(sheet->type, type.value ? type.value : "", MIN(type.size, sizeof sheet->type - 1));
    const GArray *styles = sheet->workbook->styles;
    gint64 style = MAX(xlsx_integer(tag, "s"), 0);
    sheet->style = style < styles->len ? g_array_index(styles, NumberStyle, style)
                                       : (NumberStyle){.kind = SHOWN_AS_NUMBER};
    sheet->has_formula = false;
    g_string_truncate(sheet->stored, 0);
    return true;
}

/* Below the worksheet and its sheetData. */
enum {
    ROW_DEPTH = 2,
    CELL_DEPTH = 3,
};

static bool start_element(void *data, const XmlTag *tag, GError **error) {
    Sheet *sheet = data;
    if (tag->depth == CELL_DEPTH && g_str_equal(tag->name, "c")) {
        return start_cell(sheet, tag, error);
    }
    if (tag->depth == ROW_DEPTH && g_str_equal(tag->name, "row")) {
        gint64 number = xlsx_integer(tag, "r");
        sheet->line = number > 0 ? number : sheet->line + 1;
    }
    sheet->has_formula |= g_str_equal(tag->name, "f");
    sheet->in_phonetics |= g_str_equal(tag->name, "rPh");
    /* Some writers give an inline string a <v> as well. */
    sheet->in_value =
        !sheet->in_phonetics && g_str_equal(tag->name, g_str_equal(sheet->type, "inl") ? "t" : "v");
    return true;
}

static bool add_text(void *data, const char *text, size_t size, GError **error) {
    Sheet *sheet = data;
    g_string_append_len(sheet->stored, text, sheet->in_value ? (gssize)size : 0);
    return reading_check_size(sheet->reading, sheet->line, sheet->stored->len, error);
}

static bool end_cell(Sheet *sheet, GError **error) {
    const char *stored = sheet->stored->str;
    const char *type = sheet->type;
    GString *out = sheet->texts;
    size_t start = out->len;
    Cell cell = {.kind = CELL_TEXT};
    if (*stored == '\0') {
        if (sheet->has_formula && !g_str_equal(type, "str")) {
            sheet->problem = "a formula has no saved value; open the workbook and save it again";
        }
    } else if (g_str_equal(type, "s")) {
        if (!workbook_append_string(sheet->workbook, g_ascii_strtoll(stored, NULL, 10), out,
                                    error)) {
            return false;
        }
    } else if (*type == 'b') {
        g_string_append(out, *stored == '1' || *stored == 't' ? "true" : "false");
        cell.kind = CELL_LITERAL;
    } else if (*type == '\0' || *type == 'n') {
        cell.kind = xlsx_append_number(out, stored, sheet->style, sheet->workbook->from_1904);
    } else {
        xlsx_append_text(out, stored);
    }
    cell.size = out->len - start;
    g_array_append_val(sheet->cells, cell);
    return reading_check_size(sheet->reading, sheet->line, out->len, error);
}

static bool end_row(Sheet *sheet, GError **error) {
    Row row = {(Cell *)sheet->cells->data, sheet->cells->len, sheet->line,
               .problem = sheet->problem};
    const char *text = sheet->texts->str;
    for (size_t i = 0; i < row.count; i++) {
        row.cells[i].text = text;
        text += row.cells[i].size;
    }
    bool added = row_table_add(sheet->table, &row, error);
    g_array_set_size(sheet->cells, 0);
    g_string_truncate(sheet->texts, 0);
    sheet->problem = NULL;
    return added;
}

static bool end_element(void *data, const char *name, int depth, GError **error) {
    Sheet *sheet = data;
    sheet->in_value = false;
    sheet->in_phonetics &= !g_str_equal(name, "rPh");
    if (depth == CELL_DEPTH && g_str_equal(name, "c")) {
        return end_cell(sheet, error);
    }
    return depth != ROW_DEPTH || !g_str_equal(name, "row") || end_row(sheet, error);
}

static bool read_sheet(Reading *reading, Workbook *workbook, guint index, GError **error) {
    static const XmlHandlers handlers = {start_element, end_element, add_text};
    reading->sheet = workbook->sheet_names->pdata[index];
    g_autoptr(RowTable) table = row_table_new(reading, true);
    g_autoptr(GArray) cells = g_array_new(FALSE, TRUE, sizeof(Cell));
    g_autoptr(GString) texts = g_string_new(NULL);
    g_autoptr(GString) stored = g_string_new(NULL);
    Sheet sheet = {reading, workbook, table, .cells = cells, .texts = texts, .stored = stored};
    return workbook_walk(workbook, workbook->sheet_parts->pdata[index], &handlers, &sheet, error) &&
           row_table_finish(table, error);
}

/* Excel itself ignores letter case in the names of sheets. */
static bool find_sheet(const GPtrArray *names, const char *wanted, guint *index, GError **error) {
    g_autofree char *folded = g_utf8_casefold(wanted, -1);
    g_autoptr(GString) all = g_string_new(NULL);
    for (*index = 0; *index < names->len; (*index)++) {
        g_autofree char *name = g_utf8_casefold(names->pdata[*index], -1);
        if (g_str_equal(name, folded)) {
            return true;
        }
        g_string_append_printf(all, "%s%s", *index ? ", " : "", (char *)names->pdata[*index]);
    }
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(wanted, 10, 1, names->len, &number, NULL)) {
        return fail(error, ERROR_INVALID, "the workbook has no sheet %s; it has %s", wanted,
                    all->str);
    }
    *index = (guint)number - 1;
    return true;
}

bool xlsx_read(Reading *reading, Zip *zip, GError **error) {
    g_autoptr(Workbook) workbook = workbook_open(zip, reading->cancellable, error);
    if (workbook == NULL) {
        return false;
    }
    guint index = 0;
    if (!text_is_empty(reading->options->sheet)) {
        return find_sheet(workbook->sheet_names, reading->options->sheet, &index, error) &&
               read_sheet(reading, workbook, index, error);
    }
    for (; index < workbook->sheet_names->len; index++) {
        if (!read_sheet(reading, workbook, index, error)) {
            return false;
        }
    }
    return true;
}
