/* The operands, flags and output of the `s3` commands, on moto, which holds any key. */
#include "../support/sandbox.h"
#include "../support/shelf.h"
#include "../support/terminal.h"

#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

static Shelf shelf_with(const char *const *keys) {
    Shelf shelf = shelf_new(use_moto());
    for (; *keys; keys++) {
        shelf_put(shelf, *keys, *keys);
    }
    return shelf;
}

static void set_time(const char *path, time_t from_now) {
    time_t moment = time(NULL) + from_now;
    assert_int_equal(utime(path, &(struct utimbuf){moment, moment}), 0);
}

TEST(cp_names_its_destination_as_the_aws_cli_does) {
    Shelf shelf = shelf_new(use_moto());
    const char *file = scratch_file("in/a.csv", "1,2");
    assert_string_equal(penstock_ok("s3", "cp", file, shelf_url(shelf, "d/")).out,
                        format_text("upload: %s to %s\n", file, shelf_url(shelf, "d/a.csv")));
    penstock_ok("s3", "cp", file, format_text("s3://%s", shelf.bucket));
    penstock_ok("s3", "cp", file, shelf_url(shelf, "d"));
    assert_contains(penstock_ok("s3", "cp", file, shelf_url(shelf, "no"), "--dryrun").out,
                    "(dryrun) upload: ");
    assert_string_equal(shelf_keys(shelf), "a.csv|d|d/a.csv");
    assert_string_equal(shelf_header(shelf, "d", "content-type"), "text/csv");

    penstock_ok("s3", "cp", shelf_url(shelf, "d/a.csv"), scratch_path("new/deep/"));
    penstock_ok("s3", "cp", shelf_url(shelf, "d"), scratch_path("new"));
    penstock_ok("s3", "cp", format_text("arn:aws:s3:::%s/d", shelf.bucket), scratch_path("new/e"));
    assert_string_equal(files_below(scratch_path("new")), "d|deep/a.csv|e");
}

TEST(wrong_operands_are_named) {
    Shelf shelf = shelf_with(ARGUMENTS("d/x"));
    const char *here = scratch_path("");
    assert_contains(expect_status(2, penstock("s3", "cp", "a", "b")).err, "s3://");
    assert_contains(expect_status(1, penstock("s3", "cp", shelf_url(shelf, "d/"), here)).err,
                    "--recursive");
    assert_contains(expect_status(1, penstock("s3", "cp", shelf_url(shelf, "nil"), here)).err,
                    "does not exist");
    assert_contains(expect_status(1, penstock("s3", "sync", scratch_path("nil"),
                                              shelf_url(shelf, "d"), "--delete"))
                        .err,
                    "No such file");
    expect_status(2, penstock("s3", "rm", shelf_url(shelf, "")));
    assert_contains(expect_status(2, penstock("s3", "rm", shelf_url(shelf, ""), "--recursive")).err,
                    "--yes");
    assert_contains(expect_status(1, penstock("s3", "mb", "s3://No_Good")).err, "lower-case");
    assert_string_equal(shelf_keys(shelf), "d/x");
}

TEST(ls_shows_one_folder_finds_below_and_fails_on_no_match) {
    Shelf shelf = shelf_with(ARGUMENTS("my dir/a b", "my dir/a+b", "my dir/sub/long.CSV", "top"));
    Outcome folder = penstock_ok("s3", "ls", shelf_url(shelf, "my dir/"), "--page-size", "1");
    assert_true(
        g_regex_match_simple("^[-0-9]{10} [:0-9]{8}         10 a b\n.{19}         10 a\\+b\n"
                             " {27}PRE sub/\n$",
                             folder.out, 0, 0));
    assert_string_equal(
        penstock_ok("s3", "cat", shelf_url(shelf, "my dir/a b"), shelf_url(shelf, "my dir/a+b"))
            .out,
        "my dir/a bmy dir/a+b");
    assert_string_equal(
        penstock_ok("s3", "cat", shelf_url(shelf, "top"), "--offset", "1", "--length", "1").out,
        "o");
    assert_contains(penstock_ok("s3", "ls", shelf_url(shelf, "top"), "--json").out,
                    "{\"key\":\"top\",\"size\":3,\"modified\":\"");
    Outcome found = penstock_ok("s3", "ls", shelf.bucket, "--name", ".csv", "--min-size", "11",
                                "--newer-than", "1h");
    assert_string_equal(found.out + strlen("2027-01-02 15:04:05"),
                        "         19 my dir/sub/long.CSV\n");
    assert_string_equal(penstock_ok("s3", "ls", shelf.bucket, "--older-than", "1h").out, "");
    assert_string_equal(expect_status(1, penstock("s3", "ls", shelf_url(shelf, "nil"))).err, "");
    assert_contains(penstock_ok("s3", "du", shelf_url(shelf, "my")).out, "39 bytes in 3 objects");
}

