#include "../support/testing.h"

#include "penstock/aws/chain.h"
#include "penstock/data/json.h"

static AwsConfig *parse(const char *text) {
    AwsConfig *config = aws_config_new();
    MUST(aws_config_parse(config, AWS_CONFIG_FILE, text, &must));
    return config;
}

static const char *value_of(const AwsConfig *config, const char *profile, const char *key) {
    const char *value = pairs_get(aws_config_profile(config, profile), key);
    return value ? value : "(none)";
}

TEST(files_are_read_as_the_aws_cli_reads_them) {
    g_autoptr(AwsConfig) config = parse(
        "\xEF\xBB\xBF# note\r\n[default]\r\nREGION:\u00a0eu-west-1\r\ns3 =\r\n  region = inner\r\n"
        "[profile \"my team\"] ; note\n  a = 1 # kept\n  b = x=y\n    more\n"
        "[ignored]\nregion = nowhere\n");
    assert_string_equal(value_of(config, "default", "region"), "eu-west-1");
    assert_string_equal(value_of(config, "default", "s3.region"), "inner");
    assert_string_equal(value_of(config, "my team", "a"), "1 # kept");
    assert_string_equal(value_of(config, "my team", "b"), "x=y\nmore");
    assert_null(aws_config_profile(config, "ignored"));
}

TEST(a_bad_line_is_numbered_and_not_quoted) {
    g_autoptr(AwsConfig) config = aws_config_new();
    GError *error = NULL;
    assert_false(aws_config_parse(config, AWS_CREDENTIALS_FILE, "[a]\r\n\r\nhushhush\n", &error));
    assert_lacks(error->message, "hush");
    assert_error(&error, ERROR_INVALID, "line 3");
}

TEST(what_is_written_is_read_back_and_noise_is_survived) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    const char *pieces[] = {"[", "]", "profile ", "=",  ":",  " ", "\t",
                            "#", "é", "a",        "\"", "\n", "\r"};
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) noise = g_string_new("x");
        for (int i = 0; i < 20; i++) {
            /* Odd rounds stay on one line. */
            int choices = (int)G_N_ELEMENTS(pieces) - 2 * (round % 2);
            g_string_append(noise, pieces[g_rand_int_range(random, 0, choices)]);
        }
        g_autofree char *text = g_strdup_printf("[default]\nkey = %s", noise->str);
        g_autoptr(AwsConfig) config = aws_config_new();
        aws_config_parse(config, AWS_CONFIG_FILE, text, NULL);
        if (round % 2) {
            assert_string_equal(value_of(config, "default", "key"), g_strstrip(noise->str));
        }
    }
}

TEST(settings_come_from_the_option_then_the_variables_then_the_profile) {
    g_autoptr(AwsConfig) config =
        parse("[profile p]\nregion = eu-west-1\nendpoint_url = http://profile\nservices = s\n"
              "ca_bundle = ca.pem\nmax_attempts = 2\ns3 =\n addressing_style = virtual\n"
              "[services s]\nsqs =\n endpoint_url = http://services\n");
    AwsSettings settings = {0};
    aws_config_fill_settings(config, "p", &settings);
    assert_string_equal(settings.region, "eu-west-1");
    assert_string_equal(settings.endpoints[AWS_S3], "http://profile");
    assert_string_equal(settings.endpoints[AWS_SQS], "http://services");
    assert_string_equal(settings.http.ca_bundle, "ca.pem");
    assert_int_equal(settings.s3_style, S3_STYLE_VIRTUAL);
    assert_int_equal(settings.max_attempts, 2);

    g_setenv("AWS_DEFAULT_REGION", "us-west-2", TRUE);
    g_setenv("AWS_ENDPOINT_URL", "http://all", TRUE);
    g_setenv("AWS_ENDPOINT_URL_S3", "http://s3", TRUE);
    settings = (AwsSettings){.endpoints = {[AWS_SNS] = "http://option"}};
    aws_config_fill_settings(config, "p", &settings);
    assert_string_equal(settings.region, "us-west-2");
    assert_string_equal(settings.endpoints[AWS_S3], "http://s3");
    assert_string_equal(settings.endpoints[AWS_SQS], "http://all");
    assert_string_equal(settings.endpoints[AWS_SNS], "http://option");
    g_setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "True", TRUE);
    assert_null(aws_config_endpoint(config, "p", "s3"));
}

