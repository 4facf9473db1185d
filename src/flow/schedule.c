/* Feeds the lanes: polls the source within a memory budget, keeps each group in order, and knows
 * when a run is over. Everything here that touches the run's counters holds its lock. */
#include "run_state.h"

enum {
    MOST_UNSETTLED = 10000,
    MOST_UNSETTLED_BYTES = 16 * 1024 * 1024,
    ITEMS_PER_LIMITED_POLL = 10,
    /* So that full speed comes within a few round trips. */
    POLLERS_FOR_A_BUSY_POLL = 4,
    /* So many items in a row failing through no fault of their own means that none will work. */
    MOST_FAULTS_IN_A_ROW = 100,
};

struct Poll {
    Run *run;
    int wanted;
    gint64 pause_ms;
    GPtrArray *tickets;
    gint64 grouped_settled_before;
};

static void poll_until_done(void *data);
static bool has_room(const Run *run);

int poll_wanted(const Poll *poll) {
    return poll->wanted;
}

GCancellable *poll_cancellable(const Poll *poll) {
    return poll->run->stop;
}

void poll_add(Poll *poll, const SourceItem *item) {
    g_ptr_array_add(poll->tickets, ticket_new(poll->run, item));
}

void poll_set_pause(Poll *poll, gint64 milliseconds) {
    poll->pause_ms = milliseconds;
}

void run_abort(Run *run, GError *cause) {
    g_mutex_lock(&run->lock);
    if (run->error == NULL) {
        run->error = g_steal_pointer(&cause);
    }
    g_mutex_unlock(&run->lock);
    g_clear_error(&cause);
    g_cancellable_cancel(run->stop);
}

/* A step may be waiting to fill a batch while the source waits for that batch's items. */
static bool is_stalled(const Run *run) {
    /* A poller that waits for room which is there has been woken, and will bring more. */
    return run->flush_due && run->queued + run->running == 0 &&
           run->pollers_waiting == run->poller_count &&
           (run->poller_count == 0 || run->awaits_group || !has_room(run));
}

static void wake_if_stalled(Run *run) {
    if (is_stalled(run)) {
        g_cond_signal(&run->idle);
    }
}

static void release_untried(Ticket *ticket) {
    GError *cause = g_error_new_literal(G_IO_ERROR, G_IO_ERROR_CANCELLED, "not tried");
    ticket_fail(ticket, (RecordRange){0}, cause, true);
}

static void work_on(void *data) {
    Ticket *ticket = data;
    Run *run = ticket->run;
    g_mutex_lock(&run->lock);
    run->running++;
    if (--run->queued < run->lane_limit && run->pollers_waiting > 0) {
        g_cond_signal(&run->changed);
    }
    g_mutex_unlock(&run->lock);

    if (g_cancellable_is_cancelled(run->stop) || ticket->given_up) {
        release_untried(ticket);
    } else {
        lane_run(ticket, run->flow->source);
    }
    ticket_release(ticket);

    HOLD_LOCK(&run->lock);
    run->flush_due = true;
    run->running--;
    wake_if_stalled(run);
}

static void start(Run *run, Ticket *ticket) {
    run->queued++;
    workers_queue(run->lanes, work_on, ticket);
}

static void admit(Run *run, Ticket *ticket) {
    run->receipt.tally.received++;
    run->unsettled++;
    run->unsettled_bytes += ticket->bytes;
    GQueue *waiting = ticket->group ? g_hash_table_lookup(run->groups, ticket->group) : NULL;
    if (waiting) {
        g_queue_push_tail(waiting, ticket);
        return;
    }
    if (ticket->group) {
        g_hash_table_insert(run->groups, g_strdup(ticket->group), g_queue_new());
        ticket->given_up = g_hash_table_contains(run->blocked_groups, ticket->group);
    }
    start(run, ticket);
}

/* The next of a group starts only now, so a failure can still hold it back. */
static void advance_group(Run *run, const Ticket *ticket, bool blocked) {
    run->grouped_settled++;
    /* A bounded run sees the failed item only once, so whatever comes later must stay behind it. */
    if (blocked && step_is_bounded(run->flow->source)) {
        g_hash_table_add(run->blocked_groups, g_strdup(ticket->group));
    }
    Ticket *next = g_queue_pop_head(g_hash_table_lookup(run->groups, ticket->group));
    if (next == NULL) {
        g_hash_table_remove(run->groups, ticket->group);
        return;
    }
    next->given_up = blocked;
    start(run, next);
}

