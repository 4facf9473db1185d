/* What a sample tells someone who is typing an expression. */
#include "penstock/steps/sample.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"
#include "penstock/data/pattern.h"

enum {
    LONGEST_RESULT = 300
};

static char *shorten(const char *text, size_t length) {
    return length == 0 ? g_strdup("(empty)")
                       : text_escape(text, (gssize)MIN(length, LONGEST_RESULT));
}

static char *describe_value(const Json *value) {
    g_autofree char *text = json_print(value);
    return shorten(text, strlen(text));
}

static void field_free(void *data) {
    DataField *field = data;
    g_free(field->path);
    g_free(field->type);
    g_free(field->description);
    g_free(field);
}

static gboolean has_path(const void *field, const void *path) {
    return g_str_equal(((const DataField *)field)->path, path);
}

static void add_value(GPtrArray *fields, const char *path, const Json *value) {
    guint index = 0;
    if (!g_ptr_array_find_with_equal_func(fields, path, has_path, &index)) {
        const char *name = json_type_name(json_type(value));
        const char *noun = strrchr(name, ' ');
        DataField field = {g_strdup(path), g_strdup(noun ? noun + 1 : name), NULL};
        index = fields->len;
        g_ptr_array_add(fields, g_memdup2(&field, sizeof field));
    }
    DataField *field = fields->pdata[index];
    if (text_is_empty(field->description)) {
        g_free(field->description);
        field->description = describe_value(value);
    }
}

/* An array's first element stands for the rest. */
static void add_paths(GPtrArray *fields, GString *path, const Json *value) {
    size_t length = path->len;
    JSON_FOR_EACH (child, value) {
        if (fields->len >= DATA_TYPE_MAX_FIELDS) {
            return;
        }
        if (json_type(value) == JSON_ARRAY) {
            g_string_append(path, "[0]");
        } else {
            json_path_append_name(path, json_name(child));
        }
        add_value(fields, path->str, child);
        add_paths(fields, path, child);
        g_string_truncate(path, length);
        if (json_type(value) == JSON_ARRAY) {
            return;
        }
    }
}

GPtrArray *sample_fields(Message *sample, const DataType *type) {
    GPtrArray *fields = g_ptr_array_new_with_free_func(field_free);
    g_autoptr(GPtrArray) declared = type ? data_type_fields(type) : NULL;
    for (guint i = 0; declared && i < declared->len; i++) {
        const DataField *field = declared->pdata[i];
        DataField copy = {g_strdup(field->path), g_strdup(field->type),
                          g_strdup(field->description)};
        g_ptr_array_add(fields, g_memdup2(&copy, sizeof copy));
    }
    if (sample) {
        g_autoptr(GString) path = g_string_new("$");
        add_paths(fields, path, body_record(message_body(sample), NULL, NULL));
        g_autoptr(Json) headers = message_headers(sample);
        JSON_FOR_EACH (header, headers) {
            add_value(fields, json_name(header), header);
        }
    }
    return fields;
}

/* Each of these fails only on bad syntax. `outcome` is why the sample gives no result. */
typedef struct {
    const char *text;
    const Pairs *variables;
    const Scope *scope; /* NULL with no sample */
    char *result;
    GError *outcome;
} Trial;

