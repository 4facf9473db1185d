/* The sandbox's S3 and its check of signatures, through our own calls. */
#include "../support/sandbox.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/s3_notification.h"
#include "penstock/aws/sigv4.h"
#include "penstock/aws/sqs.h"
#include "penstock/aws/sts.h"
#include "penstock/sandbox/wire.h"

static AwsClient *client;
static const char *bucket;

static int connect_client(G_GNUC_UNUSED void **state) {
    client = use_sandbox()->client;
    return 0;
}

static void use_bucket(const char *name) {
    bucket = name;
    MUST(s3_create_bucket(client, name, NULL, &must));
}

/* The reply's body, or the code of the refusal. The query and headers are written as forms. */
static const char *ask(const char *method, const char *key, const char *query, const char *headers,
                       const char *body) {
    g_autoptr(Pairs) query_pairs = wire_parse_form(query);
    g_autoptr(Pairs) header_pairs = wire_parse_form(headers);
    g_autoptr(GBytes) bytes = body ? g_bytes_new(body, strlen(body)) : NULL;
    AwsCall call = {.service = AWS_S3,
                    .operation = "Test",
                    .method = method,
                    .bucket = bucket,
                    .key = key,
                    .query = query_pairs,
                    .headers = header_pairs,
                    .body = bytes};
    g_autoptr(GError) error = NULL;
    g_autoptr(AwsReply) reply = aws_call(client, &call, NULL, &error);
    return format_text("%s", reply ? (const char *)g_bytes_get_data(reply->body, NULL)
                                   : error_remote_code(error));
}

static const char *element(const char *xml, const char *path) {
    g_autoptr(GBytes) bytes = g_bytes_new(xml, strlen(xml));
    g_autoptr(XmlTree) tree = xml_parse(bytes, NULL);
    return xml_text(tree, path) ? format_text("%s", xml_text(tree, path)) : NULL;
}

static const char *list(const char *prefix, bool folders, int page_size) {
    GString *keys = g_string_new(NULL);
    S3ListRequest request = {
        .bucket = bucket, .prefix = prefix, .folders = folders, .max_keys = page_size};
    do {
        g_autoptr(S3Page) page = NULL;
        MUST(page = s3_list_page(client, &request, NULL, &must));
        for (guint i = 0; i < page->entries->len; i++) {
            g_string_append_printf(keys, "%s|", g_array_index(page->entries, S3Entry, i).key);
        }
        request.token = page->next_token ? format_text("%s", page->next_token) : NULL;
    } while (request.token);
    return keep_text(g_string_free(keys, FALSE));
}

TEST(listings_page_through_awkward_keys_and_folders) {
    use_bucket("listing");
    const char *keys[] = {"a b", "a+b", "d/../x", "d//y", "d/e/1", "d/e/2", "d0", "é%25\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        ask("PUT", keys[i], NULL, NULL, keys[i]);
        assert_string_equal(ask("GET", keys[i], NULL, NULL, NULL), keys[i]);
    }
    for (int size = 1; size <= 9; size += 2) {
        assert_string_equal(list(NULL, false, size), "a b|a+b|d/../x|d//y|d/e/1|d/e/2|d0|é%25\n|");
        assert_string_equal(list(NULL, true, size), "a b|a+b|d/|d0|é%25\n|");
        assert_string_equal(list("d/", true, size), "d/../|d//|d/e/|");
    }
    assert_string_equal(
        element(ask("GET", NULL, "list-type=2&start-after=d/e/1", NULL, NULL), "Contents/Key"),
        "d/e/2");
    assert_string_equal(ask("DELETE", NULL, NULL, NULL, NULL), "BucketNotEmpty");
}

