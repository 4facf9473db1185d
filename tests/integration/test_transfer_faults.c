/* Transfers through a server that misbehaves, which stands before the sandbox. */
#include "../support/mock.h"
#include "../support/sandbox.h"
#include "../support/shelf.h"
#include "../support/terminal.h"

#include <signal.h>

enum {
    MIB = 1024 * 1024
};

/* Alters the replies to one operation: every one, or those up to the `until`th. */
typedef struct Fault Fault;
struct Fault {
    const char *operation;
    int until;
    void (*before)(const MockRequest *request, MockReply *reply, Fault *fault); /* replaces it */
    void (*after)(const MockRequest *request, MockReply *reply, Fault *fault);
    Shelf shelf;
};

static void misbehave(const MockRequest *request, MockReply *reply, void *data) {
    Fault *fault = data;
    bool due = text_equal(request->operation, fault->operation) &&
               (fault->until == 0 || request->number <= fault->until);
    if (due && fault->before) {
        fault->before(request, reply, fault);
        return;
    }
    mock_forward(request, reply, fault->shelf.server->endpoint);
    if (due) {
        fault->after(request, reply, fault);
    }
}

static Mock *start(Fault *fault) {
    fault->shelf = shelf_new(use_sandbox());
    Mock *mock = mock_start(misbehave, fault);
    use_mock(mock);
    return mock;
}

#define BEHAVIOUR(name)                                                                            \
    static void name(G_GNUC_UNUSED const MockRequest *request, G_GNUC_UNUSED MockReply *reply,     \
                     G_GNUC_UNUSED Fault *fault)

BEHAVIOUR(error_inside_200) {
    mock_reply(reply, 200, " \n  <Error><Code>InternalError</Code><Message>Oops</Message></Error>");
}

BEHAVIOUR(cut_short) {
    reply->delivery = MOCK_CUT;
}

BEHAVIOUR(stall) {
    reply->delivery = MOCK_STALL;
}

BEHAVIOUR(flip_a_bit) {
    reply->body->str[0] ^= 1;
}

BEHAVIOUR(replace_the_object) {
    g_autoptr(GBytes) body = g_bytes_new_static("newer", 5);
    S3Object object = {.bucket = fault->shelf.bucket, .key = "x"};
    g_free(s3_put(fault->shelf.server->client, &object, body, NULL, NULL, NULL));
}

BEHAVIOUR(cut_and_replace) {
    cut_short(request, reply, fault);
    replace_the_object(request, reply, fault);
}

BEHAVIOUR(deny_the_bad_one) {
    if (strstr(request->path, "bad")) {
        mock_reply_error(request, reply, 403, "AccessDenied");
    } else {
        mock_forward(request, reply, fault->shelf.server->endpoint);
    }
}

TEST(an_error_inside_a_200_keeps_the_source_of_a_move) {
    Fault fault = {"CopyObject", .before = error_inside_200};
    g_autoptr(Mock) mock = start(&fault);
    shelf_put(fault.shelf, "x", "data");
    Outcome moved = expect_status(
        1, penstock("s3", "mv", shelf_url(fault.shelf, "x"), shelf_url(fault.shelf, "y")));
    assert_contains(moved.err, "InternalError");
    assert_string_equal(shelf_keys(fault.shelf), "x");
}

TEST(a_failed_completion_keeps_the_file_and_leaves_no_parts) {
    Fault fault = {"CompleteMultipartUpload", .before = error_inside_200};
    g_autoptr(Mock) mock = start(&fault);
    const char *file = noise_file("completing", 9 * MIB);
    expect_status(1, penstock("s3", "mv", file, shelf_url(fault.shelf, "x")));
    assert_true(g_file_test(file, G_FILE_TEST_EXISTS));
    assert_int_equal(mock_count(mock, "AbortMultipartUpload"), 1);
    assert_non_null(
        pairs_get(mock_request(mock, "UploadPart", 0)->headers, "x-amz-checksum-crc32"));
}

