/* Peeking, moving, exporting and importing by command. */
#include "../support/queues.h"
#include "../support/sandbox.h"

#include <sys/stat.h>

#define TIMEOUTS "$.error == 'timeout'"

static const SqsMessage *only_message(GPtrArray **messages, const char *url) {
    *messages = empty_queue(queue_server, url);
    assert_int_equal((*messages)->len, 1);
    return (*messages)->pdata[0];
}

static const char *fresh_path(void) {
    return scratch_path(keep_text(g_uuid_string_random()));
}

TEST(a_peek_counts_searches_and_releases) {
    const char *url = given_queue("looked-at");
    given_failed_orders(url, 30);
    Outcome grouped = penstock_ok("queue", "peek", "looked-at", "--group-by", "$.error");
    assert_string_equal(
        grouped.out, "COUNT  $.error\n   18  timeout\n    9  bad_currency\n    3  unknown_sku\n");
    assert_contains(grouped.err, "raises each message's receive count");
    assert_contains(grouped.err, "Saw 30 of about 30");
    assert_int_equal(visible_in(url), 30);
    Outcome found =
        penstock_ok("queue", "peek", url, "--search", "SKU", "--where", "$.id > 20", "--json");
    assert_contains(found.out, "\\\"id\\\":29");
    assert_contains(found.out, "\"ApproximateReceiveCount\":\"2\"");
    assert_lacks(found.out, "\\\"id\\\":19");
    assert_contains(penstock_ok("queue", "peek", url, "--limit", "13").err, "Saw 13 of about 30");
}

TEST(nothing_is_received_where_it_could_dead_letter_without_a_yes) {
    const char *url = given_queue_with_dead_letters("fragile", "fragile-dlq", 2);
    given_queue("elsewhere");
    given_message(url, "{}", NULL);
    assert_contains(expect_status(2, penstock("queue", "peek", "fragile")).err,
                    "After 2 receives a message is dead-lettered to fragile-dlq");
    expect_status(2, penstock("queue", "export", "fragile", fresh_path()));
    expect_status(2, penstock("queue", "copy", "fragile", "elsewhere"));
    expect_status(2, penstock("queue", "move", "fragile", "elsewhere", "--where", "$.a"));
    expect_status(2, penstock("queue", "peek", "fragile", "--yes", "--where", "$.a =="));
    assert_contains(penstock_ok("queue", "peek", "fragile", "--yes", "--json").out,
                    "\"ApproximateReceiveCount\":\"1\"");
}

TEST(a_filtered_move_leaves_the_rest) {
    const char *from = given_queue("sorted");
    const char *to = given_queue("sorted-out");
    given_failed_orders(from, 30);
    assert_contains(penstock_ok("queue", "move", "sorted", "sorted-out", "--where", TIMEOUTS).err,
                    "30 received = 18 delivered + 12 filtered + 0 failed + 0 released");
    assert_int_equal(visible_in(from), 12);
    assert_lacks(take_bodies(queue_server, to), "bad_currency");
    penstock_ok("queue", "move", "sorted", "sorted-out", "--limit", "5", "--rate", "1000");
    assert_int_equal(visible_in(to), 5);
    assert_int_equal(visible_in(from), 7);
    assert_contains(
        expect_status(2, penstock("queue", "discard", "sorted", "--where", "", "--yes")).err,
        "the condition is empty");
    assert_contains(expect_status(2, penstock("queue", "discard", "sorted")).err,
                    "about 7 messages");
    penstock_ok("queue", "discard", "sorted", "--limit", "2", "--yes");
    assert_int_equal(visible_in(from) + in_flight_in(from), 5);
}

TEST(ten_typed_attributes_survive_move_export_and_import) {
    const char *url = given_queue("typed");
    given_queue("typed-next");
    g_autoptr(Attributes) sent = attributes_new();
    attributes_add(sent, "blob", "Binary", "AAH/gA==");
    attributes_add(sent, "price", "Number.euro", "9007199254740993");
    while (sent->len < AWS_MAX_ATTRIBUTES) {
        attributes_add(sent, format_text("text-%u", sent->len), "String", "two\nlines ${é}");
    }
    const char *body = "{ \"amount\": 19.90 }\r\n";
    g_free(sqs_send(queue_server->client, url, &(Outgoing){body, strlen(body), .attributes = sent},
                    NULL, NULL));
    const char *file = format_text("%s-${x}", fresh_path());
    penstock_ok("queue", "move", "typed", "typed-next");
    penstock_ok("queue", "export", "typed-next", file, "--delete");
    struct stat status;
    assert_true(stat(file, &status) == 0 && (status.st_mode & 077) == 0);
    penstock_ok("queue", "import", "typed", file);
    g_autoptr(GPtrArray) messages = NULL;
    const SqsMessage *message = only_message(&messages, url);
    assert_string_equal(g_bytes_get_data(message->body, NULL), body);
    assert_int_equal(message->attributes->len, sent->len);
    ATTRIBUTES_FOR_EACH (attribute, sent) {
        assert_string_equal(attributes_find(message->attributes, attribute->name)->type,
                            attribute->type);
        assert_string_equal(attributes_find(message->attributes, attribute->name)->value,
                            attribute->value);
    }
}

