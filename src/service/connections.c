#include "penstock/service/connections.h"

#include "connection_file.h"

#include "penstock/aws/config.h"
#include "penstock/base/text.h"
#include "penstock/service/audit.h"
#include "penstock/service/keyring.h"

/* Marks the id of secrets that the keyring has never had. */
#define HELD_PREFIX "held-"

GPtrArray *connections_list(GError **error) {
    g_autoptr(ConnectionFile) file = connection_file_read(error);
    return file ? g_ptr_array_ref(file->connections) : NULL;
}

static Pairs *find_or_explain(const ConnectionFile *file, const char *name, GError **error) {
    Pairs *values = connection_file_find(file, name);
    if (values == NULL) {
        g_auto(GStrv) names = connections_names();
        g_autofree char *profile = g_strconcat(CONNECTION_PROFILE_PREFIX, name, NULL);
        const char *const *known = (const char *const *)names;
        const char *meant = g_strv_contains(known, profile) ? profile : text_nearest(name, known);
        if (meant && !g_str_equal(meant, name)) {
            fail(error, ERROR_MISSING, "there is no connection named '%s'; did you mean '%s'?",
                 name, meant);
        } else {
            fail(error, ERROR_MISSING,
                 "there is no saved connection named '%s'; see 'penstock connection list'", name);
        }
    }
    return values;
}

Pairs *connections_get(const char *name, GError **error) {
    if (g_str_has_prefix(name, CONNECTION_PROFILE_PREFIX)) {
        return pairs_of("sign_in", "profile", "profile", strchr(name, ':') + 1, NULL);
    }
    if (g_str_equal(name, CONNECTION_ENVIRONMENT)) {
        return pairs_of("sign_in", "environment", NULL);
    }
    g_autoptr(ConnectionFile) file = connection_file_read(error);
    const Pairs *values = file ? find_or_explain(file, name, error) : NULL;
    return values ? pairs_copy(values) : NULL;
}

static bool lacks(const Pairs *values, const Pairs *secrets, const char *user, const char *secret) {
    return pairs_get(values, user) && !pairs_get(secrets, secret);
}

static bool is_complete(const Pairs *values, const Pairs *secrets) {
    return !lacks(values, secrets, "access_key", "secret_key") &&
           !lacks(values, secrets, "kafka_user", "kafka_password");
}

/* systemd hands a service its credentials as files, here named CONNECTION.FIELD. */
static void add_service_credentials(Pairs *values) {
    const char *folder = g_getenv("CREDENTIALS_DIRECTORY");
    const char *name = pairs_get(values, "name");
    FIELDS_FOR_EACH (field, connection_fields) {
        if (folder && name && field->type == FIELD_SECRET && !pairs_get(values, field->name)) {
            g_autofree char *path = g_strdup_printf("%s/%s.%s", folder, name, field->name);
            g_autoptr(SecretText) secret = NULL;
            if (g_file_get_contents(path, &secret, NULL, NULL)) {
                secret[strcspn(secret, "\r\n")] = '\0';
                pairs_add(values, field->name, secret);
            }
        }
    }
}

Pairs *connections_read_secrets(const Pairs *values, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) all = connection_tidy(values);
    add_service_credentials(all);
    g_autoptr(Pairs) typed = connection_secrets(all);
    const char *id = pairs_get(values, CONNECTION_SECRET_ID);
    g_autoptr(Pairs) saved = id ? keyring_held(id) : NULL;
    if (id && !saved && !g_str_has_prefix(id, HELD_PREFIX) && !is_complete(all, typed)) {
        saved = keyring_lookup(id, cancellable, error);
        if (saved == NULL) {
            return NULL;
        }
    }
    /* A session token belongs to the secret key that it came with. */
    if (saved && pairs_get(typed, "secret_key")) {
        pairs_set(saved, "session_token", NULL);
    }
    pairs_add_all(all, saved);
    g_autoptr(Pairs) applying = connection_tidy(all);
    if (!is_complete(applying, applying)) {
        keyring_fail(KEYRING_ENTRY_MISSING, "none was ever stored", error);
        return NULL;
    }
    return connection_secrets(applying);
}

