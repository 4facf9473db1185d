/* STS calls. */
#pragma once

#include "penstock/aws/client.h"

/* The ARN of whoever the client's keys belong to. Needs no permission. */
char *sts_caller_arn(AwsClient *client, GCancellable *cancellable, GError **error);

/* AssumeRole with the parameters in `form`; unsigned AssumeRoleWithWebIdentity when they include a
 * WebIdentityToken. */
Credentials *sts_assume_role(AwsClient *client, const Pairs *form, GCancellable *cancellable,
                             GError **error);
