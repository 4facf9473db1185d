#include "penstock/flow/stepping.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"

enum {
    FRAMES_ALWAYS_KEPT = 8
};

/* What a step was last given. */
typedef struct {
    Snapshot *before;
    Frame *parent;
} Turn;

struct Stepping {
    Run *run;
    SteppingSetup setup;
    GThread *thread;
    GCancellable *stop;
    GCancellable *abandon;
    GError *error;

    /* Held through a pause, since a step that gathers may emit on a thread of its own. */
    GMutex observing;  /* for these */
    GHashTable *turns; /* by Step */
    Step *unanswered;  /* it has been entered, and has shown no result */
    gint64 clock_us;   /* when the engine last got control */
    gint64 items;
    char *sought_place;
    char *sought_position;
    bool sought_reached;

    GMutex lock; /* for all below */
    GCond changed;
    SteppingState state;
    Pace pace;
    int steps_owed; /* asked for while one was running */
    bool leaving;
    bool has_item;
    GHashTable *breakpoints; /* a place -> its Condition, or NULL for always */
    bool breaks_on_error;
    GQueue history;
    gint64 history_bytes;
    GPtrArray *notes;  /* for the next frame */
    Message *editable; /* the paused lane's own */
};

static void turn_free(void *data) {
    Turn *turn = data;
    snapshot_unref(turn->before);
    frame_unref(turn->parent);
    g_free(turn);
}

static void remember(Stepping *stepping, Frame *frame) {
    g_queue_push_tail(&stepping->history, frame);
    stepping->history_bytes += frame_weight(frame);
    while (stepping->history.length > STEPPING_HISTORY_FRAMES ||
           (stepping->history_bytes > STEPPING_HISTORY_BYTES &&
            stepping->history.length > FRAMES_ALWAYS_KEPT)) {
        g_autoptr(Frame) oldest = g_queue_pop_head(&stepping->history);
        stepping->history_bytes -= frame_weight(oldest);
    }
}

static Frame *take_latest(Stepping *stepping) {
    Frame *latest = g_queue_pop_tail(&stepping->history);
    stepping->history_bytes -= frame_weight(latest);
    return latest;
}

static void announce(Stepping *stepping, SteppingState state) {
    stepping->state = state;
    g_cond_broadcast(&stepping->changed);
    if (stepping->setup.changed) {
        stepping->setup.changed(stepping->setup.data);
    }
}

/* With the lock held. */
static void park(Stepping *stepping, Message *editable) {
    g_clear_pointer(&stepping->sought_place, g_free);
    stepping->steps_owed = 0;
    stepping->editable = editable;
    announce(stepping, STEPPING_PAUSED);
    while (stepping->state == STEPPING_PAUSED && !stepping->leaving) {
        g_cond_wait(&stepping->changed, &stepping->lock);
    }
    stepping->editable = NULL;
}

static bool is_within(const char *position, const char *outer) {
    size_t length = strlen(outer);
    return length == 0 || (g_str_has_prefix(position, outer) &&
                           (position[length] == '\0' || position[length] == '.'));
}

static bool is_sought(Stepping *stepping, const Frame *frame) {
    bool within = is_within(frame->position, stepping->sought_position);
    bool above = is_within(stepping->sought_position, frame->position);
    bool passed_by = stepping->sought_reached && !within;
    stepping->sought_reached |= within;
    return passed_by || frame->kind == FRAME_SETTLED ||
           ((within || above) && g_str_equal(frame->place, stepping->sought_place)) ||
           (above && frame->kind == FRAME_FAILED) ||
           (within && above && frame->kind != FRAME_PASSED);
}

static bool pauses_at(Stepping *stepping, const Frame *frame) {
    if (frame->kind == FRAME_SETTLED && stepping->setup.input) {
        return false; /* nothing follows a sample, so its run may as well end */
    }
    if (stepping->pace == PACE_STEP) {
        return stepping->steps_owed-- == 0 || frame->kind == FRAME_SETTLED;
    }
    if (stepping->sought_place) {
        return is_sought(stepping, frame);
    }
    return (frame->kind == FRAME_FAILED && stepping->breaks_on_error) ||
           (frame->kind == FRAME_SETTLED && stepping->pace == PACE_ITEM);
}