TEST(hosts_follow_partition_fips_and_dual_stack) {
    const struct {
        EndpointRequest request;
        const char *host;
    } cases[] = {
        {{AWS_SQS, .region = "cn-north-1"}, "sqs.cn-north-1.amazonaws.com.cn"},
        {{AWS_SQS, .region = "us-east-1", .fips = true}, "sqs-fips.us-east-1.amazonaws.com"},
        {{AWS_STS, .region = "us-gov-west-1", .fips = true}, "sts.us-gov-west-1.amazonaws.com"},
        {{AWS_SNS, .region = "eu-west-1", .dual_stack = true}, "sns.eu-west-1.api.aws"},
        {{AWS_S3, .region = "eu-west-1", .dual_stack = true},
         "s3.dualstack.eu-west-1.amazonaws.com"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Endpoint) endpoint = {0};
        MUST(endpoint_resolve(&cases[i].request, &endpoint, &must));
        assert_string_equal(endpoint.host, cases[i].host);
    }
}

static Json *public_cases(const char *name) {
    return json_parse(file_content(format_text("%s/%s", public_data("aws-config"), name)), -1,
                      NULL);
}

static bool same_section(const Pairs *ours, const Json *expected) {
    size_t count = 0;
    JSON_FOR_EACH (property, expected) {
        g_auto(GStrv) lines = g_strsplit(json_string(property), "\n", -1);
        bool nested = lines[0] && *lines[0] == '\0';
        for (char **line = lines + 1; nested && *line; line++) {
            g_auto(GStrv) parts = g_regex_split_simple(" = ?", *line, 0, 0);
            const char *key = format_text("%s.%s", json_name(property), parts[0]);
            if (!text_is_empty(parts[1]) &&
                (++count, !text_equal(pairs_get(ours, key), parts[1]))) {
                return false;
            }
        }
        if (!nested && lines[0] &&
            (++count, !text_equal(pairs_get(ours, json_name(property)), json_string(property)))) {
            return false;
        }
    }
    return ours && ours->count == count;
}

static bool agrees_with(const Json *test) {
    const char *files[] = {json_get_string(json_get(test, "input"), "configFile"),
                           json_get_string(json_get(test, "input"), "credentialsFile")};
    const Json *expected = json_get(json_get(test, "output"), "config");
    g_autoptr(AwsConfig) config = aws_config_new();
    for (AwsFile file = AWS_CONFIG_FILE; file <= AWS_CREDENTIALS_FILE; file++) {
        if (files[file] && !aws_config_parse(config, file, files[file], NULL)) {
            return expected == NULL;
        }
    }
    g_auto(GStrv) names = aws_config_profile_names(config);
    bool same = expected && g_strv_length(names) == json_length(json_get(expected, "profiles"));
    JSON_FOR_EACH (profile, json_get(expected, "profiles")) {
        same &= same_section(aws_config_profile(config, json_name(profile)), profile);
    }
    JSON_FOR_EACH (session, json_get(expected, "sso_sessions")) {
        same &=
            same_section(aws_config_section(config, "sso-session", json_name(session)), session);
    }
    return same;
}

/* The cases come from the Rust SDK. Where the AWS CLI reads a file otherwise, so do we. */
static const char *const where_the_cli_differs[] = {
    "Profile names support alphanumeric", /* it takes any name */
    "Invalid property names",
    "profile name with extra whitespace in credentials",
    "Credentials profiles with prefix",
    "Invalid profile names",
    "Property definitions must contain", /* a colon serves too */
    "Pound sign comments",               /* a comment after a value is part of it */
    "Semicolon sign comments",
    "All comment types",
    "Comments can be empty",
    "Default profiles with mixed", /* the later of [default] and [profile default] wins */
    "when profile prefix is first",
};

TEST(the_public_parser_cases_pass) {
    g_autoptr(Json) cases = public_cases("profile-parser-tests.json");
    int agreed = 0;
    JSON_FOR_EACH (test, json_get(cases, "tests")) {
        bool differs = false;
        for (size_t i = 0; i < G_N_ELEMENTS(where_the_cli_differs); i++) {
            differs |= strstr(json_get_string(test, "name"), where_the_cli_differs[i]) != NULL;
        }
        if (agrees_with(test) == differs) {
            fail_msg("unexpected outcome: %s", json_get_string(test, "name"));
        }
        agreed += !differs;
    }
    assert_true(agreed > 50);
}

