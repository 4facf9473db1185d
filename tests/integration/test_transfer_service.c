/* What the screens ask of transfers and listings. */
#include "../support/mock.h"
#include "../support/sandbox.h"
#include "../support/shelf.h"

#include "penstock/service/objects.h"
#include "penstock/service/transfer.h"

#include <unistd.h>

static Session *session_on(const char *endpoint, const char *read_only) {
    g_autoptr(Pairs) values = pairs_of("endpoint_url", endpoint, "read_only", read_only, NULL);
    Session *session = NULL;
    MUST(session = session_open(values, &must));
    return session;
}

static Location at(Session *session, Shelf shelf, const char *path) {
    return (Location){session, shelf.bucket, path, NULL};
}

static Transfer *transfer_into(TransferOptions options, Location source, Location folder) {
    Transfer *transfer = transfer_new(&options);
    transfer_add_into(transfer, &source, &folder);
    return transfer;
}

static Location here(const char *name) {
    return (Location){.path = format_text("%s/%s", scratch_path("."), name)};
}

static bool append_key(const S3Entry *entry, void *keys, G_GNUC_UNUSED GError **error) {
    g_string_append_printf(keys, "%s%s", ((GString *)keys)->len ? "|" : "", entry->key);
    return true;
}

static const char *keys_in(Location place, ListOptions options) {
    g_autoptr(Listing) listing = location_list(&place, &options, NULL);
    GString *keys = g_string_new(NULL);
    MUST(listing_for_each(listing, append_key, keys, &must));
    return keep_text(g_string_free(keys, FALSE));
}

TEST(a_walk_gives_every_key_once_and_in_order_whatever_the_tree) {
    const char *parts[] = {"a", "a.b", "a/", "a/", "b/", "b/", "/", "c d+/", "é", "0"};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 8; round++) {
        Shelf shelf = shelf_new(use_sandbox());
        g_autoptr(Session) session = session_on(shelf.server->endpoint, NULL);
        for (int i = 0; i < 80; i++) {
            const char *key = "";
            for (int depth = g_rand_int_range(random, 1, 6); depth > 0; depth--) {
                key = format_text("%s%s", key, parts[g_rand_int(random) % G_N_ELEMENTS(parts)]);
            }
            shelf_put(shelf, key, "");
        }
        ListOptions options = {.recursive = true, .page_size = 1 + round};
        assert_string_equal(keys_in(at(session, shelf, ""), options), shelf_keys(shelf));
    }
}

static void pass_on(const MockRequest *request, MockReply *reply, void *endpoint) {
    mock_forward(request, reply, endpoint);
}

TEST(small_folders_do_not_cost_a_request_each) {
    Shelf shelf = shelf_new(use_minio());
    for (int i = 0; i < 500; i++) {
        shelf_put(shelf, format_text(i < 60 ? "big/%03d" : "small-%03d/x", i), "");
    }
    g_autoptr(Mock) mock = mock_start(pass_on, (void *)shelf.server->endpoint);
    g_autoptr(Session) session = session_on(mock_endpoint(mock), NULL);
    ListOptions options = {.recursive = true, .page_size = 50};
    assert_string_equal(keys_in(at(session, shelf, ""), options), shelf_keys(shelf));
    assert_in_range(mock_count(mock, NULL), 20, 250);
}

static void reply_with(G_GNUC_UNUSED const MockRequest *request, MockReply *reply, void *body) {
    mock_reply(reply, 200, *(const char *_Atomic *)body);
}

TEST(keys_are_decoded_only_when_the_reply_says_so_and_a_cut_reply_is_refused) {
    const char *_Atomic body = NULL;
    g_autoptr(Mock) mock = mock_start(reply_with, (void *)&body);
    g_autoptr(Session) session = session_on(use_mock(mock)->endpoint, NULL);
    Location top = {session, "b", "", NULL};
    const char *rows = "<ListBucketResult><Contents><Key> a+b%2B&amp;</Key><Owner><Key>no</Key>"
                       "</Owner></Contents><CommonPrefixes><Prefix>c+/</Prefix></CommonPrefixes>";
    body = format_text("%s</ListBucketResult>", rows);
    assert_string_equal(keys_in(top, (ListOptions){0}), " a+b%2B&|c+/");
    const char *whole = format_text("%s<EncodingType>url</EncodingType></ListBucketResult>", rows);
    body = whole;
    assert_string_equal(keys_in(top, (ListOptions){0}), " a b+&|c /");

    for (size_t length = 0; length < strlen(whole); length++) {
        body = format_text("%.*s", (int)length, whole);
        GError *error = NULL;
        assert_null(
            s3_list_page(session_client(session), &(S3ListRequest){.bucket = "b"}, NULL, &error));
        assert_error(&error, ERROR_RETRY, "not a whole listing");
    }
}

