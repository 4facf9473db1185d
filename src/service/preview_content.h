#pragma once

#include "penstock/codec/spool.h"
#include "penstock/service/preview.h"

/* From the first bytes of a file of `size` bytes. NULL only when cancelled. */
Preview *preview_content(Spool *start, const char *name, gint64 size, const PreviewOptions *options,
                         GCancellable *cancellable, GError **error);
