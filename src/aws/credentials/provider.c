#include "penstock/aws/credentials.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"

/* A refresh is tried this long before expiry, and after each failure again following the pause. */
enum {
    REFRESH_AHEAD_SECONDS = 15 * 60,
    REFRESH_PAUSE_SECONDS = 60,
    CANCEL_GLANCE_MICROSECONDS = 100 * 1000,
};

struct CredentialProvider {
    char *origin;
    FetchCredentials fetch;
    void *data;
    GDestroyNotify free_data;
    bool final;
    GMutex awaiting; /* so that one thread looks for a new login, and not each */
    GMutex lock;
    Credentials *current;
    gint64 usable_until;
    gint64 refresh_at;
    bool fetching;
    GCond fetched;
    guint fetches;
    GError *failure; /* of the latest fetch */
};

Credentials *credentials_new(const char *access_key, const char *secret_key,
                             const char *session_token, gint64 expires) {
    Credentials *credentials = g_atomic_rc_box_new(Credentials);
    *credentials =
        (Credentials){g_strdup(access_key), g_strdup(secret_key),
                      text_is_empty(session_token) ? NULL : g_strdup(session_token), expires};
    return credentials;
}

static Credentials *credentials_ref(Credentials *credentials) {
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
    g_clear_error(&provider->failure);
    g_free(provider->origin);
    g_free(provider);
}

const char *credential_provider_origin(const CredentialProvider *provider) {
    return provider->origin;
}

static gint64 now_seconds(void) {
    return g_get_real_time() / G_USEC_PER_SEC;
}

static void adopt(CredentialProvider *provider, Credentials *fresh) {
    credentials_unref(provider->current);
    provider->current = fresh;
    /* Keys that seem expired on arrival mean that our clock is wrong: let the server judge. */
    gint64 life = fresh->expires - now_seconds();
    provider->usable_until = life > 0 ? fresh->expires : G_MAXINT64;
    provider->refresh_at =
        life > 0 ? fresh->expires - MIN(life / 2, REFRESH_AHEAD_SECONDS) : G_MAXINT64;
}

/* A token file that is missing, or a role that is denied, must not read as if the queue or object
 * of the call that wanted the keys were. */
static GError *as_credentials_error(GError *cause) {
    if (error_is_cancelled(cause) || error_may_pass(cause) || error_is(cause, ERROR_EXPIRED) ||
        error_is(cause, ERROR_CERTIFICATE)) {
        return cause;
    }
    GError *error = NULL;
    fail(&error, ERROR_CREDENTIALS, "%s", cause->message);
    error_set_remote_code(error, error_remote_code(cause));
    g_error_free(cause);
    return error;
}

/* Called with the lock, which it lets go of meanwhile: a fetch may wait for the operator. */
static void refresh(CredentialProvider *provider, GCancellable *cancellable) {
    provider->fetching = true;
    g_mutex_unlock(&provider->lock);
    GError *cause = NULL;
    Credentials *fresh = provider->fetch(provider->data, cancellable, &cause);
    g_mutex_lock(&provider->lock);
    provider->fetching = false;
    provider->fetches++;
    g_clear_error(&provider->failure);
    if (fresh) {
        adopt(provider, fresh);
    } else {
        provider->failure = as_credentials_error(cause);
        provider->refresh_at = now_seconds() + REFRESH_PAUSE_SECONDS;
    }
    g_cond_broadcast(&provider->fetched);
}

Credentials *credential_provider_get(CredentialProvider *provider, GCancellable *cancellable,
                                     GError **error) {
    HOLD_LOCK(&provider->lock);
    guint fetches_before = provider->fetches;
    for (;;) {
        gint64 now = now_seconds();
        bool tried = provider->fetches != fetches_before;
        /* An early refresh holds nobody else up, and is no error if it fails. */
        if (provider->current && now < provider->usable_until &&
            (now < provider->refresh_at || provider->fetching || tried)) {
            return credentials_ref(provider->current);
        }
        if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
            return NULL;
        }
        /* Those who waited share the failure, so that the operator is asked once and not by each.
         */
        if (tried && provider->failure && !error_is_cancelled(provider->failure)) {
            g_propagate_error(error, g_error_copy(provider->failure));
            return NULL;
        }
        if (provider->fetching) {
            g_cond_wait_until(&provider->fetched, &provider->lock,
                              g_get_monotonic_time() + CANCEL_GLANCE_MICROSECONDS);
        } else {
            refresh(provider, cancellable);
        }
    }
}

void credential_provider_reject(CredentialProvider *provider, const Credentials *refused) {
    HOLD_LOCK(&provider->lock);
    if (provider->current == refused) {
        g_clear_pointer(&provider->current, credentials_unref);
    }
}

void credential_provider_set_final(CredentialProvider *provider, bool final) {
    provider->final = final;
}

bool credential_provider_is_final(const CredentialProvider *provider) {
    return provider->final;
}

static struct {
    AwaitLogin wait;
    void *data;
    GMutex lock;
} login;

void credentials_set_login_wait(AwaitLogin wait, void *data) {
    login.wait = wait;
    login.data = data;
}

static bool wait_for_login(const GError *cause) {
    HOLD_LOCK(&login.lock);
    return login.wait(cause, login.data);
}

static bool has_other_keys(CredentialProvider *provider, const Credentials *expired,
                           GCancellable *cancellable) {
    g_autoptr(Credentials) now = credential_provider_get(provider, cancellable, NULL);
    if (now && expired && text_equal(now->access_key, expired->access_key) &&
        text_equal(now->session_token, expired->session_token)) {
        credential_provider_reject(provider, now);
        return false;
    }
    return now != NULL;
}

bool credential_provider_await_login(CredentialProvider *provider, const Credentials *expired,
                                     const GError *cause, GCancellable *cancellable) {
    if (login.wait == NULL || provider->final) {
        return false;
    }
    HOLD_LOCK(&provider->awaiting);
    while (!has_other_keys(provider, expired, cancellable)) {
        if (g_cancellable_is_cancelled(cancellable) || !wait_for_login(cause)) {
            return false;
        }
    }
    return true;
}
