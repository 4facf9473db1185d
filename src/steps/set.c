#include "steps.h"

#include "penstock/base/text.h"
#include "penstock/data/json_template.h"

typedef struct {
    Condition *where; /* NULL for always */
    JsonTemplate *headers;
} Rule;

typedef struct {
    char *headers_text;
    char *rules_text;
    bool first_only;
    JsonTemplate *headers;
    GArray *rules;
} State;

static const Field rule_fields[] = {
    {.name = "where",
     .label = "When",
     .type = FIELD_CONDITION,
     .help = "A condition, such as $.amount > 100. Without one the rule always applies."},
    {.name = "headers",
     .label = "Headers",
     .type = FIELD_MAP,
     .required = true,
     .help = "The headers to set then, each with its template."},
    {0},
};

static const Field fields[] = {
    {.name = "headers",
     .label = "Headers",
     .type = FIELD_MAP,
     .offset = offsetof(State, headers_text),
     .help = "Headers to set on every message, such as origin: ${s3BucketName}."},
    {.name = "rules",
     .label = "Rules",
     .type = FIELD_ROWS,
     .columns = rule_fields,
     .offset = offsetof(State, rules_text),
     .help = "Headers to set when a condition holds. Rules apply in order, after the plain "
             "headers, and a later value wins."},
    {.name = "first_only",
     .label = "Stop at the first rule that matches",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .shown_when = "rules",
     .offset = offsetof(State, first_only),
     .help = "Apply only the first rule whose condition holds."},
    {0},
};

static void check_set(Step *step) {
    const State *state = step_state(step);
    if (state->headers_text == NULL && state->rules_text == NULL) {
        step_problem(step, "headers", "give headers, rules or both");
    }
}

static void clear_rule(void *data) {
    Rule *rule = data;
    condition_free(rule->where);
    json_template_free(rule->headers);
}

static bool compile_rule(Rule *rule, const Json *row, const Pairs *variables, GError **error) {
    g_autoptr(Pairs) values = json_to_pairs(row);
    const char *where = pairs_get(values, "where");
    if (!text_is_empty(where) && json_type(json_get(row, "where")) != JSON_NULL) {
        rule->where = condition_compile(where, variables, error);
        if (rule->where == NULL) {
            return false;
        }
    }
    rule->headers = json_template_compile(pairs_get(values, "headers"), variables, error);
    return rule->headers != NULL;
}

static bool open_set(Step *step, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    g_autoptr(Json) rows = json_parse(state->rules_text ? state->rules_text : "[]", -1, error);
    state->rules = g_array_new(FALSE, TRUE, sizeof(Rule));
    g_array_set_clear_func(state->rules, clear_rule);
    JSON_FOR_EACH (row, rows) {
        g_array_set_size(state->rules, state->rules->len + 1);
        Rule *rule = &g_array_index(state->rules, Rule, state->rules->len - 1);
        if (!compile_rule(rule, row, step_variables(step), error)) {
            return false;
        }
    }
    state->headers =
        rows ? json_template_compile(state->headers_text, step_variables(step), error) : NULL;
    return state->headers != NULL;
}

/* All are worked out before any is set, so that two headers can change places. */
static bool set_headers(const JsonTemplate *template, Message *message, GError **error) {
    Scope scope = message_scope(message);
    g_autoptr(Json) headers = json_template_evaluate(template, &scope, error);
    JSON_FOR_EACH (header, headers) {
        message_set_header(message, json_name(header), json_copy(header));
    }
    return headers != NULL;
}

static bool set_message(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    if (!set_headers(state->headers, message, error)) {
        return false;
    }
    Scope scope = message_scope(message);
    for (guint i = 0; i < state->rules->len; i++) {
        const Rule *rule = &g_array_index(state->rules, Rule, i);
        bool matches = true;
        if ((rule->where && !condition_test(rule->where, &scope, &matches, error)) ||
            (matches && !set_headers(rule->headers, message, error))) {
            return fail_within(error, "rules[%u]", i);
        }
        if (matches && state->first_only) {
            break;
        }
    }
    return step_emit(call, message, error);
}

static void close_set(Step *step) {
    State *state = step_state(step);
    g_clear_pointer(&state->headers, json_template_free);
    g_clear_pointer(&state->rules, g_array_unref);
}

const StepType set_step = {
    .name = "set",
    .summary = "Set headers, always or by rules",
    .fields = fields,
    .state_size = sizeof(State),
    .check = check_set,
    .open = open_set,
    .process = set_message,
    .close = close_set,
};
