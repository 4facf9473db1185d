#include "case_run.h"

#include "message_state.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"

typedef struct {
    Json *found;         /* outputs, or fetches */
    const Json *fetches; /* to replay */
    GHashTable *turns;   /* a step that fetches -> its latest entry in `found` */
    gint64 count;
    GCancellable *enough;
    GError *error;
    GMutex lock;
} Watch;

static bool fetches(const Step *step) {
    const StepType *type = step_type(step);
    return type->connects && !type->destination && !type->removes &&
           !g_str_equal(step_path(step), "source");
}

/* "s3.get 2 at 7" for the second such step and the seventh record, wherever the step stands. */
static char *fetch_key(const Step *step, const Message *message) {
    const GPtrArray *steps = step_flow_steps(step);
    int ordinal = 1;
    for (guint i = 1; steps->pdata[i] != step; i++) {
        ordinal += step_type(steps->pdata[i]) == step_type(step);
    }
    g_autofree char *position = message_position(message);
    return g_strdup_printf("%s %d%s%s", step_type(step)->name, ordinal, *position ? " at " : "",
                           position);
}

Json *case_message(const Message *message, GError **error) {
    Body *body = message_body(message);
    if (body_size(body) <= CASE_LARGEST_INPUT && body_bytes(body, NULL, error) == NULL) {
        return NULL;
    }
    if (body_size(body) > CASE_LARGEST_INPUT ||
        g_bytes_get_size(body_bytes(body, NULL, NULL)) > CASE_LARGEST_INPUT) {
        fail(error, ERROR_INVALID,
             "a case holds a message or file of up to 4 MiB; use a smaller one");
        return NULL;
    }
    Json *saved = message_to_json(message, error);
    /* A case is shared with others, and a handle lets its holder delete the message. */
    Json *headers = json_get(saved, "headers");
    for (const char *const *name = CHOICES("sqsReceiptHandle", "sqs_receipt_handle"); *name;
         name++) {
        if (json_get(headers, *name)) {
            json_set(headers, *name, json_new_string("saved"));
        }
    }
    return saved;
}

static bool has_room(Watch *watch) {
    if (watch->error == NULL && ++watch->count > CASE_MOST_OUTPUTS) {
        fail(&watch->error, ERROR_INVALID, "a case has up to 10,000 outputs; use a smaller input");
    }
    if (watch->error) {
        g_cancellable_cancel(watch->enough);
    }
    return watch->error == NULL;
}

static void record_result(Watch *watch, Json *fetch, const Message *message) {
    Json *saved = case_message(message, &watch->error);
    if (saved == NULL) {
        return;
    }
    JSON_FOR_EACH (header, json_get(fetch, "given")) {
        if (json_equal(header, json_get(json_get(saved, "headers"), json_name(header)))) {
            json_remove(json_get(saved, "headers"), json_name(header));
        }
    }
    json_add_boolean(saved, "piece", message->piece);
    json_append(json_get(fetch, "messages"), saved);
}

static void record_fetch(const FlowEvent *event, void *data) {
    Watch *watch = data;
    HOLD_LOCK(&watch->lock);
    if (!fetches(event->step) || !has_room(watch)) {
        return;
    }
    Json *fetch = g_hash_table_lookup(watch->turns, event->step);
    if (event->kind == EVENT_ENTER) {
        g_autofree char *key = fetch_key(event->step, event->message);
        fetch = json_append(watch->found, json_new_object());
        json_add_string(fetch, "step", key);
        json_add(fetch, "messages", json_new_array());
        json_add(fetch, "given", message_headers(event->message));
        g_hash_table_insert(watch->turns, event->step, fetch);
        return;
    }
    if (event->kind == EVENT_EMIT) {
        record_result(watch, fetch, event->message);
    } else if (event->kind == EVENT_FAILED && fetch) {
        json_set(fetch, "error", json_new_string(event->error->message));
    }
}

static bool emit_saved(StepCall *call, Message *given, const Json *saved, GError **error) {
    g_autoptr(Message) result = message_from_json(saved, error);
    if (result == NULL) {
        return false;
    }
    g_autoptr(Message) child = message_new_child(given, body_ref(message_body(result)));
    child->file = result->file;
    child->piece |= json_is_true(json_get(saved, "piece"));
    JSON_FOR_EACH (header, json_get(saved, "headers")) {
        message_set_header(child, json_name(header), json_copy(header));
    }
    return step_emit(call, child, error);
}

static bool replay_fetch(StepCall *call, Message *message, void *data, GError **error) {
    Step *step = call_step(call);
    if (!fetches(step)) {
        return step_type(step)->process(call, message, error);
    }
    g_autofree char *key = fetch_key(step, message);
    JSON_FOR_EACH (fetch, ((Watch *)data)->fetches) {
        if (!text_equal(json_get_string(fetch, "step"), key)) {
            continue;
        }
        JSON_FOR_EACH (saved, json_get(fetch, "messages")) {
            if (!emit_saved(call, message, saved, error)) {
                return false;
            }
        }
        const char *failure = json_get_string(fetch, "error");
        return failure == NULL || fail(error, ERROR_INVALID, "%s", failure);
    }
    return fail(error, ERROR_FAILED,
                "the case holds nothing for this step to fetch; save it again");
}

