#include "../support/scopes.h"

#include "penstock/data/data_type.h"

#define XS "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>"
#define ORDER_XSD                                                                                  \
    XS "<xs:element name='order'><xs:complexType><xs:sequence>"                                    \
       "<xs:element name='item' type='Item' maxOccurs='unbounded'/></xs:sequence>"                 \
       "<xs:attribute name='id' type='xs:long' use='required'/></xs:complexType></xs:element>"     \
       "<xs:complexType name='Item'><xs:sequence><xs:element name='n' type='xs:int'>"              \
       "<xs:annotation><xs:documentation>How many</xs:documentation></xs:annotation></xs:element>" \
       "</xs:sequence></xs:complexType></xs:schema>"

/* So that the JSON here can be written with single quotes. */
static const char *quoted(const char *text) {
    return keep_text(g_strdelimit(g_strdup(text), "'", '"'));
}

/* Takes the definition. */
static DataType *type_of(const char *kind, Json *definition, GError **error) {
    g_autoptr(Json) types = json_new_object();
    json_add(json_add(types, "Order", json_new_object()), kind, definition);
    return data_type_new(types, "Order", scratch_path("flows"), error);
}

static DataType *compile(const char *kind, const char *text) {
    DataType *type = NULL;
    MUST(type = type_of(kind, json_new_string(quoted(text)), &must));
    return type;
}

/* A NULL reason expects the body to be valid. */
static void expect(const DataType *type, const char *body, const char *reason) {
    GError *error = NULL;
    if (reason == NULL) {
        MUST(data_type_validate(type, test_scope(quoted(body), NULL), &must));
        return;
    }
    assert_false(data_type_validate(type, test_scope(quoted(body), NULL), &error));
    assert_error(&error, ERROR_INVALID, reason);
}

static void expect_refusal(const char *kind, const char *text, const char *reason) {
    GError *error = NULL;
    assert_null(type_of(kind, json_new_string(quoted(text)), &error));
    assert_error(&error, ERROR_USAGE, reason);
}

static const char *listed(const DataType *type) {
    g_autoptr(GPtrArray) fields = data_type_fields(type);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < fields->len; i++) {
        const DataField *field = fields->pdata[i];
        g_string_append_printf(text, "%s %s(%s);", field->path, field->type, field->description);
    }
    return keep_text(g_string_free(text, FALSE));
}

TEST(a_schema_error_gives_the_path_and_the_rule) {
    g_autoptr(DataType) type =
        compile("json_schema",
                "{'required':['id'],'additionalProperties':false,'properties':{"
                "'id':{'type':'integer','maximum':9007199254740992,'description':'Ours'},"
                "'all items':{'type':'array','items':{'$ref':'#/$defs/item'}}},'$defs':{'item':{"
                "'type':'object','properties':{'price':{'multipleOf':0.01},'part':{'$ref':'#/$defs/"
                "item'}}}}}");
    expect(type, "{'id':1.0,'all items':[{'price':19.90}]}", NULL);
    expect(type, "{}", "not a valid Order: $: required: \"id\" is missing");
    expect(type, "{'id':'7'}", "$.id: type: must be of type integer, but is \"7\"");
    expect(type, "{'id':9007199254740993}", "$.id: maximum: must be at most 9007199254740992");
    expect(type, "{'id':1,'all items':[{},{'part':{'price':0.001}}]}",
           "$['all items'][1].part.price: multipleOf");
    expect(type, "{'id':1,'x':1}", "$.x: additionalProperties: is not allowed");
    expect(type, "{'id':", "not a valid Order: not valid JSON");
    assert_string_equal(listed(type), "$.id integer(Ours);$['all items'] array();"
                                      "$['all items'][*] object();$['all items'][*].price any();"
                                      "$['all items'][*].part object();");
}

