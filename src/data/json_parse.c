/* The text is copied once, with NULs after it so that no loop checks for the end. Strings and
 * numbers are then ended, and escapes decoded, where they stand in that copy. */
#include "json_node.h"
#include "penstock/data/json_text.h"

enum {
    BYTES_PER_NODE = 16, /* a guess, for the size of the first block */
    SPARE_NODES = 2,
    MOST_BLOCK_NODES = 4096,
};

#define TOO_DEEP "nesting deeper than the limit of 256 levels"

typedef struct {
    JsonStore *store;
    Json *spare;
    Json *spare_end;
    const char *end;
    const char *problem;
    const char *problem_at;
} Parse;

static const char *skip_digits(const char *text, const char *end) {
    while (text < end && *text >= '0' && *text <= '9') {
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

/* Makes room for `nodes`, with `extra` bytes after them. */
static JsonStore *new_block(Parse *parse, size_t nodes, size_t extra) {
    JsonStore *block = g_malloc(sizeof(JsonStore) + nodes * sizeof(Json) + extra);
    *block = (JsonStore){0};
    parse->spare = (Json *)(block + 1);
    parse->spare_end = parse->spare + nodes;
    return block;
}

static inline Json *new_node(Parse *parse) {
    JsonStore *store = parse->store;
    if (parse->spare == parse->spare_end) {
        JsonStore *block = new_block(parse, (size_t)MIN(store->nodes, MOST_BLOCK_NODES), 0);
        block->more = store->more;
        store->more = block;
    }
    store->nodes++;
    *parse->spare = (Json){.store = store};
    return parse->spare++;
}

/* Each read_ function takes the place where its token starts and returns the place after it, or
 * NULL once this has noted a problem. */
static char *refuse(Parse *parse, const char *at, const char *problem) {
    parse->problem = problem;
    parse->problem_at = at;
    return NULL;
}

static char *refuse_syntax(Parse *parse, const char *at) {
    return refuse(parse, at, at == parse->end ? "the text ends too soon" : "a syntax error");
}

static inline char *skip_spaces(char *at) {
    while (G_UNLIKELY((guchar)*at <= ' ') &&
           (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        at++;
    }
    return at;
}

static inline char *skip_plain(char *at) {
    size_t count = 0;
    while ((count = json_plain_bytes(at)) == JSON_WORD) {
        at += JSON_WORD;
    }
    return at + count;
}

/* From the first byte of a string that is not plain ASCII. Decoding only ever shortens it. */
static char *read_string_rest(Parse *parse, char *at) {
    char *out = at;
    while (*at != '"') {
        char *start = at;
        const char *stop = at;
        if (*at == '\\') {
            size_t size = json_unescape(&stop, parse->end, out);
            if (size == 0) {
                return refuse(parse, at, at[1] == 'u' ? "a bad \\u escape" : "a bad escape");
            }
            out += size;
            start = at += stop - at;
        } else if ((guchar)*at < ' ') {
            return refuse(parse, at,
                          at == parse->end ? "a string that never ends"
                                           : "a control character in a string");
        } else {
            while ((guchar)*at >= 0x80) {
                at++;
            }
            if (!g_utf8_validate_len(start, (gsize)(at - start), &stop)) {
                return refuse(parse, stop, "a byte that is not UTF-8 text");
            }
        }
        at = skip_plain(at);
        memmove(out, start, (size_t)(at - start));
        out += at - start;
    }
    *out = '\0';
    return at + 1;
}

static inline char *read_string(Parse *parse, char *at, char **text) {
    *text = at + 1;
    at = skip_plain(at + 1);
    if (*at != '"') {
        return read_string_rest(parse, at);
    }
    *at = '\0';
    return at + 1;
}

static char *read_number(Parse *parse, char *at, Json *node) {
    size_t length = json_number_length(at, parse->end);
    if (length == 0) {
        bool attempt = *at == '-' || g_ascii_isdigit(*at);
        return attempt ? refuse(parse, at, "a malformed number") : refuse_syntax(parse, at);
    }
    /* The byte after it is still to be read, so it moves back over the byte before it. */
    node->type = JSON_NUMBER;
    node->text = memmove(at - 1, at, length);
    node->text[length] = '\0';
    return at + length;
}

static char *read_word(Parse *parse, char *at, const char *word) {
    return memcmp(at, word, strlen(word)) == 0 ? at + strlen(word) : refuse_syntax(parse, at);
}

static inline char *read_name(Parse *parse, char *at, Json *member) {
    if (*at != '"') {
        return g_ascii_isalnum(*at) ? refuse(parse, at, "a name without quotes")
                                    : refuse_syntax(parse, at);
    }
    at = read_string(parse, at, &member->name);
    if (at == NULL) {
        return NULL;
    }
    at = skip_spaces(at);
    return *at == ':' ? skip_spaces(at + 1) : refuse_syntax(parse, at);
}

static char *read_container(Parse *parse, char *at, Json *container, int depth);

static inline char *read_value(Parse *parse, char *at, Json *node, int depth) {
    switch (*at) {
    case '"':
        node->type = JSON_STRING;
        return read_string(parse, at, &node->text);
    case '{':
    case '[':
        return read_container(parse, at, node, depth + 1);
    case 't':
    case 'f':
        node->type = JSON_BOOLEAN;
        node->truth = *at == 't';
        return node->truth ? read_word(parse, at, "true") : read_word(parse, at, "false");
    case 'n':
        node->type = JSON_NULL;
        return read_word(parse, at, "null");
    default:
        return read_number(parse, at, node);
    }
}

static char *read_container(Parse *parse, char *at, Json *container, int depth) {
    if (depth > JSON_MAX_DEPTH) {
        return refuse(parse, at, TOO_DEEP);
    }
    bool object = *at == '{';
    char closer = object ? '}' : ']';
    container->type = object ? JSON_OBJECT : JSON_ARRAY;
    at = skip_spaces(at + 1);
    if (*at == closer) {
        return at + 1;
    }
    while (true) {
        Json *child = new_node(parse);
        json_link_last(container, child);
        at = object ? read_name(parse, at, child) : at;
        at = at ? read_value(parse, at, child, depth) : NULL;
        if (at == NULL) {
            return NULL;
        }
        at = skip_spaces(at);
        if (*at != ',') {
            return *at == closer ? at + 1 : refuse_syntax(parse, at);
        }
        at = skip_spaces(at + 1);
    }
}

static void report(const char *text, size_t offset, const char *problem, GError **error) {
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + ((text[i] & 0xc0) != 0x80);
    }
    fail(error, ERROR_INVALID, "not valid JSON: %s at line %zu, column %zu", problem, line, column);
}

Json *json_parse(const char *text, gssize length, GError **error) {
    size_t size = length < 0 ? strlen(text) : (size_t)length;
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        text += 3;
        size -= 3;
    }
    Parse parse = {0};
    size_t nodes = MIN(size / BYTES_PER_NODE + SPARE_NODES, MOST_BLOCK_NODES);
    /* One byte goes before the copy, for a number at its very start. */
    parse.store = new_block(&parse, nodes, 1 + size + JSON_WORD);
    char *copy = memcpy((char *)parse.spare_end + 1, size ? text : "", size);
    parse.end = memset(copy + size, 0, JSON_WORD);

    Json *root = new_node(&parse);
    char *after = read_value(&parse, skip_spaces(copy), root, 0);
    if (after && skip_spaces(after) == parse.end) {
        return root;
    }
    if (after) {
        refuse(&parse, skip_spaces(after), "more text after the value");
    }
    if (error) {
        report(text, (size_t)(parse.problem_at - copy), parse.problem, error);
    }
    json_store_free(parse.store);
    return NULL;
}

bool json_was_too_deep(const GError *error) {
    return error && strstr(error->message, TOO_DEEP);
}

Json *json_parse_bytes(GBytes *bytes, GError **error) {
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    return json_parse(text ? text : "", (gssize)size, error);
}
