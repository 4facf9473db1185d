/* What helps to build a flow: fitting steps, templates, samples and mappings. */
#include "../support/flows.h"
#include "../support/queue_contents.h"
#include "../support/sandbox.h"
#include "../support/shelf.h"

#include "penstock/aws/sns.h"
#include "penstock/steps/assemble.h"
#include "penstock/steps/mapping.h"
#include "penstock/steps/registry.h"
#include "penstock/steps/sample.h"

static Json *parse(const char *text) {
    Json *value = NULL;
    MUST(value = json_parse(json_text("%s", text), -1, &must));
    return value;
}

static const char *body_of(Message *message) {
    return g_bytes_get_data(body_bytes(message_body(message), NULL, NULL), NULL);
}

static bool fits(const Json *document, const char *place, const char *type) {
    return assemble_fits(document, place, flow_find_type(step_types, type));
}

TEST(only_steps_that_can_work_there_fit) {
    g_autoptr(Json) flow = parse("{'source':{'type':'s3.poll'},'steps':[{'type':'decode'},"
                                 "{'type':'encode'},{'type':'sqs.receive'}]}");
    assert_true(fits(flow, "source", "timer"));
    assert_false(fits(flow, "source", "log"));
    assert_false(fits(flow, "steps[0]", "timer"));
    assert_false(fits(flow, "steps[0]", "s3.event"));
    assert_true(fits(flow, "steps[0]", "decode"));
    assert_false(fits(flow, "steps[1]", "decode"));
    assert_true(fits(flow, "steps[1]", "map"));
    assert_false(fits(flow, "steps[2]", "map"));
    assert_false(fits(flow, "steps[2]", "sqs.delete"));
    assert_true(fits(flow, "steps[3]", "sqs.delete"));
}

TEST(every_template_is_a_sound_flow_with_a_destination) {
    g_autoptr(Pairs) templates = assemble_templates();
    assert_int_equal(templates->count, 5);
    PAIRS_FOR_EACH (template, templates) {
        g_autoptr(Json) document = assemble_from_template(template->name, NULL);
        assert_string_equal(problems_in(keep_text(json_print(document))), "");
        assert_true(assemble_has_destination(document));
    }
}

static Session *open_session(void) {
    use_sandbox();
    Session *session = NULL;
    MUST(session = session_open(NULL, &must));
    return session;
}

TEST(rejected_objects_are_deleted_when_that_is_chosen) {
    Shelf shelf = shelf_new(use_sandbox());
    shelf_put(shelf, "keep.json", "{\"a\":1}");
    shelf_put(shelf, "drop.json", "{}");
    g_autoptr(Json) flow = parse(format_text("{'source':{'type':'s3.poll','bucket':'%s'},'steps':["
                                             "{'type':'filter','where':'$.a'},{'type':'log'}]}",
                                             shelf.bucket));
    assert_int_equal(assemble_rejects(flow, "steps[0]"), REJECTS_OBJECTS);
    assemble_delete_rejected(flow);
    assert_int_equal(assemble_rejects(flow, "steps[0]"), REJECTS_NOTHING_KEPT);
    assert_true(run_flow_text(keep_text(json_print(flow)), (RunOptions){.drain = true}).clean);
    assert_string_equal(shelf_keys(shelf), "keep.json");
}

/* Gives the variables these names and values, and drains the source. */
static FlowResult run_template(const char *name, const char *const *variables) {
    g_autoptr(Json) document = assemble_from_template(name, NULL);
    for (; *variables; variables += 2) {
        json_set(json_get(document, "variables"), variables[0], json_new_string(variables[1]));
    }
    FlowResult result =
        run_flow_text(keep_text(json_print(document)), (RunOptions){.drain = true, .limit = 1});
    assert_string_equal(result.log, "");
    return result;
}

TEST(the_templates_do_what_they_say) {
    const Server *server = use_sandbox();
    const char *in = make_queue(server, "in", NULL);
    const char *out = make_queue(server, "out", NULL);
    Shelf from = shelf_new(server);
    Shelf to = shelf_new(server);
    shelf_put(from, "a.csv", "n\n1\n");

    run_template("convert-files", ARGUMENTS("from", from.bucket, "to", to.bucket));
    assert_contains(shelf_keys(to), ".json.gz");

    fill_queue(server, in, ARGUMENTS("request"));
    run_template("receive-then-delete", ARGUMENTS("from", "in", "to", "out"));
    assert_string_equal(take_bodies(server, out), "request");
    assert_int_equal(queue_depth(server, in), 0);

    fill_queue(server, in,
               ARGUMENTS(json_text(
                   "{'Records':[{'eventSource':'aws:s3','eventName':"
                   "'ObjectCreated:Put','s3':{'bucket':{'name':'%s'},'object':{'key':'a.csv'}}}]}",
                   from.bucket)));
    run_template("uploads-to-queue", ARGUMENTS("notifications", "in", "destination", "out"));
    assert_string_equal(take_bodies(server, out), "1 n");

    MUST(keep_text(sns_create_topic(server->client, "news", NULL, NULL, &must)));
    fill_queue(server, in, ARGUMENTS("{\"id\":\"A\",\"amount\":120}"));
    FlowResult published =
        run_template("queue-to-topic", ARGUMENTS("from", "in", "to", "news", "others", "out"));
    assert_int_equal(published.tally.delivered, 1);
}

