/* The sandbox's SQS and SNS, through our own calls. */
#include "../support/sandbox.h"

#include "penstock/aws/sns_admin.h"
#include "penstock/aws/sqs_admin.h"
#include "penstock/base/workers.h"
#include "penstock/service/policy.h"

static AwsClient *client;

static int connect_client(G_GNUC_UNUSED void **state) {
    client = use_sandbox()->client;
    return 0;
}

static const char *create(const char *name, const char *attribute, const char *value) {
    g_autoptr(Pairs) attributes = pairs_of(attribute, value, NULL);
    char *url = NULL;
    MUST(url = sqs_create_queue(client, name, attributes, NULL, &must));
    return keep_text(url);
}

static Outgoing text(const char *body, const char *group, const char *deduplication) {
    return (Outgoing){
        .body = body, .body_length = strlen(body), .group = group, .deduplication = deduplication};
}

static const char *post(const char *url, Outgoing message) {
    char *id = NULL;
    MUST(id = sqs_send(client, url, &message, NULL, &must));
    return keep_text(id);
}

static GPtrArray *receive(const char *url, int count) {
    GPtrArray *messages = NULL;
    MUST(messages = sqs_receive(client, url,
                                &(SqsReceive){.max_messages = count, .visibility_seconds = -1},
                                NULL, &must));
    return messages;
}

static const SqsMessage *at(const GPtrArray *messages, guint index) {
    assert_true(index < messages->len);
    return messages->pdata[index];
}

static const char *bodies(const char *url, int count) {
    g_autoptr(GPtrArray) messages = receive(url, count);
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < messages->len; i++) {
        g_string_append_printf(all, "%s%s", i ? " " : "",
                               (const char *)g_bytes_get_data(at(messages, i)->body, NULL));
    }
    return keep_text(g_string_free(all, FALSE));
}

/* The code of the entry's failure, or "". A negative time deletes. */
static const char *settle(const char *url, const SqsMessage *message, int seconds) {
    const char *handle = message->receipt_handle;
    EntryResult result = {0};
    MUST(seconds < 0
             ? sqs_delete_batch(client, url, &handle, 1, &result, NULL, &must)
             : sqs_change_visibility_batch(client, url, &handle, 1, seconds, &result, NULL, &must));
    const char *code = format_text("%s", error_remote_code(result.error));
    entry_results_clear(&result, 1);
    return code;
}

/* Visible, in flight and delayed. */
static const char *depth(const char *url) {
    g_autoptr(Pairs) attributes = NULL;
    MUST(attributes = sqs_get_attributes(client, url, NULL, &must));
    return format_text("%s %s %s", pairs_get(attributes, "ApproximateNumberOfMessages"),
                       pairs_get(attributes, "ApproximateNumberOfMessagesNotVisible"),
                       pairs_get(attributes, "ApproximateNumberOfMessagesDelayed"));
}

TEST(a_message_is_delayed_hidden_shown_again_and_expires) {
    const char *url = create("life", "MessageRetentionPeriod", "3600");
    Outgoing message = text("one", NULL, NULL);
    message.delayed = true;
    message.delay_seconds = 600;
    post(url, message);
    assert_string_equal(depth(url), "0 0 1");
    sandbox_pass_time(600);
    g_autoptr(GPtrArray) first = receive(url, 10);
    assert_string_equal(depth(url), "0 1 0");
    assert_string_equal(settle(url, at(first, 0), 900), "");
    sandbox_pass_time(300);
    assert_string_equal(bodies(url, 10), "");
    sandbox_pass_time(600);
    assert_string_equal(settle(url, at(first, 0), 5), "AWS.SimpleQueueService.MessageNotInflight");
    g_autoptr(GPtrArray) second = receive(url, 10);
    assert_string_equal(pairs_get(at(second, 0)->system, "ApproximateReceiveCount"), "2");
    assert_string_equal(settle(url, at(first, 0), -1), "");
    assert_string_equal(depth(url), "0 1 0");
    sandbox_pass_time(3600);
    assert_string_equal(depth(url), "0 0 0");
    assert_string_equal(settle(url, at(second, 0), 5), "InvalidParameterValue");
}

