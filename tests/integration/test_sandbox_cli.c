/* `penstock sandbox`, used by the real AWS CLI. */
#include "../support/servers.h"

#include "penstock/sandbox/sandbox.h"

#include <signal.h>

#define aws_ok(...)                                                                                \
    g_strchomp((char *)expect_status(0, aws_cli("--output", "text", __VA_ARGS__)).out)

static Process *sandbox;

static bool has_printed(void *process) {
    return strstr(process_out(process), "AWS_DEFAULT_REGION=us-east-1\n") != NULL;
}

/* Does what a shell would do with the lines. */
static int start_sandbox(G_GNUC_UNUSED void **state) {
    sandbox = process_spawn(ARGUMENTS("penstock", "sandbox"), NULL, NULL);
    wait_until(has_printed, sandbox, "the export lines");
    g_auto(GStrv) lines = g_strsplit(process_out(sandbox), "\n", -1);
    for (char **line = lines; **line; line++) {
        assert_true(g_str_has_prefix(*line, "export AWS_"));
        char *value = *line + strlen("export ");
        const char *name = strsep(&value, "=");
        g_setenv(name, value, TRUE);
    }
    return 0;
}

TEST(the_cli_uploads_in_parts_copies_lists_and_downloads) {
    GString *text = g_string_new(NULL);
    for (int line = 0; text->len < 9 * 1024 * 1024; line++) {
        g_string_append_printf(text, "%01000d\n", line);
    }
    const char *large = keep_text(g_string_free(text, FALSE));
    scratch_file("up/large.txt", large);
    scratch_file("up/a b+c é.txt", "small");
    aws_ok("s3", "mb", "s3://files");
    aws_ok("s3", "cp", "--recursive", scratch_path("up"), "s3://files/first");
    aws_ok("s3", "mv", "--recursive", "s3://files/first", "s3://files/second");
    aws_ok("s3", "sync", "s3://files", scratch_path("down"));
    assert_true(text_equal(file_content(scratch_path("down/second/large.txt")), large));
    assert_string_equal(file_content(scratch_path("down/second/a b+c é.txt")), "small");
    assert_false(g_file_test(scratch_path("down/first"), G_FILE_TEST_EXISTS));

    g_autoptr(HttpPool) pool = http_pool_new(&(HttpSettings){.proxy = ""});
    HttpRequest request = {.method = "GET",
                           .url = aws_ok("s3", "presign", "s3://files/second/a b+c é.txt"),
                           .timeout_ms = 60000};
    g_autoptr(HttpResponse) response = http_send(pool, &request, NULL, NULL);
    assert_int_equal(http_status(response), 200);
    assert_contains(aws_ok("s3api", "delete-objects", "--bucket", "files", "--delete",
                           "Objects=[{Key=second/large.txt}]"),
                    "DELETED\tsecond/large.txt");
}

TEST(the_cli_wires_a_bucket_through_a_topic_to_a_queue) {
    const char *url = aws_ok("sqs", "create-queue", "--queue-name", "inbox");
    const char *topic = aws_ok("sns", "create-topic", "--name", "uploads");
    aws_ok("sns", "subscribe", "--topic-arn", topic, "--protocol", "sqs", "--notification-endpoint",
           SANDBOX_ARN("sqs", "inbox"));
    aws_ok("s3", "mb", "s3://wired");
    aws_ok("s3api", "put-bucket-notification-configuration", "--bucket", "wired",
           "--notification-configuration",
           format_text("TopicConfigurations=[{TopicArn=%s,Events=[s3:ObjectCreated:*]}]", topic));
    aws_ok("s3", "cp", scratch_file("report.csv", "a,b\n"), "s3://wired");
    const char *bodies = aws_ok("sqs", "receive-message", "--queue-url", url,
                                "--max-number-of-messages", "10", "--query", "Messages[].Body");
    assert_contains(bodies, "s3:TestEvent");
    assert_contains(bodies, "report.csv");
}

TEST(the_cli_reads_the_sandboxs_refusals) {
    Outcome outcome = aws_cli("sqs", "get-queue-url", "--queue-name", "absent");
    assert_contains(outcome.err, "AWS.SimpleQueueService.NonExistentQueue");
    assert_contains(aws_ok("sts", "get-caller-identity"), SANDBOX_ACCOUNT);
}

TEST(a_port_in_use_is_named) {
    const char *port = strrchr(g_getenv("AWS_ENDPOINT_URL"), ':') + 1;
    Outcome outcome = expect_status(1, penstock("sandbox", "--port", port));
    assert_contains(outcome.err, port);
    assert_contains(outcome.err, "in use");
    expect_status(2, penstock("sandbox", "--port", "70000"));
}

TEST(an_interrupt_ends_it_cleanly) {
    penstock_ok("queue", "create", "last");
    process_signal(sandbox, SIGINT);
    expect_status(0, process_finish(sandbox));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cli_uploads_in_parts_copies_lists_and_downloads),
        cmocka_unit_test(the_cli_wires_a_bucket_through_a_topic_to_a_queue),
        cmocka_unit_test(the_cli_reads_the_sandboxs_refusals),
        cmocka_unit_test(a_port_in_use_is_named),
        cmocka_unit_test(an_interrupt_ends_it_cleanly),
    };
    return RUN_TESTS(tests, start_sandbox, NULL);
}
