#include "json_scan.h"

#include "penstock/data/json_text.h"

/* Each skip_ function returns the position after its token, or else NULL with `stop` set. */

static const char *refuse(JsonScan *scan, const char *at) {
    scan->stop = at;
    return NULL;
}

static inline const char *skip_spaces(JsonScan *scan, const char *at) {
    for (; G_UNLIKELY((guchar)*at <= ' ') && json_is_space(*at); at++) {
        scan->spaced = true;
    }
    return at;
}

static const char *skip_word(JsonScan *scan, const char *at, const char *word) {
    for (; *word; at++, word++) {
        if (*at != *word) {
            return refuse(scan, at);
        }
    }
    return at;
}

/* A token that is bad so far may be whole once more text has come. */
static const char *refuse_unless_cut(JsonScan *scan, const char *at, const char *alphabet) {
    return refuse(scan, at + strspn(at, alphabet) == scan->end ? scan->end : at);
}

static const char *skip_escape(JsonScan *scan, const char *at) {
    char character[JSON_ESCAPE_BYTES];
    const char *after = at;
    return json_unescape(&after, scan->end, character)
               ? after
               : refuse_unless_cut(scan, at, "\\u0123456789abcdefABCDEF");
}

static inline const char *skip_string(JsonScan *scan, const char *at) {
    guint bits = 0;
    for (at++; at;) {
        guchar byte = 0;
        while ((byte = (guchar)*at) > '"' ? byte != '\\' : byte == ' ' || byte == '!') {
            bits |= byte;
            at++;
        }
        if (byte == '"') {
            scan->wide |= bits >= 0x80;
            return at + 1;
        }
        if (byte != '\\') {
            return refuse(scan, at);
        }
        at = skip_escape(scan, at);
    }
    return NULL;
}

static const char *skip_number(JsonScan *scan, const char *at) {
    size_t length = json_number_length(at, scan->end);
    return length ? at + length : refuse_unless_cut(scan, at, "0123456789+-.eE");
}

static const char *skip_value(JsonScan *scan, const char *at, int depth);

static inline const char *skip_name(JsonScan *scan, const char *at) {
    at = *at == '"' ? skip_string(scan, at) : refuse(scan, at);
    at = at ? skip_word(scan, skip_spaces(scan, at), ":") : NULL;
    return at ? skip_spaces(scan, at) : NULL;
}

static const char *skip_container(JsonScan *scan, const char *at, int depth) {
    if (depth > JSON_MAX_DEPTH) {
        scan->too_deep = true;
        return refuse(scan, at);
    }
    char closer = *at == '{' ? '}' : ']';
    at = skip_spaces(scan, at + 1);
    if (*at == closer) {
        return at + 1;
    }
    while ((closer == ']' || (at = skip_name(scan, at))) && (at = skip_value(scan, at, depth))) {
        at = skip_spaces(scan, at);
        if (*at != ',') {
            return *at == closer ? at + 1 : refuse(scan, at);
        }
        at = skip_spaces(scan, at + 1);
    }
    return NULL;
}

static const char *skip_value(JsonScan *scan, const char *at, int depth) {
    switch (*at) {
    case '"':
        return skip_string(scan, at);
    case '{':
    case '[':
        return skip_container(scan, at, depth + 1);
    case 't':
        return skip_word(scan, at, "true");
    case 'f':
        return skip_word(scan, at, "false");
    case 'n':
        return skip_word(scan, at, "null");
    default:
        return skip_number(scan, at);
    }
}

ScanResult json_scan(const char *text, const char *end, bool ended, JsonScan *scan) {
    *scan = (JsonScan){.end = end};
    const char *after = skip_value(scan, text, 0);
    if (after == NULL) {
        return scan->stop == end ? SCAN_CUT : SCAN_BAD;
    }
    scan->stop = after;
    return after == end && !ended && g_ascii_isalnum(end[-1]) ? SCAN_CUT : SCAN_WHOLE;
}

void json_squeeze(GString *out, const char *text, const char *end) {
    char *to = g_string_set_size(out, (gsize)(end - text))->str;
    JsonScan unused = {.end = end};
    for (const char *at = text; at < end;) {
        if (*at == '"') {
            const char *after = skip_string(&unused, at);
            to = mempcpy(to, at, (size_t)(after - at));
            at = after;
        } else if (!json_is_space(*at++)) {
            *to++ = at[-1];
        }
    }
    g_string_truncate(out, (gsize)(to - out->str));
}
