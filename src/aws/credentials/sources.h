/* The providers that the chain picks from, and what they share. */
#pragma once

#include "penstock/aws/chain.h"
#include "penstock/base/text.h"
#include "penstock/data/json.h"

CredentialProvider *credential_provider_new_profile_keys(const char *profile);
CredentialProvider *credential_provider_new_process(const char *command, const char *profile);
CredentialProvider *credential_provider_new_sso(const AwsConfig *config, const char *profile,
                                                const AwsSettings *settings);
CredentialProvider *credential_provider_new_web_identity(const char *token_file,
                                                         const IamRole *role,
                                                         const AwsSettings *settings);
CredentialProvider *credential_provider_new_container(void);
/* `last_resort` says that nothing asked for it, so that its absence means "no credentials". */
CredentialProvider *credential_provider_new_instance(const Pairs *profile, bool last_resort);
/* For a source that is configured wrongly: every fetch fails with this message. */
CredentialProvider *credential_provider_new_failing(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A client for a provider's own STS calls. Takes `source`, which may be NULL. */
AwsClient *source_sts_client(const AwsSettings *settings, CredentialProvider *source);
/* The parameters that every way of assuming a role has. */
Pairs *source_role_form(const IamRole *role);

/* A small file's text, without the white space around it. */
SecretText *source_read_file(const char *path, GError **error);
/* The body of a 2xx reply. `status` is 0 when there was no reply at all. */
SecretText *source_request(HttpPool *pool, const HttpRequest *request, int *status,
                           GCancellable *cancellable, GError **error);

/* JSON whose strings are wiped when it is freed. */
typedef Json SecretJson;
/* NULL text gives NULL. The error never quotes the text. */
SecretJson *secret_json_parse(const char *text, GError **error);
void secret_json_free(SecretJson *json);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SecretJson, secret_json_free)

/* From AccessKeyId, SecretAccessKey, Expiration and the member named `token`. NULL gives NULL. */
Credentials *source_credentials(const Json *reply, const char *token, GError **error);
