/* Copying, moving and deleting in the bucket browser, and the transfers screen. */
#include "../support/browser.h"
#include "../support/mock.h"
#include "../support/sandbox.h"

#include <stdatomic.h>
#include <unistd.h>

TEST(marked_files_and_folders_are_copied_both_ways) {
    Shelf shelf = shelf_new(use_minio());
    shelf_put(shelf, "dir/deep/a b+c.txt", "deep");
    shelf_put(shelf, "one.txt", "1");
    shelf_put(shelf, "unmarked.txt", "2");
    const char *large = noise_file("both/large.bin", 20 << 20);
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "both");
    browser_wait_selected(terminal, "dir/");
    terminal_keys(terminal, "Space Space c");
    terminal_wait_for(terminal, "Copy 1 file and 1 folder");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Copied 2 files");
    assert_string_equal(files_below(scratch_path("both")), "dir/deep/a b+c.txt|large.bin|one.txt");
    terminal_wait_match(terminal, "││. one.txt");

    terminal_type(terminal, "\t/large");
    browser_wait_selected(terminal, "large.bin");
    terminal_keys(terminal, "Enter c Enter");
    terminal_wait_for(terminal, "Copied 1 file · 20");
    terminal_wait_match(terminal, "^│. large.bin");
    penstock_ok("s3", "cp", shelf_url(shelf, "large.bin"), scratch_path("back.bin"));
    assert_same_files(large, scratch_path("back.bin"));
    terminal_quit(terminal);
}

TEST(an_object_is_copied_between_connections) {
    Shelf target = shelf_new(use_minio());
    Shelf source = shelf_new(use_sandbox());
    g_autoptr(Pairs) headers = pairs_of("x-amz-meta-owner", "ann", NULL);
    shelf_put_with(source, "a.csv", "id\n1\n", headers);
    scratch_file(".aws/credentials",
                 format_text("[staging]\naws_access_key_id=%s\naws_secret_access_key=%s\n",
                             target.server->access_key, target.server->secret_key));
    penstock_ok("connection", "add", "staging", "--profile", "staging", "--region", TEST_REGION,
                "--endpoint-url", target.server->endpoint, "--bucket", target.bucket);
    Terminal *terminal = browser_start(shelf_url(source, "a.csv"), "across");
    browser_wait_selected(terminal, "a.csv");
    terminal_type(terminal, "\tCstaging");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Penstock │ staging");
    terminal_keys(terminal, "Tab c");
    terminal_wait_for(terminal, "to staging:");
    terminal_type(terminal, "renamed.csv");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Copied 1 file");
    assert_string_equal(shelf_get(target, "renamed.csv"), "id\n1\n");
    assert_string_equal(shelf_header(target, "renamed.csv", "x-amz-meta-owner"), "ann");
    terminal_quit(terminal);
}

TEST(nothing_is_overwritten_without_a_yes) {
    Shelf shelf = shelf_new(use_minio());
    shelf_put(shelf, "a.txt", "theirs");
    const char *mine = scratch_file("clash/a.txt", "mine");
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "clash");
    browser_wait_selected(terminal, "a.txt");
    terminal_keys(terminal, "m Enter");
    terminal_wait_for(terminal, "1 file already exists");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "1 not overwritten");
    assert_string_equal(file_content(mine), "mine");
    assert_string_equal(shelf_get(shelf, "a.txt"), "theirs");

    terminal_keys(terminal, "Tab c Enter");
    terminal_wait_for(terminal, "1 file already exists");
    terminal_keys(terminal, "Esc t");
    terminal_wait_for(terminal, "o overwrite?");
    assert_string_equal(shelf_get(shelf, "a.txt"), "theirs");
    terminal_keys(terminal, "o y");
    terminal_wait_for(terminal, "Copied 1 file");
    assert_string_equal(shelf_get(shelf, "a.txt"), "mine");
    terminal_quit(terminal);
}

TEST(rename_sync_move_and_delete) {
    Shelf shelf = shelf_new(use_sandbox());
    shelf_put(shelf, "old/a", "a");
    shelf_put(shelf, "older", "b");
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "chores");
    browser_wait_selected(terminal, "old/");
    terminal_keys(terminal, "r Ctrl-U n e w Enter");
    browser_wait_selected(terminal, "new/");
    assert_string_equal(shelf_keys(shelf), "new/a|older");
    terminal_keys(terminal, "S y");
    terminal_wait_for(terminal, "Synced 2 files");
    assert_string_equal(files_below(scratch_path("chores")), "new/a|older");
    terminal_keys(terminal, "D");
    terminal_wait_for(terminal, "1 folder with all that is in it");
    terminal_keys(terminal, "Enter");
    terminal_wait_gone(terminal, "1 folder with");
    assert_string_equal(shelf_keys(shelf), "new/a|older");
    terminal_keys(terminal, "D y");
    browser_wait_selected(terminal, "older");
    terminal_type(terminal, "mmoved");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "No items");
    assert_string_equal(shelf_keys(shelf), "");
    assert_string_equal(files_below(scratch_path("chores")), "moved|new/a|older");
    terminal_quit(terminal);
}

