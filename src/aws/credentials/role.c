/* sts:AssumeRole, with an external id and an MFA code where the role demands them. */
#include "sources.h"

#include "penstock/aws/sts.h"

typedef struct {
    AwsClient *client;
    Pairs *form;
} Assumer;

static _Atomic AskMfaCode ask_mfa_code;

void credentials_set_mfa_prompt(AskMfaCode ask) {
    ask_mfa_code = ask;
}

AwsClient *source_sts_client(const AwsSettings *settings, CredentialProvider *source) {
    /* The call that wants the keys does the retrying. */
    AwsSettings own = *settings;
    own.max_attempts = 1;
    return aws_client_new(&own, source);
}

Pairs *source_role_form(const IamRole *role) {
    g_autofree char *made_up =
        g_strdup_printf("penstock-%" G_GINT64_FORMAT, g_get_real_time() / G_USEC_PER_SEC);
    return pairs_of("RoleArn", role->arn, "RoleSessionName",
                    role->session_name ? role->session_name : made_up, "DurationSeconds",
                    role->duration_seconds, "ExternalId", role->external_id, "SerialNumber",
                    role->mfa_serial, NULL);
}

static bool add_mfa_code(Pairs *form, GCancellable *cancellable, GError **error) {
    const char *serial = pairs_get(form, "SerialNumber");
    AskMfaCode ask = ask_mfa_code;
    if (serial == NULL) {
        return true;
    }
    if (ask == NULL) {
        return fail(error, ERROR_CREDENTIALS, "it needs a code from the MFA device %s", serial);
    }
    g_autoptr(SecretText) code = ask(serial, cancellable, error);
    pairs_add(form, "TokenCode", code ? g_strstrip(code) : NULL);
    return code != NULL;
}

static Credentials *fetch(void *data, GCancellable *cancellable, GError **error) {
    Assumer *assumer = data;
    /* These come first, so that nobody is asked for a code that could not be used. */
    g_autoptr(Credentials) source =
        credential_provider_get(aws_client_provider(assumer->client), cancellable, error);
    if (source == NULL) {
        return NULL;
    }
    g_autoptr(Pairs) form = pairs_copy(assumer->form);
    if (!add_mfa_code(form, cancellable, error)) {
        fail_within(error, "cannot assume %s", pairs_get(form, "RoleArn"));
        return NULL;
    }
    return sts_assume_role(assumer->client, form, cancellable, error);
}

static void assumer_free(void *data) {
    Assumer *assumer = data;
    aws_client_free(assumer->client);
    pairs_free(assumer->form);
    g_free(assumer);
}

CredentialProvider *credential_provider_new_role(CredentialProvider *source, const IamRole *role,
                                                 const AwsSettings *settings) {
    const char *slash = strrchr(role->arn, '/');
    g_autofree char *origin = g_strconcat(credential_provider_origin(source), ", then role ",
                                          slash ? slash + 1 : role->arn, NULL);
    Assumer *assumer = g_new(Assumer, 1);
    *assumer = (Assumer){source_sts_client(settings, source), source_role_form(role)};
    CredentialProvider *provider = credential_provider_new(origin, fetch, assumer, assumer_free);
    credential_provider_set_final(provider, credential_provider_is_final(source));
    return provider;
}
