/* What the AWS CLI writes Penstock reads, and the reverse, on MinIO. */
#include "../support/shelf.h"

enum {
    MIB = 1024 * 1024
};

/* Every size at which the way of sending changes, and names that need escaping. */
static const char *awkward_tree(void) {
    const size_t sizes[] = {0, 1, 128 * 1024, 8 * MIB - 1, 8 * MIB, 17 * MIB + 3};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        noise_file(format_text("tree/size-%zu", sizes[i]), sizes[i]);
    }
    const char *names[] = {"my dir/a b",      "my dir/a+b",         "q1+q2 50%25 é.csv",
                           "dt=2026-01-01/x", "日本語/🙂.txt", "a&b<c>'\"",
                           "what?#[1]*",      " lead and trail ",   "back\\slash",
                           "-dash",           "tab\there",          ".hidden/~x"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        noise_file(format_text("tree/%s", names[i]), 10 + i);
    }
    return scratch_path("tree");
}

TEST(what_the_aws_cli_uploads_we_download) {
    Shelf shelf = shelf_new(use_minio());
    const char *tree = awkward_tree();
    expect_status(0, aws_cli("s3", "cp", tree, shelf_url(shelf, "t"), "--recursive", "--quiet"));
    penstock_ok("s3", "cp", shelf_url(shelf, "t"), scratch_path("ours"), "--recursive");
    assert_same_files(tree, scratch_path("ours"));

    Outcome theirs = aws_cli("s3", "ls", shelf_url(shelf, "t/s"), "--recursive", "--summarize",
                             "--human-readable");
    assert_string_equal(penstock_ok("s3", "ls", shelf_url(shelf, "t/s"), "--recursive",
                                    "--summarize", "--human-readable")
                            .out,
                        theirs.out);
}

TEST(what_we_upload_copy_and_move_the_aws_cli_downloads) {
    Shelf shelf = shelf_new(use_minio());
    const char *tree = awkward_tree();
    penstock_ok("s3", "cp", tree, shelf_url(shelf, "up"), "--recursive");
    penstock_ok("s3", "cp", shelf_url(shelf, "up"), shelf_url(shelf, "copied"), "--recursive");
    penstock_ok("s3", "mv", shelf_url(shelf, "copied"), shelf_url(shelf, "moved"), "--recursive");
    assert_lacks(shelf_keys(shelf), "copied/");
    expect_status(0, aws_cli("s3", "cp", shelf_url(shelf, "moved"), scratch_path("theirs"),
                             "--recursive", "--quiet"));
    assert_same_files(tree, scratch_path("theirs"));

    assert_string_equal(penstock_ok("s3", "sync", tree, shelf_url(shelf, "up")).out, "");
    penstock_ok("s3", "rb", shelf_url(shelf, ""), "--force", "--yes");
    assert_lacks(penstock_ok("s3", "ls").out, shelf.bucket);
}

TEST(the_aws_clis_default_checksum_is_verified) {
    Shelf shelf = shelf_new(use_minio());
    const char *file = noise_file("default", 100003);
    expect_status(0, aws_cli("s3", "cp", file, shelf_url(shelf, "x")));
    Outcome got = penstock_ok("s3", "cp", shelf_url(shelf, "x"), scratch_path("x"), "--json");
    assert_contains(got.out, "\"check\":\"CRC64NVME\"");
    assert_same_files(file, scratch_path("x"));
}

TEST(a_pipe_of_several_parts_goes_up_and_comes_down) {
    Shelf shelf = shelf_new(use_minio());
    const char *file = noise_file("piped", 16 * MIB + 5);
    const char *script = "cat \"$0\" | \"$PENSTOCK\" s3 cp - \"$1\" && "
                         "\"$PENSTOCK\" s3 cp \"$1\" - | cmp - \"$0\"";
    Outcome piped = expect_status(
        0, run_program(ARGUMENTS("sh", "-c", script, file, shelf_url(shelf, "p")), NULL));
    assert_string_equal(piped.out, "");
    assert_contains(shelf_header(shelf, "p", "etag"), "-3");
    assert_int_equal(shelf_open_uploads(shelf), 0);
}

TEST(a_presigned_link_needs_no_keys) {
    Shelf shelf = shelf_new(use_minio());
    shelf_put(shelf, "a b+c", "secret");
    Outcome link = penstock_ok("s3", "presign", shelf_url(shelf, "a b+c"), "--expires-in", "90");
    assert_contains(link.out, "X-Amz-Expires=90&");
    g_autofree char *url = g_strchomp(g_strdup(link.out));
    g_autoptr(HttpPool) pool = http_pool_new(&(HttpSettings){.proxy = ""});
    HttpRequest request = {.method = "GET", .url = url, .timeout_ms = 60000};
    g_autoptr(HttpResponse) response = NULL;
    MUST(response = http_send(pool, &request, NULL, &must));
    g_autoptr(GBytes) body = http_read_all(response, 1000, NULL, NULL);
    assert_string_equal(g_bytes_get_data(body, NULL), "secret");
    assert_contains(
        expect_status(2, penstock("s3", "presign", shelf_url(shelf, "x"), "--expires-in", "8d"))
            .err,
        "7 days");
}

static const char *oldest_version(Shelf shelf, const char *key) {
    Outcome listed = penstock_ok("s3", "ls", shelf_url(shelf, key), "--versions", "--json");
    const char *id = g_strrstr(listed.out, "\"version_id\":\"") + strlen("\"version_id\":\"");
    return format_text("%.*s", (int)strcspn(id, "\""), id);
}

TEST(versions_are_listed_read_restored_and_undeleted) {
    Shelf shelf = shelf_new(use_minio());
    shelf_keep_versions(shelf);
    const char *url = shelf_url(shelf, "a b");
    shelf_put(shelf, "a b", "first");
    const char *first = oldest_version(shelf, "a b");
    shelf_put(shelf, "a b", "second");
    shelf_put(shelf, "a b2", "neighbour");
    penstock_ok("s3", "cp", url, scratch_path("old"), "--version-id", first);
    assert_string_equal(file_content(scratch_path("old")), "first");

    penstock_ok("s3", "rm", url);
    assert_contains(penstock_ok("s3", "ls", url, "--versions").out, "DELETED");
    penstock_ok("s3", "undelete", url);
    assert_string_equal(shelf_get(shelf, "a b"), "second");
    assert_contains(expect_status(1, penstock("s3", "undelete", url)).err, "is not deleted");

    penstock_ok("s3", "restore", url, "--version-id", first);
    assert_string_equal(shelf_get(shelf, "a b"), "first");
    expect_status(1, penstock("s3", "rb", shelf.bucket, "--force", "--yes"));
    penstock_ok("s3", "rb", shelf.bucket, "--force", "--versions", "--yes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_the_aws_cli_uploads_we_download),
        cmocka_unit_test(what_we_upload_copy_and_move_the_aws_cli_downloads),
        cmocka_unit_test(the_aws_clis_default_checksum_is_verified),
        cmocka_unit_test(a_pipe_of_several_parts_goes_up_and_comes_down),
        cmocka_unit_test(a_presigned_link_needs_no_keys),
        cmocka_unit_test(versions_are_listed_read_restored_and_undeleted),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
