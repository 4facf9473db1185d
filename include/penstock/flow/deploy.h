/* What a flow needs in order to run unattended: an IAM policy, and a systemd unit. */
#pragma once

#include "penstock/flow/flow.h"

typedef struct {
    Session *session;    /* for steps that name no connection */
    const char *account; /* of resources given by name; NULL asks STS */
} PolicyOptions;

/* The least policy that lets the flow run. What is not known before a message arrives is a "*", and
 * `notes` gets a string that says so. */
Json *flow_policy(const Flow *flow, const PolicyOptions *options, GPtrArray *notes,
                  GCancellable *cancellable, GError **error);

typedef struct {
    const char *const *command; /* the program's absolute path, and its arguments */
    const char *connection;     /* the one that the command names; or NULL */
    bool bounded;               /* the command ends by itself */
} UnitOptions;

/* A system unit that runs as the present user, from the present folder. It holds no secret. */
char *flow_unit(const Flow *flow, const UnitOptions *options, GError **error);