TEST(a_faulty_or_unsupported_schema_is_refused_by_name) {
    expect_refusal("json_schema", "{'items':{'$dynamicRef':'#a'}}",
                   "at #/items: $dynamicRef is not supported");
    expect_refusal("json_schema", "{'$ref':'other.json'}", "another document, \"other.json\"");
    expect_refusal("json_schema", "{'$ref':'#/$defs/a'}", "points at nothing");
    expect_refusal("json_schema", "{'allOf':[{'$ref':'#'}]}", "in a circle");
    expect_refusal("json_schema", "{'$schema':'urn:ours'}",
                   "$schema \"urn:ours\" is not supported");
    expect_refusal("json_schema", "{'type':'text'}", "type must be object, array");
    expect_refusal("json_schema", "{'required':'id'}", "required must be an array of names");
    expect_refusal("json_schema", "{'pattern':'('}", "at #: pattern");
}

TEST(a_schema_that_explodes_is_given_up) {
    g_autoptr(DataType) type =
        compile("json_schema", "{'allOf':[{'items':{'$ref':'#'}},{'items':{'$ref':'#'}}]}");
    expect(type,
           format_text("%s%s", keep_text(g_strnfill(60, '[')), keep_text(g_strnfill(60, ']'))),
           "limit on work");
}

TEST(a_json_sample_gives_its_shape) {
    g_autoptr(DataType) type = compile(
        "json_instance", "{'id':1,'note':null,'items':[{'sku':'a','gift':true},{'sku':null}]}");
    expect(type, "{'id':2.5,'items':[{}],'more':1}", NULL);
    expect(type, "{'items':[]}", "required: \"id\" is missing");
    expect(type, "{'id':1,'items':[{'gift':1}]}", "$.items[0].gift: type");
    assert_string_equal(listed(type),
                        "$.id number();$.note any();$.items array();$.items[*] object();"
                        "$.items[*].sku string or null();$.items[*].gift boolean();");
}

TEST(an_xsd_checks_documents) {
    g_autoptr(DataType) type = compile("xml_schema", ORDER_XSD);
    expect(type, "<order id='1'><item><n>1</n></item></order>", NULL);
    expect(type, "<order id='1'><item><n>1</n></item>\n<item><n>x</n></item></order>",
           "/order/item[2]/n, line 2: Element 'n': 'x' is not a valid value");
    expect(type, "<order><item><n>1</n></item></order>", "attribute 'id' is required");
    expect(type, "<order>", "not well-formed XML: line 1");
    expect(type, "", "not well-formed XML");
    expect(type, "{}", "validate before decode");
    assert_string_equal(listed(type), "$.item array();$.item[*] object();$.item[*].n int(How many);"
                                      "$['@id'] long();");
    expect_refusal("xml_schema", XS "<xs:element name='a' type='b'/></xs:schema>",
                   "not a valid XSD");
}

TEST(xml_reads_nothing_outside) {
    const char *other = scratch_file("flows/other.xsd", ORDER_XSD);
    expect_refusal("xml_schema",
                   format_text(XS "<xs:include schemaLocation='%s'/></xs:schema>", other),
                   "xs:include of another file is not supported");
    g_autoptr(DataType) type = compile("xml_schema", ORDER_XSD);
    expect(type,
           format_text("<!DOCTYPE order [<!ENTITY n SYSTEM '%s'>]><order "
                       "id='1'><item><n>&n;</n></item></order>",
                       scratch_file("number", "1")),
           "entities declared in a DOCTYPE");
}

TEST(an_xml_sample_gives_its_shape) {
    g_autoptr(DataType) type = compile(
        "xml_instance",
        "<order id='1'><item><n>1</n><gift/></item><item><n unit='kg'>2</n></item></order>");
    expect(type, "<order id='9'><more/><item><n/></item></order>", NULL);
    expect(type, "<invoice/>", "the element \"order\" is missing");
    expect(type, "<order><item><n/></item></order>", "the attribute \"id\" is missing");
    expect(type, "<order id='9'><item><n/></item><item/></order>",
           "/order/item[2], line 1: required");
    assert_contains(listed(type), "$.item[*].n['#text'] string();$.item[*].gift string();");
}