/* Returns whether the run should go on. */
static bool count_settled(Run *run, const Ticket *ticket, const Settlement *settlement) {
    HOLD_LOCK(&run->lock);
    Tally *tally = &run->receipt.tally;
    gint64 *counts[] = {[OUTCOME_DELIVERED] = &tally->delivered,
                        [OUTCOME_FILTERED] = &tally->filtered,
                        [OUTCOME_FAILED] = &tally->failed,
                        [OUTCOME_RELEASED] = &tally->released};
    (*counts[settlement->outcome])++;
    if (ticket->group) {
        advance_group(run, ticket,
                      !settlement->safe_to_remove && settlement->outcome != OUTCOME_FILTERED);
    }
    run->unsettled--;
    run->unsettled_bytes -= ticket->bytes;
    if (run->pollers_waiting > 0) {
        g_cond_signal(&run->changed);
    }
    if (run->unsettled == 0) {
        g_cond_signal(&run->idle);
    }
    if (settlement->outcome != OUTCOME_RELEASED) {
        bool is_fault = settlement->error && !is_own_fault(settlement->error);
        run->faults_in_a_row = is_fault ? run->faults_in_a_row + 1 : 0;
    }
    return run->faults_in_a_row < MOST_FAULTS_IN_A_ROW;
}

void schedule_settled(Ticket *ticket, const Settlement *settlement) {
    Run *run = ticket->run;
    Step *source = run->flow->source;
    Settlement told = *settlement;
    if (told.outcome != OUTCOME_FAILED && g_cancellable_is_cancelled(run->abandon)) {
        told = (Settlement){.outcome = OUTCOME_RELEASED, .progress = ticket->resume};
    }
    Settlement counted = told;
    told.safe_to_remove &= !run->options.rehearsal;
    if (run->input == NULL && source->type->source->settle) {
        source->type->source->settle(source, ticket->handle, &told);
    }
    if (run->options.trace) {
        run_report(run, &(FlowEvent){.kind = EVENT_SETTLED,
                                     .step = source,
                                     .origin = ticket->origin,
                                     .text = ticket->label,
                                     .settlement = &told});
    }
    if (!count_settled(run, ticket, &counted) && told.error) {
        GError *cause = NULL;
        fail(&cause, ERROR_FAILED, "stopped after %d failures in a row: %s", MOST_FAULTS_IN_A_ROW,
             told.error->message);
        run_abort(run, cause);
    }
}

void schedule_flush(Run *run) {
    HOLD_LOCK(&run->lock);
    run->flush_due = true;
    g_cond_signal(&run->idle);
}

static gint64 items_allowed(const Run *run) {
    if (run->options.trace) {
        return run->unsettled == 0;
    }
    if (run->options.limit == 0) {
        return G_MAXINT;
    }
    gint64 left =
        run->options.limit - run->receipt.tally.delivered - run->unsettled - run->reserved;
    return MIN(left, ITEMS_PER_LIMITED_POLL);
}

static bool has_room(const Run *run) {
    gint64 expected_bytes = run->unsettled_bytes + run->polling * run->last_poll_bytes;
    return run->queued < run->lane_limit && run->unsettled < MOST_UNSETTLED &&
           expected_bytes < MOST_UNSETTLED_BYTES && items_allowed(run) > 0;
}

static bool is_receiving(Run *run) {
    run->exhausted |= run->options.limit > 0 && run->receipt.tally.delivered >= run->options.limit;
    return !run->exhausted && !g_cancellable_is_cancelled(run->stop);
}

static void wait_as_poller(Run *run) {
    run->pollers_waiting++;
    wake_if_stalled(run);
    g_cond_wait(&run->changed, &run->lock);
    run->pollers_waiting--;
}

static bool begin_poll(Run *run, Poll *poll) {
    HOLD_LOCK(&run->lock);
    while (is_receiving(run) && !has_room(run)) {
        wait_as_poller(run);
    }
    if (!is_receiving(run)) {
        return false;
    }
    poll->wanted = (int)items_allowed(run);
    poll->grouped_settled_before = run->grouped_settled;
    run->reserved += run->options.limit > 0 ? poll->wanted : 0;
    run->polling++;
    return true;
}

static void add_poller(Run *run) {
    run->poller_count++;
    workers_queue(run->pollers, poll_until_done, run);
}

