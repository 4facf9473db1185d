/* Pushes one message depth first through the steps. */
#include "run_state.h"

struct StepCall {
    Step *step;
    Message *input;
    Body *body_before; /* the message's own body, while a named part is involved */
    Body *body_given;
    GCancellable *cancellable;
    gint64 records;
    bool has_emitted;
    bool stopped_below; /* a later step gave the item up, and has reported why */
};

/* The rows of one file, for the steps that make one output of them. */
struct Collection {
    GQueue slots;
};

typedef struct {
    Step *step;
    void *content;
} Slot;

static bool deliver(Step *step, Message *message);

Step *call_step(const StepCall *call) {
    return call->step;
}

void *call_state(const StepCall *call) {
    return call->step->state;
}

GCancellable *call_cancellable(const StepCall *call) {
    return call->cancellable;
}

static void trace(Step *step, FlowEventKind kind, Message *message) {
    if (G_UNLIKELY(step->run->options.trace)) {
        run_report(step->run, &(FlowEvent){.kind = kind,
                                           .step = step,
                                           .message = message,
                                           .origin = message->travel.ticket->origin});
    }
}

static RecordRange own_record(const Message *message) {
    return (RecordRange){message->travel.record, message->travel.record};
}

static GError *interruption(void) {
    return g_error_new_literal(G_IO_ERROR, G_IO_ERROR_CANCELLED, "the item was given up");
}

/* Runs a side route on a view of the message. True when a destination took it. */
static bool offer_to_route(const Route *route, Message *view, bool *may_go_on) {
    bool kept = false;
    view->travel.kept = &kept;
    view->travel.collection = NULL;
    *may_go_on = route == NULL || deliver(route->first, view);
    return kept;
}

static bool divert(Step *step, const Message *message, const GError *cause) {
    g_autoptr(Message) view = message_new_view(message);
    view->travel.cancellable = step->run->abandon;
    message_set_header_text(view, "errorMessage", cause->message);
    message_set_header_text(view, "errorStep", step_name(step));
    bool may_go_on = false;
    return offer_to_route(&step->flow->error_route, view, &may_go_on) && may_go_on;
}

static void report_failure(Step *step, Ticket *ticket, Message *message, const GError *cause) {
    step->failed++;
    gint64 line = message ? message_line(message) : 0;
    g_autofree char *item = line > 0
                                ? g_strdup_printf("%s, line %" G_GINT64_FORMAT, ticket->label, line)
                                : g_strdup(ticket->label);
    run_report(step->run, &(FlowEvent){.kind = EVENT_FAILED,
                                       .step = step,
                                       .message = message,
                                       .origin = ticket->origin,
                                       .text = item,
                                       .error = cause});
}

bool lane_handle_failure(Step *step, Ticket *ticket, Message *message, RecordRange records,
                         GError *cause) {
    if (!error_is_cancelled(cause)) {
        report_failure(step, ticket, message, cause);
        if (message && step->flow->error_route.first && !step->handles_errors &&
            divert(step, message, cause)) {
            if (!message->piece) {
                ticket->diverted = true;
            }
            step->run->diverted++;
            g_error_free(cause);
            return true;
        }
    }
    /* One bad row says nothing of the next. Any other fault would only repeat, row after row. */
    bool only_this_record =
        records.first > 0 && ticket->group == NULL && !step->handles_errors && is_own_fault(cause);
    bool was_going = !ticket->given_up;
    ticket_fail(ticket, records, cause, !only_this_record);
    if (only_this_record && was_going && ticket->given_up) {
        step_warn(step, "%s is given up at the limit of 1,000 failed rows; the rest was not tried",
                  ticket->label);
    }
    return !ticket->given_up;
}

static bool handle_failure(Step *step, Message *message, GError *cause) {
    return lane_handle_failure(step, message->travel.ticket, message, own_record(message), cause);
}

