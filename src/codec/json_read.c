/* A JSON file is a sequence of documents, usually one or one a line. A path of plain names is
 * followed through the stream; any other needs its document whole. */
#include "json_scan.h"
#include "reading.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"

enum {
    LOOK_AHEAD = 64 * 1024
};

typedef struct {
    Reading *reading;
    Input *input;
    gint64 line;
    GPtrArray *names; /* to follow, with NULL for [*]; or NULL when there is no plain path */
    JsonPath *path;   /* of any other kind */
    bool found;
    GString *compact;
    JsonScan scan;
} Walk;

/* Accepts data.items and data[*].items as well as the $ forms. */
static char *full_path(const char *records) {
    return *records == '$' ? g_strdup(records) : g_strconcat("$.", records, NULL);
}

static GPtrArray *plain_names(const char *path) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = path + 1; *at;) {
        bool bracket = g_str_has_prefix(at, "['");
        const char *name = at + (bracket ? 2 : 1);
        size_t length = strcspn(name, bracket ? "'\\" : ".[*");
        if (g_str_has_prefix(at, "[*]")) {
            g_ptr_array_add(names, NULL);
            at += 3;
        } else if (bracket ? g_str_has_prefix(name + length, "']") : *at == '.' && length > 0) {
            g_ptr_array_add(names, g_strndup(name, length));
            at = name + length + (bracket ? 2 : 0);
        } else {
            return NULL;
        }
    }
    return g_steal_pointer(&names);
}

static JsonPath *compile_path(const char *records, GPtrArray **names, GError **error) {
    g_autofree char *text = full_path(records);
    *names = plain_names(text);
    return *names ? NULL : json_path_compile(text, error);
}

bool records_check_json_path(const char *records, GError **error) {
    g_autoptr(GPtrArray) names = NULL;
    g_autoptr(JsonPath) path = compile_path(records, &names, error);
    return names || path;
}

/* Afterwards the window is empty only at the end of the file. */
static bool skip_spaces(Walk *walk, GError **error) {
    Input *input = walk->input;
    while (true) {
        const char *at = input->at;
        for (; json_is_space(*at) && (*at != '\r' || at + 1 < input->end || input->ended); at++) {
            walk->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
        }
        input->at = at;
        if (input->ended || (at < input->end && *at != '\r')) {
            return true;
        }
        if (!input_more(input, error)) {
            return false;
        }
    }
}

/* Brings the next value into the window, or as much as shows that it is `whole` or not. */
static bool scan_value(Walk *walk, bool *whole, GError **error) {
    Input *input = walk->input;
    while (true) {
        ScanResult result = json_scan(input->at, input->end, input->ended, &walk->scan);
        if (!reading_check_size(walk->reading, walk->line, (size_t)(walk->scan.stop - input->at),
                                error)) {
            return false;
        }
        if (result != SCAN_CUT || input->ended) {
            *whole = result == SCAN_WHOLE;
            return true;
        }
        if (!input_more(input, error)) {
            return false;
        }
    }
}

static void pass_value(Walk *walk) {
    if (walk->scan.spaced) {
        walk->line += count_line_ends(walk->input->at, walk->scan.stop);
    }
    walk->input->at = walk->scan.stop;
}

static bool fail_at(Walk *walk, const char *at, GError **error) {
    Input *input = walk->input;
    gint64 line = walk->line + count_line_ends(input->at, at);
    if (at == input->end) {
        return reading_fail(walk->reading, line, error, "the JSON is cut off");
    }
    if (*at == '\0') {
        return reading_fail(walk->reading, line, error, "%s", text_problem(at, 1));
    }
    if (walk->scan.too_deep) {
        return reading_fail(walk->reading, line, error,
                            "nesting deeper than the limit of %d levels", JSON_MAX_DEPTH);
    }
    g_autofree char *shown = text_escape(at, (gssize)MIN(strcspn(at, "\r\n"), 20));
    return reading_fail(walk->reading, line, error, "not valid JSON at %s",
                        *shown ? shown : "the end of the line");
}

static bool need_value(Walk *walk, GError **error) {
    bool whole = false;
    return scan_value(walk, &whole, error) && (whole || fail_at(walk, walk->scan.stop, error));
}

