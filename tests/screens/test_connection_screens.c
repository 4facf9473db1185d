/* The connections screen, its form and the checklist, on a pty. */
#include "../support/connection_screens.h"
#include "../support/keyring.h"
#include "../support/sandbox.h"

#include "penstock/base/files.h"

#include <stdio.h>

#define PORTS "(?<=127\\.0\\.0\\.1:)\\d+"
#define TYPO "mistyped-secret"
#define ROLE "arn:aws:iam::123456789012:role/Admin"

static int start_afresh(G_GNUC_UNUSED void **state) {
    /* A form that has lost its endpoint must still not get past loopback. */
    g_setenv("https_proxy", "127.0.0.1:1", TRUE);
    use_keyring();
    test_keyring_clear();
    remove(keep_text(files_config_path("connections.json")));
    files_remove_tree(scratch_path(".aws"));
    return 0;
}

/* With nothing from the environment, so that only what is typed can work. */
static Terminal *open_screens(void) {
    Terminal *terminal = terminal_spawn(
        ARGUMENTS("penstock"), ARGUMENTS("AWS_ACCESS_KEY_ID=", "AWS_ENDPOINT_URL=", "AWS_REGION="));
    terminal_wait_for(terminal, "n new");
    return terminal;
}

static void finish(Terminal *terminal) {
    assert_lacks(terminal_output(terminal), TEST_SECRET_KEY);
    assert_lacks(terminal_output(terminal), TYPO);
    terminal_quit(terminal);
    assert_never_leaked(TEST_SECRET_KEY);
    assert_never_leaked(TYPO);
}

TEST(a_connection_is_filled_in_validated_named_and_saved) {
    const Server *minio = use_minio();
    Terminal *terminal = open_screens();
    terminal_snapshot(terminal, "connections_empty", NULL);
    connection_fill_in(terminal, TYPO, minio);
    terminal_snapshot(terminal, "connection_form", PORTS);
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "does not work: wrong secret");
    terminal_keys(terminal, "Enter");
    terminal_click(terminal, "Secret key");
    terminal_keys(terminal, "End Ctrl-U");
    terminal_paste(terminal, TEST_SECRET_KEY);
    terminal_keys(terminal, "Ctrl-S");
    connection_name_and_save(terminal, "store");
    terminal_wait_for(terminal, "Saved store");
    finish(terminal);
    assert_string_equal(test_keyring_labels(), "Penstock connection store\n");
    penstock_ok("connection", "validate", "store");
}

static void add(const char *name, const Server *server) {
    expect_status(0, penstock_with_input(TEST_SECRET_KEY, "connection", "add", name, "--access-key",
                                         TEST_ACCESS_KEY, "--secret-stdin", "--endpoint-url",
                                         server->endpoint, "--colour", "red", "--read-only"));
}

TEST(connections_are_listed_duplicated_renamed_and_deleted) {
    add("prod", use_sandbox());
    scratch_file(".aws/config", "[profile dev]\nregion = eu-west-1\ncredential_process = false\n");
    Terminal *terminal = open_screens();
    terminal_snapshot(terminal, "connections", PORTS);
    terminal_keys(terminal, "v");
    terminal_wait_for(terminal, "The connection works");
    terminal_snapshot(terminal, "validate", PORTS);
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "n new");
    terminal_keys(terminal, "c Ctrl-S");
    connection_name_and_save(terminal, "prod");
    terminal_wait_for(terminal, "already a connection");
    terminal_type(terminal, "2");
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "Saved prod2");
    terminal_keys(terminal, "e");
    terminal_wait_for(terminal, "Edit prod2");
    terminal_click(terminal, "Name  ");
    terminal_keys(terminal, "End Backspace 3 Ctrl-S");
    terminal_wait_for(terminal, "Saved prod3");
    assert_string_equal(test_keyring_labels(),
                        "Penstock connection prod\nPenstock connection prod3\n");
    terminal_keys(terminal, "d y");
    terminal_wait_for(terminal, "Deleted prod3");
    assert_string_equal(test_keyring_labels(), "Penstock connection prod\n");
    terminal_keys(terminal, "End d");
    terminal_wait_for(terminal, "this one is the AWS CLI's");
    finish(terminal);
}

TEST(a_key_file_starts_a_connection) {
    const Server *sandbox = use_sandbox();
    scratch_file("inputs/keys.csv", "User name;Access key ID;Secret access key\n"
                                    "ana;" TEST_ACCESS_KEY ";" TEST_SECRET_KEY "\n");
    Terminal *terminal = open_screens();
    terminal_keys(terminal, "i");
    terminal_paste(terminal, "~/inputs/keys.csv");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, TEST_ACCESS_KEY);
    terminal_click(terminal, "Endpoint");
    terminal_paste(terminal, sandbox->endpoint);
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "The connection works");
    terminal_keys(terminal, "Enter Ctrl-S");
    terminal_wait_for(terminal, "Saved ana");
    finish(terminal);
}