TEST(a_local_folder_lists_like_a_bucket) {
    scratch_file("shape/a/x", "");
    scratch_file("shape/a.b", "");
    scratch_file("shape/a0", "");
    const char *top = here("shape/").path;
    assert_string_equal(keys_in(here("shape/a"), (ListOptions){0}),
                        format_text("%sa.b|%sa/|%sa0", top, top, top));
    ListOptions options = {.recursive = true, .start_after = here("shape/a.b").path};
    assert_string_equal(keys_in(here("shape/"), options), format_text("%sa/x|%sa0", top, top));
}

TEST(a_selection_holds_back_what_it_would_overwrite) {
    Shelf shelf = shelf_new(use_sandbox());
    g_autoptr(Session) session = session_on(shelf.server->endpoint, NULL);
    shelf_put(shelf, "to/dir/old", "theirs");
    scratch_file("pick/dir/old", "ours");
    scratch_file("pick/dir/sub/new", "12345");
    scratch_file("pick/file", "123");
    Location folder = at(session, shelf, "to/");
    Location file = here("pick/file");
    TransferOptions options = {TRANSFER_MOVE, OVERWRITE_ASK, .remove_emptied_folders = true};
    g_autoptr(Transfer) first = transfer_into(options, here("pick/dir/"), folder);
    transfer_add_into(first, &file, &folder);
    MUST(transfer_run(first, NULL, &must));
    TransferProgress progress = transfer_progress(first);
    assert_true(progress.files == 3 && progress.done == 2 && progress.held == 1);
    assert_true(progress.bytes == 8 && progress.bytes_done == 8 && progress.fraction == 1);
    g_auto(GStrv) held = transfer_held(first, 10);
    assert_string_equal(held[0], shelf_url(shelf, "to/dir/old"));
    assert_string_equal(shelf_get(shelf, "to/dir/old"), "theirs");
    assert_false(g_file_test(scratch_path("pick/dir/sub"), G_FILE_TEST_EXISTS));

    g_autoptr(Transfer) second = transfer_new_overwriting(first);
    MUST(transfer_run(second, NULL, &must));
    assert_string_equal(shelf_get(shelf, "to/dir/old"), "ours");
    assert_string_equal(files_below(scratch_path("pick")), "");
}

TEST(two_sources_never_share_a_destination) {
    Shelf shelf = shelf_new(use_sandbox());
    g_autoptr(Session) session = session_on(shelf.server->endpoint, NULL);
    shelf_put(shelf, "a/x", "a");
    shelf_put(shelf, "b/x", "b");
    Location folder = at(session, shelf, "all/");
    Location second = at(session, shelf, "b/x");
    g_autoptr(Transfer) transfer = transfer_into((TransferOptions){.action = TRANSFER_MOVE},
                                                 at(session, shelf, "a/x"), folder);
    transfer_add_into(transfer, &second, &folder);
    assert_false(transfer_run(transfer, NULL, NULL));
    g_autoptr(Transfer) again = transfer_new_retry(transfer);
    assert_false(transfer_run(again, NULL, NULL));
    assert_string_equal(shelf_keys(shelf), "all/x|b/x");
    assert_string_equal(shelf_get(shelf, "all/x"), "a");
}

static void fail_early_puts(const MockRequest *request, MockReply *reply, void *endpoint) {
    bool put = text_equal(request->operation, "PutObject");
    if (put && request->number == 1) {
        mock_reply_error(request, reply, 403, "AccessDenied");
    } else if (put && (request->number == 3 || request->number == 4)) {
        mock_reply_error(request, reply, 400, "ExpiredToken");
    } else {
        mock_forward(request, reply, endpoint);
    }
}

TEST(an_expired_login_stops_the_job_and_a_retry_does_only_the_rest) {
    Shelf shelf = shelf_new(use_sandbox());
    g_autoptr(Mock) mock = mock_start(fail_early_puts, (void *)shelf.server->endpoint);
    g_autoptr(Session) session = session_on(mock_endpoint(mock), NULL);
    for (int i = 1; i <= 5; i++) {
        scratch_file(format_text("five/%d", i), "x");
    }
    g_autoptr(Transfer) first =
        transfer_into((TransferOptions){.concurrency = 1}, here("five/"), at(session, shelf, ""));
    GError *error = NULL;
    assert_false(transfer_run(first, NULL, &error));
    assert_error(&error, ERROR_EXPIRED, "sign in again");
    g_autoptr(Pairs) failures = transfer_failures(first, 10);
    assert_int_equal(failures->count, 1);
    assert_contains(pairs_get(failures, here("five/1").path), "AccessDenied");
    assert_string_equal(shelf_keys(shelf), "five/2");

    g_autoptr(Transfer) again = transfer_new_retry(first);
    MUST(transfer_run(again, NULL, &must));
    assert_int_equal(transfer_progress(again).done, 4);
    assert_string_equal(shelf_keys(shelf), "five/1|five/2|five/3|five/4|five/5");
}

