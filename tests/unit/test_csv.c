#include "../support/record_files.h"

#define csv(text, ...) records_in(BYTES(text), (ReadOptions){.format = READ_CSV, __VA_ARGS__})
#define assert_csv(text, wanted) assert_string_equal(csv(text, ), wanted)

TEST(cells_stay_text_and_rows_know_their_line) {
    assert_csv("id,note\n007,\"a \"\"b\"\"\nc\"\n\n19.90, x\\ \n",
               "2 {'id':'007','note':'a \\'b\\'\\nc'}\n5 {'id':'19.90','note':' x\\\\ '}");
    assert_string_equal(csv("1,2\n3\n", .no_header = true), "1 ['1','2']\n2 ['3']");
    assert_csv("", "");
    assert_csv("id,name\n", "");
}

TEST(a_byte_order_mark_is_no_part_of_the_first_name) {
    assert_csv("\xef\xbb\xbf\"id\";name\n7;Ann", "2 {'id':'7','name':'Ann'}");
    assert_csv("\xff\xfe"
               "a\0\t\0b\0\n\0\xe9\0\t\0"
               "2\0",
               "2 {'a':'é','b':'2'}");
}

TEST(ways_of_saving_give_the_same_rows) {
    static const char *const files[] = {
        "id,name\r\n7,Zoë\r\n",      "id,name\r7,Zoë\r",
        "id\tname\n7\tZoë",          "id|name\n7|Zoë\n",
        "id name\n7 Zoë\n",          "id^name\n7^Zoë\n",
        "id, name\n7, Zoë\n",        "\"id\", \"name\"\n\"7\" , \"Zoë\"\n",
        "id,name,,\n7,Zoë,,\n,,,\n", "id,name\n7,Zoë,\n \n",
        ",id,name\n,7,Zoë\n",        "id,name\n7,Zoë\nid,name\n",
        "id,name\n7,Zoë\n\x1a",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        assert_string_equal(records_in(text_bytes(files[i]), (ReadOptions){0}),
                            "2 {'id':'7','name':'Zoë'}");
    }
    assert_csv("sep=;\r\na,x;b\n1,2;3\n", "3 {'a,x':'1,2','b':'3'}");
    assert_string_equal(csv("a||b\n1|2||\"3\"\n", .delimiter = "||"), "2 {'a':'1|2','b':'3'}");
    assert_string_equal(csv("a§b\n1°§2\n", .delimiter = "§"), "2 {'a':'1°','b':'2'}");
}

TEST(titles_above_the_header_are_passed_over) {
    assert_csv("Orders\nid;name\n7;Ann\n", "3 {'id':'7','name':'Ann'}");
    assert_csv("Orders,,\n,,\nname,city,land\nAnn,Rome,IT\n",
               "4 {'name':'Ann','city':'Rome','land':'IT'}");
    assert_csv("Orders, March\n\nid;name\n7;Ann\n", "4 {'id':'7','name':'Ann'}");
    assert_csv("Account:,123\nFrom:,May\n\nid,name,sum\n7,Ann,1\n",
               "5 {'id':'7','name':'Ann','sum':'1'}");
    assert_csv("Growth\nland,2023,2024\nIT,1,2\n", "3 {'land':'IT','2023':'1','2024':'2'}");
}

TEST(a_real_header_is_never_taken_for_a_title) {
    assert_csv(",value\nx,y\nz,w\n",
               "2 {'column_1':'x','value':'y'}\n3 {'column_1':'z','value':'w'}");
    assert_csv("id,\n1,x\n2,y\n", "2 {'id':'1','column_2':'x'}\n3 {'id':'2','column_2':'y'}");
    assert_contains(csv("a,b\nx,y,z\nu,v,w\n", ), "2! the row has 3 cells");
    assert_contains(csv("amount\n1,5\n2,5\n", ), "2! the row has 2 cells");
    assert_contains(csv("name\nSmith, Ann\nDoe, Bob\n", ), "2! the row has 2 cells");
}

TEST(repeated_and_empty_names_keep_their_cells) {
    assert_csv("a,a,,a_2,a\n1,2,3,4,5\n",
               "2 {'a':'1','a_3':'2','column_3':'3','a_2':'4','a_4':'5'}");
}

TEST(the_delimiter_is_told_from_what_cells_hold) {
    assert_csv("name;price, net\nx;1,5\n", "2 {'name':'x','price, net':'1,5'}");
    assert_csv("id,tags\n1,a;b;c\n2,d;e;f\n",
               "2 {'id':'1','tags':'a;b;c'}\n3 {'id':'2','tags':'d;e;f'}");
    assert_csv("note\nplain\na, b\nat 10:30\n",
               "2 {'note':'plain'}\n3 {'note':'a, b'}\n4 {'note':'at 10:30'}");
    assert_string_equal(csv("1,5;2,5\n3,5;4,5\n", .no_header = true),
                        "1 ['1,5','2,5']\n2 ['3,5','4,5']");
}

TEST(an_ambiguous_delimiter_is_not_guessed) {
    assert_csv("a;b,c\nd;e,f\n",
               "error: line 1: both semicolon and comma could separate the cells; set `delimiter`");
    assert_contains(csv("full name\nAnn Lee\n", ), "set `delimiter` to space");
    assert_string_equal(csv("full name\nAnn Lee\n", .delimiter = "comma"),
                        "2 {'full name':'Ann Lee'}");
}

TEST(a_document_does_not_pass_for_an_empty_table) {
    assert_csv("[{\"a\":1,\"b\":2}]", "error: this is JSON, not CSV; check `format`");
    assert_contains(csv("<?xml version='1.0'?><a/>", ), "this is XML");
}

