/* Bytes that are added at the end and read back from anywhere: in memory while they are few, and
 * then in a temporary file that has no name. Counted. Once filled, threads may share it. */
#pragma once

#include "penstock/base/stream.h"

typedef struct Spool Spool;

enum {
    SPOOL_MEMORY = 512 * 1024 /* suits a spool that is read from start to end */
};

Spool *spool_new(size_t memory);
Spool *spool_ref(Spool *spool);
void spool_unref(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_unref)

bool spool_append(Spool *spool, const void *data, size_t size, GError **error);
gint64 spool_size(const Spool *spool);
/* Exactly `size` bytes, which must be there. */
bool spool_read(const Spool *spool, gint64 offset, void *buffer, size_t size, GError **error);

/* Each keeps the spool alive. */
Writer *spool_writer(Spool *spool);
Reader *spool_reader(Spool *spool);

/* The descriptor of a new file in TMPDIR that has no name; or -1. */
int temporary_file_new(GError **error);