TEST(a_fifo_group_waits_for_its_messages_in_flight) {
    const char *url = create("groups.fifo", "ContentBasedDeduplication", "true");
    const char *first_id = post(url, text("a1", "a", NULL));
    post(url, text("b1", "b", NULL));
    post(url, text("a2", "a", NULL));
    post(url, text("a3", "a", NULL));
    assert_string_equal(post(url, text("a1", "b", NULL)), first_id);
    g_autoptr(GPtrArray) held = receive(url, 2);
    assert_string_equal(bodies(url, 10), "b1");
    assert_string_equal(settle(url, at(held, 0), -1), "");
    assert_string_equal(bodies(url, 10), "");
    assert_string_equal(settle(url, at(held, 1), 0), "");
    assert_string_equal(bodies(url, 10), "a2 a3");
    assert_string_equal(settle(url, at(held, 1), -1), "InvalidParameterValue");
    sandbox_pass_time(301);
    assert_string_not_equal(post(url, text("a1", "a", NULL)), first_id);
    assert_string_equal(bodies(url, 10), "b1 a2 a3 a1");
}

/* Random sends, receives, releases and deletes: each group comes out whole and in order. */
TEST(fifo_order_holds_through_random_use) {
    enum {
        GROUPS = 4
    };
    const char *url = create("random.fifo", "VisibilityTimeout", "600");
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    int sent[GROUPS] = {0};
    int deleted[GROUPS] = {0};
    for (int step = 0; step < 300 || !text_equal(depth(url), "0 0 0"); step++) {
        if (step < 300 && g_rand_int_range(random, 0, 4) > 0) {
            int group = g_rand_int_range(random, 0, GROUPS);
            post(url, text(format_text("%d", sent[group]++), format_text("%d", group),
                           format_text("%d", step)));
            continue;
        }
        g_autoptr(GPtrArray) messages = receive(url, g_rand_int_range(random, 1, 11));
        guint handled = (guint)g_rand_int_range(random, 0, 11);
        for (guint i = 0; i < messages->len; i++) {
            gint64 group = pairs_get_integer(at(messages, i)->system, "MessageGroupId", 0);
            if (i < handled) {
                assert_string_equal(g_bytes_get_data(at(messages, i)->body, NULL),
                                    format_text("%d", deleted[group]++));
                assert_string_equal(settle(url, at(messages, i), -1), "");
            } else if (g_rand_boolean(random)) {
                assert_string_equal(settle(url, at(messages, i), 0), "");
            }
        }
        sandbox_pass_time(g_rand_boolean(random) ? 600 : 0);
    }
    assert_memory_equal(sent, deleted, sizeof sent);
}

static Json *call(const char *operation, const char *url, const char *request, GError **error) {
    return sqs_call(client, &(AwsCall){.operation = operation}, url, json_parse(request, -1, NULL),
                    NULL, error);
}

static const char *answer(const char *operation, const char *url, const char *request) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) reply = call(operation, url, request, &error);
    return keep_text(reply ? json_print(reply) : g_strdup(error_remote_code(error)));
}

TEST(a_repeated_fifo_receive_gets_the_same_messages) {
    const char *url = create("attempts.fifo", NULL, NULL);
    post(url, text("only", "g", "1"));
    const char *first = answer("ReceiveMessage", url, "{\"ReceiveRequestAttemptId\":\"x\"}");
    assert_contains(first, "only");
    assert_string_equal(answer("ReceiveMessage", url, "{\"ReceiveRequestAttemptId\":\"x\"}"),
                        first);
    assert_string_equal(answer("ReceiveMessage", url, "{\"ReceiveRequestAttemptId\":\"y\"}"), "{}");
}

