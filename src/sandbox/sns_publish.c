/* Publish and PublishBatch. */
#include "sns.h"
#include "sqs.h"

enum {
    DEFAULT_LARGEST_MESSAGE = 256 * 1024
};

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static Attributes *read_attributes(const Pairs *form) {
    Attributes *attributes = attributes_new();
    for (int number = 1; number <= AWS_MAX_ATTRIBUTES + 1; number++) {
        g_autoptr(Pairs) entry = form_entry(form, "MessageAttributes.entry", number);
        if (entry == NULL) {
            break;
        }
        const char *text = pairs_get(entry, "Value.StringValue");
        attributes_add(attributes, or_empty(pairs_get(entry, "Name")),
                       or_empty(pairs_get(entry, "Value.DataType")),
                       or_empty(text ? text : pairs_get(entry, "Value.BinaryValue")));
    }
    return attributes;
}

static Outgoing read_outgoing(const Pairs *form, const Attributes *attributes) {
    const char *body = or_empty(pairs_get(form, "Message"));
    return (Outgoing){.body = body,
                      .body_length = strlen(body),
                      .attributes = attributes,
                      .subject = pairs_get(form, "Subject"),
                      .group = pairs_get(form, "MessageGroupId"),
                      .deduplication = pairs_get(form, "MessageDeduplicationId")};
}

static size_t size_limit(const Topic *topic) {
    return (size_t)pairs_get_integer(topic->attributes, "MaximumMessageSize",
                                     DEFAULT_LARGEST_MESSAGE);
}

static bool publish_one(Exchange *exchange, Topic *topic, const Pairs *form) {
    g_autoptr(Attributes) attributes = read_attributes(form);
    Outgoing message = read_outgoing(form, attributes);
    HexDigest content_id;
    const char *problem = settle_fifo_ids(&message, topic->fifo, topic->attributes, &content_id);
    g_autoptr(GError) error = NULL;
    if (problem || !outgoing_check(&message, &error)) {
        return refuse_parameter(exchange, "%s", problem ? problem : error->message);
    }
    if (outgoing_size(&message) > size_limit(topic)) {
        return refuse_parameter(exchange, "Message too long: the limit is %zu bytes",
                                size_limit(topic));
    }
    if (text_equal(message.subject, "") || pairs_get(form, "MessageStructure")) {
        return refuse_parameter(exchange,
                                "The sandbox takes no empty Subject and no MessageStructure");
    }
    Accepted accepted = local_topic_publish(exchange->sandbox, topic, &message);
    reply_text(exchange, "MessageId", accepted.id);
    reply_text(exchange, "SequenceNumber", topic->fifo ? accepted.sequence : NULL);
    return true;
}

bool sns_serve_publish(Exchange *exchange, Topic *topic) {
    return publish_one(exchange, topic, exchange->form);
}

static bool check_batch(Exchange *exchange, const Topic *topic, const GPtrArray *entries) {
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    size_t total = 0;
    for (guint i = 0; i < entries->len; i++) {
        g_autoptr(Attributes) attributes = read_attributes(entries->pdata[i]);
        Outgoing message = read_outgoing(entries->pdata[i], attributes);
        total += outgoing_size(&message);
        g_ptr_array_add(ids, (char *)pairs_get(entries->pdata[i], "Id"));
    }
    return check_batch_ids(exchange, ids) &&
           (total <= size_limit(topic) ||
            refuse(exchange, 400, "BatchRequestTooLong", "A batch is at most %zu bytes in all",
                   size_limit(topic)));
}

bool sns_serve_publish_batch(Exchange *exchange, Topic *topic) {
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)pairs_free);
    for (Pairs *entry; entries->len <= AWS_BATCH_ENTRIES &&
                       (entry = form_entry(exchange->form, "PublishBatchRequestEntries.member",
                                           (int)entries->len + 1));) {
        g_ptr_array_add(entries, entry);
    }
    if (!check_batch(exchange, topic, entries)) {
        return false;
    }
    g_autoptr(GString) failed = g_string_new("<Failed>");
    reply_open(exchange, "Successful");
    for (guint i = 0; i < entries->len; i++) {
        size_t start = exchange->reply->len;
        reply_open(exchange, "member");
        reply_text(exchange, "Id", pairs_get(entries->pdata[i], "Id"));
        if (publish_one(exchange, topic, entries->pdata[i])) {
            reply_close(exchange, "member");
            continue;
        }
        g_autofree char *reason = g_utf8_make_valid(exchange->reason, -1);
        g_string_append(failed, exchange->reply->str + start);
        g_string_truncate(exchange->reply, start);
        xml_append_element(failed, "Code", exchange->refusal);
        xml_append_element(failed, "Message", reason);
        g_string_append(failed, "<SenderFault>true</SenderFault></member>");
        exchange_forgive(exchange);
    }
    reply_close(exchange, "Successful");
    g_string_append(exchange->reply, failed->str);
    reply_close(exchange, "Failed");
    return true;
}
