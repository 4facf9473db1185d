#include "penstock/data/pattern.h"

#include "penstock/data/json_text.h"

GRegex *pattern_compile(const char *text, GError **error) {
    if (!g_utf8_validate(text, -1, NULL)) {
        fail(error, ERROR_USAGE, "a regular expression must be UTF-8 text; write U+0000 as \\x00");
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    GRegex *pattern = g_regex_new(text, G_REGEX_OPTIMIZE | G_REGEX_DOLLAR_ENDONLY, 0, &cause);
    if (pattern == NULL) {
        fail(error, ERROR_USAGE, "%s", cause->message);
    }
    return pattern;
}

GMatchInfo *pattern_find(const GRegex *pattern, const char *text, size_t length, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match_full(pattern, text, (gssize)length, 0, 0, &match, &cause)) {
        return g_steal_pointer(&match);
    }
    if (cause && (g_regex_get_compile_flags(pattern) & G_REGEX_OPTIMIZE)) {
        /* Machine code has a small stack, which a group repeated along a long text overflows. */
        g_autoptr(GRegex) interpreted =
            g_regex_new(g_regex_get_pattern(pattern), G_REGEX_DOLLAR_ENDONLY, 0, NULL);
        return pattern_find(interpreted, text, length, error);
    }
    if (cause) {
        fail(error, ERROR_INVALID, "%s", cause->message);
    }
    return NULL;
}

bool pattern_search(const GRegex *pattern, const char *text, GError **error) {
    g_autoptr(GString) plain = NULL;
    if (strstr(text, NUL_MARK)) {
        plain = g_string_new(NULL);
        json_append_unmarked(plain, text);
    }
    g_autoptr(GMatchInfo) match = plain ? pattern_find(pattern, plain->str, plain->len, error)
                                        : pattern_find(pattern, text, strlen(text), error);
    return match != NULL;
}

GRegex *pattern_compile_portable(const char *text, bool whole) {
    g_autoptr(GString) perl = g_string_new(whole ? "\\A(?:" : "(?:");
    bool in_class = false;
    for (const char *at = text; *at; at++) {
        if (*at == '\\' && at[1]) {
            g_string_append_len(perl, at++, 2);
        } else if (*at == '.' && !in_class) {
            g_string_append(perl, "[^\\n\\r]");
        } else {
            in_class = *at == '[' || (in_class && *at != ']');
            g_string_append_c(perl, *at);
        }
    }
    g_string_append(perl, whole ? ")\\z" : ")");
    return pattern_compile(perl->str, NULL);
}

GRegex *pattern_compile_ecma(const char *text, GError **error) {
    static const struct {
        const char *ecma;
        const char *alone;
        const char *in_class;
    } spellings[] = {
        {"\\d", "[0-9]", "0-9"},
        {"\\D", "[^0-9]", "\\D"},
        {"\\w", "[0-9A-Za-z_]", "0-9A-Z_a-z"},
        {"\\W", "[^0-9A-Za-z_]", "\\W"},
        {"\\p{Letter}", "\\p{L}", "\\p{L}"},
        {"\\p{Number}", "\\p{N}", "\\p{N}"},
        {"[^]", "[\\s\\S]", "[^]"},
    };
    g_autoptr(GString) perl = g_string_new(NULL);
    bool in_class = false;
    for (const char *at = text; *at;) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(spellings) &&
               strncmp(at, spellings[i].ecma, strlen(spellings[i].ecma)) != 0) {
            i++;
        }
        if (i < G_N_ELEMENTS(spellings)) {
            g_string_append(perl, in_class ? spellings[i].in_class : spellings[i].alone);
            at += strlen(spellings[i].ecma);
        } else if (strncmp(at, "\\u", 2) == 0 && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
            g_string_append_printf(perl, "\\x{%.4s}", at + 2);
            at += strlen("\\u0000");
        } else {
            size_t length = *at == '\\' && at[1] ? 2 : 1;
            in_class = *at == '[' || (in_class && *at != ']');
            g_string_append_len(perl, at, (gssize)length);
            at += length;
        }
    }
    return pattern_compile(perl->str, error);
}
