#include "../support/record_files.h"

#define RELATION(id, type, target)                                                                 \
    "<Relationship Id='" id "' Type='urn:relationships/" type "' Target='" target "'/>"
#define TEXT(text) "<c t='inlineStr'><is><t>" text "</t></is></c>"

/* Styles: 1 a date, 2 a date and time, 3 a postcode, 4 a red amount in days, 5 hours, 6 a time. */
static GBytes *workbook(const char *properties, const char *first, const char *second) {
    const char *sheet = "<worksheet><sheetData>%s</sheetData></worksheet>";
    return zipped(
        "_rels/.rels", BYTES("<R>" RELATION("1", "officeDocument", "xl/book.xml") "</R>"),
        "xl/one.xml", text_bytes(format_text(sheet, first)), "xl/two.xml",
        text_bytes(format_text(sheet, second)), "xl/book.xml",
        text_bytes(format_text("<workbook xmlns:r='r'><workbookPr %s/><sheets>"
                               "<sheet name='Jan' r:id='a'/><sheet name='März' r:id='b'/>"
                               "</sheets></workbook>",
                               properties)),
        "xl/_rels/book.xml.rels",
        BYTES("<R>" RELATION("b", "worksheet", "/xl/two.xml") RELATION("a", "worksheet", "one.xml")
                  RELATION("c", "styles", "styles.xml")
                      RELATION("d", "sharedStrings", "text.xml") "</R>"),
        "xl/styles.xml",
        BYTES("<styleSheet><numFmts><numFmt numFmtId='164' formatCode='dd.mm.yyyy\\ hh:mm'/>"
              "<numFmt numFmtId='165' formatCode='00000'/>"
              "<numFmt numFmtId='166' formatCode='[Red]\"days \"General'/>"
              "<numFmt numFmtId='167' formatCode='[h]:mm'/></numFmts>"
              "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs><cellXfs><xf numFmtId='0'/>"
              "<xf numFmtId='14'/><xf numFmtId='164'/><xf numFmtId='165'/><xf numFmtId='166'/>"
              "<xf numFmtId='167'/><xf numFmtId='20'/></cellXfs></styleSheet>"),
        "xl/text.xml",
        BYTES("<sst><si><t>a_x000D_b</t></si>"
              "<si><r><t>ri</t></r><r><t>ch</t></r><rPh><t>hint</t></rPh></si></sst>"),
        NULL);
}

static const char *cells(const char *properties, const char *row) {
    return records_in(workbook(properties, format_text("<row>%s</row>", row), ""),
                      (ReadOptions){READ_EXCEL, .no_header = true});
}

TEST(dates_of_both_epochs_become_iso_text) {
    assert_string_equal(cells("", "<c s='1'><v>45292</v></c><c><v>45292</v></c>"),
                        "Jan:1 ['2024-01-01',45292]");
    assert_string_equal(cells("date1904='1'", "<c s='1'><v>43830</v></c>"), "Jan:1 ['2024-01-01']");
    assert_string_equal(cells("", "<c s='2'><v>45292.479166666664</v></c><c s='1'><v>59</v></c>"
                                  "<c s='1'><v>61</v></c><c s='5'><v>1.5</v></c>"
                                  "<c s='6'><v>0.75</v></c><c s='1'><v>1e9</v></c>"),
                        "Jan:1 ['2024-01-01T11:30:00','1900-02-28','1900-03-01','36:00:00',"
                        "'18:00:00',1000000000]");
}

TEST(cells_give_the_values_that_were_typed) {
    assert_string_equal(cells("",
                              "<c t='s'><v>0</v></c><c t='s'><v>1</v></c>" TEXT(
                                  "007") "<c t='b'><v>1</v></c><c t='e'><v>#N/A</v></c>"
                                         "<c><f>1+1</f><v>2</v></c><c><v>19.899999999999999</v></c>"
                                         "<c s='3'><v>1067</v></c><c s='4'><v>3</v></c>"),
                        "Jan:1 ['a\\rb','rich','007',true,'#N/A',2,19.9,'01067',3]");
}

TEST(sparse_cells_stay_under_their_names) {
    GBytes *file = workbook(
        "",
        "<row r='2'>" TEXT(
            "Report") "</row>"
                      "<row r='4'><c r='A4'/>" TEXT("a") TEXT("b")
                          TEXT("c") "</row>"
                                    "<row r='9'><c r='C9'><v>1</v></c></row>"
                                    "<row r='10'><c r='B10'><v>2</v></c><c r='D10'><v>3</v></c>"
                                    "<c r='F10'><v>4</v></c></row>",
        "");
    assert_string_equal(records_in(file, (ReadOptions){.format = READ_EXCEL}),
                        "Jan:9 {'a':'','b':1,'c':''}\nJan:10 {'a':2,'b':'','c':3,'column_6':4}");
}

TEST(all_sheets_are_read_or_the_one_that_is_named) {
    GBytes *file = workbook("", "<row>" TEXT("a") "</row><row>" TEXT("1") "</row>",
                            "<row>" TEXT("b") "</row><row>" TEXT("2") "</row>");
    assert_string_equal(records_in(gzipped(file), (ReadOptions){.format = READ_EXCEL}),
                        "Jan:2 {'a':'1'}\nMärz:2 {'b':'2'}");
    assert_string_equal(records_in(file, (ReadOptions){READ_EXCEL, .sheet = "MÄRZ"}),
                        "März:2 {'b':'2'}");
    assert_string_equal(records_in(file, (ReadOptions){READ_EXCEL, .sheet = "1"}),
                        "Jan:2 {'a':'1'}");
    assert_contains(records_in(file, (ReadOptions){READ_EXCEL, .sheet = "May"}),
                    "no sheet May; it has Jan, März");
    assert_contains(records_in(file, (ReadOptions){0}), "set `format` to excel");
}

TEST(what_a_workbook_lacks_is_not_made_up) {
    assert_contains(cells("", "<c><v>1</v></c><c><f>A1</f><v/></c>"),
                    "Jan:1! a formula has no saved value");
    assert_contains(cells("", "<c><f>1+1</f></c>"), "Jan:1! a formula has no saved value");
    assert_contains(cells("", "<c t='s'><v>2</v></c>"), "a cell's text is missing");
    assert_contains(cells("", "<c r='ZZZZ1'><v>2</v></c>"), "a cell is out of its place");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_of_both_epochs_become_iso_text),
        cmocka_unit_test(cells_give_the_values_that_were_typed),
        cmocka_unit_test(sparse_cells_stay_under_their_names),
        cmocka_unit_test(all_sheets_are_read_or_the_one_that_is_named),
        cmocka_unit_test(what_a_workbook_lacks_is_not_made_up),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