TEST(empty_folders_are_carried) {
    Shelf shelf = shelf_new(use_sandbox());
    scratch_file("hollow/site/index.html", "home");
    assert_int_equal(g_mkdir_with_parents(scratch_path("hollow/site/logs/old"), 0700), 0);
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "hollow");
    terminal_keys(terminal, "Tab");
    browser_wait_selected(terminal, "site/");
    terminal_keys(terminal, "c Ctrl-U");
    terminal_paste(terminal, scratch_path("hollow-copy/"));
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Copied 2 files");
    assert_true(g_file_test(scratch_path("hollow-copy/site/logs/old"), G_FILE_TEST_IS_DIR));
    terminal_keys(terminal, "m Enter");
    terminal_wait_for(terminal, "Moved 2 files");
    assert_string_equal(shelf_keys(shelf), "site/index.html|site/logs/old/");
    assert_false(g_file_test(scratch_path("hollow/site"), G_FILE_TEST_EXISTS));
    terminal_quit(terminal);
}

TEST(a_typed_local_path_starts_at_the_pane_and_keeps_its_slash) {
    use_sandbox();
    scratch_file("typed/inner/a.txt", "a");
    Terminal *terminal = browser_start("s3://", "typed");
    terminal_keys(terminal, "Tab");
    browser_go(terminal, scratch_path("typed/inner/"));
    browser_wait_selected(terminal, "a.txt");
    terminal_keys(terminal, "= c Ctrl-U n e w / Enter");
    terminal_wait_for(terminal, "Copied 1 file");
    assert_string_equal(file_content(scratch_path("typed/inner/new/a.txt")), "a");
    terminal_quit(terminal);
}

TEST(found_files_keep_the_folders_that_tell_them_apart) {
    Shelf shelf = shelf_new(use_sandbox());
    shelf_put(shelf, "in/day1/a.csv", "first");
    shelf_put(shelf, "in/day2/a.csv", "second");
    shelf_put(shelf, "in/day2/b.txt", "other");
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "found");
    browser_wait_selected(terminal, "in/");
    terminal_keys(terminal, "f * . c s v Ctrl-S");
    terminal_wait_for(terminal, " 2 items");
    terminal_keys(terminal, "Ctrl-A m Enter");
    terminal_wait_for(terminal, "Moved 2 files");
    assert_string_equal(file_content(scratch_path("found/day1/a.csv")), "first");
    assert_string_equal(file_content(scratch_path("found/day2/a.csv")), "second");
    assert_string_equal(shelf_keys(shelf), "in/day2/b.txt");
    terminal_quit(terminal);
}

TEST(a_local_move_keeps_links_and_empty_folders) {
    use_sandbox();
    scratch_file("local/site/index.html", "home");
    scratch_file("local/taken/site2/index.html", "another");
    assert_int_equal(g_mkdir_with_parents(scratch_path("local/site/empty"), 0700), 0);
    assert_int_equal(symlink("index.html", scratch_path("local/site/link")), 0);
    Terminal *terminal = browser_start("s3://", "local");
    terminal_keys(terminal, "Tab");
    browser_wait_selected(terminal, "site/");
    terminal_keys(terminal, "r 2 Enter");
    terminal_wait_for(terminal, "Moved 1 item");
    assert_true(g_file_test(scratch_path("local/site2/empty"), G_FILE_TEST_IS_DIR));
    assert_true(g_file_test(scratch_path("local/site2/link"), G_FILE_TEST_IS_SYMLINK));
    browser_wait_selected(terminal, "site2/");
    terminal_keys(terminal, "m Ctrl-U");
    terminal_paste(terminal, scratch_path("local/taken/"));
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "1 file already exists");
    terminal_keys(terminal, "n");
    assert_string_equal(file_content(scratch_path("local/site2/index.html")), "home");
    assert_string_equal(file_content(scratch_path("local/taken/site2/index.html")), "another");
    terminal_quit(terminal);
}

TEST(a_local_delete_does_not_follow_links) {
    use_sandbox();
    const char *outside = scratch_file("precious/keep.txt", "kept");
    scratch_file("tidy/junk/a.txt", "junk");
    assert_int_equal(symlink(scratch_path("precious"), scratch_path("tidy/junk/inner")), 0);
    assert_int_equal(symlink(scratch_path("precious"), scratch_path("tidy/outer")), 0);
    Terminal *terminal = browser_start("s3://", "tidy");
    terminal_wait_for(terminal, "outer/");
    terminal_keys(terminal, "Tab Ctrl-A D y");
    terminal_wait_for(terminal, "Deleted 3 files");
    terminal_wait_gone(terminal, "junk/");
    assert_string_equal(file_content(outside), "kept");
    terminal_quit(terminal);
}

TEST(a_key_is_not_trusted_as_a_path) {
    Shelf shelf = shelf_new(use_sandbox());
    shelf_put(shelf, "../escaped.txt", "x");
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "jail/cell");
    browser_wait_selected(terminal, "../");
    terminal_keys(terminal, "c Enter");
    terminal_wait_for(terminal, "failed");
    assert_string_equal(files_below(scratch_path("jail")), "");
    terminal_quit(terminal);
}

