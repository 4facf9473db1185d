/* An open connection: its settings and its client. Counted, and shared between threads. Opening
 * reads only local files: keys are fetched by the first call that needs them. */
#pragma once

#include "penstock/aws/client.h"
#include "penstock/service/connection.h"

typedef struct Session Session;

/* Values for one session, never saved with a connection: its requests go unsigned; it agrees to pay
 * for its calls to other people's buckets. */
#define SESSION_ANONYMOUS "anonymous"
#define SESSION_PAYS "requester_pays"

/* From unsaved values of connection_fields. What they leave out comes from where the AWS CLI finds
 * it, except that no variable or profile redirects a connection that has keys of its own. */
Session *session_open(const Pairs *values, GError **error);
/* A saved connection, "profile:NAME" or "environment", with `overrides` (or NULL) laid over it. */
Session *session_open_named(const char *name, const Pairs *overrides, GError **error);
Session *session_ref(Session *session);
void session_unref(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_unref)

const Connection *session_connection(const Session *session);
/* The connection's name, or else "profile:NAME" or "environment". */
const char *session_name(const Session *session);
const char *session_region(const Session *session);
/* For services and steps. A read-only connection's client refuses every change. */
AwsClient *session_client(const Session *session);

/* ERROR_READ_ONLY on a read-only connection: for refusing a job before it starts. */
bool session_check_writable(const Session *session, GError **error);

/* Asks STS who is signed in, once, and returns that ARN. Borrowed. */
const char *session_identify(Session *session, GCancellable *cancellable, GError **error);
/* The account number once session_identify() has found it; until then NULL. Never blocks. */
const char *session_account(const Session *session);

/* librdkafka's properties for the connection's brokers, TLS and SASL. It may wait for the keyring,
 * as the password is among them. ERROR_USAGE when the connection names no brokers. */
Pairs *session_kafka_properties(const Session *session, GCancellable *cancellable, GError **error);
