/* The SQS and SNS steps and their safe defaults, on moto. */
#include "../support/flows.h"
#include "../support/queue_contents.h"

#define POLL(queue, more) "'source':{'type':'sqs.poll','queue':'" queue "'" more "}"
#define SEND(queue, more) "{'type':'sqs.send','queue':'" queue "'" more "}"
#define KEEP_A "{'type':'filter','where':'body =~ `^a`'}"

static const char *filled(const char *name, const char *const *bodies) {
    const char *url = make_queue(use_moto(), name, NULL);
    fill_queue(use_moto(), url, bodies);
    return url;
}

static const char *empty(const char *name) {
    return make_queue(use_moto(), name, NULL);
}

static const char *bodies_in(const char *url) {
    return take_bodies(use_moto(), url);
}

TEST(attributes_survive_and_more_can_be_added) {
    const char *from = empty("attributes-from");
    const char *to = empty("attributes-to");
    g_autoptr(Attributes) attributes = attributes_new();
    attributes_add(attributes, "raw", "Binary", "AAH/");
    attributes_add(attributes, "price", "Number.euro", "19.90");
    attributes_add(attributes, "tenant", "String", "old");
    const char *body = "{\"id\": 9007199254740993}";
    MUST(keep_text(
        sqs_send(use_moto()->client, from,
                 &(Outgoing){.body = body, .body_length = strlen(body), .attributes = attributes},
                 NULL, &must)));
    assert_tally(
        drain_flow("{" POLL("attributes-from", "") ",'steps':[" SEND(
            "attributes-to", ",'attributes':[{'name':'tenant','value':'${sqsMsgAttrtenant}er'},{'"
                             "name':'id','type':'Number','value':'${$.id}'}]") "]}"),
        1, 1, 0, 0, 0);
    g_autoptr(GPtrArray) arrived = empty_queue(use_moto(), to);
    const SqsMessage *message = arrived->pdata[0];
    assert_string_equal(g_bytes_get_data(message->body, NULL), body);
    assert_int_equal(message->attributes->len, 4);
    assert_string_equal(attributes_find(message->attributes, "raw")->value, "AAH/");
    assert_string_equal(attributes_find(message->attributes, "price")->type, "Number.euro");
    assert_string_equal(attributes_find(message->attributes, "tenant")->value, "older");
    assert_string_equal(attributes_find(message->attributes, "id")->value, "9007199254740993");
    assert_int_equal(queue_depth(use_moto(), from), 0);
}

TEST(a_filtered_message_stays_unless_the_flow_says_otherwise) {
    const char *from = filled("filter-from", ARGUMENTS("a1", "b1", "a2"));
    const char *to = empty("filter-to");
    assert_tally(
        drain_flow("{" POLL("filter-from", "") ",'steps':[" KEEP_A "," SEND("filter-to", "") "]}"),
        3, 2, 1, 0, 0);
    assert_string_equal(bodies_in(to), "a1 a2");
    /* Seen once more at once, so the first run released it. */
    assert_tally(
        drain_flow("{" POLL("filter-from", ",'delete_filtered':true") ",'steps':[" KEEP_A "]}"), 1,
        0, 1, 0, 0);
    assert_int_equal(queue_depth(use_moto(), from), 0);
}

TEST(a_filter_can_delete_what_it_rejects_with_a_step) {
    const char *from = filled("discard-from", ARGUMENTS("b1"));
    assert_tally(
        drain_flow("{" POLL("discard-from",
                            "") ",'steps':[{'type':'filter','where':'1 == 2',"
                                "'otherwise':[{'type':'sqs.delete','queue':'discard-from'}]}]}"),
        1, 0, 1, 0, 0);
    assert_int_equal(queue_depth(use_moto(), from), 0);
}

TEST(an_attribute_type_may_be_in_any_letter_case) {
    filled("typed-from", ARGUMENTS("a"));
    const char *to = empty("typed-to");
    assert_true(drain_flow("{" POLL("typed-from", "") ",'steps':[" SEND(
                               "typed-to",
                               ",'attributes':[{'name':'n','type':'NUMBER.EUR','value':'5'}]") "]}")
                    .clean);
    g_autoptr(GPtrArray) arrived = empty_queue(use_moto(), to);
    assert_string_equal(attributes_find(((SqsMessage *)arrived->pdata[0])->attributes, "n")->type,
                        "Number.EUR");
}

