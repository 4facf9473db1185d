/* Which of the variables and the profile's settings wins, in the AWS CLI's order. */
#include "penstock/aws/config.h"

#include "penstock/base/text.h"

static const char *either(const char *first, const char *second) {
    return first ? first : second;
}

const char *aws_variable(const char *name) {
    const char *value = g_getenv(name);
    return text_is_empty(value) ? NULL : value;
}

const char *aws_config_setting(const Pairs *profile, const char *name) {
    g_autofree char *upper = g_ascii_strup(name, -1);
    g_autofree char *variable = g_strconcat("AWS_", upper, NULL);
    return either(aws_variable(variable), pairs_get(profile, name));
}

bool aws_config_is_on(const Pairs *profile, const char *name) {
    return g_ascii_strcasecmp(either(aws_config_setting(profile, name), ""), "true") == 0;
}

bool aws_environment_names_container(void) {
    return aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") ||
           aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
}

bool aws_environment_has_credentials(void) {
    return aws_variable("AWS_ACCESS_KEY_ID") || aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE") ||
           aws_environment_names_container();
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

const char *aws_config_endpoint(const AwsConfig *config, const char *profile, const char *service) {
    const Pairs *values = aws_config_profile(config, profile);
    if (aws_config_is_on(values, "ignore_configured_endpoint_urls")) {
        return NULL;
    }
    g_autofree char *own = g_strconcat("endpoint_url_", service, NULL);
    g_autofree char *nested = g_strconcat(service, ".endpoint_url", NULL);
    const Pairs *services = aws_config_section(config, "services", pairs_get(values, "services"));
    return either(either(aws_config_setting(NULL, own), aws_variable("AWS_ENDPOINT_URL")),
                  either(pairs_get(services, nested), pairs_get(values, "endpoint_url")));
}

bool aws_settings_leave_out(const AwsSettings *settings, AwsService service) {
    const char *const *endpoints = settings->endpoints;
    return !endpoints[service] && (endpoints[AWS_S3] || endpoints[AWS_SQS] || endpoints[AWS_SNS]);
}

void aws_config_fill_settings(const AwsConfig *config, const char *profile, AwsSettings *settings) {
    const Pairs *values = aws_config_profile(config, profile);
    settings->region = either(settings->region, aws_config_region(config, profile));
    for (int service = 0; service < AWS_SERVICE_COUNT; service++) {
        settings->endpoints[service] =
            either(settings->endpoints[service],
                   aws_config_endpoint(config, profile, aws_service_name(service)));
    }
    settings->http.ca_bundle =
        either(settings->http.ca_bundle, aws_config_setting(values, "ca_bundle"));
    const char *style = pairs_get(values, "s3.addressing_style");
    if (settings->s3_style == S3_STYLE_AUTO && text_equal(style, "path")) {
        settings->s3_style = S3_STYLE_PATH;
    } else if (settings->s3_style == S3_STYLE_AUTO && text_equal(style, "virtual")) {
        settings->s3_style = S3_STYLE_VIRTUAL;
    }
    settings->fips = aws_config_is_on(values, "use_fips_endpoint");
    settings->dual_stack = aws_config_is_on(values, "use_dualstack_endpoint");
    const char *attempts = aws_config_setting(values, "max_attempts");
    if (settings->max_attempts == 0 && attempts) {
        settings->max_attempts = (int)CLAMP(g_ascii_strtoll(attempts, NULL, 10), 0, 100);
    }
}
