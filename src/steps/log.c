#include "steps.h"

#include "penstock/base/text.h"

typedef struct {
    char *text;
    const Template *line;
} State;

static const Field fields[] = {
    {.name = "text",
     .label = "Text",
     .type = FIELD_TEMPLATE,
     .fallback = "${body}",
     .offset = offsetof(State, text),
     .help = "The line to log for each message, such as: order ${$.id} from ${fileName}."},
    {0},
};

static bool open_log(Step *step, G_GNUC_UNUSED GCancellable *cancellable,
                     G_GNUC_UNUSED GError **error) {
    ((State *)step_state(step))->line = step_template(step, "text");
    return true;
}

static bool log_message(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    Scope scope = message_scope(message);
    g_autoptr(GBytes) bytes = template_render_bytes(state->line, &scope, error);
    if (bytes == NULL) {
        return false;
    }
    gssize size = (gssize)g_bytes_get_size(bytes);
    g_autofree char *line = text_escape(size > 0 ? g_bytes_get_data(bytes, NULL) : "", size);
    step_log(call_step(call), "%s", line);
    return step_emit(call, message, error);
}

const StepType log_step = {
    .name = "log",
    .summary = "Write a line to the run's log",
    .fields = fields,
    .state_size = sizeof(State),
    .open = open_log,
    .process = log_message,
};
