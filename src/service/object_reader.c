#include "penstock/service/object_stream.h"

#include "read_ahead.h"

#include "penstock/aws/s3_checksum.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"

enum {
    WORTH_SPREADING = 16 * 1024 * 1024,
    /* A reader that only wants the top, such as head, costs one request. */
    SPREAD_AFTER = 1024 * 1024,
};

typedef struct {
    Reader reader;
    Session *session;
    char *bucket;
    char *key;
    char *version;
    char *etag;
    Pairs *headers; /* the first reply's */
    AwsReply *reply;
    S3Checksum *checksum;
    gint64 size;
    gint64 position;
    gint64 end; /* G_MAXINT64 when the server gave no length */
    gint64 failed_at;
    int failures; /* in a row, at that position */
    bool verified;
    int connections; /* if hurried */
    gint64 spread_at;
    Reader *ahead; /* takes over from `reply` there */
} ObjectReader;

static bool fail_on_object(const ObjectReader *self, GError **error) {
    return fail_within(error, "s3:GetObject on s3://%s/%s", self->bucket, self->key);
}

static void drop_reply(ObjectReader *self) {
    g_clear_pointer(&self->reply, aws_reply_free);
}

/* Not every server honours If-Match, so the reply's own ETag is checked too. */
static bool request(ObjectReader *self, gint64 length, GCancellable *cancellable, GError **error) {
    S3Object object = {self->bucket, self->key, self->version, self->etag};
    self->reply =
        s3_get(session_client(self->session), &object, self->position, length, cancellable, error);
    if (self->reply == NULL) {
        return false;
    }
    g_autofree char *etag = s3_plain_etag(pairs_get(http_headers(self->reply->http), "etag"));
    if (self->etag == NULL) {
        self->etag = g_steal_pointer(&etag);
    } else if (etag && !g_str_equal(etag, self->etag)) {
        drop_reply(self);
        fail(error, ERROR_CONFLICT, "it has changed meanwhile");
        return fail_on_object(self, error);
    }
    return true;
}

/* Takes `cause`, and asks for the rest if another try is worth it. */
static bool resume(ObjectReader *self, GError *cause, GCancellable *cancellable, GError **error) {
    drop_reply(self);
    self->failures = self->position == self->failed_at ? self->failures + 1 : 1;
    self->failed_at = self->position;
    int most = aws_client_settings(session_client(self->session))->max_attempts;
    if (!error_may_pass(cause) || self->failures >= most || self->etag == NULL) {
        g_propagate_error(error, cause);
        return fail_on_object(self, error);
    }
    gint64 pause = aws_backoff_ms(self->failures, cause);
    g_error_free(cause);
    gint64 length = self->end == G_MAXINT64 ? 0 : self->end - self->position;
    return sleep_unless_cancelled(pause, cancellable, error) &&
           request(self, length, cancellable, error);
}

static void advance(ObjectReader *self, const void *data, size_t size) {
    s3_checksum_add(self->checksum, data, size);
    self->position += (gint64)size;
}

static GError *note_end_of_body(ObjectReader *self) {
    GError *cause = NULL;
    if (self->end == G_MAXINT64) {
        self->end = self->position;
    } else if (self->position < self->end) {
        fail(&cause, ERROR_RETRY, "the reply is cut short");
    }
    return cause;
}

static bool verify(ObjectReader *self, GError **error) {
    drop_reply(self);
    self->verified = self->verified || s3_checksum_verify(self->checksum, error);
    return self->verified || fail_on_object(self, error);
}

static bool check_alive(const ObjectReader *self, GError **error) {
    return self->reply || fail(error, ERROR_FAILED, "reading s3://%s/%s has failed already",
                               self->bucket, self->key);
}

static gssize read_ahead(ObjectReader *self, void *buffer, size_t size, GCancellable *cancellable,
                         GError **error) {
    if (self->ahead == NULL) {
        drop_reply(self);
        S3Object object = {self->bucket, self->key, self->version, self->etag};
        self->ahead =
            read_ahead_new(self->session, &object, self->position, self->end, self->connections);
    }
    gssize count = reader_read(self->ahead, buffer, size, cancellable, error);
    if (count > 0) {
        advance(self, buffer, (size_t)count);
    }
    return count;
}

static gssize read_object(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                          GError **error) {
    ObjectReader *self = (ObjectReader *)reader;
    while (self->position < self->end) {
        if (self->connections > 0 && self->position >= self->spread_at) {
            return read_ahead(self, buffer, size, cancellable, error);
        }
        if (!check_alive(self, error)) {
            return -1;
        }
        GError *cause = NULL;
        size_t wanted = MIN(size, (guint64)(self->end - self->position));
        gssize count = http_read(self->reply->http, buffer, wanted, cancellable, &cause);
        if (count > 0) {
            advance(self, buffer, (size_t)count);
            return count;
        }
        cause = cause ? cause : note_end_of_body(self);
        if (cause && !resume(self, cause, cancellable, error)) {
            return -1;
        }
    }
    return verify(self, error) ? 0 : -1;
}

