/* Samples come from rehearsals of a cut-down flow, so they are what a real run would see. */
#include "penstock/steps/sample.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/flow/place.h"
#include "penstock/flow/run.h"
#include "steps.h"

enum {
    LARGEST_SHOWN = 1024 * 1024
};

typedef struct {
    const char *place; /* of the step whose output is wanted */
    GCancellable *enough;
    Message *found;
    GError *failure;
    GMutex lock;
} Watch;

static void observe(const FlowEvent *event, void *data) {
    Watch *watch = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    if (event->kind == EVENT_FAILED && watch->failure == NULL && watch->found == NULL) {
        watch->failure = g_error_copy(event->error);
        fail_within(&watch->failure, "%s", event->step ? step_name(event->step) : "source");
    } else if (event->kind == EVENT_EMIT && watch->found == NULL &&
               g_str_equal(step_path(event->step), watch->place)) {
        watch->found = message_copy(event->message);
        g_clear_pointer(&locker, g_mutex_locker_free);
        g_cancellable_cancel(watch->enough);
    }
}

/* Takes the flow. NULL with no error when nothing gets there. */
static Message *watch_for(Flow *flow, Session *session, const char *place, const Message *input,
                          GCancellable *cancellable, GError **error) {
    g_autoptr(GCancellable) enough = g_cancellable_new();
    G_GNUC_UNUSED g_autoptr(CancelLink) link = cancel_link_new(cancellable, enough);
    g_autoptr(GHashTable) sessions = g_hash_table_new(g_str_hash, g_str_equal);
    if (session) {
        g_hash_table_insert(sessions, (void *)session_name(session), session);
    }
    Watch watch = {.place = place, .enough = enough};
    g_autoptr(Run) run = run_new(flow, &(RunOptions){.session = session,
                                                     .sessions = sessions,
                                                     .drain = true,
                                                     .rehearsal = true,
                                                     .receive_confirmed = input == NULL,
                                                     .input = input,
                                                     .trace = true,
                                                     .observe = observe,
                                                     .observer_data = &watch});
    /* A source is stopped and not abandoned, so that it releases what it holds. */
    g_autoptr(GError) cause = NULL;
    run_execute(run, enough, input ? enough : NULL, &cause);
    g_mutex_clear(&watch.lock);
    g_autoptr(GError) failure = watch.failure;
    if (watch.found == NULL && (failure || cause)) {
        g_propagate_error(error, g_error_copy(failure ? failure : cause));
    }
    return watch.found;
}

static Json *copy_settings(const Json *document) {
    Json *copy = json_copy(document);
    json_remove(copy, "steps");
    json_remove(copy, "on_error");
    return copy;
}

Flow *sample_source_flow(const SampleFlow *flow) {
    g_autoptr(Json) document = copy_settings(flow->document);
    Json *source = json_get(document, "source");
    json_remove(document, "types");
    json_remove(source, "output_type");
    /* Under a name of its own it has delivered nothing, so it skips nothing. */
    g_autofree char *name = g_uuid_string_random();
    json_set(document, "name", json_new_string(name));
    if (step_object_type(flow->context.types, source) == &sqs_poll_step) {
        json_set(source, "max_messages", json_new_integer(1));
    }
    return flow_new(document, &flow->context);
}

Message *sample_fetch(const SampleFlow *flow, GCancellable *cancellable, GError **error) {
    if (text_equal(json_get_string(json_get(flow->document, "source"), "path"), "-")) {
        fail(error, ERROR_USAGE, "standard input is the terminal here; type a sample instead");
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    Message *found =
        watch_for(sample_source_flow(flow), flow->session, "source", NULL, cancellable, &cause);
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
    } else if (found == NULL) {
        fail(error, ERROR_MISSING, "the source has nothing to give now");
    }
    return found;
}

static Json *parse_own(const char *text) {
    return json_parse(text, -1, NULL);
}

