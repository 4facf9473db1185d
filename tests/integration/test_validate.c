/* Each way that validation fails or passes, through the real program. */
#include "../support/keyring.h"
#include "../support/mock.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/sqs.h"
#include "penstock/aws/sts.h"

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#define WRONG_SECRET "a-wrong-secret"
#define PROXY_PASSWORD "proxypassword"

static const char *secrets_made[8];
static size_t secret_count;

/* Validates the environment's keys with these further settings. */
static Outcome validate_with(const char *const *flags) {
    static int serial;
    const char *name = format_text("c%d", serial++);
    const char *command[16] = {"penstock", "connection", "add", name};
    for (size_t i = 0; flags[i]; i++) {
        command[4 + i] = flags[i];
    }
    expect_status(0, run_program(command, NULL));
    return penstock("connection", "validate", name);
}

#define validate(...) validate_with(ARGUMENTS(__VA_ARGS__))
#define validate_plain() penstock("connection", "validate")
#define assert_passes(outcome, part) assert_contains(expect_status(0, outcome).out, part)
#define assert_fails(outcome, part) assert_contains(expect_status(1, outcome).out, part)

static void use_keys(const char *access_key, const char *secret_key) {
    g_setenv("AWS_ACCESS_KEY_ID", access_key, TRUE);
    g_setenv("AWS_SECRET_ACCESS_KEY", secret_key, TRUE);
}

static int clear_variables(G_GNUC_UNUSED void **state) {
    g_unsetenv("AWS_SESSION_TOKEN");
    g_unsetenv("AWS_ENDPOINT_URL_S3");
    g_unsetenv("https_proxy");
    g_unsetenv("HTTP_PROXY");
    g_unsetenv("no_proxy");
    return 0;
}

static XmlTree *post_to_moto(const Server *moto, const char *path, const char *text) {
    g_autoptr(HttpPool) pool = http_pool_new(&(HttpSettings){.proxy = ""});
    g_autoptr(GBytes) body = g_bytes_new(text, strlen(text));
    g_autoptr(Pairs) headers = pairs_of(
        "content-type", *path ? "text/plain" : "application/x-www-form-urlencoded", "authorization",
        "AWS4-HMAC-SHA256 Credential=x/20200101/us-east-1/iam/aws4_request, Signature=x", NULL);
    HttpRequest request = {"POST", format_text("%s/%s", moto->endpoint, path), headers, body,
                           .timeout_ms = 120000};
    g_autoptr(HttpResponse) response = NULL;
    MUST(response = http_send(pool, &request, NULL, &must));
    assert_int_equal(http_status(response), 200);
    g_autoptr(GBytes) reply = http_read_all(response, 65536, NULL, NULL);
    return xml_parse(reply, NULL);
}

/* moto with signatures and policies checked, as a user who is allowed only these actions. */
static void use_moto_user(const char *user, const char *actions) {
    const Server *moto = use_moto();
    xml_free(post_to_moto(moto, "moto-api/reset-auth", "1000"));
    g_free(sqs_create_queue(moto->client, "orders", NULL, NULL, NULL));
    const char *policy = format_text("{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":"
                                     "\"Allow\",\"Action\":[%s],\"Resource\":\"*\"}]}",
                                     actions);
    const char *form = format_text("Version=2010-05-08&UserName=%s&Action=", user);
    xml_free(post_to_moto(moto, "", format_text("%sCreateUser", form)));
    xml_free(post_to_moto(
        moto, "", format_text("%sPutUserPolicy&PolicyName=p&PolicyDocument=%s", form, policy)));
    g_autoptr(XmlTree) key = post_to_moto(moto, "", format_text("%sCreateAccessKey", form));
    const char *secret =
        format_text("%s", xml_text(key, "CreateAccessKeyResult/AccessKey/SecretAccessKey"));
    secrets_made[secret_count++] = secret;
    use_keys(xml_text(key, "CreateAccessKeyResult/AccessKey/AccessKeyId"), secret);
    xml_free(post_to_moto(moto, "moto-api/reset-auth", "0"));
}

TEST(good_keys_pass_and_can_assume_a_role) {
    use_moto_user("admin", "\"*\"");
    const char *out = expect_status(0, validate_plain()).out;
    assert_contains(out, "arn:aws:iam::123456789012:user/admin");
    assert_lacks(out, "untested");
    assert_passes(validate("--role-arn", "arn:aws:iam::123456789012:role/Ops", "--external-id",
                           "x7", "--read-only"),
                  "then role Ops");
}

