/* kafka.publish, on librdkafka's mock cluster, read back with kcat. */
#include "../support/stored.h"

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

enum {
    PRODUCE_REQUEST = 0
};

static rd_kafka_t *host;
static rd_kafka_mock_cluster_t *cluster;

static int set_up(G_GNUC_UNUSED void **state) {
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(configuration, NULL);
    host = rd_kafka_new(RD_KAFKA_PRODUCER, configuration, NULL, 0);
    cluster = rd_kafka_mock_cluster_new(host, 1);
    penstock_ok("connection", "add", "events", "--kafka-brokers",
                rd_kafka_mock_cluster_bootstraps(cluster));
    return 0;
}

static int tear_down(G_GNUC_UNUSED void **state) {
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(host);
    return 0;
}

static const char *read_back(const char *topic, const char *format) {
    return expect_status(
               0, run_program(ARGUMENTS("kcat", "-C", "-e", "-q", "-X", "fetch.wait.max.ms=10",
                                        "-b", rd_kafka_mock_cluster_bootstraps(cluster), "-t",
                                        topic, "-f", format),
                              NULL))
        .out;
}

static FlowResult publish_lines(const char *lines, const char *fields) {
    return drain_flow("{'version':1,'name':'lines','source':{'type':'file.read','path':'%s'},'"
                      "steps':[{'type':'decode','format':'lines'},{'type':'kafka.publish',%s}]}",
                      scratch_file("lines", lines), fields);
}

TEST(an_upload_is_announced_fetched_enriched_and_published) {
    queue_server = use_moto();
    rd_kafka_mock_topic_create(cluster, "partner", 1, 1);
    store_bucket("nifi");
    const char *url = given_queue("uploads");
    penstock_ok("s3", "notify", "s3://nifi", "--queue", "uploads", "--yes");
    store("nifi", "eu/order 1.json", "{\"total\":19.90}");
    store("nifi", "us/2.json", "{\"total\":9007199254740993}");
    penstock_ok("flow", "run", "--drain",
                flow_file("{'version':1,'name':'s3-to-kafka','concurrency':1,'source':{'type':'sqs."
                          "poll','queue':'uploads'},'steps':["
                          "{'type':'s3.event','fetch':true},"
                          "{'type':'set','headers':{'tier':'standard'},'rules':[{'where':'$.total "
                          "> 100','headers':{'tier':'gold'}}]},"
                          "{'type':'kafka.publish','connection':'events','topic':'partner','key':'$"
                          "{s3ObjectKey}','headers':{'tier':'${tier}'}}]}"));
    scratch_file("records", read_back("partner", "%k|%h|%s\n"));
    assert_string_equal(take_lines("records"), "eu/order 1.json|tier=standard|{\"total\":19.90} "
                                               "us/2.json|tier=gold|{\"total\":9007199254740993}");
    assert_int_equal(visible_in(url) + in_flight_in(url), 0);
}

