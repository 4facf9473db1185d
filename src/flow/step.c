/* What a step may ask about itself, its flow and its run, and what it may tell the observer. */
#include "run_state.h"

#include "penstock/base/text.h"

enum {
    DEFAULT_RETRIES = 3,
    RETRY_WARNING_PAUSE_US = 10 * G_USEC_PER_SEC
};

void *step_state(const Step *step) {
    return step->state;
}

const StepType *step_type(const Step *step) {
    return step->type;
}

const char *step_name(const Step *step) {
    return step->settings.name ? step->settings.name : step->type->name;
}

const char *step_path(const Step *step) {
    return step->path;
}

Step *step_next(const Step *step) {
    return step->next;
}

const char *step_flow_name(const Step *step) {
    return flow_name(step->flow);
}

const Pairs *step_variables(const Step *step) {
    return step->flow->variables;
}

const Json *step_flow_member(const Step *step, const char *name) {
    return json_get(step->flow->document, name);
}

const char *step_flow_folder(const Step *step) {
    return step->flow->folder;
}

const GPtrArray *step_flow_steps(const Step *step) {
    return step->flow->steps;
}

const char *step_value(const Step *step, const char *field) {
    const char *value = pairs_get(step->values, field);
    const Field *described = fields_find(step->type->fields, field);
    return value || described == NULL ? value : described->fallback;
}

const Pairs *step_values(const Step *step) {
    return step->values;
}

const char *step_connection_name(const Step *step) {
    return step->settings.connection ? step->settings.connection : step->flow->settings.connection;
}

Session *step_session(const Step *step) {
    return step->session;
}

const char *connection_resource(const Connection *connection, FieldType type) {
    return type == FIELD_QUEUE   ? connection->queue
           : type == FIELD_TOPIC ? connection->topic
                                 : connection->bucket;
}

const char *step_resource(const Step *step, const char *field, GError **error) {
    const char *value = step_value(step, field);
    if (value == NULL && step->session) {
        value = connection_resource(session_connection(step->session),
                                    fields_find(step->type->fields, field)->type);
    }
    if (value == NULL) {
        fail(error, ERROR_USAGE, "%s: a value is required, since the connection names none", field);
    }
    return value;
}

bool step_is_rehearsal(const Step *step) {
    return step->run->options.rehearsal;
}

bool step_is_offline(const Step *step) {
    return step->run->options.offline;
}

bool step_is_bounded(const Step *step) {
    /* An endless rehearsal would receive the same messages until they were dead-lettered. */
    const RunOptions *options = &step->run->options;
    return options->drain || options->rehearsal || options->input ||
           step->flow->source->type->source->finite;
}

bool step_resets(const Step *step) {
    return step->run->options.reset;
}

bool step_receive_confirmed(const Step *step) {
    return step->run->options.receive_confirmed;
}

GCancellable *step_cancellable(const Step *step) {
    return step->run->abandon;
}

void step_problem(Step *step, const char *field, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    flow_add_problem(&(Place){step->flow, step->path, step_name(step)}, field, "%s", message);
}

static const void *compiled(const Step *step, const char *field) {
    return g_datalist_get_data((GData **)&step->compiled, field);
}

const Template *step_template(const Step *step, const char *field) {
    return compiled(step, field);
}

const Condition *step_condition(const Step *step, const char *field) {
    return compiled(step, field);
}

const Route *step_route(const Step *step, const char *field) {
    return compiled(step, field);
}

bool route_has_destination(const Route *route) {
    const Step *step = route ? route->first : NULL;
    while (step && !step->type->destination) {
        step = step->next;
    }
    return step != NULL;
}

bool step_must_wait(const Step *step, const char *header) {
    for (const Step *later = step->next; later; later = later->next) {
        PAIRS_FOR_EACH (value, later->values) {
            if (header && strstr(value->value, header)) {
                step->run->sends_wait = true;
                return true;
            }
        }
    }
    return step->run->options.trace;
}

StepCounts step_counts(const Step *step) {
    return (StepCounts){step->entered, step->emitted, step->rejected, step->failed};
}

void run_report(Run *run, const FlowEvent *event) {
    if (run->options.observe) {
        run->options.observe(event, run->options.observer_data);
    }
}

static void report_text(Step *step, FlowEventKind kind, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    run_report(step->run, &(FlowEvent){.kind = kind, .step = step, .text = text});
}

void step_log(Step *step, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report_text(step, EVENT_LOG, format, arguments);
    va_end(arguments);
}

void step_warn(Step *step, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report_text(step, EVENT_WARNING, format, arguments);
    va_end(arguments);
}

void step_end_run(Step *step, GError *cause) {
    run_abort(step->run, cause);
}

void step_remark(Step *step, bool unfinished, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    HOLD_LOCK(&step->run->lock);
    g_ptr_array_add(step->run->receipt.remarks, text);
    step->run->receipt.unfinished |= unfinished;
}

bool step_reports_effects(const Step *step) {
    return step->run->options.rehearsal || step->run->options.trace;
}

void step_report_effect(Step *step, const char *action, const char *target, Json *details) {
    run_report(step->run, &(FlowEvent){.kind = EVENT_EFFECT,
                                       .step = step,
                                       .text = action,
                                       .target = target,
                                       .details = details});
    json_free(details);
}

/* Failing during an outage would raise receive counts until good messages were dead-lettered, so an
 * endless run waits it out unless the flow has said what else to do. Its source always does. */
static gint64 retry_limit(const Step *step) {
    const Flow *flow = step->flow;
    bool endless = !step_is_bounded(step);
    if (flow->on_error.retries != FIELD_UNSET && !(endless && step == flow->source)) {
        return flow->on_error.retries;
    }
    bool has_route = flow->error_route.first && !step->handles_errors && step != flow->source;
    return endless && !has_route ? G_MAXINT64 : DEFAULT_RETRIES;
}

bool step_should_retry(Step *step, int failures, const GError *cause) {
    if (!error_may_pass(cause) || failures > retry_limit(step)) {
        return false;
    }
    gint64 now = g_get_monotonic_time();
    gint64 last = step->last_retry_warning;
    if ((last == 0 || now > last + RETRY_WARNING_PAUSE_US) &&
        atomic_compare_exchange_strong(&step->last_retry_warning, &last, now)) {
        step_warn(step, "%s; trying again", cause->message);
    }
    gint64 delay = step->flow->on_error.delay_ms;
    return sleep_unless_cancelled(
        delay == FIELD_UNSET ? aws_backoff_ms(failures + 2, cause) : delay, step->run->stop, NULL);
}
