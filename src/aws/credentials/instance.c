/* The role of an EC2 instance, from its metadata service (IMDSv2). */
#include "sources.h"

#define ROLES_PATH "/latest/meta-data/iam/security-credentials/"

typedef struct {
    char *endpoint;
    gint64 timeout_ms;
    bool may_use_v1;
    bool last_resort; /* until it has answered once */
    HttpPool *pool;
} Metadata;

static SecretText *ask(const Metadata *metadata, const char *path, const Pairs *headers,
                       int *status, GCancellable *cancellable, GError **error) {
    g_autofree char *url = g_strconcat(metadata->endpoint, path, NULL);
    HttpRequest request = {g_str_has_prefix(path, ROLES_PATH) ? "GET" : "PUT", url, headers,
                           .timeout_ms = metadata->timeout_ms};
    return source_request(metadata->pool, &request, status, cancellable, error);
}

/* The headers for reading: a session token, or none where the service has only version 1. */
static Pairs *open_session(const Metadata *metadata, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) lifetime = pairs_of("x-aws-ec2-metadata-token-ttl-seconds", "21600", NULL);
    g_autoptr(GError) cause = NULL;
    int status = 0;
    g_autoptr(SecretText) token =
        ask(metadata, "/latest/api/token", lifetime, &status, cancellable, &cause);
    /* In a container the reply to the PUT may be dropped for its hop limit, which is a timeout. */
    bool only_v1 = status == 403 || status == 404 || status == 405 ||
                   (status == 0 && error_is(cause, ERROR_RETRY));
    if (token || (only_v1 && metadata->may_use_v1)) {
        return pairs_of("x-aws-ec2-metadata-token", token, NULL);
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static Credentials *read_role(const Metadata *metadata, GCancellable *cancellable, GError **error) {
    int status = 0;
    g_autoptr(Pairs) headers = open_session(metadata, cancellable, error);
    g_autofree char *role =
        headers ? ask(metadata, ROLES_PATH, headers, &status, cancellable, error) : NULL;
    if (role == NULL) {
        return NULL;
    }
    g_autofree char *name = g_uri_escape_string(role, "+=,@", FALSE);
    g_autofree char *path = g_strconcat(ROLES_PATH, name, NULL);
    g_autoptr(SecretText) body = ask(metadata, path, headers, &status, cancellable, error);
    g_autoptr(SecretJson) reply = secret_json_parse(body, error);
    return source_credentials(reply, "Token", error);
}

#define NO_CREDENTIALS                                                                             \
    "no credentials found; pick a connection with -c or a profile with --profile, set "            \
    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or try 'penstock --demo'"

static Credentials *fetch(void *data, GCancellable *cancellable, GError **error) {
    Metadata *metadata = data;
    g_autoptr(GError) cause = NULL;
    Credentials *credentials = read_role(metadata, cancellable, &cause);
    if (credentials) {
        metadata->last_resort = false;
    } else if (metadata->last_resort && !error_is_cancelled(cause)) {
        fail(error, ERROR_CREDENTIALS, NO_CREDENTIALS);
    } else {
        g_propagate_prefixed_error(error, g_steal_pointer(&cause), "the instance's metadata: ");
    }
    return credentials;
}

static void metadata_free(void *data) {
    Metadata *metadata = data;
    g_free(metadata->endpoint);
    http_pool_free(metadata->pool);
    g_free(metadata);
}

static char *find_endpoint(const Pairs *profile) {
    const char *moved = aws_config_setting(profile, "ec2_metadata_service_endpoint");
    const char *mode = aws_config_setting(profile, "ec2_metadata_service_endpoint_mode");
    if (moved) {
        return g_strndup(moved, strlen(moved) - g_str_has_suffix(moved, "/"));
    }
    bool ipv6 = mode && g_ascii_strcasecmp(mode, "ipv6") == 0;
    return g_strdup(ipv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254");
}

CredentialProvider *credential_provider_new_instance(const Pairs *profile, bool last_resort) {
    if (aws_config_is_on(NULL, "ec2_metadata_disabled")) {
        return credential_provider_new_failing(
            last_resort ? NO_CREDENTIALS
                        : "AWS_EC2_METADATA_DISABLED rules out the instance's role");
    }
    const char *timeout = aws_config_setting(profile, "metadata_service_timeout");
    Metadata *metadata = g_new(Metadata, 1);
    *metadata = (Metadata){
        .endpoint = find_endpoint(profile),
        .timeout_ms = 1000 * CLAMP(timeout ? g_ascii_strtoll(timeout, NULL, 10) : 1, 1, 600),
        .may_use_v1 = !aws_config_is_on(profile, "ec2_metadata_v1_disabled"),
        .last_resort = last_resort,
        .pool = http_pool_new(&(HttpSettings){.proxy = ""}),
    };
    return credential_provider_new("the instance's role", fetch, metadata, metadata_free);
}