/* Gives a message that a step has made its place in the run. False when it is to be skipped. */
static bool adopt(StepCall *call, Message *message) {
    call->has_emitted = true;
    if (message == call->input) {
        return true;
    }
    message->travel = call->input->travel;
    if (!call->step->type->splits) {
        return true;
    }
    message->ordinal = ++call->records;
    if (message->travel.record > 0) {
        return true;
    }
    message->travel.record = message->ordinal;
    ticket_checkpoint(&message->travel);
    return !ticket_skips_record(message->travel.ticket, message->ordinal);
}

static bool stop_call(StepCall *call, GError **error) {
    call->stopped_below = true;
    g_propagate_error(error, interruption());
    return false;
}

static bool names_part(const char *name) {
    return name && !g_str_equal(name, "body");
}

/* Moves a step's result to its `out` part. A step that only read a part leaves the body alone. */
static void place_result(const StepCall *call, Message *message) {
    const char *out = call->step->settings.out;
    if (names_part(out)) {
        message_set_part(message, out, body_ref(message->body));
    }
    if (names_part(out) || (out == NULL && message->body == call->body_given)) {
        message_set_body(message, body_ref(call->body_before));
    }
}

static void note_kept(const StepCall *call, const Message *message) {
    const Step *step = call->step;
    bool keeps = step->type->destination ||
                 (step->type->gathers && route_has_destination(&(Route){step->next}));
    if (message->travel.kept && keeps) {
        *message->travel.kept = true;
    }
}

void step_discard_rejected(StepCall *call, const Message *message) {
    if (message->travel.kept && !call->step->handles_errors && !message->piece) {
        *message->travel.kept = true;
    }
}

bool step_emit(StepCall *call, Message *message, GError **error) {
    if (!adopt(call, message)) {
        return true;
    }
    if (call->body_before) {
        place_result(call, message);
    }
    call->step->emitted++;
    trace(call->step, EVENT_EMIT, message);
    return deliver(call->step->next, message) || stop_call(call, error);
}

bool step_fail_record(StepCall *call, Message *record, GError *cause, GError **error) {
    if (!adopt(call, record)) {
        g_error_free(cause);
        return true;
    }
    return handle_failure(call->step, record, cause) || stop_call(call, error);
}

bool step_reject(StepCall *call, Message *message, const Route *otherwise, GError **error) {
    Ticket *ticket = message->travel.ticket;
    if (call->body_before) {
        message_set_body(message, body_ref(call->body_before));
    }
    call->step->rejected++;
    trace(call->step, EVENT_REJECTED, message);
    bool may_go_on = true;
    bool kept = false;
    if (otherwise) {
        g_autoptr(Message) view = message_new_view(message);
        kept = offer_to_route(otherwise, view, &may_go_on);
    }
    /* Inside a side route, it is for that route's owner to say what the rejection means. */
    if (message->travel.kept) {
        *message->travel.kept |= kept;
    } else if (!message->piece) {
        *(kept ? &ticket->taken : &ticket->rejected) = true;
    }
    return may_go_on || stop_call(call, error);
}

void **step_collection_slot(StepCall *call, const Message *message) {
    Collection *collection = message->travel.collection;
    if (collection == NULL) {
        return NULL;
    }
    for (GList *link = collection->slots.head; link; link = link->next) {
        if (((Slot *)link->data)->step == call->step) {
            return &((Slot *)link->data)->content;
        }
    }
    message->travel.ticket->collected = true;
    Slot *slot = g_new0(Slot, 1);
    slot->step = call->step;
    g_queue_push_tail(&collection->slots, slot);
    return &slot->content;
}

static bool end_slot(const Slot *slot, const Message *file, bool whole) {
    g_autoptr(Message) view = message_new_view(file);
    StepCall call = {.step = slot->step, .input = view, .cancellable = slot->step->run->abandon};
    view->travel.cancellable = call.cancellable;
    g_autoptr(GError) cause = NULL;
    if (slot->step->type->end_collection(&call, slot->content, view, whole, &cause) || !whole) {
        return true;
    }
    return !call.stopped_below && handle_failure(slot->step, view, g_steal_pointer(&cause));
}

