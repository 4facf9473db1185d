/* Tokens, quoted strings and errors. */
#include "syntax.h"

#include "penstock/data/json_text.h"

#include "penstock/base/text.h"

enum {
    SHOWN_CHARACTERS = 12
};

bool parser_fail(Parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(parser->error, ERROR_USAGE, "at character %ld: %s",
                g_utf8_strlen(parser->text, parser->at - parser->text) + 1, problem);
}

bool parser_expected(Parser *parser, const char *what) {
    if (*parser->at == '\0') {
        return parser_fail(parser, "expected %s, but the text ends", what);
    }
    const char *end = parser->at;
    for (int i = 0; i < SHOWN_CHARACTERS && *end; i++) {
        end = g_utf8_next_char(end);
    }
    g_autofree char *found = text_escape(parser->at, end - parser->at);
    return parser_fail(parser, "expected %s, but found \"%s%s\"", what, found, *end ? "..." : "");
}

bool parser_start(Parser *parser, size_t length_limit) {
    parser->at = parser->text;
    if (strlen(parser->text) > length_limit) {
        g_autofree char *limit = text_size(length_limit);
        return fail(parser->error, ERROR_USAGE, "longer than the limit of %s", limit);
    }
    while (!g_utf8_validate(parser->at, -1, &parser->at)) {
        if (!parser_take(parser, NUL_MARK)) {
            return parser_fail(parser, "a byte that is not UTF-8 text");
        }
    }
    parser->at = parser->text;
    return true;
}

bool parser_descend(Parser *parser) {
    return ++parser->depth <= SYNTAX_MAX_DEPTH ||
           parser_fail(parser, "nested deeper than the limit of %d levels", SYNTAX_MAX_DEPTH);
}

void parser_skip_spaces(Parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
}

bool parser_take(Parser *parser, const char *token) {
    bool found = strncmp(parser->at, token, strlen(token)) == 0;
    parser->at += found ? strlen(token) : 0;
    return found;
}

bool parser_require(Parser *parser, const char *token) {
    parser_skip_spaces(parser);
    return parser_take(parser, token) || parser_expected(parser, token);
}

bool parser_take_spaced(Parser *parser, const char *token) {
    const char *start = parser->at;
    parser_skip_spaces(parser);
    if (!parser_take(parser, token)) {
        parser->at = start;
        return false;
    }
    parser_skip_spaces(parser);
    return true;
}

static bool take_escape(Parser *parser, char quote, GString *out) {
    char letter = parser->at[1];
    /* So that a regular expression can be written as usual: '\bid-\d+'. */
    bool kept = parser->extended && letter && !strchr("\\/fnrtu'\"", letter);
    if (kept || letter == quote || (parser->extended && (letter == '\'' || letter == '"'))) {
        g_string_append_len(out, parser->at + !kept, 1 + kept);
        parser->at += 2;
        return true;
    }
    char decoded[JSON_ESCAPE_BYTES];
    const char *end = parser->at + strnlen(parser->at, sizeof "\\ud83d\\ude00");
    size_t size = letter == '"' ? 0 : json_unescape(&parser->at, end, decoded);
    g_string_append_len(out, decoded, (gssize)size);
    return size > 0 || parser_fail(parser, "a bad escape in a string");
}

char *parse_string(Parser *parser) {
    const char *start = parser->at++;
    g_autoptr(GString) text = g_string_new(NULL);
    while (*parser->at != *start) {
        if (*parser->at == '\0') {
            parser->at = start;
            parser_fail(parser, "a string that never ends");
            return NULL;
        }
        if (!parser->extended && ((guchar)*parser->at < ' ' || *parser->at == NUL_MARK[0])) {
            parser_fail(parser, "a control character in a string");
            return NULL;
        }
        if (*parser->at != '\\') {
            g_string_append_c(text, *parser->at++);
        } else if (!take_escape(parser, *start, text)) {
            return NULL;
        }
    }
    parser->at++;
    return g_string_free(g_steal_pointer(&text), FALSE);
}
