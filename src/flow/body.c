#include "penstock/flow/body.h"

#include "penstock/base/workers.h"

struct Body {
    gatomicrefcount references;
    bool is_record;
    OpenStream open;
    void *stream_data;
    GDestroyNotify free_stream_data;
    gint64 stream_size;

    GMutex lock; /* for the forms that are made on demand */
    GBytes *bytes;
    Json *record;
    bool parsed;
};

static Body *body_new(Body content) {
    Body *body = g_new(Body, 1);
    *body = content;
    g_atomic_ref_count_init(&body->references);
    return body;
}

Body *body_new_bytes(GBytes *bytes) {
    return body_new((Body){.bytes = bytes});
}

Body *body_new_record(Json *record) {
    return body_new((Body){.is_record = true, .record = record, .parsed = true});
}

Body *body_new_record_text(GBytes *json) {
    return body_new((Body){.is_record = true, .bytes = json});
}

Body *body_new_stream(OpenStream open, void *data, GDestroyNotify free_data, gint64 size) {
    return body_new((Body){
        .open = open, .stream_data = data, .free_stream_data = free_data, .stream_size = size});
}

Body *body_ref(Body *body) {
    g_atomic_ref_count_inc(&body->references);
    return body;
}

void body_unref(Body *body) {
    if (body == NULL || !g_atomic_ref_count_dec(&body->references)) {
        return;
    }
    if (body->free_stream_data) {
        body->free_stream_data(body->stream_data);
    }
    g_clear_pointer(&body->bytes, g_bytes_unref);
    g_clear_pointer(&body->record, json_free);
    g_free(body);
}

bool body_is_record(const Body *body) {
    return body->is_record;
}

bool body_is_stream(const Body *body) {
    return body->open != NULL;
}

gint64 body_size(Body *body) {
    return body->open ? body->stream_size : (gint64)g_bytes_get_size(body_bytes(body, NULL, NULL));
}

static GBytes *load_stream(Body *body, GCancellable *cancellable, GError **error) {
    if (body->stream_size > BODY_MEMORY_LIMIT) {
        fail(error, ERROR_INVALID,
             "the content is larger than the 64 MiB that a step can hold whole; decode or split it "
             "first");
        return NULL;
    }
    g_autoptr(Reader) reader = body->open(body->stream_data, cancellable, error);
    return reader ? reader_read_all(reader, BODY_MEMORY_LIMIT, cancellable, error) : NULL;
}

static GBytes *make_bytes(Body *body, GCancellable *cancellable, GError **error) {
    if (body->bytes == NULL) {
        body->bytes = body->open ? load_stream(body, cancellable, error)
                                 : bytes_take_text(json_print(body->record));
    }
    return body->bytes;
}

GBytes *body_bytes(Body *body, GCancellable *cancellable, GError **error) {
    HOLD_LOCK(&body->lock);
    return make_bytes(body, cancellable, error);
}

const Json *body_record(Body *body, GCancellable *cancellable, GError **error) {
    HOLD_LOCK(&body->lock);
    if (!body->parsed && make_bytes(body, cancellable, error)) {
        g_autoptr(GError) cause = NULL;
        body->record = json_parse_bytes(body->bytes, &cause);
        /* Taken for plain text, it would match no path, and a filter could have it deleted. */
        if (json_was_too_deep(cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        body->parsed = true;
    }
    return body->record;
}

Reader *body_open(Body *body, GCancellable *cancellable, GError **error) {
    HOLD_LOCK(&body->lock);
    if (body->open && body->bytes == NULL) {
        return body->open(body->stream_data, cancellable, error);
    }
    return reader_new_bytes(make_bytes(body, cancellable, error));
}
