/* Copying one object to another, with its content type, metadata and tags. */
#pragma once

#include "penstock/service/location.h"
#include "penstock/service/object_stream.h"

#define METADATA_PREFIX "x-amz-meta-"

typedef struct {
    const Location *source;
    const Location *target;
    gint64 size;
    const char *etag;     /* if set, any other content is ERROR_CONFLICT */
    const Pairs *headers; /* for the target, over those that it inherits; or NULL */
    bool drop_metadata;
    bool drop_tags;
    ByteMeter meter;

    /* Results. */
    char *source_etag; /* of the content that was copied, where known; the caller frees it */
    const char *check;
} ObjectCopy;

/* Whether one set of credentials on one server reaches both. */
bool sessions_are_one(const Session *left, const Session *right);

/* On the server within one connection, and otherwise streamed through this machine's memory. */
bool object_copy(ObjectCopy *copy, GCancellable *cancellable, GError **error);