static bool emit_scanned(Walk *walk, GError **error) {
    const char *text = walk->input->at;
    size_t size = (size_t)(walk->scan.stop - text);
    gint64 line = walk->line;
    pass_value(walk);
    const char *problem = walk->scan.wide ? text_problem(text, size) : NULL;
    if (problem) {
        return reading_emit_bad(walk->reading, text, size, line, problem, error);
    }
    if (!walk->scan.spaced) {
        return reading_emit(walk->reading, text, size, line, error);
    }
    json_squeeze(walk->compact, text, text + size);
    return reading_emit(walk->reading, walk->compact->str, walk->compact->len, line, error);
}

static bool expect(Walk *walk, char wanted, GError **error) {
    if (*walk->input->at != wanted) {
        return fail_at(walk, walk->input->at, error);
    }
    walk->input->at++;
    return skip_spaces(walk, error);
}

/* Passes a member's name and colon. */
static bool read_name(Walk *walk, const char *wanted, bool *matches, GError **error) {
    Input *input = walk->input;
    if (*input->at != '"') {
        return fail_at(walk, input->at, error);
    }
    if (!need_value(walk, error)) {
        return false;
    }
    g_autoptr(Json) name = json_parse(input->at, walk->scan.stop - input->at, NULL);
    *matches = wanted == NULL || text_equal(json_string(name), wanted);
    pass_value(walk);
    return skip_spaces(walk, error) && expect(walk, ':', error);
}

static bool follow(Walk *walk, guint step, GError **error);

/* Visits the children that are `wanted`: a member of that name, or all for NULL. `next` is their
 * step in the path, and past its end they are records. */
static bool visit_children(Walk *walk, const char *wanted, guint next, GError **error) {
    Input *input = walk->input;
    char closer = *input->at == '{' ? '}' : ']';
    bool are_records = wanted == NULL && (walk->names == NULL || next >= walk->names->len);
    if (!expect(walk, *input->at, error)) {
        return false;
    }
    walk->found |= are_records || (wanted == NULL && *input->at == closer);
    for (bool first = true; *input->at != closer; first = false) {
        bool matches = true;
        if ((!first && !expect(walk, ',', error)) ||
            (closer == '}' && !read_name(walk, wanted, &matches, error))) {
            return false;
        }
        bool read = are_records ? need_value(walk, error) && emit_scanned(walk, error)
                                : follow(walk, matches ? next : G_MAXUINT, error);
        if (!read || !skip_spaces(walk, error)) {
            return false;
        }
    }
    input->at++;
    return true;
}

/* Reads one value, which is at `step` of the path, or off it. */
static bool follow(Walk *walk, guint step, GError **error) {
    char opener = *walk->input->at;
    guint steps = walk->names ? walk->names->len : 0;
    if (step == steps && opener == '[') {
        return visit_children(walk, NULL, step, error);
    }
    const char *name = step < steps ? walk->names->pdata[step] : NULL;
    if (step < steps && (opener == '{' || (opener == '[' && name == NULL))) {
        return visit_children(walk, name, step + 1, error);
    }
    if (!need_value(walk, error)) {
        return false;
    }
    walk->found |= step == steps;
    /* A null in place of the list means that there are none. */
    if (step == steps && opener != 'n') {
        return emit_scanned(walk, error);
    }
    pass_value(walk);
    return true;
}

static bool emit_tree(Walk *walk, const Json *value, gint64 line, GError **error) {
    json_append_compact(g_string_truncate(walk->compact, 0), value);
    return reading_emit(walk->reading, walk->compact->str, walk->compact->len, line, error);
}

static bool select_records(Walk *walk, GError **error) {
    gint64 line = walk->line;
    if (!need_value(walk, error)) {
        return false;
    }
    g_autoptr(Json) document = json_parse(walk->input->at, walk->scan.stop - walk->input->at, NULL);
    if (document == NULL) {
        return reading_fail(
            walk->reading, line, error, "%s",
            text_problem(walk->input->at, (size_t)(walk->scan.stop - walk->input->at)));
    }
    pass_value(walk);
    g_autoptr(GPtrArray) matches = json_path_try_select(walk->path, document, error);
    if (matches == NULL) {
        return false;
    }
    walk->found = matches->len > 0;
    bool going = true;
    if (matches->len == 1 && json_type(matches->pdata[0]) == JSON_ARRAY) {
        JSON_FOR_EACH (element, matches->pdata[0]) {
            going = going && emit_tree(walk, element, line, error);
        }
        return going;
    }
    for (guint i = 0; going && i < matches->len; i++) {
        going = emit_tree(walk, matches->pdata[i], line, error);
    }
    return going;
}