TEST(fifo_groups_and_equal_bodies_survive) {
    filled("order-from.fifo", ARGUMENTS("a1", "b1", "a2", "a2", "b2"));
    const char *to = empty("order-to.fifo");
    assert_tally(drain_flow("{" POLL("order-from.fifo", "") ",'steps':[" SEND(
                     "order-to.fifo", ",'body':'${body}${sqsMessageGroupId}'") "]}"),
                 5, 5, 0, 0, 0);
    g_autoptr(GPtrArray) arrived = empty_queue(use_moto(), to);
    g_autoptr(GString) group_a = g_string_new(NULL);
    for (guint i = 0; i < arrived->len; i++) {
        const SqsMessage *message = arrived->pdata[i];
        if (text_equal(pairs_get(message->system, "MessageGroupId"), "a")) {
            g_string_append(group_a, g_bytes_get_data(message->body, NULL));
        }
    }
    assert_int_equal(arrived->len, 5);
    assert_string_equal(group_a->str, "a1aa2aa2a");
}

TEST(a_fifo_message_can_go_to_a_standard_queue) {
    filled("mixed.fifo", ARGUMENTS("a1", "a2"));
    const char *to = empty("mixed-to");
    assert_tally(drain_flow("{" POLL("mixed.fifo", "") ",'steps':[" SEND("mixed-to", "") "]}"), 2,
                 2, 0, 0, 0);
    assert_string_equal(bodies_in(to), "a1 a2");
}

TEST(a_kept_fifo_message_is_refused_or_named) {
    const char *from = filled("blocked.fifo", ARGUMENTS("b1", "a1"));
    const char *flow = flow_file("{" POLL("blocked.fifo", "") ",'steps':[" KEEP_A "]}");
    assert_contains(expect_status(2, penstock("flow", "run", flow)).err, "block its group");
    assert_contains(expect_status(1, penstock("flow", "run", flow, "--drain")).err,
                    "1 FIFO group blocked by a message that stays in the queue: b");
    assert_string_equal(bodies_in(from), "b1");
}