TEST(a_message_stays_queued_unless_kafka_confirms_it) {
    queue_server = use_moto();
    rd_kafka_mock_topic_create(cluster, "refusing", 1, 1);
    const char *url = given_queue("unconfirmed");
    given_message(url, "precious", NULL);
    rd_kafka_mock_push_request_errors(cluster, PRODUCE_REQUEST, 1,
                                      RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
    FlowResult result = drain_flow(
        "{'version':1,'name':'refused','source':{'type':'sqs.poll','queue':'unconfirmed'},'steps':["
        "{'type':'kafka.publish','connection':'events','topic':'refusing'}]}");
    assert_tally(result, .received = 1, .failed = 1);
    assert_contains(result.log, "too large");
    assert_string_equal(take_bodies(queue_server, url), "precious");
}

TEST(keys_are_placed_as_java_clients_place_them) {
    rd_kafka_mock_topic_create(cluster, "placed", 7, 1);
    assert_true(publish_lines("a\nbb\nccc\norder-1\norder-2\n",
                              "'connection':'events','topic':'placed','key':'${body}'")
                    .clean);
    rd_kafka_mock_topic_create(cluster, "reference", 7, 1);
    expect_status(
        0, run_program(ARGUMENTS("kcat", "-P", "-K:", "-X", "partitioner=murmur2", "-b",
                                 rd_kafka_mock_cluster_bootstraps(cluster), "-t", "reference"),
                       "a:x\nbb:x\nccc:x\norder-1:x\norder-2:x\n"));
    scratch_file("ours", read_back("placed", "%k=%p\n"));
    scratch_file("theirs", read_back("reference", "%k=%p\n"));
    const char *ours = take_lines("ours");
    assert_contains(ours, "order-2=");
    assert_string_equal(ours, take_lines("theirs"));
}

TEST(a_passing_fault_repeats_nothing_and_a_mebibyte_fits) {
    rd_kafka_mock_topic_create(cluster, "sizes", 1, 1);
    rd_kafka_mock_push_request_errors(cluster, PRODUCE_REQUEST, 1,
                                      RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS);
    const char *lines =
        format_text("a\n%s\nbb\n", keep_text(g_strnfill(AWS_MAX_MESSAGE_BYTES, 'x')));
    assert_true(publish_lines(lines, "'connection':'events','topic':'sizes'").clean);
    assert_string_equal(read_back("sizes", "%S "), "1 1048576 2 ");
}

TEST(a_broker_that_stops_confirming_fails_the_record_in_time) {
    rd_kafka_mock_topic_create(cluster, "stuck", 1, 1);
    for (int i = 0; i < 200; i++) {
        rd_kafka_mock_push_request_errors(cluster, PRODUCE_REQUEST, 1,
                                          RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS);
    }
    FlowResult result =
        publish_lines("a\n", "'connection':'events','topic':'stuck','timeout':'2s'");
    rd_kafka_mock_clear_request_errors(cluster, PRODUCE_REQUEST);
    assert_tally(result, .received = 1, .failed = 1);
    assert_contains(result.log, "no answer from Kafka");
}

TEST(publishing_goes_on_after_a_fatal_error) {
    rd_kafka_mock_topic_create(cluster, "fatal", 1, 1);
    rd_kafka_mock_push_request_errors(cluster, PRODUCE_REQUEST, 1,
                                      RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER);
    FlowResult result = run_flow_text(
        json_text("{'version':1,'name':'fatal','source':{'type':'timer','every':'50ms'},'steps':[{'"
                  "type':'kafka.publish','connection':'events','topic':'fatal'}]}"),
        (RunOptions){.limit = 1});
    assert_true(result.tally.failed > 0);
    assert_int_equal(result.tally.delivered, 1);
    assert_string_equal(read_back("fatal", "%o"), "0");
}

TEST(a_dead_broker_a_missing_topic_and_read_only_are_named) {
    const char *nowhere = format_text("127.0.0.1:%d", free_port());
    penstock_ok("connection", "add", "dead", "--kafka-brokers", nowhere);
    penstock_ok("connection", "add", "guarded", "--read-only", "--kafka-brokers", nowhere);
    assert_contains(publish_lines("a\n", "'connection':'dead','topic':'t','timeout':'500ms'").error,
                    format_text("no answer from Kafka at %s", nowhere));
    assert_contains(publish_lines("a\n", "'connection':'guarded','topic':'t'").error, "read-only");
    rd_kafka_mock_topic_set_error(cluster, "typo", RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
    assert_contains(publish_lines("a\n", "'connection':'events','topic':'typo'").error,
                    "\"create\"");
    FlowResult rehearsal = run_flow_text(
        json_text("{'version':1,'name':'dry','source':{'type':'timer','count':1},'steps':[{'type':'"
                  "kafka.publish','connection':'dead','topic':'t','key':'k'}]}"),
        (RunOptions){.rehearsal = true});
    assert_contains(rehearsal.effects, "publish t {\"key\":\"k\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_upload_is_announced_fetched_enriched_and_published),
        cmocka_unit_test(a_message_stays_queued_unless_kafka_confirms_it),
        cmocka_unit_test(keys_are_placed_as_java_clients_place_them),
        cmocka_unit_test(a_passing_fault_repeats_nothing_and_a_mebibyte_fits),
        cmocka_unit_test(a_broker_that_stops_confirming_fails_the_record_in_time),
        cmocka_unit_test(publishing_goes_on_after_a_fatal_error),
        cmocka_unit_test(a_dead_broker_a_missing_topic_and_read_only_are_named),
    };
    return RUN_TESTS(tests, set_up, tear_down);
}
