/* Reading the error replies of all four services. */
#pragma once

#include "penstock/aws/client.h"

typedef struct {
    GError *error;
    char *region;       /* where S3 says that the bucket really is, or NULL */
    gint64 server_time; /* Unix seconds, or -1 */
} Refusal;

void refusal_read(Refusal *refusal, const HttpResponse *response, GBytes *body);
void refusal_clear(Refusal *refusal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Refusal, refusal_clear)
