#include "csv.h"

enum {
    STOPS = 1,     /* may end an unquoted cell */
    ESCAPED = 2,   /* in JSON */
    UNCHECKED = 4, /* outside ASCII, or NUL */
    STOPS_QUOTED = 8,
};

typedef enum {
    CELL_READ,
    CELL_CUT,
    CELL_UNCLOSED,
    CELL_TRAILED,
} CellResult;

CsvSplitter *csv_splitter_new(const char *delimiter) {
    CsvSplitter *splitter = g_new0(CsvSplitter, 1);
    splitter->delimiter = delimiter ? delimiter : "";
    splitter->delimiter_size = strlen(splitter->delimiter);
    splitter->unquoted = g_string_new(NULL);
    guint8 *classes = splitter->classes;
    memset(classes, ESCAPED, ' ');
    memset(classes + 0x80, UNCHECKED, 0x80);
    classes['\\'] = ESCAPED;
    classes['"'] = ESCAPED | STOPS_QUOTED;
    classes['\r'] = classes['\n'] = ESCAPED | STOPS;
    classes['\0'] = ESCAPED | UNCHECKED | STOPS | STOPS_QUOTED;
    classes[(guchar)*splitter->delimiter] |= STOPS;
    return splitter;
}

void csv_splitter_free(CsvSplitter *splitter) {
    g_free(splitter->row.cells);
    g_string_free(splitter->unquoted, TRUE);
    g_free(splitter);
}

static inline bool at_delimiter(const CsvSplitter *splitter, const char *at) {
    size_t size = splitter->delimiter_size;
    return *at == *splitter->delimiter &&
           (size == 1 || (size > 1 && strncmp(at, splitter->delimiter, size) == 0));
}

static inline bool at_cell_end(const CsvSplitter *splitter, const char *at, const char *end) {
    return at_delimiter(splitter, at) || *at == '\n' || *at == '\r' || at == end;
}

/* Moves to the next byte of class `stop`, and adds the classes of those before it to `seen`. */
static inline const char *skip_to(const guint8 *classes, const char *at, guint stop, guint *seen) {
    while (true) {
        while (classes[(guchar)*at] == 0) {
            at++;
        }
        if (classes[(guchar)*at] & stop) {
            return at;
        }
        *seen |= classes[(guchar)*at++];
    }
}

static inline const char *skip_padding(const CsvSplitter *splitter, const char *at) {
    while (*at == ' ' && !at_delimiter(splitter, at)) {
        at++;
    }
    return at;
}

typedef struct {
    const char *at;
    const char *end;
    bool ended;
    guint seen;   /* in the cell */
    bool doubled; /* quotes, in any cell */
} Scan;

static CellResult read_quoted(CsvSplitter *splitter, Scan *scan, const char *start, Cell *cell) {
    const char *at = start;
    while (*(at = skip_to(splitter->classes, at, STOPS_QUOTED, &scan->seen)) != '"' ||
           at[1] == '"') {
        if (at == scan->end) {
            return scan->ended ? CELL_UNCLOSED : CELL_CUT;
        }
        scan->seen |= splitter->classes[(guchar)*at];
        scan->doubled |= *at == '"';
        at += *at == '"' ? 2 : 1;
    }
    *cell = (Cell){start, (size_t)(at - start), .quoted = true};
    scan->at = skip_padding(splitter, at + 1);
    if (scan->seen & ESCAPED) {
        splitter->lines += count_line_ends(start, at);
    }
    if (at_cell_end(splitter, scan->at, scan->end)) {
        return CELL_READ;
    }
    bool part_of_delimiter = (size_t)(scan->end - scan->at) < splitter->delimiter_size;
    return part_of_delimiter && !scan->ended ? CELL_CUT : CELL_TRAILED;
}

static inline void read_bare(const CsvSplitter *splitter, Scan *scan, Cell *cell) {
    const char *at = scan->at;
    while (!at_cell_end(splitter, at = skip_to(splitter->classes, at, STOPS, &scan->seen),
                        scan->end)) {
        scan->seen |= splitter->classes[(guchar)*at++];
    }
    *cell = (Cell){scan->at, (size_t)(at - scan->at), .quoted = false};
    scan->at = at;
}

static void undouble_quotes(CsvSplitter *splitter) {
    Row *row = &splitter->row;
    char *out = g_string_set_size(splitter->unquoted, row->raw_size)->str;
    for (Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->kind == CELL_TEXT && cell->quoted) {
            char *start = out;
            for (const char *at = cell->text; at < cell->text + cell->size; at++) {
                *out++ = *at;
                at += *at == '"';
            }
            cell->text = start;
            cell->size = (size_t)(out - start);
        }
    }
}

static bool end_row(CsvSplitter *splitter, const Scan *scan) {
    const char *at = scan->at;
    if (!scan->ended && (at == scan->end || (*at == '\r' && at + 1 == scan->end))) {
        return false;
    }
    splitter->row.raw_size = (size_t)(at - splitter->row.raw);
    splitter->next = at + (at < scan->end) + (*at == '\r' && at[1] == '\n');
    return true;
}

/* Only the first line is given up, so that a stray quote does not swallow the rows after it. */
static bool end_bad_row(CsvSplitter *splitter, Scan *scan, const char *problem) {
    Row *row = &splitter->row;
    scan->at = row->raw;
    while (scan->at < scan->end && *scan->at != '\n' && *scan->at != '\r') {
        scan->at++;
    }
    row->cells[0] = (Cell){row->raw, (size_t)(scan->at - row->raw), .kind = CELL_TEXT};
    row->count = 1;
    row->problem = problem;
    splitter->lines = 1;
    return end_row(splitter, scan);
}

bool csv_split(CsvSplitter *splitter, const char *text, const char *end, bool ended) {
    Row *row = &splitter->row;
    *row = (Row){.cells = row->cells, .raw = text};
    splitter->lines = 1;
    splitter->too_wide = false;
    Scan scan = {.at = text, .end = end, .ended = ended};
    guint seen = 0;
    for (;; scan.at += splitter->delimiter_size) {
        if (row->count == splitter->capacity) {
            if (row->count == COLUMN_LIMIT) {
                splitter->too_wide = true;
                return end_bad_row(splitter, &scan, "it has more than the limit of 16,384 cells");
            }
            splitter->capacity = MAX(2 * splitter->capacity, 16);
            row->cells = g_renew(Cell, row->cells, splitter->capacity);
        }
        Cell *cell = &row->cells[row->count++];
        const char *first = skip_padding(splitter, scan.at);
        scan.seen = 0;
        if (*first == '"') {
            CellResult result = read_quoted(splitter, &scan, first + 1, cell);
            if (result != CELL_READ) {
                return result != CELL_CUT &&
                       end_bad_row(splitter, &scan,
                                   result == CELL_UNCLOSED
                                       ? "a quote is never closed"
                                       : "a quoted cell is not closed, or text follows its quote");
            }
        } else {
            read_bare(splitter, &scan, cell);
        }
        cell->kind = scan.seen & ESCAPED ? CELL_TEXT : CELL_PLAIN;
        seen |= scan.seen;
        if (!at_delimiter(splitter, scan.at)) {
            break;
        }
    }
    if (!end_row(splitter, &scan)) {
        return false;
    }
    if (seen & UNCHECKED) {
        row->problem = text_problem(text, row->raw_size);
    }
    if (scan.doubled) {
        undouble_quotes(splitter);
    }
    return true;
}
