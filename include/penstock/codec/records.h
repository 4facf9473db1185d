/* Reads a file as records, one at a time, in memory that does not follow its size. Compression is
 * recognised by content. docs/formats.md says what each format gives. */
#pragma once

#include "penstock/base/stream.h"
#include "penstock/data/json.h"

enum {
    RECORD_SIZE_LIMIT = 16 * 1024 * 1024
};

typedef enum {
    READ_CSV,
    READ_EXCEL,
    READ_JSON,
    READ_XML,
    READ_LINES,
} ReadFormat;

/* As decode's `format` spells them; NULL-ended. */
extern const char *const read_format_names[];

/* All zeros reads CSV with a header, in UTF-8, with the delimiter that the file shows. */
typedef struct {
    ReadFormat format;
    bool no_header;        /* rows become arrays */
    const char *delimiter; /* the characters, or a name such as "tab" */
    const char *encoding;
    const char *sheet;   /* a name or a number from 1; NULL for all */
    const char *records; /* a JSONPath, or an XML element; NULL for the top level */
    gint64 header_line;  /* where a table's header stands; 0 to find it */
    bool pad;            /* a CSV row may lack its last cells */
} ReadOptions;

/* What reading has learnt of the file so far. */
typedef struct {
    const char *compression; /* "gzip", "zlib", "zip" or NULL */
    const char *encoding;    /* NULL for UTF-8 */
    const char *delimiter;   /* CSV; NULL for a file of one column */
    GPtrArray *columns;      /* of the current table: its header's names */
} FileFacts;

/* Borrowed for the length of the call. */
typedef struct {
    const char *text; /* compact JSON; for READ_LINES and a bad record, the text as it came */
    size_t size;
    gint64 line;           /* where it starts, from 1 */
    const char *sheet;     /* or NULL */
    const GError *problem; /* set for a bad record, after which reading can go on */
    const FileFacts *facts;
} Record;

/* False stops the reading, with `error` set. */
typedef bool (*RecordHandler)(const Record *record, void *data, GError **error);

/* Reads `source`, which it borrows, to its very end. The handler's error comes back untouched. */
bool records_read(Reader *source, const ReadOptions *options, RecordHandler handle, void *data,
                  GCancellable *cancellable, GError **error);
/* For a small file: an array of all its records. A bad one fails the whole. */
Json *records_read_all(Reader *source, const ReadOptions *options, GCancellable *cancellable,
                       GError **error);

/* Each refuses, with ERROR_USAGE, a setting that no file could be read with. */
bool records_check_encoding(const char *encoding, GError **error);
bool records_check_delimiter(const char *delimiter, GError **error);
bool records_check_json_path(const char *records, GError **error);

/* A delimiter's characters from its name, and its name from its characters. Others stay as given.
 */
const char *delimiter_from_name(const char *name);
const char *delimiter_name(const char *delimiter);
