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

static const char *create(const char *name, const Pairs *attributes) {
    char *url = NULL;
    MUST(url = sqs_create_queue(queue_server->client, name, attributes, NULL, &must));
    return keep_text(url);
}

static const char *attribute_of(const char *url, const char *name) {
    g_autoptr(Pairs) attributes = NULL;
    MUST(attributes = sqs_get_attributes(queue_server->client, url, NULL, &must));
    return keep_text(g_strdup(pairs_get(attributes, name)));
}

const char *given_queue(const char *name) {
    return create(name, NULL);
}

const char *given_queue_with_dead_letters(const char *name, const char *dead_letter_queue,
                                          int max_receives) {
    const char *arn = attribute_of(given_queue(dead_letter_queue), "QueueArn");
    g_autoptr(Pairs) attributes = pairs_new();
    pairs_add_printf(attributes, "RedrivePolicy",
                     "{\"deadLetterTargetArn\":\"%s\",\"maxReceiveCount\":%d}", arn, max_receives);
    return create(name, attributes);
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

GPtrArray *take_messages(const char *url) {
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)sqs_message_unref);
    for (;;) {
        g_autoptr(GPtrArray) batch = receive(url, 60);
        if (batch->len == 0) {
            return all;
        }
        const char *handles[AWS_BATCH_ENTRIES];
        EntryResult results[AWS_BATCH_ENTRIES] = {0};
        for (guint i = 0; i < batch->len; i++) {
            SqsMessage *message = batch->pdata[i];
            handles[i] = message->receipt_handle;
            g_ptr_array_add(all, sqs_message_ref(message));
        }
        MUST(
            sqs_delete_batch(queue_server->client, url, handles, batch->len, results, NULL, &must));
        entry_results_clear(results, batch->len);
    }
}

const char *take_bodies(const char *url) {
    g_autoptr(GPtrArray) messages = take_messages(url);
    GString *bodies = g_string_new(NULL);
    for (guint i = 0; i < messages->len; i++) {
        const SqsMessage *message = messages->pdata[i];
        g_string_append_printf(bodies, "%s%s", i > 0 ? " " : "",
                               (const char *)g_bytes_get_data(message->body, NULL));
    }
    return keep_text(g_string_free(bodies, FALSE));
}
