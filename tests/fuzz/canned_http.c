/* Stands in for src/net: a reply comes from the sample. */
#include "fuzz.h"

#include "penstock/net/http.h"

struct HttpResponse {
    int status;
    Pairs *headers;
    Reader *body;
};

static const Sample *waiting;

void canned_reply(const Sample *sample) {
    waiting = sample;
}

void http_start(void) {
}

const char *http_proxy_name(G_GNUC_UNUSED const HttpSettings *settings,
                            G_GNUC_UNUSED const char *url) {
    return NULL;
}

HttpPool *http_pool_new(G_GNUC_UNUSED const HttpSettings *settings) {
    return NULL;
}

void http_pool_free(G_GNUC_UNUSED HttpPool *pool) {
}

HttpResponse *http_send(G_GNUC_UNUSED HttpPool *pool, G_GNUC_UNUSED const HttpRequest *request,
                        G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    const Sample *sample = g_steal_pointer(&waiting);
    const char *gap = sample ? strstr(sample->text, "\n\n") : NULL;
    if (gap == NULL) {
        fail(error, ERROR_FAILED, "there is no server");
        return NULL;
    }
    size_t start = (size_t)(gap + 2 - sample->text);
    g_autoptr(GBytes) body = g_bytes_new_from_bytes(sample->bytes, start, sample->size - start);
    HttpResponse *response = g_new(HttpResponse, 1);
    *response = (HttpResponse){(int)(g_ascii_strtoull(sample->text, NULL, 10) % 1000), pairs_new(),
                               reader_new_bytes(body)};
    g_autofree char *head = g_strndup(sample->text, start);
    g_auto(GStrv) lines = g_strsplit(head, "\n", 0);
    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (colon) {
            *colon = '\0';
            pairs_add(response->headers, *line, g_strstrip(colon + 1));
        }
    }
    return response;
}

void http_response_free(HttpResponse *response) {
    if (response) {
        pairs_free(response->headers);
        reader_free(response->body);
        g_free(response);
    }
}

int http_status(const HttpResponse *response) {
    return response->status;
}

const Pairs *http_headers(const HttpResponse *response) {
    return response->headers;
}

Pairs *http_take_headers(HttpResponse *response) {
    return pairs_copy(response->headers);
}

gssize http_read(HttpResponse *response, void *buffer, size_t size, GCancellable *cancellable,
                 GError **error) {
    return reader_read(response->body, buffer, size, cancellable, error);
}

GBytes *http_read_all(HttpResponse *response, size_t limit, GCancellable *cancellable,
                      GError **error) {
    return reader_read_all(response->body, limit, cancellable, error);
}

bool http_read_into(HttpResponse *response, Writer *writer, GCancellable *cancellable,
                    GError **error) {
    return stream_copy(response->body, writer, cancellable, error);
}

gint64 http_parse_date(G_GNUC_UNUSED const char *text) {
    return -1;
}
