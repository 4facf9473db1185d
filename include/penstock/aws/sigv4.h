/* AWS Signature Version 4. */
#pragma once

#include "penstock/aws/credentials.h"
#include "penstock/base/digest.h"
#include "penstock/base/pairs.h"

#define SIGV4_UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"

typedef struct {
    const char *method;
    const char *path;         /* encoded, exactly as it is sent */
    Pairs *query;             /* not encoded; may be NULL except to presign */
    Pairs *headers;           /* every one is signed, and host must be among them */
    const char *payload_hash; /* hex SHA-256, or SIGV4_UNSIGNED_PAYLOAD */
    const char *region;
    const char *service;
    gint64 time; /* Unix seconds */
} SigningRequest;

/* Adds the date, session token and authorization headers. */
void sigv4_sign(SigningRequest *request, const Credentials *credentials);
/* Adds the X-Amz-* parameters to the query instead. */
void sigv4_presign(SigningRequest *request, const Credentials *credentials,
                   gint64 lifetime_seconds);
/* The signature of a request as it stands: what a server computes to check one. */
HexDigest sigv4_signature(const SigningRequest *request, const char *secret_key);

/* Percent-encodes all but A-Za-z0-9-_.~ and, if asked, the slash. */
void sigv4_append_encoded(GString *out, const char *text, bool keep_slashes);
/* "a=1&b=2", encoded and sorted: the signed form, and the one to send, as a query or a form. */
char *sigv4_encode_query(const Pairs *query);
