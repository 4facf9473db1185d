#include "syntax.h"

#include "penstock/data/json_text.h"

#define LARGEST_INDEX G_GINT64_CONSTANT(9007199254740991)

static void clear_selector(void *data) {
    Selector *selector = data;
    g_free(selector->name);
    expression_free(selector->filter);
}

static void clear_segment(void *data) {
    g_array_unref(((Segment *)data)->selectors);
}

void json_path_free(JsonPath *path) {
    if (path) {
        g_array_unref(path->segments);
        g_free(path);
    }
}

/* The length of the name at `text`, as it may be written after a dot. */
static size_t name_length(const char *text, bool hyphens) {
    const char *at = text;
    while (g_ascii_isalpha(*at) || *at == '_' || ((guchar)*at >= 0x80 && *at != NUL_MARK[0]) ||
           (at > text && (g_ascii_isdigit(*at) || (hyphens && *at == '-')))) {
        at++;
    }
    return (size_t)(at - text);
}

void json_path_append_name(GString *path, const char *name) {
    if (*name && name[name_length(name, false)] == '\0') {
        g_string_append_printf(path, ".%s", name);
        return;
    }
    g_autoptr(GString) quoted = g_string_new(NULL);
    json_append_quoted(quoted, name, strlen(name));
    if (strpbrk(name, "'\"")) {
        g_string_append_printf(path, "[%s]", quoted->str);
    } else {
        g_string_append_printf(path, "['%.*s']", (int)quoted->len - 2, quoted->str + 1);
    }
}

/* Leaves `value` alone when there is none. */
static bool parse_index(Parser *parser, gint64 *value, bool *present) {
    const char *digits = parser->at + (*parser->at == '-');
    size_t count = strspn(digits, "0123456789");
    *present = count > 0;
    if (count == 0) {
        return true;
    }
    if (*digits == '0' && (count > 1 || digits > parser->at)) {
        return parser_fail(parser, "an index with a leading zero");
    }
    *value = g_ascii_strtoll(parser->at, NULL, 10);
    if (*value > LARGEST_INDEX || *value < -LARGEST_INDEX) {
        return parser_fail(parser, "an index that is too large");
    }
    parser->at = digits + count;
    return true;
}

static bool parse_index_or_slice(Parser *parser, Selector *selector) {
    if (!parse_index(parser, &selector->start, &selector->has_start)) {
        return false;
    }
    if (!parser_take_spaced(parser, ":")) {
        selector->kind = SELECT_INDEX;
        return selector->has_start ||
               parser_expected(parser, "a quoted name, an index, a slice, * or a ?filter");
    }
    selector->kind = SELECT_SLICE;
    selector->step = 1;
    bool has_step = false;
    return parse_index(parser, &selector->end, &selector->has_end) &&
           (!parser_take_spaced(parser, ":") || parse_index(parser, &selector->step, &has_step));
}

static bool parse_selector(Parser *parser, Selector *selector) {
    if (*parser->at == '\'' || *parser->at == '"') {
        selector->name = parse_string(parser);
        return selector->name != NULL;
    }
    if (parser_take(parser, "*")) {
        selector->kind = SELECT_ALL;
        return true;
    }
    if (parser_take_spaced(parser, "?")) {
        selector->kind = SELECT_FILTER;
        parser->filters++;
        selector->filter = parse_test(parser);
        parser->filters--;
        return selector->filter != NULL;
    }
    if (*parser->at == '(') {
        return parser_fail(parser, "script expressions, [(...)], are not supported; "
                                   "[-1] is the last element");
    }
    return parse_index_or_slice(parser, selector);
}

static Selector *add_selector(Segment *segment) {
    g_array_set_size(segment->selectors, segment->selectors->len + 1);
    return &g_array_index(segment->selectors, Selector, segment->selectors->len - 1);
}

static bool parse_brackets(Parser *parser, Segment *segment) {
    parser_skip_spaces(parser);
    do {
        if (!parse_selector(parser, add_selector(segment))) {
            return false;
        }
    } while (parser_take_spaced(parser, ","));
    return parser_require(parser, "]");
}

static bool parse_dotted(Parser *parser, Selector *selector) {
    if (parser_take(parser, "*")) {
        selector->kind = SELECT_ALL;
        return true;
    }
    size_t length = name_length(parser->at, parser->extended);
    if (length == 0) {
        return parser_expected(parser, "a name or * (write other names as ['a name'])");
    }
    selector->name = g_strndup(parser->at, length);
    parser->at += length;
    if (*parser->at == '(') {
        return parser_fail(parser,
                           "methods, such as .%s(), are not supported; the functions are "
                           "written as in length($.items)",
                           selector->name);
    }
    return true;
}

static bool parse_segment(Parser *parser, Segment *segment) {
    segment->selectors = g_array_new(FALSE, TRUE, sizeof(Selector));
    g_array_set_clear_func(segment->selectors, clear_selector);
    segment->descends = parser_take(parser, "..");
    if (parser_take(parser, "[")) {
        return parse_brackets(parser, segment);
    }
    parser->at += !segment->descends;
    return parse_dotted(parser, add_selector(segment));
}

JsonPath *parse_path(Parser *parser) {
    g_autoptr(JsonPath) path = g_new0(JsonPath, 1);
    path->relative = *parser->at++ == '@';
    path->singular = true;
    path->segments = g_array_new(FALSE, TRUE, sizeof(Segment));
    g_array_set_clear_func(path->segments, clear_segment);
    while (true) {
        const char *end = parser->at;
        parser_skip_spaces(parser);
        if (*parser->at != '.' && *parser->at != '[') {
            parser->at = end;
            return g_steal_pointer(&path);
        }
        Segment segment = {0};
        bool parsed = parse_segment(parser, &segment);
        g_array_append_val(path->segments, segment);
        if (!parsed) {
            return NULL;
        }
        SelectorKind kind = g_array_index(segment.selectors, Selector, 0).kind;
        path->singular &= !segment.descends && segment.selectors->len == 1 &&
                          (kind == SELECT_NAME || kind == SELECT_INDEX);
    }
}

JsonPath *json_path_compile(const char *text, GError **error) {
    Parser parser = {.text = text, .error = error};
    if (!parser_start(&parser, SYNTAX_MAX_LENGTH) ||
        (*text != '$' && !parser_expected(&parser, "a path that starts with $"))) {
        return NULL;
    }
    g_autoptr(JsonPath) path = parse_path(&parser);
    if (path && *parser.at) {
        parser_expected(&parser, "the end of the path (write unusual names as ['a-name'])");
        return NULL;
    }
    return g_steal_pointer(&path);
}
