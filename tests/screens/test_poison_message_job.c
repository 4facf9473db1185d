/* Reproducing a poison message in staging, with no keyring and a read-only production. */
#include "../support/keyring.h"
#include "../support/queue_screens.h"
#include "../support/sandbox.h"

#include <sys/stat.h>

static const char event[] = "{\"Records\":[{\"eventSource\":\"aws:s3\",\"eventName\":"
                            "\"ObjectCreated:Put\",\"s3\":{\"bucket\":"
                            "{\"name\":\"prod-uploads\"},\"object\":{\"key\":\"in/"
                            "bad+order.csv\",\"size\":9007199254740993}}}]}";

static void add_connection(const char *name, const Server *server, const char *flag) {
    penstock_ok("connection", "add", name, "--profile", name, "--region", server->region,
                "--endpoint-url", server->endpoint, "--colour", flag ? "red" : "green", flag);
}

static const char *editor_that_changes_the_bucket(void) {
    const char *path = scratch_file(
        "editor", "#!/bin/sh\nsed -i s/prod-uploads/staging-uploads/ \"$1\"\necho >>\"$1\"\n");
    assert_int_equal(chmod(path, 0700), 0);
    return format_text("VISUAL=%s", path);
}

static void view_the_message(Terminal *terminal) {
    terminal_wait_for(terminal, "Visibility timeout");
    assert_contains(terminal_text(terminal), "READ-ONLY");
    int colour = terminal_cell(terminal, "prod").background;
    assert_true((colour >> 16) > 2 * (colour >> 8 & 0xff));
    terminal_keys(terminal, "P");
    terminal_wait_for(terminal, "read-only");
    terminal_keys(terminal, "p");
    terminal_wait_for(terminal, "has a risk");
    terminal_keys(terminal, "Enter y");
    terminal_wait_for(terminal, "Holding 1 ");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "s3://prod-uploads/in/bad order.csv");
}

static void copy_its_object(Terminal *terminal) {
    terminal_keys(terminal, "o");
    terminal_wait_for(terminal, "▸ bad order.csv");
    terminal_keys(terminal, "Tab C");
    terminal_wait_for(terminal, "staging");
    terminal_type(terminal, "staging");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "staging-uploads");
    terminal_keys(terminal, "o");
    terminal_paste(terminal, "s3://staging-uploads/in/");
    terminal_keys(terminal, "Enter");
    terminal_wait_gone(terminal, "Go to");
    terminal_wait_for(terminal, "s3://staging-uploads/in/");
    terminal_keys(terminal, "Tab c");
    terminal_wait_for(terminal, "Copy 1 file");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Copied 1 file");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "Message 1 of 1");
}

TEST(a_message_is_saved_edited_and_sent_to_staging) {
    use_no_keyring();
    const Server *staging = use_moto();
    const char *copy = make_queue(staging, "uploads", NULL);
    penstock_ok("s3", "mb", "s3://staging-uploads");
    const Server *prod = queue_server = use_sandbox();
    const char *url = given_queue("uploads");
    penstock_ok("s3", "mb", "s3://prod-uploads");
    penstock_ok("s3", "cp", scratch_file("order.csv", "id\nbad\n"),
                "s3://prod-uploads/in/bad order.csv");
    penstock_ok("queue", "send", url, event, "--attribute", "blob:Binary=AAH/");
    scratch_file(
        ".aws/credentials",
        format_text(
            "[prod]\naws_access_key_id=%s\naws_secret_access_key=%s\n"
            "[staging]\naws_access_key_id=AKIASTAGING000000000\naws_secret_access_key=made-up\n",
            prod->access_key, prod->secret_key));
    add_connection("prod", prod, "--read-only");
    add_connection("staging", staging, NULL);
    Terminal *terminal = terminal_spawn(ARGUMENTS("penstock", "-c", "prod", url),
                                        ARGUMENTS(editor_that_changes_the_bucket()));
    view_the_message(terminal);

    terminal_keys(terminal, "s Ctrl-U");
    terminal_type(terminal, "~/poison.jsonl");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Saved to");
    assert_contains(file_content(scratch_path("poison.jsonl")), "\"BinaryValue\":\"AAH/\"");

    copy_its_object(terminal);

    terminal_keys(terminal, "E");
    terminal_wait_for(terminal, "To queue");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "read-only");
    terminal_keys(terminal, "Tab");
    terminal_type(terminal, "staging");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "Sent to uploads on staging");
    terminal_quit(terminal);

    assert_string_equal(
        penstock_ok("-c", "staging", "s3", "cat", "s3://staging-uploads/in/bad order.csv").out,
        "id\nbad\n");
    g_autoptr(GString) edited = g_string_new(event);
    g_string_replace(edited, "prod-uploads", "staging-uploads", 1);
    g_autoptr(GPtrArray) arrived = empty_queue(staging, copy);
    assert_int_equal(arrived->len, 1);
    const SqsMessage *message = arrived->pdata[0];
    assert_string_equal(g_bytes_get_data(message->body, NULL), edited->str);
    assert_string_equal(attributes_find(message->attributes, "blob")->value, "AAH/");
    assert_string_equal(take_bodies(prod, url), event);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_is_saved_edited_and_sent_to_staging),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
