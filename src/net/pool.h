#pragma once

#include "penstock/net/http.h"

#include <curl/curl.h>

/* One connection. It has a multi of its own, so that its thread can poll it together with a
 * GCancellable and pull the body at its own pace. */
typedef struct {
    CURLM *multi;
    CURL *easy;
    char *origin;  /* "https://host:port" */
    char *proxy;   /* NULL for none; may hold a login */
    GString *line; /* room for the header being read */
} Channel;

/* An idle channel to the URL's origin, or a new one, set up with the pool's proxy and trust. */
Channel *pool_take(HttpPool *pool, const char *url, GError **error);
void pool_give_back(HttpPool *pool, Channel *channel);

/* The proxy for a URL, given HttpSettings' value; NULL for none. Both borrow their result. */
const char *proxy_choose(const char *setting, const char *url);
const char *proxy_without_login(const char *proxy);
