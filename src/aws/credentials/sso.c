/* IAM Identity Center: trades the token that 'aws sso login' left for a role's keys. */
#include "sources.h"

#include "penstock/aws/sigv4.h"

enum {
    TIMEOUT_MS = 10000,
    TOKEN_MARGIN_SECONDS = 60
};

typedef struct {
    char *profile;
    char *cache_path;
    char *credentials_url;
    char *token_url;
    HttpPool *pool;
    SecretJson *renewed; /* the latest reply of CreateToken, which is never written down */
} Sso;

static void fail_as_expired(const Sso *sso, const char *state, GError **error) {
    fail(error, ERROR_EXPIRED, "the SSO login of profile '%s' %s; run 'aws sso login --profile %s'",
         sso->profile, state, sso->profile);
    error_set_remote_code(*error, "SsoLoginExpired");
}

static const char *renew_token(Sso *sso, const Json *cache, GCancellable *cancellable,
                               GError **error) {
    const char *newer = json_get_string(sso->renewed, "refreshToken");
    const char *refresh_token = newer ? newer : json_get_string(cache, "refreshToken");
    if (refresh_token == NULL) {
        fail_as_expired(sso, "has expired", error);
        return NULL;
    }
    g_autoptr(SecretJson) grant = json_new_object();
    json_add_string(grant, "grantType", "refresh_token");
    json_add_string(grant, "clientId", json_get_string(cache, "clientId"));
    json_add_string(grant, "clientSecret", json_get_string(cache, "clientSecret"));
    json_add_string(grant, "refreshToken", refresh_token);
    g_autoptr(SecretText) text = json_print(grant);
    g_autoptr(GBytes) body = g_bytes_new_static(text, strlen(text));
    g_autoptr(Pairs) headers = pairs_of("content-type", "application/json", NULL);
    HttpRequest request = {"POST", sso->token_url, headers, body, .timeout_ms = TIMEOUT_MS};
    int status = 0;
    g_autoptr(SecretText) reply = source_request(sso->pool, &request, &status, cancellable, error);
    if (reply == NULL && status / 100 != 4) {
        return NULL;
    }
    g_clear_error(error);
    secret_json_free(sso->renewed);
    sso->renewed = secret_json_parse(reply, NULL);
    const char *token = json_get_string(sso->renewed, "accessToken");
    if (token == NULL) {
        fail_as_expired(sso, "has expired", error);
    }
    return token;
}

/* Old versions of the AWS CLI wrote "UTC" where ISO 8601 has "Z". */
static bool is_fresh(const Json *cache) {
    g_autoptr(GString) time = g_string_new(json_get_string(cache, "expiresAt"));
    g_string_replace(time, "UTC", "Z", 1);
    return aws_parse_time(time->str) > g_get_real_time() / G_USEC_PER_SEC + TOKEN_MARGIN_SECONDS;
}

static Credentials *trade(const Sso *sso, const char *token, GCancellable *cancellable,
                          GError **error) {
    g_autoptr(Pairs) headers = pairs_of("x-amz-sso_bearer_token", token, NULL);
    HttpRequest request = {"GET", sso->credentials_url, headers, .timeout_ms = TIMEOUT_MS};
    int status = 0;
    g_autoptr(SecretText) body = source_request(sso->pool, &request, &status, cancellable, error);
    if (status == 401) {
        g_clear_error(error);
        fail_as_expired(sso, "is no longer accepted", error);
        return NULL;
    }
    g_autoptr(SecretJson) reply = secret_json_parse(body, error);
    const Json *keys = json_get(reply, "roleCredentials");
    const char *access_key = json_get_string(keys, "accessKeyId");
    const char *secret_key = json_get_string(keys, "secretAccessKey");
    if (access_key && secret_key) {
        return credentials_new(access_key, secret_key, json_get_string(keys, "sessionToken"),
                               json_integer(json_get(keys, "expiration"), 0) / 1000);
    }
    if (reply) {
        fail(error, ERROR_CREDENTIALS, "the reply holds no keys");
    }
    fail_within(error, "sso:GetRoleCredentials for the account and role of profile '%s'",
                sso->profile);
    return NULL;
}

static Credentials *fetch(void *data, GCancellable *cancellable, GError **error) {
    Sso *sso = data;
    g_autoptr(SecretText) text = source_read_file(sso->cache_path, NULL);
    g_autoptr(SecretJson) cache = secret_json_parse(text, NULL);
    const char *token = json_get_string(cache, "accessToken");
    if (token == NULL) {
        fail_as_expired(sso, "is missing", error);
        return NULL;
    }
    token = is_fresh(cache) ? token : renew_token(sso, cache, cancellable, error);
    return token ? trade(sso, token, cancellable, error) : NULL;
}

static void sso_free(void *data) {
    Sso *sso = data;
    g_free(sso->profile);
    g_free(sso->cache_path);
    g_free(sso->credentials_url);
    g_free(sso->token_url);
    http_pool_free(sso->pool);
    secret_json_free(sso->renewed);
    g_free(sso);
}

static char *url_for(const char *custom, const char *host, const char *region, const char *path) {
    if (custom) {
        return g_strconcat(custom, path + g_str_has_suffix(custom, "/"), NULL);
    }
    return g_strdup_printf("https://%s.%s.%s%s", host, region, aws_partition(region)->suffix, path);
}

CredentialProvider *credential_provider_new_sso(const AwsConfig *config, const char *profile,
                                                const AwsSettings *settings) {
    const Pairs *values = aws_config_profile(config, profile);
    const char *session = pairs_get(values, "sso_session");
    const Pairs *portal = session ? aws_config_section(config, "sso-session", session) : values;
    const char *region = pairs_get(portal, "sso_region");
    const char *start_url = pairs_get(portal, "sso_start_url");
    g_autoptr(Pairs) role = pairs_of("account_id", pairs_get(values, "sso_account_id"), "role_name",
                                     pairs_get(values, "sso_role_name"), NULL);
    if (role->count < 2 || start_url == NULL || !aws_region_is_valid(region)) {
        return credential_provider_new_failing(
            "the profile '%s' needs sso_account_id and sso_role_name, and an sso-session with "
            "sso_start_url and sso_region; run 'aws configure sso'",
            profile);
    }
    g_autofree char *hash =
        g_compute_checksum_for_string(G_CHECKSUM_SHA1, session ? session : start_url, -1);
    g_autofree char *query = sigv4_encode_query(role);
    g_autofree char *path = g_strconcat("/federation/credentials?", query, NULL);
    Sso *sso = g_new(Sso, 1);
    *sso = (Sso){
        .profile = g_strdup(profile),
        .cache_path = g_strdup_printf("~/.aws/sso/cache/%s.json", hash),
        .credentials_url =
            url_for(aws_config_endpoint(config, profile, "sso"), "portal.sso", region, path),
        .token_url =
            url_for(aws_config_endpoint(config, profile, "sso_oidc"), "oidc", region, "/token"),
        .pool = http_pool_new(&settings->http),
    };
    g_autofree char *origin = g_strconcat("the SSO login of profile ", profile, NULL);
    return credential_provider_new(origin, fetch, sso, sso_free);
}
