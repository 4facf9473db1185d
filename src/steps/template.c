#include "steps.h"

typedef struct {
    char *text;
    const Template *body;
} State;

static const Field fields[] = {
    {.name = "body",
     .label = "New body",
     .type = FIELD_TEMPLATE,
     .required = true,
     .offset = offsetof(State, text),
     .help = "Text with ${header} and ${$.path} in it. In a JSON document, values are escaped."},
    {0},
};

static bool open_template(Step *step, G_GNUC_UNUSED GCancellable *cancellable,
                          G_GNUC_UNUSED GError **error) {
    ((State *)step_state(step))->body = step_template(step, "body");
    return true;
}

static bool write_body(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    Scope scope = message_scope(message);
    GBytes *body = template_render_bytes(state->body, &scope, error);
    if (body == NULL) {
        return false;
    }
    message_set_body(message, body_new_bytes(body));
    return step_emit(call, message, error);
}

const StepType template_step = {
    .name = "template",
    .summary = "Replace the body with text from a template",
    .fields = fields,
    .state_size = sizeof(State),
    .open = open_template,
    .process = write_body,
};