TEST(fifo_groups_keep_their_order_and_a_reimport_is_no_duplicate) {
    const char *from = given_queue("ordered.fifo");
    const char *to = given_queue("ordered-next.fifo");
    given_message(from, "A1", "A");
    given_message(from, "B1", "B");
    given_message(from, "A2", "A");
    const char *file = fresh_path();
    penstock_ok("queue", "move", "ordered.fifo", "ordered-next.fifo");
    penstock_ok("queue", "export", "ordered-next.fifo", file, "--delete");
    assert_contains(file_content(file), "\"MessageGroupId\":\"B\"");
    for (int round = 0; round < 2; round++) {
        penstock_ok("queue", "import", "ordered-next.fifo", file);
        const char *bodies = take_bodies(queue_server, to);
        assert_int_equal(strlen(bodies), strlen("A1 A2 B1"));
        assert_true(strstr(bodies, "A1") < strstr(bodies, "A2"));
    }
}

TEST(redrive_returns_dead_letters) {
    const char *url = given_queue_with_dead_letters("work", "work-dlq", 1);
    given_failed_orders(url, 10);
    let_messages_die(url);
    assert_contains(penstock_ok("queue", "redrive", "work-dlq", "--where", TIMEOUTS).err,
                    "6 delivered");
    assert_int_equal(visible_in(url), 6);
    assert_contains(expect_status(1, penstock("queue", "redrive", "work")).err,
                    "no queue sends its dead letters");
}

TEST(a_move_onto_the_same_queue_is_refused) {
    const char *url = given_queue("itself");
    given_message(url, "x", NULL);
    assert_contains(expect_status(2, penstock("queue", "move", "itself", url)).err,
                    "both the source");
    g_autoptr(GString) alias = g_string_new(url);
    g_string_replace(alias, "127.0.0.1", "localhost", 1);
    expect_status(
        2, penstock("queue", "move", alias->str, "itself", "--to-connection", "environment"));
    assert_contains(expect_status(1, penstock("queue", "move", "itself", "tpyo")).err, "tpyo");
    g_autoptr(GPtrArray) messages = NULL;
    assert_string_equal(pairs_get(only_message(&messages, url)->system, "ApproximateReceiveCount"),
                        "1");
}

TEST(each_dead_letter_goes_to_its_own_source) {
    queue_server = use_sandbox();
    const char *east = given_queue_with_dead_letters("east", "shared-dlq", 1);
    const char *west = given_queue_with_dead_letters("west", "shared-dlq", 1);
    given_message(east, "e", NULL);
    given_message(west, "w", NULL);
    const char *const *ways[] = {
        ARGUMENTS("penstock", "queue", "redrive", "shared-dlq"),
        ARGUMENTS("penstock", "queue", "redrive", "shared-dlq", "--move-task")};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        let_messages_die(east);
        let_messages_die(west);
        expect_status(0, run_program(ways[i], NULL));
        assert_int_equal(visible_in(east), 1);
        assert_int_equal(visible_in(west), 1);
    }
    assert_string_equal(take_bodies(queue_server, west), "w");
    expect_status(2, penstock("queue", "redrive", "shared-dlq", "--move-task", "--where", "$.a"));
}

TEST(a_fifo_peek_says_what_it_cannot_see) {
    queue_server = use_sandbox();
    const char *url = given_queue("line.fifo");
    for (int i = 0; i < 30; i++) {
        given_message(url, format_text("m%d", i), "only");
    }
    assert_contains(expect_status(2, penstock("queue", "peek", url)).err, "FIFO");
    Outcome outcome = penstock_ok("queue", "peek", url, "--all", "--yes");
    assert_contains(outcome.err, "Saw 10 of about 30");
    assert_contains(outcome.err, "The rest wait behind these");
    assert_int_equal(visible_in(url), 30);
}