static bool read_at_path(Walk *walk, GError **error) {
    gint64 line = walk->line;
    walk->found = false;
    return (walk->names ? follow(walk, 0, error) : select_records(walk, error)) &&
           (walk->found || reading_fail(walk->reading, line, error,
                                        "the document has nothing at %s; check `records`",
                                        walk->reading->options->records));
}

/* In JSON Lines a broken line is one bad record. In a document of many lines there is no telling
 * where the next record starts. */
static bool step_over_line(Walk *walk, bool after_lines, GError **error) {
    Input *input = walk->input;
    g_autoptr(GError) fatal = NULL;
    fail_at(walk, walk->scan.stop, &fatal);
    size_t length = 0;
    size_t with_end = 0;
    if (!input_line(input, RECORD_SIZE_LIMIT, &length, &with_end, error) ||
        !reading_check_size(walk->reading, walk->line, length, error) ||
        !input_want(input, with_end + 1, error)) {
        return false;
    }
    const char *text = input->at;
    if (length == 1 ? *text == '{' : !after_lines && text[with_end] != '{') {
        g_propagate_error(error, g_steal_pointer(&fatal));
        return false;
    }
    input->at += with_end;
    bool cut = walk->scan.stop >= text + length;
    return reading_emit_bad(walk->reading, text, length, walk->line++,
                            cut ? "the JSON is cut off" : strchr(fatal->message, ':') + 2, error);
}

/* Whether a value is followed by a line end or another document, and not by stray text. */
static bool stands_alone(const Walk *walk) {
    const char *after = walk->scan.stop + strspn(walk->scan.stop, " \t");
    return after == walk->input->end || *after == '\n' || *after == '\r' ||
           (*after == '{' && after[-1] != ',' && *walk->input->at == '{');
}

/* [1,2] on a line with more lines after it is a record, where [{...}] is a list of them. */
static bool starts_lines_of_arrays(Walk *walk, bool *lines, GError **error) {
    Input *input = walk->input;
    if (*input->at != '[') {
        return true;
    }
    if (!input_want(input, LOOK_AHEAD, error)) {
        return false;
    }
    JsonScan scan;
    *lines = input->at[1 + strspn(input->at + 1, " \t\r\n")] != '{' && input->at[1] != ']' &&
             json_scan(input->at, input->end, input->ended, &scan) == SCAN_WHOLE &&
             count_line_ends(input->at, scan.stop) == 0 &&
             scan.stop[strspn(scan.stop, " \t\r\n")] != '\0';
    return true;
}

static bool read_documents(Walk *walk, GError **error) {
    Input *input = walk->input;
    bool lines = false; /* the last document was a record on one line */
    bool going = skip_spaces(walk, error) && starts_lines_of_arrays(walk, &lines, error);
    while (going && input->at < input->end) {
        gint64 line = walk->line;
        bool whole = false;
        if (walk->names || walk->path) {
            going = read_at_path(walk, error);
        } else if (*input->at == '[' && !lines) {
            going = follow(walk, 0, error);
        } else if (!scan_value(walk, &whole, error)) {
            return false;
        } else if (whole && stands_alone(walk)) {
            going = emit_scanned(walk, error);
            lines = walk->line == line;
        } else {
            going = step_over_line(walk, lines, error);
            lines = true;
        }
        going = going && skip_spaces(walk, error);
    }
    return going;
}

bool json_read(Reading *reading, Input *input, GError **error) {
    const char *records = reading->options->records;
    bool has_path = !text_is_empty(records) && !g_str_equal(records, "$");
    g_autoptr(GPtrArray) names = NULL;
    g_autoptr(JsonPath) path = has_path ? compile_path(records, &names, error) : NULL;
    g_autoptr(GString) compact = g_string_new(NULL);
    Walk walk = {reading, input, .line = 1, .names = names, .path = path, .compact = compact};
    return (!has_path || names || path) && read_documents(&walk, error);
}