static Json *add_output(Watch *watch, const char *kind, const char *text) {
    Json *output = json_append(watch->found, json_new_object());
    json_add_string(output, kind, text);
    return output;
}

static void add_effect(Watch *watch, const FlowEvent *event) {
    Json *output = add_output(watch, "action", event->text);
    json_add_string(output, "target", event->target);
    JSON_FOR_EACH (detail, event->details) {
        /* The default id is a hash of the whole flow, so any edit would change it. */
        if (!g_str_equal(json_name(detail), "deduplication") ||
            step_value(event->step, "deduplication")) {
            json_add(output, json_name(detail), json_copy(detail));
        }
    }
}

/* A flow that keeps nothing is still tested: by the message that leaves its last step. */
static bool is_unkept_result(const FlowEvent *event) {
    const Step *last = step_flow_steps(event->step)->pdata[0];
    bool kept = false;
    while (step_next(last)) {
        last = step_next(last);
        kept |= step_type(last)->destination;
    }
    return event->kind == EVENT_EMIT && event->step == last && !kept;
}

static void record_output(const FlowEvent *event, void *data) {
    static const char *const outcomes[] = {[OUTCOME_DELIVERED] = "delivered",
                                           [OUTCOME_FILTERED] = "filtered",
                                           [OUTCOME_FAILED] = "failed",
                                           [OUTCOME_RELEASED] = "released"};
    Watch *watch = data;
    HOLD_LOCK(&watch->lock);
    if (event->kind == EVENT_EFFECT && has_room(watch)) {
        add_effect(watch, event);
    } else if (event->kind == EVENT_LOG && has_room(watch)) {
        add_output(watch, "log", event->text);
    } else if (event->kind == EVENT_FAILED && has_room(watch)) {
        json_add_string(add_output(watch, "failed", step_name(event->step)), "error",
                        event->error->message);
    } else if (event->kind == EVENT_SETTLED) {
        add_output(watch, "outcome", outcomes[event->settlement->outcome]);
    } else if (is_unkept_result(event) && has_room(watch)) {
        Json *result = case_message(event->message, &watch->error);
        json_remove(json_get(result, "headers"), "collectionTime");
        if (result) {
            json_add(json_append(watch->found, json_new_object()), "result", result);
        }
    }
}

static Json *rehearse(const CaseFlow *flow, RunOptions options, const Json *fetches_to_replay,
                      GCancellable *cancellable, GError **error) {
    g_autoptr(Json) found = json_new_array();
    g_autoptr(GHashTable) turns = g_hash_table_new(NULL, NULL);
    g_autoptr(GCancellable) enough = g_cancellable_new();
    G_GNUC_UNUSED g_autoptr(CancelLink) link = cancel_link_new(cancellable, enough);
    Watch watch = {.found = found, .fetches = fetches_to_replay, .turns = turns, .enough = enough};
    options.session = flow->session;
    options.rehearsal = true;
    options.trace = true;
    options.observer_data = &watch;
    g_autoptr(Run) run = run_new(flow_new(flow->document, &flow->context), &options);
    g_autoptr(GError) cause = NULL;
    run_execute(run, NULL, enough, &cause);
    if (watch.error || cause) {
        g_propagate_error(error, watch.error ? watch.error : g_steal_pointer(&cause));
        return NULL;
    }
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL
                                                                    : g_steal_pointer(&found);
}

Json *case_record_fetches(const CaseFlow *flow, const Message *input, GCancellable *cancellable,
                          GError **error) {
    g_autoptr(Flow) compiled = flow_new(flow->document, &flow->context);
    bool any = false;
    for (guint i = 0; i < flow_steps(compiled)->len; i++) {
        any |= fetches(flow_steps(compiled)->pdata[i]);
    }
    RunOptions options = {.input = input, .receive_confirmed = true, .observe = record_fetch};
    Json *found = any ? rehearse(flow, options, NULL, cancellable, error) : json_new_array();
    JSON_FOR_EACH (fetch, found) {
        json_remove(fetch, "given");
    }
    return found;
}

Json *case_outputs(const CaseFlow *flow, const Json *saved, GCancellable *cancellable,
                   GError **error) {
    g_autoptr(Message) input = message_from_json(json_get(saved, "input"), error);
    RunOptions options = {.input = input,
                          .offline = true,
                          .frozen_time = MAX(json_integer(json_get(saved, "time"), 0), 1),
                          .observe = record_output,
                          .stand_in = replay_fetch};
    return input ? rehearse(flow, options, json_get(saved, "fetched"), cancellable, error) : NULL;
}
