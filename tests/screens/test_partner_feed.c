/* Onboarding a partner's feed on the screens: a key for one prefix, and a zipped CSV file with
 * semicolons and a bad row. MinIO enforces the key's policy. */
#include "../support/record_files.h"
#include "../support/shelf.h"
#include "../support/wizard.h"

#include "penstock/aws/sts.h"

static const char stock[] = "Artikel;Bestand\n"
                            "KET-100;0\n"
                            "MUG-200;12\n"
                            "too;many;cells\n"
                            "SCA-300;7\n"
                            "A;0\nB;0\nC;0\nD;0\nE;0\nF;0\nG;0\nH;0\n";

static void use_key_for_prefix(Shelf shelf) {
    g_autoptr(Pairs) form = pairs_of(
        "Policy",
        json_text(
            "{'Version':'2012-10-17','Statement':[{'Effect':'Allow','Action':['s3:ListBucket'],"
            "'Resource':['arn:aws:s3:::%s'],'Condition':{'StringLike':{'s3:prefix':['acme/*']}}},"
            "{'Effect':'Allow','Action':['s3:GetObject'],'Resource':['arn:aws:s3:::%s/acme/*']}]}",
            shelf.bucket, shelf.bucket),
        NULL);
    g_autoptr(Credentials) keys = NULL;
    MUST(keys = sts_assume_role(shelf.server->client, form, NULL, &must));
    g_setenv("AWS_ACCESS_KEY_ID", keys->access_key, TRUE);
    g_setenv("AWS_SECRET_ACCESS_KEY", keys->secret_key, TRUE);
    g_setenv("AWS_SESSION_TOKEN", keys->session_token, TRUE);
    penstock_ok("connection", "add", "acme", "--endpoint-url", shelf.server->endpoint, "--bucket",
                format_text("%s/acme/", shelf.bucket));
}

static void start_from_the_file(Terminal *terminal) {
    terminal_wait_match(terminal, "▸.* acme ");
    terminal_keys(terminal, "v");
    terminal_wait_for(terminal, "The connection works");
    terminal_jump(terminal, "buckets");
    terminal_wait_for(terminal, "stock.zip");
    terminal_keys(terminal, "End Enter");
    terminal_wait_match(terminal, "MUG-200.* 12");
    terminal_keys(terminal, "F");
    terminal_wait_for(terminal, "csv, delimiter semicolon");
    terminal_wait_for(terminal, "\"Artikel\": \"KET-100\"");
}

static void add_step(Terminal *terminal, const char *type, const char *label, const char *text) {
    terminal_keys(terminal, "+");
    wizard_pick(terminal, "Add a step", type);
    wizard_fill(terminal, label, text);
    wizard_apply(terminal);
}

static void add_steps(Terminal *terminal) {
    add_step(terminal, "filter", "Keep when", "$.Bestand > 0");
    terminal_wait_for(terminal, "rows that do not match?");
    terminal_keys(terminal, "s +");
    wizard_pick(terminal, "Add a step", "map");
    terminal_wait_for(terminal, "\"Artikel\": \"MUG-200\"");
    terminal_keys(terminal, "Enter Enter Tab Enter Up");
    wizard_fill(terminal, "Name", "sku");
    terminal_keys(terminal, "Ctrl-S Ctrl-S");
    wizard_apply(terminal);
    terminal_wait_for(terminal, "\"sku\": \"MUG-200\"");
    add_step(terminal, "file.write", "Path", scratch_path("stock.jsonl"));
    terminal_keys(terminal, "End");
    add_step(terminal, "template", "New body", "line ${lineNumber}: ${body}");
    add_step(terminal, "file.write", "Path", scratch_path("bad-rows.txt"));
}

static void step_a_row(Terminal *terminal) {
    terminal_keys(terminal, "s");
    terminal_wait_for(terminal, "The input is ready");
    /* The first row is dropped, and the second goes on. */
    const char *turns[] = {"decode", "filter", "decode", "filter", "map"};
    for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
        terminal_keys(terminal, "n");
        terminal_wait_match(terminal, format_text("^ *. %s ", turns[i]));
    }
    terminal_wait_for(terminal, "\"sku\": \"MUG");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "m sample");
}

TEST(a_flow_started_from_a_file_sends_each_row_once_and_keeps_the_bad_one) {
    Shelf shelf = shelf_new(use_minio());
    S3Object object = {.bucket = shelf.bucket, .key = "acme/stock.zip"};
    MUST(keep_text(s3_put(shelf.server->client, &object,
                          zipped("stock.csv", text_bytes(stock), NULL), NULL, NULL, &must)));
    shelf_put(shelf, "acme/readme.txt", "Not part of the feed.");
    use_key_for_prefix(shelf);

    Terminal *terminal = terminal_penstock("-c", "acme");
    start_from_the_file(terminal);
    add_steps(terminal);
    step_a_row(terminal);
    assert_false(g_file_test(scratch_path("stock.jsonl"), G_FILE_TEST_EXISTS));
    terminal_keys(terminal, "Ctrl-S Ctrl-U");
    terminal_type(terminal, "acme-stock");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Saved acme-stock");
    terminal_quit(terminal);

    for (int run = 0; run < 2; run++) {
        Outcome outcome = penstock("flow", "run", "acme-stock", "--drain");
        assert_contains(outcome.err, run == 0 ? "1 received" : "0 received");
        assert_string_equal(file_content(scratch_path("stock.jsonl")),
                            "{\"sku\":\"MUG-200\"}\n{\"sku\":\"SCA-300\"}\n");
        assert_string_equal(file_content(scratch_path("bad-rows.txt")), "line 4: too;many;cells\n");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flow_started_from_a_file_sends_each_row_once_and_keeps_the_bad_one),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