TEST(a_live_sample_is_released_and_the_rest_are_untouched) {
    g_autoptr(Session) session = open_session();
    const char *url = make_queue(use_sandbox(), "sampled", NULL);
    fill_queue_numbered(use_sandbox(), url, 30, 1);
    g_autoptr(Json) document = assemble_from_queue(session, "sampled");
    g_autoptr(Message) sample = NULL;
    MUST(sample =
             sample_fetch(&(SampleFlow){document, {.types = step_types}, session}, NULL, &must));
    assert_contains(body_of(sample), "{\"n\":");
    g_autoptr(GPtrArray) left = empty_queue(use_sandbox(), url);
    assert_int_equal(left->len, 30);
    gint64 receives = 0;
    for (guint i = 0; i < left->len; i++) {
        receives +=
            pairs_get_integer(((SqsMessage *)left->pdata[i])->system, "ApproximateReceiveCount", 0);
    }
    assert_int_equal(receives, 31);
}

TEST(an_empty_source_says_so) {
    g_autoptr(Session) session = open_session();
    make_queue(use_sandbox(), "bare", NULL);
    g_autoptr(Json) document = assemble_from_queue(session, "bare");
    g_autoptr(GError) error = NULL;
    assert_null(
        sample_fetch(&(SampleFlow){document, {.types = step_types}, session}, NULL, &error));
    assert_error(&error, ERROR_MISSING, "nothing to give");
}

TEST(a_flow_from_an_object_decodes_it_and_samples_its_rows) {
    g_autoptr(Session) session = open_session();
    Shelf shelf = shelf_new(use_sandbox());
    shelf_put(shelf, "in/stock.csv", "sku;count\nA;1\nB;20\n");
    shelf_put(shelf, "in/z.csv", "sku;count\nZ;99\n");
    g_autoptr(Json) document = assemble_from_object(session, shelf.bucket, "in/stock.csv");
    g_autoptr(Preview) preview = preview_object(
        session, &(S3Object){.bucket = shelf.bucket, .key = "in/stock.csv"}, NULL, NULL, NULL);
    assemble_add_decode(document, preview);
    assert_string_equal(json_get_string(place_get(document, "steps[0]"), "delimiter"), "semicolon");
    place_insert(document, "steps[1]", parse("{'type':'filter','where':'$.count > 5'}"));
    place_insert(document, "steps[2]", parse("{'type':'file.write','path':'/proc/never'}"));
    place_insert(document, "steps[3]", parse("{'type':'filter','where':'$.count > 500'}"));
    assert_int_equal(assemble_rejects(document, "steps[1]"), REJECTS_ROWS);

    g_autoptr(Json) narrowed = assemble_only_object(document, "in/stock.csv");
    SampleFlow flow = {narrowed, {.types = step_types}, session};
    g_autoptr(Message) file = sample_fetch(&flow, NULL, NULL);
    const char *places[] = {"steps[0]", "steps[1]", "steps[3]", "steps[4]"};
    const char *bodies[] = {"sku;count", "\"A\"", "\"B\"", "\"A\""};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        bool rejected = false;
        g_autoptr(Message) here = NULL;
        MUST(here = sample_at(&flow, places[i], NULL, file, &rejected, NULL, &must));
        assert_contains(body_of(here), bodies[i]);
        assert_int_equal(rejected, i == 3);
    }
}

static const char *tried(FieldType type, const char *text) {
    g_autoptr(Message) sample = sample_from_text("{\"id\": 7, \"note\": \"a\\u001b[2J\"}");
    char *result = NULL;
    MUST(sample_try(&(Field){.type = type}, text, NULL, sample, &result, &must));
    return keep_text(result);
}

