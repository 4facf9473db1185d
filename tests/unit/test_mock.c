#include "../support/mock.h"

static void fail_three_ways(const MockRequest *request, MockReply *reply,
                            G_GNUC_UNUSED void *data) {
    mock_reply(reply, 200, "the content");
    if (request->number <= 2) {
        reply->delivery = request->number == 1 ? MOCK_DROP : MOCK_CUT;
    } else if (request->number == 3) {
        mock_reply_error(request, reply, 500, "InternalError");
    }
}

static void forward(const MockRequest *request, MockReply *reply, void *backend) {
    mock_forward(request, reply, mock_endpoint(backend));
}

TEST(scripted_faults_reach_the_client_and_forwarding_keeps_the_host) {
    g_autoptr(Mock) backend = mock_start(fail_three_ways, NULL);
    g_autoptr(Mock) front = mock_start(forward, backend);
    AwsCall call = {
        .service = AWS_S3, .operation = "GetObject", .method = "GET", .bucket = "b", .key = "a b"};
    g_autoptr(AwsReply) reply = NULL;
    MUST(reply = aws_call(mock_server(front)->client, &call, NULL, &must));
    assert_string_equal(g_bytes_get_data(reply->body, NULL), "the content");
    assert_int_equal(mock_count(backend, "GetObject"), 4);
    const MockRequest *seen = mock_request(backend, NULL, 0);
    assert_string_equal(seen->path, "/b/a b");
    assert_contains(mock_endpoint(front), pairs_get(seen->headers, "host"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scripted_faults_reach_the_client_and_forwarding_keeps_the_host),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