/* Takes what `content` points to. */
static void add_frame(Stepping *stepping, Frame content, Message *editable) {
    HOLD_LOCK(&stepping->lock);
    content.notes = g_steal_pointer(&stepping->notes);
    content.item = stepping->items;
    stepping->has_item = content.kind != FRAME_SETTLED;
    Frame *frame = frame_new(content);
    remember(stepping, frame);
    if (pauses_at(stepping, frame)) {
        park(stepping, editable);
    }
}

static Frame turn_of(Stepping *stepping, FrameKind kind, Step *step, const Message *message) {
    const Turn *turn = g_hash_table_lookup(stepping->turns, step);
    message = message || turn == NULL ? message : turn->before->message;
    return (Frame){.kind = kind,
                   .place = g_strdup(step_path(step)),
                   .step = g_strdup(step_name(step)),
                   .position = message ? message_position(message) : g_strdup(""),
                   .parent = turn ? frame_ref(turn->parent) : NULL,
                   .before = turn ? snapshot_ref(turn->before) : NULL,
                   .elapsed_us = g_get_monotonic_time() - stepping->clock_us};
}

static bool breaks_at(Stepping *stepping, const Step *step, Message *message) {
    g_mutex_lock(&stepping->lock);
    g_autoptr(GHashTable) breakpoints = g_hash_table_ref(stepping->breakpoints);
    bool watching = stepping->pace != PACE_STEP && stepping->sought_place == NULL;
    g_mutex_unlock(&stepping->lock);
    void *condition = NULL;
    if (!watching ||
        !g_hash_table_lookup_extended(breakpoints, step_path(step), NULL, &condition)) {
        return false;
    }
    Scope scope = message_scope(message);
    bool matches = false;
    return condition == NULL || (condition_test(condition, &scope, &matches, NULL) && matches);
}

static void enter(Stepping *stepping, const FlowEvent *event) {
    Turn *turn = g_new(Turn, 1);
    turn->parent = stepping_latest(stepping);
    Snapshot *last = turn->parent->after ? turn->parent->after : turn->parent->before;
    turn->before = turn->parent->kind == FRAME_PASSED
                       ? snapshot_ref(last)
                       : snapshot_new(event->message, last, stepping->abandon);
    g_hash_table_insert(stepping->turns, event->step, turn);
    stepping->unanswered = event->step;
    if (!breaks_at(stepping, event->step, event->message)) {
        return;
    }
    Frame waiting = turn_of(stepping, FRAME_WAITING, event->step, event->message);
    waiting.item = stepping->items;
    HOLD_LOCK(&stepping->lock);
    remember(stepping, frame_new(waiting));
    park(stepping, event->message);
    g_autoptr(Frame) left = take_latest(stepping);
    snapshot_unref(turn->before);
    turn->before = snapshot_ref(left->before);
}

static void answer(Stepping *stepping, FrameKind kind, const FlowEvent *event) {
    Frame frame = turn_of(stepping, kind, event->step, event->message);
    g_autofree char *given = frame.before ? message_position(frame.before->message) : NULL;
    bool bad_record = kind == FRAME_FAILED && event->message && !text_equal(given, frame.position);
    if (kind == FRAME_PASSED || bad_record) {
        frame.after = snapshot_new(event->message, frame.before, stepping->abandon);
    }
    frame.error = event->error ? g_strdup(event->error->message) : NULL;
    if (kind == FRAME_PASSED && frame.before == NULL) {
        stepping->items++;
        /* Nothing enters a source, so its breakpoint is on what comes out. */
        if (breaks_at(stepping, event->step, event->message)) {
            stepping_pause(stepping);
        }
    }
    add_frame(stepping, frame, kind == FRAME_PASSED ? event->message : NULL);
}