TEST(ranges_and_conditions_are_judged_as_in_s3) {
    use_bucket("conditions");
    const char *cases[][4] = {
        {"PUT", "if-match=abc", "x", "NoSuchKey"},
        {"PUT", "if-none-match=*&x-amz-checksum-crc64nvme=rosUhgp5mIg=", "123456789", ""},
        {"PUT", "if-none-match=*", "x", "PreconditionFailed"},
        {"PUT", "if-none-match=abc", "x", "NotImplemented"},
        {"PUT", "x-amz-checksum-crc32=y/Q5Jg==", "x", "BadDigest"},
        {"PUT", "x-amz-copy-source=conditions/key", NULL, "InvalidRequest"},
        {"GET", "range=bytes=2-4", NULL, "345"},
        {"GET", "range=bytes=-2", NULL, "89"},
        {"GET", "range=bytes=7-99", NULL, "89"},
        {"GET", "range=bytes=9-", NULL, "InvalidRange"},
        {"GET", "if-match=abc", NULL, "PreconditionFailed"},
        {"GET", "if-none-match=25f9e794323b453885f5181f1b624d0b", NULL, "HTTP304"},
        {"DELETE", "if-match=abc", NULL, "PreconditionFailed"},
        {"DELETE", "if-match=25f9e794323b453885f5181f1b624d0b", NULL, ""},
        {"GET", NULL, NULL, "NoSuchKey"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_string_equal(ask(cases[i][0], "key", NULL, cases[i][1], cases[i][2]), cases[i][3]);
    }
    assert_string_equal(ask("DELETE", NULL, "policy", NULL, NULL), "NotImplemented");
    assert_string_equal(ask("POST", NULL, "delete", NULL, "<Delete/>"), "InvalidRequest");
}

TEST(an_unsigned_chunked_upload_is_decoded_and_checked) {
    const Server *server = use_sandbox();
    use_bucket("chunks");
    const char *bodies[] = {"4\r\n1234\r\n5\r\n56789\r\n0\r\nx-amz-checksum-crc32:y/Q5Jg==\r\n\r\n",
                            "9\r\n123456780\r\n0\r\nx-amz-checksum-crc32:y/Q5Jg==\r\n\r\n",
                            "9\r\n1234"};
    g_autoptr(HttpPool) pool = http_pool_new(&(HttpSettings){.proxy = ""});
    g_autoptr(Credentials) keys = credentials_new(server->access_key, server->secret_key, NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        const char *hash = "STREAMING-UNSIGNED-PAYLOAD-TRAILER";
        g_autoptr(Pairs) headers =
            pairs_of("host", server->endpoint + strlen("http://"), "x-amz-content-sha256", hash,
                     "x-amz-decoded-content-length", "9", NULL);
        sigv4_sign(&(SigningRequest){"PUT", "/chunks/key", NULL, headers, hash, TEST_REGION, "s3",
                                     time(NULL)},
                   keys);
        g_autoptr(GBytes) body = g_bytes_new(bodies[i], strlen(bodies[i]));
        HttpRequest request = {.method = "PUT",
                               .url = format_text("%s/chunks/key", server->endpoint),
                               .headers = headers,
                               .body = body,
                               .timeout_ms = 60000};
        g_autoptr(HttpResponse) response = http_send(pool, &request, NULL, NULL);
        assert_int_equal(http_status(response), i == 0 ? 200 : 400);
    }
    assert_string_equal(ask("GET", "key", NULL, NULL, NULL), "123456789");
}

TEST(an_archived_object_is_read_only_once_restored) {
    use_bucket("archive");
    ask("PUT", "key", NULL, "x-amz-storage-class=GLACIER", "cold");
    assert_string_equal(ask("GET", "key", NULL, NULL, NULL), "InvalidObjectState");
    assert_string_equal(ask("POST", "key", "restore", NULL, "<RestoreRequest/>"), "");
    assert_string_equal(ask("GET", "key", NULL, NULL, NULL), "cold");
}

TEST(versions_survive_deletion_and_page) {
    use_bucket("versions");
    ask("PUT", "key", NULL, NULL, "before");
    ask("PUT", NULL, "versioning", NULL,
        "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>");
    ask("PUT", "key", NULL, NULL, "after");
    ask("DELETE", "key", NULL, NULL, NULL);
    assert_string_equal(list(NULL, false, 0), "");
    assert_string_equal(ask("GET", "key", "versionId=null", NULL, NULL), "before");
    const char *page = ask("GET", NULL, "versions&max-keys=1", NULL, NULL);
    const char *marker = format_text("versionId=%s", element(page, "DeleteMarker/VersionId"));
    assert_string_equal(ask("GET", "key", marker, NULL, NULL), "MethodNotAllowed");
    ask("DELETE", "key", marker, NULL, NULL);
    assert_string_equal(ask("GET", "key", NULL, NULL, NULL), "after");
    page = ask("GET", NULL,
               format_text("versions&key-marker=key&version-id-marker=%s",
                           element(page, "NextVersionIdMarker")),
               NULL, NULL);
    assert_string_equal(element(page, "Version/Size"), "5");
}

TEST(an_upload_in_parts_is_checked_when_it_completes) {
    use_bucket("parts");
    ask("PUT", "source", NULL, NULL, "0123456789");
    const char *upload =
        format_text("uploadId=%s", element(ask("POST", "key", "uploads", NULL, NULL), "UploadId"));
    const char *parts[2];
    for (int number = 1; number <= 2; number++) {
        const char *reply =
            ask("PUT", "key", format_text("%s&partNumber=%d", upload, number),
                "x-amz-copy-source=parts/source&x-amz-copy-source-range=bytes=2-5", NULL);
        parts[number - 1] = format_text("<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>",
                                        number, element(reply, "ETag"));
    }
    assert_string_equal(element(ask("GET", NULL, "uploads", NULL, NULL), "Upload/Key"), "key");
    assert_string_equal(
        ask("POST", "key", upload, NULL, format_text("<C>%s%s</C>", parts[0], parts[1])),
        "EntityTooSmall");
    assert_string_equal(
        ask("POST", "key", upload, NULL, format_text("<C>%s%s</C>", parts[1], parts[0])),
        "InvalidPartOrder");
    assert_contains(
        element(ask("POST", "key", upload, NULL, format_text("<C>%s</C>", parts[1])), "ETag"),
        "-1\"");
    assert_string_equal(ask("GET", "key", NULL, NULL, NULL), "2345");
    assert_string_equal(ask("DELETE", "key", upload, NULL, NULL), "NoSuchUpload");
}

TEST(a_rule_sends_a_test_event_and_then_only_what_it_matches) {
    use_bucket("events");
    g_autofree char *url = sqs_create_queue(client, "events", NULL, NULL, NULL);
    g_autoptr(S3Notifications) none = s3_get_notifications(client, bucket, NULL, NULL);
    S3Rule rule = {"csv",
                   S3_TO_QUEUE,
                   SANDBOX_ARN("sqs", "absent"),
                   (char *[]){"s3:ObjectCreated:*", NULL},
                   "in+box/",
                   ".csv"};
    GError *error = NULL;
    assert_false(s3_put_notifications(client, bucket, none, NULL, &rule, NULL, &error));
    assert_error(&error, ERROR_INVALID, "Unable to validate");
    rule.target = SANDBOX_ARN("sqs", "events");
    MUST(s3_put_notifications(client, bucket, none, NULL, &rule, NULL, &must));
    ask("PUT", "in box/a.CSV", NULL, NULL, "x");
    ask("PUT", "in box/a.csv", NULL, NULL, "x");
    ask("DELETE", "in box/a.csv", NULL, NULL, NULL);
    g_autoptr(GPtrArray) messages =
        sqs_receive(client, url, &(SqsReceive){10, 0, -1, false}, NULL, NULL);
    assert_int_equal(messages->len, 2);
    assert_contains(g_bytes_get_data(((SqsMessage *)messages->pdata[0])->body, NULL),
                    "s3:TestEvent");
    assert_contains(g_bytes_get_data(((SqsMessage *)messages->pdata[1])->body, NULL),
                    "\"in+box/a.csv\"");
}

static int status_of(const char *url) {
    g_autoptr(HttpPool) pool = http_pool_new(&(HttpSettings){.proxy = ""});
    g_autoptr(HttpResponse) response = http_send(
        pool, &(HttpRequest){.method = "GET", .url = url, .timeout_ms = 60000}, NULL, NULL);
    return http_status(response);
}

TEST(only_rightly_signed_requests_are_served) {
    const char *endpoint = use_sandbox()->endpoint;
    use_bucket("signed");
    ask("PUT", "a b", NULL, NULL, "x");
    AwsCall call = {.service = AWS_S3, .method = "GET", .bucket = bucket, .key = "a b"};
    g_autoptr(AwsClient) wrong = client_for(endpoint, "not-the-secret");
    assert_int_equal(status_of(keep_text(aws_presign(client, &call, 600, NULL, NULL))), 200);
    assert_int_equal(status_of(keep_text(aws_presign(wrong, &call, 600, NULL, NULL))), 403);
    assert_int_equal(status_of(format_text("%s/signed/a%%20b", endpoint)), 403);
    GError *error = NULL;
    assert_null(sqs_list_queues(wrong, NULL, NULL, &error));
    assert_error(&error, ERROR_CREDENTIALS, "the secret key is wrong");
    assert_null(sts_caller_arn(wrong, NULL, &error));
    assert_error(&error, ERROR_CREDENTIALS, "the secret key is wrong");
    assert_contains(keep_text(sts_caller_arn(client, NULL, NULL)), SANDBOX_ACCOUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listings_page_through_awkward_keys_and_folders),
        cmocka_unit_test(ranges_and_conditions_are_judged_as_in_s3),
        cmocka_unit_test(an_unsigned_chunked_upload_is_decoded_and_checked),
        cmocka_unit_test(an_archived_object_is_read_only_once_restored),
        cmocka_unit_test(versions_survive_deletion_and_page),
        cmocka_unit_test(an_upload_in_parts_is_checked_when_it_completes),
        cmocka_unit_test(a_rule_sends_a_test_event_and_then_only_what_it_matches),
        cmocka_unit_test(only_rightly_signed_requests_are_served),
    };
    return RUN_TESTS(tests, connect_client, NULL);
}
