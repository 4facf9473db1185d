#include "decimal.h"

#define EXPONENT_CEILING G_GINT64_CONSTANT(100000000000000000)

static const char *skip_digits(const char *text) {
    while (*text >= '0' && *text <= '9') {
        text++;
    }
    return text;
}

static const char *skip_blanks(const char *text) {
    while (*text == ' ' || *text == '\t') {
        text++;
    }
    return text;
}

/* Returns what follows it, or NULL when it has no digits. */
static const char *read_exponent(const char *text, gint64 *exponent) {
    const char *digits = text + (*text == '-' || *text == '+');
    const char *end = skip_digits(digits);
    gint64 size = 0;
    for (const char *at = digits; at < end; at++) {
        size = MIN(size * 10 + (*at - '0'), EXPONENT_CEILING);
    }
    *exponent = *text == '-' ? -size : size;
    return end > digits ? end : NULL;
}

bool decimal_parse(const char *text, Decimal *number) {
    text = skip_blanks(text);
    const char *first = text + (*text == '-' || *text == '+');
    const char *point = skip_digits(first);
    const char *end = *point == '.' ? skip_digits(point + 1) : point;
    gint64 exponent = 0;
    const char *rest = *end == 'e' || *end == 'E' ? read_exponent(end + 1, &exponent) : end;
    if ((point == first && end <= point + 1) || rest == NULL || *skip_blanks(rest) != '\0') {
        return false;
    }
    while (first < end && (*first == '0' || *first == '.')) {
        first++;
    }
    while (end > first && (end[-1] == '0' || end[-1] == '.')) {
        end--;
    }
    *number = (Decimal){.first = first, .end = end};
    if (first < end) {
        number->sign = *text == '-' ? -1 : 1;
        number->exponent = exponent + (point - first) + (first > point);
    }
    return true;
}

static int compare_magnitudes(const Decimal *left, const Decimal *right) {
    if (left->exponent != right->exponent) {
        return left->exponent < right->exponent ? -1 : 1;
    }
    const char *ours = left->first;
    const char *theirs = right->first;
    for (; ours < left->end && theirs < right->end; ours++, theirs++) {
        ours += *ours == '.';
        theirs += *theirs == '.';
        if (*ours != *theirs) {
            return *ours - *theirs;
        }
    }
    return (ours < left->end) - (theirs < right->end);
}

int decimal_compare(const Decimal *left, const Decimal *right) {
    return left->sign != right->sign ? left->sign - right->sign
                                     : left->sign * compare_magnitudes(left, right);
}

/* Of its significant digits, read as a whole number. */
static guint64 remainder_of(const Decimal *number, guint64 modulus) {
    guint64 remainder = 0;
    for (const char *at = number->first; at < number->end; at++) {
        if (*at != '.') {
            remainder = (remainder * 10 + (guint64)(*at - '0')) % modulus;
        }
    }
    return remainder;
}

guint decimal_hash(const Decimal *number) {
    return (guint)remainder_of(number, G_MAXINT32) * 31 + (guint)number->exponent;
}

gint64 decimal_digit_count(const Decimal *number) {
    gint64 length = number->end - number->first;
    return length - (memchr(number->first, '.', (size_t)length) != NULL);
}

/* The power of ten of its last significant digit. */
static gint64 last_place(const Decimal *number) {
    return number->exponent - decimal_digit_count(number);
}

bool decimal_is_integer(const Decimal *number) {
    return last_place(number) >= 0;
}

bool decimal_is_multiple(const Decimal *number, const Decimal *divisor) {
    gint64 zeros = last_place(number) - last_place(divisor);
    if (number->sign == 0 || zeros < 0) {
        return number->sign == 0;
    }
    guint64 modulus = remainder_of(divisor, G_MAXUINT64);
    guint64 remainder = remainder_of(number, modulus);
    /* The modulus has fewer than 64 factors of two or five, so further zeros change nothing. */
    for (gint64 i = 0; i < MIN(zeros, 64); i++) {
        remainder = remainder * 10 % modulus;
    }
    return remainder == 0;
}