TEST(the_last_matching_filter_decides) {
    Shelf shelf = shelf_with(ARGUMENTS("in/a.csv", "in/b.txt", "in/old/c.csv", "in2/d.csv"));
    penstock_ok("s3", "rm", shelf_url(shelf, "in"), "--recursive", "--yes", "--exclude", "*",
                "--include", "*.csv", "--exclude", "old/*");
    assert_string_equal(shelf_keys(shelf), "in/b.txt|in/old/c.csv|in2/d.csv");
}

TEST(any_key_is_copied_and_deleted_untidied) {
    const char *const *keys = ARGUMENTS(" pad ", "/a/b", "a/../b", "a//b", "a/b",
                                        "ctl\x01\x1b[2J\r", "dir/", "q1+q2 50%25 é.csv", "x&<y>");
    Shelf source = shelf_with(keys);
    Shelf target = shelf_new(source.server);
    Outcome copied = penstock_ok("s3", "cp", shelf_url(source, ""), shelf_url(target, ""), "-r");
    assert_contains(copied.out, "\\x1b[2J\\r");
    assert_lacks(copied.out, "\x1b");
    assert_string_equal(shelf_keys(target), shelf_keys(source));
    for (; *keys; keys++) {
        assert_string_equal(shelf_get(target, *keys), *keys);
    }
    assert_lacks(penstock_ok("s3", "ls", target.bucket).out, "\x1b");
    penstock_ok("s3", "rm", shelf_url(target, ""), "--recursive", "--yes");
    assert_string_equal(shelf_keys(target), "");
}

TEST(a_download_stays_in_its_folder_and_names_what_it_refuses) {
    Shelf shelf = shelf_with(ARGUMENTS("in/ok", "in/../../outside", "in//ok", "in/./ok", "in/.."));
    shelf_put(shelf, "in/empty/", "");
    const char *folder = scratch_path("jail/a/b");
    Outcome moved = expect_status(1, penstock("s3", "mv", shelf_url(shelf, "in"), folder, "-r"));
    assert_contains(moved.err, "in/../../outside");
    assert_contains(moved.err, "4 of 6 files failed");
    expect_status(1, penstock("s3", "cp", shelf_url(shelf, "in/.."), folder));
    assert_string_equal(files_below(scratch_path("jail")), "a/b/ok");
    assert_string_equal(file_content(scratch_path("jail/a/b/ok")), "in/ok");
    assert_true(g_file_test(scratch_path("jail/a/b/empty"), G_FILE_TEST_IS_DIR));
    assert_string_equal(shelf_keys(shelf), "in/..|in/../../outside|in/./ok|in//ok");
}