static const char *as_config_text(const Json *input) {
    const char *text = "";
    const char *kinds[][2] = {{"profiles", "profile"}, {"sso_sessions", "sso-session"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        JSON_FOR_EACH (section, json_get(input, kinds[i][0])) {
            text = format_text("%s[%s %s]\n", text, kinds[i][1], json_name(section));
            JSON_FOR_EACH (property, section) {
                text = format_text("%s%s = %s\n", text, json_name(property), json_string(property));
            }
        }
    }
    return text;
}

static const char *origin_pattern(const Json *chain) {
    const char *pattern = "^";
    JSON_FOR_EACH (link, chain) {
        const char *kind = json_name(json_first(link));
        const char *role = json_get_string(json_first(link), "role_arn");
        const char *part = g_str_equal(kind, "AccessKey") ? "keys in profile \\w" : "[^,]+";
        pattern = g_str_equal(kind, "AssumeRole")
                      ? format_text("%s, then role %s", pattern, strrchr(role, '/') + 1)
                      : format_text("%s%s", pattern, part);
    }
    return format_text("%s$", pattern);
}

/* A chain is judged by its shape. A broken one fails before it would send anything, and the invalid
 * region makes sure of that. */
TEST(the_public_role_chain_cases_pass) {
    g_autoptr(Json) cases = public_cases("assume-role-tests.json");
    JSON_FOR_EACH (test, cases) {
        scratch_file(".aws/config", as_config_text(json_get(test, "input")));
        g_autoptr(AwsConfig) config = aws_config_load(NULL);
        g_autoptr(CredentialProvider) provider =
            credential_provider_new_chain(config, "A", &(AwsSettings){.region = ""});
        const Json *chain = json_get(json_get(test, "output"), "ProfileChain");
        /* A bearer token, with no account or role, is no credential for these services. */
        bool only_token = text_equal(json_get_string(test, "docs"), "SSO token profile selected");
        if (chain && !only_token) {
            assert_true(g_regex_match_simple(origin_pattern(chain),
                                             credential_provider_origin(provider), 0, 0));
        } else {
            g_autoptr(GError) error = NULL;
            assert_null(credential_provider_get(provider, NULL, &error));
            assert_true(error_is(error, ERROR_CREDENTIALS));
            assert_lacks(error->message, "sts:");
        }
    }
}

TEST(the_files_can_be_moved) {
    g_setenv("AWS_CONFIG_FILE", "~/elsewhere", TRUE);
    assert_string_equal(keep_text(aws_config_file_path(AWS_CONFIG_FILE)),
                        scratch_path("elsewhere"));
    assert_string_equal(keep_text(aws_config_file_path(AWS_CREDENTIALS_FILE)),
                        scratch_path(".aws/credentials"));
}

static Credentials *fetch_short_lived(void *count, G_GNUC_UNUSED GCancellable *cancellable,
                                      GError **error) {
    if (++*(int *)count == 2) {
        fail(error, ERROR_MISSING, "no such file");
        return NULL;
    }
    return credentials_new("id", "secret", NULL, 1);
}

TEST(keys_that_seem_expired_on_arrival_serve_until_they_are_refused) {
    int fetches = 0;
    g_autoptr(CredentialProvider) provider =
        credential_provider_new("test", fetch_short_lived, &fetches, NULL);
    g_autoptr(Credentials) first = credential_provider_get(provider, NULL, NULL);
    g_autoptr(Credentials) again = credential_provider_get(provider, NULL, NULL);
    assert_int_equal(fetches, 1);
    credential_provider_reject(provider, again);
    GError *error = NULL;
    assert_null(credential_provider_get(provider, NULL, &error));
    assert_error(&error, ERROR_CREDENTIALS, "no such file");
    g_autoptr(Credentials) fresh = credential_provider_get(provider, NULL, NULL);
    assert_true(fresh && fresh != first);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_read_as_the_aws_cli_reads_them),
        cmocka_unit_test(a_bad_line_is_numbered_and_not_quoted),
        cmocka_unit_test(what_is_written_is_read_back_and_noise_is_survived),
        cmocka_unit_test(settings_come_from_the_option_then_the_variables_then_the_profile),
        cmocka_unit_test(hosts_follow_partition_fips_and_dual_stack),
        cmocka_unit_test(the_public_parser_cases_pass),
        cmocka_unit_test(the_public_role_chain_cases_pass),
        cmocka_unit_test(the_files_can_be_moved),
        cmocka_unit_test(keys_that_seem_expired_on_arrival_serve_until_they_are_refused),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
