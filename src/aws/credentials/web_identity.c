/* sts:AssumeRoleWithWebIdentity, as on Kubernetes and in CI. */
#include "sources.h"

#include "penstock/aws/sts.h"

typedef struct {
    char *token_file;
    Pairs *parameters;
    AwsClient *anonymous;
} WebIdentity;

/* The token is read each time, because its owner replaces it every so often. */
static Credentials *fetch(void *data, GCancellable *cancellable, GError **error) {
    WebIdentity *identity = data;
    g_autoptr(SecretText) token = source_read_file(identity->token_file, error);
    if (token == NULL) {
        fail_within(error, "the web identity token");
        return NULL;
    }
    g_autoptr(Pairs) form = pairs_copy(identity->parameters);
    pairs_add(form, "WebIdentityToken", token);
    return sts_assume_role(identity->anonymous, form, cancellable, error);
}

static void web_identity_free(void *data) {
    WebIdentity *identity = data;
    g_free(identity->token_file);
    pairs_free(identity->parameters);
    aws_client_free(identity->anonymous);
    g_free(identity);
}

CredentialProvider *credential_provider_new_web_identity(const char *token_file,
                                                         const IamRole *role,
                                                         const AwsSettings *settings) {
    if (role->arn == NULL) {
        return credential_provider_new_failing(
            "a web identity token needs a role: set AWS_ROLE_ARN, or role_arn in the profile");
    }
    WebIdentity *identity = g_new(WebIdentity, 1);
    *identity = (WebIdentity){g_strdup(token_file), source_role_form(role),
                              source_sts_client(settings, NULL)};
    return credential_provider_new("a web identity token", fetch, identity, web_identity_free);
}
