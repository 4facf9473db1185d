/* Previews, details, links and versions. */
#include "../support/browser.h"
#include "../support/record_files.h"
#include "../support/sandbox.h"

static void open_file(Terminal *terminal, const char *place) {
    browser_go(terminal, place);
    browser_wait_selected(terminal, strrchr(place, '/') + 1);
    terminal_keys(terminal, "Enter");
}

TEST(each_kind_of_text_has_its_preview) {
    Shelf shelf = shelf_new(use_minio());
    shelf_put(shelf, "a.json", "{\"id\":9007199254740993,\"tags\":[\"new\"]}");
    shelf_put(shelf, "b.xml", "<order><line sku=\"7\">kettle</line></order>");
    shelf_put(shelf, "c.txt",
              format_text("Dear all%s the needle.\n", keep_text(g_strnfill(90, '\n'))));
    shelf_put(shelf, "d.bin", "\x89PNG\x01\x02\x03\x04\x05\x06");
    shelf_put(shelf, "e.empty", "");
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "kinds");
    browser_wait_selected(terminal, "a.json");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "  \"id\": 9007199254740993,");
    assert_int_not_equal(terminal_cell(terminal, "9007").foreground,
                         terminal_cell(terminal, "new").foreground);
    terminal_keys(terminal, "Esc Down Enter");
    terminal_wait_match(terminal, "<order> .*\n.*  <line sku");
    terminal_keys(terminal, "Esc Down Enter");
    terminal_wait_for(terminal, "Dear all");
    terminal_type(terminal, "/needle");
    terminal_wait_for(terminal, "the needle.");
    terminal_keys(terminal, "Esc Tab");
    terminal_wait_for(terminal, "4465 6172");
    terminal_keys(terminal, "Esc Down Enter");
    terminal_wait_for(terminal, "8950 4e47");
    terminal_keys(terminal, "Esc Down Enter");
    terminal_wait_for(terminal, "This file is empty");
    terminal_quit(terminal);
}

TEST(a_zipped_csv_is_a_table_that_scrolls_sideways) {
    use_sandbox();
    g_autoptr(GString) csv = g_string_new("id");
    for (int row = 0; row < 6; row++) {
        for (int column = 1; column <= 30; column++) {
            g_string_append_printf(csv, ";%s%d", row ? "value" : "title", column);
        }
        g_string_append(csv, row == 5 ? "\nshort\n" : "\n007");
    }
    const char *path =
        scratch_bytes("tables/feed.csv.zip", zipped("a.csv", text_bytes(csv->str), NULL));
    Terminal *terminal = browser_start("s3://", "tables");
    open_file(terminal, path);
    terminal_wait_for(terminal, "CSV, semicolon, zip, 6 rows");
    terminal_wait_match(terminal, "2 +007 +value1 ");
    terminal_keys(terminal, "End Enter");
    terminal_wait_for(terminal, "the row has 1 cell");
    terminal_keys(terminal, "Esc");
    for (int i = 0; i < 40; i++) {
        terminal_keys(terminal, "Right");
    }
    terminal_wait_for(terminal, "from column 31 of 31");
    terminal_wait_for(terminal, "value30");
    terminal_keys(terminal, "Tab");
    terminal_wait_for(terminal, "id;title1;title2");
    terminal_quit(terminal);
}

TEST(a_workbook_shows_the_chosen_sheet) {
    use_sandbox();
    const char *path = scratch_file("books/book.xlsx", "");
    const char *script = "import openpyxl, sys\n"
                         "book = openpyxl.Workbook()\n"
                         "for sheet in book.active, book.create_sheet('Returns'):\n"
                         "    sheet.append(['name'])\n"
                         "    sheet.append(['row of ' + sheet.title])\n"
                         "book.save(sys.argv[1])\n";
    expect_status(0, run_program(ARGUMENTS(fetched_program("python"), "-c", script, path), NULL));
    Terminal *terminal = browser_start("s3://", "books");
    open_file(terminal, path);
    terminal_wait_for(terminal, "row of Sheet");
    terminal_keys(terminal, "s Down Enter");
    terminal_wait_for(terminal, "row of Returns");
    terminal_quit(terminal);
}