static bool try_template(Trial *trial, GError **error) {
    g_autoptr(Template) template = template_compile(trial->text, trial->variables, error);
    if (template && trial->scope && strstr(trial->text, "${")) {
        g_autoptr(GBytes) bytes = template_render_bytes(template, trial->scope, &trial->outcome);
        trial->result =
            bytes ? shorten(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
    }
    return template != NULL;
}

static bool try_condition(Trial *trial, GError **error) {
    g_autoptr(Condition) condition = condition_compile(trial->text, trial->variables, error);
    bool matches = false;
    if (condition && trial->scope &&
        condition_test(condition, trial->scope, &matches, &trial->outcome)) {
        trial->result =
            g_strdup(matches ? "true: the sample matches" : "false: the sample does not match");
    }
    return condition != NULL;
}

static bool try_path(Trial *trial, GError **error) {
    g_autoptr(JsonPath) path = json_path_compile(trial->text, error);
    if (path && trial->scope) {
        g_autoptr(Json) value = json_path_evaluate(path, trial->scope, &trial->outcome);
        trial->result = value ? describe_value(value) : g_strdup("nothing in the sample matches");
    }
    return path != NULL;
}

static bool try_regex(Trial *trial, GError **error) {
    g_autoptr(GRegex) regex = pattern_compile(trial->text, error);
    GBytes *body =
        regex && trial->scope ? trial->scope->bytes(trial->scope->message, &trial->outcome) : NULL;
    gsize size = 0;
    const char *text = body ? g_bytes_get_data(body, &size) : NULL;
    if (text && g_utf8_validate_len(text, size, NULL)) {
        g_autoptr(GMatchInfo) match = pattern_find(regex, text, size, &trial->outcome);
        g_autofree char *found =
            match ? g_match_info_fetch(match, g_match_info_get_match_count(match) > 1) : NULL;
        trial->result = found ? shorten(found, strlen(found)) : g_strdup("no match in the body");
    }
    return regex != NULL;
}

static bool is_template(const Field *field) {
    return field->type == FIELD_TEMPLATE || field->per_message;
}

bool sample_try(const Field *field, const char *text, const Pairs *variables, Message *sample,
                char **result, GError **error) {
    Scope scope = sample ? message_scope(sample) : (Scope){0};
    Trial trial = {text, variables, sample && result ? &scope : NULL, NULL, NULL};
    bool valid = is_template(field)               ? try_template(&trial, error)
                 : field->type == FIELD_CONDITION ? try_condition(&trial, error)
                 : field->type == FIELD_JSON_PATH ? try_path(&trial, error)
                 : field->type == FIELD_REGEX     ? try_regex(&trial, error)
                                                  : true;
    g_autoptr(GError) outcome = trial.outcome;
    g_autofree char *given = trial.result;
    if (result) {
        *result = outcome ? g_strconcat("fails on the sample: ", outcome->message, NULL)
                          : g_steal_pointer(&given);
    }
    return valid;
}

static const char *open_reference(const char *before) {
    const char *opening = g_strrstr(before, "${");
    return opening && !strchr(opening, '}') ? opening + 2 : NULL;
}

/* NULL inside a quoted text, and where no word has begun. */
static const char *last_word(const char *before) {
    const char *word = before;
    char quote = '\0';
    for (const char *at = before; *at; at++) {
        if (quote) {
            quote = *at == quote ? '\0' : quote;
        } else if (*at == '\'' || *at == '"') {
            quote = *at;
        } else if (strchr(" (!=<>&|~", *at)) {
            word = at + 1;
        }
    }
    return (quote && *word != '$') || !(*word == '$' || g_ascii_isalpha(*word)) ? NULL : word;
}

GStrv sample_complete(const Field *field, const char *before, const GPtrArray *fields,
                      const Pairs *variables, size_t *start) {
    const char *reference = open_reference(before);
    bool is_bare = field->type == FIELD_CONDITION || field->type == FIELD_JSON_PATH;
    const char *word = reference ? reference : is_bare ? last_word(before) : NULL;
    if (word == NULL) {
        return NULL;
    }
    *start = (size_t)(word - before);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (guint i = 0; i < fields->len && (reference ? is_template(field) : is_bare); i++) {
        const char *path = ((const DataField *)fields->pdata[i])->path;
        g_autofree char *candidate = g_strconcat(path, reference ? "}" : "", NULL);
        if (*path == '$' || field->type != FIELD_JSON_PATH) {
            g_strv_builder_add(found, candidate);
        }
    }
    PAIRS_FOR_EACH (variable, reference ? variables : NULL) {
        g_autofree char *candidate = g_strconcat(variable->name, "}", NULL);
        g_strv_builder_add(found, candidate);
    }
    if (reference && is_template(field)) {
        g_strv_builder_add_many(found, "body}", "uuid()}", "now('%Y/%m/%d')}", NULL);
    }
    return g_strv_builder_end(found);
}
