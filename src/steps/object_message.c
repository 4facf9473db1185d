#include "object_message.h"

#include "penstock/base/text.h"
#include "penstock/service/object_stream.h"

enum {
    /* Up to this size, reading an object at once costs less than asking for it a second time. */
    SMALL_OBJECT = 1024 * 1024
};

typedef struct {
    Session *session;
    char *bucket;
    char *key;
    char *version;
    char *etag;
} Content;

static Reader *open_content(void *data, GCancellable *cancellable, GError **error) {
    const Content *content = data;
    S3Object object = {content->bucket, content->key, content->version, content->etag};
    return object_reader_new(content->session, &object, 0, 0, cancellable, error);
}

static void free_content(void *data) {
    Content *content = data;
    session_unref(content->session);
    g_free(content->bucket);
    g_free(content->key);
    g_free(content->version);
    g_free(content->etag);
    g_free(content);
}

Body *object_body_new(Session *session, const S3Object *object, gint64 size) {
    Content *content = g_new(Content, 1);
    *content = (Content){session_ref(session), g_strdup(object->bucket), g_strdup(object->key),
                         g_strdup(object->version), g_strdup(object->etag)};
    return body_new_stream(open_content, content, free_content, size);
}

void message_name_object(Message *message, const S3Object *object, gint64 size) {
    message_set_header_text(message, "s3BucketName", object->bucket);
    message_set_header_text(message, "s3ObjectKey", object->key);
    if (size >= 0) {
        message_set_header(message, "s3ObjectSize", json_new_integer(size));
    }
    message_set_header_text(message, "s3ObjectETag", object->etag);
    message_set_header_text(message, "s3ObjectVersionId", object->version);
}

void message_mark_object(Message *message, const S3Object *object, gint64 size) {
    g_autofree char *path = g_strjoin("/", object->bucket, object->key, NULL);
    message_mark_file(message, key_file_name(object->key), path, size);
}

bool message_is_about(const Message *message, const S3Object *object) {
    return text_equal(message_header_text(message, "s3BucketName"), object->bucket) &&
           text_equal(message_header_text(message, "s3ObjectKey"), object->key);
}

/* Whoever uploads an object chooses its metadata, so none of it may pass for a header that a step
 * trusts: a receipt handle, a file name, an attribute to send. */
static bool is_our_header(const char *name) {
    static const char *const starts[] = {
        "s3",         "sqs",       "sns",         "kafka",          "file",      "error",
        "exchangeid", "sheetname", "contenttype", "collectiontime", "linenumber"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        if (g_ascii_strncasecmp(name, starts[i], strlen(starts[i])) == 0) {
            return true;
        }
    }
    return false;
}

/* S3 spells a value that is not ASCII as RFC 2047 words, in UTF-8. */
static gboolean decode_word(const GMatchInfo *match, GString *out, G_GNUC_UNUSED void *data) {
    g_autofree char *method = g_match_info_fetch(match, 1);
    g_autofree char *text = g_match_info_fetch(match, 2);
    if (g_ascii_toupper(*method) == 'B') {
        gsize size = 0;
        g_autofree guchar *bytes = g_base64_decode(text, &size);
        g_string_append_len(out, (const char *)bytes, (gssize)size);
        return FALSE;
    }
    g_autoptr(GString) escaped = g_string_new(g_strdelimit(text, "_", ' '));
    g_string_replace(escaped, "%", "%25", 0);
    g_autofree char *plain = g_uri_unescape_string(g_strdelimit(escaped->str, "=", '%'), NULL);
    g_string_append(out, plain ? plain : text);
    return FALSE;
}

static char *decode_metadata(const char *value) {
    if (!g_str_has_prefix(value, "=?")) {
        return g_strdup(value);
    }
    g_autoptr(GRegex) word = g_regex_new("=\\?UTF-8\\?([BQ])\\?([^?]*)\\?=\\s*",
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(word, value, -1, 0, 0, decode_word, NULL, NULL);
}

static void set_metadata(Message *message, const Pairs *reply) {
    PAIRS_FOR_EACH (header, reply) {
        if (g_str_has_prefix(header->name, "x-amz-meta-")) {
            const char *name = header->name + strlen("x-amz-meta-");
            bool taken = is_our_header(name) || message_header(message, name);
            g_autofree char *safe = g_strconcat(taken ? "s3Meta_" : "", name, NULL);
            g_autofree char *value = decode_metadata(header->value);
            message_set_header_text(message, safe, value);
        }
    }
}

static void set_reply_headers(Message *message, const Reader *reader) {
    static const Pair copied[] = {
        {"s3FetchedObjectVersionId", "x-amz-version-id"},
        {"s3ContentType", "content-type"},
        {"s3ContentEncoding", "content-encoding"},
        {"s3StorageClass", "x-amz-storage-class"},
        {"s3ServerSideEncryption", "x-amz-server-side-encryption"},
        {"s3CacheControl", "cache-control"},
        {"s3ContentDisposition", "content-disposition"},
    };
    const Pairs *reply = object_reader_headers(reader);
    /* S3 names every class but this one. */
    message_set_header_text(message, "s3StorageClass", "STANDARD");
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++) {
        message_set_header_text(message, copied[i].name, pairs_get(reply, copied[i].value));
    }
    message_set_header_text(message, "s3FetchedObjectETag", object_reader_etag(reader));
    message_set_header(message, "s3ContentLength", json_new_integer(object_reader_size(reader)));
    gint64 modified = http_parse_date(pairs_get(reply, "last-modified"));
    g_autofree char *time = modified >= 0 ? text_iso_time(modified) : NULL;
    message_set_header_text(message, "s3LastModified", time);
    set_metadata(message, reply);
}

static Body *take_content(Session *session, const S3Object *object, Reader *reader,
                          GCancellable *cancellable, GError **error) {
    gint64 size = object_reader_size(reader);
    if (size <= SMALL_OBJECT) {
        GBytes *bytes = reader_read_all(reader, SMALL_OBJECT, cancellable, error);
        return bytes ? body_new_bytes(bytes) : NULL;
    }
    S3Object pinned = *object;
    pinned.etag = object_reader_etag(reader);
    return object_body_new(session, &pinned, size);
}

bool message_fetch_object(Step *step, Message *message, const S3Object *object, gint64 limit,
                          GCancellable *cancellable, GError **error) {
    if (step_is_offline(step)) {
        return fail(error, ERROR_FAILED, "cannot fetch s3://%s/%s while offline", object->bucket,
                    object->key);
    }
    Session *session = step_session(step);
    g_autoptr(Reader) reader = object_reader_new(session, object, 0, 0, cancellable, error);
    if (reader == NULL) {
        return false;
    }
    gint64 size = object_reader_size(reader);
    if (limit > 0 && size > limit) {
        message_set_header_text(message, "s3FetchStatus", "OVERSIZED");
        message_set_header(message, "s3FetchLimitBytes", json_new_integer(limit));
    } else {
        Body *body = take_content(session, object, reader, cancellable, error);
        if (body == NULL) {
            return false;
        }
        message_set_body(message, body);
        message_mark_object(message, object, size);
        message_set_header_text(message, "s3FetchStatus", "FETCHED");
        message_set_header_text(message, "contentType",
                                pairs_get(object_reader_headers(reader), "content-type"));
    }
    set_reply_headers(message, reader);
    return true;
}
