#include "../support/testing.h"

#include "penstock/base/digest.h"
#include "penstock/base/files.h"
#include "penstock/flow/ledger.h"

#include <sqlite3.h>

static Ledger *open_for(const char *identity, GError **error) {
    return ledger_open(&(LedgerOptions){.identity = identity, .owner = "the flow"}, error);
}

static const char *path_of(const char *identity) {
    HexDigest digest = digest_sha256_hex(identity, strlen(identity));
    return keep_text(files_state_path(format_text("progress/%.32s.db", digest.text)));
}

TEST(progress_outlasts_its_run_and_is_locked_meanwhile) {
    Ledger *ledger = open_for("kept", NULL);
    g_autoptr(GArray) failed = g_array_new(FALSE, FALSE, sizeof(RecordRange));
    g_array_append_vals(failed, &(RecordRange){3, 5}, 1);
    MUST(ledger_record(ledger, "a", "1", NULL, &must));
    MUST(ledger_record(ledger, "b", "1", &(Progress){9, failed}, &must));
    GError *error = NULL;
    assert_null(open_for("kept", &error));
    assert_error(&error, ERROR_CONFLICT, "running already");

    Ledger *reader = ledger_open(&(LedgerOptions){.identity = "kept", .read_only = true}, NULL);
    assert_int_equal(ledger_find(reader, "a", "1", NULL, NULL), LEDGER_DONE);
    MUST(ledger_forget(reader, NULL, &must));
    ledger_free(reader);
    ledger_free(ledger);

    g_autoptr(Ledger) again = open_for("kept", NULL);
    Progress progress = {0};
    assert_int_equal(ledger_find(again, "a", "2", NULL, NULL), LEDGER_CHANGED);
    assert_int_equal(ledger_find(again, "b", "1", &progress, NULL), LEDGER_BEGUN);
    assert_int_equal(progress.seen, 9);
    assert_int_equal(g_array_index(progress.failed, RecordRange, 0).last, 5);
    g_array_unref(progress.failed);
}

TEST(a_newer_or_damaged_file_is_refused_and_left_alone) {
    ledger_free(open_for("newer", NULL));
    sqlite3 *database = NULL;
    sqlite3_open(path_of("newer"), &database);
    sqlite3_exec(database, "PRAGMA user_version = 2", NULL, NULL, NULL);
    sqlite3_close(database);
    GError *error = NULL;
    assert_null(open_for("newer", &error));
    assert_error(&error, ERROR_INVALID, "needs a newer Penstock");

    MUST(files_save(path_of("damaged"), "this is no database", &must));
    assert_null(ledger_open(&(LedgerOptions){.identity = "damaged", .reset = true}, &error));
    assert_error(&error, ERROR_INVALID, "is damaged");
    assert_string_equal(file_content(path_of("damaged")), "this is no database");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(progress_outlasts_its_run_and_is_locked_meanwhile),
        cmocka_unit_test(a_newer_or_damaged_file_is_refused_and_left_alone),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
