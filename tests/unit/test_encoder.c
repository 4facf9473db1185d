#include "../support/record_files.h"

#include "penstock/codec/encoder.h"

static const char *last_name;

static GBytes *encode_all(const Json *records, const WriteOptions *options) {
    g_autoptr(Encoder) encoder = encoder_new(options);
    JSON_FOR_EACH (record, records) {
        MUST(encoder_add(encoder, record, &must));
    }
    g_autoptr(EncodedFile) file = NULL;
    MUST(file = encoder_finish(encoder, "in.v2.CSV.gz", NULL, &must));
    last_name = format_text("%s %s", file->name, file->content_type);
    g_autoptr(Reader) reader = spool_reader(file->content);
    return keep_bytes(reader_read_all(reader, G_MAXINT, NULL, NULL));
}

static GBytes *encode(const char *records, WriteOptions options) {
    g_autoptr(Json) parsed = NULL;
    MUST(parsed = json_parse(json_text("%s", records), -1, &must));
    return encode_all(parsed, &options);
}

#define encoded(records, ...)                                                                      \
    ((const char *)g_bytes_get_data(encode(records, (WriteOptions){__VA_ARGS__}), NULL))

TEST(the_header_covers_every_record) {
    assert_string_equal(
        encoded("[{'a':1.10,'b':null},{'c':{'x':true},'a':'p;q'}]", .format = WRITE_CSV),
        "a,b,c\n1.10,,\n\"p;q\",,\"{\"\"x\"\":true}\"\n");
    assert_string_equal(last_name, "in.v2.csv text/csv");
    assert_string_equal(encoded("[{'a':1,'b':2}]", .no_header = true, .delimiter = "tab"),
                        "1\t2\n");
    assert_string_equal(encoded("[[1,2],[3]]", .format = WRITE_CSV), "1,2\n3,\n");
}

TEST(formulas_stay_text_and_signed_numbers_stay_numbers) {
    assert_string_equal(
        encoded("[{'=a':'=1+1','b':'@x','c':'-2+3','d':'+A1','e':'-1.5e3','f':-7,'g':'-'}]",
                .format = WRITE_CSV),
        "'=a,b,c,d,e,f,g\n'=1+1,'@x,'-2+3,'+A1,-1.5e3,-7,-\n");
}

TEST(json_has_three_layouts) {
    const char *records = "[{'a':1},2]";
    assert_string_equal(encoded(records, WRITE_JSON, .pretty = true),
                        "[\n  {\n    \"a\": 1\n  },\n  2\n]\n");
    assert_string_equal(encoded(records, WRITE_JSON, .layout = LAYOUT_KEYED, .key = "k"),
                        "{\"k\":[{\"a\":1},2]}\n");
    assert_string_equal(
        encoded("[1]", WRITE_JSON, .layout = LAYOUT_KEYED, .key = "k", .pretty = true),
        "{\n  \"k\": [\n    1\n  ]\n}\n");
    assert_string_equal(encoded("[{'a':1}]", WRITE_JSON, .layout = LAYOUT_PER_RECORD),
                        "{\"a\":1}\n");
    assert_string_equal(encoded(records, WRITE_JSON_LINES, .pretty = true), "{\"a\":1}\n2\n");
    encode(records, (WriteOptions){WRITE_JSON, .compression = COMPRESS_GZIP});
    assert_string_equal(last_name, "in.v2.json.gz application/gzip");
}

TEST(a_workbook_keeps_every_digit) {
    GBytes *file = encode("[{'id':9007199254740993,'sum':-19.90,'n':1234567890123,'ok':true}]",
                          (WriteOptions){.format = WRITE_EXCEL});
    assert_string_equal(
        records_in(file, (ReadOptions){.format = READ_EXCEL}),
        "Sheet 1:2 {'id':'9007199254740993','sum':-19.90,'n':1234567890123,'ok':true}");
}