typedef struct {
    const Server *server;
    atomic_bool mended;
} Trouble;

static void spoil_downloads(const MockRequest *request, MockReply *reply, void *data) {
    Trouble *trouble = data;
    bool spoiled = !trouble->mended && text_equal(request->operation, "GetObject");
    if (spoiled && g_str_has_suffix(request->path, "slow")) {
        reply->delivery = MOCK_STALL;
    } else if (spoiled && g_str_has_suffix(request->path, "denied")) {
        mock_reply_error(request, reply, 403, "AccessDenied");
    } else {
        mock_forward(request, reply, trouble->server->endpoint);
    }
}

TEST(a_transfer_is_cancelled_and_retried) {
    Trouble trouble = {.server = use_sandbox()};
    Shelf shelf = shelf_new(trouble.server);
    shelf_put(shelf, "d/denied", "12345");
    shelf_put(shelf, "d/fine", "12345");
    shelf_put(shelf, "d/slow", "12345");
    g_autoptr(Mock) mock = mock_start(spoil_downloads, &trouble);
    use_mock(mock);
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "trouble");
    browser_wait_selected(terminal, "d/");
    terminal_keys(terminal, "c Enter");
    terminal_wait_match(terminal, "50%  1 of 3 .*1 failed");
    terminal_keys(terminal, "q");
    terminal_wait_for(terminal, "Download s3://");
    terminal_keys(terminal, "n t x");
    terminal_wait_for(terminal, "Cancelled · Copied 1 file");
    assert_string_equal(files_below(scratch_path("trouble")), "d/fine");
    terminal_keys(terminal, "f");
    terminal_wait_for(terminal, "Failures");
    terminal_wait_for(terminal, "d/denied:");
    trouble.mended = true;
    terminal_keys(terminal, "Esc r");
    terminal_wait_for(terminal, "Copied 2 files");
    assert_string_equal(files_below(scratch_path("trouble")), "d/denied|d/fine|d/slow");
    terminal_keys(terminal, "C");
    terminal_wait_for(terminal, "No transfers");
    terminal_quit(terminal);
}

TEST(a_read_only_connection_only_gives) {
    Shelf shelf = shelf_new(use_sandbox());
    shelf_put(shelf, "kept.txt", "kept");
    scratch_file(".aws/credentials", "[prod]\naws_access_key_id=" TEST_ACCESS_KEY
                                     "\naws_secret_access_key=" TEST_SECRET_KEY "\n");
    penstock_ok("connection", "add", "prod", "--profile", "prod", "--region", TEST_REGION,
                "--endpoint-url", shelf.server->endpoint, "--bucket", shelf.bucket, "--read-only");
    Terminal *terminal = browser_start("s3://", "guarded");
    terminal_type(terminal, "Cprod");
    terminal_keys(terminal, "Enter");
    browser_wait_selected(terminal, "kept.txt");
    terminal_keys(terminal, "D");
    terminal_wait_for(terminal, "delete is unavailable: this connection is read-only");
    terminal_keys(terminal, "c Enter");
    terminal_wait_match(terminal, "││. kept.txt");
    terminal_keys(terminal, "Tab c Enter");
    terminal_wait_match(terminal, "✗ .*read-only");
    terminal_keys(terminal, "Esc");
    terminal_quit(terminal);
}

TEST(the_transfers_fit_the_smallest_terminal) {
    Terminal *terminal = terminal_penstock("--demo", "s3://shop-uploads/orders/");
    terminal_wait_for(terminal, ".CSV");
    terminal_keys(terminal, "Ctrl-A c Ctrl-U");
    terminal_type(terminal, "s3://shop-archive/copy/");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Copied 4 files");
    terminal_keys(terminal, "t");
    terminal_snapshot(terminal, "transfers", "(?<=, at |Time    ).*|\\d{4}-\\d\\d-\\d\\d");
    terminal_quit(terminal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marked_files_and_folders_are_copied_both_ways),
        cmocka_unit_test(an_object_is_copied_between_connections),
        cmocka_unit_test(nothing_is_overwritten_without_a_yes),
        cmocka_unit_test(rename_sync_move_and_delete),
        cmocka_unit_test(empty_folders_are_carried),
        cmocka_unit_test(a_typed_local_path_starts_at_the_pane_and_keeps_its_slash),
        cmocka_unit_test(found_files_keep_the_folders_that_tell_them_apart),
        cmocka_unit_test(a_local_move_keeps_links_and_empty_folders),
        cmocka_unit_test(a_local_delete_does_not_follow_links),
        cmocka_unit_test(a_key_is_not_trusted_as_a_path),
        cmocka_unit_test(a_transfer_is_cancelled_and_retried),
        cmocka_unit_test(a_read_only_connection_only_gives),
        cmocka_unit_test(the_transfers_fit_the_smallest_terminal),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
