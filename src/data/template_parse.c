#include "template_parts.h"

#include "penstock/base/text.h"

#define DEFAULT_TIME_FORMAT "%Y-%m-%dT%H:%M:%SZ"

static void clear_part(void *data) {
    Part *part = data;
    g_free(part->text);
    json_path_free(part->path);
    template_free(part->fallback);
}

static Template *template_new(void) {
    Template *template = g_new0(Template, 1);
    template->parts = g_array_new(FALSE, TRUE, sizeof(Part));
    g_array_set_clear_func(template->parts, clear_part);
    return template;
}

void template_free(Template *template) {
    if (template) {
        g_array_unref(template->parts);
        g_free(template->constant);
        g_free(template);
    }
}

static Part *add_part(Template *template) {
    g_array_set_size(template->parts, template->parts->len + 1);
    return template_part(template, template->parts->len - 1);
}

static bool at_quote(const Parser *parser) {
    return *parser->at == '\'' || *parser->at == '"';
}

static bool parse_time_format(Parser *parser, Part *part) {
    part->text = at_quote(parser) ? parse_string(parser) : g_strdup(DEFAULT_TIME_FORMAT);
    if (part->text == NULL) {
        return false;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *sample =
        g_utf8_validate(part->text, -1, NULL) ? g_date_time_format(now, part->text) : NULL;
    return sample ||
           parser_fail(parser, "'%s' is not a time format such as '%%Y/%%m/%%d'", part->text);
}

static bool parse_function(Parser *parser, const char *name, Part *part) {
    parser_skip_spaces(parser);
    if (text_equal(name, "uuid")) {
        part->kind = PART_UUID;
    } else if (text_equal(name, "now")) {
        part->kind = PART_NOW;
    } else {
        return parser_fail(parser, "the function %s() is not supported; there are uuid() and now()",
                           name);
    }
    return (part->kind == PART_UUID || parse_time_format(parser, part)) &&
           parser_require(parser, ")");
}

static bool parse_name(Parser *parser, Part *part) {
    const char *start = parser->at;
    while (!strchr("{}($", *parser->at) && strncmp(parser->at, ":-", 2) != 0) {
        parser->at++;
    }
    g_autofree char *name = g_strchomp(g_strndup(start, (gsize)(parser->at - start)));
    if (*name == '\0') {
        return parser_expected(parser, "a header, a variable, body or a $.path");
    }
    if (parser_take(parser, "(")) {
        return parse_function(parser, name, part);
    }
    const char *variable = pairs_get(parser->variables, name);
    part->kind = variable ? PART_CONSTANT : text_equal(name, "body") ? PART_BODY : PART_HEADER;
    part->text = g_strdup(variable ? variable : name);
    return true;
}

static bool parse_subject(Parser *parser, Part *part) {
    const char *start = parser->at;
    if (at_quote(parser)) {
        part->kind = PART_CONSTANT;
        part->text = parse_string(parser);
        return part->text != NULL;
    }
    if (*parser->at != '$') {
        return parse_name(parser, part);
    }
    part->kind = PART_PATH;
    part->path = parse_path(parser);
    part->text = g_strndup(start, (gsize)(parser->at - start));
    return part->path != NULL;
}

static Template *parse_parts(Parser *parser, bool in_fallback);

static bool parse_substitution(Parser *parser, Part *part) {
    parser->at += strlen("${");
    parser_skip_spaces(parser);
    if (!parser_descend(parser) || !parse_subject(parser, part)) {
        return false;
    }
    parser_skip_spaces(parser);
    if (parser_take(parser, ":-")) {
        part->fallback = parse_parts(parser, true);
        if (part->fallback == NULL) {
            return false;
        }
    }
    parser->depth--;
    return parser_require(parser, "}");
}

/* A fallback ends at the first } that closes no { of its own. */
static Template *parse_parts(Parser *parser, bool in_fallback) {
    g_autoptr(Template) template = template_new();
    int braces = 0;
    while (true) {
        const char *start = parser->at;
        while (*parser->at && strncmp(parser->at, "${", 2) != 0 &&
               !(in_fallback && *parser->at == '}' && braces == 0)) {
            braces += (*parser->at == '{') - (*parser->at == '}');
            parser->at++;
        }
        if (parser->at > start) {
            add_part(template)->text = g_strndup(start, (gsize)(parser->at - start));
        }
        if (*parser->at != '$') {
            return g_steal_pointer(&template);
        }
        if (!parse_substitution(parser, add_part(template))) {
            return NULL;
        }
    }
}

/* Whether it is a JSON object or array with values left open, as {"name": "${$.name}"}. */
static bool spells_json(const Template *template) {
    g_autoptr(GString) sample = g_string_new(NULL);
    for (guint i = 0; i < template->parts->len; i++) {
        const Part *part = template_part(template, i);
        g_string_append(sample, part->kind == PART_TEXT ? part->text : "1");
    }
    g_autoptr(Json) parsed = strchr(sample->str, '"') ? json_parse(sample->str, -1, NULL) : NULL;
    return json_first(parsed) != NULL;
}

static void place_in_json(Template *template) {
    bool in_string = false;
    for (guint i = 0; i < template->parts->len; i++) {
        Part *part = template_part(template, i);
        if (part->kind != PART_TEXT) {
            part->place = in_string ? PLACE_JSON_STRING : PLACE_JSON_VALUE;
            continue;
        }
        for (const char *at = part->text; *at; at += *at == '\\' && at[1] ? 2 : 1) {
            in_string ^= *at == '"';
        }
    }
}

/* Whether it starts with a tag and closes one, as <name>${$.name}</name>. */
static bool spells_xml(const Template *template) {
    bool closes = false;
    for (guint i = 0; i < template->parts->len; i++) {
        const Part *part = template_part(template, i);
        bool is_text = part->kind == PART_TEXT;
        if (i == 0 && (!is_text || part->text[strspn(part->text, " \t\r\n")] != '<')) {
            return false;
        }
        closes |= is_text && (strstr(part->text, "</") || strstr(part->text, "/>"));
    }
    return closes;
}

/* The body is left as it is, so that a document can be wrapped in another. So is CDATA. */
static void place_in_xml(Template *template) {
    bool in_cdata = false;
    for (guint i = 0; i < template->parts->len; i++) {
        Part *part = template_part(template, i);
        if (part->kind == PART_TEXT) {
            const char *opened = g_strrstr(part->text, "<![CDATA[");
            in_cdata = (opened || in_cdata) && !strstr(opened ? opened : part->text, "]]>");
        } else if (part->kind != PART_BODY && !in_cdata) {
            part->place = PLACE_XML;
        }
    }
}

/* The first part that needs a message or a clock. Where there will be no message, a header is
 * known to be missing. */
static const Part *first_open_part(const Template *template, bool without_message) {
    for (guint i = 0; i < template->parts->len; i++) {
        const Part *part = template_part(template, i);
        if (without_message && part->kind == PART_HEADER && part->fallback) {
            part = first_open_part(part->fallback, true);
        }
        if (part && part->kind != PART_TEXT && part->kind != PART_CONSTANT) {
            return part;
        }
    }
    return NULL;
}

static Template *finish(Template *template) {
    if (template && spells_json(template)) {
        place_in_json(template);
    } else if (template && spells_xml(template)) {
        place_in_xml(template);
    }
    if (template && first_open_part(template, false) == NULL) {
        template->constant = template_render(template, NULL, NULL);
    }
    return template;
}

Template *parse_template(Parser *parser) {
    return finish(parse_parts(parser, false));
}

Template *parse_placeholder(Parser *parser) {
    g_autoptr(Template) template = template_new();
    return parse_substitution(parser, add_part(template)) ? finish(g_steal_pointer(&template))
                                                          : NULL;
}

Template *template_compile(const char *text, const Pairs *variables, GError **error) {
    Parser parser = {.text = text, .variables = variables, .error = error, .extended = true};
    return parser_start(&parser, TEMPLATE_MAX_LENGTH) ? parse_template(&parser) : NULL;
}

const char *template_constant(const Template *template) {
    return template->constant;
}

char *template_quote(const char *text) {
    GString *quoted = g_string_new(text);
    g_string_replace(quoted, "${", "${'${'}", 0);
    return g_string_free(quoted, FALSE);
}

char *template_expand_variables(const char *text, const Pairs *variables, GError **error) {
    g_autoptr(Template) template = template_compile(text, variables, error);
    const Part *open = template ? first_open_part(template, true) : NULL;
    if (open && open->kind == PART_HEADER) {
        fail(error, ERROR_USAGE,
             "there is no variable \"%s\": add it to the flow's variables, or "
             "give --set %s=VALUE; a literal ${ is written ${'${'}",
             open->text, open->text);
    } else if (open) {
        fail(error, ERROR_USAGE,
             "only variables can stand here, since it is fixed for the whole run");
    }
    return template && !open ? template_render(template, NULL, error) : NULL;
}
