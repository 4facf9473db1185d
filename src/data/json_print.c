#include "json_node.h"
#include "penstock/data/json_text.h"

enum {
    COMPACT = -1
};

/* g_string_append_len() goes through its general insertion, which costs more than a short copy. */
static inline void append_bytes(GString *out, const char *bytes, size_t length) {
    if (out->len + length >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)length);
    } else if (length > 0) {
        memcpy(out->str + out->len, bytes, length);
        out->len += length;
        out->str[out->len] = '\0';
    }
}

static void append_escape(GString *out, guchar byte) {
    static const char plain[] = "\"\\\n\r\t\b\f";
    const char *found = byte ? strchr(plain, byte) : NULL;
    if (found) {
        g_string_append_c(out, '\\');
        g_string_append_c(out, "\"\\nrtbf"[found - plain]);
    } else {
        g_string_append_printf(out, "\\u%04x", byte);
    }
}

void json_append_quoted(GString *out, const char *text, size_t length) {
    const char *end = text + length;
    const char *run = text;
    g_string_append_c(out, '"');
    for (const char *at = text; at < end; at++) {
        while (end - at > JSON_WORD && json_plain_bytes(at) == JSON_WORD) {
            at += JSON_WORD;
        }
        guchar byte = (guchar)*at;
        if (G_LIKELY(byte >= 0x20 && byte != '"' && byte != '\\' && *at != NUL_MARK[0])) {
            continue;
        }
        append_bytes(out, run, (size_t)(at - run));
        if (*at == NUL_MARK[0]) {
            byte = 0;
            at += at + 1 < end;
        }
        append_escape(out, byte);
        run = at + 1;
    }
    append_bytes(out, run, (size_t)(end - run));
    g_string_append_c(out, '"');
}

static void start_line(GString *out, int depth) {
    g_string_append_printf(out, "\n%*s", 2 * depth, "");
}

static void append_container(GString *out, const Json *container, int depth) {
    bool object = json_type(container) == JSON_OBJECT;
    bool pretty = depth != COMPACT;
    g_string_append_c(out, object ? '{' : '[');
    JSON_FOR_EACH (child, container) {
        if (pretty) {
            start_line(out, depth + 1);
        }
        if (object) {
            json_append_quoted(out, child->name, strlen(child->name));
            append_bytes(out, ": ", 1 + pretty);
        }
        json_append_pretty(out, child, pretty ? depth + 1 : COMPACT);
        if (child->next) {
            g_string_append_c(out, ',');
        } else if (pretty) {
            start_line(out, depth);
        }
    }
    g_string_append_c(out, object ? '}' : ']');
}

void json_append_pretty(GString *out, const Json *value, int depth) {
    switch (json_type(value)) {
    case JSON_ABSENT:
    case JSON_NULL:
        g_string_append(out, "null");
        break;
    case JSON_BOOLEAN:
        g_string_append(out, json_is_true(value) ? "true" : "false");
        break;
    case JSON_NUMBER:
        append_bytes(out, value->text, strlen(value->text));
        break;
    case JSON_STRING:
        json_append_quoted(out, value->text, strlen(value->text));
        break;
    case JSON_ARRAY:
    case JSON_OBJECT:
        append_container(out, value, depth);
        break;
    }
}

void json_append_compact(GString *out, const Json *value) {
    json_append_pretty(out, value, COMPACT);
}

static char *print(const Json *value, int depth) {
    GString *out = g_string_new(NULL);
    json_append_pretty(out, value, depth);
    return g_string_free(out, FALSE);
}

char *json_print(const Json *value) {
    return print(value, COMPACT);
}

char *json_print_pretty(const Json *value) {
    return print(value, 0);
}

void json_append_unmarked(GString *out, const char *text) {
    for (const char *mark = NULL; (mark = strstr(text, NUL_MARK)); text = mark + 2) {
        g_string_append_len(out, text, mark - text);
        g_string_append_c(out, '\0');
    }
    g_string_append(out, text);
}

void json_append_text(GString *out, const Json *value) {
    if (json_string(value)) {
        json_append_unmarked(out, json_string(value));
    } else {
        json_append_compact(out, value);
    }
}

char *json_to_text(const Json *value) {
    return json_string(value) ? g_strdup(json_string(value)) : json_print(value);
}