static void end_poll(Run *run, Poll *poll, PollResult result) {
    HOLD_LOCK(&run->lock);
    run->reserved -= run->options.limit > 0 ? poll->wanted : 0;
    run->polling--;
    gint64 bytes_before = run->unsettled_bytes;
    for (guint i = 0; i < poll->tickets->len; i++) {
        admit(run, poll->tickets->pdata[i]);
    }
    if (poll->tickets->len > 0) {
        run->last_poll_bytes = run->unsettled_bytes - bytes_before;
    }
    run->exhausted |= result == POLL_ENDED;
    int most = run->lane_limit == 1 ? 1 : run->flow->source->type->source->pollers;
    for (int i = 0; i < POLLERS_FOR_A_BUSY_POLL && result == POLL_BUSY &&
                    run->pollers_waiting == 0 && run->poller_count < most;
         i++) {
        add_poller(run);
    }
    g_cond_signal(&run->changed);
}

typedef enum {
    POLL_AGAIN,
    PAUSE_FIRST,
    RETIRED
} NextMove;

static void retire(Run *run) {
    run->poller_count--;
    g_cond_broadcast(&run->changed);
    g_cond_signal(&run->idle);
}

static NextMove after_empty_poll(Run *run, const Poll *poll) {
    HOLD_LOCK(&run->lock);
    if (run->poller_count == 1 && !step_is_bounded(run->flow->source)) {
        return PAUSE_FIRST;
    }
    /* A group yields nothing while part of it is under way, so that emptiness proves nothing. */
    while (run->poller_count == 1 && is_receiving(run) && g_hash_table_size(run->groups) > 0 &&
           run->grouped_settled == poll->grouped_settled_before) {
        run->awaits_group = true;
        wait_as_poller(run);
        run->awaits_group = false;
    }
    if (run->poller_count == 1 && run->grouped_settled != poll->grouped_settled_before) {
        return POLL_AGAIN;
    }
    run->exhausted |= run->poller_count == 1 && is_receiving(run);
    retire(run);
    return RETIRED;
}

static PollResult poll_source(Run *run, Poll *poll, GError **error) {
    Step *source = run->flow->source;
    if (run->input == NULL) {
        return source->type->source->poll(source, poll, error);
    }
    bool has_id = message_header(run->input, "exchangeId") != NULL;
    poll_add(poll, &(SourceItem){.message = message_copy(run->input),
                                 .id = has_id ? NULL : "sample",
                                 .label = "the sample"});
    return POLL_ENDED;
}

static void poll_until_done(void *data) {
    Run *run = data;
    g_autoptr(GPtrArray) tickets = g_ptr_array_new();
    Poll poll = {.run = run, .tickets = tickets};
    for (int failures = 0; begin_poll(run, &poll); g_ptr_array_set_size(tickets, 0)) {
        g_autoptr(GError) cause = NULL;
        PollResult result = poll_source(run, &poll, &cause);
        end_poll(run, &poll, result);
        failures = result == POLL_FAILED ? failures + 1 : 0;
        if (failures > 0 && !step_should_retry(run->flow->source, failures, cause) &&
            !g_cancellable_is_cancelled(run->stop)) {
            fail_within(&cause, "%s", step_name(run->flow->source));
            run_abort(run, g_steal_pointer(&cause));
        }
        NextMove move = result == POLL_EMPTY ? after_empty_poll(run, &poll) : POLL_AGAIN;
        if (move == RETIRED) {
            return;
        }
        if (move == PAUSE_FIRST) {
            sleep_unless_cancelled(poll.pause_ms, run->stop, NULL);
        }
    }
    HOLD_LOCK(&run->lock);
    retire(run);
}

static void wake_pollers(G_GNUC_UNUSED GCancellable *stop, void *data) {
    Run *run = data;
    HOLD_LOCK(&run->lock);
    g_cond_broadcast(&run->changed);
}

static void flush_steps(Run *run) {
    for (guint i = 0; i < run->flow->steps->len; i++) {
        Step *step = run->flow->steps->pdata[i];
        if (step->opened && step->type->flush) {
            step->type->flush(step);
        }
    }
}

void schedule_until_done(Run *run) {
    gulong handler = g_cancellable_connect(run->stop, G_CALLBACK(wake_pollers), run, NULL);
    g_mutex_lock(&run->lock);
    add_poller(run);
    while (run->poller_count > 0 || run->unsettled > 0) {
        if (is_stalled(run)) {
            run->flush_due = false;
            g_mutex_unlock(&run->lock);
            flush_steps(run);
            g_mutex_lock(&run->lock);
        } else {
            g_cond_wait(&run->idle, &run->lock);
        }
    }
    g_mutex_unlock(&run->lock);
    workers_wait(run->pollers);
    workers_wait(run->lanes);
    g_cancellable_disconnect(run->stop, handler);
}
