/* S3, SQS, SNS and STS in memory, served on loopback by threads of its own. Clients reach it only
 * over HTTP, with signed requests. */
#pragma once

#include "penstock/base/error.h"

#define SANDBOX_REGION "us-east-1"
#define SANDBOX_ACCOUNT "123456789012"
#define SANDBOX_ARN(service, name)                                                                 \
    "arn:aws:" service ":" SANDBOX_REGION ":" SANDBOX_ACCOUNT ":" name

typedef struct Sandbox Sandbox;

typedef struct {
    int port; /* 0 for any free one */
    const char *access_key;
    const char *secret_key;
} SandboxSettings;

/* It is listening when this returns. */
Sandbox *sandbox_start(const SandboxSettings *settings, GError **error);
/* Ends long polls, closes every connection and forgets everything. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

int sandbox_port(const Sandbox *sandbox);
const char *sandbox_endpoint(const Sandbox *sandbox); /* "http://127.0.0.1:PORT" */

/* Moves the clock behind timestamps, delays, visibility, retention and deduplication. Signatures
 * and long polls keep to the real one. */
void sandbox_shift_clock(Sandbox *sandbox, gint64 seconds);
