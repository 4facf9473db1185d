#include "penstock/data/json_text.h"

enum {
    UNIT_LENGTH = 6, /* \uXXXX */
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_MASK = 0xfc00,
};

/* -1 when there is no \uXXXX. */
static int read_unit(const char *at, const char *end) {
    if (end - at < UNIT_LENGTH || at[0] != '\\' || at[1] != 'u') {
        return -1;
    }
    int unit = 0;
    for (int i = 2; i < UNIT_LENGTH; i++) {
        if (!g_ascii_isxdigit(at[i])) {
            return -1;
        }
        unit = unit * 16 + g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

size_t json_unescape(const char **cursor, const char *end, char *out) {
    static const char letters[] = "\"\\/bfnrt";
    const char *at = *cursor;
    const char *letter = end - at > 1 && at[1] ? strchr(letters, at[1]) : NULL;
    if (letter) {
        *out = "\"\\/\b\f\n\r\t"[letter - letters];
        *cursor += 2;
        return 1;
    }
    int character = read_unit(at, end);
    if (character < 0 || (character & SURROGATE_MASK) == LOW_SURROGATE) {
        return 0;
    }
    if ((character & SURROGATE_MASK) == HIGH_SURROGATE) {
        at += UNIT_LENGTH;
        int low = read_unit(at, end);
        if ((low & SURROGATE_MASK) != LOW_SURROGATE) {
            return 0;
        }
        character = 0x10000 + ((character - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
    }
    *cursor = at + UNIT_LENGTH;
    if (character == 0) {
        out[0] = NUL_MARK[0];
        out[1] = NUL_MARK[1];
        return 2;
    }
    return (size_t)g_unichar_to_utf8((gunichar)character, out);
}
