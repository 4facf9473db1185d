/* Which of the variables and the profile's settings wins, in the AWS CLI's order. */
#include "penstock/aws/config.h"

#include "penstock/base/text.h"

static const char *either(const char *first, const char *second) {
    return first ? first : second;
}

static bool is_true(const char *text) {
    return text && g_ascii_strcasecmp(text, "true") == 0;
}

const char *aws_variable(const char *name) {
    const char *value = g_getenv(name);
    return text_is_empty(value) ? NULL : value;
}

bool aws_variable_is_true(const char *name) {
    return is_true(aws_variable(name));
}

bool aws_environment_has_credentials(void) {
    return aws_variable("AWS_ACCESS_KEY_ID") || aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE") ||
           aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") ||
           aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
}

static const char *asked_for(const char *profile) {
    return either(profile,
                  either(aws_variable("AWS_PROFILE"), aws_variable("AWS_DEFAULT_PROFILE")));
}

const char *aws_config_profile_name(const char *profile) {
    return either(asked_for(profile), "default");
}

const Pairs *aws_config_profile(const AwsConfig *config, const char *profile) {
    return aws_config_section(config, "profile", aws_config_profile_name(profile));
}

const Pairs *aws_config_credentials(const AwsConfig *config, const char *profile) {
    return aws_config_section(config, "credentials", aws_config_profile_name(profile));
}

bool aws_config_check_profile(const AwsConfig *config, const char *profile, GError **error) {
    const char *name = asked_for(profile);
    if (name == NULL || aws_config_profile(config, name)) {
        return true;
    }
    g_auto(GStrv) names = aws_config_profile_names(config);
    const char *meant = text_nearest(name, (const char *const *)names);
    g_autofree char *hint = meant ? g_strdup_printf("; did you mean '%s'?", meant) : g_strdup("");
    return fail(error, ERROR_CREDENTIALS, "the profile '%s'%s is not in the AWS CLI's files%s",
                name, profile ? "" : ", which AWS_PROFILE names,", hint);
}

const char *aws_config_region(const AwsConfig *config, const char *profile) {
    const char *variable = either(aws_variable("AWS_REGION"), aws_variable("AWS_DEFAULT_REGION"));
    return either(variable,
                  either(pairs_get(aws_config_profile(config, profile), "region"), "us-east-1"));
}

/* A setting that has both a variable, AWS_NAME, and a key in the profile, name. */
static const char *setting(const Pairs *profile, const char *name) {
    g_autofree char *upper = g_ascii_strup(name, -1);
    g_autofree char *variable = g_strconcat("AWS_", upper, NULL);
    return either(aws_variable(variable), pairs_get(profile, name));
}

static const char *endpoint_for(const AwsConfig *config, const Pairs *profile, AwsService service) {
    if (is_true(setting(profile, "ignore_configured_endpoint_urls"))) {
        return NULL;
    }
    g_autofree char *own = g_strconcat("endpoint_url_", aws_service_name(service), NULL);
    g_autofree char *nested = g_strconcat(aws_service_name(service), ".endpoint_url", NULL);
    const Pairs *services = aws_config_section(config, "services", pairs_get(profile, "services"));
    return either(either(setting(NULL, own), setting(NULL, "endpoint_url")),
                  either(pairs_get(services, nested), pairs_get(profile, "endpoint_url")));
}

void aws_config_fill_settings(const AwsConfig *config, const char *profile, AwsSettings *settings) {
    const Pairs *values = aws_config_profile(config, profile);
    settings->region = either(settings->region, aws_config_region(config, profile));
    for (int service = 0; service < AWS_SERVICE_COUNT; service++) {
        settings->endpoints[service] =
            either(settings->endpoints[service], endpoint_for(config, values, service));
    }
    settings->http.ca_bundle = either(settings->http.ca_bundle, setting(values, "ca_bundle"));
    const char *style = pairs_get(values, "s3.addressing_style");
    if (settings->s3_style == S3_STYLE_AUTO && text_equal(style, "path")) {
        settings->s3_style = S3_STYLE_PATH;
    } else if (settings->s3_style == S3_STYLE_AUTO && text_equal(style, "virtual")) {
        settings->s3_style = S3_STYLE_VIRTUAL;
    }
    settings->fips = is_true(setting(values, "use_fips_endpoint"));
    settings->dual_stack = is_true(setting(values, "use_dualstack_endpoint"));
    const char *attempts = setting(values, "max_attempts");
    if (settings->max_attempts == 0 && attempts) {
        settings->max_attempts = (int)CLAMP(g_ascii_strtoll(attempts, NULL, 10), 0, 100);
    }
}
