#include "penstock/flow/ledger.h"

#include "penstock/base/digest.h"
#include "penstock/base/files.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    LEDGER_VERSION = 1,
    BUSY_WAIT_MS = 5000
};

struct Ledger {
    GMutex mutex;
    char *path; /* NULL for a scratch one */
    int lock;
    bool read_only;
    sqlite3 *database;
    sqlite3_stmt *find;
    sqlite3_stmt *record;
    sqlite3_stmt *forget;
};

/* `seen` is NULL once a key is done. `failed` is a JSON array of first and last record numbers. */
static const char SCHEMA[] = "BEGIN;"
                             "CREATE TABLE progress (key TEXT PRIMARY KEY, tag TEXT NOT NULL,"
                             "                       seen INTEGER, failed TEXT) WITHOUT ROWID;"
                             "PRAGMA user_version = 1;"
                             "COMMIT";

static bool fail_damaged(const Ledger *ledger, const char *cause, GError **error) {
    return fail(error, ERROR_INVALID,
                "the remembered progress in %s is damaged (%s); move it away to start afresh",
                ledger->path, cause);
}

static bool fail_database(const Ledger *ledger, GError **error) {
    int code = sqlite3_errcode(ledger->database);
    const char *cause = sqlite3_errmsg(ledger->database);
    if (ledger->path && (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)) {
        return fail_damaged(ledger, cause, error);
    }
    return fail(error, ERROR_FAILED, "cannot keep progress in %s: %s",
                ledger->path ? ledger->path : "a temporary file", cause);
}

static bool execute(Ledger *ledger, const char *sql, GError **error) {
    return sqlite3_exec(ledger->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail_database(ledger, error);
}

static bool prepare(Ledger *ledger, const char *sql, sqlite3_stmt **statement, GError **error) {
    return sqlite3_prepare_v2(ledger->database, sql, -1, statement, NULL) == SQLITE_OK ||
           fail_database(ledger, error);
}

/* Creates the table in a file that is still empty, and refuses any other that is not ours. */
static bool check_version(Ledger *ledger, GError **error) {
    sqlite3_stmt *query = NULL;
    if (!prepare(ledger,
                 "SELECT user_version, (SELECT count(*) FROM sqlite_schema) "
                 "FROM pragma_user_version",
                 &query, error)) {
        return false;
    }
    bool read = sqlite3_step(query) == SQLITE_ROW || fail_database(ledger, error);
    int version = sqlite3_column_int(query, 0);
    int tables = sqlite3_column_int(query, 1);
    sqlite3_finalize(query);
    if (!read) {
        return false;
    }
    if (version > LEDGER_VERSION) {
        return fail(error, ERROR_INVALID,
                    "the remembered progress in %s has version %d and needs a newer Penstock",
                    ledger->path, version);
    }
    if (version == 0 && tables == 0) {
        return execute(ledger, SCHEMA, error);
    }
    return version == LEDGER_VERSION || fail_damaged(ledger, "it has no version", error);
}

static bool open_database(Ledger *ledger, GError **error) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(ledger->path ? ledger->path : "", &ledger->database, flags, NULL) !=
        SQLITE_OK) {
        return fail_database(ledger, error);
    }
    sqlite3_busy_timeout(ledger->database, BUSY_WAIT_MS);
    /* A commit then survives a kill without waiting for the disk. A power cut can undo the last
     * few, which repeats their objects and loses none. */
    const char *journal = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";
    return check_version(ledger, error) &&
           prepare(ledger, "SELECT tag, seen, failed FROM progress WHERE key = ?", &ledger->find,
                   error) &&
           prepare(ledger, "REPLACE INTO progress VALUES (?, ?, ?, ?)", &ledger->record, error) &&
           prepare(ledger, "DELETE FROM progress WHERE key = ?", &ledger->forget, error) &&
           (ledger->read_only || execute(ledger, journal, error));
}

