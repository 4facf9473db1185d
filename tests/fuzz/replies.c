/* A server's replies, good and bad, as each call reads them. */
#include "fuzz.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/s3_notification.h"
#include "penstock/aws/sns_admin.h"
#include "penstock/aws/sqs_admin.h"
#include "penstock/aws/sts.h"
#include "penstock/service/archive.h"

#define QUEUE "http://127.0.0.1/111122223333/orders"
#define TOPIC "arn:aws:sns:eu-west-1:111122223333:events"

static const Outgoing messages[] = {{.body = "a", .body_length = 1},
                                    {.body = "b", .body_length = 1}};

/* A client whose next call is answered with the sample. */
static AwsClient *answered(const Sample *sample) {
    static AwsClient *client;
    aws_client_free(client);
    g_autoptr(Credentials) keys = credentials_new("AKIDEXAMPLE", "made-up", NULL, 0);
    client = aws_client_new(&(AwsSettings){.region = "eu-west-1", .max_attempts = 1},
                            credential_provider_new_fixed(keys));
    canned_reply(sample);
    return client;
}

static void take_pairs(Pairs *pairs, GError **error) {
    succeeded(pairs, error);
    pairs_free(pairs);
}

static void take_names(GStrv names, GError **error) {
    succeeded(names, error);
    g_strfreev(names);
}

/* Each entry has exactly one outcome. */
static void take_results(bool sent, EntryResult *results, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(messages) && sent; i++) {
        REQUIRE((results[i].message_id == NULL) != (results[i].error == NULL));
    }
    succeeded(sent, error);
    entry_results_clear(results, G_N_ELEMENTS(messages));
}

static bool visit_version(const S3Version *version, G_GNUC_UNUSED void *data,
                          G_GNUC_UNUSED GError **error) {
    REQUIRE(version->entry.key && version->id);
    return true;
}

static void fuzz_listing(const Sample *sample) {
    GError *error = NULL;
    g_autoptr(S3Page) page =
        s3_list_page(answered(sample), &(S3ListRequest){.bucket = "shop"}, NULL, &error);
    guint count = succeeded(page, &error) ? page->entries->len : 0;
    for (guint i = 0; i < count; i++) {
        const S3Entry *entry = &g_array_index(page->entries, S3Entry, i);
        REQUIRE(entry->key && entry->size >= 0);
    }
    succeeded(s3_for_each_version(answered(sample), "shop", "", visit_version, NULL, NULL, &error),
              &error);
}

static void fuzz_s3(const Sample *sample) {
    const S3Object objects[] = {{.bucket = "shop", .key = "a"}, {.bucket = "shop", .key = "b"}};
    GError *error = NULL;
    take_pairs(s3_list_buckets(answered(sample), NULL, &error), &error);
    take_pairs(s3_get_tags(answered(sample), objects, NULL, &error), &error);
    g_autofree char *etag = s3_copy(answered(sample), objects, objects + 1, NULL, NULL, &error);
    succeeded(etag, &error);
    GError *failures[2] = {0};
    s3_delete_many(answered(sample), objects, 2, failures, NULL);
    g_clear_error(&failures[0]);
    g_clear_error(&failures[1]);
    g_autoptr(S3Notifications) rules = s3_get_notifications(answered(sample), "shop", NULL, &error);
    guint count = succeeded(rules, &error) ? rules->rules->len : 0;
    for (guint i = 0; i < count; i++) {
        g_free(s3_rule_text(rules->rules->pdata[i]));
        s3_rules_overlap(rules->rules->pdata[0], rules->rules->pdata[i]);
    }
}

static void fuzz_sqs(const Sample *sample) {
    GError *error = NULL;
    g_autoptr(GPtrArray) received =
        sqs_receive(answered(sample), QUEUE, &(SqsReceive){.max_messages = 10}, NULL, &error);
    guint count = succeeded(received, &error) ? received->len : 0;
    for (guint i = 0; i < count; i++) {
        json_free(archive_record(received->pdata[i]));
    }
    EntryResult results[G_N_ELEMENTS(messages)] = {0};
    take_results(sqs_send_batch(answered(sample), QUEUE, messages, 2, results, NULL, &error),
                 results, &error);
    take_names(sqs_list_queues(answered(sample), NULL, NULL, &error), &error);
    take_pairs(sqs_get_attributes(answered(sample), QUEUE, NULL, &error), &error);
    take_pairs(sqs_latest_move_task(answered(sample), "orders", NULL, &error), &error);
}

static void fuzz_sns(const Sample *sample) {
    GError *error = NULL;
    EntryResult results[G_N_ELEMENTS(messages)] = {0};
    take_results(sns_publish_batch(answered(sample), TOPIC, messages, 2, results, NULL, &error),
                 results, &error);
    take_names(sns_list_topics(answered(sample), NULL, &error), &error);
    take_pairs(sns_get_attributes(answered(sample), TOPIC, NULL, &error), &error);
    g_autoptr(GPtrArray) subscriptions =
        sns_list_subscriptions(answered(sample), TOPIC, NULL, &error);
    succeeded(subscriptions, &error);
    g_autoptr(Credentials) role = sts_assume_role(answered(sample), NULL, NULL, &error);
    succeeded(role, &error);
}

const Target reply_targets[] = {
    {"s3-listing", fuzz_listing},
    {"s3-reply", fuzz_s3},
    {"sqs-reply", fuzz_sqs},
    {"sns-reply", fuzz_sns},
    {0},
};