TEST(a_cut_download_goes_on_from_where_it_stopped) {
    Fault fault = {"GetObject", .until = 2, .after = cut_short};
    g_autoptr(Mock) mock = start(&fault);
    shelf_put(fault.shelf, "x", "0123456789abcdef");
    penstock_ok("s3", "cp", shelf_url(fault.shelf, "x"), scratch_path("resumed"));
    assert_string_equal(file_content(scratch_path("resumed")), "0123456789abcdef");
    const Pairs *last = mock_request(mock, "GetObject", 2)->headers;
    assert_string_equal(pairs_get(last, "range"), "bytes=12-15");
    assert_non_null(pairs_get(last, "if-match"));
}

static void assert_download_fails(Fault fault, const char *reason) {
    g_autoptr(Mock) mock = start(&fault);
    shelf_put(fault.shelf, "x", "0123456789");
    const char *file = scratch_file("spoilt/x", "before");
    assert_contains(expect_status(1, penstock("s3", "mv", shelf_url(fault.shelf, "x"), file)).err,
                    reason);
    assert_string_equal(file_content(file), "before");
    assert_string_equal(files_below(scratch_path("spoilt")), "x");
    assert_string_equal(shelf_keys(fault.shelf), "x");
}

TEST(a_download_is_whole_or_not_there) {
    assert_download_fails((Fault){"GetObject", .after = flip_a_bit}, "the bytes received have the");
    assert_download_fails((Fault){"GetObject", .until = 1, .after = cut_and_replace},
                          "PreconditionFailed");
}

TEST(a_download_in_ranges_is_verified_as_a_whole) {
    Fault fault = {"GetObject", .until = 1, .after = flip_a_bit};
    g_autoptr(Mock) mock = start(&fault);
    mock_stop_logging(mock);
    const char *file = noise_file("large", 17 * MIB);
    const char *url = shelf_url(fault.shelf, "x");
    penstock_ok("s3", "cp", file, url);
    assert_contains(expect_status(1, penstock("s3", "cp", url, scratch_path("ranged/x"))).err,
                    "CRC32");
    assert_string_equal(files_below(scratch_path("ranged")), "");
    assert_contains(penstock_ok("s3", "cp", url, scratch_path("ranged/x"), "--json").out,
                    "\"check\":\"CRC32\"");
    assert_same_files(file, scratch_path("ranged/x"));
}

BEHAVIOUR(cut_every_other) {
    reply->delivery = request->number % 2 == 0 ? MOCK_CUT : MOCK_WHOLE;
}

BEHAVIOUR(flip_a_bit_of_a_range) {
    reply->body->str[0] ^= request->number == 3;
}

static Outcome print_large_object(Fault *fault, const char **file) {
    g_autoptr(Mock) mock = start(fault);
    *file = noise_file("printed", 18 * MIB + 5);
    penstock_ok("s3", "cp", *file, shelf_url(fault->shelf, "x"));
    Outcome outcome = run_program(ARGUMENTS("sh", "-c", "\"$PENSTOCK\" s3 cat \"$0\" >\"$1\"",
                                            shelf_url(fault->shelf, "x"), scratch_path("output")),
                                  NULL);
    assert_true(mock_count(mock, "GetObject") > 2);
    return outcome;
}

TEST(a_large_object_is_printed_in_order_from_ranges_that_break) {
    const char *file = NULL;
    expect_status(0, print_large_object(&(Fault){"GetObject", 6, .after = cut_every_other}, &file));
    assert_same_files(file, scratch_path("output"));
}

TEST(a_damaged_range_fails_the_printing_of_a_large_object) {
    const char *file = NULL;
    Fault fault = {"GetObject", .after = flip_a_bit_of_a_range};
    assert_contains(expect_status(1, print_large_object(&fault, &file)).err, "CRC32");
}

TEST(an_object_replaced_during_its_move_is_kept) {
    Fault fault = {"CopyObject", .after = replace_the_object};
    g_autoptr(Mock) mock = start(&fault);
    shelf_put(fault.shelf, "x", "older");
    Outcome moved = expect_status(
        1, penstock("s3", "mv", shelf_url(fault.shelf, "x"), shelf_url(fault.shelf, "y")));
    assert_contains(moved.err, "replaced meanwhile");
    assert_string_equal(shelf_get(fault.shelf, "x"), "newer");
    assert_string_equal(shelf_get(fault.shelf, "y"), "older");
}

