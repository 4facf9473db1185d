#include "penstock/service/keyring.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"

#include <libsecret/secret.h>

enum {
    PATIENCE_SECONDS = 10,
    GLANCE_MICROSECONDS = 50 * 1000,
};

static const SecretSchema schema = {.name = "penstock.Connection",
                                    .attributes = {{"id", SECRET_SCHEMA_ATTRIBUTE_STRING}}};

static const char *const trouble_codes[] = {[KEYRING_ABSENT] = "KeyringAbsent",
                                            [KEYRING_LOCKED] = "KeyringLocked",
                                            [KEYRING_ENTRY_MISSING] = "KeyringEntryMissing"};

static GMutex held_lock;
static GHashTable *held;
static bool memory_only;

KeyringTrouble keyring_trouble(const GError *error) {
    for (KeyringTrouble trouble = KEYRING_ABSENT; trouble <= KEYRING_ENTRY_MISSING; trouble++) {
        if (error_has_remote_code(error, trouble_codes[trouble])) {
            return trouble;
        }
    }
    return KEYRING_FINE;
}

bool keyring_fail(KeyringTrouble trouble, const char *cause, GError **error) {
    if (trouble == KEYRING_ABSENT) {
        fail(error, ERROR_CREDENTIALS,
             "there is no keyring here (%s); use a profile or the environment instead", cause);
    } else if (trouble == KEYRING_LOCKED) {
        fail(error, ERROR_CREDENTIALS,
             "the keyring is locked; unlock it, or use a profile or the environment instead");
    } else {
        fail(error, ERROR_CREDENTIALS,
             "the keyring has no entry for it (%s); edit the connection and enter the secret",
             cause ? cause : "it was removed");
    }
    if (error) {
        error_set_remote_code(*error, trouble_codes[trouble]);
    }
    return false;
}

/* One line for each secret, with its value percent-encoded. */
static SecretText *encode(const Pairs *secrets) {
    SecretText *text = g_strdup("version=1");
    PAIRS_FOR_EACH (secret, secrets) {
        g_autoptr(SecretText) before = text;
        g_autoptr(SecretText) value = g_uri_escape_string(secret->value, "/+=", TRUE);
        text = g_strconcat(before, "\n", secret->name, "=", value, NULL);
    }
    return text;
}

static Pairs *decode(const char *text, GError **error) {
    if (text == NULL || !g_str_has_prefix(text, "version=1\n")) {
        fail(error, ERROR_INVALID, "the keyring's entry is damaged, or from a newer Penstock");
        return NULL;
    }
    Pairs *secrets = pairs_new();
    for (const char *line = strchr(text, '\n'); line; line = strchr(line + 1, '\n')) {
        g_autofree char *name = g_strndup(line + 1, strcspn(line + 1, "=\n"));
        const char *start = line + 1 + strlen(name);
        g_autoptr(SecretText) value =
            *start == '=' ? g_uri_unescape_segment(start + 1, strchrnul(start, '\n'), NULL) : NULL;
        pairs_add(secrets, name, value);
    }
    return secrets;
}

/* One visit to the service. It has a thread of its own, which the caller can abandon, since not
 * every step of reaching a stuck bus heeds a GCancellable. */
typedef struct Errand Errand;
struct Errand {
    bool (*run)(Errand *errand, SecretService *service, GError **error);
    GHashTable *attributes;
    char *label;
    SecretValue *value;
    GCancellable *cancellable;
    GAsyncQueue *finished;
    GError *error;
};

static void errand_clear(void *data) {
    Errand *errand = data;
    g_hash_table_unref(errand->attributes);
    g_free(errand->label);
    g_clear_pointer(&errand->value, secret_value_unref);
    g_object_unref(errand->cancellable);
    g_async_queue_unref(errand->finished);
    g_clear_error(&errand->error);
}

