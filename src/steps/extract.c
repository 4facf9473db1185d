#include "steps.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"
#include "penstock/data/pattern.h"

/* One header, from a path or from a group of a pattern. */
typedef struct {
    char *header;
    char *source; /* as written, for errors */
    JsonPath *path;
    GRegex *pattern;
    int group;
} Extraction;

typedef struct {
    char *headers;
    char *regex;
    char *from_text;
    bool optional;
    const Template *from;
    GArray *extractions;
} State;

static const Field fields[] = {
    {.name = "headers",
     .label = "Headers",
     .type = FIELD_MAP,
     .required = true,
     .offset = offsetof(State, headers),
     .help = "Each header and where it comes from: a path such as $.s3.object.key, or a regular "
             "expression such as id=(\\d+), whose first group is taken."},
    {.name = "regex",
     .label = "Shared expression",
     .type = FIELD_REGEX,
     .advanced = true,
     .offset = offsetof(State, regex),
     .help = "One regular expression for several headers, each of which then gives the number or "
             "name of its group."},
    {.name = "from",
     .label = "Search in",
     .type = FIELD_TEMPLATE,
     .fallback = "${body}",
     .advanced = true,
     .offset = offsetof(State, from_text),
     .help = "The text that regular expressions search, such as ${s3ObjectKey}."},
    {.name = "optional",
     .label = "Allow missing values",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .offset = offsetof(State, optional),
     .help = "Leave a header unset when nothing matches, instead of failing the message."},
    {0},
};

static void clear_extraction(void *data) {
    Extraction *extraction = data;
    g_free(extraction->header);
    g_free(extraction->source);
    json_path_free(extraction->path);
    g_clear_pointer(&extraction->pattern, g_regex_unref);
}

/* `group` is "2", "$2" or a name. */
static bool choose_group(Extraction *extraction, const char *group, GError **error) {
    gint64 number = -1;
    if (!g_ascii_string_to_signed(group + (*group == '$'), 10, 0,
                                  g_regex_get_capture_count(extraction->pattern), &number, NULL)) {
        number = g_regex_get_string_number(extraction->pattern, group);
    }
    extraction->group = (int)number;
    return number >= 0 || fail(error, ERROR_USAGE, "regex has no group \"%s\"", group);
}

static bool compile_extraction(Extraction *extraction, const Step *step, const char *text,
                               GError **error) {
    const char *shared = ((State *)step_state(step))->regex;
    /* ${$.id}, out of habit, means $.id. */
    bool wrapped = g_str_has_prefix(text, "${$") && g_str_has_suffix(text, "}");
    g_autofree char *source = wrapped
                                  ? g_strndup(text + 2, strlen(text) - 3)
                                  : template_expand_variables(text, step_variables(step), error);
    if (source == NULL) {
        return false;
    }
    if (source[0] == '$' && !g_ascii_isdigit(source[1])) {
        extraction->source = g_strdup(source);
        extraction->path = json_path_compile(source, error);
        return extraction->path != NULL;
    }
    extraction->source = g_strdup(shared ? shared : source);
    extraction->pattern = pattern_compile(extraction->source, error);
    if (extraction->pattern == NULL) {
        return false;
    }
    extraction->group = g_regex_get_capture_count(extraction->pattern) > 0;
    return shared == NULL || choose_group(extraction, source, error);
}

static GArray *compile_extractions(const Step *step, GError **error) {
    const State *state = step_state(step);
    g_autoptr(GArray) extractions = g_array_new(FALSE, FALSE, sizeof(Extraction));
    g_array_set_clear_func(extractions, clear_extraction);
    g_autoptr(Json) headers = state->headers ? json_parse(state->headers, -1, NULL) : NULL;
    JSON_FOR_EACH (header, headers) {
        if (json_type(header) >= JSON_ARRAY) {
            fail(error, ERROR_USAGE, "%s: give the path or the regular expression itself, as text",
                 json_name(header));
            return NULL;
        }
    }
    g_autoptr(Pairs) sources = json_to_pairs(headers);
    PAIRS_FOR_EACH (source, sources) {
        Extraction extraction = {.header = g_strdup(source->name)};
        bool compiled = compile_extraction(&extraction, step, source->value, error);
        g_array_append_val(extractions, extraction);
        if (!compiled) {
            fail_within(error, "%s", source->name);
            return NULL;
        }
    }
    return g_steal_pointer(&extractions);
}

static void check_extract(Step *step) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) extractions = compile_extractions(step, &error);
    if (extractions == NULL) {
        step_problem(step, "headers", "%s", error->message);
    }
}

static bool open_extract(Step *step, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    state->from = step_template(step, "from");
    state->extractions = compile_extractions(step, error);
    return state->extractions != NULL;
}

/* These give NULL with no error when nothing matches. */
static Json *take_group(const Extraction *extraction, const char *text, GError **error) {
    g_autoptr(GMatchInfo) match = pattern_find(extraction->pattern, text, strlen(text), error);
    int start = -1;
    int end = -1;
    bool found = match && g_match_info_fetch_pos(match, extraction->group, &start, &end);
    return found && start >= 0 ? json_new_string_sized(text + start, (size_t)(end - start)) : NULL;
}

/* `text` is rendered when the first pattern needs it. */
static Json *take_value(const State *state, const Extraction *extraction, const Scope *scope,
                        char **text, GError **error) {
    if (extraction->path) {
        return json_path_evaluate(extraction->path, scope, error);
    }
    *text = *text ? *text : template_render(state->from, scope, error);
    return *text ? take_group(extraction, *text, error) : NULL;
}

static bool extract_headers(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    Scope scope = message_scope(message);
    g_autofree char *text = NULL;
    for (guint i = 0; i < state->extractions->len; i++) {
        const Extraction *extraction = &g_array_index(state->extractions, Extraction, i);
        GError *cause = NULL;
        Json *value = take_value(state, extraction, &scope, &text, &cause);
        if (value) {
            message_set_header(message, extraction->header, value);
        } else if (cause) {
            g_propagate_prefixed_error(error, cause, "%s: ", extraction->header);
            return false;
        } else if (!state->optional) {
            return fail(error, ERROR_INVALID,
                        "%s: nothing matches %s; turn on optional to allow that",
                        extraction->header, extraction->source);
        }
    }
    return step_emit(call, message, error);
}

static void close_extract(Step *step) {
    g_clear_pointer(&((State *)step_state(step))->extractions, g_array_unref);
}

const StepType extract_step = {
    .name = "extract",
    .summary = "Copy parts of the body into headers",
    .fields = fields,
    .state_size = sizeof(State),
    .check = check_extract,
    .open = open_extract,
    .process = extract_headers,
    .close = close_extract,
};
