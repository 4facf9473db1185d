#include "../support/record_files.h"

#define CSV BYTES("id,name\n7,Ann\n")
#define ROW "2 {'id':'7','name':'Ann'}"

static const char *unpacked(GBytes *file) {
    return records_in(file, (ReadOptions){0});
}

TEST(compression_is_known_by_content) {
    assert_string_equal(unpacked(gzipped(CSV)), ROW);
    assert_string_equal(unpacked(deflated(CSV, G_ZLIB_COMPRESSOR_FORMAT_ZLIB)), ROW);
    assert_string_equal(unpacked(zipped("Bücher.bin", CSV, NULL)), ROW);
    assert_string_equal(unpacked(zipped("a.gz", gzipped(CSV), NULL)), ROW);
    assert_string_equal(unpacked(zipped("a.csv", CSV, "__MACOSX/._a.csv", CSV, NULL)), ROW);
}

TEST(text_that_starts_like_zlib_is_text) {
    assert_string_equal(unpacked(BYTES("x^2,y\n1,2\n")), "2 {'x^2':'1','y':'2'}");
    assert_string_equal(unpacked(BYTES("80,y\n1,2\n")), "2 {'80':'1','y':'2'}");
}

TEST(gzip_is_read_to_its_very_end) {
    GBytes *two = join_bytes(gzipped(CSV), gzipped(BYTES("8,Bob\n")));
    assert_string_equal(unpacked(two), ROW "\n3 {'id':'8','name':'Bob'}");
    assert_string_equal(unpacked(join_bytes(gzipped(CSV), BYTES("\0\0\0\n"))), ROW);
    for (size_t extra = 1; extra < 12; extra++) {
        GBytes *junk = text_bytes(keep_text(g_strnfill(extra, 'x')));
        assert_contains(unpacked(join_bytes(gzipped(CSV), junk)), "other data follows");
    }
}

TEST(a_file_cut_anywhere_is_an_error) {
    GBytes *files[] = {gzipped(CSV), deflated(CSV, G_ZLIB_COMPRESSOR_FORMAT_ZLIB),
                       zipped("a.csv", CSV, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        for (size_t size = 4; size < g_bytes_get_size(files[i]); size++) {
            assert_contains(unpacked(keep_bytes(g_bytes_new_from_bytes(files[i], 0, size))),
                            "cut off");
        }
    }
}

TEST(a_changed_byte_never_gives_other_rows) {
    GBytes *files[] = {gzipped(CSV), deflated(CSV, G_ZLIB_COMPRESSOR_FORMAT_ZLIB),
                       zipped("a.csv", CSV, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        size_t size = g_bytes_get_size(files[i]);
        for (size_t at = 4; at < size; at++) {
            char *copy = g_memdup2(g_bytes_get_data(files[i], NULL), size);
            copy[at] ^= 0x10;
            const char *result = unpacked(keep_bytes(g_bytes_new_take(copy, size)));
            if (!strstr(result, "error: ") && !text_equal(result, ROW)) {
                fail_msg("file %zu, changed at %zu of %zu, gives: %s", i, at, size, result);
            }
        }
    }
}

TEST(an_archive_must_hold_one_file) {
    assert_contains(unpacked(zipped("a.csv", CSV, "b.csv", CSV, NULL)), "2 files (a.csv, b.csv)");
    assert_contains(unpacked(zipped("in/a.csv", CSV, NULL)), "holds a folder (in/)");
}

TEST(other_kinds_of_file_are_named) {
    GBytes *old = BYTES("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1");
    assert_contains(records_in(old, (ReadOptions){.format = READ_EXCEL}), "old .xls workbook");
    assert_contains(records_in(CSV, (ReadOptions){.format = READ_EXCEL}), "not an .xlsx");
    assert_contains(unpacked(BYTES("\x28\xb5\x2f\xfd....")), "zstd");
    assert_contains(unpacked(gzipped(gzipped(gzipped(gzipped(CSV))))), "limit of 3 times");
}

static bool ignore_record(G_GNUC_UNUSED const Record *record, G_GNUC_UNUSED void *data,
                          G_GNUC_UNUSED GError **error) {
    return true;
}

TEST(a_decompression_bomb_is_refused) {
    GBytes *members = gzipped(text_bytes(format_text("%s\n", keep_text(g_strnfill(1 << 20, ' ')))));
    for (int i = 0; i < 12; i++) {
        members = join_bytes(members, members);
    }
    g_autoptr(Reader) reader = reader_new_bytes(gzipped(members));
    GError *error = NULL;
    assert_false(records_read(reader, &(ReadOptions){.format = READ_LINES}, ignore_record, NULL,
                              NULL, &error));
    assert_error(&error, ERROR_INVALID, "unpacks to more than the limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compression_is_known_by_content),
        cmocka_unit_test(text_that_starts_like_zlib_is_text),
        cmocka_unit_test(gzip_is_read_to_its_very_end),
        cmocka_unit_test(a_file_cut_anywhere_is_an_error),
        cmocka_unit_test(a_changed_byte_never_gives_other_rows),
        cmocka_unit_test(an_archive_must_hold_one_file),
        cmocka_unit_test(other_kinds_of_file_are_named),
        cmocka_unit_test(a_decompression_bomb_is_refused),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