TEST(details_show_metadata_and_tags_and_a_link_works) {
    Shelf shelf = shelf_new(use_minio());
    g_autoptr(Pairs) headers = pairs_of("content-type", "text/csv", "x-amz-meta-owner", "ann",
                                        "x-amz-tagging", "team=billing", NULL);
    shelf_put_with(shelf, "a b.csv", "linked", headers);
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "details");
    browser_wait_selected(terminal, "a b.csv");
    terminal_keys(terminal, "i");
    terminal_wait_for(terminal, "text/csv");
    terminal_wait_match(terminal, "owner +ann");
    terminal_wait_match(terminal, "team +billing");
    terminal_keys(terminal, "L Ctrl-U 8 d Enter");
    terminal_wait_match(terminal, "✗ .*7d");
    terminal_keys(terminal, "Ctrl-U 2 h Enter");
    terminal_wait_for(terminal, "It works for 2h");
    const char *clipboard = strstr(terminal_output(terminal), "\033]52;c;") + strlen("\033]52;c;");
    gsize length = 0;
    char *link = g_strndup(clipboard, strcspn(clipboard, "\a\033"));
    g_base64_decode_inplace(link, &length)[length] = '\0';
    const char *script = "import sys, urllib.request as r\n"
                         "print(r.build_opener(r.ProxyHandler({})).open(sys.argv[1]).read())";
    Outcome fetched =
        run_program(ARGUMENTS(fetched_program("python"), "-c", script, keep_text(link)), NULL);
    assert_contains(fetched.out, "linked");
    terminal_quit(terminal);
}

TEST(an_archived_object_says_so_and_can_be_restored) {
    Shelf shelf = shelf_new(use_moto());
    g_autoptr(Pairs) headers = pairs_of("x-amz-storage-class", "GLACIER", NULL);
    shelf_put_with(shelf, "cold.txt", "thawed", headers);
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "archive");
    terminal_wait_match(terminal, "cold.txt +archived");
    terminal_keys(terminal, "Enter");
    terminal_wait_for(terminal, "A asks for a readable copy");
    terminal_keys(terminal, "A Enter");
    terminal_wait_for(terminal, "S3 is restoring it");
    terminal_keys(terminal, "Ctrl-R");
    terminal_wait_for(terminal, "thawed");
    terminal_quit(terminal);
}

TEST(versions_are_previewed_downloaded_restored_and_undeleted) {
    Shelf shelf = shelf_new(use_minio());
    shelf_keep_versions(shelf);
    shelf_put(shelf, "plan.txt", "first draft");
    shelf_put(shelf, "plan.txt", "second draft, longer");
    shelf_put(shelf, "plan.txt.bak", "another key");
    Terminal *terminal = browser_start(shelf_url(shelf, ""), "versions");
    browser_wait_selected(terminal, "plan.txt");
    terminal_keys(terminal, "v");
    terminal_wait_for(terminal, "2 versions");
    terminal_keys(terminal, "Down Enter");
    terminal_wait_for(terminal, "first draft");
    terminal_keys(terminal, "Esc c Enter");
    terminal_wait_for(terminal, "Copied 1 file");
    assert_string_equal(file_content(scratch_path("versions/plan.txt")), "first draft");
    terminal_keys(terminal, "r y");
    terminal_wait_for(terminal, "3 versions");
    assert_string_equal(shelf_get(shelf, "plan.txt"), "first draft");

    terminal_keys(terminal, "Esc D y");
    browser_wait_selected(terminal, "plan.txt.bak");
    terminal_keys(terminal, "V");
    terminal_wait_match(terminal, "▸ plan.txt +deleted");
    terminal_keys(terminal, "u");
    terminal_wait_for(terminal, "Undeleted plan.txt");
    assert_string_equal(shelf_get(shelf, "plan.txt"), "first draft");
    terminal_keys(terminal, "Esc");
    terminal_wait_match(terminal, "^│. plan.txt +11 B");
    terminal_quit(terminal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_text_has_its_preview),
        cmocka_unit_test(a_zipped_csv_is_a_table_that_scrolls_sideways),
        cmocka_unit_test(a_workbook_shows_the_chosen_sheet),
        cmocka_unit_test(details_show_metadata_and_tags_and_a_link_works),
        cmocka_unit_test(an_archived_object_says_so_and_can_be_restored),
        cmocka_unit_test(versions_are_previewed_downloaded_restored_and_undeleted),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