typedef struct {
    Writer writer;
    ObjectReader *source;
    Writer *target;
    bool target_failed;
} Tap;

static bool write_through(Writer *writer, const void *data, size_t size, GCancellable *cancellable,
                          GError **error) {
    Tap *tap = (Tap *)writer;
    size = MIN(size, (guint64)(tap->source->end - tap->source->position));
    advance(tap->source, data, size);
    tap->target_failed = !writer_write(tap->target, data, size, cancellable, error);
    return !tap->target_failed;
}

bool object_reader_drain(Reader *reader, Writer *writer, GCancellable *cancellable,
                         GError **error) {
    ObjectReader *self = (ObjectReader *)reader;
    if (self->connections > 0) {
        return stream_copy(reader, writer, cancellable, error);
    }
    Tap tap = {{.write = write_through}, self, writer, false};
    while (self->position < self->end) {
        if (!check_alive(self, error)) {
            return false;
        }
        GError *cause = NULL;
        if (http_read_into(self->reply->http, &tap.writer, cancellable, &cause)) {
            cause = note_end_of_body(self);
        }
        if (tap.target_failed) {
            g_propagate_error(error, cause);
            return false;
        }
        if (self->position == self->end) {
            g_clear_error(&cause);
        } else if (!resume(self, cause, cancellable, error)) {
            return false;
        }
    }
    return verify(self, error);
}

static void free_object_reader(Reader *reader) {
    ObjectReader *self = (ObjectReader *)reader;
    reader_free(self->ahead);
    aws_reply_free(self->reply);
    session_unref(self->session);
    s3_checksum_free(self->checksum);
    pairs_free(self->headers);
    g_free(self->bucket);
    g_free(self->key);
    g_free(self->version);
    g_free(self->etag);
    g_free(self);
}

static void measure(ObjectReader *self, gint64 length) {
    self->headers = http_take_headers(self->reply->http);
    const char *range = pairs_get(self->headers, "content-range");
    const char *total = range ? strrchr(range, '/') : NULL;
    gint64 sent = pairs_get_integer(self->headers, "content-length", -1);
    self->size = total ? g_ascii_strtoll(total + 1, NULL, 10) : sent;
    self->end = self->size < 0 ? G_MAXINT64 : self->size;
    if (length > 0) {
        self->end = MIN(self->end, self->position + length);
    }
    bool whole = self->position == 0 && (length == 0 || self->end == self->size);
    self->checksum = s3_checksum_new(whole ? self->headers : NULL);
}

Reader *object_reader_new(Session *session, const S3Object *object, gint64 offset, gint64 length,
                          GCancellable *cancellable, GError **error) {
    ObjectReader *self = g_new(ObjectReader, 1);
    *self = (ObjectReader){.reader = {read_object, free_object_reader},
                           .session = session_ref(session),
                           .bucket = g_strdup(object->bucket),
                           .key = g_strdup(object->key),
                           .version = g_strdup(object->version),
                           .etag = g_strdup(object->etag),
                           .position = offset};
    g_autoptr(Reader) reader = &self->reader;
    GError *cause = NULL;
    /* An empty object satisfies no range at all. */
    if (!request(self, length, cancellable, &cause) && offset == 0 &&
        error_has_remote_code(cause, "InvalidRange")) {
        g_clear_error(&cause);
        request(self, 0, cancellable, &cause);
    }
    if (cause) {
        g_propagate_error(error, cause);
        return NULL;
    }
    measure(self, length);
    return g_steal_pointer(&reader);
}

void object_reader_hurry(Reader *reader, int connections) {
    ObjectReader *self = (ObjectReader *)reader;
    if (self->etag && self->size > 0 && self->end - self->position > WORTH_SPREADING &&
        text_equal(pairs_get(self->headers, "accept-ranges"), "bytes")) {
        self->connections = connections;
        self->spread_at = self->position + SPREAD_AFTER;
    }
}

const Pairs *object_reader_headers(const Reader *reader) {
    return ((const ObjectReader *)reader)->headers;
}

const char *object_reader_etag(const Reader *reader) {
    return ((const ObjectReader *)reader)->etag;
}

gint64 object_reader_size(const Reader *reader) {
    return ((const ObjectReader *)reader)->size;
}

const char *object_reader_check(const Reader *reader) {
    return s3_checksum_name(((const ObjectReader *)reader)->checksum);
}
