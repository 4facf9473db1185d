/* Filling a viewer. JSON and XML are coloured token by token rather than parsed, so that the start
 * of a large object looks the same as a whole one. */
#include "viewer_state.h"

enum {
    TAB_WIDTH = 4,
    DEEPEST_INDENT = 32,
    HEX_ROW = 16,
    SNIFFED_BYTES = 4096
};

static Line *open_line(Viewer *viewer) {
    if (!viewer->line_open) {
        Line line = {.start = (guint32)viewer->text->len, .background = viewer->background};
        g_array_append_val(viewer->lines, line);
        viewer->line_open = true;
    }
    viewer->rows_width = -1;
    return &g_array_index(viewer->lines, Line, viewer->lines->len - 1);
}

/* Does nothing between lines. */
static void viewer_end_line(Viewer *viewer) {
    viewer->line_open = false;
}

static void viewer_append(Viewer *viewer, Role role, const char *text, size_t size) {
    GArray *spans = viewer->spans;
    if (spans->len == 0 || g_array_index(spans, Span, spans->len - 1).role != role) {
        Span span = {(guint32)viewer->text->len, role};
        g_array_append_val(spans, span);
    }
    for (size_t i = 0; i < size; i++) {
        const Line *line = open_line(viewer);
        if (text[i] == '\n') {
            viewer_end_line(viewer);
        } else if (text[i] == '\t') {
            size_t column = viewer->text->len - line->start;
            g_string_append_len(viewer->text, "    ", (gssize)(TAB_WIDTH - column % TAB_WIDTH));
        } else if (text[i] != '\r' || i + 1 == size || text[i + 1] != '\n') {
            g_string_append_c(viewer->text, text[i]);
        }
    }
}

void viewer_add(Viewer *viewer, Role role, const char *text) {
    viewer_append(viewer, role, text, text ? strlen(text) : 0);
}

void viewer_addf(Viewer *viewer, Role role, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    viewer_add(viewer, role, text);
}

void viewer_hang(Viewer *viewer) {
    Line *line = open_line(viewer);
    line->hang = draw_width(viewer->text->str + line->start);
}

void viewer_set_background(Viewer *viewer, Role role) {
    viewer->background = role;
}

void viewer_add_heading(Viewer *viewer, const char *text) {
    viewer_end_line(viewer);
    viewer_addf(viewer, ROLE_HEADING, "%s%s\n", viewer->lines->len > 0 ? "\n" : "", text);
}

void viewer_add_labelled(Viewer *viewer, int label_width, const char *label, Role role,
                         const char *value) {
    if (value == NULL) {
        return;
    }
    viewer_end_line(viewer);
    do {
        size_t size = strcspn(value, "\n");
        viewer_addf(viewer, ROLE_MUTED, "%s%*s", label, MAX(1, label_width - draw_width(label)),
                    "");
        viewer_hang(viewer);
        viewer_append(viewer, role, value, size);
        viewer_end_line(viewer);
        value += size + (value[size] == '\n');
        label = "";
    } while (*value);
}

static void start_indented(Viewer *viewer, int depth) {
    viewer_end_line(viewer);
    for (int i = 0; i < MIN(depth, DEEPEST_INDENT); i++) {
        viewer_add(viewer, ROLE_TEXT, "  ");
    }
    open_line(viewer)->hang = 2 * MIN(depth, DEEPEST_INDENT) + 2;
}

static const char *skip_space(const char *at, const char *end) {
    while (at < end && g_ascii_isspace(*at)) {
        at++;
    }
    return at;
}

static bool is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

/* Adds the token at `at`, and returns its end. */
static const char *add_json_token(Viewer *viewer, const char *at, const char *end) {
    const char *next = at + 1;
    Role role = ROLE_MUTED;
    if (*at == '"') {
        while (next < end && *next != '"' && *next != '\n') {
            next += *next == '\\' && next + 1 < end ? 2 : 1;
        }
        next += next < end;
        const char *after = skip_space(next, end);
        role = after < end && *after == ':' ? ROLE_NAME : ROLE_STRING;
    } else if (!is_one_of(*at, "{}[],: \t\r\n")) {
        while (next < end && !is_one_of(*next, "{}[],:\" \t\r\n")) {
            next++;
        }
        role = g_ascii_isdigit(*at) || *at == '-' ? ROLE_NUMBER : ROLE_LITERAL;
    }
    viewer_append(viewer, role, at, (size_t)(next - at));
    return next;
}

void viewer_add_json_piece(Viewer *viewer, const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        text = add_json_token(viewer, text, end);
    }
}

static void add_json(Viewer *viewer, const char *at, const char *end) {
    int depth = 0;
    char previous = '\0';
    while ((at = skip_space(at, end)) < end) {
        char token = *at;
        bool opened = is_one_of(previous, "{[");
        bool closes = is_one_of(token, "}]");
        depth -= closes && depth > 0;
        if (opened != closes || (!closes && (previous == ',' || depth == 0))) {
            start_indented(viewer, depth);
        } else if (!closes && !is_one_of(token, ",:")) {
            viewer_add(viewer, ROLE_TEXT, " ");
        }
        at = add_json_token(viewer, at, end);
        depth += is_one_of(token, "{[");
        previous = token;
    }
}

