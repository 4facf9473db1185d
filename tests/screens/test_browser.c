/* Finding one's way in the bucket browser. */
#include "../support/browser.h"
#include "../support/mock.h"
#include "../support/sandbox.h"

#define TIMES "\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d(:\\d\\d)?"

static Shelf stocked(const Server *server) {
    Shelf shelf = shelf_new(server);
    shelf_put(shelf, "in/2026/old.csv", "id\n1\n2\n3\n");
    shelf_put(shelf, "in/apple.csv", "id\n1\n");
    shelf_put(shelf, "in/apricot.txt", "stone fruit, and a long one");
    shelf_put(shelf, "in/banana.csv", "");
    shelf_put(shelf, "readme.txt", "hello");
    return shelf;
}

TEST(folders_open_and_close_where_they_were) {
    Shelf shelf = stocked(use_minio());
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "walk");
    browser_wait_selected(terminal, "in/");
    terminal_keys(terminal, "Enter");
    browser_wait_selected(terminal, "2026/");
    terminal_keys(terminal, "s");
    terminal_wait_match(terminal, "2026/ +9 B");
    terminal_keys(terminal, "Esc");
    browser_wait_selected(terminal, "in/");
    terminal_keys(terminal, "Backspace");
    terminal_wait_gone(terminal, "readme.txt");
    browser_wait_selected(terminal, format_text("%s/", shelf.bucket));
    terminal_quit(terminal);
}

TEST(a_whole_key_is_selected_and_a_bare_folder_opens) {
    Shelf shelf = stocked(use_sandbox());
    Terminal *terminal = browser_start(shelf_url(shelf, "in/banana.csv"), "keys");
    browser_wait_selected(terminal, "banana.csv");
    browser_go(terminal, "2026");
    browser_wait_selected(terminal, "old.csv");
    browser_go(terminal, shelf_url(shelf, "in/gone.csv"));
    terminal_wait_for(terminal, "There is no gone.csv here");
    terminal_quit(terminal);
}

TEST(rows_are_filtered_sorted_searched_and_found) {
    Terminal *terminal = browser_start(shelf_url(stocked(use_sandbox()), "in/"), "narrow");
    terminal_wait_for(terminal, "4 items");
    terminal_type(terminal, "/CSV");
    terminal_wait_for(terminal, "2 of 4 items");
    terminal_keys(terminal, "Enter Ctrl-A");
    terminal_wait_for(terminal, "2 marked");
    terminal_keys(terminal, "Esc Esc > >");
    terminal_wait_match(terminal, "2026/.*\n.*apricot.*\n.*apple.*\n.*banana");
    terminal_keys(terminal, "p a p Enter");
    terminal_wait_for(terminal, "Starting with ap");
    terminal_wait_for(terminal, " 2 items");
    terminal_keys(terminal, "J");
    terminal_type(terminal, "banana.csv");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, " 1 item ");
    browser_wait_selected(terminal, "banana.csv");
    terminal_keys(terminal, "f * . c s v Tab 6 Ctrl-S");
    terminal_wait_for(terminal, "Found: name *.csv, at least 6");
    browser_wait_selected(terminal, "2026/old.csv");
    terminal_wait_for(terminal, " 1 item ");
    terminal_keys(terminal, "Esc");
    terminal_wait_for(terminal, "4 items");
    terminal_quit(terminal);
}

static void stall_later_pages(const MockRequest *request, MockReply *reply, void *server) {
    if (pairs_get(request->query, "continuation-token") ||
        pairs_get(request->query, "start-after")) {
        reply->delivery = MOCK_STALL;
    } else {
        mock_forward(request, reply, ((const Server *)server)->endpoint);
    }
}

TEST(the_first_page_can_be_used_while_the_rest_loads) {
    Shelf shelf = shelf_new(use_sandbox());
    for (int i = 0; i < 1001; i++) {
        shelf_put(shelf, format_text("key-%04d", i), "content of it");
    }
    g_autoptr(Mock) mock = mock_start(stall_later_pages, (void *)shelf.server);
    use_mock(mock);
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "pages");
    terminal_wait_for(terminal, "1,000 items");
    terminal_keys(terminal, "End");
    browser_wait_selected(terminal, "key-0999");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "content of it");
    terminal_quit(terminal);
}

static void allow_one_prefix(const MockRequest *request, MockReply *reply, void *server) {
    const char *prefix = pairs_get(request->query, "prefix");
    bool lists = g_str_has_prefix(request->operation, "List");
    if (lists && !(prefix && g_str_has_prefix(prefix, "in/"))) {
        mock_reply_error(request, reply, 403, "AccessDenied");
    } else {
        mock_forward(request, reply, ((const Server *)server)->endpoint);
    }
}

TEST(keys_that_reach_one_prefix_are_enough) {
    Shelf shelf = stocked(use_sandbox());
    g_autoptr(Mock) mock = mock_start(allow_one_prefix, (void *)shelf.server);
    use_mock(mock);
    Terminal *terminal = browser_start("s3://", "narrow-keys");
    terminal_wait_for(terminal, "Press o and type a bucket");
    browser_go(terminal, shelf_url(shelf, "in"));
    terminal_wait_for(terminal, "apricot.txt");
    browser_go(terminal, shelf_url(shelf, "readme.txt"));
    browser_wait_selected(terminal, "readme.txt");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "hello");
    terminal_quit(terminal);
}

