/* Everything that can be opened by name: the saved connections, and the AWS CLI's ways in. */
#include "penstock/service/connections.h"

#include "penstock/aws/chain.h"
#include "penstock/base/text.h"

bool connections_is_saved_name(const char *name) {
    return !g_str_has_prefix(name, CONNECTION_PROFILE_PREFIX) &&
           !g_str_equal(name, CONNECTION_ENVIRONMENT);
}

static char *describe_origin(const AwsConfig *config, const char *profile) {
    g_autoptr(CredentialProvider) provider =
        credential_provider_new_chain(config, profile, &(AwsSettings){0});
    return g_strconcat("Uses ", credential_provider_origin(provider), NULL);
}

/* A row says where the connection really goes, which its profile or the variables may decide. */
static void fill_gaps(Pairs *row, const AwsConfig *config) {
    const char *profile = pairs_get(row, "profile");
    if (pairs_get(row, "access_key") || text_equal(pairs_get(row, "type"), "kafka")) {
        return;
    }
    if (pairs_get(row, "region") == NULL) {
        pairs_add(row, "region", aws_config_region(config, profile));
    }
    if (pairs_get(row, "endpoint_url") == NULL) {
        pairs_add(row, "endpoint_url", aws_config_endpoint(config, profile, "s3"));
    }
}

static Pairs *describe_unsaved(const AwsConfig *config, const char *profile) {
    g_autofree char *name = profile ? g_strconcat(CONNECTION_PROFILE_PREFIX, profile, NULL)
                                    : g_strdup(CONNECTION_ENVIRONMENT);
    g_autofree char *origin = describe_origin(config, profile);
    return pairs_of("name", name, "profile", profile, "description", origin, NULL);
}

GPtrArray *connections_survey(GError **problem) {
    GPtrArray *rows = connections_list(problem);
    g_autoptr(AwsConfig) config = aws_config_load(rows ? problem : NULL);
    rows = rows ? rows : g_ptr_array_new_with_free_func((GDestroyNotify)pairs_free);
    g_auto(GStrv) profiles = config ? aws_config_profile_names(config) : NULL;
    for (char **profile = profiles; profile && *profile; profile++) {
        g_ptr_array_add(rows, describe_unsaved(config, *profile));
    }
    /* Only a request could tell whether this is an instance with a role, so it is offered. */
    bool may_be_instance = text_is_empty(profiles ? profiles[0] : NULL) &&
                           !aws_config_is_on(NULL, "ec2_metadata_disabled");
    if (aws_environment_has_credentials() || may_be_instance) {
        g_ptr_array_add(rows, describe_unsaved(config, NULL));
    }
    for (guint i = 0; i < rows->len; i++) {
        fill_gaps(rows->pdata[i], config);
    }
    return rows;
}

GStrv connections_names(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GPtrArray) rows = connections_survey(NULL);
    for (guint i = 0; i < rows->len; i++) {
        g_strv_builder_add(names, pairs_get(rows->pdata[i], "name"));
    }
    return g_strv_builder_end(names);
}

Pairs *connections_profiles(void) {
    Pairs *profiles = pairs_new();
    g_autoptr(GPtrArray) rows = connections_survey(NULL);
    for (guint i = 0; i < rows->len; i++) {
        const Pairs *row = rows->pdata[i];
        if (g_str_has_prefix(pairs_get(row, "name"), CONNECTION_PROFILE_PREFIX)) {
            pairs_add(profiles, pairs_get(row, "profile"), pairs_get(row, "description"));
        }
    }
    return profiles;
}

char *connections_usual_name(void) {
    if (aws_environment_has_credentials()) {
        return g_strdup(CONNECTION_ENVIRONMENT);
    }
    g_autoptr(AwsConfig) config = aws_config_load(NULL);
    return aws_config_profile(config, NULL)
               ? g_strconcat(CONNECTION_PROFILE_PREFIX, aws_config_profile_name(NULL), NULL)
               : NULL;
}
