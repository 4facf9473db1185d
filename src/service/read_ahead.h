#pragma once

#include "penstock/service/object_stream.h"

/* Gives the bytes from `offset` up to `end` in order, while fetching the next few ranges side by
 * side. The object must name its ETag; its texts and the session must outlive the reader. */
Reader *read_ahead_new(Session *session, const S3Object *object, gint64 offset, gint64 end,
                       int connections);