TEST(an_export_replaces_no_file_and_a_damaged_one_sends_nothing) {
    queue_server = use_sandbox();
    const char *url = given_queue("filed");
    given_message(url, "kept", NULL);
    const char *notes = scratch_file("notes.txt", "mine\n");
    assert_contains(expect_status(1, penstock("queue", "export", url, notes)).err,
                    "exists already");
    expect_status(1, penstock("queue", "export", url, notes, "--append"));
    assert_string_equal(file_content(notes), "mine\n");
    const char *good = "{\"version\":1,\"Body\":\"first\"}";
    const char *const faults[][2] = {
        {"{\"version\":1,\"Body\":\"cut", "line 2"},
        {"{\"version\":2,\"Body\":\"x\"}", "newer Penstock"},
        {"{\"Body\":\"x\"}", "not an exported message"},
        {"{\"version\":1,\"Body\":\"x\",\"MessageAtributes\":{}}", "'MessageAtributes' is unknown"},
        {"{\"version\":1,\"Body\":\"\"}", "empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *file = scratch_file(format_text("bad-%zu.jsonl", i),
                                        format_text("%s\n%s", good, faults[i][0]));
        assert_contains(expect_status(1, penstock("queue", "import", url, file)).err, faults[i][1]);
    }
    const char *file = scratch_file("good.jsonl", good);
    penstock_ok("queue", "export", url, file, "--append");
    expect_status(0, penstock_with_input(file_content(file), "queue", "import", url, "-"));
    assert_int_equal(visible_in(url), 3);
}

TEST(a_job_is_also_a_flow_that_runs) {
    queue_server = use_sandbox();
    const char *from = given_queue("planned");
    const char *to = given_queue("planned-out");
    given_failed_orders(from, 10);
    const char *flow =
        penstock_ok("queue", "move", "planned", "planned-out", "--where", TIMEOUTS, "--as-flow")
            .out;
    assert_int_equal(visible_in(to), 0);
    penstock_ok("flow", "run", scratch_file("move.json", flow), "--drain");
    assert_int_equal(visible_in(to), 6);
}

TEST(an_unfinished_import_carries_on_and_a_finished_one_starts_again) {
    const char *url = given_queue("resumed");
    const char *line = "{\"version\":1,\"Body\":\"same\"}\n";
    const char *file =
        scratch_file("resumed.jsonl", format_text("%s%s%s%s", line, line, line, line));
    assert_contains(penstock_ok("queue", "import", "resumed", file, "--limit", "3").err,
                    "carries on");
    assert_contains(penstock_ok("queue", "import", url, file).err, "passed over 3 messages");
    assert_int_equal(visible_in(url), 4);

    penstock_ok("queue", "import", url, file, "--limit", "2");
    assert_int_equal(visible_in(url), 6);
    penstock_ok("queue", "import", url, file, "--limit", "1", "--reset");
    scratch_file("resumed.jsonl", format_text("{\"version\":1,\"Body\":\"edited\"}\n%s", line));
    assert_lacks(penstock_ok("queue", "import", url, file).err, "passed over");
    assert_int_equal(visible_in(url), 9);
    assert_contains(expect_status(1, penstock("queue", "import", url, scratch_path(""))).err,
                    "is a folder");
    penstock_ok("queue", "send", url, "- a body, not a flag");
}

TEST(an_import_needs_no_place_for_its_progress) {
    queue_server = use_sandbox();
    const char *url = given_queue("homeless");
    const char *file = scratch_file("homeless.jsonl", "{\"version\":1,\"Body\":\"x\"}\n");
    Process *import = process_spawn(ARGUMENTS("penstock", "queue", "import", url, file), NULL,
                                    ARGUMENTS(format_text("XDG_STATE_HOME=%s/state", file)));
    assert_contains(expect_status(0, process_finish(import)).err, "cannot carry on");
    assert_int_equal(visible_in(url), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_SERVER(a_peek_counts_searches_and_releases),
        ON_EACH_SERVER(nothing_is_received_where_it_could_dead_letter_without_a_yes),
        ON_EACH_SERVER(a_filtered_move_leaves_the_rest),
        ON_EACH_SERVER(ten_typed_attributes_survive_move_export_and_import),
        ON_EACH_SERVER(fifo_groups_keep_their_order_and_a_reimport_is_no_duplicate),
        ON_EACH_SERVER(redrive_returns_dead_letters),
        ON_EACH_SERVER(a_move_onto_the_same_queue_is_refused),
        cmocka_unit_test(each_dead_letter_goes_to_its_own_source),
        cmocka_unit_test(a_fifo_peek_says_what_it_cannot_see),
        cmocka_unit_test(an_export_replaces_no_file_and_a_damaged_one_sends_nothing),
        cmocka_unit_test(a_job_is_also_a_flow_that_runs),
        ON_EACH_SERVER(an_unfinished_import_carries_on_and_a_finished_one_starts_again),
        cmocka_unit_test(an_import_needs_no_place_for_its_progress),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
