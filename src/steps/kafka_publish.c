#include "producer.h"
#include "steps.h"

#include "penstock/data/json_template.h"

typedef struct {
    char *topic;
    char *key;
    char *headers;
    gint64 timeout;
    bool create;

    const Template *key_template;
    JsonTemplate *header_templates;
    Producer *producer;
    bool waits;
} State;

static const Field fields[] = {
    {.name = "topic",
     .label = "Kafka topic",
     .required = true,
     .offset = offsetof(State, topic),
     .help = "The topic, on the brokers that the step's connection names."},
    {.name = "key",
     .label = "Key",
     .type = FIELD_TEMPLATE,
     .offset = offsetof(State, key),
     .help = "The record's key, which picks its partition as Java clients do. Empty means none."},
    {.name = "headers",
     .label = "Headers",
     .type = FIELD_MAP,
     .offset = offsetof(State, headers),
     .help = "The record's headers: names, each with a template."},
    {.name = "timeout",
     .label = "Timeout",
     .type = FIELD_DURATION,
     .fallback = "30s",
     .minimum = 100,
     .maximum = 3600000,
     .advanced = true,
     .offset = offsetof(State, timeout),
     .help = "How long a record may go unconfirmed before it counts as failed."},
    {.name = "create",
     .label = "Create if missing",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .advanced = true,
     .offset = offsetof(State, create),
     .help = "Let the brokers create the topic, if they do so on first use."},
    {0},
};

static void settle_pending(void *pending, GError *error) {
    pending_settle(pending, error);
}

static void wake_lane(void *mailbox, GError *error) {
    g_async_queue_push(mailbox, error ? (void *)error : mailbox);
    g_async_queue_unref(mailbox);
}

static bool open_topic(Step *step, GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    state->key_template = step_template(step, "key");
    state->header_templates = json_template_compile(state->headers, step_variables(step), error);
    if (state->header_templates == NULL || step_is_rehearsal(step)) {
        return state->header_templates != NULL;
    }
    state->waits = step_must_wait(step, NULL);
    g_autoptr(Pairs) properties = session_kafka_properties(step_session(step), cancellable, error);
    ProducerSettings settings = {.properties = properties,
                                 .topic = state->topic,
                                 .create = state->create,
                                 .timeout_ms = state->timeout,
                                 .abandon = step_cancellable(step),
                                 .delivered = state->waits ? wake_lane : settle_pending};
    state->producer = properties ? producer_open(&settings, cancellable, error) : NULL;
    return state->producer != NULL;
}

static bool send_and_wait(Producer *producer, GBytes *key, GBytes *value, const Pairs *headers,
                          GError **error) {
    g_autoptr(GAsyncQueue) mailbox = g_async_queue_new();
    producer_send(producer, key, value, headers, g_async_queue_ref(mailbox));
    void *answer = g_async_queue_pop(mailbox);
    if (answer != mailbox) {
        g_propagate_error(error, answer);
    }
    return answer == mailbox;
}

static void add_bytes(Json *details, const char *name, GBytes *bytes) {
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    json_add(details, name, json_new_string_sized(size > 0 ? data : "", size));
}

static void report(Step *step, GBytes *key, GBytes *value, const Pairs *headers) {
    Json *details = json_new_object();
    if (key) {
        add_bytes(details, "key", key);
    }
    add_bytes(details, "body", value);
    json_add(details, "headers", json_from_pairs(headers));
    step_report_effect(step, "publish", ((const State *)step_state(step))->topic, details);
}

static bool process(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    Scope scope = message_scope(message);
    g_autoptr(GBytes) key =
        state->key_template ? template_render_bytes(state->key_template, &scope, error) : NULL;
    if (state->key_template && key == NULL) {
        return fail_within(error, "key");
    }
    g_autoptr(Json) values = json_template_evaluate(state->header_templates, &scope, error);
    GBytes *value =
        values ? body_bytes(message_body(message), call_cancellable(call), error) : NULL;
    if (value == NULL) {
        return false;
    }
    g_autoptr(Pairs) headers = json_to_pairs(values);
    if (step_reports_effects(call_step(call))) {
        report(call_step(call), key, value, headers);
    }
    if (state->producer && !state->waits) {
        producer_send(state->producer, key, value, headers, step_defer(call, message));
    } else if (state->producer && !send_and_wait(state->producer, key, value, headers, error)) {
        return false;
    }
    return step_emit(call, message, error);
}

static void close_topic(Step *step) {
    State *state = step_state(step);
    g_clear_pointer(&state->producer, producer_free);
    g_clear_pointer(&state->header_templates, json_template_free);
}

const StepType kafka_publish_step = {
    .name = "kafka.publish",
    .summary = "Publish each message to a Kafka topic",
    .fields = fields,
    .state_size = sizeof(State),
    .connects = true,
    .destination = true,
    .open = open_topic,
    .process = process,
    .close = close_topic,
};
