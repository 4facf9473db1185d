/* Blocking byte streams. To make a new kind, put a Reader or Writer first in a struct and fill in
 * its functions. One thread uses a stream at a time. */
#pragma once

#include "penstock/base/error.h"

typedef struct Reader Reader;
struct Reader {
    /* Returns 1 to `size` bytes, 0 at a good end, or -1 with `error` set. */
    gssize (*read)(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                   GError **error);
    void (*free)(Reader *reader);
};

Reader *reader_new_bytes(GBytes *bytes);
/* "-" is standard input. */
Reader *reader_new_file(const char *path, GError **error);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

gssize reader_read(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                   GError **error);
/* Reads until `buffer` is full, so that a short count means the end. */
gssize reader_fill(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                   GError **error);
/* The rest of the stream, with a NUL after its end. More than `limit` bytes is ERROR_INVALID. */
GBytes *reader_read_all(Reader *reader, size_t limit, GCancellable *cancellable, GError **error);

typedef struct Writer Writer;
struct Writer {
    bool (*write)(Writer *writer, const void *data, size_t size, GCancellable *cancellable,
                  GError **error);
    /* Optional. Success means that everything written has reached its destination. */
    bool (*finish)(Writer *writer, GCancellable *cancellable, GError **error);
    /* Abandons whatever was not finished. */
    void (*free)(Writer *writer);
};

/* Appends to `target`, which it borrows. */
Writer *writer_new_string(GString *target);
/* Writes to a descriptor that it borrows. `name` is for errors. */
Writer *writer_new_descriptor(int descriptor, const char *name);
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

bool writer_write(Writer *writer, const void *data, size_t size, GCancellable *cancellable,
                  GError **error);
bool writer_finish(Writer *writer, GCancellable *cancellable, GError **error);

/* Copies to the reader's end, and does not finish the writer. */
bool stream_copy(Reader *reader, Writer *writer, GCancellable *cancellable, GError **error);

/* Takes a string and returns its bytes, which keep the NUL after their end. */
GBytes *bytes_take_text(char *text);