TEST(one_failure_does_not_stop_the_rest) {
    Fault fault = {"GetObject", .before = deny_the_bad_one};
    g_autoptr(Mock) mock = start(&fault);
    shelf_put(fault.shelf, "a", "1");
    shelf_put(fault.shelf, "bad", "2");
    shelf_put(fault.shelf, "c", "3");
    Outcome copied = expect_status(1, penstock("s3", "cp", shelf_url(fault.shelf, ""),
                                               scratch_path("rest"), "-r", "--concurrency", "1"));
    assert_contains(copied.err, format_text("download failed: %s", shelf_url(fault.shelf, "bad")));
    assert_string_equal(files_below(scratch_path("rest")), "a|c");
    assert_int_equal(mock_count(mock, "HeadObject"), 0);
}

BEHAVIOUR(ask_to_slow_down) {
    mock_reply_error(request, reply, 503, "SlowDown");
}

TEST(a_file_that_is_throttled_past_its_attempts_gets_another_turn) {
    Fault fault = {"PutObject", .until = 1, .before = ask_to_slow_down};
    g_autoptr(Mock) mock = start(&fault);
    const char *const *copy = ARGUMENTS("penstock", "s3", "cp", scratch_file("slow", "data"),
                                        shelf_url(fault.shelf, "x"));
    expect_status(0, process_finish(process_spawn(copy, NULL, ARGUMENTS("AWS_MAX_ATTEMPTS=1"))));
    assert_string_equal(shelf_get(fault.shelf, "x"), "data");
}

static bool has_part(void *mock) {
    return mock_count(mock, "UploadPart") > 0;
}

TEST(an_interrupted_upload_is_aborted_and_a_sync_carries_on) {
    Fault fault = {"UploadPart", .before = stall};
    g_autoptr(Mock) mock = start(&fault);
    scratch_file("halted/a", "first");
    noise_file("halted/b", 9 * MIB);
    const char *const *sync = ARGUMENTS("penstock", "s3", "sync", scratch_path("halted"),
                                        shelf_url(fault.shelf, ""), "--concurrency", "1");
    Process *process = process_spawn(sync, NULL, NULL);
    wait_until(has_part, mock, "a part");
    process_signal(process, SIGINT);
    assert_contains(expect_status(1, process_finish(process)).err, "interrupted");
    assert_int_equal(mock_count(mock, "AbortMultipartUpload"), 1);
    assert_string_equal(shelf_keys(fault.shelf), "a");

    use_sandbox();
    assert_lacks(expect_status(0, run_program(sync, NULL)).out, "halted/a");
    assert_string_equal(shelf_keys(fault.shelf), "a|b");
}

BEHAVIOUR(expire_on_the_third_part) {
    if (text_equal(pairs_get(request->query, "partNumber"), "3") &&
        text_equal(pairs_get(request->headers, "x-amz-security-token"), "stale")) {
        mock_reply_error(request, reply, 400, "ExpiredToken");
    } else {
        mock_reply(reply, 200, "");
        pairs_add(reply->headers, "ETag", "\"part\"");
    }
}

static void accept_upload(const MockRequest *request, MockReply *reply, G_GNUC_UNUSED void *data) {
    if (text_equal(request->operation, "UploadPart")) {
        expire_on_the_third_part(request, reply, NULL);
    } else {
        mock_reply(reply, 200, "<Result><UploadId>u</UploadId><ETag>whole</ETag></Result>");
    }
}

TEST(a_token_that_expires_between_parts_is_renewed) {
    g_autoptr(Mock) mock = mock_start(accept_upload, NULL);
    use_mock(mock);
    mock_stop_logging(mock);
    const char *script = scratch_file(
        "keys.sh", "token=stale; [ -e \"$0.ran\" ] && token=fresh; touch \"$0.ran\"\n"
                   "echo '{\"Version\":1,\"AccessKeyId\":\"A\",\"SecretAccessKey\":\"S\","
                   "\"SessionToken\":\"'$token'\",\"Expiration\":\"2099-01-01T00:00:00Z\"}'\n");
    scratch_file(".aws/config", format_text("[profile p]\ncredential_process = sh %s\n", script));
    penstock_ok("s3", "cp", noise_file("five", 33 * MIB), "s3://b/x", "--profile", "p");
    assert_int_equal(mock_count(mock, "CreateMultipartUpload"), 1);
    assert_int_equal(mock_count(mock, "UploadPart"), 6);
}

