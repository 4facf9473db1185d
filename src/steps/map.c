#include "steps.h"

#include "penstock/data/json_path.h"
#include "penstock/data/json_template.h"

typedef struct {
    char *fields;
    bool keep;
    GStrv remove;
    JsonTemplate *record;
} State;

static const Field fields[] = {
    {.name = "fields",
     .label = "Fields",
     .type = FIELD_MAP,
     .offset = offsetof(State, fields),
     .help = "Each field of the new record and its template, such as id: ${$.order_id}. "
             "Objects and arrays may be nested."},
    {.name = "keep",
     .label = "Keep the other fields",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .offset = offsetof(State, keep),
     .help = "Change the arriving record instead of starting from an empty one."},
    {.name = "remove",
     .label = "Except",
     .type = FIELD_LIST,
     .shown_when = "keep",
     .offset = offsetof(State, remove),
     .help = "Top-level fields of the arriving record to leave out."},
    {0},
};

/* A path without its ${} would put its own spelling in every record. */
static void check_bare_paths(Step *step, const Json *value) {
    JSON_FOR_EACH (member, value) {
        check_bare_paths(step, member);
    }
    const char *text = json_string(value);
    if (text && (g_str_has_prefix(text, "$.") || g_str_has_prefix(text, "$["))) {
        g_autoptr(JsonPath) path = json_path_compile(text, NULL);
        if (path) {
            step_problem(step, "fields", "write ${%s} for the value at %s", text, text);
        }
    }
}

static void check_map(Step *step) {
    const State *state = step_state(step);
    g_autoptr(Json) given = state->fields ? json_parse(state->fields, -1, NULL) : NULL;
    check_bare_paths(step, given);
    if (state->remove && !state->keep) {
        step_problem(step, "remove", "needs keep, without which no arriving field is kept");
    } else if (state->fields == NULL && state->remove == NULL) {
        step_problem(step, "fields", "a value is required");
    }
}

static bool open_map(Step *step, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    state->record = json_template_compile(state->fields, step_variables(step), error);
    return state->record != NULL;
}

static Json *change_record(const State *state, const Scope *scope, GError **error) {
    GError *unreadable = NULL;
    const Json *arriving = scope->record(scope->message, &unreadable);
    if (unreadable) {
        g_propagate_error(error, unreadable);
        return NULL;
    }
    if (json_type(arriving) != JSON_OBJECT) {
        fail(error, ERROR_INVALID, "keep needs a JSON object, but the body is %s",
             arriving ? json_type_name(json_type(arriving)) : "not JSON");
        return NULL;
    }
    g_autoptr(Json) record = json_copy(arriving);
    for (char **name = state->remove; name && *name; name++) {
        while (json_get(record, *name)) {
            json_remove(record, *name);
        }
    }
    return json_template_merge(state->record, scope, record, error) ? g_steal_pointer(&record)
                                                                    : NULL;
}

static bool map_message(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    Scope scope = message_scope(message);
    Json *record = state->keep ? change_record(state, &scope, error)
                               : json_template_evaluate(state->record, &scope, error);
    if (record == NULL) {
        return false;
    }
    message_set_body(message, body_new_record(record));
    return step_emit(call, message, error);
}

static void close_map(Step *step) {
    g_clear_pointer(&((State *)step_state(step))->record, json_template_free);
}

const StepType map_step = {
    .name = "map",
    .summary = "Build a record from fields, headers and constants",
    .fields = fields,
    .state_size = sizeof(State),
    .check = check_map,
    .open = open_map,
    .process = map_message,
    .close = close_map,
};
