#include "s3_calls.h"

#include "penstock/base/text.h"

bool s3_delete(AwsClient *client, const S3Object *object, GCancellable *cancellable,
               GError **error) {
    AwsCall call = {.operation = "DeleteObject", .method = "DELETE"};
    g_autoptr(GError) cause = NULL;
    g_autoptr(AwsReply) reply = s3_call_on_object(client, call, object, cancellable, &cause);
    if (reply || error_has_remote_code(cause, "NoSuchKey")) {
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* XML cannot carry most control characters, and some servers trim the text of an element, which
 * would delete another key. */
static bool travels_in_xml(const char *key) {
    for (const char *byte = key; *byte; byte++) {
        if ((guchar)*byte < ' ') {
            return false;
        }
    }
    return *key != ' ' && !g_str_has_suffix(key, " ") && !strstr(key, "\xef\xbf\xbe") &&
           !strstr(key, "\xef\xbf\xbf") && g_utf8_validate(key, -1, NULL);
}

static AwsReply *post_batch(AwsClient *client, const S3Object *objects, const GArray *batch,
                            GCancellable *cancellable, GError **error) {
    GString *xml = g_string_new("<Delete><Quiet>true</Quiet>");
    for (guint i = 0; i < batch->len; i++) {
        const S3Object *object = &objects[g_array_index(batch, size_t, i)];
        xml_append_element(g_string_append(xml, "<Object>"), "Key", object->key);
        xml_append_element(xml, "VersionId", object->version);
        g_string_append(xml, "</Object>");
    }
    g_autoptr(GBytes) body = g_string_free_to_bytes(g_string_append(xml, "</Delete>"));
    g_autoptr(Pairs) query = pairs_of("delete", "", NULL);
    g_autoptr(Pairs) headers = s3_md5_headers(body);
    AwsCall call = {.service = AWS_S3,
                    .operation = "DeleteObjects",
                    .bucket = objects->bucket,
                    .query = query,
                    .headers = headers,
                    .body = body,
                    .pace = AWS_PACE_TRANSFER,
                    .xml = true,
                    .root = "DeleteResult"};
    return aws_call(client, &call, cancellable, error);
}

static GError *failure_of(const XmlTree *reply, const S3Object *object) {
    XML_FOR_EACH (entry, reply, "Error") {
        const char *version = xml_text(entry, "VersionId");
        if (text_equal(xml_text(entry, "Key"), object->key) &&
            (!object->version || text_is_empty(version) || g_str_equal(version, object->version))) {
            GError *failure =
                aws_error_new(xml_text(entry, "Code"), xml_text(entry, "Message"), 400);
            fail_within(&failure, "s3:DeleteObject on s3://%s/%s", object->bucket, object->key);
            return failure;
        }
    }
    return NULL;
}

static void delete_singly(AwsClient *client, S3Object object, GError **failure,
                          GCancellable *cancellable) {
    g_clear_error(failure);
    object.etag = NULL;
    s3_delete(client, &object, cancellable, failure);
}

void s3_delete_many(AwsClient *client, const S3Object *objects, size_t count, GError **failures,
                    GCancellable *cancellable) {
    g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        if (count > 1 && travels_in_xml(objects[i].key)) {
            g_array_append_val(batch, i);
        } else {
            delete_singly(client, objects[i], &failures[i], cancellable);
        }
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(AwsReply) reply =
        batch->len > 0 ? post_batch(client, objects, batch, cancellable, &cause) : NULL;
    for (guint i = 0; i < batch->len; i++) {
        size_t index = g_array_index(batch, size_t, i);
        GError **failure = &failures[index];
        *failure = reply ? failure_of(reply->xml, &objects[index]) : g_error_copy(cause);
        if (reply ? error_may_pass(*failure) : error_is(cause, ERROR_UNSUPPORTED)) {
            delete_singly(client, objects[index], failure, cancellable);
        }
    }
}
