#include "steps.h"

#include "penstock/data/data_type.h"

typedef struct {
    char *name;
    DataType *type;
} State;

static const Field fields[] = {
    {.name = "data_type",
     .label = "Data type",
     .type = FIELD_TEXT,
     .offset = offsetof(State, name),
     .help = "The name of an entry in the flow's types. May be left out when there is only one."},
    {0},
};

static DataType *compile_type(const Step *step, GError **error) {
    const State *state = step_state(step);
    const Json *types = step_flow_member(step, "types");
    const char *name = state->name;
    if (name == NULL && json_type(types) == JSON_OBJECT && json_length(types) == 1) {
        name = json_name(json_first(types));
    }
    if (name == NULL) {
        fail(error, ERROR_USAGE, "name an entry of the flow's \"types\"");
        return NULL;
    }
    return data_type_new(types, name, step_flow_folder(step), error);
}

static void check_type(Step *step) {
    const State *state = step_state(step);
    const Json *types = step_flow_member(step, "types");
    /* A fault in a definition is reported once, with the flow's types. */
    if (state->name ? json_get(types, state->name) != NULL : json_length(types) == 1) {
        return;
    }
    g_autoptr(GError) error = NULL;
    data_type_free(compile_type(step, &error));
    step_problem(step, "data_type", "%s", error->message);
}

static bool open_type(Step *step, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    state->type = compile_type(step, error);
    return state->type != NULL;
}

static bool validate_message(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    Scope scope = message_scope(message);
    return data_type_validate(state->type, &scope, error) && step_emit(call, message, error);
}

static void close_type(Step *step) {
    g_clear_pointer(&((State *)step_state(step))->type, data_type_free);
}

const StepType validate_step = {
    .name = "validate",
    .summary = "Fail a message that does not fit a data type",
    .fields = fields,
    .state_size = sizeof(State),
    .check = check_type,
    .open = open_type,
    .process = validate_message,
    .close = close_type,
};