TEST(a_record_that_does_not_fit_leaves_no_trace) {
    g_autoptr(Encoder) encoder = encoder_new(&(WriteOptions){.format = WRITE_EXCEL});
    g_autoptr(Json) records = json_parse(
        json_text("[{'x':1,'x':2},[{}],{'long':'%s'},{'a':1}]", keep_text(g_strnfill(32768, 'x'))),
        -1, NULL);
    static const char *const reasons[] = {"two members named x", "list of records", "32767"};
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        GError *error = NULL;
        assert_false(encoder_add(encoder, json_at(records, i), &error));
        assert_error(&error, ERROR_INVALID, reasons[i]);
    }
    MUST(encoder_add(encoder, json_at(records, 3), &must));
    g_autoptr(EncodedFile) file = encoder_finish(encoder, "x", NULL, NULL);
    g_autoptr(Reader) reader = spool_reader(file->content);
    assert_string_equal(records_in(keep_bytes(reader_read_all(reader, G_MAXINT, NULL, NULL)),
                                   (ReadOptions){.format = READ_EXCEL}),
                        "Sheet 1:2 {'a':1}");
}

static Json *random_table(GRand *random, int rows) {
    static const char *const pieces[] = {"a",   "007",  " ",  ",",    ";",     "\t", "\"",
                                         "\n",  "\r\n", "\\", "é",    "日本",  "😀",  "_x000D_",
                                         "<r>", "</r>", "&",  "\x02", "\uffff"};
    Json *table = json_new_array();
    int columns = g_rand_int_range(random, 1, 6);
    for (int row = 0; row < rows; row++) {
        Json *record = json_append(table, json_new_object());
        for (int column = 0; column < columns; column++) {
            g_autoptr(GString) text = g_string_new(NULL);
            for (int count = g_rand_int_range(random, 0, 5); count > 0; count--) {
                g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
            }
            /* A row of nothing but spaces would be an empty one. */
            g_string_append(text, column == 0 ? "1" : "");
            json_add_string(record, (const char[]){(char)('k' + column), '\0'}, text->str);
        }
    }
    return table;
}

TEST(every_format_survives_a_round_trip) {
    static const char *const delimiters[] = {NULL, "semicolon", "tab", "pipe"};
    static const ReadFormat readers[] = {READ_CSV, READ_EXCEL, READ_JSON, READ_JSON};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 192; round++) {
        /* The first of each format outgrow the spools' memory. */
        g_autoptr(Json) table = random_table(random, round < 4 ? 20000 : round % 7 + 1);
        WriteOptions options = {(WriteFormat)(round % 4),
                                .delimiter = delimiters[round / 4 % 4],
                                .layout = round / 4 % 2 ? LAYOUT_KEYED : LAYOUT_ARRAY,
                                .key = "k",
                                .pretty = round / 8 % 2,
                                .compression = (round + 1) % 3};
        GBytes *file = encode_all(table, &options);
        bool keyed = options.format == WRITE_JSON && options.layout == LAYOUT_KEYED;
        ReadOptions reading = {readers[options.format], .records = keyed ? "k" : NULL};
        g_autoptr(Reader) reader = reader_new_bytes(file);
        g_autoptr(Json) back = NULL;
        MUST(back = records_read_all(reader, &reading, NULL, &must));
        assert_string_equal(keep_text(json_print(back)), keep_text(json_print(table)));
    }
}

TEST(the_same_records_give_the_same_bytes_later) {
    WriteOptions options[] = {{WRITE_EXCEL, .compression = COMPRESS_ZIP},
                              {WRITE_CSV, .compression = COMPRESS_GZIP}};
    GBytes *before[] = {encode("[{'a':1}]", options[0]), encode("[{'a':1}]", options[1])};
    g_usleep(2100 * 1000); /* ZIP counts time in steps of two seconds */
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        assert_true(g_bytes_equal(before[i], encode("[{'a':1}]", options[i])));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_header_covers_every_record),
        cmocka_unit_test(formulas_stay_text_and_signed_numbers_stay_numbers),
        cmocka_unit_test(json_has_three_layouts),
        cmocka_unit_test(a_workbook_keeps_every_digit),
        cmocka_unit_test(a_record_that_does_not_fit_leaves_no_trace),
        cmocka_unit_test(every_format_survives_a_round_trip),
        cmocka_unit_test(the_same_records_give_the_same_bytes_later),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