static void errand_unref(Errand *errand) {
    g_atomic_rc_box_release_full(errand, errand_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Errand, errand_unref)

static Errand *errand_new(bool (*run)(Errand *, SecretService *, GError **), const char *id) {
    Errand *errand = g_atomic_rc_box_new(Errand);
    *errand = (Errand){.run = run,
                       .attributes = secret_attributes_build(&schema, "id", id, NULL),
                       .cancellable = g_cancellable_new(),
                       .finished = g_async_queue_new()};
    return errand;
}

static void *errand_thread(void *data) {
    g_autoptr(Errand) errand = data;
    /* The proxies are private to this visit, so that no stale "locked" is ever read from them. */
    g_autoptr(GMainContext) context = g_main_context_new();
    g_main_context_push_thread_default(context);
    SecretService *service =
        secret_service_open_sync(SECRET_TYPE_SERVICE, NULL, SECRET_SERVICE_OPEN_SESSION,
                                 errand->cancellable, &errand->error);
    if (service) {
        errand->run(errand, service, &errand->error);
        g_object_unref(service);
    }
    while (g_main_context_iteration(context, FALSE)) {
    }
    g_main_context_pop_thread_default(context);
    g_async_queue_push(errand->finished, errand);
    return NULL;
}

static bool errand_run(Errand *errand, GCancellable *cancellable, GError **error) {
    g_thread_unref(g_thread_new("keyring", errand_thread, g_atomic_rc_box_acquire(errand)));
    gint64 deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    while (!g_async_queue_timeout_pop(errand->finished, GLANCE_MICROSECONDS)) {
        if (g_cancellable_is_cancelled(cancellable) || g_get_monotonic_time() > deadline) {
            g_cancellable_cancel(errand->cancellable);
            return !g_cancellable_set_error_if_cancelled(cancellable, error) &&
                   keyring_fail(KEYRING_ABSENT, "it does not answer", error);
        }
    }
    if (errand->error == NULL) {
        return true;
    }
    if (errand->error->domain == PENSTOCK_ERROR) {
        g_propagate_error(error, g_steal_pointer(&errand->error));
        return false;
    }
    g_dbus_error_strip_remote_error(errand->error);
    return keyring_fail(KEYRING_ABSENT, errand->error->message, error);
}

/* Storing into a collection that is locked or not yet made would open a graphical prompt. */
static bool check_collection(Errand *errand, SecretService *service, GError **error) {
    g_autoptr(SecretCollection) collection = secret_collection_for_alias_sync(
        service, SECRET_COLLECTION_DEFAULT, SECRET_COLLECTION_NONE, errand->cancellable, error);
    if (collection == NULL) {
        return *error == NULL &&
               keyring_fail(KEYRING_ABSENT, "it has no default collection", error);
    }
    return !secret_collection_get_locked(collection) || keyring_fail(KEYRING_LOCKED, NULL, error);
}

static bool store_entry(Errand *errand, SecretService *service, GError **error) {
    return check_collection(errand, service, error) &&
           secret_service_store_sync(service, &schema, errand->attributes, NULL, errand->label,
                                     errand->value, errand->cancellable, error);
}

/* A locked collection may hide its entries, so it must not be taken for an empty one. */
static SecretItem *find_entry(Errand *errand, SecretService *service, GError **error) {
    g_autolist(SecretItem) items =
        secret_service_search_sync(service, &schema, errand->attributes, SECRET_SEARCH_LOAD_SECRETS,
                                   errand->cancellable, error);
    if (items && !secret_item_get_locked(items->data)) {
        return g_object_ref(items->data);
    }
    if (*error == NULL && (items || check_collection(errand, service, error))) {
        keyring_fail(items ? KEYRING_LOCKED : KEYRING_ENTRY_MISSING, NULL, error);
    }
    return NULL;
}

static bool read_entry(Errand *errand, SecretService *service, GError **error) {
    g_autoptr(SecretItem) item = find_entry(errand, service, error);
    errand->value = item ? secret_item_get_secret(item) : NULL;
    return errand->value || (item && keyring_fail(KEYRING_LOCKED, NULL, error));
}

static bool remove_entry(Errand *errand, SecretService *service, GError **error) {
    g_autoptr(SecretItem) item = find_entry(errand, service, error);
    if (keyring_trouble(*error) == KEYRING_ENTRY_MISSING) {
        g_clear_error(error);
        return true;
    }
    return item && secret_item_delete_sync(item, errand->cancellable, error);
}

bool keyring_check(GCancellable *cancellable, GError **error) {
    g_autoptr(Errand) errand = errand_new(check_collection, "");
    return memory_only || errand_run(errand, cancellable, error);
}

bool keyring_store(const char *id, const char *label, const Pairs *secrets,
                   GCancellable *cancellable, GError **error) {
    if (memory_only) {
        keyring_hold(id, secrets);
        return true;
    }
    g_autoptr(Errand) errand = errand_new(store_entry, id);
    g_autoptr(SecretText) text = encode(secrets);
    errand->label = g_strdup(label);
    errand->value = secret_value_new(text, -1, "text/plain");
    return errand_run(errand, cancellable, error);
}

Pairs *keyring_lookup(const char *id, GCancellable *cancellable, GError **error) {
    Pairs *secrets = keyring_held(id);
    if (secrets) {
        return secrets;
    }
    g_autoptr(Errand) errand = errand_new(read_entry, id);
    bool found = memory_only ? keyring_fail(KEYRING_ENTRY_MISSING, NULL, error)
                             : errand_run(errand, cancellable, error);
    return found ? decode(secret_value_get_text(errand->value), error) : NULL;
}

bool keyring_remove(const char *id, GCancellable *cancellable, GError **error) {
    keyring_hold(id, NULL);
    g_autoptr(Errand) errand = errand_new(remove_entry, id);
    return memory_only || errand_run(errand, cancellable, error);
}

void keyring_hold(const char *id, const Pairs *secrets) {
    HOLD_LOCK(&held_lock);
    if (held == NULL) {
        held = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pairs_free);
    }
    g_hash_table_insert(held, g_strdup(id), secrets ? pairs_copy(secrets) : NULL);
}

Pairs *keyring_held(const char *id) {
    HOLD_LOCK(&held_lock);
    const Pairs *secrets = held ? g_hash_table_lookup(held, id) : NULL;
    return secrets ? pairs_copy(secrets) : NULL;
}

void keyring_use_memory_only(void) {
    memory_only = true;
}