TEST(every_entry_of_types_is_checked) {
    scratch_file("flows/order.xsd", ORDER_XSD);
    g_autoptr(Json) types = json_parse(
        quoted("{'A':{'description':'From a file','xml_schema':'order.xsd'},"
               "'B':{'kind':'JSON Schema','definition':{'type':'object'}},"
               "'C':{'type':'xsd','file':'order.xsd'},'D':{'xml_schema':{'file':'order.xsd'}},"
               "'E':{'json_shema':{}},'F':{'json_schema':'absent.json'},'G':{},"
               "'H':{'json_schema':{},'json_instance':{}}}"),
        -1, NULL);
    g_auto(GStrv) problems = data_types_check(types, scratch_path("flows"));
    assert_int_equal(g_strv_length(problems), 4);
    assert_contains(problems[0], "E: unknown field \"json_shema\"; did you mean \"json_schema\"?");
    assert_contains(problems[1], "flows/absent.json");
    assert_contains(problems[2], "G: give one of");
    assert_contains(problems[3], "only one definition");
    g_autoptr(DataType) type = data_type_new(types, "A", scratch_path("flows"), NULL);
    assert_string_equal(data_type_description(type), "From a file");
}

typedef struct {
    size_t right;
    size_t refused;
    size_t wrong;
} Score;

static void score_group(const Json *group, const char *dialect, Score *score) {
    Json *schema = json_copy(json_get(group, "schema"));
    if (json_type(schema) == JSON_OBJECT && json_get(schema, "$schema") == NULL) {
        json_add_string(schema, "$schema", dialect);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(DataType) type = type_of("json_schema", schema, &error);
    JSON_FOR_EACH (example, json_get(group, "tests")) {
        g_autofree char *body = json_print(json_get(example, "data"));
        if (type == NULL && strstr(error->message, "is not supported")) {
            score->refused++;
        } else if (type && data_type_validate(type, test_scope(body, NULL), NULL) ==
                               json_is_true(json_get(example, "valid"))) {
            score->right++;
        } else {
            score->wrong++;
            print_message("wrong: %s: %s %s\n", json_get_string(group, "description"),
                          json_get_string(example, "description"), error ? error->message : "");
        }
    }
}

TEST(the_json_schema_suite_has_no_wrong_answer) {
    static const struct {
        const char *folder;
        const char *dialect;
        size_t most_refused;
    } drafts[] = {
        {"draft4", "http://json-schema.org/draft-04/schema#", 21},
        {"draft7", "http://json-schema.org/draft-07/schema#", 27},
        {"draft2020-12", "https://json-schema.org/draft/2020-12/schema", 86},
    };
    size_t wrong = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(drafts); i++) {
        const char *path = format_text("%s/tests/%s", public_data("json-schema"), drafts[i].folder);
        g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
        Score score = {0};
        for (const char *name = NULL; (name = g_dir_read_name(folder));) {
            g_autoptr(Json) groups = NULL;
            MUST(groups = json_parse(file_content(format_text("%s/%s", path, name)), -1, &must));
            JSON_FOR_EACH (group, groups) {
                score_group(group, drafts[i].dialect, &score);
            }
        }
        print_message("%s: %zu right, %zu refused by name, %zu wrong\n", drafts[i].folder,
                      score.right, score.refused, score.wrong);
        assert_true(score.right > 0 && score.refused <= drafts[i].most_refused);
        wrong += score.wrong;
    }
    assert_int_equal(wrong, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_schema_error_gives_the_path_and_the_rule),
        cmocka_unit_test(a_faulty_or_unsupported_schema_is_refused_by_name),
        cmocka_unit_test(a_schema_that_explodes_is_given_up),
        cmocka_unit_test(a_json_sample_gives_its_shape),
        cmocka_unit_test(an_xsd_checks_documents),
        cmocka_unit_test(xml_reads_nothing_outside),
        cmocka_unit_test(an_xml_sample_gives_its_shape),
        cmocka_unit_test(every_entry_of_types_is_checked),
        cmocka_unit_test(the_json_schema_suite_has_no_wrong_answer),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