TEST(a_copy_between_servers_keeps_type_metadata_and_tags) {
    Shelf target = shelf_new(use_sandbox());
    Shelf source = shelf_new(use_minio());
    g_autoptr(Session) from = session_on(source.server->endpoint, NULL);
    g_autoptr(Session) to = session_on(target.server->endpoint, NULL);
    g_autoptr(Pairs) headers = pairs_of("content-type", "a/b", "x-amz-meta-by", "ann",
                                        "x-amz-tagging", "team=a%20b", NULL);
    shelf_put_with(source, "d/x", "data", headers);
    g_autoptr(Transfer) transfer = transfer_into((TransferOptions){.action = TRANSFER_MOVE},
                                                 at(from, source, "d/"), at(to, target, ""));
    MUST(transfer_run(transfer, NULL, &must));
    assert_string_equal(shelf_keys(source), "");
    assert_string_equal(shelf_get(target, "d/x"), "data");
    Location arrived = at(to, target, "d/x");
    g_autoptr(ObjectDetails) details = NULL;
    MUST(details = object_details(&arrived, NULL, &must));
    assert_string_equal(pairs_get(details->headers, "content-type"), "a/b");
    assert_string_equal(pairs_get(details->metadata, "by"), "ann");
    assert_string_equal(pairs_get(details->tags, "team"), "a b");
}

TEST(a_move_onto_itself_is_seen_through_another_endpoint) {
    Shelf shelf = shelf_new(use_sandbox());
    g_autoptr(Mock) alias = mock_start(pass_on, (void *)shelf.server->endpoint);
    g_autoptr(Session) direct = session_on(shelf.server->endpoint, NULL);
    g_autoptr(Session) roundabout = session_on(mock_endpoint(alias), NULL);
    shelf_put(shelf, "p/x", "only copy");
    const char *ends[][2] = {{"p/x", "p/"}, {"p/", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        g_autoptr(Transfer) transfer =
            transfer_into((TransferOptions){.action = TRANSFER_MOVE}, at(direct, shelf, ends[i][0]),
                          at(roundabout, shelf, ends[i][1]));
        assert_false(transfer_run(transfer, NULL, NULL));
        g_autoptr(Pairs) failures = transfer_failures(transfer, 1);
        assert_contains(failures->items[0].value, "onto itself");
    }
    assert_int_equal(mock_count(alias, "PutObject"), 0);
    assert_string_equal(shelf_get(shelf, "p/x"), "only copy");
}

TEST(a_read_only_connection_refuses_a_move_before_it_copies) {
    Shelf shelf = shelf_new(use_sandbox());
    g_autoptr(Session) session = session_on(shelf.server->endpoint, "true");
    shelf_put(shelf, "x", "data");
    g_autoptr(Transfer) transfer = transfer_into((TransferOptions){.action = TRANSFER_MOVE},
                                                 at(session, shelf, "x"), here("untouched/"));
    GError *error = NULL;
    assert_false(transfer_run(transfer, NULL, &error));
    assert_error(&error, ERROR_READ_ONLY, "read-only");
    assert_false(g_file_test(scratch_path("untouched"), G_FILE_TEST_EXISTS));
}

TEST(local_folders_are_copied_and_deleted_without_emptying_a_link) {
    scratch_file("left/dir/x", "x");
    g_autoptr(Transfer) copy =
        transfer_into((TransferOptions){0}, here("left/dir/"), here("right/"));
    MUST(transfer_run(copy, NULL, &must));
    assert_same_files(scratch_path("left"), scratch_path("right"));

    assert_int_equal(symlink("../left", scratch_path("right/link")), 0);
    g_autoptr(Transfer) onto_itself = transfer_into((TransferOptions){.action = TRANSFER_MOVE},
                                                    here("left/dir/"), here("right/link/"));
    assert_false(transfer_run(onto_itself, NULL, NULL));

    TransferOptions options = {.action = TRANSFER_DELETE, .remove_emptied_folders = true};
    g_autoptr(Transfer) removal = transfer_new(&options);
    Location doomed[] = {here("right/link/"), here("right/dir/")};
    transfer_add_into(removal, &doomed[0], NULL);
    transfer_add_into(removal, &doomed[1], NULL);
    MUST(transfer_run(removal, NULL, &must));
    assert_int_equal(rmdir(scratch_path("right")), 0);
    assert_string_equal(files_below(scratch_path("left")), "dir/x");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_gives_every_key_once_and_in_order_whatever_the_tree),
        cmocka_unit_test(small_folders_do_not_cost_a_request_each),
        cmocka_unit_test(keys_are_decoded_only_when_the_reply_says_so_and_a_cut_reply_is_refused),
        cmocka_unit_test(a_local_folder_lists_like_a_bucket),
        cmocka_unit_test(a_selection_holds_back_what_it_would_overwrite),
        cmocka_unit_test(two_sources_never_share_a_destination),
        cmocka_unit_test(an_expired_login_stops_the_job_and_a_retry_does_only_the_rest),
        cmocka_unit_test(a_copy_between_servers_keeps_type_metadata_and_tags),
        cmocka_unit_test(a_move_onto_itself_is_seen_through_another_endpoint),
        cmocka_unit_test(a_read_only_connection_refuses_a_move_before_it_copies),
        cmocka_unit_test(local_folders_are_copied_and_deleted_without_emptying_a_link),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
