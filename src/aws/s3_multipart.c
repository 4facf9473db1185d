#include "penstock/aws/s3_multipart.h"

#include "s3_calls.h"

#include "penstock/base/digest.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"

struct S3Multipart {
    AwsClient *client;
    char *bucket;
    char *key;
    char *id;
    Pairs *conditions;
    bool whole_checksum; /* the server agreed to check the CRC32 of the whole object */
    bool completed;
    GMutex lock;
    GPtrArray *parts; /* each one's XML, in order */
};

S3Multipart *s3_multipart_start(AwsClient *client, const S3Object *object, const Pairs *headers,
                                bool checksummed, GError **error) {
    g_autoptr(Pairs) query = pairs_of("uploads", "", NULL);
    g_autoptr(Pairs) settings = pairs_new();
    g_autoptr(Pairs) conditions = pairs_new();
    PAIRS_FOR_EACH (header, headers) {
        pairs_add(g_str_has_prefix(header->name, "if-") ? conditions : settings, header->name,
                  header->value);
    }
    if (object->etag) {
        pairs_add_printf(conditions, "if-match", "\"%s\"", object->etag);
    }
    pairs_add(settings, "x-amz-checksum-algorithm", checksummed ? "CRC32" : NULL);
    pairs_add(settings, "x-amz-checksum-type", checksummed ? "FULL_OBJECT" : NULL);
    AwsCall call = {.operation = "CreateMultipartUpload",
                    .query = query,
                    .headers = settings,
                    .pace = AWS_PACE_QUICK,
                    .xml = true};
    S3Object target = {.bucket = object->bucket, .key = object->key};
    g_autoptr(AwsReply) reply = s3_call_on_object(client, call, &target, NULL, error);
    if (reply == NULL) {
        return NULL;
    }
    if (text_is_empty(xml_text(reply->xml, "UploadId"))) {
        fail(error, ERROR_FAILED, "s3:%s on s3://%s/%s: the reply names no upload", call.operation,
             object->bucket, object->key);
        return NULL;
    }
    const char *type = pairs_get(http_headers(reply->http), "x-amz-checksum-type");
    S3Multipart *upload = g_new(S3Multipart, 1);
    *upload = (S3Multipart){.client = client,
                            .bucket = g_strdup(object->bucket),
                            .key = g_strdup(object->key),
                            .id = g_strdup(xml_text(reply->xml, "UploadId")),
                            .conditions = g_steal_pointer(&conditions),
                            .whole_checksum = checksummed && text_equal(type, "FULL_OBJECT"),
                            .parts = g_ptr_array_new_with_free_func(g_free)};
    return upload;
}

/* `number` is 0 for a call on the upload as a whole. */
static AwsReply *call_on_upload(S3Multipart *upload, AwsCall call, int number,
                                GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) query = pairs_of("uploadId", upload->id, NULL);
    if (number > 0) {
        pairs_add_printf(query, "partNumber", "%d", number);
    }
    call.query = query;
    S3Object object = {.bucket = upload->bucket, .key = upload->key};
    return s3_call_on_object(upload->client, call, &object, cancellable, error);
}

static char *call_for_etag(S3Multipart *upload, AwsCall call, int number, GCancellable *cancellable,
                           GError **error) {
    call.pace = AWS_PACE_TRANSFER;
    g_autoptr(AwsReply) reply = call_on_upload(upload, call, number, cancellable, error);
    S3Object object = {.bucket = upload->bucket, .key = upload->key};
    return s3_confirmed_etag(reply, call.operation, &object, error);
}

static bool add_part(S3Multipart *upload, AwsCall call, int number, GCancellable *cancellable,
                     GError **error) {
    call.method = "PUT";
    g_autofree char *etag = call_for_etag(upload, call, number, cancellable, error);
    if (etag == NULL) {
        return false;
    }
    g_autofree char *quoted = g_strconcat("\"", etag, "\"", NULL);
    GString *xml = g_string_new(NULL);
    g_string_printf(xml, "<Part><PartNumber>%d</PartNumber>", number);
    xml_append_element(xml, "ETag", quoted);
    xml_append_element(xml, "ChecksumCRC32", pairs_get(call.headers, "x-amz-checksum-crc32"));
    g_string_append(xml, "</Part>");
    HOLD_LOCK(&upload->lock);
    g_ptr_array_set_size(upload->parts, MAX(number, (int)upload->parts->len));
    upload->parts->pdata[number - 1] = g_string_free(xml, FALSE);
    return true;
}

bool s3_multipart_put(S3Multipart *upload, int number, GBytes *body, ByteMeter meter,
                      GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) headers = pairs_new();
    s3_add_crc32(headers, digest_crc32(0, g_bytes_get_data(body, NULL), g_bytes_get_size(body)));
    AwsCall call = {.operation = "UploadPart",
                    .headers = headers,
                    .body = body,
                    .sent = meter,
                    .unsigned_payload = true};
    return add_part(upload, call, number, cancellable, error);
}

bool s3_multipart_copy(S3Multipart *upload, int number, const S3Object *source, gint64 offset,
                       gint64 length, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) headers = pairs_new();
    s3_add_copy_source(headers, source);
    pairs_add_printf(headers, "x-amz-copy-source-range",
                     "bytes=%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, offset, offset + length - 1);
    AwsCall call = {.operation = "UploadPartCopy", .headers = headers, .xml = true};
    return add_part(upload, call, number, cancellable, error);
}

char *s3_multipart_complete(S3Multipart *upload, guint32 crc32, GCancellable *cancellable,
                            GError **error) {
    GString *xml = g_string_new("<CompleteMultipartUpload>");
    for (guint i = 0; i < upload->parts->len; i++) {
        g_string_append(xml, upload->parts->pdata[i]);
    }
    g_string_append(xml, "</CompleteMultipartUpload>");
    g_autoptr(GBytes) body = g_string_free_to_bytes(xml);
    g_autoptr(Pairs) headers = pairs_copy(upload->conditions);
    if (upload->whole_checksum) {
        s3_add_crc32(headers, crc32);
        pairs_add(headers, "x-amz-checksum-type", "FULL_OBJECT");
    }
    AwsCall call = {
        .operation = "CompleteMultipartUpload", .headers = headers, .body = body, .xml = true};
    char *etag = call_for_etag(upload, call, 0, cancellable, error);
    upload->completed = etag != NULL;
    return etag;
}

void s3_multipart_free(S3Multipart *upload) {
    if (upload == NULL) {
        return;
    }
    if (!upload->completed) {
        AwsCall call = {
            .operation = "AbortMultipartUpload", .method = "DELETE", .pace = AWS_PACE_QUICK};
        aws_reply_free(call_on_upload(upload, call, 0, NULL, NULL));
    }
    g_ptr_array_unref(upload->parts);
    pairs_free(upload->conditions);
    g_free(upload->bucket);
    g_free(upload->key);
    g_free(upload->id);
    g_free(upload);
}
