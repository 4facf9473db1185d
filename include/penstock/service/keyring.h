/* Secrets in the desktop's keyring, through the Secret Service. Each entry is a Pairs under an id.
 * A call never opens a prompt, and gives up after ten seconds. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/pairs.h"

typedef enum {
    KEYRING_FINE, /* the error is not the keyring's */
    KEYRING_ABSENT,
    KEYRING_LOCKED,
    KEYRING_ENTRY_MISSING,
} KeyringTrouble;

/* Each of the three is an ERROR_CREDENTIALS; this tells them apart. */
KeyringTrouble keyring_trouble(const GError *error);

/* Sets the error for one of them. Returns false. */
bool keyring_fail(KeyringTrouble trouble, const char *cause, GError **error);

/* Whether a secret could be stored now. */
bool keyring_check(GCancellable *cancellable, GError **error);
bool keyring_store(const char *id, const char *label, const Pairs *secrets,
                   GCancellable *cancellable, GError **error);
Pairs *keyring_lookup(const char *id, GCancellable *cancellable, GError **error);
/* A missing entry is no error. */
bool keyring_remove(const char *id, GCancellable *cancellable, GError **error);

/* Keeps an entry in memory until exit, where a look-up finds it first. NULL forgets it. */
void keyring_hold(const char *id, const Pairs *secrets);
/* A copy of the entry if it is held so; otherwise NULL. Never blocks. */
Pairs *keyring_held(const char *id);
/* From now on every entry is held so, and the real keyring is left alone. */
void keyring_use_memory_only(void);
