#include "queues.h"

#include "sandbox.h"

const Server *queue_server;

void run_on_moto(void **test) {
    queue_server = use_moto();
    ((CMUnitTestFunction)*test)(NULL);
}

void run_on_sandbox(void **test) {
    queue_server = use_sandbox();
    ((CMUnitTestFunction)*test)(NULL);
}

static const char *attribute_of(const char *url, const char *name) {
    g_autoptr(Pairs) attributes = NULL;
    MUST(attributes = sqs_get_attributes(queue_server->client, url, NULL, &must));
    return keep_text(g_strdup(pairs_get(attributes, name)));
}

const char *given_queue(const char *name) {
    return make_queue(queue_server, name, NULL);
}

const char *given_queue_with_dead_letters(const char *name, const char *dead_letter_queue,
                                          int max_receives) {
    const char *arn = attribute_of(given_queue(dead_letter_queue), "QueueArn");
    const char *policy =
        format_text("{\"deadLetterTargetArn\":\"%s\",\"maxReceiveCount\":%d}", arn, max_receives);
    return make_queue(queue_server, name, ARGUMENTS("RedrivePolicy", policy));
}

void given_message(const char *url, const char *body, const char *group) {
    Outgoing message = {.body = body,
                        .body_length = strlen(body),
                        .group = group,
                        .deduplication = group ? keep_text(g_uuid_string_random()) : NULL};
    g_autofree char *id = NULL;
    MUST(id = sqs_send(queue_server->client, url, &message, NULL, &must));
}

void given_failed_orders(const char *url, int count) {
    g_autoptr(Attributes) attributes = attributes_new();
    attributes_add(attributes, "tenant", "String", "shop");
    for (int first = 0; first < count; first += AWS_BATCH_ENTRIES) {
        Outgoing batch[AWS_BATCH_ENTRIES];
        EntryResult results[AWS_BATCH_ENTRIES] = {0};
        int size = MIN(AWS_BATCH_ENTRIES, count - first);
        for (int i = 0; i < size; i++) {
            const char *reason = i < 6 ? "timeout" : i < 9 ? "bad_currency" : "unknown_sku";
            const char *body = format_text("{\"id\":%d,\"error\":\"%s\"}", first + i, reason);
            batch[i] =
                (Outgoing){.body = body, .body_length = strlen(body), .attributes = attributes};
        }
        MUST(sqs_send_batch(queue_server->client, url, batch, size, results, NULL, &must));
        entry_results_clear(results, size);
    }
}

static GPtrArray *receive(const char *url, int visibility) {
    SqsReceive options = {.max_messages = AWS_BATCH_ENTRIES, .visibility_seconds = visibility};
    GPtrArray *batch = NULL;
    MUST(batch = sqs_receive(queue_server->client, url, &options, NULL, &must));
    return batch;
}

void let_messages_die(const char *url) {
    for (guint received = 1; received > 0 || visible_in(url) + in_flight_in(url) > 0;) {
        g_autoptr(GPtrArray) batch = receive(url, 0);
        received = batch->len;
    }
}

gint64 visible_in(const char *url) {
    return g_ascii_strtoll(attribute_of(url, "ApproximateNumberOfMessages"), NULL, 10);
}

gint64 in_flight_in(const char *url) {
    return g_ascii_strtoll(attribute_of(url, "ApproximateNumberOfMessagesNotVisible"), NULL, 10);
}