bool connections_hold_secrets(const Pairs *values, GError **error) {
    g_autoptr(Pairs) tidy = connection_tidy(values);
    g_autoptr(Pairs) secrets = connection_secrets(tidy);
    if (!is_complete(tidy, secrets)) {
        return fail(error, ERROR_USAGE, "the secret is required");
    }
    keyring_hold(pairs_get(values, CONNECTION_SECRET_ID), secrets);
    return true;
}

/* Best effort: whatever is left stays on the list for the next change. */
static void sweep_stale_secrets(ConnectionFile *file) {
    guint before = file->stale_secrets->len;
    while (file->stale_secrets->len > 0 &&
           keyring_remove(file->stale_secrets->pdata[0], NULL, NULL)) {
        g_ptr_array_remove_index(file->stale_secrets, 0);
    }
    if (file->stale_secrets->len < before) {
        connection_file_write(file, NULL);
    }
}

static void retire_secrets(ConnectionFile *file, const char *id) {
    if (id && g_str_has_prefix(id, HELD_PREFIX)) {
        keyring_hold(id, NULL);
    } else if (id) {
        g_ptr_array_add(file->stale_secrets, g_strdup(id));
    }
}

/* The id is listed as stale until the connection is saved, so that a crash leaves no orphan. */
static bool store_secrets(ConnectionFile *file, const char *id, const char *name,
                          const Pairs *secrets, GCancellable *cancellable, GError **error) {
    if (!keyring_check(cancellable, error)) {
        return false;
    }
    g_autofree char *label = g_strdup_printf("Penstock connection %s", name);
    g_ptr_array_add(file->stale_secrets, g_strdup(id));
    if (!connection_file_write(file, error) ||
        !keyring_store(id, label, secrets, cancellable, error)) {
        return false;
    }
    g_ptr_array_remove_index(file->stale_secrets, file->stale_secrets->len - 1);
    return true;
}

static bool differs(const Pairs *left, const Pairs *right, const char *name) {
    return !text_equal(pairs_get(left, name), pairs_get(right, name));
}

/* An edit that leaves the entry as it is needs no keyring at all. */
static bool keeps_entry(const Pairs *values, const Pairs *old) {
    g_autoptr(Pairs) typed = connection_secrets(values);
    return old && typed->count == 0 && !differs(values, old, "name") &&
           !differs(values, old, "access_key") && !differs(values, old, "kafka_user");
}

/* Moves the secrets out of `values` into a new entry, and leaves its id there. */
static bool settle_secrets(ConnectionFile *file, Pairs *values, bool hold,
                           GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) secrets = connections_read_secrets(values, cancellable, error);
    if (secrets == NULL) {
        return false;
    }
    PAIRS_FOR_EACH (secret, secrets) {
        pairs_set(values, secret->name, NULL);
    }
    g_autofree char *random = g_uuid_string_random();
    g_autofree char *id = g_strconcat(hold ? HELD_PREFIX : "", random, NULL);
    pairs_set(values, CONNECTION_SECRET_ID, secrets->count > 0 ? id : NULL);
    if (secrets->count > 0 && hold) {
        keyring_hold(id, secrets);
    }
    return secrets->count == 0 || hold ||
           store_secrets(file, id, pairs_get(values, "name"), secrets, cancellable, error);
}

static bool check_fit(const ConnectionFile *file, const Pairs *values, const Pairs *old,
                      GError **error) {
    const char *name = pairs_get(values, "name");
    if (name == NULL || g_str_equal(name, CONNECTION_ENVIRONMENT)) {
        return fail(error, ERROR_USAGE, "name: a connection needs a name other than '%s'",
                    CONNECTION_ENVIRONMENT);
    }
    const Pairs *namesake = connection_file_find(file, name);
    if (namesake && namesake != old) {
        return fail(error, ERROR_CONFLICT,
                    "there is already a connection named '%s'; edit it, or pick another name",
                    name);
    }
    if (old && differs(values, old, "access_key") &&
        lacks(values, values, "access_key", "secret_key")) {
        return fail(error, ERROR_USAGE, "a new access key needs its secret key too");
    }
    return true;
}