TEST(a_move_that_would_overwrite_its_own_source_is_refused) {
    Shelf shelf = shelf_with(ARGUMENTS("p/x", "p/sub/x", "p/sub/sub/x"));
    const char *p = shelf_url(shelf, "p/");
    const char *sub = shelf_url(shelf, "p/sub/");
    assert_contains(expect_status(1, penstock("s3", "mv", shelf_url(shelf, "p/x"), p)).err,
                    "itself");
    assert_contains(expect_status(1, penstock("s3", "mv", p, p, "-r")).err, "itself");
    assert_contains(expect_status(1, penstock("s3", "mv", p, sub, "-r")).err, "--exclude 'sub/*'");
    assert_string_equal(shelf_keys(shelf), "p/sub/sub/x|p/sub/x|p/x");
    expect_status(1, penstock("s3", "sync", sub, p, "--delete"));
    assert_string_equal(shelf_get(shelf, "p/sub/x"), "p/sub/x");
    assert_string_equal(shelf_get(shelf, "p/sub/sub/x"), "p/sub/sub/x");
    penstock_ok("s3", "mv", p, shelf_url(shelf, "p/done/"), "-r");
    assert_string_equal(shelf_keys(shelf), "p/done/sub/sub/x|p/done/sub/x|p/done/x");
}

TEST(headers_are_set_inherited_and_shown) {
    Shelf shelf = shelf_new(use_moto());
    penstock_ok("s3", "cp", scratch_file("page.html", "<p>"), shelf_url(shelf, "a"), "--metadata",
                "Owner=ann,list=1,2", "--storage-class", "STANDARD_IA", "--sse", "AES256",
                "--cache-control", "max-age=60", "--expires", "2031-02-03T04:05:06Z", "--acl",
                "private");
    Outcome shown = penstock_ok("s3", "stat", shelf_url(shelf, "a"), "--json");
    assert_contains(shown.out, "\"metadata\":{\"list\":\"1,2\",\"owner\":\"ann\"}");
    assert_contains(shown.out, "\"storage_class\":\"STANDARD_IA\"");
    assert_contains(shown.out, "\"encryption\":\"AES256\"");
    assert_contains(shown.out, "Mon, 03 Feb 2031 04:05:06 GMT");

    penstock_ok("s3", "cp", shelf_url(shelf, "a"), shelf_url(shelf, "b"), "--content-type", "x/y");
    assert_string_equal(shelf_header(shelf, "b", "content-type"), "x/y");
    assert_string_equal(shelf_header(shelf, "b", "x-amz-meta-owner"), "ann");
    penstock_ok("s3", "cp", shelf_url(shelf, "a"), shelf_url(shelf, "c"), "--metadata-directive",
                "REPLACE");
    assert_string_equal(shelf_header(shelf, "c", "x-amz-meta-owner"), "");
}

TEST(an_archived_object_says_so_until_it_is_restored) {
    Shelf shelf = shelf_new(use_moto());
    const char *url = shelf_url(shelf, "cold");
    expect_status(0,
                  penstock_with_input("ice", "s3", "cp", "-", url, "--storage-class", "GLACIER"));
    assert_contains(penstock_ok("s3", "stat", url).out, "must be restored");
    assert_contains(expect_status(1, penstock("s3", "cat", url)).err, "archived");
    penstock_ok("s3", "restore", url, "--days", "1");
    assert_string_equal(penstock_ok("s3", "cat", url).out, "ice");
}

TEST(no_overwrite_keeps_both_sides_of_a_move) {
    Shelf shelf = shelf_with(ARGUMENTS("kept"));
    scratch_file("mine/kept", "mine");
    scratch_file("mine/new", "new");
    Outcome moved =
        penstock_ok("s3", "mv", scratch_path("mine"), shelf_url(shelf, ""), "-r", "--no-overwrite");
    assert_contains(moved.err, "1 file skipped");
    penstock_ok("s3", "cp", shelf_url(shelf, "kept"), scratch_path("mine/"), "--no-overwrite");
    assert_string_equal(files_below(scratch_path("mine")), "kept");
    assert_string_equal(file_content(scratch_path("mine/kept")), "mine");
    assert_string_equal(shelf_get(shelf, "kept"), "kept");
    assert_string_equal(shelf_get(shelf, "new"), "new");
}