TEST(without_a_keyring_the_secret_is_held_until_exit) {
    use_no_keyring();
    const Server *sandbox = use_sandbox();
    Terminal *terminal = open_screens();
    connection_fill_in(terminal, TEST_SECRET_KEY, sandbox);
    terminal_wait_for(terminal, "No keyring");
    terminal_keys(terminal, "Ctrl-S");
    connection_name_and_save(terminal, "ssh");
    terminal_wait_for(terminal, "Use a profile");
    terminal_keys(terminal, "h");
    terminal_wait_for(terminal, "held until exit");
    terminal_keys(terminal, "v");
    terminal_wait_for(terminal, "The connection works");
    finish(terminal);

    terminal = open_screens();
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Secret of ssh");
    terminal_paste(terminal, TEST_SECRET_KEY);
    terminal_keys(terminal, "Ctrl-S");
    terminal_wait_for(terminal, "Check that it works");
    terminal_keys(terminal, "v");
    terminal_wait_for(terminal, "The connection works");
    finish(terminal);
}

TEST(an_mfa_code_is_asked_for_in_a_dialog_and_on_the_terminal) {
    const Server *moto = use_moto();
    scratch_file(
        ".aws/config",
        format_text("[profile admin]\nendpoint_url = %s\naws_access_key_id = " TEST_ACCESS_KEY
                    "\naws_secret_access_key = " TEST_SECRET_KEY "\nrole_arn = " ROLE
                    "\nsource_profile = admin\nmfa_serial = my-device\n",
                    moto->endpoint));
    Terminal *terminal = open_screens();
    terminal_keys(terminal, "v");
    terminal_wait_for(terminal, "code on my-device");

    terminal_type(terminal, "654321");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "assumed-role/Admin");
    finish(terminal);

    terminal = terminal_penstock("connection", "validate", "profile:admin");
    terminal_wait_for(terminal, "MFA code for my-device:");
    terminal_type(terminal, "654321");
    terminal_keys(terminal, "Enter");
    const char *screen = expect_status(0, terminal_finish(terminal)).out;
    assert_contains(screen, "assumed-role/Admin");
    assert_lacks(screen, "654321");
}

TEST(what_the_aws_cli_would_use_is_current_from_the_start) {
    const Server *sandbox = use_sandbox();
    scratch_file(".aws/credentials", "[a]\n[default]\naws_access_key_id = " TEST_ACCESS_KEY
                                     "\naws_secret_access_key = " TEST_SECRET_KEY "\n");
    Terminal *terminal = terminal_spawn(ARGUMENTS("penstock"), ARGUMENTS("AWS_ACCESS_KEY_ID="));
    terminal_wait_for(terminal, "● profile:default");
    terminal_jump(terminal, "validate");
    terminal_wait_for(terminal, "The connection works");
    finish(terminal);

    /* The flags must hold after a visit to another connection. */
    terminal =
        terminal_spawn(ARGUMENTS("penstock", "--endpoint-url", sandbox->endpoint),
                       ARGUMENTS("AWS_ACCESS_KEY_ID=", "AWS_ENDPOINT_URL=http://127.0.0.1:1"));
    terminal_wait_for(terminal, "● environment");
    terminal_keys(terminal, "Home v");
    terminal_wait_for(terminal, "unreachable host");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "n new");
    terminal_keys(terminal, "End v");
    terminal_wait_for(terminal, "The connection works");
    finish(terminal);
}

TEST(the_demo_is_selected_and_hides_the_users_own) {
    add("mine", use_sandbox());
    scratch_file(".aws/config", "[profile private]\n");
    Terminal *terminal = terminal_penstock("--demo");
    terminal_wait_for(terminal, "thrown away on exit");
    assert_lacks(terminal_text(terminal), "mine");
    assert_lacks(terminal_text(terminal), "private");
    terminal_keys(terminal, "Enter v");
    terminal_wait_for(terminal, "The connection works");
    finish(terminal);
    assert_string_equal(test_keyring_labels(), "Penstock connection mine\n");
}

#define FRESH(test) cmocka_unit_test_setup(test, start_afresh)

int main(void) {
    const struct CMUnitTest tests[] = {
        FRESH(a_connection_is_filled_in_validated_named_and_saved),
        FRESH(connections_are_listed_duplicated_renamed_and_deleted),
        FRESH(a_key_file_starts_a_connection),
        FRESH(without_a_keyring_the_secret_is_held_until_exit),
        FRESH(an_mfa_code_is_asked_for_in_a_dialog_and_on_the_terminal),
        FRESH(what_the_aws_cli_would_use_is_current_from_the_start),
        FRESH(the_demo_is_selected_and_hides_the_users_own),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