TEST(expressions_show_their_results) {
    assert_string_equal(tried(FIELD_TEMPLATE, "order ${$.id}"), "order 7");
    assert_string_equal(tried(FIELD_TEMPLATE, "${$.note}"), "a\\x1b[2J");
    assert_contains(tried(FIELD_TEMPLATE, "${absent}"), "fails on the sample");
    assert_contains(tried(FIELD_CONDITION, "$.id > 7"), "false");
    assert_string_equal(tried(FIELD_JSON_PATH, "$.id"), "7");
    assert_string_equal(tried(FIELD_REGEX, "id.: (\\d)"), "7");
}

static const char *completed(FieldType type, const char *before) {
    g_autoptr(Message) sample = sample_from_text("{\"a b\": [1]}");
    message_set_header_text(sample, "kind", "x");
    g_autoptr(GPtrArray) fields = sample_fields(sample, NULL);
    size_t start = 0;
    g_auto(GStrv) found = sample_complete(&(Field){.type = type}, before, fields, NULL, &start);
    return found ? format_text("%zu: %s", start, keep_text(g_strjoinv(" ", found))) : "";
}

TEST(paths_and_headers_complete_where_they_can_stand) {
    assert_string_equal(completed(FIELD_CONDITION, "x && $"), "5: $['a b'] $['a b'][0] kind");
    assert_string_equal(completed(FIELD_CONDITION, "x == 'ki"), "");
    assert_contains(completed(FIELD_TEMPLATE, "a ${k"), "4: $['a b']} $['a b'][0]} kind} body}");
    assert_string_equal(completed(FIELD_TEMPLATE, "${kind} k"), "");
}

TEST(a_mapping_follows_its_target_type_and_matches_names) {
    g_autoptr(Json) types =
        parse("{'T':{'json_instance':{'orderId':1,'to':{'city':''},'tags':['']}}}");
    g_autoptr(DataType) type = data_type_new(types, "T", ".", NULL);
    g_autoptr(Mapping) mapping = mapping_new("{\"rate\":19.90}", true);
    mapping_set_target(mapping, type);
    assert_int_equal(mapping_rows(mapping)->len, 4);
    g_autoptr(Message) sample =
        sample_from_text("{\"order_id\": 1, \"address\": {\"City\": \"x\"}}");
    g_autoptr(GPtrArray) fields = sample_fields(sample, NULL);
    assert_int_equal(mapping_match_names(mapping, fields), 2);
    mapping_set(mapping, "rate", "tax.rate", "7.00");
    assert_string_equal(keep_text(mapping_text(mapping)),
                        json_text("{'orderId':'${$.order_id}','to':{'city':'${$.address.City}'},"
                                  "'tax':{'rate':7.00}}"));
    assert_false(mapping_check_name(mapping, NULL, "to", NULL));
    assert_false(mapping_check_name(mapping, NULL, "orderId.part", NULL));
}

TEST(a_row_of_any_name_can_be_changed_and_removed) {
    static const char letters[] = "ab1 .[]'\"\\$\n\t";
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int round = 0; round < 500; round++) {
        char name[6] = {0};
        for (int i = g_rand_int_range(random, 0, sizeof name); i > 0; i--) {
            name[i - 1] = letters[g_rand_int_range(random, 0, sizeof letters - 1)];
        }
        g_autoptr(Json) object = json_new_object();
        json_add_string(json_add(object, name, json_new_object()), name, "old");
        g_autoptr(Mapping) mapping = mapping_new(keep_text(json_print(object)), true);
        const char *row = format_text("%s", ((MappingRow *)mapping_rows(mapping)->pdata[0])->name);
        MUST(mapping_check_name(mapping, row, row, &must));
        mapping_set(mapping, row, row, "new");
        json_set(json_first(object), name, json_new_string("new"));
        assert_string_equal(keep_text(mapping_text(mapping)), keep_text(json_print(object)));
        mapping_remove(mapping, row);
        assert_null(mapping_text(mapping));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_steps_that_can_work_there_fit),
        cmocka_unit_test(every_template_is_a_sound_flow_with_a_destination),
        cmocka_unit_test(rejected_objects_are_deleted_when_that_is_chosen),
        cmocka_unit_test(the_templates_do_what_they_say),
        cmocka_unit_test(a_live_sample_is_released_and_the_rest_are_untouched),
        cmocka_unit_test(an_empty_source_says_so),
        cmocka_unit_test(a_flow_from_an_object_decodes_it_and_samples_its_rows),
        cmocka_unit_test(expressions_show_their_results),
        cmocka_unit_test(paths_and_headers_complete_where_they_can_stand),
        cmocka_unit_test(a_mapping_follows_its_target_type_and_matches_names),
        cmocka_unit_test(a_row_of_any_name_can_be_changed_and_removed),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