TEST(a_missing_resource_a_wrong_secret_and_an_unknown_key_are_named) {
    use_moto_user("typist", "\"*\"");
    assert_fails(validate("--queue", "odrers"), "missing resource: sqs:GetQueueUrl on odrers");
    assert_fails(validate("--topic", "absent"), "missing resource: sns:GetTopicAttributes");
    g_setenv("AWS_SECRET_ACCESS_KEY", WRONG_SECRET, TRUE);
    assert_fails(validate_plain(), "wrong secret: ");
    use_keys("AKIANOBODY0000000000", WRONG_SECRET);
    assert_fails(penstock("connection", "validate", "--json"), "\"cause\":\"unknown key\"");
}

TEST(a_key_for_one_queue_passes_and_a_denied_action_is_named) {
    use_moto_user("narrow", "\"sqs:GetQueueUrl\",\"sqs:GetQueueAttributes\"");
    Outcome outcome = expect_status(0, validate("--queue", "orders"));
    assert_contains(outcome.out, "sqs:GetQueueAttributes works on orders");
    assert_contains(outcome.err, "Untested: S3, SNS");
    assert_passes(validate_plain(), "sqs:ListQueues is denied");
    assert_fails(validate("--topic", "news"), "Allow sns:GetTopicAttributes on news");
    assert_fails(validate("--role-arn", "arn:aws:iam::123456789012:role/Ops"), "denied role: ");
}

TEST(a_store_without_sts_passes) {
    use_minio();
    Outcome outcome = expect_status(0, validate_plain());
    assert_contains(outcome.out, "may list buckets");
    assert_contains(outcome.err, "Untested: Identity, SQS, SNS");
    assert_fails(validate("--bucket", "absent"), "missing resource: ");
    use_keys(TEST_ACCESS_KEY, WRONG_SECRET);
    assert_fails(validate_plain(), "wrong secret: ");
    use_keys("AKIANOBODY0000000000", WRONG_SECRET);
    assert_fails(validate_plain(), "unknown key: ");
}

static void refuse_with(const MockRequest *request, MockReply *reply, void *code) {
    if (code) {
        mock_reply_error(request, reply, 403, code);
    } else {
        mock_reply(reply, 200, "<html><body>Welcome</body></html>");
    }
}

TEST(an_endpoint_for_s3_alone_keeps_its_keys_from_aws) {
    g_setenv("AWS_ENDPOINT_URL_S3", use_minio()->endpoint, TRUE);
    g_unsetenv("AWS_ENDPOINT_URL");
    g_autoptr(Mock) way_out = mock_start(refuse_with, NULL);
    g_setenv("https_proxy", mock_endpoint(way_out), TRUE);
    assert_passes(validate_plain(), "SQS          no endpoint is set");
    assert_int_equal(mock_count(way_out, NULL), 0);
}

TEST(a_key_for_one_prefix_passes) {
    const Server *minio = use_minio();
    MUST(s3_create_bucket(minio->client, "feeds", NULL, &must));
    g_autoptr(Pairs) form = pairs_of(
        "Policy",
        "{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Action\":"
        "[\"s3:ListBucket\"],\"Resource\":[\"arn:aws:s3:::feeds\"],\"Condition\":{\"StringLike\":"
        "{\"s3:prefix\":[\"acme/*\"]}}}]}",
        NULL);
    g_autoptr(Credentials) keys = NULL;
    MUST(keys = sts_assume_role(minio->client, form, NULL, &must));
    use_keys(keys->access_key, keys->secret_key);
    g_setenv("AWS_SESSION_TOKEN", keys->session_token, TRUE);
    secrets_made[secret_count++] = format_text("%s", keys->session_token);
    assert_passes(validate("--bucket", "s3://feeds/acme/"), "works on s3://feeds/acme/");
    assert_passes(validate("--bucket", "feeds"), "set the bucket to feeds/PREFIX/");
    assert_fails(validate("--bucket", "feeds/rival/"), "Allow s3:ListBucket on s3://feeds/rival/");
}

static const char *certificate(void) {
    return scratch_path(".minio-certs/public.crt");
}

static bool secure_minio_serves(void *port) {
    const char *url = format_text("https://127.0.0.1:%d", *(int *)port);
    g_autoptr(HttpPool) pool = http_pool_new(&(HttpSettings){"", certificate()});
    HttpRequest request = {"GET", url, .timeout_ms = 60000};
    g_autoptr(HttpResponse) response = http_send(pool, &request, NULL, NULL);
    return response && http_status(response) == 403;
}

