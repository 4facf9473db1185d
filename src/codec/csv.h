/* Splitting CSV text into rows. Cells point into the text, and a row keeps its place and its raw
 * form, so that a bad one can be reported, kept and stepped over. libcsv gives neither, and alone
 * takes as long as a whole flow does with this. */
#pragma once

#include "table.h"

typedef struct {
    const char *delimiter;
    size_t delimiter_size; /* 0 for a file of one column */
    guint8 classes[256];
    size_t capacity;
    GString *unquoted;

    Row row;
    const char *next; /* where the following row starts */
    bool too_wide;    /* the row is a bad one of one cell, for having too many */
    gint64 lines;     /* that the row spans */
} CsvSplitter;

/* Borrows the delimiter, which may be NULL. */
CsvSplitter *csv_splitter_new(const char *delimiter);
void csv_splitter_free(CsvSplitter *splitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvSplitter, csv_splitter_free)

/* Splits the row at `text`. A NUL stands at `end`. False when more text is needed, which is never
 * so once it has `ended`. */
bool csv_split(CsvSplitter *splitter, const char *text, const char *end, bool ended);

/* Judges by the text that is in the window, and leaves `delimiter` NULL for one column. Fails when
 * two fit equally well. */
bool csv_find_delimiter(const Input *input, bool has_header, const char **delimiter,
                        GError **error);
