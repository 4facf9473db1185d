/* The usual queue flows of the products in docs/migrating.md, on moto. */
#include "../support/stored.h"

static int set_up(G_GNUC_UNUSED void **state) {
    queue_server = use_moto();
    return 0;
}

TEST(fuse_online_filters_a_queue_into_a_topic_and_a_bucket) {
    const char *orders = given_queue("orders");
    const char *listener = given_queue("listener");
    penstock_ok("topic", "create", "north");
    penstock_ok("topic", "subscribe", "north", "listener", "--raw");
    given_message(orders, "{\"region\":\"north\"}", NULL);
    given_message(orders, "{\"region\":\"south\"}", NULL);
    assert_tally(
        drain_flow(
            "{'version':1,'name':'fuse','source':{'type':'sqs.poll','queue':'orders'},'steps':["
            "{'type':'filter','where':'$.region == "
            "`north`'},{'type':'sns.publish','topic':'north'},"
            "{'type':'s3.put','bucket':'copies','create':true}]}"),
        .received = 2, .delivered = 1, .filtered = 1);
    assert_string_equal(take_bodies(queue_server, listener), "{\"region\":\"north\"}");
    assert_string_equal(take_bodies(queue_server, orders), "{\"region\":\"south\"}");
    assert_true(g_str_has_prefix(stored_keys("copies"), "s3.put_"));
    assert_string_equal(stored_text("copies", stored_keys("copies")), "{\"region\":\"north\"}");
}

TEST(the_sqs_service_receives_sends_and_then_deletes) {
    const char *inbox = given_queue("inbox");
    const char *outbox = given_queue("outbox");
    given_message(inbox, "hello", NULL);
    assert_true(
        drain_flow("{'version':1,'name':'service','source':{'type':'timer','count':1},'steps':["
                   "{'type':'sqs.receive','queue':'inbox','out':'msgprt1'},{'type':'sqs.send','"
                   "queue':'outbox','in':'msgprt1'},"
                   "{'type':'sqs.delete','queue':'inbox'}]}")
            .clean);
    assert_string_equal(take_bodies(queue_server, outbox), "hello");
    assert_int_equal(visible_in(inbox) + in_flight_in(inbox), 0);
}

TEST(the_integration_engine_fetches_splits_and_sends_with_attributes) {
    store_bucket("results");
    given_queue("arrivals");
    const char *url = given_queue("results.fifo");
    penstock_ok("s3", "notify", "results", "arrivals", "-y");
    g_autoptr(Pairs) headers = pairs_of("x-amz-meta-tenant", "acme", NULL);
    store_with("results", "batch.txt", "one\ntwo\n", headers);
    assert_true(
        drain_flow(
            "{'version':1,'name':'engine','source':{'type':'sqs.poll','queue':'arrivals'},'steps':["
            "{'type':'s3.event','fetch':true,'as':'text'},{'type':'decode','format':'lines'},"
            "{'type':'sqs.send','queue':'results.fifo','group':'${tenant}',"
            "'attributes':[{'name':'tenantId','type':'String','value':'${tenant}'}]}]}")
            .clean);
    g_autoptr(GPtrArray) messages = empty_queue(queue_server, url);
    assert_int_equal(messages->len, 2);
    const SqsMessage *last = messages->pdata[1];
    assert_string_equal(g_bytes_get_data(last->body, NULL), "two");
    assert_string_equal(attributes_find(last->attributes, "tenantId")->value, "acme");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fuse_online_filters_a_queue_into_a_topic_and_a_bucket),
        cmocka_unit_test(the_sqs_service_receives_sends_and_then_deletes),
        cmocka_unit_test(the_integration_engine_fetches_splits_and_sends_with_attributes),
    };
    return RUN_TESTS(tests, set_up, NULL);
}
