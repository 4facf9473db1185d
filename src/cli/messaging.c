#include "messaging.h"

#include "penstock/service/compose.h"

#define MESSAGE_FIELDS                                                                             \
    {.name = "attribute",                                                                          \
     .type = FIELD_LIST,                                                                           \
     .offset = offsetof(SendFlags, attributes),                                                    \
     .help = "An attribute, as name=value or name:Type=value. May be repeated."},                  \
        {.name = "group",                                                                          \
         .offset = offsetof(SendFlags, group),                                                     \
         .help = "The FIFO message group."},                                                       \
    {                                                                                              \
        .name = "deduplication", .offset = offsetof(SendFlags, deduplication),                     \
        .help = "The FIFO deduplication id; a new one unless given."                               \
    }

const Field queue_send_fields[] = {
    MESSAGE_FIELDS,
    {.name = "delay",
     .type = FIELD_DURATION,
     .offset = offsetof(SendFlags, delay),
     .maximum = 900000,
     .help = "Keep the message hidden for this long."},
    {0},
};

const Field topic_publish_fields[] = {
    MESSAGE_FIELDS,
    {.name = "subject", .offset = offsetof(SendFlags, subject), .help = "The message's subject."},
    {0},
};

static GBytes *read_body(const char *operand, GCancellable *cancellable, GError **error) {
    if (!g_str_equal(operand, "-")) {
        return bytes_take_text(g_strdup(operand));
    }
    g_autoptr(Reader) reader = reader_new_file("-", error);
    return reader ? reader_read_all(reader, AWS_MAX_MESSAGE_BYTES, cancellable, error) : NULL;
}

bool cli_send_message(Invocation *invocation, SendFunction send, GError **error) {
    const SendFlags *flags = invocation->settings;
    g_autoptr(Attributes) attributes =
        compose_parse_attributes((const char *const *)flags->attributes, error);
    Session *session = attributes ? cli_session(invocation, error) : NULL;
    g_autoptr(GBytes) body =
        session ? read_body(invocation->operands[1], invocation->cancellable, error) : NULL;
    if (body == NULL) {
        return false;
    }
    Outgoing message = {
        .body = g_bytes_get_data(body, NULL),
        .body_length = g_bytes_get_size(body),
        .attributes = attributes,
        .group = flags->group,
        .deduplication = flags->deduplication,
        .subject = flags->subject,
        .delayed = !text_is_empty(pairs_get(invocation->flags, "delay")),
        .delay_seconds = (int)((flags->delay + 999) / 1000),
    };
    g_autofree char *id =
        send(session, invocation->operands[0], &message, invocation->cancellable, error);
    return cli_print_result(invocation, "MessageId", id);
}

void cli_print_policy(const char *policy) {
    g_autoptr(Json) document = policy ? json_parse(policy, -1, NULL) : NULL;
    if (document) {
        cli_print("Access policy");
        cli_print_indented(document, 2);
    }
}
