#include "pool.h"

#include "penstock/base/workers.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

struct HttpPool {
    char *proxy;
    char *ca_bundle;
    CURLSH *share; /* names and TLS sessions, so that only the first connection pays in full */
    GMutex share_locks[CURL_LOCK_DATA_LAST];
    GMutex lock;
    GHashTable *idle; /* origin -> GPtrArray of Channel, the most recently used last */
    X509_STORE *trust;
};

void http_start(void) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void channel_free(void *data) {
    Channel *channel = data;
    curl_easy_cleanup(channel->easy);
    curl_multi_cleanup(channel->multi);
    g_free(channel->origin);
    g_free(channel->proxy);
    g_string_free(channel->line, TRUE);
    g_free(channel);
}

static void lock_share(G_GNUC_UNUSED CURL *easy, curl_lock_data what,
                       G_GNUC_UNUSED curl_lock_access access, void *pool) {
    g_mutex_lock(&((HttpPool *)pool)->share_locks[what]);
}

static void unlock_share(G_GNUC_UNUSED CURL *easy, curl_lock_data what, void *pool) {
    g_mutex_unlock(&((HttpPool *)pool)->share_locks[what]);
}

HttpPool *http_pool_new(const HttpSettings *settings) {
    HttpPool *pool = g_new0(HttpPool, 1);
    pool->proxy = g_strdup(settings->proxy);
    pool->ca_bundle = g_strdup(settings->ca_bundle);
    pool->idle =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    pool->share = curl_share_init();
    curl_share_setopt(pool->share, CURLSHOPT_LOCKFUNC, lock_share);
    curl_share_setopt(pool->share, CURLSHOPT_UNLOCKFUNC, unlock_share);
    curl_share_setopt(pool->share, CURLSHOPT_USERDATA, pool);
    curl_share_setopt(pool->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS);
    curl_share_setopt(pool->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
    return pool;
}

void http_pool_free(HttpPool *pool) {
    if (pool == NULL) {
        return;
    }
    g_hash_table_unref(pool->idle);
    curl_share_cleanup(pool->share);
    X509_STORE_free(pool->trust);
    g_free(pool->proxy);
    g_free(pool->ca_bundle);
    g_free(pool);
}

/* Loaded once for the pool: left to itself, libcurl parses the bundle for every connection. */
static bool load_trust(HttpPool *pool, GError **error) {
    HOLD_LOCK(&pool->lock);
    if (pool->trust) {
        return true;
    }
    X509_STORE *store = X509_STORE_new();
    int loaded = pool->ca_bundle ? X509_STORE_load_file(store, pool->ca_bundle)
                                 : X509_STORE_set_default_paths(store);
    ERR_clear_error();
    if (!loaded) {
        X509_STORE_free(store);
        return fail(error, ERROR_CERTIFICATE, "cannot read PEM certificates from the CA bundle %s",
                    pool->ca_bundle ? pool->ca_bundle : "of the system");
    }
    X509_STORE_set_flags(store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    pool->trust = store;
    return true;
}

static CURLcode install_trust(G_GNUC_UNUSED CURL *easy, void *context, void *pool) {
    if (!load_trust(pool, NULL)) {
        return CURLE_SSL_CACERT_BADFILE;
    }
    SSL_CTX_set1_cert_store(context, ((HttpPool *)pool)->trust);
    return CURLE_OK;
}

static Channel *channel_new(HttpPool *pool, char *origin) {
    Channel *channel = g_new(Channel, 1);
    CURL *easy = curl_easy_init();
    *channel = (Channel){curl_multi_init(), easy, origin,
                         g_strdup(proxy_choose(pool->proxy, origin)), g_string_new(NULL)};
    curl_easy_setopt(easy, CURLOPT_SHARE, pool->share);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 10L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "penstock/" PENSTOCK_VERSION);
    curl_easy_setopt(easy, CURLOPT_PROXY, channel->proxy ? channel->proxy : "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, install_trust);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, pool);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise cancelling waits for a stuck name look-up. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    return channel;
}

static Channel *take_idle(HttpPool *pool, const char *origin) {
    HOLD_LOCK(&pool->lock);
    GPtrArray *idle = g_hash_table_lookup(pool->idle, origin);
    return idle && idle->len > 0 ? g_ptr_array_steal_index(idle, idle->len - 1) : NULL;
}

Channel *pool_take(HttpPool *pool, const char *url, GError **error) {
    bool secure = g_str_has_prefix(url, "https://");
    if (!secure && !g_str_has_prefix(url, "http://")) {
        fail(error, ERROR_INVALID, "an address must start with https:// or http://");
        return NULL;
    }
    const char *host = strstr(url, "//") + 2;
    g_autofree char *origin = g_strndup(url, (gsize)(host - url) + strcspn(host, "/?"));
    Channel *channel = take_idle(pool, origin);
    if (channel) {
        return channel;
    }
    return !secure || load_trust(pool, error) ? channel_new(pool, g_steal_pointer(&origin)) : NULL;
}

void pool_give_back(HttpPool *pool, Channel *channel) {
    HOLD_LOCK(&pool->lock);
    GPtrArray *idle = g_hash_table_lookup(pool->idle, channel->origin);
    if (idle == NULL) {
        idle = g_ptr_array_new_with_free_func(channel_free);
        g_hash_table_insert(pool->idle, g_strdup(channel->origin), idle);
    }
    g_ptr_array_add(idle, channel);
}
