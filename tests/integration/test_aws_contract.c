/* Replies that AWS, or something that stands before it, may give and our servers never do. */
#include "../support/mock.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/sns_admin.h"
#include "penstock/aws/sqs.h"

static void reply_with(G_GNUC_UNUSED const MockRequest *request, MockReply *reply, void *body) {
    mock_reply(reply, 200, body);
}

static bool is_signed_for(const MockRequest *request, const char *region) {
    g_autofree char *scope = g_strconcat("/", region, "/", NULL);
    return strstr(pairs_get(request->headers, "authorization"), scope) != NULL;
}

TEST(each_form_of_a_queue_url_gives_its_region) {
    static const char *const hosts[][2] = {
        {"https://sqs.eu-west-2.amazonaws.com", "eu-west-2"},
        {"http://sqs.eu-west-2.amazonaws.com:80", "eu-west-2"},
        {"https://eu-west-2.queue.amazonaws.com", "eu-west-2"},
        {"https://sqs-fips.us-west-2.amazonaws.com", "us-west-2"},
        {"https://sqs.eu-west-2.api.aws", "eu-west-2"},
        {"https://sqs.cn-north-1.amazonaws.com.cn", "cn-north-1"},
        {"https://vpce-0a-1b.sqs.eu-west-2.vpce.amazonaws.com", "eu-west-2"},
        {"https://sqs.internal.example", TEST_REGION},
        {"https://sqs.eu-west-2.amazonaws.com.example", TEST_REGION},
    };
    g_autoptr(Mock) mock = mock_start(reply_with, "{}");
    for (int i = 0; i < (int)G_N_ELEMENTS(hosts); i++) {
        const char *url = format_text("%s/111122223333/orders", hosts[i][0]);
        MUST(sqs_purge_queue(mock_server(mock)->client, url, NULL, &must));
        if (!is_signed_for(mock_request(mock, NULL, i), hosts[i][1])) {
            fail_msg("%s was not sent to %s", url, hosts[i][1]);
        }
    }
}

static void name_region_only_for_bucket(const MockRequest *request, MockReply *reply,
                                        void *status) {
    if (is_signed_for(request, "ap-east-1")) {
        return;
    }
    reply->status = GPOINTER_TO_INT(status);
    if (g_str_equal(request->path, "/shop")) {
        pairs_add(reply->headers, "x-amz-bucket-region", "ap-east-1");
    }
}

TEST(a_redirect_that_names_no_region_is_followed_through_the_bucket) {
    for (int status = 301; status <= 400; status += 99) {
        g_autoptr(Mock) mock = mock_start(name_region_only_for_bucket, GINT_TO_POINTER(status));
        AwsClient *client = mock_server(mock)->client;
        g_autoptr(Pairs) headers = NULL;
        MUST(headers = s3_head(client, &(S3Object){.bucket = "shop", .key = "a"}, NULL, &must));
        assert_string_equal(aws_client_bucket_region(client, "shop"), "ap-east-1");
    }
}

TEST(a_redirect_that_leads_nowhere_is_named) {
    g_autoptr(Mock) mock = mock_start(name_region_only_for_bucket, GINT_TO_POINTER(301));
    GError *error = NULL;
    S3Object object = {.bucket = "other", .key = "a"};
    assert_null(s3_head(mock_server(mock)->client, &object, NULL, &error));
    assert_error(&error, ERROR_FAILED, "redirects elsewhere");
    assert_int_equal(mock_count(mock, NULL), 2);
}

TEST(a_web_page_is_not_taken_for_success) {
    g_autoptr(Mock) mock = mock_start(reply_with, "<html><body>Please sign in</body></html>");
    AwsSettings settings = *aws_client_settings(mock_server(mock)->client);
    settings.max_attempts = 1;
    g_autoptr(Credentials) keys = credentials_new(TEST_ACCESS_KEY, TEST_SECRET_KEY, NULL, 0);
    g_autoptr(AwsClient) client = aws_client_new(&settings, credential_provider_new_fixed(keys));
    const S3Object objects[] = {{.bucket = "shop", .key = "a"}, {.bucket = "shop", .key = "b"}};
    GError *errors[2] = {0};
    s3_delete_many(client, objects, 2, errors, NULL);
    assert_error(&errors[0], ERROR_RETRY, "not from this service");
    assert_error(&errors[1], ERROR_RETRY, "not from this service");
    assert_false(sns_delete_topic(client, "arn:aws:sns:us-east-1:1:events", NULL, errors));
    assert_error(errors, ERROR_RETRY, "not from this service");
}

