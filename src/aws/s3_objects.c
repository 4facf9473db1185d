#include "penstock/aws/s3.h"

#include "penstock/base/digest.h"

char *s3_plain_etag(const char *etag) {
    if (etag == NULL) {
        return NULL;
    }
    etag += *etag == '"';
    return g_strndup(etag, strcspn(etag, "\""));
}

/* Addresses `call` to the object, pinned to its version and ETag. */
static AwsReply *call_on_object(AwsClient *client, AwsCall call, const S3Object *object,
                                GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) query = pairs_of("versionId", object->version, NULL);
    g_autoptr(Pairs) headers = pairs_copy(call.headers);
    if (object->etag) {
        pairs_add_printf(headers, "if-match", "\"%s\"", object->etag);
    }
    call.service = AWS_S3;
    call.bucket = object->bucket;
    call.key = object->key;
    call.query = query;
    call.headers = headers;
    return aws_call(client, &call, cancellable, error);
}

Pairs *s3_head(AwsClient *client, const S3Object *object, GCancellable *cancellable,
               GError **error) {
    g_autoptr(Pairs) headers = pairs_of("x-amz-checksum-mode", "ENABLED", NULL);
    AwsCall call = {
        .operation = "HeadObject", .method = "HEAD", .headers = headers, .harmless = true};
    g_autoptr(AwsReply) reply = call_on_object(client, call, object, cancellable, error);
    return reply ? pairs_copy(http_headers(reply->http)) : NULL;
}

AwsReply *s3_get(AwsClient *client, const S3Object *object, gint64 offset, gint64 length,
                 GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) headers = pairs_new();
    if (length > 0) {
        pairs_add_printf(headers, "range", "bytes=%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, offset,
                         offset + length - 1);
    } else if (offset > 0) {
        pairs_add_printf(headers, "range", "bytes=%" G_GINT64_FORMAT "-", offset);
    } else {
        pairs_add(headers, "x-amz-checksum-mode", "ENABLED");
    }
    AwsCall call = {.operation = "GetObject",
                    .method = "GET",
                    .headers = headers,
                    .pace = AWS_PACE_TRANSFER,
                    .harmless = true,
                    .stream = true};
    g_autoptr(AwsReply) reply = call_on_object(client, call, object, cancellable, error);
    if (reply && offset > 0 && http_status(reply->http) != 206) {
        fail(error, ERROR_UNSUPPORTED, "s3:GetObject on s3://%s/%s: the server ignored the range",
             object->bucket, object->key);
        return NULL;
    }
    return g_steal_pointer(&reply);
}

char *s3_put(AwsClient *client, const S3Object *object, GBytes *body, const Pairs *headers,
             GCancellable *cancellable, GError **error) {
    g_autofree char *checksum =
        digest_crc32_base64(digest_crc32(0, g_bytes_get_data(body, NULL), g_bytes_get_size(body)));
    g_autoptr(Pairs) all = pairs_copy(headers);
    pairs_set(all, "x-amz-checksum-crc32", checksum);
    AwsCall call = {.operation = "PutObject",
                    .method = "PUT",
                    .headers = all,
                    .body = body,
                    .pace = AWS_PACE_TRANSFER,
                    .unsigned_payload = true};
    g_autoptr(AwsReply) reply = call_on_object(client, call, object, cancellable, error);
    const char *etag = reply ? pairs_get(http_headers(reply->http), "etag") : NULL;
    if (reply && etag == NULL) {
        fail(error, ERROR_FAILED, "s3:PutObject on s3://%s/%s: the reply confirms nothing",
             object->bucket, object->key);
    }
    return s3_plain_etag(etag);
}

bool s3_delete(AwsClient *client, const S3Object *object, GCancellable *cancellable,
               GError **error) {
    AwsCall call = {.operation = "DeleteObject", .method = "DELETE"};
    g_autoptr(GError) cause = NULL;
    g_autoptr(AwsReply) reply = call_on_object(client, call, object, cancellable, &cause);
    if (reply || error_has_remote_code(cause, "NoSuchKey")) {
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
