#include "../support/record_files.h"
#include "../support/servers.h"

#include "penstock/service/preview.h"

static Preview *look_at(const char *name, GBytes *content, PreviewOptions options) {
    Preview *preview = NULL;
    MUST(preview = preview_file(scratch_bytes(name, content), &options, NULL, &must));
    return preview;
}

/* The summary, the decode step and the note. */
static const char *describe(Preview *taken) {
    g_autoptr(Preview) preview = taken;
    g_autoptr(Json) step = preview_decode_step(preview);
    json_remove(step, "type");
    return format_text("%s %s %s", keep_text(preview_summary(preview)),
                       keep_text(g_strdelimit(json_print(step), "\"", '\'')),
                       preview->note ? preview->note : "");
}

#define seen(name, content) describe(look_at(name, content, (PreviewOptions){0}))

/* Random enough to stay large when it is packed. */
static GBytes *many_rows(int count) {
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    GString *text = g_string_new("id;token\n");
    for (int i = 0; i < count; i++) {
        g_string_append_printf(text, "%d;%x%x\n", i, g_rand_int(random), g_rand_int(random));
    }
    return keep_bytes(g_string_free_to_bytes(text));
}

TEST(a_zipped_csv_is_a_table) {
    GBytes *file = zipped("x", BYTES("Orders\nid;;name\n007;;Ann\n8;x;Bob\n9\n"), NULL);
    Preview *preview = look_at("feed.csv.zip", file, (PreviewOptions){0});
    assert_string_equal(preview->columns->pdata[2], "name");
    const PreviewRow *first = preview->rows->pdata[0];
    const PreviewRow *bad = preview->rows->pdata[2];
    assert_string_equal(keep_text(g_strjoinv("|", first->cells)), "007||Ann");
    assert_int_equal(first->line, 3);
    assert_contains(bad->problem, "line 5: the row has 1 cell");
    assert_string_equal(describe(preview),
                        "CSV, semicolon, zip, 3 rows {'format':'csv','delimiter':'semicolon'} ");
}

TEST(a_zipped_file_is_judged_by_its_own_name) {
    GBytes *ragged = BYTES("id;name\n1;Ann\n2\n3;Bob\n");
    assert_contains(seen("feed.zip", zipped("feed.csv", ragged, NULL)), "CSV, semicolon, zip");
}

TEST(the_kind_is_told_from_the_content) {
    assert_contains(seen("a", BYTES("a\tb\n1\t2\n")), "CSV, tab, 1 row");
    assert_contains(seen("a", BYTES("Dear all,\nwell, yes, no.\nBye\n")),
                    "Text, 29 B {'format':'lines'}");
    assert_contains(seen("a", BYTES("[INFO] up\n")), "Text");
    assert_contains(seen("a", BYTES("{\"n\":{\"a\":1},\"my rows\":[{}]}")),
                    "'records':'$['my rows']'");
    assert_contains(seen("a", gzipped(BYTES("{\"a\":[{}]}\n{}\n"))),
                    "JSON, gzip, 14 B {'format':'json'}");
    assert_contains(seen("a", BYTES("<all><o><i/><i/></o>\n<o/></all>")),
                    "{'format':'xml','records':'o'}");
    assert_string_equal(seen("a", BYTES("\x89PNG\0\0")), "Binary, 6 B null ");
    assert_contains(seen("a", text_bytes("")), "Text, 0 B");
    g_autoptr(Preview) json = look_at("a", BYTES("{\"a\":1.10}"), (PreviewOptions){0});
    assert_string_equal(json->text, "{\n  \"a\": 1.10\n}");
}

TEST(a_problem_is_a_note) {
    GBytes *latin = BYTES("a;b\n1;K\xf6ln\n");
    assert_contains(seen("a.csv", latin), "choose its encoding");
    assert_contains(describe(look_at("a.csv", latin, (PreviewOptions){.encoding = "latin1"})),
                    "'encoding':'latin1'} ");
    assert_contains(seen("a", BYTES("\xff\xfe"
                                    "a\0b\0")),
                    "Text, UTF-16");
    assert_contains(seen("a", zipped("a", latin, "b", latin, NULL)), "holds 2 files");
    assert_contains(seen("a", BYTES("\xd0\xcf\x11\xe0")), "old .xls");
    assert_contains(seen("a", keep_bytes(g_bytes_new_from_bytes(gzipped(many_rows(99)), 0, 500))),
                    "cut off");
    assert_contains(seen("a.csv", BYTES("a;b,c\nd;e,f\n")), "set `delimiter`");
}

TEST(a_workbook_shows_one_sheet_and_names_the_rest) {
    const char *path = scratch_path("book.xlsx");
    const char *script = "import openpyxl, sys\n"
                         "book = openpyxl.Workbook()\n"
                         "for name in 'Jan', 'Feb':\n"
                         "    sheet = book.create_sheet(name)\n"
                         "    sheet.append(['month'])\n"
                         "    sheet.append([name])\n"
                         "book.save(sys.argv[1])\n";
    expect_status(0, run_program(ARGUMENTS(fetched_program("python"), "-c", script, path), NULL));
    assert_string_equal(seen("b", file_bytes(path)),
                        "Excel, 1 row {'format':'excel','sheet':'Jan'} ");
    g_autoptr(Preview) second = look_at("b", file_bytes(path), (PreviewOptions){.sheet = "Feb"});
    assert_int_equal(second->sheets->len, 3);
    assert_string_equal(((PreviewRow *)second->rows->pdata[0])->cells[0], "Feb");
}

static const char *seen_in_bucket(const Server *server, const char *key, GBytes *content) {
    S3Object object = {.bucket = "previews", .key = key};
    MUST(keep_text(s3_put(server->client, &object, content, NULL, NULL, &must)));
    g_autoptr(Session) session = NULL;
    MUST(session = session_open_named("environment", NULL, &must));
    Preview *preview = NULL;
    MUST(preview = preview_object(session, &object, NULL, NULL, &must));
    assert_int_equal(preview->size, g_bytes_get_size(content));
    return describe(preview);
}

TEST(large_objects_show_their_start_and_say_so) {
    const Server *server = use_minio();
    MUST(s3_create_bucket(server->client, "previews", NULL, &must));
    GBytes *rows = many_rows(80000);
    const char *rest = "first 1,000 rows {'format':'csv','delimiter':'semicolon'} ";
    assert_string_equal(seen_in_bucket(server, "plain", rows),
                        format_text("CSV, semicolon, %s", rest));
    assert_string_equal(seen_in_bucket(server, "gz", gzipped(rows)),
                        format_text("CSV, semicolon, gzip, %s", rest));
    assert_string_equal(seen_in_bucket(server, "zip", zipped("a", rows, NULL)),
                        format_text("CSV, semicolon, zip, %s", rest));
    assert_contains(seen_in_bucket(server, "empty", text_bytes("")), "Text, 0 B");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zipped_csv_is_a_table),
        cmocka_unit_test(a_zipped_file_is_judged_by_its_own_name),
        cmocka_unit_test(the_kind_is_told_from_the_content),
        cmocka_unit_test(a_problem_is_a_note),
        cmocka_unit_test(a_workbook_shows_one_sheet_and_names_the_rest),
        cmocka_unit_test(large_objects_show_their_start_and_say_so),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
