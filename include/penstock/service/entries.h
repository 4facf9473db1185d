/* The rows of a listing, kept compactly enough for millions: 32 bytes and the name of each. */
#pragma once

#include "penstock/aws/s3.h"

typedef struct {
    const char *name; /* the key below its folder; a folder's ends with a slash */
    gint64 size;
    gint64 modified; /* Unix seconds; 0 when unknown */
    bool folder;
    bool archived; /* must be restored before it can be read */
    bool measured; /* a folder whose size is known */
} Entry;

typedef struct Entries Entries;

Entries *entries_new(void);
void entries_free(Entries *entries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entries, entries_free)

/* Adds a run of a listing, less the first `folder_length` bytes of each key. The empty object that
 * stands for the folder itself is left out. */
void entries_add_run(Entries *entries, const S3Entry *run, size_t count, size_t folder_length);
void entries_add_all(Entries *entries, const Entries *more);

size_t entries_count(const Entries *entries);
/* Valid until more are added. */
Entry *entries_at(const Entries *entries, size_t index);
/* Among entries in key order, the first whose name is not before `name`; NULL when all are. */
Entry *entries_seek(const Entries *entries, const char *name);
