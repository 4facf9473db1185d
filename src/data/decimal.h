/* Numbers as they are written, so that no digit is lost to a double. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* sign * 0.DIGITS * 10^exponent. It points into the text that it was read from. */
typedef struct {
    int sign;          /* -1, 0 or 1 */
    const char *first; /* the significant digits, perhaps with a point among them */
    const char *end;
    gint64 exponent;
} Decimal;

/* Takes a JSON number, and also what a spreadsheet's cell may hold: " +007.50 ", ".5". */
bool decimal_parse(const char *text, Decimal *number);
/* Negative, zero or positive, as strcmp(). */
int decimal_compare(const Decimal *left, const Decimal *right);
guint decimal_hash(const Decimal *number);
bool decimal_is_integer(const Decimal *number);

enum {
    DECIMAL_DIVISOR_DIGITS = 18
};

gint64 decimal_digit_count(const Decimal *number);
/* `divisor` is above zero, with at most DECIMAL_DIVISOR_DIGITS significant digits. */
bool decimal_is_multiple(const Decimal *number, const Decimal *divisor);
