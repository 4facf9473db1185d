/* Receiving, sending, deleting and holding SQS messages. */
#include "penstock/aws/sqs.h"

#include "batch.h"
#include "penstock/base/digest.h"
#include "penstock/base/text.h"

static void clear_message(void *data) {
    SqsMessage *message = data;
    g_free(message->id);
    g_free(message->receipt_handle);
    g_free(message->md5);
    g_bytes_unref(message->body);
    pairs_free(message->system);
    g_ptr_array_unref(message->attributes);
}

SqsMessage *sqs_message_ref(SqsMessage *message) {
    return g_atomic_rc_box_acquire(message);
}

void sqs_message_unref(SqsMessage *message) {
    if (message) {
        g_atomic_rc_box_release_full(message, clear_message);
    }
}

static const char *value_key(const Attribute *attribute) {
    return attribute_is_binary(attribute) ? "BinaryValue" : "StringValue";
}

Attributes *sqs_attributes_from_json(const Json *wire) {
    Attributes *attributes = attributes_new();
    JSON_FOR_EACH (entry, json_type(wire) == JSON_OBJECT ? wire : NULL) {
        const char *type = json_get_string(entry, "DataType");
        Attribute typed = {.type = (char *)(type ? type : "")};
        const char *value = json_get_string(entry, value_key(&typed));
        attributes_add(attributes, json_name(entry), typed.type, value ? value : "");
    }
    return attributes;
}

Json *sqs_attributes_to_json(const Attributes *attributes) {
    Json *wire = json_new_object();
    ATTRIBUTES_FOR_EACH (attribute, attributes) {
        Json *entry = json_add(wire, attribute->name, json_new_object());
        json_add_string(entry, "DataType", attribute->type);
        json_add_string(entry, value_key(attribute), attribute->value);
    }
    return wire;
}

SqsMessage *sqs_message_from_json(const Json *wire) {
    const char *body = json_get_string(wire, "Body");
    if (body == NULL) {
        return NULL;
    }
    SqsMessage *message = g_atomic_rc_box_new(SqsMessage);
    *message = (SqsMessage){
        .id = g_strdup(json_get_string(wire, "MessageId")),
        .receipt_handle = g_strdup(json_get_string(wire, "ReceiptHandle")),
        .md5 = g_strdup(json_get_string(wire, "MD5OfBody")),
        .body = bytes_take_text(g_strdup(body)),
        .system = json_to_pairs(json_get(wire, "Attributes")),
        .attributes = sqs_attributes_from_json(json_get(wire, "MessageAttributes")),
    };
    return message;
}

static bool md5_agrees(const char *md5, const void *body, size_t length) {
    return md5 == NULL || g_str_equal(md5, digest_md5_hex(body, length).text);
}

static bool arrived_whole(const SqsMessage *message) {
    return message && message->id && message->receipt_handle &&
           md5_agrees(message->md5, g_bytes_get_data(message->body, NULL),
                      g_bytes_get_size(message->body));
}

GPtrArray *sqs_receive(AwsClient *client, const char *url, const SqsReceive *options,
                       GCancellable *cancellable, GError **error) {
    Json *request = json_new_object();
    json_add_integer(request, "MaxNumberOfMessages", options->max_messages);
    json_add_integer(request, "WaitTimeSeconds", options->wait_seconds);
    if (options->visibility_seconds >= 0) {
        json_add_integer(request, "VisibilityTimeout", options->visibility_seconds);
    }
    if (sqs_is_fifo(url)) {
        /* After a lost reply the retry gets the same messages, not a group that is blocked. */
        g_autofree char *attempt = g_uuid_string_random();
        json_add_string(request, "ReceiveRequestAttemptId", attempt);
    }
    /* Older compatible servers know the system attributes only as AttributeNames. */
    static const char *const lists[] = {"AttributeNames", "MessageSystemAttributeNames",
                                        "MessageAttributeNames"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        json_append(json_add(request, lists[i], json_new_array()), json_new_string("All"));
    }
    AwsCall call = {.operation = "ReceiveMessage", .harmless = options->confirmed};
    g_autoptr(Json) reply = sqs_call(client, &call, url, request, cancellable, error);
    g_autoptr(GPtrArray) messages =
        g_ptr_array_new_with_free_func((GDestroyNotify)sqs_message_unref);
    JSON_FOR_EACH (wire, json_get(reply, "Messages")) {
        SqsMessage *message = sqs_message_from_json(wire);
        g_ptr_array_add(messages, message);
        if (!arrived_whole(message)) {
            /* The whole reply is dropped: passing on the rest could break a FIFO group's order. */
            fail(error, ERROR_RETRY, "sqs:ReceiveMessage on %s: a message was damaged on the way",
                 sqs_queue_name(url));
            return NULL;
        }
    }
    return reply ? g_steal_pointer(&messages) : NULL;
}

