/* Remembered progress: what became of each key, kept in SQLite. Threads share a ledger. */
#pragma once

#include "penstock/flow/source.h"

typedef struct Ledger Ledger;

typedef struct {
    const char *identity; /* whose progress it is; each identity has a file of its own */
    const char *owner;    /* for errors: "the flow orders" */
    bool reset;           /* forget everything first */
    bool read_only;       /* takes no lock, and leaves the disk as it is */
} LedgerOptions;

/* Locks the ledger until it is freed: one that is in use is ERROR_CONFLICT. A newer or damaged file
 * is ERROR_INVALID, and is left alone. */
Ledger *ledger_open(const LedgerOptions *options, GError **error);
/* An empty one that ends with its run: a table whose memory does not grow. */
Ledger *ledger_open_scratch(GError **error);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

typedef enum {
    LEDGER_ERROR,
    LEDGER_UNKNOWN,
    LEDGER_CHANGED, /* the key is known, with another tag */
    LEDGER_BEGUN,
    LEDGER_DONE,
} LedgerState;

/* `tag` names the key's content, as an ETag does. With LEDGER_BEGUN, `progress` (or NULL) is filled
 * in, and its array is the caller's. */
LedgerState ledger_find(Ledger *ledger, const char *key, const char *tag, Progress *progress,
                        GError **error);
/* Replaces what is known of the key. A NULL `progress` means that it is done. */
bool ledger_record(Ledger *ledger, const char *key, const char *tag, const Progress *progress,
                   GError **error);
/* A NULL key forgets them all. */
bool ledger_forget(Ledger *ledger, const char *key, GError **error);
