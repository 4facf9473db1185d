/* Which proxy a request goes through. This is settled here and not by libcurl, which neither reads
 * HTTP_PROXY as the AWS CLI does nor tells afterwards whether it used a proxy. */
#include "pool.h"

#include "penstock/base/text.h"

static const char *variable(const char *lower_name) {
    g_autofree char *upper_name = g_ascii_strup(lower_name, -1);
    const char *value = g_getenv(lower_name) ? g_getenv(lower_name) : g_getenv(upper_name);
    return text_is_empty(value) ? NULL : value;
}

static bool is_exempt(const char *url) {
    const char *list = variable("no_proxy");
    if (list == NULL || g_str_equal(list, "*")) {
        return list != NULL;
    }
    g_auto(GStrv) hosts = g_regex_split_simple("[\\s,]+", list, 0, 0);
    g_autoptr(GProxyResolver) resolver = g_simple_proxy_resolver_new("http://proxy", hosts);
    g_auto(GStrv) route = g_proxy_resolver_lookup(resolver, url, NULL, NULL);
    return route && text_equal(route[0], "direct://");
}

const char *proxy_choose(const char *setting, const char *url) {
    if (setting) {
        return *setting ? setting : NULL;
    }
    const char *proxy = variable(g_str_has_prefix(url, "https:") ? "https_proxy" : "http_proxy");
    proxy = proxy ? proxy : variable("all_proxy");
    return proxy && !is_exempt(url) ? proxy : NULL;
}

const char *proxy_without_login(const char *proxy) {
    const char *at = proxy ? strrchr(proxy, '@') : NULL;
    return at ? at + 1 : proxy;
}

const char *http_proxy_name(const HttpSettings *settings, const char *url) {
    return proxy_without_login(proxy_choose(settings->proxy, url));
}
