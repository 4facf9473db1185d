/* Keys, and the providers that fetch and refresh them. */
#pragma once

#include "penstock/base/error.h"

/* Immutable and counted. The secrets are wiped with the last reference. */
typedef struct {
    char *access_key;
    char *secret_key;
    char *session_token; /* NULL for long-lived keys */
    gint64 expires;      /* Unix seconds; 0 for never */
} Credentials;

Credentials *credentials_new(const char *access_key, const char *secret_key,
                             const char *session_token, gint64 expires);
void credentials_unref(Credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_unref)

/* Caches what its fetch function returns, and fetches again shortly before that expires. Threads
 * share it, and one fetches at a time. A fetch function's `error` is never NULL. */
typedef struct CredentialProvider CredentialProvider;
typedef Credentials *(*FetchCredentials)(void *data, GCancellable *cancellable, GError **error);

/* `origin` says in a few words where the keys come from. */
CredentialProvider *credential_provider_new(const char *origin, FetchCredentials fetch, void *data,
                                            GDestroyNotify free_data);
CredentialProvider *credential_provider_new_fixed(Credentials *credentials);
/* AWS_ACCESS_KEY_ID and its companions. */
CredentialProvider *credential_provider_new_environment(void);
void credential_provider_free(CredentialProvider *provider);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CredentialProvider, credential_provider_free)

const char *credential_provider_origin(const CredentialProvider *provider);
Credentials *credential_provider_get(CredentialProvider *provider, GCancellable *cancellable,
                                     GError **error);
/* Says that a server refused these as expired, so that the next get fetches afresh. */
void credential_provider_reject(CredentialProvider *provider, const Credentials *refused);

/* Keys that no new login can replace while we run, such as those in our environment. */
void credential_provider_set_final(CredentialProvider *provider, bool final);
bool credential_provider_is_final(const CredentialProvider *provider);

/* Tells the operator to sign in again, and lets a moment pass. False gives up. One thread calls it
 * at a time. Set it while no call is under way; with NULL, an expired login fails at once. */
typedef bool (*AwaitLogin)(const GError *cause, void *data);
void credentials_set_login_wait(AwaitLogin wait, void *data);
/* Whether other keys than `expired`, which may be NULL, turned up before the operator gave up. */
bool credential_provider_await_login(CredentialProvider *provider, const Credentials *expired,
                                     const GError *cause, GCancellable *cancellable);