/* What fails in a flow that decodes is mostly a record, not the file. */
static GPtrArray *steps_before(const SampleFlow *flow, const char *place) {
    GPtrArray *upstream = place_upstream(flow->document, place);
    if (!g_str_has_prefix(place, "on_error")) {
        return upstream;
    }
    g_autoptr(GPtrArray) leading = g_ptr_array_new();
    for (Json *step = json_first(json_get(flow->document, "steps")); step; step = json_next(step)) {
        g_ptr_array_add(leading, step);
        if (step_object_type(flow->context.types, step) == &decode_step) {
            g_ptr_array_extend_and_steal(leading, upstream);
            return g_steal_pointer(&leading);
        }
    }
    return upstream;
}

/* The steps that shape a message on its way to `place`, and then one to watch. */
static Json *path_to(const SampleFlow *flow, const char *place, bool with_filters) {
    Json *document = copy_settings(flow->document);
    json_set(document, "source", parse_own("{\"type\": \"timer\"}"));
    Json *steps = json_add(document, "steps", json_new_array());
    if (g_str_has_prefix(place, "on_error")) {
        json_append(
            steps,
            parse_own("{\"type\": \"set\", \"headers\": {\"errorMessage\": "
                      "\"what went wrong\", \"errorStep\": \"its step\", \"lineNumber\": 2}}"));
    }
    g_autoptr(GPtrArray) upstream = steps_before(flow, place);
    for (guint i = 0; i < upstream->len; i++) {
        const StepType *type = step_object_type(flow->context.types, upstream->pdata[i]);
        if (type && (type->destination || type->removes || type->pauses ||
                     (type == &filter_step && !with_filters))) {
            continue;
        }
        if (type == &sqs_receive_step) {
            json_append(steps, parse_own("{\"type\": \"set\", \"headers\": {\"sqs_message_id\": "
                                         "\"an id\", \"sqs_receipt_handle\": \"a handle\"}}"));
        } else {
            json_remove(json_append(steps, json_copy(upstream->pdata[i])), "otherwise");
        }
    }
    json_append(steps, parse_own("{\"type\": \"log\", \"text\": \"here\"}"));
    return document;
}

static Message *follow(const SampleFlow *flow, const char *place, const Message *sample,
                       bool with_filters, GCancellable *cancellable, GError **error) {
    g_autoptr(Json) document = path_to(flow, place, with_filters);
    g_autofree char *last =
        g_strdup_printf("steps[%zu]", json_length(json_get(document, "steps")) - 1);
    g_autoptr(Flow) compiled = flow_new(document, &flow->context);
    if (flow_problems(compiled)->len > 0) {
        const FlowProblem *problem = flow_problems(compiled)->pdata[0];
        fail(error, ERROR_USAGE, "%s: %s", problem->step ? problem->step : "the flow",
             problem->message);
        return NULL;
    }
    return watch_for(g_steal_pointer(&compiled), flow->session, last, sample, cancellable, error);
}

static bool bring_into_memory(Message *message, GCancellable *cancellable, GError **error) {
    if (!body_is_stream(message_body(message))) {
        return true;
    }
    g_autoptr(Reader) reader = body_open(message_body(message), cancellable, error);
    g_autofree char *start = g_malloc0(LARGEST_SHOWN + 1);
    gssize size = reader ? reader_fill(reader, start, LARGEST_SHOWN, cancellable, error) : -1;
    if (size >= 0) {
        message_set_body(message,
                         body_new_bytes(g_bytes_new_take(g_steal_pointer(&start), (gsize)size)));
    }
    return size >= 0;
}

Message *sample_at(const SampleFlow *flow, const char *place, const char *part,
                   const Message *sample, bool *rejected, GCancellable *cancellable,
                   GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(Message) found = follow(flow, place, sample, true, cancellable, &cause);
    *rejected = found == NULL && cause == NULL;
    if (*rejected) {
        found = follow(flow, place, sample, false, cancellable, &cause);
    }
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (found == NULL) {
        fail(error, ERROR_MISSING, "nothing of the sample gets this far");
        return NULL;
    }
    if (part && message_part(found, part)) {
        message_set_body(found, body_ref(message_part(found, part)));
    }
    return bring_into_memory(found, cancellable, error) ? g_steal_pointer(&found) : NULL;
}

Message *sample_from_text(const char *text) {
    return message_new(body_new_bytes(bytes_take_text(g_strdup(text))));
}