/* MinIO over TLS, in eu-west-1. Returns its port. */
static int use_secure_minio(void) {
    static int port;
    if (port == 0) {
        const char *program = fetched_program("minio");
        expect_status(0,
                      run_program(ARGUMENTS("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                            "ec_paramgen_curve:prime256v1", "-nodes", "-subj",
                                            "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
                                            "-keyout", scratch_file(".minio-certs/private.key", ""),
                                            "-out", certificate()),
                                  NULL));
        port = free_port();
        server_start(
            ARGUMENTS(program, "server", "--address", format_text("127.0.0.1:%d", port),
                      "--certs-dir", scratch_path(".minio-certs"), scratch_path(".minio-tls")),
            ARGUMENTS("MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_SITE_REGION=eu-west-1",
                      "MINIO_ROOT_USER=" TEST_ACCESS_KEY, "MINIO_ROOT_PASSWORD=" TEST_SECRET_KEY),
            port);
        wait_until(secure_minio_serves, &port, "MinIO to serve TLS");
    }
    use_keys(TEST_ACCESS_KEY, TEST_SECRET_KEY);
    g_setenv("AWS_ENDPOINT_URL", format_text("https://127.0.0.1:%d", port), TRUE);
    g_setenv("AWS_REGION", "eu-west-1", TRUE);
    return port;
}

TEST(tls_and_region_mistakes_are_named) {
    int port = use_secure_minio();
    assert_fails(validate_plain(), "untrusted certificate: ");
    assert_passes(validate("--ca-bundle", certificate()), "over trusted TLS");
    assert_fails(validate("--ca-bundle", scratch_file("empty.pem", "")), "cannot read PEM");
    assert_fails(validate("--ca-bundle", certificate(), "--endpoint-url",
                          format_text("https://localhost:%d", port)),
                 "was issued for");
    assert_fails(validate("--endpoint-url", format_text("http://127.0.0.1:%d", port)), "https://");
    assert_fails(validate("--endpoint-url", format_text("https://127.0.0.1:%d", use_minio()->port)),
                 "try http://");
}

static void play_other_region(const MockRequest *request, MockReply *reply,
                              G_GNUC_UNUSED void *data) {
    const char *signature = pairs_get(request->headers, "authorization");
    if (signature && strstr(signature, "/eu-west-1/s3/")) {
        mock_reply(reply, 200, "<Result><Buckets/></Result>");
    } else if (g_str_has_prefix(request->path, "/far")) {
        mock_reply_error(request, reply, 301, "PermanentRedirect");
        pairs_add(reply->headers, "x-amz-bucket-region", "eu-west-1");
    } else {
        bool s3 = g_str_equal(request->method, "GET");
        mock_reply_error(request, reply, 400,
                         s3 ? "AuthorizationHeaderMalformed" : "InvalidAction");
    }
}

TEST(a_bucket_in_another_region_is_followed_and_a_wrong_region_is_named) {
    g_autoptr(Mock) mock = mock_start(play_other_region, NULL);
    use_mock(mock);
    assert_passes(validate("--bucket", "far"), "s3://far/ is in eu-west-1");
    assert_int_equal(mock_count(mock, "ListObjectsV2"), 2);
    assert_fails(validate_plain(), "wrong region: ");
}

static const char *start_proxy(const char *more_settings) {
    int port = free_port();
    const char *config = scratch_file(
        format_text("inputs/proxy-%d.conf", port),
        format_text("Port %d\nListen 127.0.0.1\nLogLevel Connect\n%s", port, more_settings));
    server_start(ARGUMENTS("tinyproxy", "-d", "-c", config), NULL, port);
    return format_text("127.0.0.1:%d", port);
}

TEST(a_proxy_is_used_and_its_faults_are_its_own) {
    const char *open = start_proxy("");
    const char *guarded = start_proxy("BasicAuth me " PROXY_PASSWORD "\n");
    const char *dead = format_text("127.0.0.1:%d", free_port());
    use_secure_minio();
    assert_passes(validate("--proxy", open, "--ca-bundle", certificate()),
                  "TLS, through 127.0.0.1");
    assert_fails(validate("--proxy", guarded, "--ca-bundle", certificate()), "proxy: ");
    use_minio();
    assert_fails(validate("--proxy", dead), "proxy: ");
    assert_fails(validate("--proxy", guarded), "answered HTTP 407");
    g_setenv("HTTP_PROXY", format_text("http://me:" PROXY_PASSWORD "@%s", guarded), TRUE);
    assert_passes(validate_plain(), format_text("through %s", guarded));
    g_setenv("HTTP_PROXY", format_text("http://me:" PROXY_PASSWORD "@%s", dead), TRUE);
    assert_fails(validate_plain(), "proxy: ");
    g_setenv("no_proxy", "other.invalid, 127.0.0.0/8", TRUE);
    assert_passes(validate_plain(), "without TLS\n");
}

