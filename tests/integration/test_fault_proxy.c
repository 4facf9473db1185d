/* Each fault of the proxy does what it says, and the client gets past it. */
#include "../support/proxy.h"
#include "../support/sandbox.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/sns.h"
#include "penstock/aws/sqs.h"

static const Outgoing three[] = {{.body = "one", .body_length = 3},
                                 {.body = "two", .body_length = 3},
                                 {.body = "six", .body_length = 3}};

static gint64 depth(const Server *server, const char *url) {
    g_autoptr(Pairs) attributes = sqs_get_attributes(server->client, url, NULL, NULL);
    return pairs_get_integer(attributes, "ApproximateNumberOfMessages", -1);
}

TEST(a_send_is_repeated_only_when_the_server_had_acted) {
    const Server *backend = use_sandbox();
    g_autoptr(Proxy) proxy = proxy_start(backend);
    AwsClient *client = use_proxy(proxy)->client;
    const Fault kinds[] = {FAULT_DROP,          FAULT_STALL, FAULT_SERVER_ERROR, FAULT_THROTTLE,
                           FAULT_EXPIRED_TOKEN, FAULT_CUT,   FAULT_LOST_REPLY};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *url =
            sqs_create_queue(backend->client, format_text("q%zu", i), NULL, NULL, NULL);
        proxy_set_faults(proxy, (Faults){.kinds = kinds[i], .rate = 1, .limit = 1, .pause_ms = 1});
        MUST(keep_text(sqs_send(client, url, three, NULL, &must)));
        assert_int_equal(proxy_faults(proxy, kinds[i]), 1);
        assert_int_equal(proxy_requests(proxy, "SendMessage"), 2 * (i + 1));
        assert_int_equal(depth(backend, url), kinds[i] & (FAULT_CUT | FAULT_LOST_REPLY) ? 2 : 1);
    }
}

static int count_passing_failures(EntryResult *results) {
    int count = 0;
    for (int i = 0; i < 3; i++) {
        count += error_may_pass(results[i].error);
        assert_true(results[i].error || results[i].message_id);
    }
    entry_results_clear(results, 3);
    return count;
}

static void fail_one_entry_of_each_batch(const Server *backend) {
    g_autoptr(Proxy) proxy = proxy_start(backend);
    AwsClient *client = use_proxy(proxy)->client;
    g_autofree char *url = sqs_create_queue(client, "partial", NULL, NULL, NULL);
    g_autofree char *topic = sns_create_topic(client, "partial", NULL, NULL, NULL);
    proxy_set_faults(proxy, (Faults){.kinds = FAULT_PARTIAL_BATCH, .rate = 1});
    EntryResult sent[3] = {0};
    EntryResult published[3] = {0};
    MUST(sqs_send_batch(client, url, three, 3, sent, NULL, &must));
    MUST(sns_publish_batch(client, topic, three, 3, published, NULL, &must));
    assert_int_equal(count_passing_failures(sent), 1);
    assert_int_equal(count_passing_failures(published), 1);
    assert_int_equal(depth(backend, url), 2);
}

TEST(a_failed_entry_never_reaches_the_sandbox) {
    fail_one_entry_of_each_batch(use_sandbox());
}

TEST(a_failed_entry_never_reaches_moto) {
    fail_one_entry_of_each_batch(use_moto());
}

TEST(flipped_bytes_and_errors_in_a_200_reach_the_client_of_minio) {
    g_autoptr(Proxy) proxy = proxy_start(use_minio());
    AwsClient *client = use_proxy(proxy)->client;
    MUST(s3_create_bucket(client, "flips", NULL, &must));
    S3Object object = {.bucket = "flips", .key = "key"};
    g_autoptr(GBytes) body = g_bytes_new_static("aaa", 3);
    proxy_set_faults(proxy, (Faults){.kinds = FAULT_FLIPPED_BYTE, .rate = 1, .limit = 1});
    MUST(keep_text(s3_put(client, &object, body, NULL, NULL, &must)));
    assert_int_equal(proxy_requests(proxy, "PutObject"), 2);

    proxy_set_faults(
        proxy, (Faults){.kinds = FAULT_FLIPPED_BYTE | FAULT_ERROR_IN_200, .rate = 1, .limit = 2});
    AwsCall get = {.service = AWS_S3,
                   .operation = "GetObject",
                   .method = "GET",
                   .bucket = "flips",
                   .key = "key"};
    g_autoptr(AwsReply) reply = aws_call(client, &get, NULL, NULL);
    assert_string_equal(g_bytes_get_data(reply->body, NULL), "a`a");
    g_autoptr(Pairs) source = pairs_of("x-amz-copy-source", "flips/key", NULL);
    AwsCall copy = {.service = AWS_S3,
                    .operation = "CopyObject",
                    .method = "PUT",
                    .bucket = "flips",
                    .key = "copy",
                    .headers = source,
                    .xml = true};
    MUST(aws_call_void(client, &copy, NULL, &must));
    assert_int_equal(proxy_requests(proxy, "CopyObject"), 2);
}

TEST(a_server_that_is_gone_refuses_and_then_comes_back) {
    g_autoptr(Proxy) proxy = proxy_start(use_sandbox());
    AwsClient *client = use_proxy(proxy)->client;
    proxy_set_gone(proxy, true);
    GError *error = NULL;
    assert_null(s3_list_buckets(client, NULL, &error));
    assert_error(&error, ERROR_UNREACHABLE, "cannot reach");
    proxy_set_gone(proxy, false);
    g_autoptr(Pairs) buckets = NULL;
    MUST(buckets = s3_list_buckets(client, NULL, &must));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_send_is_repeated_only_when_the_server_had_acted),
        cmocka_unit_test(a_failed_entry_never_reaches_the_sandbox),
        cmocka_unit_test(a_failed_entry_never_reaches_moto),
        cmocka_unit_test(flipped_bytes_and_errors_in_a_200_reach_the_client_of_minio),
        cmocka_unit_test(a_server_that_is_gone_refuses_and_then_comes_back),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
