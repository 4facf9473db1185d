#include "penstock/service/session.h"

#include "penstock/aws/chain.h"
#include "penstock/aws/sts.h"
#include "penstock/base/text.h"
#include "penstock/service/connections.h"

struct Session {
    Connection *connection;
    Pairs *values;
    char *name;
    AwsClient *client;
    /* Each is set once, atomically. */
    char *identity;
    char *account;
};

static Pairs *read_secrets(const Session *session, GCancellable *cancellable, GError **error) {
    Pairs *secrets = connections_read_secrets(session->values, cancellable, error);
    if (secrets == NULL) {
        fail_within(error, "cannot read the secret of %s", session->name);
    }
    return secrets;
}

static Credentials *fetch_own_keys(void *data, GCancellable *cancellable, GError **error) {
    const Session *session = data;
    g_autoptr(Pairs) secrets = read_secrets(session, cancellable, error);
    return secrets
               ? credentials_new(session->connection->access_key, pairs_get(secrets, "secret_key"),
                                 pairs_get(secrets, "session_token"), 0)
               : NULL;
}

static AwsSettings own_settings(const Session *session) {
    const Connection *connection = session->connection;
    AwsSettings settings = {
        .region = connection->region,
        .s3_style = MAX(connection->addressing_style, S3_STYLE_AUTO),
        .http = {connection->proxy, connection->ca_bundle},
        .read_only_name = connection->read_only ? session->name : NULL,
    };
    for (int service = 0; service < AWS_SERVICE_COUNT; service++) {
        settings.endpoints[service] = connection->endpoint_url;
    }
    return settings;
}

/* Of the surroundings, own keys heed only what describes this machine, and a missing region. */
static void fill_for_own_keys(const AwsConfig *config, AwsSettings *settings) {
    AwsSettings surroundings = *settings;
    aws_config_fill_settings(config, NULL, &surroundings);
    settings->region = surroundings.region;
    settings->http = surroundings.http;
    settings->max_attempts = surroundings.max_attempts;
}

static bool connect_client(Session *session, const Pairs *values, GError **error) {
    const Connection *connection = session->connection;
    bool own_keys = connection->sign_in == SIGN_IN_KEYS;
    bool needs_files = !own_keys && connection->type != CONNECTION_KAFKA;
    g_autoptr(AwsConfig) config = aws_config_load(needs_files ? error : NULL);
    if (needs_files && !(config && aws_config_check_profile(config, connection->profile, error))) {
        return false;
    }
    AwsSettings settings = own_settings(session);
    if (own_keys) {
        fill_for_own_keys(config, &settings);
    } else {
        aws_config_fill_settings(config, connection->profile, &settings);
    }
    g_autofree char *bundle =
        settings.http.ca_bundle ? aws_config_path(settings.http.ca_bundle) : NULL;
    settings.http.ca_bundle = bundle;
    CredentialProvider *provider =
        own_keys ? credential_provider_new("keys of its own", fetch_own_keys, session, NULL)
                 : credential_provider_new_chain(config, connection->profile, &settings);
    if (connection->role_arn) {
        IamRole role = {.arn = connection->role_arn,
                        .external_id = connection->external_id,
                        .mfa_serial = connection->mfa_serial};
        provider = credential_provider_new_role(provider, &role, &settings);
    }
    settings.anonymous = connection_is_on(values, SESSION_ANONYMOUS);
    settings.requester_pays = connection_is_on(values, SESSION_PAYS);
    session->client = aws_client_new(&settings, provider);
    return true;
}

Session *session_open(const Pairs *values, GError **error) {
    Connection *connection = connection_new(values, error);
    if (connection == NULL) {
        return NULL;
    }
    g_autoptr(Session) session = g_atomic_rc_box_new0(Session);
    session->connection = connection;
    session->values = connection_tidy(values);
    if (connection->name == NULL && connection->profile) {
        session->name = g_strconcat(CONNECTION_PROFILE_PREFIX, connection->profile, NULL);
    } else {
        session->name = g_strdup(connection->name ? connection->name : CONNECTION_ENVIRONMENT);
    }
    return connect_client(session, values, error) ? g_steal_pointer(&session) : NULL;
}

Session *session_open_named(const char *name, const Pairs *overrides, GError **error) {
    g_autoptr(Pairs) values = connections_get(name, error);
    if (values == NULL) {
        return NULL;
    }
    connection_change(values, overrides);
    return session_open(values, error);
}

Session *session_ref(Session *session) {
    return g_atomic_rc_box_acquire(session);
}

static void clear_session(void *data) {
    Session *session = data;
    aws_client_free(session->client);
    connection_free(session->connection);
    pairs_free(session->values);
    g_free(session->name);
    g_free(session->identity);
    g_free(session->account);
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
    return session->name;
}

const char *session_region(const Session *session) {
    return aws_client_settings(session->client)->region;
}

AwsClient *session_client(const Session *session) {
    return session->client;
}

bool session_check_writable(const Session *session, GError **error) {
    return !session->connection->read_only ||
           fail(error, ERROR_READ_ONLY, "the connection %s is read-only", session->name);
}

static void set_once(char **place, char *text) {
    if (!g_atomic_pointer_compare_and_exchange(place, NULL, text)) {
        g_free(text);
    }
}

const char *session_identify(Session *session, GCancellable *cancellable, GError **error) {
    const AwsSettings *settings = aws_client_settings(session->client);
    if (session->connection->type == CONNECTION_KAFKA ||
        aws_settings_leave_out(settings, AWS_STS)) {
        fail(error, ERROR_UNSUPPORTED, "the connection %s has no STS to ask", session->name);
        return NULL;
    }
    if (g_atomic_pointer_get(&session->identity) == NULL) {
        char *identity = sts_caller_arn(session->client, cancellable, error);
        if (identity == NULL) {
            return NULL;
        }
        g_autoptr(Arn) arn = arn_parse(identity);
        set_once(&session->account, arn && *arn->account ? g_strdup(arn->account) : NULL);
        set_once(&session->identity, identity);
    }
    return g_atomic_pointer_get(&session->identity);
}

const char *session_account(const Session *session) {
    return g_atomic_pointer_get(&session->account);
}

Pairs *session_kafka_properties(const Session *session, GCancellable *cancellable, GError **error) {
    static const char *const protocols[2][2] = {{"plaintext", "ssl"},
                                                {"sasl_plaintext", "sasl_ssl"}};
    static const char *const mechanisms[] = {NULL, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
    const Connection *connection = session->connection;
    if (connection->kafka_brokers == NULL) {
        fail(error, ERROR_USAGE,
             "the connection %s names no Kafka brokers; make one that does with "
             "'penstock connection add NAME --kafka-brokers HOST:PORT'",
             session->name);
        return NULL;
    }
    bool sasl = connection->kafka_sasl != SASL_NONE;
    g_autoptr(Pairs) secrets = sasl ? read_secrets(session, cancellable, error) : pairs_new();
    if (secrets == NULL) {
        return NULL;
    }
    /* librdkafka before 2.0 does not check the broker's name unless told to. */
    return pairs_of("bootstrap.servers", connection->kafka_brokers, "security.protocol",
                    protocols[sasl][connection->kafka_tls], "ssl.endpoint.identification.algorithm",
                    "https", "ssl.ca.location",
                    connection->kafka_tls ? connection->ca_bundle : NULL, "sasl.mechanism",
                    mechanisms[connection->kafka_sasl], "sasl.username", connection->kafka_user,
                    "sasl.password", pairs_get(secrets, "kafka_password"), NULL);
}
