/* Booleans, durations, sizes and times, as people type them. */
#include "penstock/base/field.h"

#include <math.h>

typedef struct {
    const char *name;
    double factor;
} Unit;

/* Far above any real value, and far below where a gint64 overflows. */
static const double largest_quantity = 1e18;

bool field_parse_boolean(const char *text, bool *value, GError **error) {
    g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
    *value = g_strv_contains(CHOICES("true", "yes", "on", "1"), word);
    return *value || g_strv_contains(CHOICES("false", "no", "off", "0"), word) ||
           fail(error, ERROR_USAGE, "'%s' is not true or false", text);
}

/* Reads one number and its unit, moving `cursor` past them. The unit "" is the bare number. */
static bool read_quantity(const char **cursor, const Unit *units, double *value) {
    const char *start = *cursor + strspn(*cursor, " ");
    char *end = NULL;
    double number = g_ascii_strtod(start, &end);
    if (end == start || end != start + strspn(start, "0123456789.")) {
        return false;
    }
    const char *unit = end + strspn(end, " ");
    size_t length = strspn(unit, G_CSET_a_2_z G_CSET_A_2_Z);
    *cursor = unit + length + strspn(unit + length, " ");
    for (; units->name; units++) {
        if (strlen(units->name) == length && g_ascii_strncasecmp(units->name, unit, length) == 0) {
            *value = number * units->factor;
            return *value < largest_quantity;
        }
    }
    return false;
}

bool field_parse_duration(const char *text, gint64 bare_unit_ms, gint64 *milliseconds,
                          GError **error) {
    bool bare = text[strspn(text, "0123456789. ")] == '\0';
    const Unit units[] = {{"ms", 1},
                          {"s", 1e3},
                          {"sec", 1e3},
                          {"m", 60e3},
                          {"min", 60e3},
                          {"h", 3600e3},
                          {"d", 86400e3},
                          {"w", 604800e3},
                          {bare ? "" : NULL, (double)bare_unit_ms},
                          {0}};
    double total = 0;
    const char *cursor = text;
    do {
        double part = 0;
        if (!read_quantity(&cursor, units, &part) || total > largest_quantity ||
            (bare && *cursor)) {
            return fail(error, ERROR_USAGE, "'%s' is not a duration such as 500ms, 20s, 5m or 2h",
                        text);
        }
        total += part;
    } while (*cursor);
    *milliseconds = llround(total);
    return true;
}

bool field_parse_size(const char *text, gint64 *bytes, GError **error) {
    static const Unit units[] = {
        {"", 1},         {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
        {"tb", 1e12},    {"k", 0x1p10},   {"m", 0x1p20},   {"g", 0x1p30},   {"t", 0x1p40},
        {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}, {0}};
    double value = 0;
    const char *cursor = text;
    if (!read_quantity(&cursor, units, &value) || *cursor) {
        return fail(error, ERROR_USAGE, "'%s' is not a size such as 512, 64KiB or 10MB", text);
    }
    *bytes = llround(value);
    return true;
}

bool field_parse_time(const char *text, gint64 *unix_seconds, GError **error) {
    gint64 ago = 0;
    if (strpbrk(text, "smhdw") && field_parse_duration(text, 1000, &ago, NULL)) {
        *unix_seconds = g_get_real_time() / G_USEC_PER_SEC - ago / 1000;
        return true;
    }
    /* GLib wants the seconds, which people leave out. */
    g_autoptr(GString) whole = g_string_new(text);
    if (whole->len == strlen("2027-01-02")) {
        g_string_append(whole, "T00:00");
    }
    size_t minutes_end = strlen("2027-01-02T15:04");
    if (whole->len >= minutes_end && whole->str[13] == ':' && whole->str[minutes_end] != ':') {
        g_string_insert(whole, (gssize)minutes_end, ":00");
    }
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(whole->str, zone);
    if (moment == NULL) {
        return fail(error, ERROR_USAGE,
                    "'%s' is not a time such as 2027-01-02, 2027-01-02T15:04Z or 2h (ago)", text);
    }
    *unix_seconds = g_date_time_to_unix(moment);
    return true;
}