TEST(a_bad_row_costs_only_itself) {
    assert_csv(
        "a,b\n1\n2,\"open\n3,\"x\"\n4,5,6\n7,\"8\n",
        "2! the row has 1 cell, but the header on line 1 has 2; set `pad` if only empty last "
        "cells are left out <1>\n"
        "3! a quoted cell is not closed, or text follows its quote <2,'open>\n"
        "4 {'a':'3','b':'x'}\n"
        "5! the row has 3 cells, but the header on line 1 has 2 <4,5,6>\n"
        "6! a quote is never closed <7,'8>");
    assert_csv("a,b\n5\" nail,2\n", "2 {'a':'5\\' nail','b':'2'}");
}

TEST(another_charset_needs_the_encoding_field) {
    assert_contains(csv("a,b\n1,K\xf6ln\n", ), "2! it is not UTF-8 text; set `encoding`");
    assert_contains(csv("a,\xf6\n1,2\n", ), "error: line 1: it is not UTF-8");
    assert_contains(csv("a,b\n1,x\0\n", ), "2! it holds a NUL byte");
    assert_string_equal(csv("a,b\n\x80,K\xf6ln\n", .encoding = "windows-1252"),
                        "2 {'a':'€','b':'Köln'}");
    assert_contains(csv("a,b\n1,2\n\x81,3\n", .encoding = "windows-1252"),
                    "line 3 is not windows-1252 text; set `encoding`");
}

TEST(rows_past_the_limits_are_refused) {
    const char *commas = keep_text(g_strnfill(20000, ','));
    assert_contains(
        records_in(text_bytes(format_text("a,b\n1,2\n%sx\n", commas)), (ReadOptions){0}),
        "3! it has more than the limit of 16,384 cells");
    GBytes *endless = text_bytes(keep_text(g_strnfill(RECORD_SIZE_LIMIT + 1, 'x')));
    assert_contains(records_in(join_bytes(BYTES("a,b\n1,\""), endless), (ReadOptions){0}),
                    "error: line 2: the record is larger than the limit of 16 MiB");
}

/* records_in() compares whole and piecemeal reading; the padding puts the noise past the sample. */
TEST(noise_reads_alike_wherever_a_buffer_ends) {
    static const char *const pieces[] = {",", "\"", "\"\"", "\n", "\r", "a", "é", " ", "\\", "||"};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 6; round++) {
        g_autoptr(GString) text = g_string_new(keep_text(g_strnfill(65000, 'x')));
        for (int i = 0; i < 8000; i++) {
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        ReadOptions options = {.no_header = true, .delimiter = round % 2 ? "||" : ","};
        assert_lacks(records_in(text_bytes(text->str), options), "error: ");
    }
}

TEST(a_title_as_wide_as_the_table_is_told_or_asked_about) {
    assert_csv("Orders, January\n\nid,name\n7,Ann\n", "4 {'id':'7','name':'Ann'}");
    assert_csv("Exported,31.01.2024\n\nid,name\n7,Ann\n", "4 {'id':'7','name':'Ann'}");
    assert_csv("Report,,,May\nid,a,b,c\n7,x,y,z\n", "3 {'id':'7','a':'x','b':'y','c':'z'}");
    assert_csv("Customer,Acme\n\nid,sum\n7,1\n", "4 {'id':'7','sum':'1'}");
    const char *doubtful = "name,sum\n\nAnn,none\nBob,1\n";
    assert_contains(records_in(text_bytes(doubtful), (ReadOptions){0}),
                    "line 1: this could be the header, or a title above one on line 3");
    assert_string_equal(records_in(text_bytes(doubtful), (ReadOptions){.header_line = 1}),
                        "3 {'name':'Ann','sum':'none'}\n4 {'name':'Bob','sum':'1'}");
    assert_string_equal(csv("Cities\n\nname\nRome\n", .header_line = 3), "4 {'name':'Rome'}");
    assert_csv("name,sum\nAnn,none\nBob,1\n",
               "2 {'name':'Ann','sum':'none'}\n3 {'name':'Bob','sum':'1'}");
    assert_contains(csv("name,city\nAnn,Rome,x\nBob,Oslo,y\nCy,Bern,3\n", ), "2! the row has 3");
}

TEST(joined_exports_and_short_rows_are_read) {
    assert_csv("\uFEFF\"a\",b\n1,2\n\uFEFF\"a\",b\n3,4\n",
               "2 {'a':'1','b':'2'}\n4 {'a':'3','b':'4'}");
    assert_string_equal(csv("a,b\n1\n", .pad = true), "2 {'a':'1','b':''}");
    assert_contains(csv("a,b\n1,2\n1,2,3\n", .pad = true), "3! the row has 3 cells");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_stay_text_and_rows_know_their_line),
        cmocka_unit_test(a_byte_order_mark_is_no_part_of_the_first_name),
        cmocka_unit_test(ways_of_saving_give_the_same_rows),
        cmocka_unit_test(titles_above_the_header_are_passed_over),
        cmocka_unit_test(a_real_header_is_never_taken_for_a_title),
        cmocka_unit_test(repeated_and_empty_names_keep_their_cells),
        cmocka_unit_test(the_delimiter_is_told_from_what_cells_hold),
        cmocka_unit_test(an_ambiguous_delimiter_is_not_guessed),
        cmocka_unit_test(a_document_does_not_pass_for_an_empty_table),
        cmocka_unit_test(a_bad_row_costs_only_itself),
        cmocka_unit_test(another_charset_needs_the_encoding_field),
        cmocka_unit_test(rows_past_the_limits_are_refused),
        cmocka_unit_test(noise_reads_alike_wherever_a_buffer_ends),
        cmocka_unit_test(a_title_as_wide_as_the_table_is_told_or_asked_about),
        cmocka_unit_test(joined_exports_and_short_rows_are_read),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
