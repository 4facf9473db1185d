/* One pass marks numbers and U+0000 and refuses what cJSON would let by; cJSON builds the tree. */
#include "penstock/data/json.h"

#include "json_marks.h"

#include <cJSON.h>

typedef struct {
    const char *cursor;
    const char *end;
    const char *copied; /* everything before this is in `marked` */
    GString *marked;    /* NULL until something needs a mark */
} Scan;

static const char *skip_digits(const char *text, const char *end) {
    while (text < end && g_ascii_isdigit(*text)) {
        text++;
    }
    return text;
}

size_t json_number_length(const char *text, const char *end) {
    const char *digits = text + (text < end && *text == '-');
    const char *at = skip_digits(digits, end);
    if (at == digits || (*digits == '0' && at > digits + 1)) {
        return 0;
    }
    if (at < end && *at == '.') {
        digits = at + 1;
        at = skip_digits(digits, end);
    }
    if (at > digits && at < end && (*at == 'e' || *at == 'E')) {
        digits = at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-'));
        at = skip_digits(digits, end);
    }
    return at > digits ? (size_t)(at - text) : 0;
}

/* Replaces the `length` bytes at the cursor with `mark`. */
static void replace(Scan *scan, size_t length, const char *mark) {
    if (scan->marked == NULL) {
        scan->marked = g_string_sized_new((gsize)(scan->end - scan->copied) + 64);
    }
    g_string_append_len(scan->marked, scan->copied, scan->cursor - scan->copied);
    g_string_append(scan->marked, mark);
    scan->cursor += length;
    scan->copied = scan->cursor;
}

static bool is_space(char character) {
    return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

static const char *skip_spaces(const char *text, const char *end) {
    while (text < end && is_space(*text)) {
        text++;
    }
    return text;
}

/* Each scan_ function returns what is wrong at the cursor, or NULL. */
static const char *scan_escape(Scan *scan) {
    if (scan->end - scan->cursor < 2 || scan->cursor[1] != 'u') {
        scan->cursor = MIN(scan->cursor + 2, scan->end);
        return NULL;
    }
    for (int i = 2; i < 6; i++) {
        if (scan->cursor + i >= scan->end || !g_ascii_isxdigit(scan->cursor[i])) {
            return "a bad \\u escape";
        }
    }
    if (memcmp(scan->cursor + 2, "0000", 4) == 0) {
        replace(scan, 6, NUL_MARK);
    } else {
        scan->cursor += 6;
    }
    return NULL;
}

static const char *scan_string(Scan *scan) {
    scan->cursor++;
    while (true) {
        const char *at = scan->cursor;
        while (at < scan->end && (guchar)*at >= 0x20 && *at != '"' && *at != '\\') {
            at++;
        }
        scan->cursor = at;
        if (at == scan->end) {
            return "a string that never ends";
        }
        if (*at == '"') {
            scan->cursor++;
            return NULL;
        }
        const char *problem = *at == '\\' ? scan_escape(scan) : "a control character in a string";
        if (problem) {
            return problem;
        }
    }
}

static const char *scan_number(Scan *scan) {
    size_t length = json_number_length(scan->cursor, scan->end);
    const char *after = skip_spaces(scan->cursor + length, scan->end);
    if (length == 0 || (after < scan->end && *after == ':')) {
        return length == 0 ? "a malformed number" : "a name without quotes";
    }
    replace(scan, 0, (const char[]){'"', NUMBER_MARK, '\0'});
    scan->cursor += length;
    replace(scan, 0, "\"");
    return NULL;
}

static const char *scan_text(Scan *scan) {
    int depth = 0;
    const char *problem = NULL;
    while (scan->cursor < scan->end && problem == NULL) {
        char next = *scan->cursor;
        depth += (next == '[' || next == '{') - (next == ']' || next == '}');
        if (next == '"') {
            problem = scan_string(scan);
        } else if (next == '-' || g_ascii_isdigit(next)) {
            problem = scan_number(scan);
        } else if (depth > JSON_MAX_DEPTH) {
            problem = "nesting deeper than the limit of 256 levels";
        } else if (!g_ascii_isgraph(next) && !is_space(next)) {
            problem = "an unexpected character";
        } else {
            scan->cursor++;
        }
    }
    return problem;
}

static void refuse(const char *text, const char *at, const char *problem, GError **error) {
    size_t line = 1;
    const char *line_start = text;
    for (const char *cursor = text; cursor < at; cursor++) {
        if (*cursor == '\n') {
            line++;
            line_start = cursor + 1;
        }
    }
    fail(error, ERROR_INVALID, "not valid JSON: %s at line %zu, column %ld", problem, line,
         g_utf8_strlen(line_start, at - line_start) + 1);
}

/* On failure `stop` is where the text stopped making sense. */
static Json *build_tree(const char *text, size_t length, const char **stop) {
    Json *value = cJSON_ParseWithLengthOpts(text, length, stop, false);
    *stop = *stop ? skip_spaces(*stop, text + length) : text;
    if (*stop < text + length) {
        g_clear_pointer(&value, cJSON_Delete);
    }
    return value;
}

Json *json_parse(const char *text, gssize length, GError **error) {
    const char *end = text + (length < 0 ? strlen(text) : (size_t)length);
    if (end - text >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        text += 3;
    }
    Scan scan = {.cursor = text, .end = end, .copied = text};
    const char *stop = NULL;
    if (!g_utf8_validate_len(text, (gsize)(end - text), &stop)) {
        refuse(text, stop, "a byte that is not UTF-8 text", error);
        return NULL;
    }
    const char *problem = scan_text(&scan);
    Json *value = NULL;
    if (problem == NULL && scan.marked) {
        replace(&scan, 0, "");
        value = build_tree(scan.marked->str, scan.marked->len, &stop);
    } else if (problem == NULL) {
        value = build_tree(text, (size_t)(end - text), &stop);
    }
    if (scan.marked) {
        g_string_free(scan.marked, TRUE);
    }
    if (problem) {
        refuse(text, scan.cursor, problem, error);
    } else if (value == NULL && error) {
        /* The marks shift positions, so the place is found in the text as it came. */
        cJSON_Delete(build_tree(text, (size_t)(end - text), &stop));
        refuse(text, stop, "a syntax error", error);
    }
    return value;
}

Json *json_parse_bytes(GBytes *bytes, GError **error) {
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    return json_parse(text ? text : "", (gssize)size, error);
}
