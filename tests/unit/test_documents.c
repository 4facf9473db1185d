/* The JSON, XML and line readers. */
#include "../support/record_files.h"

static const char *json(const char *text, const char *records) {
    return records_in(text_bytes(json_text("%s", text)),
                      (ReadOptions){.format = READ_JSON, .records = records});
}

static const char *xml(const char *text, const char *records) {
    return records_in(text_bytes(text), (ReadOptions){.format = READ_XML, .records = records});
}

TEST(json_is_an_array_lines_or_one_document) {
    assert_string_equal(
        json("[\r\n {'a': 19.90},\r\n {'b':\r\n ['x y', 9007199254740993]}, 7]", NULL),
        "2 {'a':19.90}\n3 {'b':['x y',9007199254740993]}\n4 7");
    assert_string_equal(json("{'a':1}\n\n{'a':2}{'a':3}\n12345", NULL),
                        "1 {'a':1}\n3 {'a':2}\n3 {'a':3}\n4 12345");
    assert_string_equal(json("{\n 'a': [1]\n}\n", NULL), "1 {'a':[1]}");
    assert_string_equal(json("[1,2]\n[3,4]\n", NULL), "1 [1,2]\n2 [3,4]");
    assert_string_equal(json("[{'a':1}]\n[{'a':2}]\n", NULL), "1 {'a':1}\n2 {'a':2}");
    assert_string_equal(json(" [ ] ", NULL), "");
}

TEST(json_records_are_found_at_a_path) {
    const char *file = "{'n':[0], 'data':{'my rows':[{'a':1},\n{'a':2}]}, 'none':[], 'null':null}";
    assert_string_equal(json(file, "$.data['my rows']"), "1 {'a':1}\n2 {'a':2}");
    assert_string_equal(json(file, "data['my rows'][*].a"), "1 1\n2 2");
    assert_string_equal(json(file, "$.data[*][?@.a > 1]"), "1 {'a':2}");
    assert_string_equal(json(file, "$.none"), "");
    assert_string_equal(json(file, "$.null"), "");
    assert_contains(json(file, "$.Data"), "error: line 1: the document has nothing at $.Data");
}

TEST(a_broken_json_line_is_one_bad_record) {
    assert_string_equal(json("{'a':\n{'a':2}\n{'a':x}\n1,2\n{'a':5}\n{'a", NULL),
                        "1! the JSON is cut off <{'a':>\n2 {'a':2}\n"
                        "3! not valid JSON at x} <{'a':x}>\n4! not valid JSON at ,2 <1,2>\n"
                        "5 {'a':5}\n6! the JSON is cut off <{'a>");
    assert_contains(json("{'a':'\xe9'}\n{'a':1}", NULL), "1! it is not UTF-8 text; set `encoding`");
}

TEST(a_broken_json_document_ends_the_reading) {
    assert_string_equal(json("[1,\n2", NULL), "1 1\n2 2\nerror: line 2: the JSON is cut off");
    assert_string_equal(json("{\n 'a': 1,\n 'b' 2\n}", NULL), "error: line 3: not valid JSON at 2");
    assert_contains(json("[1,]", NULL), "error: line 1: not valid JSON at ]");
    assert_contains(json(keep_text(g_strnfill(100000, '[')), NULL), "limit of 256 levels");
}

/* A record goes on as text, so whatever the reader lets by must parse in a later step. */
TEST(the_json_reader_accepts_what_the_parser_accepts) {
    static const char *const pieces[] = {"{",      "}",    "[", "]",         ",",         ":", "\"",
                                         "\"a\":", "\"\\", "u", "\"\\ud83d", "\\ude00\"", "0", "1",
                                         "-",      ".",    "e", "true",      " "};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    int accepted = 0;
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new("{\"v\":");
        for (int count = g_rand_int_range(random, 1, 6); count > 0; count--) {
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        g_string_append(text, ",\"w\":0}");
        g_autoptr(GBytes) bytes = g_bytes_new(text->str, text->len);
        g_autoptr(Reader) reader = reader_new_bytes(bytes);
        g_autoptr(GError) error = NULL;
        g_autoptr(Json) read =
            records_read_all(reader, &(ReadOptions){READ_JSON, .sheet = NULL}, NULL, &error);
        g_autoptr(Json) parsed = json_parse(text->str, -1, NULL);
        assert_true(parsed ? json_equal(json_first(read), parsed) : json_length(read) != 1);
        assert_true(read || g_str_has_prefix(error->message, "line 1: "));
        accepted += parsed != NULL;
    }
    assert_true(accepted > 100);
}