static bool end_collection(Collection *collection, Message *file, bool read_whole) {
    file->travel.collection = NULL;
    bool may_go_on = true;
    for (Slot *slot = NULL; (slot = g_queue_pop_head(&collection->slots)); g_free(slot)) {
        /* A retry writes the output again, which must not find a partial one in its way. */
        bool whole = read_whole && ticket_wait_for_sends(&file->travel);
        may_go_on &= slot->content == NULL || end_slot(slot, file, whole);
    }
    return may_go_on;
}

static bool take_input_part(StepCall *call, Message *message, GError **error) {
    const StepSettings *settings = &call->step->settings;
    if (G_LIKELY(!names_part(settings->in) && !names_part(settings->out))) {
        return true;
    }
    Body *given = names_part(settings->in) ? message_part(message, settings->in) : message->body;
    if (given == NULL) {
        return fail(error, ERROR_INVALID, "the message has no part named '%s'", settings->in);
    }
    call->body_before = body_ref(message->body);
    call->body_given = body_ref(given);
    message_set_body(message, body_ref(given));
    return true;
}

static bool process_with_retries(StepCall *call, GError **error) {
    Step *step = call->step;
    const RunOptions *options = &step->run->options;
    for (int failures = 1;; failures++) {
        if (G_UNLIKELY(options->stand_in)
                ? options->stand_in(call, call->input, options->observer_data, error)
                : step->type->process(call, call->input, error)) {
            return true;
        }
        if (call->has_emitted || call->stopped_below ||
            !step_should_retry(step, failures, *error)) {
            return false;
        }
        g_clear_error(error);
    }
}

/* Reading a file and waiting can take for ever, so the first interrupt ends them. */
static GCancellable *cancellable_for(const Step *step, const Ticket *ticket) {
    bool reads_source_file = step->type->splits && ticket->origin->file && !ticket->gathered;
    return step->type->pauses || reads_source_file ? step->run->stop : step->run->abandon;
}

static bool run_step(Step *step, Message *message) {
    StepCall call = {.step = step,
                     .input = message,
                     .cancellable = cancellable_for(step, message->travel.ticket)};
    Collection collection = {G_QUEUE_INIT};
    bool collects = step->type->splits && message->file && message->travel.collection == NULL;
    if (collects) {
        message->travel.collection = &collection;
    }
    GError *cause = NULL;
    bool done = take_input_part(&call, message, &cause) && process_with_retries(&call, &cause);
    if (call.body_before) {
        message_set_body(message, call.body_before);
        body_unref(call.body_given);
    }
    bool may_go_on = !collects || end_collection(&collection, message, done);
    if (done) {
        note_kept(&call, message);
        return may_go_on;
    }
    if (call.stopped_below) {
        g_clear_error(&cause);
        return false;
    }
    return handle_failure(step, message, cause) && may_go_on;
}

static bool must_stop(const Step *step, const Message *message) {
    Ticket *ticket = message->travel.ticket;
    if (ticket->given_up || g_cancellable_is_cancelled(step->run->abandon)) {
        return true;
    }
    return step->type->removes && !ticket_wait_for_sends(&message->travel);
}

/* False when the item has been given up, which its ticket then knows. */
static bool deliver(Step *step, Message *message) {
    if (step == NULL) {
        if (message->travel.kept == NULL && !message->travel.ticket->passed) {
            message->travel.ticket->passed = true;
        }
        return true;
    }
    trace(step, EVENT_ENTER, message);
    if (must_stop(step, message)) {
        return handle_failure(step, message, interruption());
    }
    step->entered++;
    return run_step(step, message);
}

void lane_run(Ticket *ticket, Step *from) {
    g_autoptr(Message) message = message_new_view(ticket->origin);
    message->travel = (Travel){.ticket = ticket,
                               .cancellable = ticket->run->abandon,
                               .frozen_time = ticket->run->options.frozen_time};
    if (!ticket->gathered && names_part(from->settings.out)) {
        message_set_part(message, from->settings.out, body_ref(message->body));
    }
    from->emitted++;
    trace(from, EVENT_EMIT, message);
    deliver(from->next, message);
}