static void settle(Stepping *stepping, const FlowEvent *event) {
    const GError *error = event->settlement->error;
    g_hash_table_remove_all(stepping->turns);
    add_frame(stepping,
              (Frame){.kind = FRAME_SETTLED,
                      .place = g_strdup(""),
                      .step = g_strdup(event->text),
                      .position = g_strdup(""),
                      .parent = stepping_latest(stepping),
                      .error = error ? g_strdup(error->message) : NULL,
                      .outcome = event->settlement->outcome},
              NULL);
}

static void add_note(Stepping *stepping, const FlowEvent *event) {
    HOLD_LOCK(&stepping->lock);
    if (stepping->notes == NULL) {
        stepping->notes = g_ptr_array_new_with_free_func((GDestroyNotify)note_free);
    }
    g_ptr_array_add(stepping->notes, note_new(event));
}

/* An item that arrives while the operator leaves is given up like any other. */
static bool is_leaving(Stepping *stepping) {
    if (g_cancellable_is_cancelled(stepping->stop)) {
        g_cancellable_cancel(stepping->abandon);
    }
    return g_cancellable_is_cancelled(stepping->stop);
}

static void observe_turn(Stepping *stepping, const FlowEvent *event) {
    Step *unanswered = g_steal_pointer(&stepping->unanswered);
    if (unanswered && (unanswered != event->step || event->kind == EVENT_ENTER)) {
        add_frame(stepping, turn_of(stepping, FRAME_ABSORBED, unanswered, NULL), NULL);
        stepping->clock_us = g_get_monotonic_time();
    }
    if (is_leaving(stepping)) {
        return;
    }
    if (event->kind == EVENT_ENTER) {
        enter(stepping, event);
    } else if (event->kind == EVENT_SETTLED) {
        settle(stepping, event);
    } else {
        answer(stepping,
               event->kind == EVENT_EMIT     ? FRAME_PASSED
               : event->kind == EVENT_FAILED ? FRAME_FAILED
                                             : FRAME_REJECTED,
               event);
    }
}

static void observe(const FlowEvent *event, void *data) {
    Stepping *stepping = data;
    if (event->kind == EVENT_LOG || event->kind == EVENT_WARNING || event->kind == EVENT_EFFECT) {
        add_note(stepping, event);
        return;
    }
    HOLD_LOCK(&stepping->observing);
    observe_turn(stepping, event);
    is_leaving(stepping);
    stepping->clock_us = g_get_monotonic_time();
}

static void *execute(void *data) {
    Stepping *stepping = data;
    stepping_free(stepping->setup.replaces);
    stepping->clock_us = g_get_monotonic_time();
    run_execute(stepping->run, stepping->stop, stepping->abandon, &stepping->error);
    HOLD_LOCK(&stepping->lock);
    announce(stepping, STEPPING_ENDED);
    return NULL;
}

static GHashTable *breakpoints_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)condition_free);
}

Stepping *stepping_start(Flow *flow, const SteppingSetup *setup) {
    Stepping *stepping = g_new(Stepping, 1);
    *stepping = (Stepping){.setup = *setup,
                           .stop = g_cancellable_new(),
                           .abandon = g_cancellable_new(),
                           .turns = g_hash_table_new_full(NULL, NULL, NULL, turn_free),
                           .sought_place = g_strdup(setup->place),
                           .sought_position = g_strdup(setup->position ? setup->position : ""),
                           .pace = setup->place ? PACE_ITEM : PACE_STEP,
                           .breakpoints = breakpoints_new(),
                           .breaks_on_error = true};
    /* Bounded, so that whatever stays at the source is held, seen once, and released at the end. */
    stepping->run = run_new(flow, &(RunOptions){.session = setup->session,
                                                .drain = true,
                                                .rehearsal = !setup->sends,
                                                .receive_confirmed = true,
                                                .input = setup->input,
                                                .trace = true,
                                                .action = "flow step",
                                                .observe = observe,
                                                .observer_data = stepping});
    stepping->thread = g_thread_new("stepping", execute, stepping);
    return stepping;
}

