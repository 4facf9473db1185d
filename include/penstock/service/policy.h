/* The access policy of a queue or topic, as far as it lets a topic or bucket deliver to it. */
#pragma once

#include "penstock/base/error.h"

typedef struct {
    const char *source_arn;     /* the topic or bucket that sends */
    const char *source_account; /* a bucket's owner, which its ARN lacks; NULL when unknown */
    const char *target_arn;     /* the queue or topic whose policy it is */
} Delivery;

typedef enum {
    POLICY_ALLOWS,
    POLICY_SILENT,  /* no statement allows it, so it is refused */
    POLICY_DENIES,  /* a Deny statement applies, which no further Allow can overrule */
    POLICY_UNKNOWN, /* it depends on a condition that cannot be judged from here */
} PolicyVerdict;

/* `policy` is the JSON text, and may be NULL. `reason` (optional) gets words for an operator. */
PolicyVerdict policy_judge(const char *policy, const Delivery *delivery, char **reason);

/* The policy's text with one more statement, which allows just this delivery. A policy that allows
 * it already comes back unchanged. Fails when it is damaged or denies the delivery. */
char *policy_with_delivery(const char *policy, const Delivery *delivery, GError **error);