/* What would otherwise depend on the shell or the folder that it is later used from. */
static void pin_surroundings(Pairs *values) {
    const char *bundle = pairs_get(values, "ca_bundle");
    g_autofree char *absolute = bundle ? aws_config_path(bundle) : NULL;
    pairs_set(values, "ca_bundle", absolute);
    if (pairs_get(values, "access_key") && !pairs_get(values, "region")) {
        g_autoptr(AwsConfig) config = aws_config_load(NULL);
        pairs_set(values, "region", aws_config_region(config, NULL));
    }
}

static void take_over_changes(Pairs *values, const Pairs *before, const Pairs *now) {
    FIELDS_FOR_EACH (field, connection_fields) {
        if (!differs(values, before, field->name)) {
            pairs_set(values, field->name, pairs_get(now, field->name));
        }
    }
    pairs_set(values, CONNECTION_SECRET_ID, pairs_get(now, CONNECTION_SECRET_ID));
}

static bool save(Pairs *values, const SaveOptions *options, GCancellable *cancellable,
                 GError **error) {
    g_autoptr(ConnectionFile) file = connection_file_lock(cancellable, error);
    const char *old_name = pairs_get(options->replaces, "name");
    Pairs *old = file && old_name ? find_or_explain(file, old_name, error) : NULL;
    if (file == NULL || (old_name && old == NULL)) {
        return false;
    }
    if (old) {
        take_over_changes(values, options->replaces, old);
    }
    g_autoptr(Connection) checked = connection_new(values, error);
    if (checked == NULL || !check_fit(file, values, old, error)) {
        return false;
    }
    if (!keeps_entry(values, old)) {
        if (!settle_secrets(file, values, options->hold_secret, cancellable, error)) {
            return false;
        }
        retire_secrets(file, pairs_get(old, CONNECTION_SECRET_ID));
    }
    pin_surroundings(values);
    g_ptr_array_remove(file->connections, old);
    g_ptr_array_add(file->connections, pairs_copy(values));
    if (!connection_file_write(file, error)) {
        return false;
    }
    sweep_stale_secrets(file);
    return true;
}

bool connections_save(const Pairs *values, const SaveOptions *options, GCancellable *cancellable,
                      GError **error) {
    static const SaveOptions defaults;
    options = options ? options : &defaults;
    g_autoptr(Pairs) tidy = connection_tidy(values);
    if (!save(tidy, options, cancellable, error)) {
        return false;
    }
    audit_record(NULL, options->replaces ? "connection edit" : "connection add",
                 pairs_get(tidy, "name"), NULL);
    return true;
}

bool connections_remove(const char *name, GCancellable *cancellable, GError **error) {
    g_autoptr(ConnectionFile) file = connection_file_lock(cancellable, error);
    Pairs *values = file ? find_or_explain(file, name, error) : NULL;
    if (values == NULL) {
        return false;
    }
    retire_secrets(file, pairs_get(values, CONNECTION_SECRET_ID));
    g_ptr_array_remove(file->connections, values);
    if (!connection_file_write(file, error)) {
        return false;
    }
    sweep_stale_secrets(file);
    audit_record(NULL, "connection remove", name, NULL);
    return true;
}

void connections_isolate(void) {
    keyring_use_memory_only();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (g_regex_match_simple("^AWS_|_proxy$|^CREDENTIALS_DIRECTORY$", *name, G_REGEX_CASELESS,
                                 0)) {
            g_unsetenv(*name);
        }
    }
    g_setenv("AWS_CONFIG_FILE", "/dev/null", TRUE);
    g_setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", TRUE);
    g_setenv("AWS_EC2_METADATA_DISABLED", "true", TRUE);
}