void stepping_free(Stepping *stepping) {
    if (stepping == NULL) {
        return;
    }
    g_cancellable_cancel(stepping->stop);
    g_mutex_lock(&stepping->lock);
    stepping->leaving = true;
    /* A receive is left to finish: cancelled, it could hide a message that nobody releases. */
    if (stepping->has_item && stepping->state == STEPPING_RUNNING) {
        g_cancellable_cancel(stepping->abandon);
    }
    g_cond_broadcast(&stepping->changed);
    g_mutex_unlock(&stepping->lock);
    g_thread_join(stepping->thread);

    g_queue_clear_full(&stepping->history, (GDestroyNotify)frame_unref);
    g_hash_table_unref(stepping->turns);
    g_hash_table_unref(stepping->breakpoints);
    g_clear_pointer(&stepping->notes, g_ptr_array_unref);
    run_free(stepping->run);
    g_object_unref(stepping->stop);
    g_object_unref(stepping->abandon);
    g_clear_error(&stepping->error);
    g_free(stepping->sought_place);
    g_free(stepping->sought_position);
    g_free(stepping);
}

SteppingState stepping_state(Stepping *stepping) {
    HOLD_LOCK(&stepping->lock);
    return stepping->state;
}

SteppingState stepping_wait(Stepping *stepping) {
    HOLD_LOCK(&stepping->lock);
    while (stepping->state == STEPPING_RUNNING) {
        g_cond_wait(&stepping->changed, &stepping->lock);
    }
    return stepping->state;
}

Run *stepping_run(Stepping *stepping) {
    return stepping->run;
}

const GError *stepping_error(Stepping *stepping) {
    return stepping_state(stepping) == STEPPING_ENDED ? stepping->error : NULL;
}

void stepping_go(Stepping *stepping, Pace pace) {
    HOLD_LOCK(&stepping->lock);
    bool stepping_now = stepping->state == STEPPING_RUNNING && stepping->pace == PACE_STEP;
    stepping->steps_owed += stepping_now && pace == PACE_STEP;
    stepping->pace = pace;
    if (stepping->state == STEPPING_PAUSED) {
        stepping->state = STEPPING_RUNNING;
        g_cond_broadcast(&stepping->changed);
    }
}

void stepping_pause(Stepping *stepping) {
    HOLD_LOCK(&stepping->lock);
    stepping->pace = PACE_STEP;
    stepping->steps_owed = 0;
}

void stepping_set_breakpoints(Stepping *stepping, const Pairs *breakpoints, bool on_error) {
    const Pairs *variables = step_variables(flow_source(run_flow(stepping->run)));
    GHashTable *compiled = breakpoints_new();
    PAIRS_FOR_EACH (pair, breakpoints) {
        g_hash_table_insert(compiled, g_strdup(pair->name),
                            *pair->value ? condition_compile(pair->value, variables, NULL) : NULL);
    }
    HOLD_LOCK(&stepping->lock);
    g_hash_table_unref(stepping->breakpoints);
    stepping->breakpoints = compiled;
    stepping->breaks_on_error = on_error;
}

Frame *stepping_latest(Stepping *stepping) {
    HOLD_LOCK(&stepping->lock);
    return frame_ref(g_queue_peek_tail(&stepping->history));
}

Frame *stepping_neighbour(Stepping *stepping, const Frame *frame, int distance) {
    HOLD_LOCK(&stepping->lock);
    GList *link = g_queue_find(&stepping->history, frame);
    link = link == NULL ? NULL : distance < 0 ? link->prev : link->next;
    return link ? frame_ref(link->data) : NULL;
}

bool stepping_edit(Stepping *stepping, Body *body, Json *headers) {
    HOLD_LOCK(&stepping->lock);
    Message *message = stepping->state == STEPPING_PAUSED ? stepping->editable : NULL;
    if (message == NULL || (body && body_is_stream(body))) {
        body_unref(body);
        json_free(headers);
        return false;
    }
    if (body) {
        message_set_body(message, body);
    }
    if (headers) {
        message_replace_headers(message, headers);
    }
    g_autoptr(Frame) frame = take_latest(stepping);
    g_autoptr(Snapshot) onward = snapshot_new(message, frame_onward(frame), NULL);
    remember(stepping, frame_edited(frame, onward));
    return true;
}