static void describe_outgoing(Json *entry, const Outgoing *message) {
    json_add(entry, "MessageBody", json_new_string_sized(message->body, message->body_length));
    if (message->attributes && message->attributes->len > 0) {
        json_add(entry, "MessageAttributes", sqs_attributes_to_json(message->attributes));
    }
    if (message->trace_header) {
        g_autoptr(Attributes) system = attributes_new();
        attributes_add(system, "AWSTraceHeader", "String", message->trace_header);
        json_add(entry, "MessageSystemAttributes", sqs_attributes_to_json(system));
    }
    if (message->delayed) {
        json_add_integer(entry, "DelaySeconds", message->delay_seconds);
    }
    json_add_string(entry, "MessageGroupId", message->group);
    json_add_string(entry, "MessageDeduplicationId", message->deduplication);
}

/* The id in a send's reply, unless that shows that SQS holds something else than was sent. */
static char *read_sent_id(const Json *reply, const Outgoing *message, GError **error) {
    const char *id = json_get_string(reply, "MessageId");
    const char *md5 = json_get_string(reply, "MD5OfMessageBody");
    if (id == NULL || !(text_equal(md5, message->arrived_md5) ||
                        md5_agrees(md5, message->body, message->body_length))) {
        fail(error, ERROR_RETRY, "SQS did not confirm the body that was sent");
        return NULL;
    }
    return g_strdup(id);
}

char *sqs_send(AwsClient *client, const char *url, const Outgoing *message,
               GCancellable *cancellable, GError **error) {
    Json *request = json_new_object();
    describe_outgoing(request, message);
    AwsCall call = {.operation = "SendMessage"};
    g_autoptr(Json) reply = sqs_call(client, &call, url, request, cancellable, error);
    return reply ? read_sent_id(reply, message, error) : NULL;
}

static Json *add_entry(Json *entries, size_t index) {
    char id[24];
    g_snprintf(id, sizeof id, "%zu", index);
    Json *entry = json_append(entries, json_new_object());
    json_add_string(entry, "Id", id);
    return entry;
}

/* Takes `entries`. `sent` is NULL unless the batch is one of sends. */
static bool call_batch(AwsClient *client, const AwsCall *call, const char *url, Json *entries,
                       const Outgoing *sent, EntryResult *results, GCancellable *cancellable,
                       GError **error) {
    size_t count = json_length(entries);
    Json *request = json_new_object();
    json_add(request, "Entries", entries);
    g_autoptr(Json) reply = sqs_call(client, call, url, request, cancellable, error);
    if (reply == NULL) {
        return false;
    }
    JSON_FOR_EACH (entry, json_get(reply, "Failed")) {
        batch_record_failure(batch_result_for(json_get_string(entry, "Id"), results, count),
                             json_get_string(entry, "Code"), json_get_string(entry, "Message"),
                             json_is_true(json_get(entry, "SenderFault")));
    }
    JSON_FOR_EACH (entry, json_get(reply, "Successful")) {
        EntryResult *result = batch_result_for(json_get_string(entry, "Id"), results, count);
        if (result) {
            result->message_id =
                sent ? read_sent_id(entry, &sent[result - results], &result->error) : g_strdup("");
        }
    }
    batch_fail_unmentioned(results, count);
    return true;
}

bool sqs_send_batch(AwsClient *client, const char *url, const Outgoing *messages, size_t count,
                    EntryResult *results, GCancellable *cancellable, GError **error) {
    Json *entries = json_new_array();
    for (size_t i = 0; i < count; i++) {
        describe_outgoing(add_entry(entries, i), &messages[i]);
    }
    AwsCall call = {.operation = "SendMessageBatch"};
    return call_batch(client, &call, url, entries, messages, results, cancellable, error);
}

static Json *entries_for_handles(const char *const *handles, size_t count) {
    Json *entries = json_new_array();
    for (size_t i = 0; i < count; i++) {
        json_add_string(add_entry(entries, i), "ReceiptHandle", handles[i]);
    }
    return entries;
}

bool sqs_delete_batch(AwsClient *client, const char *url, const char *const *handles, size_t count,
                      EntryResult *results, GCancellable *cancellable, GError **error) {
    AwsCall call = {.operation = "DeleteMessageBatch"};
    return call_batch(client, &call, url, entries_for_handles(handles, count), NULL, results,
                      cancellable, error);
}

bool sqs_change_visibility_batch(AwsClient *client, const char *url, const char *const *handles,
                                 size_t count, int seconds, EntryResult *results,
                                 GCancellable *cancellable, GError **error) {
    Json *entries = entries_for_handles(handles, count);
    JSON_FOR_EACH (entry, entries) {
        json_add_integer(entry, "VisibilityTimeout", seconds);
    }
    /* Harmless, because only a receive that was allowed yields a handle. */
    AwsCall call = {
        .operation = "ChangeMessageVisibilityBatch", .pace = AWS_PACE_QUICK, .harmless = true};
    return call_batch(client, &call, url, entries, NULL, results, cancellable, error);
}
