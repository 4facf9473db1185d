/* The AWS CLI's sources of credentials, and roles on top of them. Making a provider touches
 * nothing; `settings` says how it is to reach STS and SSO. */
#pragma once

#include "penstock/aws/config.h"

/* The first source that is configured, in the AWS CLI's order. One that then fails is an error, and
 * never a reason to become someone else. Naming a profile leaves the environment's keys out. */
CredentialProvider *credential_provider_new_chain(const AwsConfig *config, const char *profile,
                                                  const AwsSettings *settings);

typedef struct {
    const char *arn;
    const char *session_name; /* NULL for one made up */
    const char *external_id;
    const char *mfa_serial;
    const char *duration_seconds;
} IamRole;

/* Takes `source`, whose keys ask for the role. */
CredentialProvider *credential_provider_new_role(CredentialProvider *source, const IamRole *role,
                                                 const AwsSettings *settings);

/* Asks the operator for the code on an MFA device. It is called on whichever thread needs the role,
 * and may block. Without one, a role that needs a code fails. */
typedef char *(*AskMfaCode)(const char *serial, GCancellable *cancellable, GError **error);
void credentials_set_mfa_prompt(AskMfaCode ask);

/* Where the variables say that a container's credentials are, if that is a safe place to ask. */
char *container_credentials_url(GError **error);
