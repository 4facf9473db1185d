#include "account.h"

#include "penstock/base/digest.h"

#define RECORD_START "{\"n\":"

struct Account {
    int count;
    int groups;
    int *found[2]; /* by Whereabouts, then by number */
};

Account *account_new(int count, int groups) {
    Account *account = g_new(Account, 1);
    *account = (Account){count, groups, {g_new0(int, count), g_new0(int, count)}};
    return account;
}

void account_free(Account *account) {
    if (account) {
        g_free(account->found[AT_SOURCE]);
        g_free(account->found[AT_DESTINATION]);
        g_free(account);
    }
}

char *account_record(int number) {
    return g_strdup_printf(RECORD_START "%d,\"id\":9007199254740993,\"note\":\"é & <%s>\"}", number,
                           digest_sha256_hex(&number, sizeof number).text);
}

char *account_lines(int first, int count) {
    GString *lines = g_string_new(NULL);
    for (int number = first; number < first + count; number++) {
        g_autofree char *record = account_record(number);
        g_string_append_printf(lines, "%s\n", record);
    }
    return g_string_free(lines, FALSE);
}

static void note_record(Account *account, Whereabouts where, const char *line) {
    bool numbered = g_str_has_prefix(line, RECORD_START);
    int number = numbered ? (int)g_ascii_strtoll(line + strlen(RECORD_START), NULL, 10) : -1;
    g_autofree char *original = account_record(number);
    if (number < 0 || number >= account->count || !g_str_equal(line, original)) {
        fail_msg("a record was altered: %s", line);
    }
    int earlier = number - account->groups;
    if (where == AT_DESTINATION && account->groups > 0 && earlier >= 0 &&
        account->found[where][earlier] == 0) {
        fail_msg("record %d arrived before record %d of its group", number, earlier);
    }
    account->found[where][number]++;
}

void account_note(Account *account, Whereabouts where, const char *text) {
    while (*text) {
        const char *end = strchrnul(text, '\n');
        g_autofree char *line = g_strndup(text, end - text);
        note_record(account, where, line);
        text = *end ? end + 1 : end;
    }
}

Balance account_balance(const Account *account) {
    Balance balance = {0};
    for (int number = 0; number < account->count; number++) {
        int copies = account->found[AT_DESTINATION][number];
        if (copies == 0 && account->found[AT_SOURCE][number] == 0) {
            fail_msg("record %d is lost", number);
        }
        balance.arrived += copies > 0;
        balance.duplicates += MAX(copies - 1, 0);
        balance.left += account->found[AT_SOURCE][number] > 0;
    }
    return balance;
}
