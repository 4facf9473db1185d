#include "penstock/aws/credentials.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"

/* A refresh is tried from this long before expiry, but no more often than the pause. */
enum {
    REFRESH_AHEAD_SECONDS = 15 * 60,
    REFRESH_PAUSE_SECONDS = 60
};

struct CredentialProvider {
    char *origin;
    FetchCredentials fetch;
    void *data;
    GDestroyNotify free_data;
    GMutex lock;
    Credentials *current;
    gint64 last_fetch;
};

Credentials *credentials_new(const char *access_key, const char *secret_key,
                             const char *session_token, gint64 expires) {
    Credentials *credentials = g_atomic_rc_box_new(Credentials);
    *credentials =
        (Credentials){g_strdup(access_key), g_strdup(secret_key),
                      text_is_empty(session_token) ? NULL : g_strdup(session_token), expires};
    return credentials;
}

Credentials *credentials_ref(Credentials *credentials) {
    return g_atomic_rc_box_acquire(credentials);
}

static void clear_credentials(void *data) {
    Credentials *credentials = data;
    g_free(credentials->access_key);
    secret_text_free(credentials->secret_key);
    secret_text_free(credentials->session_token);
}

void credentials_unref(Credentials *credentials) {
    if (credentials) {
        g_atomic_rc_box_release_full(credentials, clear_credentials);
    }
}

CredentialProvider *credential_provider_new(const char *origin, FetchCredentials fetch, void *data,
                                            GDestroyNotify free_data) {
    CredentialProvider *provider = g_new(CredentialProvider, 1);
    *provider = (CredentialProvider){
        .origin = g_strdup(origin), .fetch = fetch, .data = data, .free_data = free_data};
    return provider;
}

static Credentials *fetch_fixed(void *credentials, G_GNUC_UNUSED GCancellable *cancellable,
                                G_GNUC_UNUSED GError **error) {
    return credentials_ref(credentials);
}

CredentialProvider *credential_provider_new_fixed(Credentials *credentials) {
    return credential_provider_new("fixed keys", fetch_fixed, credentials_ref(credentials),
                                   (GDestroyNotify)credentials_unref);
}

void credential_provider_free(CredentialProvider *provider) {
    if (provider == NULL) {
        return;
    }
    if (provider->free_data) {
        provider->free_data(provider->data);
    }
    credentials_unref(provider->current);
    g_free(provider->origin);
    g_free(provider);
}

const char *credential_provider_origin(const CredentialProvider *provider) {
    return provider->origin;
}

Credentials *credential_provider_get(CredentialProvider *provider, GCancellable *cancellable,
                                     GError **error) {
    HOLD_LOCK(&provider->lock);
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    Credentials *current = provider->current;
    bool usable = current && (current->expires == 0 || now < current->expires);
    bool due = usable && current->expires != 0 && now > current->expires - REFRESH_AHEAD_SECONDS &&
               now >= provider->last_fetch + REFRESH_PAUSE_SECONDS;
    if (usable && !due) {
        return credentials_ref(current);
    }
    /* An early refresh that fails is no error: the keys in hand still work. */
    Credentials *fresh = provider->fetch(provider->data, cancellable, usable ? NULL : error);
    provider->last_fetch = now;
    if (fresh) {
        credentials_unref(current);
        provider->current = fresh;
    }
    return fresh || usable ? credentials_ref(provider->current) : NULL;
}

void credential_provider_reject(CredentialProvider *provider, const Credentials *refused) {
    HOLD_LOCK(&provider->lock);
    if (provider->current == refused) {
        g_clear_pointer(&provider->current, credentials_unref);
    }
}
