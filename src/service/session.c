#include "penstock/service/session.h"

struct Session {
    Connection *connection;
    AwsClient *client;
};

static const char *or_variable(const char *value, const char *variable) {
    return value ? value : g_getenv(variable);
}

Session *session_open(const Pairs *values, GError **error) {
    Connection *connection = connection_new(values, error);
    if (connection == NULL) {
        return NULL;
    }
    Session *session = g_atomic_rc_box_new0(Session);
    session->connection = connection;
    const char *region =
        or_variable(or_variable(connection->region, "AWS_REGION"), "AWS_DEFAULT_REGION");
    AwsSettings settings = {
        .region = region ? region : "us-east-1",
        .http = {connection->proxy, or_variable(connection->ca_bundle, "AWS_CA_BUNDLE")},
        .read_only_name = connection->read_only ? session_name(session) : NULL,
    };
    for (int service = 0; service < AWS_SERVICE_COUNT; service++) {
        settings.endpoints[service] = or_variable(connection->endpoint_url, "AWS_ENDPOINT_URL");
    }
    session->client = aws_client_new(&settings, credential_provider_new_environment());
    return session;
}

Session *session_open_named(const char *name, G_GNUC_UNUSED const Pairs *overrides,
                            GError **error) {
    fail(error, ERROR_MISSING, "there is no connection named '%s'", name);
    return NULL;
}

Session *session_ref(Session *session) {
    return g_atomic_rc_box_acquire(session);
}

static void clear_session(void *data) {
    Session *session = data;
    aws_client_free(session->client);
    connection_free(session->connection);
}

void session_unref(Session *session) {
    if (session) {
        g_atomic_rc_box_release_full(session, clear_session);
    }
}

const Connection *session_connection(const Session *session) {
    return session->connection;
}

const char *session_name(const Session *session) {
    return session->connection->name ? session->connection->name : "environment";
}

const char *session_region(const Session *session) {
    return aws_client_settings(session->client)->region;
}

AwsClient *session_client(const Session *session) {
    return session->client;
}

bool session_check_writable(const Session *session, GError **error) {
    return !session->connection->read_only ||
           fail(error, ERROR_READ_ONLY, "the connection %s is read-only", session_name(session));
}
