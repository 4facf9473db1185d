/* The connection commands, with a real keyring. MinIO checks that the secret came back right. */
#include "../support/keyring.h"
#include "../support/mock.h"

#include "penstock/base/files.h"
#include "penstock/service/connections.h"
#include "penstock/service/session.h"

#include <stdio.h>
#include <sys/stat.h>

static const Server *minio;

static const char *store_path(void) {
    return keep_text(files_config_path("connections.json"));
}

static int start_afresh(G_GNUC_UNUSED void **state) {
    use_keyring();
    test_keyring_clear();
    remove(store_path());
    return 0;
}

static Outcome add_with_secret(const char *name, const char *secret) {
    minio = use_minio();
    /* Nothing may work by way of the environment. */
    g_setenv("AWS_SECRET_ACCESS_KEY", "not-the-one", TRUE);
    return penstock_with_input(secret, "connection", "add", name, "--access-key", TEST_ACCESS_KEY,
                               "--secret-stdin", "--endpoint-url", minio->endpoint);
}

static void add(const char *name) {
    expect_status(0, add_with_secret(name, TEST_SECRET_KEY "\r\n"));
}

static const char *why_invalid(const char *name) {
    return expect_status(1, penstock("connection", "validate", name)).out;
}

TEST(a_connection_is_added_shown_validated_and_removed) {
    add("prod");
    assert_string_equal(test_keyring_labels(), "Penstock connection prod\n");
    struct stat status;
    assert_int_equal(stat(store_path(), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_contains(penstock_ok("connection", "list").out, minio->endpoint);
    assert_contains(penstock_ok("connection", "list", "--json").out, "\"read_only\":false");
    assert_contains(penstock_ok("connection", "show", "prod").out, "********");
    assert_contains(penstock_ok("connection", "validate", "prod").err, "The connection works");
    assert_contains(expect_status(1, add_with_secret("prod", "x")).err, "already a connection");
    assert_contains(expect_status(1, penstock("connection", "show", "prd")).err, "mean 'prod'");

    penstock_ok("connection", "remove", "prod");
    assert_string_equal(test_keyring_labels(), "");
    assert_string_equal(penstock_ok("connection", "list").out, "");
    const char *audit = file_content(keep_text(files_state_path("audit.jsonl")));
    assert_contains(audit, "\"action\":\"connection add\",\"resource\":\"prod\"");
    assert_contains(audit, "\"action\":\"connection remove\",\"resource\":\"prod\"");
}

TEST(edits_keep_the_keyring_in_step) {
    expect_status(0, add_with_secret("old", "mistyped-secret"));
    assert_contains(why_invalid("old"), "wrong secret");
    expect_status(
        0, penstock_with_input(TEST_SECRET_KEY, "connection", "edit", "old", "--secret-stdin"));
    penstock_ok("connection", "edit", "old", "--name", "new", "--colour", "Red");
    assert_string_equal(test_keyring_labels(), "Penstock connection new\n");
    penstock_ok("connection", "validate", "new");
    penstock_ok("connection", "edit", "new", "--colour", "");
    assert_lacks(penstock_ok("connection", "show", "new").out, "red");

    penstock_ok("connection", "edit", "new", "--profile", "dev");
    assert_string_equal(test_keyring_labels(), "");
    assert_lacks(file_content(store_path()), TEST_ACCESS_KEY);
}

TEST(a_duplicate_outlives_its_original) {
    add("first");
    g_autoptr(Pairs) values = NULL;
    MUST(values = connections_get("first", &must));
    pairs_set(values, "name", "second");
    MUST(connections_save(values, NULL, NULL, &must));
    penstock_ok("connection", "remove", "first");
    assert_string_equal(test_keyring_labels(), "Penstock connection second\n");
    penstock_ok("connection", "validate", "second");
}

TEST(without_a_keyring_nothing_is_saved) {
    void (*const ways[])(void) = {use_no_keyring, use_empty_bus};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        ways[i]();
        Outcome outcome = expect_status(1, add_with_secret("ssh", TEST_SECRET_KEY));
        assert_contains(outcome.err, "there is no keyring");
        assert_contains(outcome.err, "use a profile");
        assert_false(g_file_test(store_path(), G_FILE_TEST_EXISTS));
    }
    penstock_ok("connection", "add", "ssh", "--profile", "dev");
}

TEST(absent_locked_and_missing_are_told_apart) {
    add("prod");
    use_no_keyring();
    assert_contains(why_invalid("prod"), "no keyring: ");
    use_keyring();
    test_keyring_lock();
    assert_contains(why_invalid("prod"), "keyring locked: ");
    assert_contains(expect_status(1, add_with_secret("other", "x")).err, "keyring is locked");
    penstock_ok("connection", "edit", "prod", "--description", "needs no keyring");
    use_keyring();
    penstock_ok("connection", "validate", "prod");
    test_keyring_clear();
    assert_contains(why_invalid("prod"), "secret missing: ");
}

TEST(a_service_gets_its_secret_from_systemd) {
    add("prod");
    use_no_keyring();
    scratch_file("inputs/prod.secret_key", TEST_SECRET_KEY "\n");
    g_setenv("CREDENTIALS_DIRECTORY", scratch_path("inputs"), TRUE);
    Outcome outcome = penstock("connection", "validate", "prod");
    g_unsetenv("CREDENTIALS_DIRECTORY");
    expect_status(0, outcome);
}

TEST(a_keyring_that_never_answers_is_given_up_on) {
    test_keyring_freeze(true);
    Outcome outcome = add_with_secret("prod", TEST_SECRET_KEY);
    test_keyring_freeze(false);
    assert_contains(expect_status(1, outcome).err, "does not answer");
}

TEST(a_secret_that_could_not_be_removed_goes_with_the_next_change) {
    add("prod");
    use_no_keyring();
    penstock_ok("connection", "remove", "prod");
    use_keyring();
    assert_string_equal(test_keyring_labels(), "Penstock connection prod\n");
    penstock_ok("connection", "add", "other", "--profile", "dev");
    assert_string_equal(test_keyring_labels(), "");
}

TEST(penstocks_that_save_at_once_lose_nothing) {
    Process *processes[6];
    for (size_t i = 0; i < G_N_ELEMENTS(processes); i++) {
        processes[i] =
            process_spawn(ARGUMENTS("penstock", "connection", "add", format_text("c%zu", i),
                                    "--access-key", "AKIAX", "--secret-stdin"),
                          TEST_SECRET_KEY, NULL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(processes); i++) {
        expect_status(0, process_finish(processes[i]));
    }
    g_autoptr(GPtrArray) saved = connections_list(NULL);
    assert_int_equal(saved->len, G_N_ELEMENTS(processes));
}

TEST(an_edit_keeps_what_another_penstock_changed_meanwhile) {
    add("prod");
    g_autoptr(Pairs) before = connections_get("prod", NULL);
    penstock_ok("connection", "edit", "prod", "--read-only");
    g_autoptr(Pairs) values = pairs_copy(before);
    pairs_set(values, "colour", "red");
    MUST(connections_save(values, &(SaveOptions){.replaces = before}, NULL, &must));
    assert_contains(penstock_ok("connection", "show", "prod", "--json").out,
                    "\"colour\":\"red\",\"read_only\":true");
}

TEST(a_newer_or_damaged_file_is_never_overwritten) {
    const char *cases[][2] = {
        {"{\"version\": 2, \"connections\": []}", "newer Penstock"},
        {"{\"version\": 1, \"connections\": [", "line 1"},
        {"{\"version\": 1, \"connections\": [{\"name\": \"a\", \"readonly\": true}]}", "readonly"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        MUST(files_save(store_path(), cases[i][0], &must));
        assert_contains(expect_status(1, penstock("connection", "add", "b")).err, cases[i][1]);
        assert_string_equal(file_content(store_path()), cases[i][0]);
    }
}

TEST(bad_settings_are_refused_with_their_cause) {
    const char *cases[][3] = {
        {"--access-key", "AKIAX", "--secret-stdin"},
        {"--endpoint-url", "localhost:9000", "https://HOST"},
        {"--proxy", "me:proxy-password@localhost:3128", "https_proxy"},
        {"--role-arn", "Admin", "arn:aws:iam"},
        {"--external-id", "x", "role_arn"},
        {"--colour", "mauve", "magenta"},
        {"--kafka-brokers", "localhost", "HOST:PORT"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Outcome outcome = penstock("connection", "add", "bad", cases[i][0], cases[i][1]);
        assert_contains(expect_status(2, outcome).err, cases[i][2]);
    }
    expect_status(2, add_with_secret("bad", "\n"));
    assert_false(g_file_test(store_path(), G_FILE_TEST_EXISTS));
}

static void refuse_all(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    mock_reply_error(request, reply, 403, "AccessDenied");
}

TEST(stray_variables_do_not_redirect_own_keys) {
    add("prod");
    g_autoptr(Mock) stray = mock_start(refuse_all, NULL);
    const char *const *variables =
        ARGUMENTS(format_text("AWS_ENDPOINT_URL=%s", mock_endpoint(stray)),
                  format_text("AWS_ENDPOINT_URL_S3=%s", mock_endpoint(stray)), "AWS_PROFILE=gone",
                  "AWS_REGION=eu-north-1");
    expect_status(
        0, process_finish(process_spawn(ARGUMENTS("penstock", "connection", "validate", "prod"),
                                        NULL, variables)));
    assert_int_equal(mock_count(stray, NULL), 0);
    assert_contains(penstock_ok("connection", "show", "prod").out, TEST_REGION);
}

TEST(a_read_only_connection_refuses_changes) {
    add("prod");
    penstock_ok("connection", "edit", "prod", "--read-only");
    Outcome outcome = penstock("-c", "prod", "queue", "create", "orders");
    assert_contains(expect_status(1, outcome).err, "prod is read-only");
    penstock_ok("connection", "validate", "prod");
}

TEST(a_key_file_is_imported) {
    minio = use_minio();
    const char *path =
        scratch_file("inputs/keys.csv", "\xEF\xBB\xBF"
                                        "Access key ID,Secret access key\r\n" TEST_ACCESS_KEY
                                        "," TEST_SECRET_KEY "\r\n");
    penstock_ok("connection", "add", "partner", "--import-csv", path, "--endpoint-url",
                minio->endpoint);
    penstock_ok("connection", "validate", "partner");
}

TEST(a_kafka_password_goes_to_the_keyring) {
    expect_status(0, penstock_with_input(" kafka pass%word\n", "connection", "add", "events",
                                         "--kafka-brokers", "127.0.0.1:1,127.0.0.1:2",
                                         "--kafka-tls", "--kafka-sasl", "SCRAM-SHA-512",
                                         "--kafka-user", "app", "--secret-stdin"));
    g_autoptr(Session) session = NULL;
    MUST(session = session_open_named("events", NULL, &must));
    g_autoptr(Pairs) properties = NULL;
    MUST(properties = session_kafka_properties(session, NULL, &must));
    assert_string_equal(pairs_get(properties, "security.protocol"), "sasl_ssl");
    assert_string_equal(pairs_get(properties, "sasl.mechanism"), "SCRAM-SHA-512");
    assert_string_equal(pairs_get(properties, "sasl.password"), " kafka pass%word");
    assert_contains(why_invalid("events"), "unreachable host");
}

TEST(no_secret_reached_a_file_or_an_output) {
    assert_never_leaked(TEST_SECRET_KEY);
    assert_never_leaked("mistyped-secret");
    assert_never_leaked("proxy-password");
    assert_never_leaked("kafka pass");
}

#define FRESH(test) cmocka_unit_test_setup(test, start_afresh)

int main(void) {
    const struct CMUnitTest tests[] = {
        FRESH(a_connection_is_added_shown_validated_and_removed),
        FRESH(edits_keep_the_keyring_in_step),
        FRESH(a_duplicate_outlives_its_original),
        FRESH(without_a_keyring_nothing_is_saved),
        FRESH(absent_locked_and_missing_are_told_apart),
        FRESH(a_service_gets_its_secret_from_systemd),
        FRESH(a_keyring_that_never_answers_is_given_up_on),
        FRESH(a_secret_that_could_not_be_removed_goes_with_the_next_change),
        FRESH(penstocks_that_save_at_once_lose_nothing),
        FRESH(an_edit_keeps_what_another_penstock_changed_meanwhile),
        FRESH(a_newer_or_damaged_file_is_never_overwritten),
        FRESH(bad_settings_are_refused_with_their_cause),
        FRESH(stray_variables_do_not_redirect_own_keys),
        FRESH(a_read_only_connection_refuses_changes),
        FRESH(a_key_file_is_imported),
        FRESH(a_kafka_password_goes_to_the_keyring),
        cmocka_unit_test(no_secret_reached_a_file_or_an_output),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