TEST(a_listing_that_stands_still_ends) {
    g_autoptr(Mock) mock = mock_start(
        reply_with, "<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>a</Key>"
                    "</Contents><NextContinuationToken>t</NextContinuationToken>"
                    "</ListBucketResult>");
    use_mock(mock);
    assert_contains(expect_status(1, penstock("s3", "ls", "s3://shop/")).err, "repeats one page");
}

static void repeat_token(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    const char *operation = request->operation;
    if (text_equal(operation, "ListQueues")) {
        mock_reply(reply, 200, "{\"NextToken\":\"t\"}");
    } else if (text_equal(request->method, "GET")) {
        mock_reply(reply, 200,
                   "<ListAllMyBucketsResult><Buckets/><ContinuationToken>t</ContinuationToken>"
                   "</ListAllMyBucketsResult>");
    } else {
        g_string_printf(reply->body,
                        "<%sResponse><%sResult><NextToken>t</NextToken></%sResult></%sResponse>",
                        operation, operation, operation, operation);
    }
}

TEST(a_repeated_token_ends_each_kind_of_listing) {
    g_autoptr(Mock) mock = mock_start(repeat_token, NULL);
    AwsClient *client = mock_server(mock)->client;
    GError *error = NULL;
    assert_null(s3_list_buckets(client, NULL, &error));
    assert_error(&error, ERROR_UNSUPPORTED, "ListBuckets: the server repeats one page");
    assert_null(sqs_list_queues(client, NULL, NULL, &error));
    assert_error(&error, ERROR_UNSUPPORTED, "ListQueues: the server repeats one page");
    assert_null(sns_list_topics(client, NULL, &error));
    assert_error(&error, ERROR_UNSUPPORTED, "ListTopics: the server repeats one page");
    assert_null(sns_list_subscriptions(client, "arn:aws:sns:us-east-1:1:events", NULL, &error));
    assert_error(&error, ERROR_UNSUPPORTED, "ByTopic: the server repeats one page");
    assert_int_equal(mock_count(mock, NULL), 8);
}

static void fail_heads(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    reply->status = text_equal(request->method, "HEAD") ? 503 : 200;
}

TEST(a_bucket_is_not_created_while_it_may_exist) {
    g_autoptr(Mock) mock = mock_start(fail_heads, NULL);
    g_autoptr(GError) error = NULL;
    assert_false(s3_create_bucket(mock_server(mock)->client, "shop", NULL, &error));
    assert_true(error_may_pass(error));
    assert_int_equal(mock_count(mock, "HeadBucket"), mock_count(mock, NULL));
}

TEST(a_dead_letter_queue_is_sought_beside_its_source) {
    g_autoptr(Mock) mock = mock_start(
        reply_with, "{\"QueueUrl\":\"https://sqs.eu-west-2.amazonaws.com/111122223333/dead\","
                    "\"Attributes\":{\"RedrivePolicy\":\"{\\\"deadLetterTargetArn\\\":"
                    "\\\"arn:aws:sqs:eu-west-2:111122223333:dead\\\"}\"}}");
    use_mock(mock);
    penstock_ok("queue", "set", "https://sqs.eu-west-2.amazonaws.com/111122223333/orders",
                "--max-receives", "4");
    const MockRequest *search = mock_request(mock, "GetQueueUrl", 0);
    assert_true(is_signed_for(search, "eu-west-2"));
    assert_contains(search->text, "111122223333");
}

TEST(a_negative_size_spoils_a_listing) {
    g_autoptr(Mock) mock = mock_start(reply_with, "<ListBucketResult><Contents><Key>a</Key><Size>-1"
                                                  "</Size></Contents></ListBucketResult>");
    GError *error = NULL;
    S3ListRequest request = {.bucket = "shop"};
    assert_null(s3_list_page(mock_server(mock)->client, &request, NULL, &error));
    assert_error(&error, ERROR_RETRY, "not a whole listing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_of_a_queue_url_gives_its_region),
        cmocka_unit_test(a_redirect_that_names_no_region_is_followed_through_the_bucket),
        cmocka_unit_test(a_redirect_that_leads_nowhere_is_named),
        cmocka_unit_test(a_web_page_is_not_taken_for_success),
        cmocka_unit_test(a_listing_that_stands_still_ends),
        cmocka_unit_test(a_repeated_token_ends_each_kind_of_listing),
        cmocka_unit_test(a_bucket_is_not_created_while_it_may_exist),
        cmocka_unit_test(a_dead_letter_queue_is_sought_beside_its_source),
        cmocka_unit_test(a_negative_size_spoils_a_listing),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
