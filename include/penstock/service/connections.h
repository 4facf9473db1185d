/* The saved connections, in connections.json, with their secrets in the keyring. Reading touches
 * only local files; a change may wait for the keyring. Each connection is a Pairs of
 * connection_fields, without its secrets.
 *
 * Wherever a name is asked for, "profile:NAME" stands for a profile in ~/.aws, and "environment"
 * for whatever the AWS CLI would use. */
#pragma once

#include "penstock/service/connection.h"

#define CONNECTION_PROFILE_PREFIX "profile:"
#define CONNECTION_ENVIRONMENT "environment"

/* The saved ones, by name. */
GPtrArray *connections_list(GError **error);
/* For showing: the saved ones, then the profiles, then the environment if it may hold credentials.
 * A file that cannot be read adds none, and sets `problem`. Never NULL. */
GPtrArray *connections_survey(GError **problem);
/* Their names, each of which session_open_named() takes. */
GStrv connections_names(void);
/* The profiles, each with where its keys come from. */
Pairs *connections_profiles(void);
/* The name of what the AWS CLI would use, if its variables or files name anything; else NULL. */
char *connections_usual_name(void);
bool connections_is_saved_name(const char *name);
/* The values of a profile or of the environment hold no "name". */
Pairs *connections_get(const char *name, GError **error);

typedef struct {
    /* For an edit or a rename, the saved values that it started from; NULL adds a connection. What
     * another Penstock has changed since is kept, unless this edit changes it too. */
    const Pairs *replaces;
    bool hold_secret; /* keep the secrets in memory until exit, and not in the keyring */
} SaveOptions;

/* Saves all or nothing; `options` may be NULL. Secrets that `values` leaves out are carried over
 * from its CONNECTION_SECRET_ID, so a duplicate is a connections_get() saved under a new name. */
bool connections_save(const Pairs *values, const SaveOptions *options, GCancellable *cancellable,
                      GError **error);
/* If the keyring cannot be reached, the secrets go at the next change for which it can. */
bool connections_remove(const char *name, GCancellable *cancellable, GError **error);

/* The secrets that were typed in, and those saved that they do not replace. */
Pairs *connections_read_secrets(const Pairs *values, GCancellable *cancellable, GError **error);

/* For a saved connection's values with secrets typed in: uses those until exit. */
bool connections_hold_secrets(const Pairs *values, GError **error);

/* For the demo, along with files_redirect(): secrets stay in memory, and ~/.aws, instance metadata
 * and the AWS_* and proxy variables are out of sight. Call it before any thread starts. */
void connections_isolate(void);
