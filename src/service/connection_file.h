/* connections.json: reading it, and changing it under a lock that other Penstocks respect. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/pairs.h"

typedef struct {
    GPtrArray *connections; /* of Pairs */
    /* Ids of keyring entries that no connection uses, and that have yet to be removed. */
    GPtrArray *stale_secrets;
    int lock;
} ConnectionFile;

/* An absent file reads as an empty one. */
ConnectionFile *connection_file_read(GError **error);
/* Reads it, and keeps other writers out until it is freed. */
ConnectionFile *connection_file_lock(GCancellable *cancellable, GError **error);
bool connection_file_write(ConnectionFile *file, GError **error);
void connection_file_free(ConnectionFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConnectionFile, connection_file_free)

/* Borrowed; NULL when there is none of that name. */
Pairs *connection_file_find(const ConnectionFile *file, const char *name);
