#include "steps.h"

#include "penstock/service/archive.h"
#include "penstock/steps/sqs_headers.h"

static Pairs *system_attributes(const Message *message) {
    static const char prefix[] = SQS_SYSTEM_HEADER_PREFIX;
    g_autoptr(Json) headers = message_headers(message);
    Pairs *system = pairs_new();
    JSON_FOR_EACH (header, headers) {
        if (g_str_has_prefix(json_name(header), prefix)) {
            pairs_add(system, json_name(header) + strlen(prefix), json_string(header));
        }
    }
    pairs_set(system, "MessageGroupId", message_header_text(message, "sqsMessageGroupId"));
    return system;
}

static bool process(StepCall *call, Message *message, GError **error) {
    GBytes *bytes = body_bytes(message_body(message), call_cancellable(call), error);
    if (bytes == NULL) {
        return false;
    }
    size_t length = 0;
    const char *text = g_bytes_get_data(bytes, &length);
    if (!outgoing_check(&(Outgoing){.body = text, .body_length = length}, error)) {
        return false;
    }
    g_autoptr(GBytes) body = bytes_take_text(g_strndup(text, length));
    g_autoptr(Pairs) system = system_attributes(message);
    g_autoptr(Attributes) attributes = sqs_attributes_from_headers(message);
    SqsMessage exported = {.id = (char *)message_header_text(message, "sqsMessageId"),
                           .body = body,
                           .system = system,
                           .attributes = attributes};
    message_set_body(message, body_new_record(archive_record(&exported)));
    return step_emit(call, message, error);
}

const StepType sqs_export_step = {
    .name = "sqs.export",
    .summary = "Turn a message and its attributes into a record that sqs.import reads back",
    .fields = (const Field[]){{0}},
    .process = process,
};
