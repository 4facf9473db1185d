#include "queue_contents.h"

const char *make_queue(const Server *server, const char *name, const char *const *attributes) {
    g_autoptr(Pairs) pairs = pairs_new();
    for (; attributes && *attributes; attributes += 2) {
        pairs_add(pairs, attributes[0], attributes[1]);
    }
    char *url = NULL;
    MUST(url = sqs_create_queue(server->client, name, pairs, NULL, &must));
    return keep_text(url);
}

static Outgoing outgoing_for(const char *url, const char *body, const char *group) {
    bool fifo = sqs_is_fifo(url);
    return (Outgoing){.body = body,
                      .body_length = strlen(body),
                      .group = fifo ? group : NULL,
                      .deduplication = fifo ? keep_text(g_uuid_string_random()) : NULL};
}

static void send_all(const Server *server, const char *url, const Outgoing *messages,
                     size_t count) {
    EntryResult results[AWS_BATCH_ENTRIES] = {0};
    MUST(sqs_send_batch(server->client, url, messages, count, results, NULL, &must));
    for (size_t i = 0; i < count; i++) {
        assert_null(results[i].error);
    }
    entry_results_clear(results, count);
}

void fill_queue(const Server *server, const char *url, const char *const *bodies) {
    for (; *bodies; bodies++) {
        Outgoing message = outgoing_for(url, *bodies, format_text("%c", **bodies));
        send_all(server, url, &message, 1);
    }
}

void fill_queue_numbered(const Server *server, const char *url, int count, int groups) {
    for (int sent = 0; sent < count;) {
        Outgoing batch[AWS_BATCH_ENTRIES];
        size_t size = 0;
        for (; size < AWS_BATCH_ENTRIES && sent < count; sent++) {
            batch[size++] = outgoing_for(url, format_text("{\"n\":%d}", sent),
                                         format_text("%d", sent % MAX(groups, 1)));
        }
        send_all(server, url, batch, size);
    }
}

GPtrArray *empty_queue(const Server *server, const char *url) {
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)sqs_message_unref);
    while (true) {
        g_autoptr(GPtrArray) batch = NULL;
        MUST(batch = sqs_receive(server->client, url,
                                 &(SqsReceive){AWS_BATCH_ENTRIES, 0, 600, false}, NULL, &must));
        if (batch->len == 0) {
            return all;
        }
        const char *handles[AWS_BATCH_ENTRIES];
        for (guint i = 0; i < batch->len; i++) {
            handles[i] = ((SqsMessage *)batch->pdata[i])->receipt_handle;
            g_ptr_array_add(all, sqs_message_ref(batch->pdata[i]));
        }
        EntryResult results[AWS_BATCH_ENTRIES] = {0};
        MUST(sqs_delete_batch(server->client, url, handles, batch->len, results, NULL, &must));
        entry_results_clear(results, batch->len);
    }
}

static const char *body_of(const SqsMessage *message) {
    return g_bytes_get_data(message->body, NULL);
}

static int compare_bodies(const void *left, const void *right) {
    return strcmp(body_of(*(SqsMessage *const *)left), body_of(*(SqsMessage *const *)right));
}

const char *take_bodies(const Server *server, const char *url) {
    g_autoptr(GPtrArray) messages = empty_queue(server, url);
    if (!sqs_is_fifo(url)) {
        g_ptr_array_sort(messages, compare_bodies);
    }
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < messages->len; i++) {
        g_string_append_printf(text, "%s%s", i ? " " : "", body_of(messages->pdata[i]));
    }
    return keep_text(g_string_free(text, FALSE));
}

gint64 queue_depth(const Server *server, const char *url) {
    g_autoptr(Pairs) attributes = NULL;
    MUST(attributes = sqs_get_attributes(server->client, url, NULL, &must));
    return pairs_get_integer(attributes, "ApproximateNumberOfMessages", 0) +
           pairs_get_integer(attributes, "ApproximateNumberOfMessagesNotVisible", 0) +
           pairs_get_integer(attributes, "ApproximateNumberOfMessagesDelayed", 0);
}
