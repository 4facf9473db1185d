/* Blocking HTTP on pooled connections. A pool is shared between threads; a response belongs to one
 * thread at a time. There are no retries and no redirects here. */
#pragma once

#include "penstock/base/pairs.h"
#include "penstock/base/stream.h"

typedef struct HttpPool HttpPool;
typedef struct HttpResponse HttpResponse;

typedef struct {
    const char *proxy;     /* "host:port"; NULL follows the proxy variables; "" is never a proxy */
    const char *ca_bundle; /* NULL trusts the system's authorities */
} HttpSettings;

/* Told of bytes as they move, from any thread. Those of a failed attempt are taken back. */
typedef struct {
    void (*add)(void *data, gint64 bytes);
    void *data;
} ByteMeter;

static inline void byte_meter_add(const ByteMeter *meter, gint64 bytes) {
    if (meter->add) {
        meter->add(meter->data, bytes);
    }
}

typedef struct {
    const char *method;
    const char *url; /* sent exactly as written */
    const Pairs *headers;
    GBytes *body;
    gint64 timeout_ms; /* for the response's headers, and again for each read of its body */
    bool patient;      /* any byte sent or received starts the timeout afresh */
    bool bulky;        /* expect a long body in reply */
    ByteMeter sent;    /* optional */
} HttpRequest;

/* Call once, before any thread starts. */
void http_start(void);

/* The proxy that a request for `url` would go through, without any login; NULL for none. */
const char *http_proxy_name(const HttpSettings *settings, const char *url);

HttpPool *http_pool_new(const HttpSettings *settings);
/* Its responses must be freed first. */
void http_pool_free(HttpPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpPool, http_pool_free)

/* Returns once the response's headers are in, whatever its status. Fails with ERROR_UNREACHABLE,
 * ERROR_PROXY, ERROR_CERTIFICATE or ERROR_RETRY. */
HttpResponse *http_send(HttpPool *pool, const HttpRequest *request, GCancellable *cancellable,
                        GError **error);
/* Gives the connection back, or drops it when the body was not read to its end. */
void http_response_free(HttpResponse *response);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpResponse, http_response_free)

int http_status(const HttpResponse *response);
/* Names are in lower case. */
const Pairs *http_headers(const HttpResponse *response);
/* The same for the caller to keep, which leaves the response with none. */
Pairs *http_take_headers(HttpResponse *response);

/* Three ways to take the body. One that is cut short is ERROR_RETRY. */
gssize http_read(HttpResponse *response, void *buffer, size_t size, GCancellable *cancellable,
                 GError **error);
/* The rest, with a NUL after its end. More than `limit` bytes is ERROR_INVALID. */
GBytes *http_read_all(HttpResponse *response, size_t limit, GCancellable *cancellable,
                      GError **error);
/* Hands the rest to `writer` straight from the network buffer, and does not finish it. */
bool http_read_into(HttpResponse *response, Writer *writer, GCancellable *cancellable,
                    GError **error);

/* Unix seconds from a Date or Last-Modified header; -1 when it is NULL or no date. */
gint64 http_parse_date(const char *text);
