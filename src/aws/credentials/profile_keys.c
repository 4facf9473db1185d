#include "sources.h"

/* The files are read afresh, since tools that renew temporary keys write them there. */
static Credentials *fetch(void *data, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    const char *name = data;
    g_autoptr(AwsConfig) config = aws_config_load(error);
    if (config == NULL) {
        return NULL;
    }
    /* Keys come whole from one file: a token left in the other belongs to other keys. */
    const Pairs *values = aws_config_credentials(config, name);
    values = pairs_get(values, "aws_access_key_id") ? values : aws_config_profile(config, name);
    const char *access_key = pairs_get(values, "aws_access_key_id");
    const char *secret_key = pairs_get(values, "aws_secret_access_key");
    if (access_key == NULL || secret_key == NULL) {
        fail(error, ERROR_CREDENTIALS,
             "the profile '%s' needs both aws_access_key_id and aws_secret_access_key", name);
        return NULL;
    }
    const char *token = pairs_get(values, "aws_security_token");
    return credentials_new(access_key, secret_key,
                           token ? token : pairs_get(values, "aws_session_token"), 0);
}

CredentialProvider *credential_provider_new_profile_keys(const char *profile) {
    g_autofree char *origin = g_strconcat("keys in profile ", profile, NULL);
    return credential_provider_new(origin, fetch, g_strdup(profile), g_free);
}
