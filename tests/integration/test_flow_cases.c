/* Saved cases and `flow test`. */
#include "../support/flows.h"
#include "../support/queues.h"
#include "../support/sandbox.h"
#include "../support/shelf.h"

#include "penstock/aws/s3.h"
#include "penstock/flow/cases.h"
#include "penstock/steps/registry.h"
#include "penstock/steps/sample.h"

static const char *write_flow(const char *name, const char *steps) {
    return scratch_file(
        format_text("%s.json", name),
        json_text("{'version':1,'source':{'type':'sqs.poll','queue':'in'},'steps':[%s]}", steps));
}

static gint64 save(const char *path, const char *name, const char *body, GError **error) {
    g_autoptr(Json) document = flow_document_load(path, NULL);
    g_autoptr(Session) session = session_open(NULL, NULL);
    g_autoptr(Message) input = sample_from_text(body);
    message_set_header_text(input, "sqsReceiptHandle", "a-real-handle");
    return flow_case_save(&(CaseFlow){document, {step_types, NULL, path}, session}, name, input,
                          NULL, error);
}

#define SEND "{'type':'sqs.send','queue':'out.fifo'}"

TEST(a_changed_output_is_shown_and_can_be_accepted) {
    const char *path = write_flow("prices", "{'type':'map','fields':{'price':'${$.price}','key':'${"
                                            "uuid()}','at':'${now(`%s.%f`)}'}}," SEND);
    assert_int_equal(save(path, "cheap", "{\"price\":1}", NULL), 2);
    assert_int_equal(save(path, "cheap", "{\"price\":19.90,\"net\":19.9}", NULL), 2);
    assert_lacks(file_content(scratch_path("prices.cases")), "a-real-handle");
    assert_string_equal(penstock_ok("flow", "test", path).out, "ok      cheap\n");

    write_flow("prices", "{'type':'map','fields':{'price':'${$.net}','key':'${uuid()}','at':'${now("
                         "`%s.%f`)}'}}," SEND);
    const char *shown = expect_status(1, penstock("flow", "test", path)).out;
    assert_contains(shown, "DIFFERS cheap");
    assert_contains(shown, "  -     \"price\": 19.90,\n  +     \"price\": 19.9,\n");
    assert_contains(expect_status(1, penstock("flow", "test", path, "--json")).out,
                    "\"passed\":false");
    penstock_ok("flow", "test", path, "--accept");
    penstock_ok("flow", "test", path);
}

TEST(an_edit_that_changes_no_output_passes) {
    const char *path = write_flow("same", SEND);
    save(path, "plain", "hello", NULL);
    write_flow("same", "{'type':'set','headers':{'a':'b'}}," SEND);
    penstock_ok("flow", "test", path);
}

TEST(a_flow_that_keeps_nothing_is_tested_by_its_result) {
    const char *path = write_flow("pure", "{'type':'template','body':'a ${body}'}");
    save(path, "text", "x", NULL);
    write_flow("pure", "{'type':'template','body':'b ${body}'}");
    assert_contains(expect_status(1, penstock("flow", "test", path)).out, "\"b x\"");
}

TEST(what_a_step_fetched_is_replayed_without_the_network) {
    Shelf shelf = {queue_server, "cases"};
    MUST(s3_create_bucket(queue_server->client, "cases", NULL, &must));
    shelf_put(shelf, "a.csv", "id\n1\n2\n");
    given_queue("rows");
    const char *path = write_flow(
        "fetching", "{'type':'s3.event','fetch':true},{'type':'decode','format':'csv'},"
                    "{'type':'sqs.send','queue':'rows','body':'${s3ObjectKey} ${$.id}'}");
    const char *event =
        json_text("{'Records':[{'eventSource':'aws:s3','eventName':'ObjectCreated:Put','s3':"
                  "{'bucket':{'name':'cases'},'object':{'key':'a.csv','size':7}}}]}");
    MUST(save(path, "upload", event, &must) == 3);
    assert_contains(file_content(scratch_path("fetching.cases")), "a.csv 2");
    penstock_ok("flow", "test", path, "--endpoint-url",
                format_text("http://127.0.0.1:%d", free_port()));
    assert_int_equal(visible_in(given_queue("rows")), 0);
}

TEST(a_newer_or_damaged_file_is_refused_and_kept) {
    const char *path = write_flow("old", SEND);
    assert_contains(expect_status(1, penstock("flow", "test", path)).err, "there are no cases");
    static const char *const files[][2] = {{"{\"version\":2,\"cases\":[]}", "a newer Penstock"},
                                           {"{\"version\":1,\"cases\":[{}]}", "needs a name"},
                                           {"{\"version\":1,", "old.cases"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *cases = scratch_file("old.cases", files[i][0]);
        assert_contains(expect_status(2, penstock("flow", "test", path, "--accept")).err,
                        files[i][1]);
        GError *error = NULL;
        assert_int_equal(save(path, "x", "x", &error), -1);
        assert_error(&error, ERROR_USAGE, files[i][1]);
        assert_string_equal(file_content(cases), files[i][0]);
    }
}

TEST(an_input_past_the_limit_is_refused) {
    GError *error = NULL;
    save(write_flow("large", SEND), "x", keep_text(g_strnfill(CASE_LARGEST_INPUT + 1, 'x')),
         &error);
    assert_error(&error, ERROR_INVALID, "up to 4 MiB");
}

static int start_server(G_GNUC_UNUSED void **state) {
    queue_server = use_sandbox();
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_changed_output_is_shown_and_can_be_accepted),
        cmocka_unit_test(an_edit_that_changes_no_output_passes),
        cmocka_unit_test(a_flow_that_keeps_nothing_is_tested_by_its_result),
        cmocka_unit_test(what_a_step_fetched_is_replayed_without_the_network),
        cmocka_unit_test(a_newer_or_damaged_file_is_refused_and_kept),
        cmocka_unit_test(an_input_past_the_limit_is_refused),
    };
    return RUN_TESTS(tests, start_server, NULL);
}