TEST(deduplication_strategies) {
    const char *to = empty("strategies.fifo");
    const char *source =
        format_text("'source':{'type':'file.read','path':'%s'}", scratch_file("rows", "x\nx\ny\n"));
    const struct {
        const char *settings;
        const char *arrives;
    } cases[] = {{"", "x x y"},
                 {",'deduplication':'content','group':'constant'", "x y"},
                 {",'deduplication':'exchange_id','group':'exchange_id'", "x x y"},
                 {",'deduplication':'all-${fileName}'", "x"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_tally(drain_flow("{%s,'steps':[{'type':'decode','format':'lines'}," SEND(
                                    "strategies.fifo", "%s") "]}",
                                source, cases[i].settings),
                     1, 1, 0, 0, 0);
        assert_string_equal(bodies_in(to), cases[i].arrives);
    }
}

TEST(the_queue_and_delay_can_vary_by_message) {
    filled("route-from", ARGUMENTS("{\"to\":\"x\",\"wait\":0}", "{\"to\":\"y\",\"wait\":600}",
                                   "{\"to\":\"typo\",\"wait\":0}"));
    const char *x = empty("route-x");
    const char *y = empty("route-y");
    FlowResult result = drain_flow("{" POLL("route-from", "") ",'steps':[" SEND(
        "route-${$.to}", ",'body':'${$.to}','delay':'${$.wait}','batch':false") "]}");
    assert_tally(result, 3, 2, 0, 1, 0);
    assert_contains(result.log, "the queue route-typo does not exist");
    assert_string_equal(bodies_in(x), "x");
    assert_string_equal(bodies_in(y), "");
    assert_int_equal(queue_depth(use_moto(), y), 1);
}

TEST(a_typo_creates_nothing_and_a_loop_is_refused) {
    const char *from = filled("typo-from", ARGUMENTS("a"));
    assert_contains(drain_flow("{" POLL("typo-from", "") ",'steps':[" SEND("made", "") "]}").error,
                    "\"create\": true");
    assert_contains(
        drain_flow("{" POLL("typo-from", "") ",'steps':[{'type':'sns.publish','topic':'none'}]}")
            .error,
        "\"create\": true");
    assert_contains(
        drain_flow("{" POLL("typo-from", "") ",'steps':[" SEND("typo-from", "") "]}").error,
        "go round for ever");
    assert_contains(
        drain_flow("{" POLL("typo-from", "") ",'steps':[" SEND("made", ",'enabled':false") "]}")
            .error,
        "only destination is disabled");
    assert_int_equal(queue_depth(use_moto(), from), 1);
    assert_tally(
        drain_flow("{" POLL("typo-from", "") ",'steps':[" SEND("made", ",'create':true") "]}"), 1,
        1, 0, 0, 0);
    assert_string_equal(bodies_in(empty("made")), "a");
}

TEST(a_flow_receives_sends_and_deletes_in_the_middle) {
    const char *from = filled("middle-from", ARGUMENTS("waiting"));
    const char *to = empty("middle-to");
    const char *flow = json_text(
        "{'source':{'type':'timer','every':'1ms','count':1},'steps':["
        "{'type':'sqs.receive','queue':'middle-from','wait':1,'out':'order','receipt_header':'mine'"
        "}," SEND("middle-to", ",'in':'order'") ",{'type':'log','text':'${sqs_message_id} became "
                                                "${sqsSentMessageId}'},"
                                                "{'type':'sqs.delete','queue':'middle-from','"
                                                "receipt_header':'mine'}]}");
    FlowResult result = run_flow_text(flow, (RunOptions){0});
    assert_tally(result, 1, 1, 0, 0, 0);
    g_autoptr(GPtrArray) arrived = empty_queue(use_moto(), to);
    assert_contains(result.log, ((SqsMessage *)arrived->pdata[0])->id);
    assert_int_equal(queue_depth(use_moto(), from), 0);
    assert_contains(run_flow_text(flow, (RunOptions){0}).log, "still empty after 1s");
}

TEST(a_delete_step_waits_for_every_piece) {
    const char *from = filled("pieces-from", ARGUMENTS("1,2", "3,x"));
    empty("pieces-to");
    assert_tally(
        drain_flow("{" POLL("pieces-from", ",'delete':false") ",'steps':[{'type':'split','"
                                                              "delimiter':','}," SEND(
                                                                  "pieces-to",
                                                                  ",'attributes':[{'name':'n','"
                                                                  "type':'Number','value':'${body}'"
                                                                  "}]") ",{'type':'sqs.delete','"
                                                                        "queue':'pieces-from'}]}"),
        2, 1, 0, 1, 0);
    assert_string_equal(bodies_in(from), "3,x");
}

TEST(publishing_reaches_subscribers_with_attributes) {
    filled("publish-from", ARGUMENTS("a&b", "é"));
    const char *to = empty("subscriber");
    penstock_ok("topic", "create", "news");
    penstock_ok("topic", "subscribe", "news", "subscriber");
    assert_tally(
        drain_flow("{" POLL("publish-from", "") ",'steps':[{'type':'sns.publish','topic':'news','"
                                                "subject':'Hello','attributes':{'kind':'test'}}]}"),
        2, 2, 0, 0, 0);
    const char *envelopes = bodies_in(to);
    assert_contains(envelopes, "a&b");
    assert_contains(envelopes, "\"Subject\": \"Hello\"");
    assert_contains(envelopes, "\"kind\"");
}

TEST(a_fifo_topic_keeps_the_order) {
    filled("topic-from.fifo", ARGUMENTS("a1", "a2", "a2"));
    const char *to = empty("topic-to.fifo");
    penstock_ok("topic", "create", "ordered.fifo");
    penstock_ok("topic", "subscribe", "ordered.fifo", "topic-to.fifo", "--raw");
    assert_tally(
        drain_flow("{" POLL("topic-from.fifo",
                            "") ",'steps':[{'type':'sns.publish','topic':'ordered.fifo'}]}"),
        3, 3, 0, 0, 0);
    assert_string_equal(bodies_in(to), "a1 a2 a2");
}

TEST(a_dry_run_changes_nothing_and_asks_where_it_could) {
    const char *from = filled("dry-from", ARGUMENTS("a"));
    const char *to = empty("dry-to");
    const char *flow = flow_file("{" POLL("${from}", "") ",'steps':[" SEND("dry-to", "") "]}");
    Outcome outcome = penstock_ok("flow", "run", flow, "--dry-run", "--set", "from=dry-from");
    assert_contains(outcome.out, "would send to dry-to: {\"body\":\"a\"}");
    assert_contains(outcome.out, "would delete from dry-from");
    assert_string_equal(bodies_in(from), "a");
    assert_string_equal(bodies_in(to), "");
    penstock_ok("queue", "create", "guarded", "--dead-letter-queue", "dry-to", "--max-receives",
                "2");
    assert_contains(
        expect_status(2, penstock("flow", "run", flow, "--dry-run", "--set", "from=guarded")).err,
        "--yes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_survive_and_more_can_be_added),
        cmocka_unit_test(a_filtered_message_stays_unless_the_flow_says_otherwise),
        cmocka_unit_test(a_filter_can_delete_what_it_rejects_with_a_step),
        cmocka_unit_test(an_attribute_type_may_be_in_any_letter_case),
        cmocka_unit_test(fifo_groups_and_equal_bodies_survive),
        cmocka_unit_test(a_fifo_message_can_go_to_a_standard_queue),
        cmocka_unit_test(a_kept_fifo_message_is_refused_or_named),
        cmocka_unit_test(deduplication_strategies),
        cmocka_unit_test(the_queue_and_delay_can_vary_by_message),
        cmocka_unit_test(a_typo_creates_nothing_and_a_loop_is_refused),
        cmocka_unit_test(a_flow_receives_sends_and_deletes_in_the_middle),
        cmocka_unit_test(a_delete_step_waits_for_every_piece),
        cmocka_unit_test(publishing_reaches_subscribers_with_attributes),
        cmocka_unit_test(a_fifo_topic_keeps_the_order),
        cmocka_unit_test(a_dry_run_changes_nothing_and_asks_where_it_could),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
