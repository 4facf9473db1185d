/* Picks a source of credentials as the AWS CLI does. */
#include "sources.h"

enum {
    LONGEST_ROLE_CHAIN = 100
};

typedef struct {
    const AwsConfig *config;
    const AwsSettings *settings;
    GPtrArray *visited; /* names of the profiles whose roles are being resolved */
} Chain;

static bool has_keys(const Pairs *profile) {
    return pairs_get(profile, "aws_access_key_id") || pairs_get(profile, "aws_secret_access_key");
}

static bool assumes_role(const Pairs *profile) {
    return pairs_get(profile, "role_arn") && !pairs_get(profile, "web_identity_token_file");
}

static const char *web_setting(const Pairs *profile, const char *name, bool use_variables) {
    return use_variables ? aws_config_setting(profile, name) : pairs_get(profile, name);
}

/* The keys of 'aws login' last minutes, and only the AWS CLI can renew them. */
static CredentialProvider *from_login(const char *name) {
    g_autofree char *quoted = g_shell_quote(name);
    g_autofree char *command =
        g_strconcat("aws configure export-credentials --format process --profile=", quoted, NULL);
    return credential_provider_new_process(command, name);
}

/* What a profile offers short of a role; NULL when it offers nothing. */
static CredentialProvider *from_profile(const Chain *chain, const char *name, bool use_variables) {
    const Pairs *profile = aws_config_profile(chain->config, name);
    const char *token_file = web_setting(profile, "web_identity_token_file", use_variables);
    if (token_file) {
        IamRole role = {.arn = web_setting(profile, "role_arn", use_variables),
                        .session_name = web_setting(profile, "role_session_name", use_variables)};
        return credential_provider_new_web_identity(token_file, &role, chain->settings);
    }
    if (pairs_get(profile, "sso_account_id") || pairs_get(profile, "sso_role_name")) {
        return credential_provider_new_sso(chain->config, name, chain->settings);
    }
    if (has_keys(aws_config_credentials(chain->config, name))) {
        return credential_provider_new_profile_keys(name);
    }
    if (pairs_get(profile, "login_session")) {
        return from_login(name);
    }
    if (pairs_get(profile, "credential_process")) {
        return credential_provider_new_process(pairs_get(profile, "credential_process"), name);
    }
    return has_keys(profile) ? credential_provider_new_profile_keys(name) : NULL;
}

static CredentialProvider *from_named_source(const Pairs *profile, const char *source) {
    if (g_ascii_strcasecmp(source, "Environment") == 0) {
        return credential_provider_new_environment();
    }
    if (g_ascii_strcasecmp(source, "EcsContainer") == 0) {
        return credential_provider_new_container();
    }
    if (g_ascii_strcasecmp(source, "Ec2InstanceMetadata") == 0) {
        return credential_provider_new_instance(profile, false);
    }
    return credential_provider_new_failing(
        "the credential_source '%s' is not Environment, EcsContainer or Ec2InstanceMetadata",
        source);
}

static CredentialProvider *from_role(Chain *chain, const char *name);

static CredentialProvider *from_source_profile(Chain *chain, const char *name, const char *source) {
    const Pairs *profile = aws_config_profile(chain->config, source);
    bool own_keys = g_str_equal(name, source) && has_keys(profile);
    if (!own_keys && (g_ptr_array_find_with_equal_func(chain->visited, source, g_str_equal, NULL) ||
                      chain->visited->len > LONGEST_ROLE_CHAIN)) {
        return credential_provider_new_failing(
            "the source_profile of '%s' leads round in a circle, or through more than %d roles",
            name, LONGEST_ROLE_CHAIN);
    }
    CredentialProvider *provider = assumes_role(profile) && !has_keys(profile)
                                       ? from_role(chain, source)
                                       : from_profile(chain, source, false);
    return provider
               ? provider
               : credential_provider_new_failing("'%s', the source_profile of '%s', %s", source,
                                                 name,
                                                 profile ? "has no credentials" : "does not exist");
}

static CredentialProvider *from_role(Chain *chain, const char *name) {
    const Pairs *profile = aws_config_profile(chain->config, name);
    const char *source_profile = pairs_get(profile, "source_profile");
    const char *named_source = pairs_get(profile, "credential_source");
    if ((source_profile == NULL) == (named_source == NULL)) {
        return credential_provider_new_failing(
            "the profile '%s' has a role_arn, so it needs either source_profile or "
            "credential_source",
            name);
    }
    g_ptr_array_add(chain->visited, (char *)name);
    IamRole role = {pairs_get(profile, "role_arn"), pairs_get(profile, "role_session_name"),
                    pairs_get(profile, "external_id"), pairs_get(profile, "mfa_serial"),
                    pairs_get(profile, "duration_seconds")};
    CredentialProvider *source = source_profile ? from_source_profile(chain, name, source_profile)
                                                : from_named_source(profile, named_source);
    return credential_provider_new_role(source, &role, chain->settings);
}

CredentialProvider *credential_provider_new_chain(const AwsConfig *config, const char *profile,
                                                  const AwsSettings *settings) {
    if (profile == NULL && aws_variable("AWS_ACCESS_KEY_ID")) {
        return credential_provider_new_environment();
    }
    g_autoptr(GPtrArray) visited = g_ptr_array_new();
    Chain chain = {config, settings, visited};
    const char *name = aws_config_profile_name(profile);
    const Pairs *values = aws_config_profile(config, name);
    CredentialProvider *provider =
        assumes_role(values) ? from_role(&chain, name) : from_profile(&chain, name, !profile);
    if (provider) {
        return provider;
    }
    return aws_environment_names_container() ? credential_provider_new_container()
                                             : credential_provider_new_instance(values, true);
}
