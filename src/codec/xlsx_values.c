/* What a cell's stored text means. */
#include "xlsx.h"

#include <math.h>

enum {
    DAY_MS = 24 * 60 * 60 * 1000,
    LAST_SERIAL = 2958465, /* 9999-12-31 */
    PHANTOM_LEAP_DAY = 60, /* Excel counts 1900-02-29, which never was */
};

static const char ZEROS[] = "000000000000000";

char *xlsx_decimal_code(int places) {
    return places ? g_strdup_printf("0.%.*s;-0.%.*s", places, ZEROS, places, ZEROS) : g_strdup("0");
}

bool xlsx_is_escape(const char *text) {
    return text[0] == '_' && text[1] == 'x' && strspn(text + 2, "0123456789abcdefABCDEF") == 4 &&
           text[6] == '_';
}

void xlsx_append_text(GString *out, const char *text) {
    for (const char *mark = NULL; (mark = strstr(text, "_x"));) {
        bool escape = xlsx_is_escape(mark);
        gunichar character = escape ? (gunichar)g_ascii_strtoull(mark + 2, NULL, 16) : 0;
        escape = escape && g_unichar_validate(character);
        g_string_append_len(out, text, mark - text + (escape ? 0 : 2));
        if (escape) {
            g_string_append_unichar(out, character);
        }
        text = mark + (escape ? 7 : 2);
    }
    g_string_append(out, text);
}

static NumberKind built_in_kind(gint64 format) {
    if (format == 22 || format == 46) {
        return format == 22 ? SHOWN_AS_DATE_TIME : SHOWN_AS_DURATION;
    }
    if ((format >= 18 && format <= 21) || format == 32 || format == 33 || format == 45 ||
        format == 47) {
        return SHOWN_AS_TIME;
    }
    /* The later ranges are East Asian. */
    return (format >= 14 && format <= 17) || (format >= 27 && format <= 36) ||
                   (format >= 50 && format <= 58)
               ? SHOWN_AS_DATE
               : SHOWN_AS_NUMBER;
}

NumberStyle xlsx_number_style(gint64 format, const char *code) {
    if (code == NULL) {
        return (NumberStyle){.kind = built_in_kind(format)};
    }
    size_t zeros = strspn(code, "0");
    if (zeros > 1 && zeros <= EXCEL_DIGITS && code[zeros] == '\0') {
        return (NumberStyle){SHOWN_PADDED, (int)zeros};
    }
    int places = code[zeros] == '.' ? (int)MIN(strspn(code + zeros + 1, "0"), EXCEL_DIGITS) : 0;
    g_autofree char *ours = xlsx_decimal_code(places);
    if (places > 0 && g_str_equal(code, ours)) {
        return (NumberStyle){SHOWN_WITH_PLACES, places};
    }
    bool day = false;
    bool time = false;
    bool month = false; /* or minute */
    for (const char *at = code; *at && *at != ';'; at += *at != '\0') {
        char letter = g_ascii_tolower(*at);
        if (letter == '[' && at[1] != ']' && at[1 + strspn(at + 1, "hHmMsS")] == ']') {
            return (NumberStyle){.kind = SHOWN_AS_DURATION};
        }
        if (letter == '"' || letter == '[') {
            at = strchrnul(at + 1, letter == '"' ? '"' : ']');
        } else if (letter == '\\' || letter == '_' || letter == '*') {
            at++;
        } else if (letter == '#' || letter == '?' || (letter == '0' && !time)) {
            return (NumberStyle){.kind = SHOWN_AS_NUMBER};
        }
        day |= letter == 'd' || letter == 'y';
        time |= letter == 'h' || letter == 's';
        month |= letter == 'm';
    }
    return (NumberStyle){.kind = day && time    ? SHOWN_AS_DATE_TIME
                                 : time         ? SHOWN_AS_TIME
                                 : day || month ? SHOWN_AS_DATE
                                                : SHOWN_AS_NUMBER};
}

static void append_clock(GString *out, gint64 milliseconds) {
    long seconds = (long)(milliseconds / 1000);
    g_string_append_printf(out, "%02ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60,
                           seconds % 60);
    if (milliseconds % 1000) {
        g_string_append_printf(out, ".%03d", (int)(milliseconds % 1000));
    }
}

static void append_day(GString *out, gint64 serial, bool from_1904) {
    if (!from_1904 && serial == PHANTOM_LEAP_DAY) {
        g_string_append(out, "1900-02-29");
        return;
    }
    GDate date = {0};
    g_date_set_dmy(&date, 1, G_DATE_JANUARY, from_1904 ? 1904 : 1900);
    g_date_add_days(&date, (guint)(from_1904 ? serial : serial - 1 - (serial > PHANTOM_LEAP_DAY)));
    g_string_append_printf(out, "%04d-%02d-%02d", g_date_get_year(&date), g_date_get_month(&date),
                           g_date_get_day(&date));
}

static void append_moment(GString *out, double value, NumberKind kind, bool from_1904) {
    gint64 milliseconds = llround(value * DAY_MS);
    gint64 serial = milliseconds / DAY_MS;
    if (kind == SHOWN_AS_DURATION || (serial == 0 && (kind == SHOWN_AS_TIME || !from_1904))) {
        append_clock(out, milliseconds);
        return;
    }
    append_day(out, serial, from_1904);
    if (kind != SHOWN_AS_DATE || milliseconds % DAY_MS) {
        append_clock(g_string_append_c(out, 'T'), milliseconds % DAY_MS);
    }
}

/* Excel stores 19.9 as 19.899999999999999; the shortest text for the same value is what was typed.
 */
static void append_shortest(GString *out, double value, int places) {
    char fixed[16];
    g_snprintf(fixed, sizeof fixed, "%%.%df", places);
    const char *const formats[] = {fixed, "%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = places > 0 ? 0 : 1; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], value), NULL) == value) {
            break;
        }
    }
    g_string_append(out, text);
}

CellKind xlsx_append_number(GString *out, const char *stored, NumberStyle style, bool from_1904) {
    const char *digits = stored + (*stored == '-');
    size_t length = strspn(digits, "0123456789");
    bool integer = length > 0 && digits[length] == '\0' && (*digits != '0' || length == 1);
    if (integer && style.kind == SHOWN_AS_NUMBER) {
        g_string_append(out, stored);
        return CELL_LITERAL;
    }
    char *end = NULL;
    double value = g_ascii_strtod(stored, &end);
    if (end == stored || *end != '\0' || !isfinite(value)) {
        g_string_append(out, stored);
        return CELL_TEXT;
    }
    if (style.kind == SHOWN_PADDED && integer && digits == stored) {
        g_string_append_printf(out, "%.*s%s", MAX(style.digits - (int)length, 0), ZEROS, stored);
        return CELL_PLAIN;
    }
    if (style.kind >= SHOWN_AS_DATE && style.kind <= SHOWN_AS_DURATION && value >= 0 &&
        value < LAST_SERIAL + 1) {
        append_moment(out, value, style.kind, from_1904);
        return CELL_PLAIN;
    }
    append_shortest(out, value, style.kind == SHOWN_WITH_PLACES ? style.digits : 0);
    return CELL_LITERAL;
}
