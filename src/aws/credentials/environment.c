#include "penstock/aws/client.h"
#include "penstock/base/text.h"

static Credentials *fetch(G_GNUC_UNUSED void *data, G_GNUC_UNUSED GCancellable *cancellable,
                          GError **error) {
    const char *access_key = g_getenv("AWS_ACCESS_KEY_ID");
    const char *secret_key = g_getenv("AWS_SECRET_ACCESS_KEY");
    if (text_is_empty(access_key) || text_is_empty(secret_key)) {
        fail(error, ERROR_CREDENTIALS, "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
        return NULL;
    }
    const char *token = g_getenv("AWS_SESSION_TOKEN");
    return credentials_new(access_key, secret_key,
                           text_is_empty(token) ? g_getenv("AWS_SECURITY_TOKEN") : token,
                           aws_parse_time(g_getenv("AWS_CREDENTIAL_EXPIRATION")));
}

CredentialProvider *credential_provider_new_environment(void) {
    CredentialProvider *provider =
        credential_provider_new("keys in the environment", fetch, NULL, NULL);
    credential_provider_set_final(provider, true);
    return provider;
}