TEST(sync_up_sends_what_changed_and_deletes_only_when_sure) {
    Shelf shelf = shelf_with(ARGUMENTS("a.b", "extra", "keep.log"));
    const char *folder = scratch_path("up");
    const char *url = shelf_url(shelf, "");
    set_time(scratch_file("up/a.b", "a.b"), -3600);
    set_time(scratch_file("up/a/b", "one"), -3600);
    assert_int_equal(symlink("nowhere", scratch_path("up/dangling")), 0);
    Outcome first = expect_status(1, penstock("s3", "sync", folder, url, "--delete"));
    assert_contains(first.err, "dangling");
    assert_lacks(first.out, "a.b");
    assert_string_equal(shelf_keys(shelf), "a.b|a/b|extra|keep.log");

    unlink(scratch_path("up/dangling"));
    set_time(scratch_file("up/a/b", "two"), 3600);
    penstock_ok("s3", "sync", folder, url, "--delete", "--exclude", "*.log");
    assert_string_equal(shelf_keys(shelf), "a.b|a/b|keep.log");
    assert_string_equal(shelf_get(shelf, "a/b"), "two");
}

TEST(sync_down_notices_a_change_that_keeps_the_size) {
    Shelf shelf = shelf_with(ARGUMENTS("one", "sub/two"));
    const char *folder = scratch_path("down");
    const char *url = shelf_url(shelf, "");
    scratch_file("down/stray", "x");
    chmod(scratch_file("down/one", "old"), 0600);
    penstock_ok("s3", "sync", url, folder, "--delete");
    assert_string_equal(files_below(folder), "one|sub/two");
    assert_string_equal(penstock_ok("s3", "sync", url, folder).out, "");
    assert_string_equal(penstock_ok("s3", "sync", folder, url).out, "");

    shelf_put(shelf, "one", "new");
    assert_lacks(penstock_ok("s3", "sync", url, folder).out, "two");
    assert_string_equal(file_content(scratch_path("down/one")), "new");
    struct stat status;
    stat(scratch_path("down/one"), &status);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(links_are_followed_by_a_copy_and_not_by_a_move) {
    Shelf shelf = shelf_new(use_moto());
    scratch_file("elsewhere/x", "x");
    scratch_file("links/own", "own");
    assert_int_equal(symlink("../elsewhere", scratch_path("links/out")), 0);
    assert_int_equal(symlink(".", scratch_path("links/loop")), 0);
    const char *folder = scratch_path("links");
    assert_contains(expect_status(1, penstock("s3", "cp", folder, shelf_url(shelf, "a"), "-r")).err,
                    "a folder above it");
    penstock_ok("s3", "cp", folder, shelf_url(shelf, "b"), "-r", "--no-follow-symlinks");
    expect_status(1, penstock("s3", "mv", folder, shelf_url(shelf, "c"), "-r"));
    assert_string_equal(shelf_keys(shelf), "a/out/x|a/own|b/own|c/own");
    assert_string_equal(files_below(scratch_path("elsewhere")), "x");
}

TEST(a_download_to_a_link_leaves_the_link) {
    const char *url = shelf_url(shelf_with(ARGUMENTS("new")), "new");
    const char *file = scratch_file("linked/file", "old");
    const char *links[] = {scratch_path("linked/current"), scratch_path("linked/stdout"),
                           scratch_path("linked/broken")};
    assert_int_equal(symlink("file", links[0]), 0);
    assert_int_equal(symlink("/proc/self/fd/1", links[1]), 0);
    assert_int_equal(symlink("nowhere", links[2]), 0);
    penstock_ok("s3", "cp", url, links[0]);
    assert_string_equal(file_content(file), "new");
    assert_string_equal(penstock_ok("s3", "cp", url, links[1]).out, "new");
    assert_contains(expect_status(1, penstock("s3", "cp", url, links[2])).err, "cannot follow");
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        assert_true(g_file_test(links[i], G_FILE_TEST_IS_SYMLINK));
    }
}

