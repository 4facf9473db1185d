/* The check that nothing is lost. An account makes numbered records, is told where each was found
 * afterwards, and fails the test if one is altered, out of its group's order, or nowhere. */
#pragma once

#include "testing.h"

typedef struct Account Account;

/* Record n is in the group n % `groups`. With 0 groups, order does not matter. */
Account *account_new(int count, int groups);
void account_free(Account *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Account, account_free)

/* One line of compact JSON, whose content follows from its number. */
char *account_record(int number);
/* Those records, a line each. */
char *account_lines(int first, int count);

typedef enum {
    AT_SOURCE,
    AT_DESTINATION
} Whereabouts;

/* `text` is a record, or lines of them. Arrivals must be noted in their order. */
void account_note(Account *account, Whereabouts where, const char *text);

typedef struct {
    int arrived;    /* different records at the destination */
    int duplicates; /* further copies there */
    int left;       /* records still at the source */
} Balance;

Balance account_balance(const Account *account);