/* An object of 6 GiB. `data` names the part whose copy is denied, if any. */
static void hold_giant(const MockRequest *request, MockReply *reply, void *data) {
    if (text_equal(request->operation, "HeadObject")) {
        g_autoptr(Pairs) headers =
            pairs_of("Content-Length", "6442450944", "ETag", "\"e-9\"", "Content-Type", "video/mp4",
                     "x-amz-meta-by", "ann", NULL);
        pairs_add_all(reply->headers, headers);
    } else if (data && text_equal(pairs_get(request->query, "partNumber"), data)) {
        mock_reply_error(request, reply, 403, "AccessDenied");
    } else {
        mock_reply(reply, 200,
                   "<Result><UploadId>u</UploadId><ETag>t</ETag>"
                   "<TagSet><Tag><Key>a b</Key><Value>c&amp;d</Value></Tag></TagSet></Result>");
    }
}

TEST(a_copy_past_5_gib_restates_its_metadata_and_tags) {
    g_autoptr(Mock) mock = mock_start(hold_giant, NULL);
    use_mock(mock);
    penstock_ok("s3", "cp", "s3://b/giant", "s3://b/twin");
    const Pairs *started = mock_request(mock, "CreateMultipartUpload", 0)->headers;
    assert_string_equal(pairs_get(started, "content-type"), "video/mp4");
    assert_string_equal(pairs_get(started, "x-amz-meta-by"), "ann");
    assert_string_equal(pairs_get(started, "x-amz-tagging"), "a%20b=c%26d");
    gint64 copied = 0;
    for (int i = 0; i < mock_count(mock, "UploadPartCopy"); i++) {
        const Pairs *part = mock_request(mock, "UploadPartCopy", i)->headers;
        assert_string_equal(pairs_get(part, "x-amz-copy-source-if-match"), "\"e-9\"");
        char *end = NULL;
        const char *range = pairs_get(part, "x-amz-copy-source-range") + strlen("bytes=");
        gint64 first = g_ascii_strtoll(range, &end, 10);
        copied += g_ascii_strtoll(end + 1, NULL, 10) + 1 - first;
    }
    assert_int_equal(copied, 6442450944);
    assert_int_equal(mock_count(mock, "CompleteMultipartUpload"), 1);
}

TEST(a_failed_large_move_is_aborted_and_deletes_nothing) {
    g_autoptr(Mock) mock = mock_start(hold_giant, "7");
    use_mock(mock);
    assert_contains(expect_status(1, penstock("s3", "mv", "s3://b/giant", "s3://b/twin")).err,
                    "AccessDenied");
    assert_int_equal(mock_count(mock, "AbortMultipartUpload"), 1);
    assert_int_equal(mock_count(mock, "CompleteMultipartUpload") + mock_count(mock, "DeleteObject"),
                     0);
}

static void hold_kms_object(G_GNUC_UNUSED const MockRequest *request, MockReply *reply,
                            G_GNUC_UNUSED void *data) {
    mock_reply(reply, 200, "plain");
    pairs_add(reply->headers, "ETag", "\"0123456789abcdef0123456789abcdef\"");
    pairs_add(reply->headers, "x-amz-server-side-encryption", "aws:kms");
}

TEST(an_etag_that_is_no_md5_downloads_and_says_what_was_checked) {
    g_autoptr(Mock) mock = mock_start(hold_kms_object, NULL);
    use_mock(mock);
    assert_contains(penstock_ok("s3", "cp", "s3://b/k", scratch_path("kms")).err,
                    "1 file checked by size only");
    assert_string_equal(file_content(scratch_path("kms")), "plain");
}

BEHAVIOUR(charge_the_requester) {
    if (!text_equal(pairs_get(request->headers, "x-amz-request-payer"), "requester")) {
        mock_reply_error(request, reply, 403, "AccessDenied");
    }
}

