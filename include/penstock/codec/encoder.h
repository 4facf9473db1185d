/* Writes records as one file, in memory that does not follow its size. The same records always give
 * the same bytes. One thread uses an Encoder at a time. */
#pragma once

#include "penstock/codec/spool.h"
#include "penstock/data/json.h"

typedef enum {
    WRITE_CSV,
    WRITE_EXCEL,
    WRITE_JSON,
    WRITE_JSON_LINES,
    WRITE_BUFFER,
} WriteFormat;

typedef enum {
    LAYOUT_ARRAY,
    LAYOUT_KEYED,
    LAYOUT_PER_RECORD, /* the file is its one record */
} JsonLayout;

typedef enum {
    COMPRESS_NONE,
    COMPRESS_GZIP,
    COMPRESS_ZIP,
} Compression;

/* As encode's fields spell them; NULL-ended. */
extern const char *const write_format_names[];
extern const char *const json_layout_names[];
extern const char *const compression_names[];

typedef struct {
    WriteFormat format;
    bool no_header;
    const char *delimiter; /* the characters or a name; NULL for a comma */
    const char *sheet;     /* NULL for "Sheet 1" */
    JsonLayout layout;
    const char *key; /* LAYOUT_KEYED */
    bool pretty;
    Compression compression;
} WriteOptions;

typedef struct Encoder Encoder;

/* Borrows the options. */
Encoder *encoder_new(const WriteOptions *options);
void encoder_free(Encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_free)

/* A record that does not fit the format is ERROR_INVALID, and leaves the file as it was. After any
 * other failure the file cannot be finished. */
bool encoder_add(Encoder *encoder, const Json *record, GError **error);
/* Whether encoder_add_line() serves as well, which saves parsing a record that is text already. */
bool encoder_takes_lines(const Encoder *encoder);
/* A record as compact JSON, or any text for WRITE_BUFFER. */
bool encoder_add_line(Encoder *encoder, const char *text, size_t size, GError **error);
/* WRITE_BUFFER: bytes as they are. */
bool encoder_add_stream(Encoder *encoder, Reader *bytes, GCancellable *cancellable, GError **error);

/* About how many bytes it holds, before compression. */
gint64 encoder_size(const Encoder *encoder);

typedef struct {
    Spool *content;
    char *name;
    const char *content_type;
} EncodedFile;

/* The file is called `name`, with the format's extensions in place of any that it has. A buffer
 * keeps its own. */
EncodedFile *encoder_finish(Encoder *encoder, const char *name, GCancellable *cancellable,
                            GError **error);
void encoded_file_free(EncodedFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EncodedFile, encoded_file_free)

/* "orders" from "orders.CSV.gz". Only the extensions of data files and compression are dropped. */
char *file_name_stem(const char *name);
/* ERROR_USAGE for a name that Excel does not allow. */
bool encoder_check_sheet(const char *sheet, GError **error);
