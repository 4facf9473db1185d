#include "penstock/aws/s3.h"

#include "paging.h"

#include "penstock/base/text.h"

Pairs *s3_list_buckets(AwsClient *client, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) buckets = pairs_new();
    g_autoptr(Pairs) query = pairs_of("max-buckets", "10000", NULL);
    AwsCall call = {.service = AWS_S3,
                    .operation = "ListBuckets",
                    .method = "GET",
                    .query = query,
                    .pace = AWS_PACE_QUICK,
                    .harmless = true,
                    .xml = true};
    do {
        g_autoptr(AwsReply) reply = aws_call(client, &call, cancellable, error);
        if (reply == NULL) {
            return NULL;
        }
        XML_FOR_EACH (bucket, xml_find(reply->xml, "Buckets"), "Bucket") {
            const char *created = xml_text(bucket, "CreationDate");
            if (xml_text(bucket, "Name")) {
                pairs_add(buckets, xml_text(bucket, "Name"), created ? created : "");
            }
        }
        const char *token = xml_text(reply->xml, "ContinuationToken");
        if (!paging_advance(query, "continuation-token", token, call.operation, error)) {
            return NULL;
        }
    } while (pairs_get(query, "continuation-token"));
    return g_steal_pointer(&buckets);
}

bool s3_head_bucket(AwsClient *client, const char *bucket, GCancellable *cancellable,
                    GError **error) {
    AwsCall call = {.service = AWS_S3,
                    .operation = "HeadBucket",
                    .method = "HEAD",
                    .bucket = bucket,
                    .pace = AWS_PACE_QUICK,
                    .harmless = true};
    return aws_call_void(client, &call, cancellable, error);
}

bool s3_create_bucket(AwsClient *client, const char *bucket, GCancellable *cancellable,
                      GError **error) {
    /* In us-east-1, creating one's own bucket again succeeds and resets its ACL. */
    g_autoptr(GError) cause = NULL;
    if (s3_head_bucket(client, bucket, cancellable, &cause)) {
        return fail(error, ERROR_CONFLICT, "the bucket %s exists already", bucket);
    }
    if (error_may_pass(cause)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    const char *region = aws_client_settings(client)->region;
    GString *xml = g_string_new(NULL);
    if (!text_equal(region, "us-east-1")) {
        g_string_append(xml, "<CreateBucketConfiguration>");
        xml_append_element(xml, "LocationConstraint", region);
        g_string_append(xml, "</CreateBucketConfiguration>");
    }
    g_autoptr(GBytes) body = g_string_free_to_bytes(xml);
    AwsCall call = {.service = AWS_S3,
                    .operation = "CreateBucket",
                    .method = "PUT",
                    .region = region,
                    .bucket = bucket,
                    .body = body};
    return aws_call_void(client, &call, cancellable, error);
}

bool s3_delete_bucket(AwsClient *client, const char *bucket, GCancellable *cancellable,
                      GError **error) {
    AwsCall call = {
        .service = AWS_S3, .operation = "DeleteBucket", .method = "DELETE", .bucket = bucket};
    return aws_call_void(client, &call, cancellable, error);
}
