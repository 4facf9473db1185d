/* The content of a message: bytes, a record, or a stream that is opened when a step wants it. Each
 * form is made from another on demand and kept. Counted and immutable, so threads share it. */
#pragma once

#include "penstock/base/stream.h"
#include "penstock/data/json.h"

typedef struct Body Body;

/* A stream larger than this can be decoded or copied, but not held whole. */
enum {
    BODY_MEMORY_LIMIT = 64 * 1024 * 1024
};

/* These take their argument. */
Body *body_new_bytes(GBytes *bytes);
Body *body_new_record(Json *record);
/* A record given as its compact JSON text, which is parsed only if a step looks inside. */
Body *body_new_record_text(GBytes *json);

typedef Reader *(*OpenStream)(void *data, GCancellable *cancellable, GError **error);
/* `open` is called once for each reading. `size` is -1 when unknown. */
Body *body_new_stream(OpenStream open, void *data, GDestroyNotify free_data, gint64 size);

Body *body_ref(Body *body);
void body_unref(Body *body);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Body, body_unref)

bool body_is_record(const Body *body); /* it was made as one */
bool body_is_stream(const Body *body); /* it was made as one */
/* -1 for a stream of unknown size. */
gint64 body_size(Body *body);

/* Borrowed. A record gives compact JSON. */
GBytes *body_bytes(Body *body, GCancellable *cancellable, GError **error);
/* Borrowed. NULL with no error when the content is not JSON. */
const Json *body_record(Body *body, GCancellable *cancellable, GError **error);
/* From the start, without holding a stream in memory. */
Reader *body_open(Body *body, GCancellable *cancellable, GError **error);
