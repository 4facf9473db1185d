/* What the readers of all formats share. */
#pragma once

#include "input.h"
#include "zip.h"

#include "penstock/codec/records.h"

typedef struct {
    const ReadOptions *options;
    RecordHandler handle;
    void *data;
    GCancellable *cancellable;
    FileFacts facts;
    const char *sheet;
} Reading;

bool reading_emit(Reading *reading, const char *text, size_t size, gint64 line, GError **error);
/* Hands over a bad record. `problem` says what is wrong with "it". */
bool reading_emit_bad(Reading *reading, const char *text, size_t size, gint64 line,
                      const char *problem, GError **error);
/* Ends the reading, naming the place. Returns false. */
bool reading_fail(const Reading *reading, gint64 line, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* The same if a record of `size` bytes is past the limit; otherwise true. */
bool reading_check_size(const Reading *reading, gint64 line, size_t size, GError **error);

/* Why it is not text; NULL when it is. */
const char *text_problem(const char *text, size_t size);

bool csv_read(Reading *reading, Input *input, GError **error);
bool json_read(Reading *reading, Input *input, GError **error);
bool xml_read(Reading *reading, Input *input, GError **error);
bool xlsx_read(Reading *reading, Zip *zip, GError **error);