TEST(a_dead_endpoint_is_named_and_can_come_back) {
    Shelf shelf = stocked(use_sandbox());
    g_autoptr(Mock) mock = mock_start(stall_later_pages, (void *)shelf.server);
    use_mock(mock);
    mock_set_gone(mock, true);
    scratch_file("dead/still-here.txt", "");
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "dead");
    terminal_wait_for(terminal, "still-here.txt");
    terminal_wait_for(terminal, "Ctrl-R tries again");
    terminal_wait_for(terminal, "127.0.0.1");
    mock_set_gone(mock, false);
    terminal_keys(terminal, "Ctrl-R");
    terminal_wait_for(terminal, "readme.txt");
    terminal_quit(terminal);
}

TEST(a_wrong_secret_is_named) {
    Shelf shelf = stocked(use_minio());
    Terminal *terminal = terminal_spawn(ARGUMENTS("penstock", shelf_url(shelf, "")),
                                        ARGUMENTS("AWS_SECRET_ACCESS_KEY=not-the-secret"));
    terminal_wait_for(terminal, "secret");
    terminal_keys(terminal, "t");
    terminal_wait_for(terminal, "No transfers");
    terminal_quit(terminal);
}

TEST(hostile_names_stay_text) {
    Shelf shelf = shelf_new(use_sandbox());
    shelf_put(shelf, "\033]0;owned\a\n%s.txt", "\033[2Jbody");
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "hostile");
    terminal_wait_for(terminal, "\\x1b]0;owned");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "body");
    terminal_keys(terminal, "Esc D");
    terminal_wait_for(terminal, "Delete 1 file");
    terminal_wait_for(terminal, "\\n%s.txt");
    terminal_keys(terminal, "y");
    terminal_wait_for(terminal, "Deleted 1 file");
    assert_lacks(terminal_output(terminal), "\033]0;owned");
    assert_string_equal(shelf_keys(shelf), "");
    terminal_quit(terminal);
}

TEST(buckets_and_folders_are_created_and_deleted) {
    const Server *server = use_minio();
    Terminal *terminal = browser_start("s3://", "buckets");
    terminal_type(terminal, "na-new-bucket");
    terminal_keys(terminal, "Enter");
    browser_wait_selected(terminal, "a-new-bucket/");
    terminal_keys(terminal, "Enter n d i r Enter");
    browser_wait_selected(terminal, "dir/");
    terminal_keys(terminal, "D y");
    terminal_wait_for(terminal, "Deleted 1 file");
    terminal_keys(terminal, "Left");
    browser_wait_selected(terminal, "a-new-bucket/");
    terminal_type(terminal, "Dda-new-bucket");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "Deleted the bucket a-new-bucket");
    assert_false(s3_head_bucket(server->client, "a-new-bucket", NULL, NULL));
    terminal_quit(terminal);
}

TEST(it_fits_the_smallest_terminal) {
    Terminal *terminal = terminal_penstock("--demo", "s3://shop-uploads/");
    terminal_wait_for(terminal, "orders/");
    terminal_keys(terminal, "Tab");
    browser_go(terminal, "s3://shop-uploads/orders/");
    terminal_wait_for(terminal, ".CSV");
    terminal_keys(terminal, "Space");
    terminal_snapshot(terminal, "browser", "\\d{4}-\\d\\d-\\d\\d(?=\\.)|" TIMES);
    terminal_keys(terminal, "Enter");
    terminal_snapshot(terminal, "preview", "\\d{4}-\\d\\d-\\d\\d");
    terminal_quit(terminal);
}

/* With both panes in the demo, and without the keys that lead out of it or change anything. */
TEST(random_keys_leave_it_alive) {
    Terminal *terminal = terminal_penstock("--demo", "s3://shop-uploads/orders/");
    terminal_wait_for(terminal, ".CSV");
    terminal_keys(terminal, "=");
    terminal_wait_gone(terminal, "local");
    terminal_monkey(terminal, 4, 400, "Esc : o C c m r n S D Del F2 F5 F6 F7 F8 F R T N");
    terminal_quit(terminal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folders_open_and_close_where_they_were),
        cmocka_unit_test(a_whole_key_is_selected_and_a_bare_folder_opens),
        cmocka_unit_test(rows_are_filtered_sorted_searched_and_found),
        cmocka_unit_test(the_first_page_can_be_used_while_the_rest_loads),
        cmocka_unit_test(keys_that_reach_one_prefix_are_enough),
        cmocka_unit_test(a_dead_endpoint_is_named_and_can_come_back),
        cmocka_unit_test(a_wrong_secret_is_named),
        cmocka_unit_test(hostile_names_stay_text),
        cmocka_unit_test(buckets_and_folders_are_created_and_deleted),
        cmocka_unit_test(it_fits_the_smallest_terminal),
        cmocka_unit_test(random_keys_leave_it_alive),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
