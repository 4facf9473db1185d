/* Each gives a packed copy that holds no time, so that it depends on the content alone. */
#pragma once

#include "penstock/codec/spool.h"

Spool *compress_gzip(Spool *content, GCancellable *cancellable, GError **error);
/* `name` is that of the one file inside. */
Spool *compress_zip(Spool *content, const char *name, GCancellable *cancellable, GError **error);
