/* Local files as the target of a copy: each appears whole, or not at all. */
#pragma once

#include "penstock/service/location.h"
#include "penstock/service/object_stream.h"

typedef struct {
    const Location *source; /* an object, or another local file */
    const char *path;
    gint64 size; /* as listed; only chooses between one request and several */
    gint64 modified;
    bool keep_existing; /* a file that is there is ERROR_CONFLICT */
    bool durable;       /* on the disk before this returns, because the source will be deleted */
    ByteMeter meter;

    /* Results. */
    char *source_etag; /* the caller frees it */
    const char *check;
} FileCopy;

/* Creates the folders above the file. A device or a pipe is written to in place. */
bool file_copy(FileCopy *copy, GCancellable *cancellable, GError **error);

/* Whether these headers of an object hold a checksum, and the file has it. */
bool file_has_checksum(const char *path, const Pairs *headers, GCancellable *cancellable);
