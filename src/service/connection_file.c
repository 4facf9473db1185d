#include "connection_file.h"

#include "penstock/base/files.h"
#include "penstock/base/stream.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/data/json.h"
#include "penstock/service/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    FORMAT_VERSION = 1,
    LARGEST_FILE = 16 * 1024 * 1024,
    LOCK_PAUSE_MS = 20,
    LOCK_PATIENCE_MS = 60 * 1000,
};

static int compare_names(const void *left, const void *right) {
    return strcmp(pairs_get(*(Pairs *const *)left, "name"),
                  pairs_get(*(Pairs *const *)right, "name"));
}

/* A misspelt read_only must not pass for a writable connection. */
static bool check_entry(const Json *entry, GError **error) {
    if (json_get_string(entry, "name") == NULL) {
        return fail(error, ERROR_INVALID, "a connection in it has no name");
    }
    JSON_FOR_EACH (member, entry) {
        const Field *field = fields_find(connection_fields, json_name(member));
        if (field ? field->type == FIELD_SECRET
                  : !g_str_equal(json_name(member), CONNECTION_SECRET_ID)) {
            return fail(error, ERROR_INVALID, "'%s' does not belong in it", json_name(member));
        }
    }
    return true;
}

static bool take_document(ConnectionFile *file, const Json *document, GError **error) {
    gint64 version = json_integer(json_get(document, "version"), 0);
    const Json *entries = json_get(document, "connections");
    if (version > FORMAT_VERSION) {
        return fail(error, ERROR_INVALID, "it was written by a newer Penstock");
    }
    if (version != FORMAT_VERSION || json_type(entries) != JSON_ARRAY) {
        return fail(error, ERROR_INVALID, "it lacks its version or its list of connections");
    }
    JSON_FOR_EACH (entry, entries) {
        if (!check_entry(entry, error)) {
            return false;
        }
        g_ptr_array_add(file->connections, json_to_pairs(entry));
    }
    JSON_FOR_EACH (id, json_get(document, "stale_secrets")) {
        g_ptr_array_add(file->stale_secrets, json_to_text(id));
    }
    g_ptr_array_sort(file->connections, compare_names);
    return true;
}

static bool load(ConnectionFile *file, GError **error) {
    g_autofree char *path = files_config_path("connections.json");
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        return true;
    }
    g_autoptr(Reader) reader = reader_new_file(path, error);
    g_autoptr(GBytes) bytes = reader ? reader_read_all(reader, LARGEST_FILE, NULL, error) : NULL;
    g_autoptr(Json) document = bytes ? json_parse_bytes(bytes, error) : NULL;
    return (document && take_document(file, document, error)) ||
           fail_within(error, "cannot use %s, which is left as it is", path);
}

static ConnectionFile *file_new(void) {
    ConnectionFile *file = g_new(ConnectionFile, 1);
    *file = (ConnectionFile){g_ptr_array_new_with_free_func((GDestroyNotify)pairs_free),
                             g_ptr_array_new_with_free_func(g_free), -1};
    return file;
}

ConnectionFile *connection_file_read(GError **error) {
    g_autoptr(ConnectionFile) file = file_new();
    return load(file, error) ? g_steal_pointer(&file) : NULL;
}

/* The lock has a file of its own, because saving replaces the other. */
static bool take_lock(ConnectionFile *file, GCancellable *cancellable, GError **error) {
    g_autofree char *path = files_config_path("connections.lock");
    if (!files_make_parents(path, error)) {
        return false;
    }
    file->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    for (int waited = 0; file->lock < 0 || flock(file->lock, LOCK_EX | LOCK_NB) != 0;
         waited += LOCK_PAUSE_MS) {
        if (errno != EWOULDBLOCK) {
            return fail_errno(error, "cannot lock %s", path);
        }
        if (waited > LOCK_PATIENCE_MS) {
            return fail(error, ERROR_CONFLICT, "another Penstock is still changing connections");
        }
        if (!sleep_unless_cancelled(LOCK_PAUSE_MS, cancellable, error)) {
            return false;
        }
    }
    return true;
}

ConnectionFile *connection_file_lock(GCancellable *cancellable, GError **error) {
    g_autoptr(ConnectionFile) file = file_new();
    return take_lock(file, cancellable, error) && load(file, error) ? g_steal_pointer(&file) : NULL;
}

bool connection_file_write(ConnectionFile *file, GError **error) {
    g_autoptr(Json) document = json_new_object();
    json_add_integer(document, "version", FORMAT_VERSION);
    Json *entries = json_add(document, "connections", json_new_array());
    g_ptr_array_sort(file->connections, compare_names);
    for (guint i = 0; i < file->connections->len; i++) {
        json_append(entries, json_from_pairs(file->connections->pdata[i]));
    }
    Json *stale = json_add(document, "stale_secrets", json_new_array());
    for (guint i = 0; i < file->stale_secrets->len; i++) {
        json_append(stale, json_new_string(file->stale_secrets->pdata[i]));
    }
    g_autofree char *path = files_config_path("connections.json");
    g_autoptr(GString) text = g_string_new(NULL);
    json_append_pretty(text, document, 0);
    return files_save(path, g_string_append_c(text, '\n')->str, error);
}

void connection_file_free(ConnectionFile *file) {
    if (file == NULL) {
        return;
    }
    if (file->lock >= 0) {
        close(file->lock);
    }
    g_ptr_array_unref(file->connections);
    g_ptr_array_unref(file->stale_secrets);
    g_free(file);
}

Pairs *connection_file_find(const ConnectionFile *file, const char *name) {
    for (guint i = 0; i < file->connections->len; i++) {
        if (text_equal(pairs_get(file->connections->pdata[i], "name"), name)) {
            return file->connections->pdata[i];
        }
    }
    return NULL;
}