TEST(xml_elements_become_records) {
    const char *file = "<?xml version='1.0'?>\n<all xmlns:s='urn:a/b'>\n"
                       "<s:order id='1&amp;2'><item>a</item><n/><item>b &lt;</item></s:order>\n"
                       "<s:order><sum unit='EUR'> 5 </sum>\n<![CDATA[<x>]]>\n</s:order></all>";
    const char *wanted = "3 {'@id':'1&2','item':['a','b <'],'n':''}\n"
                         "4 {'sum':{'@unit':'EUR','#text':' 5 '},'#text':'<x>'}";
    assert_string_equal(xml(file, "order"), wanted);
    assert_string_equal(xml(file, "/all/s:order"), wanted);
    assert_string_equal(xml(file, "{urn:a/b}order"), wanted);
    assert_contains(xml(file, NULL), "2 {'@xmlns:s':'urn:a/b','s:order':[{'@id'");
    assert_contains(xml(file, "Order"), "error: the document has no element Order");
    assert_string_equal(xml("<all/>", "order"), "");
    assert_string_equal(xml("\n<?xml version='1.0'?><a xmlns:x='u'><b x:nil='true'/></a>", "a"),
                        "2 {'@xmlns:x':'u','b':null}");
}

TEST(xml_follows_its_declared_charset) {
    assert_string_equal(xml("<?xml version='1.0' encoding='ISO-8859-1'?><a>K\xf6ln</a>", NULL),
                        "1 {'#text':'Köln'}");
    assert_contains(xml("<a>K\xf6ln and more</a>", NULL), "set `encoding`");
    assert_string_equal(records_in(BYTES("<?xml version='1.0' encoding='ISO-8859-1'?><a>\x80</a>"),
                                   (ReadOptions){READ_XML, .encoding = "windows-1252"}),
                        "1 {'#text':'€'}");
}

TEST(xml_reads_nothing_external_and_has_limits) {
    const char *secret = scratch_file("secret.txt", "hidden");
    const char *result =
        xml(format_text("<!DOCTYPE a [<!ENTITY x SYSTEM '%s'>]><a>&x;</a>", secret), NULL);
    assert_contains(result, "declares the entity x");
    const char *rules = scratch_file("rules.dtd", "<!ENTITY x 'hidden'>");
    assert_contains(xml(format_text("<!DOCTYPE a SYSTEM '%s'><a>&x;</a>", rules), NULL), "error: ");
    assert_string_equal(xml("<!DOCTYPE a SYSTEM 'absent.dtd'><a><b>1</b></a>", NULL),
                        "1 {'b':'1'}");
    assert_contains(xml("<a>\n<b>1</b>\n<b>2", "b"), "error: line 3: the XML is cut off");
    g_autoptr(GString) deep = g_string_new(NULL);
    for (int i = 0; i < 200; i++) {
        g_string_append(deep, "<a>");
    }
    assert_contains(xml(deep->str, NULL), "limit of 100 levels");
}

TEST(lines_end_in_any_way) {
    assert_string_equal(records_in(BYTES("\xef\xbb\xbf"
                                         "a \r\n\r\nb\rc\n \nd"),
                                   (ReadOptions){.format = READ_LINES}),
                        "1 a \n3 b\n4 c\n6 d");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_an_array_lines_or_one_document),
        cmocka_unit_test(json_records_are_found_at_a_path),
        cmocka_unit_test(a_broken_json_line_is_one_bad_record),
        cmocka_unit_test(a_broken_json_document_ends_the_reading),
        cmocka_unit_test(the_json_reader_accepts_what_the_parser_accepts),
        cmocka_unit_test(xml_elements_become_records),
        cmocka_unit_test(xml_follows_its_declared_charset),
        cmocka_unit_test(xml_reads_nothing_external_and_has_limits),
        cmocka_unit_test(lines_end_in_any_way),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
