#include "steps.h"

typedef struct {
    char *where;
    char *otherwise;

    const Condition *condition;
    const Route *route;
} Filter;

static const Field fields[] = {
    {.name = "where",
     .label = "Keep when",
     .type = FIELD_CONDITION,
     .required = true,
     .offset = offsetof(Filter, where),
     .help = "Messages that match go on. One that does not stays at its source; a row of a file is "
             "dropped."},
    {.name = "otherwise",
     .label = "Otherwise",
     .type = FIELD_STEPS,
     .offset = offsetof(Filter, otherwise),
     .help = "Steps that take what does not match. Once they have sent or written it, it leaves "
             "its source."},
    {0},
};

static bool open_filter(Step *step, G_GNUC_UNUSED GCancellable *cancellable,
                        G_GNUC_UNUSED GError **error) {
    Filter *filter = step_state(step);
    filter->condition = step_condition(step, "where");
    filter->route = step_route(step, "otherwise");
    return true;
}

static bool process(StepCall *call, Message *message, GError **error) {
    const Filter *filter = call_state(call);
    Scope scope = message_scope(message);
    bool matches = false;
    if (!condition_test(filter->condition, &scope, &matches, error)) {
        return false;
    }
    return matches ? step_emit(call, message, error)
                   : step_reject(call, message, filter->route, error);
}

const StepType filter_step = {
    .name = "filter",
    .summary = "Keep the messages that match a condition",
    .fields = fields,
    .state_size = sizeof(Filter),
    .open = open_filter,
    .process = process,
};
