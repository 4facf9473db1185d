/* The calls of src/aws against servers that we did not write. */
#include "../support/servers.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/sns.h"
#include "penstock/aws/sqs.h"

static void put(AwsClient *client, const char *bucket, const char *key, const char *text) {
    g_autoptr(GBytes) body = g_bytes_new(text, strlen(text));
    g_autofree char *etag = NULL;
    MUST(etag = s3_put(client, &(S3Object){.bucket = bucket, .key = key}, body, NULL, NULL, &must));
}

static const char *get(AwsClient *client, const char *bucket, const char *key, gint64 offset) {
    g_autoptr(AwsReply) reply = NULL;
    MUST(reply = s3_get(client, &(S3Object){.bucket = bucket, .key = key}, offset, 0, NULL, &must));
    g_autoptr(GBytes) body = NULL;
    MUST(body = http_read_all(reply->http, 1024, NULL, &must));
    return format_text("%s", (const char *)g_bytes_get_data(body, NULL));
}

TEST(awkward_keys_are_signed_listed_and_read_back) {
    AwsClient *client = use_minio()->client;
    MUST(s3_create_bucket(client, "keys", NULL, &must));
    const char *keys[] = {"dt=2026-01-01/x", "my dir/a b", "my dir/a+b", "q1+q2 50%25 é.csv"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        put(client, "keys", keys[i], keys[i]);
    }
    const char *token = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        S3ListRequest request = {.bucket = "keys", .max_keys = 1, .token = token};
        g_autoptr(S3Page) page = NULL;
        MUST(page = s3_list_page(client, &request, NULL, &must));
        assert_string_equal(g_array_index(page->entries, S3Entry, 0).key, keys[i]);
        assert_string_equal(get(client, "keys", keys[i], 0), keys[i]);
        token = keep_text(g_strdup(page->next_token));
    }
    assert_string_equal(get(client, "keys", "my dir/a b", 3), "dir/a b");
}

TEST(a_connection_is_reused_across_methods) {
    AwsClient *client = use_minio()->client;
    MUST(s3_create_bucket(client, "methods", NULL, &must));
    S3Object object = {.bucket = "methods", .key = "empty"};
    put(client, "methods", "empty", "");
    g_autoptr(Pairs) headers = NULL;
    MUST(headers = s3_head(client, &object, NULL, &must));
    assert_string_equal(pairs_get(headers, "content-length"), "0");
    assert_lacks(pairs_get(headers, "content-type"), "form");
    MUST(s3_delete(client, &object, NULL, &must));
    GError *error = NULL;
    assert_null(s3_get(client, &object, 0, 0, NULL, &error));
    assert_error(&error, ERROR_MISSING, "s3:GetObject on s3://methods/empty");
    assert_false(s3_create_bucket(client, "methods", NULL, &error));
    assert_error(&error, ERROR_CONFLICT, "exists already");
}

TEST(a_wrong_secret_and_a_dead_endpoint_are_named) {
    GError *error = NULL;
    g_autoptr(AwsClient) wrong = client_for(use_minio()->endpoint, "not-the-secret");
    assert_null(s3_list_buckets(wrong, NULL, &error));
    assert_error(&error, ERROR_CREDENTIALS, "the secret key is wrong");
    g_autoptr(AwsClient) dead = client_for("http://127.0.0.1:1", NULL);
    assert_null(s3_list_buckets(dead, NULL, &error));
    assert_error(&error, ERROR_UNREACHABLE, "cannot reach http://127.0.0.1:1");
}

TEST(a_message_keeps_its_body_and_attributes) {
    AwsClient *client = use_moto()->client;
    g_autofree char *url = NULL;
    MUST(url = sqs_create_queue(client, "round-trip", NULL, NULL, &must));
    g_autoptr(Attributes) attributes = attributes_new();
    attributes_add(attributes, "raw", "Binary", "AAH/");
    const char *body = "{\"id\":9007199254740993,\"note\":\"é\\n\"}";
    Outgoing sent = {.body = body, .body_length = strlen(body), .attributes = attributes};
    EntryResult result = {0};
    MUST(sqs_send_batch(client, url, &sent, 1, &result, NULL, &must));
    assert_null(result.error);

    g_autoptr(GPtrArray) received = NULL;
    MUST(received = sqs_receive(client, url, &(SqsReceive){10, 1, 30, false}, NULL, &must));
    assert_int_equal(received->len, 1);
    const SqsMessage *message = received->pdata[0];
    assert_string_equal(message->id, result.message_id);
    assert_string_equal(g_bytes_get_data(message->body, NULL), body);
    assert_string_equal(attributes_find(message->attributes, "raw")->value, "AAH/");
    entry_results_clear(&result, 1);

    MUST(
        sqs_delete_batch(client, url, ARGUMENTS(message->receipt_handle), 1, &result, NULL, &must));
    assert_null(result.error);
    entry_results_clear(&result, 1);
    GError *error = NULL;
    assert_null(sqs_resolve_url(client, "no-such-queue", NULL, &error));
    assert_error(&error, ERROR_MISSING, "no-such-queue");
}

TEST(a_topic_is_found_by_name_and_published_to) {
    AwsClient *client = use_moto()->client;
    g_autofree char *created = NULL;
    g_autofree char *resolved = NULL;
    MUST(created = sns_create_topic(client, "news", NULL, NULL, &must));
    MUST(resolved = sns_resolve_arn(client, "news", NULL, &must));
    assert_string_equal(resolved, created);
    Outgoing messages[] = {{.body = "a&b", .body_length = 3}, {.body = "c", .body_length = 1}};
    EntryResult results[2] = {0};
    MUST(sns_publish_batch(client, created, messages, 2, results, NULL, &must));
    assert_non_null(results[0].message_id);
    assert_non_null(results[1].message_id);
    entry_results_clear(results, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_keys_are_signed_listed_and_read_back),
        cmocka_unit_test(a_connection_is_reused_across_methods),
        cmocka_unit_test(a_wrong_secret_and_a_dead_endpoint_are_named),
        cmocka_unit_test(a_message_keeps_its_body_and_attributes),
        cmocka_unit_test(a_topic_is_found_by_name_and_published_to),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
