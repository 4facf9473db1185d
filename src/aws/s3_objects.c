#include "s3_calls.h"

#include "penstock/aws/sigv4.h"
#include "penstock/base/digest.h"
#include "penstock/base/text.h"

char *s3_plain_etag(const char *etag) {
    if (etag == NULL) {
        return NULL;
    }
    etag += *etag == '"';
    return g_strndup(etag, strcspn(etag, "\""));
}

AwsReply *s3_call_on_object(AwsClient *client, AwsCall call, const S3Object *object,
                            GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) query = pairs_copy(call.query);
    pairs_add(query, "versionId", object->version);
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

/* The refusal of a HEAD has no body, so a wrong secret or an expired token looks like a missing
 * permission. That of a GET tells them apart. True when the GET got through, as after a new login.
 */
static bool explain_refusal(AwsClient *client, const S3Object *object, GCancellable *cancellable,
                            GError **refusal) {
    g_autoptr(GError) cause = NULL;
    aws_reply_free(s3_get(client, object, 0, 1, cancellable, &cause));
    if (error_is(cause, ERROR_CREDENTIALS) || error_is(cause, ERROR_EXPIRED)) {
        g_error_free(*refusal);
        *refusal = g_steal_pointer(&cause);
        return false;
    }
    return cause == NULL || error_is(cause, ERROR_MISSING) ||
           error_has_remote_code(cause, "InvalidRange");
}

Pairs *s3_head(AwsClient *client, const S3Object *object, GCancellable *cancellable,
               GError **error) {
    g_autoptr(Pairs) headers = pairs_of("x-amz-checksum-mode", "ENABLED", NULL);
    AwsCall call = {
        .operation = "HeadObject", .method = "HEAD", .headers = headers, .harmless = true};
    GError *cause = NULL;
    g_autoptr(AwsReply) reply = s3_call_on_object(client, call, object, cancellable, &cause);
    bool mute = error_has_remote_code(cause, "HTTP400") || error_has_remote_code(cause, "HTTP403");
    if (mute && explain_refusal(client, object, cancellable, &cause)) {
        g_clear_error(&cause);
        reply = s3_call_on_object(client, call, object, cancellable, &cause);
    }
    if (cause) {
        g_propagate_error(error, cause);
    }
    return reply ? http_take_headers(reply->http) : NULL;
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
    g_autoptr(AwsReply) reply = s3_call_on_object(client, call, object, cancellable, error);
    if (reply && offset > 0 && http_status(reply->http) != 206) {
        fail(error, ERROR_UNSUPPORTED, "s3:GetObject on s3://%s/%s: the server ignored the range",
             object->bucket, object->key);
        return NULL;
    }
    return g_steal_pointer(&reply);
}

char *s3_confirmed_etag(const AwsReply *reply, const char *operation, const S3Object *object,
                        GError **error) {
    if (reply == NULL) {
        return NULL;
    }
    const char *etag =
        reply->xml ? xml_text(reply->xml, "ETag") : pairs_get(http_headers(reply->http), "etag");
    if (text_is_empty(etag)) {
        fail(error, ERROR_FAILED, "s3:%s on s3://%s/%s: the reply confirms nothing", operation,
             object->bucket, object->key);
        return NULL;
    }
    return s3_plain_etag(etag);
}

void s3_add_crc32(Pairs *headers, guint32 crc) {
    g_autofree char *checksum = digest_crc32_base64(crc);
    pairs_set(headers, "x-amz-checksum-crc32", checksum);
}

char *s3_put(AwsClient *client, const S3Object *object, GBytes *body, const Pairs *headers,
             GCancellable *cancellable, GError **error) {
    return s3_put_metered(client, object, body, headers, (ByteMeter){0}, cancellable, error);
}

char *s3_put_metered(AwsClient *client, const S3Object *object, GBytes *body, const Pairs *headers,
                     ByteMeter meter, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) all = pairs_copy(headers);
    s3_add_crc32(all, digest_crc32(0, g_bytes_get_data(body, NULL), g_bytes_get_size(body)));
    AwsCall call = {.operation = "PutObject",
                    .method = "PUT",
                    .headers = all,
                    .body = body,
                    .pace = AWS_PACE_TRANSFER,
                    .sent = meter,
                    .unsigned_payload = true};
    g_autoptr(AwsReply) reply = s3_call_on_object(client, call, object, cancellable, error);
    return s3_confirmed_etag(reply, call.operation, object, error);
}

void s3_add_copy_source(Pairs *headers, const S3Object *source) {
    g_autoptr(GString) path = g_string_new(source->bucket);
    sigv4_append_encoded(g_string_append_c(path, '/'), source->key, true);
    if (source->version) {
        sigv4_append_encoded(g_string_append(path, "?versionId="), source->version, false);
    }
    pairs_add(headers, "x-amz-copy-source", path->str);
    if (source->etag) {
        pairs_add_printf(headers, "x-amz-copy-source-if-match", "\"%s\"", source->etag);
    }
}

char *s3_copy(AwsClient *client, const S3Object *source, const S3Object *target,
              const Pairs *headers, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) all = pairs_copy(headers);
    s3_add_copy_source(all, source);
    AwsCall call = {.operation = "CopyObject",
                    .method = "PUT",
                    .headers = all,
                    .pace = AWS_PACE_TRANSFER,
                    .xml = true};
    g_autoptr(AwsReply) reply = s3_call_on_object(client, call, target, cancellable, error);
    return s3_confirmed_etag(reply, call.operation, target, error);
}

Pairs *s3_get_tags(AwsClient *client, const S3Object *object, GCancellable *cancellable,
                   GError **error) {
    g_autoptr(Pairs) query = pairs_of("tagging", "", NULL);
    AwsCall call = {.operation = "GetObjectTagging",
                    .method = "GET",
                    .query = query,
                    .harmless = true,
                    .xml = true};
    S3Object any_content = {object->bucket, object->key, object->version, NULL};
    g_autoptr(AwsReply) reply = s3_call_on_object(client, call, &any_content, cancellable, error);
    if (reply == NULL) {
        return NULL;
    }
    Pairs *tags = pairs_new();
    XML_FOR_EACH (tag, xml_find(reply->xml, "TagSet"), "Tag") {
        if (xml_text(tag, "Key")) {
            pairs_add(tags, xml_text(tag, "Key"), xml_text(tag, "Value"));
        }
    }
    return tags;
}

Pairs *s3_md5_headers(GBytes *body) {
    g_autofree char *md5 = digest_md5_base64(g_bytes_get_data(body, NULL), g_bytes_get_size(body));
    return pairs_of("content-md5", md5, NULL);
}

bool s3_restore_archived(AwsClient *client, const S3Object *object, int days,
                         GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) query = pairs_of("restore", "", NULL);
    g_autoptr(GBytes) body = bytes_take_text(
        days > 0 ? g_strdup_printf("<RestoreRequest><Days>%d</Days></RestoreRequest>", days)
                 : g_strdup("<RestoreRequest/>"));
    g_autoptr(Pairs) headers = s3_md5_headers(body);
    AwsCall call = {.operation = "RestoreObject", .query = query, .headers = headers, .body = body};
    g_autoptr(AwsReply) reply = s3_call_on_object(client, call, object, cancellable, error);
    return reply != NULL;
}
