/* What the start of a file or object holds, read as `decode` would read it. These calls block. */
#pragma once

#include "penstock/aws/s3.h"
#include "penstock/codec/records.h"
#include "penstock/service/session.h"

typedef enum {
    PREVIEW_BYTES, /* show `bytes` as hex */
    PREVIEW_TEXT,
    PREVIEW_JSON, /* `text`, indented if it is one whole document */
    PREVIEW_XML,
    PREVIEW_TABLE, /* `columns` and `rows`; a CSV file has `text` too */
} PreviewKind;

enum {
    PREVIEW_SIZE = 256 * 1024,
    PREVIEW_ROWS = 1000,
};

typedef struct {
    gint64 line;
    GStrv cells;   /* perhaps fewer than the columns; a bad row has its raw text as the only one */
    char *problem; /* or NULL */
} PreviewRow;

/* Every text in it comes from outside: escape it before it reaches a terminal. */
typedef struct {
    PreviewKind kind;
    gint64 size;  /* of the file as it is stored */
    bool cut_off; /* there is more than is shown */
    char *note;   /* what is wrong with the file, or why it is not shown better; or NULL */

    GBytes *bytes;      /* the start of the content, unpacked */
    char *text;         /* UTF-8; NULL for bytes and workbooks */
    GPtrArray *columns; /* of strings */
    GPtrArray *rows;    /* of PreviewRow */
    GPtrArray *sheets;  /* the names of a workbook's; otherwise empty */
    char *sheet;        /* the one that is shown; or NULL */

    /* What was found, each NULL when it does not apply. */
    const char *format;      /* as decode's field: "csv", "excel", "json", "xml", "lines" */
    const char *compression; /* "gzip", "zlib", "zip" */
    char *delimiter;         /* as decode's field: "semicolon", "^" */
    char *encoding;          /* NULL for UTF-8 */
    char *records;           /* a likely value for decode's field */
} Preview;

/* Each is optional, as is the whole. To show another sheet, ask again. */
typedef struct {
    const char *sheet;
    const char *delimiter;
    const char *encoding;
} PreviewOptions;

/* Only failing to get the bytes is an error. A damaged file gives a preview with a `note`. */
Preview *preview_file(const char *path, const PreviewOptions *options, GCancellable *cancellable,
                      GError **error);
/* Fetches the first 512 KiB, or all of a ZIP file or workbook up to 64 MiB. */
Preview *preview_object(Session *session, const S3Object *object, const PreviewOptions *options,
                        GCancellable *cancellable, GError **error);
void preview_free(Preview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preview, preview_free)

/* "CSV, semicolon, gzip, first 1,000 rows" */
char *preview_summary(const Preview *preview);
/* The decode step that reads this file, for a flow document; NULL when there is none. */
Json *preview_decode_step(const Preview *preview);
