#include "penstock/service/connection.h"

#define TEXT_FIELD(member, title, kind, text)                                                      \
    {                                                                                              \
        .name = #member, .label = (title), .type = (kind), .offset = offsetof(Connection, member), \
        .help = (text)                                                                             \
    }

const Field connection_fields[] = {
    TEXT_FIELD(name, "Name", FIELD_TEXT, "What to call it."),
    TEXT_FIELD(description, "Description", FIELD_TEXT, "What it is for."),
    TEXT_FIELD(colour, "Colour", FIELD_TEXT, "The colour of the header."),
    TEXT_FIELD(read_only, "Read-only", FIELD_BOOLEAN, "Refuse every change."),
    TEXT_FIELD(profile, "Profile", FIELD_TEXT, "A profile in ~/.aws."),
    TEXT_FIELD(region, "Region", FIELD_REGION, "The AWS region."),
    TEXT_FIELD(endpoint_url, "Endpoint", FIELD_TEXT, "The URL of a compatible server."),
    TEXT_FIELD(ca_bundle, "CA bundle", FIELD_FILE, "Certificates to trust."),
    TEXT_FIELD(proxy, "Proxy", FIELD_TEXT, "An HTTP proxy, as HOST:PORT."),
    TEXT_FIELD(bucket, "Bucket", FIELD_BUCKET, "The default bucket."),
    TEXT_FIELD(queue, "Queue", FIELD_QUEUE, "The default queue."),
    TEXT_FIELD(topic, "Topic", FIELD_TOPIC, "The default topic."),
    {0},
};

Connection *connection_new(const Pairs *values, GError **error) {
    g_autoptr(Connection) connection = g_new0(Connection, 1);
    return fields_apply(connection_fields, values, connection, error) ? g_steal_pointer(&connection)
                                                                      : NULL;
}

void connection_free(Connection *connection) {
    if (connection) {
        fields_clear(connection_fields, connection);
        g_free(connection);
    }
}
