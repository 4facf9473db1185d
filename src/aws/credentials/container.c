/* The credentials endpoint of ECS and of EKS Pod Identity. */
#include "sources.h"

enum {
    TIMEOUT_MS = 5000
};

/* Keys and the token that unlocks them must not cross a network in the clear. */
static bool is_safe(const char *url) {
    static const char *const agents[] = {"localhost", "169.254.170.2", "169.254.170.23",
                                         "fd00:ec2::23", NULL};
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (host == NULL) {
        return false;
    }
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
    return g_str_equal(g_uri_get_scheme(uri), "https") || g_strv_contains(agents, host) ||
           (address && g_inet_address_get_is_loopback(address));
}

char *container_credentials_url(GError **error) {
    const char *relative = aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    g_autofree char *url = relative ? g_strconcat("http://169.254.170.2", relative, NULL)
                                    : g_strdup(aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI"));
    if (url == NULL) {
        fail(error, ERROR_CREDENTIALS, "no AWS_CONTAINER_CREDENTIALS_* variable is set");
    } else if (!is_safe(url)) {
        fail(error, ERROR_CREDENTIALS,
             "its address must be HTTPS, loopback or that of the container's agent");
        return NULL;
    }
    return g_steal_pointer(&url);
}

static Credentials *ask(GCancellable *cancellable, GError **error) {
    g_autofree char *url = container_credentials_url(error);
    if (url == NULL) {
        return NULL;
    }
    const char *file = aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    g_autoptr(SecretText) token = file
                                      ? source_read_file(file, error)
                                      : g_strdup(aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"));
    if (file && token == NULL) {
        return NULL;
    }
    g_autoptr(HttpPool) direct = http_pool_new(&(HttpSettings){.proxy = ""});
    g_autoptr(Pairs) headers = pairs_of("authorization", token, NULL);
    HttpRequest request = {"GET", url, headers, .timeout_ms = TIMEOUT_MS};
    int status = 0;
    g_autoptr(SecretText) body = source_request(direct, &request, &status, cancellable, error);
    g_autoptr(SecretJson) reply = secret_json_parse(body, error);
    return source_credentials(reply, "Token", error);
}

static Credentials *fetch(G_GNUC_UNUSED void *data, GCancellable *cancellable, GError **error) {
    Credentials *credentials = ask(cancellable, error);
    if (credentials == NULL) {
        fail_within(error, "the container's credentials endpoint");
    }
    return credentials;
}

CredentialProvider *credential_provider_new_container(void) {
    return credential_provider_new("the container's role", fetch, NULL, NULL);
}
