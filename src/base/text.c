#include "penstock/base/text.h"

#include <string.h>

/* Direction overrides and line separators would let outside text rearrange ours. */
static bool rearranges_text(gunichar character) {
    return (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void append_escaped_byte(GString *out, guchar byte) {
    static const char controls[] = "\n\r\t";
    const char *control = byte ? strchr(controls, byte) : NULL;
    if (control) {
        g_string_append_printf(out, "\\%c", "nrt"[control - controls]);
    } else {
        g_string_append_printf(out, "\\x%02x", byte);
    }
}

static char *escape(const char *bytes, gssize length, bool keep_lines) {
    const char *end = bytes + (length < 0 ? strlen(bytes) : (size_t)length);
    GString *out = g_string_sized_new((gsize)(end - bytes));
    while (bytes < end) {
        guchar byte = (guchar)*bytes;
        if (g_ascii_isprint(byte) || (keep_lines && (byte == '\n' || byte == '\t'))) {
            g_string_append_c(out, *bytes++);
            continue;
        }
        gunichar character = g_utf8_get_char_validated(bytes, end - bytes);
        if (byte < 0x80 || !g_unichar_validate(character)) {
            append_escaped_byte(out, byte);
            bytes++;
            continue;
        }
        if (g_unichar_iscntrl(character) || rearranges_text(character)) {
            g_string_append_printf(out, "\\u%04x", character);
        } else {
            g_string_append_unichar(out, character);
        }
        bytes = g_utf8_next_char(bytes);
    }
    return g_string_free(out, FALSE);
}

char *text_escape(const char *bytes, gssize length) {
    return escape(bytes, length, false);
}

char *text_escape_lines(const char *bytes, gssize length) {
    return escape(bytes, length, true);
}

/* Not g_format_size_full(), whose words and no-break space vary with GLib's version and locale. */
char *text_size(guint64 bytes) {
    if (bytes < 1024) {
        return g_strdup_printf("%u B", (unsigned)bytes);
    }
    double value = (double)bytes / 1024;
    const char *unit = "KMGTPE";
    for (; value >= 1023.95; unit++) {
        value /= 1024;
    }
    return g_strdup_printf("%.1f %ciB", value, *unit);
}

char *text_count(gint64 count) {
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%" G_GINT64_FORMAT, count);
    for (gssize at = (gssize)out->len - 3; at > (count < 0); at -= 3) {
        g_string_insert_c(out, at, ',');
    }
    return g_string_free(out, FALSE);
}

char *text_plural(gint64 count, const char *noun) {
    g_autofree char *number = text_count(count);
    return g_strdup_printf("%s %s%s", number, noun, count == 1 ? "" : "s");
}

char *text_duration(gint64 milliseconds) {
    static const struct {
        gint64 seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};

    if (milliseconds > 0 && milliseconds < 1000) {
        return g_strdup_printf("%dms", (int)milliseconds);
    }
    gint64 seconds = milliseconds / 1000;
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(units); i++) {
        gint64 whole = seconds / units[i].seconds;
        int rest = (int)(seconds % units[i].seconds / units[i + 1].seconds);
        if (whole > 0) {
            return g_strdup_printf(rest ? "%" G_GINT64_FORMAT "%c %d%c" : "%" G_GINT64_FORMAT "%c",
                                   whole, units[i].letter, rest, units[i + 1].letter);
        }
    }
    gint64 tenths = milliseconds / 100;
    return g_strdup_printf("%g%s", (double)tenths / 10, "s");
}

/* Not GDateTime, which reads the time zone afresh each time: a listing formats millions. */
static char *format_time(gint64 unix_seconds, struct tm *(*split)(const time_t *, struct tm *),
                         const char *format) {
    time_t moment = (time_t)unix_seconds;
    struct tm parts;
    char text[64] = "?";
    if (split(&moment, &parts)) {
        strftime(text, sizeof text, format, &parts);
    }
    return g_strdup(text);
}

char *text_time(gint64 unix_seconds) {
    return format_time(unix_seconds, localtime_r, "%Y-%m-%d %H:%M:%S");
}

char *text_iso_time(gint64 unix_seconds) {
    return format_time(unix_seconds, gmtime_r, "%Y-%m-%dT%H:%M:%SZ");
}

enum {
    LONGEST_WORD = 63
};

/* Edits from one word to the other, ignoring case; two swapped letters count as one edit. */
static int edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, LONGEST_WORD);
    int columns = (int)strnlen(b, LONGEST_WORD);
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *word, const char *const *candidates) {
    const char *nearest = NULL;
    int close_enough = MAX(2, (int)strlen(word) / 3);
    int least = close_enough + 1;
    for (; *candidates; candidates++) {
        int distance = edit_distance(word, *candidates);
        bool overlaps =
            strlen(word) > 2 && (strstr(*candidates, word) || strstr(word, *candidates));
        if (overlaps) {
            distance = MIN(distance, close_enough);
        }
        if (distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}

void secret_text_free(SecretText *secret) {
    if (secret) {
        explicit_bzero(secret, strlen(secret));
        g_free(secret);
    }
}
