/* What the command line hands to the screens, which it does not otherwise know. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/pairs.h"

typedef struct {
    const char *target;     /* s3://..., a queue's URL, a flow file, or NULL */
    bool step;              /* open the flow in the stepper */
    const Pairs *variables; /* the flow's --set values */
    const char *connection; /* -c, the demo's own, or NULL */
    const Pairs *overrides; /* --profile, --region and the like, as connection fields */
    bool demo;
} Launch;

/* Returns when the operator quits. */
typedef bool (*OpenScreens)(const Launch *launch, GError **error);