TEST(a_terminal_gets_an_object_escaped) {
    Shelf shelf = shelf_new(use_moto());
    shelf_put(shelf, "x", "one\r\n\033[2Jé");
    const char *shown = terminal_finish(terminal_penstock("s3", "cat", shelf_url(shelf, "x"))).out;
    assert_contains(shown, "one\n\\");
    assert_contains(shown, "[2Jé");
}

TEST(sse_needs_no_value_and_a_public_object_no_keys) {
    Shelf shelf = shelf_new(use_moto());
    const char *file = scratch_file("public", "for all");
    penstock_ok("s3", "cp", file, shelf_url(shelf, "open"), "--sse", "--acl", "public-read");
    penstock_ok("s3", "cp", file, shelf_url(shelf, "closed"), "--sse");
    assert_string_equal(shelf_header(shelf, "closed", "x-amz-server-side-encryption"), "AES256");
    assert_string_equal(penstock_ok("s3", "cat", shelf_url(shelf, "open"), "--no-sign-request").out,
                        "for all");
    expect_status(1, penstock("s3", "cat", shelf_url(shelf, "closed"), "--no-sign-request"));
}

TEST(to_connection_names_the_server_of_the_destination) {
    Shelf far = shelf_new(use_sandbox());
    penstock_ok("connection", "add", "far", "--endpoint-url", far.server->endpoint);
    penstock_ok("connection", "add", "shut", "--endpoint-url", far.server->endpoint, "--read-only");
    Shelf near = shelf_with(ARGUMENTS("d/a b", "d/c"));
    const char *from = shelf_url(near, "d");
    penstock_ok("s3", "sync", from, shelf_url(far, "s"), "--to-connection", "far");
    assert_string_equal(shelf_get(far, "s/a b"), "d/a b");
    assert_contains(expect_status(1, penstock("s3", "mv", from, shelf_url(far, "m"), "-r",
                                              "--to-connection", "shut"))
                        .err,
                    "read-only");
    penstock_ok("s3", "mv", from, shelf_url(far, "m"), "-r", "--to-connection", "far");
    assert_string_equal(shelf_keys(far), "m/a b|m/c|s/a b|s/c");
    assert_string_equal(shelf_keys(near), "");
}

TEST(a_download_with_a_wrong_secret_says_so) {
    Shelf shelf = shelf_new(use_sandbox());
    Process *copy =
        process_spawn(ARGUMENTS("penstock", "s3", "cp", shelf_url(shelf, "x"), scratch_path("x")),
                      NULL, ARGUMENTS("AWS_SECRET_ACCESS_KEY=wrong"));
    assert_contains(expect_status(1, process_finish(copy)).err, "the secret key is wrong");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cp_names_its_destination_as_the_aws_cli_does),
        cmocka_unit_test(wrong_operands_are_named),
        cmocka_unit_test(ls_shows_one_folder_finds_below_and_fails_on_no_match),
        cmocka_unit_test(the_last_matching_filter_decides),
        cmocka_unit_test(any_key_is_copied_and_deleted_untidied),
        cmocka_unit_test(a_download_stays_in_its_folder_and_names_what_it_refuses),
        cmocka_unit_test(a_move_that_would_overwrite_its_own_source_is_refused),
        cmocka_unit_test(headers_are_set_inherited_and_shown),
        cmocka_unit_test(an_archived_object_says_so_until_it_is_restored),
        cmocka_unit_test(no_overwrite_keeps_both_sides_of_a_move),
        cmocka_unit_test(sync_up_sends_what_changed_and_deletes_only_when_sure),
        cmocka_unit_test(sync_down_notices_a_change_that_keeps_the_size),
        cmocka_unit_test(links_are_followed_by_a_copy_and_not_by_a_move),
        cmocka_unit_test(a_download_to_a_link_leaves_the_link),
        cmocka_unit_test(a_terminal_gets_an_object_escaped),
        cmocka_unit_test(sse_needs_no_value_and_a_public_object_no_keys),
        cmocka_unit_test(to_connection_names_the_server_of_the_destination),
        cmocka_unit_test(a_download_with_a_wrong_secret_says_so),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