TEST(a_requester_pays_only_after_agreeing) {
    Fault fault = {"GetObject", .after = charge_the_requester};
    g_autoptr(Mock) mock = start(&fault);
    const char *url = shelf_url(fault.shelf, "x");
    penstock_ok("s3", "cp", scratch_file("dear", "costly"), url);
    expect_status(1, penstock("s3", "cat", url));
    assert_string_equal(penstock_ok("s3", "cat", url, "--request-payer").out, "costly");
    assert_contains(penstock_ok("s3", "presign", "--request-payer", "requester", url).out,
                    "x-amz-request-payer=requester");
}

BEHAVIOUR(refuse_one_delete) {
    mock_reply(reply, 200,
               "<DeleteResult><Error><Key>b</Key><Code>AccessDenied</Code></Error></DeleteResult>");
}

TEST(a_key_that_a_batch_leaves_is_a_failure) {
    Fault fault = {"DeleteObjects", .before = refuse_one_delete};
    g_autoptr(Mock) mock = start(&fault);
    shelf_put(fault.shelf, "a", "1");
    shelf_put(fault.shelf, "b", "2");
    Outcome removed =
        expect_status(1, penstock("s3", "rm", shelf_url(fault.shelf, ""), "-r", "--yes"));
    assert_string_equal(removed.out, format_text("delete: %s\n", shelf_url(fault.shelf, "a")));
    assert_contains(removed.err, "1 of 2 files failed");
}

static void sign_in_with(const char *token) {
    scratch_file(".aws/credentials",
                 format_text("[login]\naws_access_key_id=A\naws_secret_access_key=S\n"
                             "aws_session_token=%s\n",
                             token));
}

TEST(an_expired_login_stops_a_script_and_pauses_a_terminal) {
    g_autoptr(Mock) mock = mock_start(accept_upload, NULL);
    use_mock(mock);
    mock_stop_logging(mock);
    sign_in_with("stale");
    const char *file = noise_file("five", 33 * MIB);
    assert_contains(
        expect_status(1, penstock("s3", "cp", file, "s3://b/x", "--profile", "login")).err,
        "sign in again");
    int parts = mock_count(mock, "UploadPart");

    Terminal *terminal = terminal_spawn(
        ARGUMENTS("sh", "-c", "exec \"$PENSTOCK\" s3 cp \"$0\" s3://b/x --profile login 2>&1",
                  file),
        NULL);
    terminal_wait_for(terminal, "Paused");
    sign_in_with("fresh");
    expect_status(0, terminal_finish(terminal));
    assert_int_equal(mock_count(mock, "CreateMultipartUpload"), 2);
    /* Five parts, and the third twice in vain. */
    assert_int_equal(mock_count(mock, "UploadPart") - parts, 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_inside_a_200_keeps_the_source_of_a_move),
        cmocka_unit_test(a_failed_completion_keeps_the_file_and_leaves_no_parts),
        cmocka_unit_test(a_cut_download_goes_on_from_where_it_stopped),
        cmocka_unit_test(a_download_is_whole_or_not_there),
        cmocka_unit_test(a_download_in_ranges_is_verified_as_a_whole),
        cmocka_unit_test(a_large_object_is_printed_in_order_from_ranges_that_break),
        cmocka_unit_test(a_damaged_range_fails_the_printing_of_a_large_object),
        cmocka_unit_test(an_object_replaced_during_its_move_is_kept),
        cmocka_unit_test(one_failure_does_not_stop_the_rest),
        cmocka_unit_test(a_file_that_is_throttled_past_its_attempts_gets_another_turn),
        cmocka_unit_test(an_interrupted_upload_is_aborted_and_a_sync_carries_on),
        cmocka_unit_test(a_token_that_expires_between_parts_is_renewed),
        cmocka_unit_test(a_copy_past_5_gib_restates_its_metadata_and_tags),
        cmocka_unit_test(a_failed_large_move_is_aborted_and_deletes_nothing),
        cmocka_unit_test(an_etag_that_is_no_md5_downloads_and_says_what_was_checked),
        cmocka_unit_test(a_requester_pays_only_after_agreeing),
        cmocka_unit_test(a_key_that_a_batch_leaves_is_a_failure),
        cmocka_unit_test(an_expired_login_stops_a_script_and_pauses_a_terminal),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
