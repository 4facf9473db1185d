#include "csv.h"

#include "penstock/base/text.h"

enum {
    SAMPLE_SIZE = 64 * 1024
};

/* Excel's "sep=;", alone on the first line. Leaves `stated` NULL when there is none. */
static bool take_sep_line(Input *input, char **stated, GError **error) {
    bool quoted = *input->at == '"';
    if (g_ascii_strncasecmp(input->at + quoted, "sep=", 4) != 0) {
        return true;
    }
    size_t length = 0;
    size_t with_end = 0;
    if (!input_line(input, SAMPLE_SIZE, &length, &with_end, error)) {
        return false;
    }
    const char *mark = input->at + quoted + 4;
    const char *line_end = input->at + length;
    if (mark >= line_end || !g_ascii_isprint(*mark == '\t' ? ' ' : *mark) || *mark == '"') {
        return true;
    }
    /* A spreadsheet that saves the file again pads the line with delimiters. */
    if (mark + 1 + strspn(mark + 1, (const char[]){*mark, '"', '\0'}) == line_end) {
        *stated = g_strndup(mark, 1);
        input->at += with_end;
    }
    return true;
}

static bool read_rows(Reading *reading, Input *input, gint64 line, GError **error) {
    g_autoptr(CsvSplitter) splitter = csv_splitter_new(reading->facts.delimiter);
    g_autoptr(RowTable) table = row_table_new(reading, false);
    while (input->at < input->end || !input->ended) {
        /* Files that were joined bring a byte-order mark each. */
        if (strncmp(input->at, "\xef\xbb\xbf", 3) == 0) {
            input->at += 3;
            continue;
        }
        if (!csv_split(splitter, input->at, input->end, input->ended)) {
            if (!reading_check_size(reading, line, input_size(input), error) ||
                !input_more(input, error)) {
                return false;
            }
            continue;
        }
        Row *row = &splitter->row;
        row->line = line;
        /* DOS ends a file with Ctrl-Z. */
        bool end_mark = row->raw_size == 1 && *row->raw == '\x1a';
        if (!reading_check_size(reading, line, row->raw_size, error) ||
            (!end_mark && !row_table_add(table, row, error))) {
            return false;
        }
        line += splitter->lines;
        input->at = splitter->next;
    }
    return row_table_finish(table, error);
}

/* Read as CSV, a document on one line would be a header with no rows, and pass for empty. */
static bool check_not_document(const Input *input, GError **error) {
    const char *first = input->at + strspn(input->at, " \t\r\n");
    const char *second = *first ? first + 1 + strspn(first + 1, " \t\r\n") : first;
    bool json = (*first == '{' && *second == '"') || (*first == '[' && *second == '{');
    bool xml = *first == '<' && (*second == '?' || *second == '!');
    return (!json && !xml) || fail(error, ERROR_INVALID, "this is %s, not CSV; check `format`",
                                   json ? "JSON" : "XML or HTML");
}

bool csv_read(Reading *reading, Input *input, GError **error) {
    const ReadOptions *options = reading->options;
    g_autofree char *stated = NULL;
    if (!input_want(input, SAMPLE_SIZE, error) ||
        (!options->no_header && !check_not_document(input, error)) ||
        !take_sep_line(input, &stated, error)) {
        return false;
    }
    gint64 line = stated ? 2 : 1;
    const char **delimiter = &reading->facts.delimiter;
    *delimiter =
        text_is_empty(options->delimiter) ? stated : delimiter_from_name(options->delimiter);
    if (*delimiter == NULL && !csv_find_delimiter(input, !options->no_header, delimiter, error)) {
        return fail_within(error, "line %ld", (long)line);
    }
    return read_rows(reading, input, line, error);
}
