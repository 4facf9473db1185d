/* Files that other programs wrote, and another program's reading of ours. */
#include "../support/record_files.h"
#include "../support/servers.h"

#include <glob.h>

#define CELLS_SCRIPT "tests/integration/workbook_cells.py"

static Json *read_file(const char *path, ReadOptions options) {
    g_autoptr(Reader) reader = reader_new_bytes(file_bytes(path));
    Json *records = NULL;
    MUST(records = records_read_all(reader, &options, NULL, &must));
    return records;
}

TEST(csv_spectrum_gives_its_expected_records) {
    const char *folder = public_data("csv-spectrum");
    glob_t files;
    assert_int_equal(glob(format_text("%s/csvs/*.csv", folder), 0, NULL, &files), 0);
    int passed = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *name = strrchr(files.gl_pathv[i], '/') + 1;
        g_autoptr(Json) records = read_file(files.gl_pathv[i], (ReadOptions){0});
        g_autoptr(Json) wanted = json_parse_bytes(
            file_bytes(format_text("%s/json/%.*s.json", folder, (int)strlen(name) - 4, name)),
            NULL);
        /* That one's expected file holds another phone number than its CSV. */
        assert_true(json_equal(records, wanted) != g_str_equal(name, "location_coordinates.csv"));
        passed += json_equal(records, wanted);
    }
    assert_int_equal(passed, 11);
    globfree(&files);
}

static bool same_cell(const Json *ours, const Json *theirs) {
    const char *text = json_string(ours);
    if (theirs == NULL) {
        return text && *keep_text(g_strstrip(g_strdup(text))) == '\0';
    }
    if (json_number(ours) && json_number(theirs)) {
        return g_ascii_strtod(json_number(ours), NULL) == g_ascii_strtod(json_number(theirs), NULL);
    }
    /* openpyxl gives every date a time, counts microseconds, and has no 29 February 1900. */
    return json_equal(ours, theirs) ||
           (text && (text_equal(format_text("%sT00:00:00", text), json_string(theirs)) ||
                     text_equal(format_text("%s000", text), json_string(theirs)) ||
                     g_str_has_prefix(text, "1900-02-29T")));
}

static void compare_workbook(const char *path, const char *expected) {
    g_autoptr(Json) ours = read_file(path, (ReadOptions){READ_EXCEL, .no_header = true});
    g_autoptr(Json) theirs = json_parse(expected, -1, NULL);
    /* openpyxl finds no sheet in strict Open XML. */
    if (g_str_has_suffix(path, "/strict_iso_paths.xlsx")) {
        assert_string_equal(json_string(json_at(json_at(ours, 1), 0)), "150-031260-001_B");
        return;
    }
    const Json *their_row = json_first(theirs);
    JSON_FOR_EACH (row, ours) {
        const Json *their_cell = json_first(their_row);
        JSON_FOR_EACH (cell, row) {
            if (!same_cell(cell, their_cell)) {
                fail_msg("%s: %s, but openpyxl reads %s", path, json_print(row),
                         json_print(their_row));
            }
            their_cell = their_cell ? json_next(their_cell) : NULL;
        }
        assert_null(their_cell);
        their_row = json_next(their_row);
    }
    assert_null(their_row);
    json_free(read_file(path, (ReadOptions){.format = READ_EXCEL}));
}

TEST(public_workbooks_read_as_openpyxl_reads_them) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, fetched_program("python"), CELLS_SCRIPT, "values", NULL);
    glob_t files;
    glob(format_text("{%s,%s}/*.xlsx", public_data("xlsx-calamine"), public_data("xlsx-readxl")),
         GLOB_BRACE, NULL, &files);
    g_strv_builder_addv(words, (const char **)files.gl_pathv);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_auto(GStrv) expected =
        g_strsplit(expect_status(0, run_program((const char **)command, NULL)).out, "\n", -1);
    assert_int_equal(files.gl_pathc, 26);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        compare_workbook(files.gl_pathv[i], expected[i]);
    }
    globfree(&files);
}

TEST(openpyxl_opens_our_workbooks) {
    const char *input = scratch_file(
        "in.json", json_text("[{'id':12345678901234567890,'f':'=1+1','t':'<r>x</r>','n':-19.90},"
                             "{'id':'007','ok':true,'t':'Zoë'}]"));
    const char *output = scratch_path("out.xlsx");
    assert_true(drain_flow("{'version':1,'name':'t','source':{'type':'file.read','path':'%s'},"
                           "'steps':[{'type':'decode','format':'json'},"
                           "{'type':'encode','format':'excel'},{'type':'file.write','path':'%s'}]}",
                           input, output)
                    .clean);
    Outcome opened =
        run_program(ARGUMENTS(fetched_program("python"), CELLS_SCRIPT, "cells", output), NULL);
    assert_string_equal(expect_status(0, opened).out,
                        json_text("[['id', 'f', 't', 'n', 'ok'], "
                                  "['12345678901234567890', '=1+1', '<r>x</r>', -19.9], "
                                  "['007', '', 'Zo\\u00eb', '', true]]\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_spectrum_gives_its_expected_records),
        cmocka_unit_test(public_workbooks_read_as_openpyxl_reads_them),
        cmocka_unit_test(openpyxl_opens_our_workbooks),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