TEST(bad_requests_get_the_codes_of_sqs) {
    const char *url = create("strict", NULL, NULL);
    const char *cases[][3] = {
        {"SendMessage", "{\"MessageBody\":\"\"}", "MissingRequiredParameterException"},
        {"SendMessage", "{\"MessageBody\":\"a\\u0000\"}", "InvalidMessageContents"},
        {"SendMessage", "{\"MessageBody\":\"a\",\"MessageDeduplicationId\":\"1\"}",
         "InvalidParameterValue"},
        {"SendMessage",
         "{\"MessageBody\":\"a\",\"MessageAttributes\":{\"Hello\":{\"DataType\":\"String\","
         "\"StringValue\":\"There\"},"
         "\"General\":{\"DataType\":\"String\",\"StringValue\":\"Kenobi\"}}}",
         "fca026605781cb4126a1e9044df24232"},
        {"SendMessageBatch", "{\"Entries\":[]}", "EmptyBatchRequest"},
        {"SendMessageBatch", "{\"Entries\":[{\"Id\":\"a\"},{\"Id\":\"a\"}]}",
         "BatchEntryIdsNotDistinct"},
        {"SendMessageBatch", "{\"Entries\":[{\"Id\":\"a\"}]}", "\"Code\":\"MissingParameter\""},
        {"ReceiveMessage", "{\"MaxNumberOfMessages\":11}", "InvalidParameterValue"},
        {"DeleteMessage", "{\"ReceiptHandle\":\"nonsense\"}", "ReceiptHandleIsInvalid"},
        {"DeleteMessage", "{}", "ReceiptHandleIsInvalid"},
        {"SetQueueAttributes", "{\"Attributes\":{\"DelaySeconds\":\"901\"}}",
         "InvalidAttributeValue"},
        {"SetQueueAttributes", "{\"Attributes\":[1]}", "InvalidAttributeName"},
        {"GetQueueAttributes", "{\"AttributeNames\":[\"FifoQueue\"]}", "InvalidAttributeName"},
        {"CreateQueue", "{\"QueueName\":\"strict\",\"Attributes\":{\"DelaySeconds\":\"1\"}}",
         "QueueNameExists"},
        {"CreateQueue", "{\"QueueName\":\"plain.fifo\"}", "InvalidParameterValue"},
        {"AddPermission", "{}", "UnsupportedOperation"},
        {"PurgeQueue", "{}", "{}"},
        {"PurgeQueue", "{}", "PurgeQueueInProgress"},
        {"DeleteQueue", "{}", "{}"},
        {"ReceiveMessage", "{}", "QueueDoesNotExist"},
        {"CreateQueue", "{\"QueueName\":\"strict\"}", "QueueDeletedRecently"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_contains(answer(cases[i][0], url, cases[i][1]), cases[i][2]);
    }
}

static bool move_has_ended(void *arn) {
    g_autoptr(Pairs) task = sqs_latest_move_task(client, arn, NULL, NULL);
    return text_equal(pairs_get(task, "Status"), "COMPLETED");
}

TEST(dead_letters_name_their_source_and_can_be_moved_back) {
    const char *dead = create("work-dlq", NULL, NULL);
    const char *url = create("work", "RedrivePolicy",
                             "{\"deadLetterTargetArn\":\"" SANDBOX_ARN(
                                 "sqs", "work-dlq") "\",\"maxReceiveCount\":\"2\"}");
    const char *id = post(url, text("poison", NULL, NULL));
    for (int round = 0; round < 3; round++) {
        assert_string_equal(bodies(url, 1), round < 2 ? "poison" : "");
        sandbox_pass_time(30);
    }
    g_autoptr(GPtrArray) letters = receive(dead, 1);
    assert_string_equal(at(letters, 0)->id, id);
    assert_string_equal(pairs_get(at(letters, 0)->system, "DeadLetterQueueSourceArn"),
                        SANDBOX_ARN("sqs", "work"));
    assert_contains(answer("ListDeadLetterSourceQueues", dead, "{}"), url);
    sandbox_pass_time(30);
    MUST(sqs_start_move_task(client, SANDBOX_ARN("sqs", "work-dlq"), NULL, 0, NULL, &must));
    wait_until(move_has_ended, SANDBOX_ARN("sqs", "work-dlq"), "the move");
    g_autoptr(GPtrArray) back = receive(url, 1);
    assert_string_not_equal(at(back, 0)->id, id);
    assert_string_equal(depth(dead), "0 0 0");
}

TEST(a_move_task_can_be_cancelled) {
    const char *arn = SANDBOX_ARN("sqs", "slow-dlq");
    const char *dead = create("slow-dlq", NULL, NULL);
    create("slow", "RedrivePolicy", format_text("{\"deadLetterTargetArn\":\"%s\"}", arn));
    for (int i = 0; i < 200; i++) {
        post(dead, text("letter", NULL, NULL));
    }
    MUST(sqs_start_move_task(client, arn, SANDBOX_ARN("sqs", "slow"), 1, NULL, &must));
    g_autoptr(Pairs) task = sqs_latest_move_task(client, arn, NULL, NULL);
    MUST(sqs_cancel_move_task(client, arn, pairs_get(task, "TaskHandle"), NULL, &must));
    g_autoptr(Pairs) ended = sqs_latest_move_task(client, arn, NULL, NULL);
    assert_string_equal(pairs_get(ended, "Status"), "CANCELLED");
    assert_string_equal(
        depth(dead),
        format_text("%d 0 0",
                    200 - (int)pairs_get_integer(ended, "ApproximateNumberOfMessagesMoved", -1)));
}

static _Atomic int polled;

static void poll_once(void *url) {
    SqsReceive options = {.max_messages = 1, .wait_seconds = 20, .visibility_seconds = 600};
    g_autoptr(GPtrArray) messages = sqs_receive(client, url, &options, NULL, NULL);
    polled += messages ? (int)messages->len : 0;
}

TEST(many_long_polls_each_get_a_message) {
    const char *url = create("crowd", NULL, NULL);
    g_autoptr(Workers) pollers = workers_new(256);
    for (int i = 0; i < 256; i++) {
        workers_run(pollers, poll_once, (void *)url);
    }
    for (int i = 0; i < 256; i++) {
        post(url, text("for one", NULL, NULL));
    }
    workers_wait(pollers);
    assert_int_equal(polled, 256);
    assert_string_equal(depth(url), "0 256 0");
}

static void subscribe(const char *topic, const char *queue, const char *filter, bool raw) {
    g_autoptr(Pairs) attributes =
        pairs_of("FilterPolicy", filter, "RawMessageDelivery", raw ? "true" : NULL, NULL);
    g_autofree char *arn = NULL;
    MUST(arn = sns_subscribe_queue(client, topic, format_text(SANDBOX_ARN("sqs", "%s"), queue),
                                   attributes, NULL, &must));
}

TEST(a_topic_fans_out_by_filter_and_policy) {
    g_autofree char *topic = sns_create_topic(client, "news", NULL, NULL, NULL);
    Delivery other = {SANDBOX_ARN("sns", "other"), NULL, SANDBOX_ARN("sqs", "closed")};
    const char *all = create("all", NULL, NULL);
    const char *europe = create("europe", NULL, NULL);
    const char *closed =
        create("closed", "Policy", keep_text(policy_with_delivery(NULL, &other, NULL)));
    subscribe(topic, "all", NULL, false);
    subscribe(topic, "europe", "{\"region\":[{\"prefix\":\"eu-\"}]}", true);
    subscribe(topic, "closed", NULL, true);
    g_autoptr(Attributes) attributes = attributes_new();
    attributes_add(attributes, "region", "String", "eu-west");
    Outgoing batch[] = {text("plain", NULL, NULL), text("tagged", NULL, NULL),
                        text("bad", NULL, "id")};
    batch[1].attributes = attributes;
    EntryResult results[3] = {0};
    MUST(sns_publish_batch(client, topic, batch, 3, results, NULL, &must));
    assert_string_equal(error_remote_code(results[2].error), "InvalidParameter");
    assert_contains(bodies(all, 1), results[0].message_id);
    entry_results_clear(results, 3);
    assert_contains(bodies(all, 10), "\"region\":{\"Type\":\"String\",\"Value\":\"eu-west\"}");
    g_autoptr(GPtrArray) raw = receive(europe, 10);
    assert_int_equal(raw->len, 1);
    assert_string_equal(attributes_find(at(raw, 0)->attributes, "region")->value, "eu-west");
    assert_string_equal(depth(closed), "0 0 0");
}

TEST(a_fifo_topic_drops_repeats_and_keeps_the_group) {
    g_autofree char *topic = sns_create_topic(client, "ledger.fifo", NULL, NULL, NULL);
    const char *url = create("ledger.fifo", NULL, NULL);
    subscribe(topic, "ledger.fifo", NULL, true);
    for (int i = 0; i < 2; i++) {
        Outgoing message = text("entry", "account-7", "same");
        g_free(sns_publish(client, topic, &message, NULL, NULL));
    }
    g_autoptr(GPtrArray) messages = receive(url, 10);
    assert_int_equal(messages->len, 1);
    assert_string_equal(pairs_get(at(messages, 0)->system, "MessageGroupId"), "account-7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_is_delayed_hidden_shown_again_and_expires),
        cmocka_unit_test(a_fifo_group_waits_for_its_messages_in_flight),
        cmocka_unit_test(fifo_order_holds_through_random_use),
        cmocka_unit_test(a_repeated_fifo_receive_gets_the_same_messages),
        cmocka_unit_test(bad_requests_get_the_codes_of_sqs),
        cmocka_unit_test(dead_letters_name_their_source_and_can_be_moved_back),
        cmocka_unit_test(a_move_task_can_be_cancelled),
        cmocka_unit_test(many_long_polls_each_get_a_message),
        cmocka_unit_test(a_topic_fans_out_by_filter_and_policy),
        cmocka_unit_test(a_fifo_topic_drops_repeats_and_keeps_the_group),
    };
    return RUN_TESTS(tests, connect_client, NULL);
}
