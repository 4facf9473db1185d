/* An open connection: its settings and its client. Counted, and shared between threads. Opening
 * reads only local files: keys are fetched by the first call that needs them. */
#pragma once

#include "penstock/aws/client.h"
#include "penstock/service/connection.h"

typedef struct Session Session;

/* From unsaved values of connection_fields. What they leave out comes from where the AWS CLI finds
 * it. */
Session *session_open(const Pairs *values, GError **error);
/* A saved connection, with `overrides` (or NULL) laid over its values. */
Session *session_open_named(const char *name, const Pairs *overrides, GError **error);
Session *session_ref(Session *session);
void session_unref(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_unref)

const Connection *session_connection(const Session *session);
/* The connection's name, or else words for where its settings came from. */
const char *session_name(const Session *session);
const char *session_region(const Session *session);
/* For services and steps. A read-only connection's client refuses every change. */
AwsClient *session_client(const Session *session);

/* ERROR_READ_ONLY on a read-only connection: for refusing a job before it starts. */
bool session_check_writable(const Session *session, GError **error);