/* The lock is on a file of its own, so that a rehearsal can read beside a run. */
static bool take_lock(Ledger *ledger, const char *owner, GError **error) {
    g_autofree char *path = g_strconcat(ledger->path, ".lock", NULL);
    if (!files_make_parents(path, error)) {
        return false;
    }
    ledger->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (ledger->lock >= 0 && flock(ledger->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EWOULDBLOCK) {
        return fail(error, ERROR_CONFLICT,
                    "%s is running already, and a second run would send the same objects", owner);
    }
    return fail_errno(error, "cannot lock %s", path);
}

static Ledger *ledger_new(void) {
    Ledger *ledger = g_new0(Ledger, 1);
    g_mutex_init(&ledger->mutex);
    ledger->lock = -1;
    return ledger;
}

Ledger *ledger_open(const LedgerOptions *options, GError **error) {
    HexDigest digest = digest_sha256_hex(options->identity, strlen(options->identity));
    g_autofree char *name = g_strdup_printf("progress/%.32s.db", digest.text);
    g_autoptr(Ledger) ledger = ledger_new();
    ledger->path = files_state_path(name);
    ledger->read_only = options->read_only;
    if (options->read_only) {
        if (options->reset || !g_file_test(ledger->path, G_FILE_TEST_EXISTS)) {
            g_clear_pointer(&ledger->path, g_free);
        }
    } else if (!take_lock(ledger, options->owner, error)) {
        return NULL;
    }
    if (!open_database(ledger, error) || (options->reset && !ledger_forget(ledger, NULL, error))) {
        return NULL;
    }
    return g_steal_pointer(&ledger);
}

Ledger *ledger_open_scratch(GError **error) {
    g_autoptr(Ledger) ledger = ledger_new();
    return open_database(ledger, error) ? g_steal_pointer(&ledger) : NULL;
}

void ledger_free(Ledger *ledger) {
    if (ledger == NULL) {
        return;
    }
    sqlite3_finalize(ledger->find);
    sqlite3_finalize(ledger->record);
    sqlite3_finalize(ledger->forget);
    sqlite3_close(ledger->database);
    if (ledger->lock >= 0) {
        close(ledger->lock);
    }
    g_mutex_clear(&ledger->mutex);
    g_free(ledger->path);
    g_free(ledger);
}

static char *print_ranges(const GArray *ranges) {
    g_autoptr(Json) list = json_new_array();
    for (guint i = 0; ranges && i < ranges->len; i++) {
        json_append(list, json_new_integer(g_array_index(ranges, RecordRange, i).first));
        json_append(list, json_new_integer(g_array_index(ranges, RecordRange, i).last));
    }
    return json_print(list);
}

static GArray *parse_ranges(const char *text) {
    g_autoptr(Json) list = text ? json_parse(text, -1, NULL) : NULL;
    if (json_type(list) != JSON_ARRAY || json_length(list) % 2 != 0) {
        return NULL;
    }
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(RecordRange));
    for (const Json *first = json_first(list); first; first = json_next(json_next(first))) {
        RecordRange range = {json_integer(first, 0), json_integer(json_next(first), G_MAXINT64)};
        g_array_append_val(ranges, range);
    }
    return ranges;
}

static LedgerState read_row(Ledger *ledger, const char *tag, Progress *progress, GError **error) {
    sqlite3_stmt *row = ledger->find;
    if (!text_equal((const char *)sqlite3_column_text(row, 0), tag)) {
        return LEDGER_CHANGED;
    }
    if (sqlite3_column_type(row, 1) == SQLITE_NULL) {
        return LEDGER_DONE;
    }
    if (progress) {
        progress->seen = sqlite3_column_int64(row, 1);
        progress->failed = parse_ranges((const char *)sqlite3_column_text(row, 2));
        if (progress->failed == NULL) {
            fail_damaged(ledger, "a list of failed rows cannot be read", error);
            return LEDGER_ERROR;
        }
    }
    return LEDGER_BEGUN;
}

LedgerState ledger_find(Ledger *ledger, const char *key, const char *tag, Progress *progress,
                        GError **error) {
    HOLD_LOCK(&ledger->mutex);
    sqlite3_bind_text(ledger->find, 1, key, -1, SQLITE_STATIC);
    int result = sqlite3_step(ledger->find);
    LedgerState state = LEDGER_UNKNOWN;
    if (result == SQLITE_ROW) {
        state = read_row(ledger, tag, progress, error);
    } else if (result != SQLITE_DONE) {
        fail_database(ledger, error);
        state = LEDGER_ERROR;
    }
    sqlite3_reset(ledger->find);
    return state;
}

static bool change(Ledger *ledger, sqlite3_stmt *statement, GError **error) {
    bool changed =
        ledger->read_only || sqlite3_step(statement) == SQLITE_DONE || fail_database(ledger, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return changed;
}

bool ledger_record(Ledger *ledger, const char *key, const char *tag, const Progress *progress,
                   GError **error) {
    g_autofree char *failed = progress ? print_ranges(progress->failed) : NULL;
    HOLD_LOCK(&ledger->mutex);
    sqlite3_bind_text(ledger->record, 1, key, -1, SQLITE_STATIC);
    sqlite3_bind_text(ledger->record, 2, tag, -1, SQLITE_STATIC);
    if (progress) {
        sqlite3_bind_int64(ledger->record, 3, progress->seen);
        sqlite3_bind_text(ledger->record, 4, failed, -1, SQLITE_STATIC);
    }
    return change(ledger, ledger->record, error);
}

bool ledger_forget(Ledger *ledger, const char *key, GError **error) {
    HOLD_LOCK(&ledger->mutex);
    if (key == NULL) {
        return ledger->read_only || execute(ledger, "DELETE FROM progress", error);
    }
    sqlite3_bind_text(ledger->forget, 1, key, -1, SQLITE_STATIC);
    return change(ledger, ledger->forget, error);
}
