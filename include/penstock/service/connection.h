/* A connection's settings: where to go, and as whom. They travel as a Pairs of connection_fields.
 */
#pragma once

#include "penstock/base/field.h"

typedef enum {
    CONNECTION_AWS,
    CONNECTION_KAFKA,
    CONNECTION_BOTH
} ConnectionType;

typedef enum {
    SIGN_IN_KEYS,
    SIGN_IN_PROFILE,
    SIGN_IN_ENVIRONMENT /* wherever the AWS CLI would look */
} SignIn;

typedef enum {
    SASL_NONE,
    SASL_PLAIN,
    SASL_SCRAM_SHA_256,
    SASL_SCRAM_SHA_512
} SaslMechanism;

typedef struct {
    char *name; /* NULL for an unsaved one */
    char *description;
    char *colour; /* red, green, orange, yellow, blue, magenta, cyan, or NULL */
    bool read_only;
    int type;    /* ConnectionType */
    int sign_in; /* SignIn */
    char *access_key;
    char *profile;
    char *role_arn;
    char *external_id;
    char *mfa_serial;
    char *region;
    char *endpoint_url;
    int addressing_style; /* S3Style, or FIELD_UNSET */
    char *ca_bundle;
    char *proxy;
    /* What steps and screens use when they name none. The bucket may go on with "/prefix". */
    char *bucket;
    char *queue;
    char *topic;
    char *kafka_brokers;
    bool kafka_tls;
    int kafka_sasl; /* SaslMechanism */
    char *kafka_user;

    /* Set only when they were typed in. A saved connection's are in the keyring. */
    char *secret_key;
    char *session_token;
    char *kafka_password;
    char *secret_id; /* names them there; NULL when none is saved */
} Connection;

extern const Field connection_fields[];

/* Beside the fields, a saved connection's values hold this one. */
#define CONNECTION_SECRET_ID "secret_id"

/* A copy that is trimmed, has its type and way of signing in filled in where the other values
 * imply them, and lacks the values that are empty or do not apply. */
Pairs *connection_tidy(const Pairs *values);
/* Makes `changes` to `values`; an empty value clears. A change that implies another type or way of
 * signing in, such as a profile, switches to it. */
void connection_change(Pairs *values, const Pairs *changes);
bool connection_is_on(const Pairs *values, const char *name);
/* Those of the values that are secrets. */
Pairs *connection_secrets(const Pairs *values);

/* Checks one field among its values, with an error fit to be shown beside it. */
bool connection_check_field(const Field *field, const Pairs *values, GError **error);

Connection *connection_new(const Pairs *values, GError **error);
void connection_free(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_free)

/* A few words for a list: "key AKIA…WXYZ", "profile dev, role Admin". */
char *connection_describe_sign_in(const Pairs *values);
/* The endpoint, the brokers, or "AWS". Borrowed. */
const char *connection_describe_server(const Pairs *values);
