/* Durable appends to local files and standard output. Threads may share an Appender. */
#pragma once

#include "penstock/base/stream.h"

typedef struct Appender Appender;

Appender *appender_new(void);
void appender_free(Appender *appender);

/* Adds `content` to `path` ("-" is standard output), starting on a line of its own, and syncs it.
 * A file is locked meanwhile, and after a failure is left as it was. */
bool appender_add(Appender *appender, const char *path, Reader *content, GCancellable *cancellable,
                  GError **error);