static const char *past(const char *at, const char *end, const char *marker) {
    const char *found = memmem(at, (size_t)(end - at), marker, strlen(marker));
    return found ? found + strlen(marker) : end;
}

static bool starts_with(const char *at, const char *end, const char *prefix) {
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

static const char *add_xml_tag(Viewer *viewer, const char *at, const char *end) {
    if (starts_with(at, end, "<!--") || starts_with(at, end, "<![")) {
        const char *next = past(at, end, at[2] == '-' ? "-->" : "]]>");
        viewer_append(viewer, at[2] == '-' ? ROLE_MUTED : ROLE_TEXT, at, (size_t)(next - at));
        return next;
    }
    Role role = ROLE_NAME;
    for (bool closed = false; at < end && !closed;) {
        bool quoted = is_one_of(*at, "\"'");
        const char *next = quoted ? past(at + 1, end, *at == '"' ? "\"" : "'") : at + 1;
        role = g_ascii_isspace(*at) ? ROLE_LITERAL : role;
        viewer_append(viewer,
                      quoted                     ? ROLE_STRING
                      : is_one_of(*at, "<>/=?!") ? ROLE_MUTED
                                                 : role,
                      at, (size_t)(next - at));
        closed = *at == '>';
        at = next;
    }
    return at;
}

/* An element that holds only text stays on one line. */
static void add_xml(Viewer *viewer, const char *at, const char *end) {
    int depth = 0;
    bool in_leaf = false;
    while ((at = skip_space(at, end)) < end) {
        bool closes = starts_with(at, end, "</");
        bool is_text = *at != '<' || starts_with(at, end, "<![");
        depth -= closes && depth > 0;
        if (!in_leaf || !(closes || is_text)) {
            start_indented(viewer, depth);
        }
        if (*at != '<') {
            const char *next = memchr(at, '<', (size_t)(end - at));
            const char *last = next = next ? next : end;
            while (g_ascii_isspace(last[-1])) {
                last--;
            }
            viewer_append(viewer, ROLE_TEXT, at, (size_t)(last - at));
            at = next;
            continue;
        }
        const char *tag = at;
        at = add_xml_tag(viewer, at, end);
        if (!is_text) {
            in_leaf = at - tag > 2 && !is_one_of(tag[1], "/?!") && at[-2] != '/';
            depth += in_leaf;
        }
    }
}

static void add_hex(Viewer *viewer, const guchar *bytes, size_t size) {
    for (size_t offset = 0; offset < size; offset += HEX_ROW) {
        char digits[HEX_ROW / 2 * 5 + 2];
        char letters[HEX_ROW + 1] = {0};
        memset(digits, ' ', sizeof digits);
        for (size_t i = 0; i < MIN(HEX_ROW, size - offset); i++) {
            guchar byte = bytes[offset + i];
            digits[2 * i + i / 2] = "0123456789abcdef"[byte >> 4];
            digits[2 * i + i / 2 + 1] = "0123456789abcdef"[byte & 15];
            letters[i] = g_ascii_isprint(byte) ? (char)byte : '.';
        }
        viewer_addf(viewer, ROLE_MUTED, "%08zx  ", offset);
        viewer_append(viewer, ROLE_TEXT, digits, sizeof digits - 1);
        viewer_add(viewer, ROLE_STRING, letters);
        viewer_end_line(viewer);
    }
}

static ViewAs guess(const char *at, const char *end) {
    size_t size = MIN((size_t)(end - at), SNIFFED_BYTES);
    size_t controls = 0;
    for (size_t i = 0; i < size; i++) {
        controls += g_ascii_iscntrl(at[i]) && !g_ascii_isspace(at[i]);
    }
    if (memchr(at, '\0', size) || (controls * 16 > size && !g_utf8_validate_len(at, size, NULL))) {
        return VIEW_HEX;
    }
    at = skip_space(at, end);
    const char *second = at < end ? skip_space(at + 1, end) : end;
    if (second == end) {
        return VIEW_TEXT;
    }
    /* A log line such as "[2027-01-02 ...] started" is no array. */
    bool numbers = g_ascii_isdigit(*second) && end[-1] == ']';
    if (is_one_of(*at, "{[") && (is_one_of(*second, "\"{}[]") || numbers)) {
        return VIEW_JSON;
    }
    return *at == '<' ? VIEW_XML : VIEW_TEXT;
}

void viewer_add_data(Viewer *viewer, const void *data, size_t size, ViewAs as) {
    if (size == 0) {
        return;
    }
    const char *end = (const char *)data + size;
    const char *text = (const char *)data + (starts_with(data, end, "\xef\xbb\xbf") ? 3 : 0);
    viewer_end_line(viewer);
    switch (as == VIEW_AUTO ? guess(text, end) : as) {
    case VIEW_JSON:
        add_json(viewer, text, end);
        break;
    case VIEW_XML:
        add_xml(viewer, text, end);
        break;
    case VIEW_HEX:
        add_hex(viewer, data, size);
        break;
    default:
        viewer_append(viewer, ROLE_TEXT, text, (size_t)(end - text));
    }
    viewer_end_line(viewer);
}

void viewer_add_json(Viewer *viewer, const Json *value) {
    g_autofree char *text = json_print(value);
    viewer_add_data(viewer, text, strlen(text), VIEW_JSON);
}
