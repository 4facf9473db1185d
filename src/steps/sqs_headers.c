#include "penstock/steps/sqs_headers.h"

#define TYPES_HEADER "sqsMessageAttributeTypes"

static void add_prefixed(Json *headers, const char *prefix, const char *name, const char *value) {
    g_autofree char *header = g_strconcat(prefix, name, NULL);
    json_add_string(headers, header, value);
}

static void add_attributes(Json *headers, const SqsMessage *received) {
    PAIRS_FOR_EACH (pair, received->system) {
        add_prefixed(headers, SQS_SYSTEM_HEADER_PREFIX, pair->name, pair->value);
    }
    Json *types = json_add(headers, TYPES_HEADER, json_new_object());
    ATTRIBUTES_FOR_EACH (attribute, received->attributes) {
        add_prefixed(headers, SQS_ATTRIBUTE_HEADER_PREFIX, attribute->name, attribute->value);
        json_add_string(types, attribute->name, attribute->type);
    }
}

Message *sqs_to_flow_message(const SqsMessage *received, bool with_attributes) {
    Json *headers = json_new_object();
    json_add_string(headers, "sqsMessageId", received->id);
    json_add_string(headers, "sqsReceiptHandle", received->receipt_handle);
    json_add_string(headers, "sqs_receipt_handle", received->receipt_handle);
    json_add_string(headers, "sqsMD5OfBody", received->md5);
    json_add_string(headers, "sqsMessageGroupId", pairs_get(received->system, "MessageGroupId"));
    json_add_string(headers, "sqsSequenceNumber", pairs_get(received->system, "SequenceNumber"));
    if (with_attributes) {
        add_attributes(headers, received);
    }
    Message *message = message_new(body_new_bytes(g_bytes_ref(received->body)));
    message_replace_headers(message, headers);
    return message;
}

Attributes *sqs_attributes_from_headers(const Message *message) {
    Attributes *attributes = attributes_new();
    const Json *types = message_header(message, TYPES_HEADER);
    JSON_FOR_EACH (type, json_type(types) == JSON_OBJECT ? types : NULL) {
        g_autofree char *header = g_strconcat(SQS_ATTRIBUTE_HEADER_PREFIX, json_name(type), NULL);
        const Json *value = message_header(message, header);
        if (json_type(value) > JSON_NULL && json_string(type)) {
            g_autofree char *text = json_to_text(value);
            attributes_add(attributes, json_name(type), json_string(type), text);
        }
    }
    return attributes;
}