TEST(a_dead_endpoint_is_unreachable) {
    const char *url = format_text("http://127.0.0.1:%d", free_port());
    assert_fails(validate("--endpoint-url", url), "unreachable host: ");
}

/* Its clock runs 20 minutes ahead. */
static void play_fast_clock(const MockRequest *request, MockReply *reply,
                            G_GNUC_UNUSED void *data) {
    g_autoptr(GDateTime) ours = g_date_time_new_now_utc();
    g_autoptr(GDateTime) now = g_date_time_add_minutes(ours, 20);
    g_autofree char *date = g_date_time_format(now, "%a, %d %b %Y %T GMT");
    pairs_set(reply->headers, "date", date);
    gint64 signed_at = aws_parse_time(pairs_get(request->headers, "x-amz-date"));
    if (ABS(signed_at - g_date_time_to_unix(now)) > 900) {
        mock_reply_error(request, reply, 403, "RequestTimeTooSkewed");
    } else {
        mock_reply(reply, 200, "<Result><Buckets/></Result>");
    }
}

TEST(a_skewed_clock_is_told_and_corrected) {
    g_autoptr(Mock) mock = mock_start(play_fast_clock, NULL);
    use_mock(mock);
    const char *out = expect_status(0, validate_plain()).out;
    assert_contains(out, "clock skew: 20m behind the server's");
    assert_contains(out, "may list buckets");
}

TEST(an_expired_token_is_named) {
    g_autoptr(Mock) mock = mock_start(refuse_with, "ExpiredToken");
    use_mock(mock);
    assert_fails(validate_plain(), "expired token: ");
}

TEST(a_web_server_does_not_pass_and_nothing_is_changed_on_it) {
    g_autoptr(Mock) mock = mock_start(refuse_with, NULL);
    use_mock(mock);
    assert_fails(validate_plain(), "wrong endpoint: ");
    for (int i = 0; i < mock_count(mock, NULL); i++) {
        assert_true(
            g_regex_match_simple("^(Get|List)", mock_request(mock, NULL, i)->operation, 0, 0));
    }
}

TEST(kafka_brokers_are_asked_who_they_are) {
    rd_kafka_conf_t *settings = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(settings, NULL);
    rd_kafka_t *owner = rd_kafka_new(RD_KAFKA_PRODUCER, settings, NULL, 0);
    rd_kafka_mock_cluster_t *cluster = rd_kafka_mock_cluster_new(owner, 2);
    Outcome outcome = validate("--kafka-brokers", rd_kafka_mock_cluster_bootstraps(cluster));
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(owner);
    assert_passes(outcome, "a cluster of 2 brokers");
    assert_lacks(outcome.out, "S3");
}

TEST(no_secret_reached_a_file_or_an_output) {
    assert_never_leaked(TEST_SECRET_KEY);
    assert_never_leaked(WRONG_SECRET);
    assert_never_leaked(PROXY_PASSWORD);
    for (size_t i = 0; i < secret_count; i++) {
        assert_never_leaked(secrets_made[i]);
    }
}

#define FRESH(test) cmocka_unit_test_setup(test, clear_variables)

int main(void) {
    const struct CMUnitTest tests[] = {
        FRESH(good_keys_pass_and_can_assume_a_role),
        FRESH(a_missing_resource_a_wrong_secret_and_an_unknown_key_are_named),
        FRESH(a_key_for_one_queue_passes_and_a_denied_action_is_named),
        FRESH(a_store_without_sts_passes),
        FRESH(an_endpoint_for_s3_alone_keeps_its_keys_from_aws),
        FRESH(a_key_for_one_prefix_passes),
        FRESH(tls_and_region_mistakes_are_named),
        FRESH(a_bucket_in_another_region_is_followed_and_a_wrong_region_is_named),
        FRESH(a_proxy_is_used_and_its_faults_are_its_own),
        FRESH(a_dead_endpoint_is_unreachable),
        FRESH(a_skewed_clock_is_told_and_corrected),
        FRESH(an_expired_token_is_named),
        FRESH(a_web_server_does_not_pass_and_nothing_is_changed_on_it),
        FRESH(kafka_brokers_are_asked_who_they_are),
        FRESH(no_secret_reached_a_file_or_an_output),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
