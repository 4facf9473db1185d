/* The checks that validate.c runs in turn. */
#pragma once

#include "penstock/base/text.h"
#include "penstock/service/validate.h"

typedef struct {
    Session *session;
    const Connection *connection;
    AwsClient *client;
    GCancellable *cancellable;
    Checklist *checklist;
    gint64 server_lead; /* seconds that its clock is ahead of ours */
    bool knows_time;
    bool keys_accepted; /* some service has verified a signature */
} Validation;

void check_conclude(Check *check, CheckState state, const char *format, ...) G_GNUC_PRINTF(3, 4);
void check_advise(Check *check, const char *cause, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Fails the check, with the cause and the fix that follow from the error. */
void check_fail(Check *check, const GError *error);

/* False for a service that the endpoints leave out, unless the connection names something in it. */
bool validation_covers(const Validation *validation, AwsService service);

void check_reach(Validation *validation, Check *check);
void check_clock(Validation *validation, Check *check);
void check_credentials(Validation *validation, Check *check);
void check_identity(Validation *validation, Check *check);
void check_s3(Validation *validation, Check *check);
void check_sqs(Validation *validation, Check *check);
void check_sns(Validation *validation, Check *check);
void check_kafka(Validation *validation, Check *check);
