#include "sources.h"

enum {
    LARGEST_DOCUMENT = 1024 * 1024
};

static Credentials *fetch_failing(void *message, G_GNUC_UNUSED GCancellable *cancellable,
                                  GError **error) {
    fail(error, ERROR_CREDENTIALS, "%s", (const char *)message);
    return NULL;
}

CredentialProvider *credential_provider_new_failing(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return credential_provider_new("no usable credentials", fetch_failing, message, g_free);
}

static SecretText *take_secret(GBytes *bytes) {
    if (bytes == NULL) {
        return NULL;
    }
    gsize size = 0;
    char *data = g_bytes_unref_to_data(bytes, &size);
    SecretText *text = g_strndup(size ? data : "", size);
    if (size > 0) {
        explicit_bzero(data, size);
    }
    g_free(data);
    return g_strstrip(text);
}

SecretText *source_read_file(const char *path, GError **error) {
    g_autofree char *full = aws_config_path(path);
    g_autoptr(Reader) reader = reader_new_file(full, error);
    return reader ? take_secret(reader_read_all(reader, LARGEST_DOCUMENT, NULL, error)) : NULL;
}

SecretText *source_request(HttpPool *pool, const HttpRequest *request, int *status,
                           GCancellable *cancellable, GError **error) {
    g_autoptr(HttpResponse) response = http_send(pool, request, cancellable, error);
    *status = response ? http_status(response) : 0;
    if (*status / 100 == 2) {
        return take_secret(http_read_all(response, LARGEST_DOCUMENT, cancellable, error));
    }
    if (response) {
        g_propagate_error(error, aws_error_new(NULL, NULL, *status));
    }
    return NULL;
}

SecretJson *secret_json_parse(const char *text, GError **error) {
    Json *json = text ? json_parse(text, -1, NULL) : NULL;
    if (text && json == NULL) {
        fail(error, ERROR_CREDENTIALS, "what it gave is not JSON");
    }
    return json;
}

static void wipe_strings(const Json *value) {
    char *text = (char *)json_string(value);
    if (text) {
        explicit_bzero(text, strlen(text));
    }
    JSON_FOR_EACH (child, value) {
        wipe_strings(child);
    }
}

void secret_json_free(SecretJson *json) {
    wipe_strings(json);
    json_free(json);
}

Credentials *source_credentials(const Json *reply, const char *token, GError **error) {
    const char *access_key = json_get_string(reply, "AccessKeyId");
    const char *secret_key = json_get_string(reply, "SecretAccessKey");
    if (text_is_empty(access_key) || text_is_empty(secret_key)) {
        if (reply) {
            fail(error, ERROR_CREDENTIALS, "what it gave lacks AccessKeyId or SecretAccessKey");
        }
        return NULL;
    }
    return credentials_new(access_key, secret_key, json_get_string(reply, token),
                           aws_parse_time(json_get_string(reply, "Expiration")));
}
