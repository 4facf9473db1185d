/* Acknowledgement. An item's ticket is held by its lane and by each Pending made from it, and the
 * last release settles the item with its source. */
#include "run_state.h"

#include "penstock/base/digest.h"

/* Past this, a file is plainly not what the flow expects, and its other rows are not tried. */
enum {
    MOST_FAILED_RECORDS = 1000
};

struct Pending {
    Ticket *ticket;
    Step *step;
    RecordRange records;
    Message *message; /* kept only when on_error could want it */
};

typedef struct {
    Step *step;
    LastAct act;
    char *argument;
} Postponed;

static int compare_ranges(const void *left, const void *right) {
    gint64 a = ((const RecordRange *)left)->first;
    gint64 b = ((const RecordRange *)right)->first;
    return (a > b) - (a < b);
}

static GArray *ranges_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(RecordRange));
}

Ticket *ticket_new(Run *run, const SourceItem *item) {
    Ticket *ticket = g_new0(Ticket, 1);
    ticket->run = run;
    ticket->origin = item->message;
    ticket->label = g_strdup(item->label ? item->label : item->id);
    ticket->group = g_strdup(item->group);
    ticket->handle = item->handle;
    ticket->holds = 1;
    Body *body = message_body(item->message);
    ticket->bytes = body_is_stream(body) ? 0 : body_size(body);
    ticket->resume.seen = item->resume.seen;
    if (item->resume.failed) {
        ticket->resume.failed = g_array_copy(item->resume.failed);
        g_array_sort(ticket->resume.failed, compare_ranges);
    }
    if (item->id) {
        HexDigest hash = digest_sha256_hex(item->id, strlen(item->id));
        message_set_header(item->message, "exchangeId", json_new_string_sized(hash.text, 32));
    }
    return ticket;
}

static void postponed_free(void *data) {
    g_free(((Postponed *)data)->argument);
    g_free(data);
}

static void ticket_free(Ticket *ticket) {
    message_free(ticket->origin);
    g_free(ticket->label);
    g_free(ticket->group);
    g_clear_pointer(&ticket->resume.failed, g_array_unref);
    g_clear_pointer(&ticket->failed_records, g_array_unref);
    g_clear_pointer(&ticket->gathered, g_ptr_array_unref);
    g_slist_free_full(ticket->last_acts, postponed_free);
    g_clear_error(&ticket->error);
    g_free(ticket);
}

void ticket_fail(Ticket *ticket, RecordRange records, GError *cause, bool give_up) {
    HOLD_LOCK(&ticket->lock);
    if (ticket->failed_records == NULL) {
        ticket->failed_records = ranges_new();
    }
    if (records.last > 0) {
        g_array_append_val(ticket->failed_records, records);
        ticket->first_failed =
            ticket->first_failed ? MIN(ticket->first_failed, records.first) : records.first;
    }
    if (give_up || ticket->failed_records->len >= MOST_FAILED_RECORDS) {
        ticket->given_up = true;
    }
    /* The first real failure is the one to report. */
    if (ticket->error == NULL || error_is_cancelled(ticket->error)) {
        g_clear_error(&ticket->error);
        ticket->error = g_steal_pointer(&cause);
    }
    g_clear_error(&cause);
}

bool ticket_skips_record(Ticket *ticket, gint64 record) {
    ticket->seen = record;
    if (record > ticket->resume.seen) {
        return false;
    }
    GArray *failed = ticket->resume.failed;
    for (; failed && ticket->resume_cursor < failed->len; ticket->resume_cursor++) {
        RecordRange range = g_array_index(failed, RecordRange, ticket->resume_cursor);
        if (record <= range.last) {
            return record < range.first;
        }
    }
    return true;
}

bool ticket_wait_for_sends(const Travel *travel) {
    Ticket *ticket = travel->ticket;
    HOLD_LOCK(&ticket->lock);
    /* A destination's thread cannot wait for the sends that it has yet to settle itself. */
    while ((travel->settling ? ticket->unconfirmed_on_error : ticket->unconfirmed) > 0) {
        g_cond_wait(&ticket->confirmed, &ticket->lock);
    }
    return ticket->error == NULL;
}

/* This run's progress, and an earlier run's for the records that this one did not reach. */
static Progress progress_of(Ticket *ticket) {
    if (ticket->collected || ticket->failed_records == NULL) {
        return ticket->resume;
    }
    for (guint i = 0; ticket->resume.failed && i < ticket->resume.failed->len; i++) {
        RecordRange range = g_array_index(ticket->resume.failed, RecordRange, i);
        range.first = MAX(range.first, ticket->seen + 1);
        if (range.first <= range.last) {
            g_array_append_val(ticket->failed_records, range);
        }
    }
    return (Progress){MAX(ticket->seen, ticket->resume.seen), ticket->failed_records};
}

static Settlement judge(Ticket *ticket) {
    Settlement settlement = {.outcome = OUTCOME_DELIVERED, .safe_to_remove = true};
    if (ticket->error) {
        bool interrupted = error_is_cancelled(ticket->error);
        return (Settlement){.outcome = interrupted ? OUTCOME_RELEASED : OUTCOME_FAILED,
                            .error = interrupted ? NULL : ticket->error,
                            .progress = progress_of(ticket)};
    }
    if (!ticket->passed && ticket->rejected) {
        settlement = (Settlement){.outcome = OUTCOME_FILTERED};
    } else if (ticket->diverted) {
        settlement.outcome = OUTCOME_FAILED;
    } else if (!ticket->passed && ticket->taken) {
        settlement.outcome = OUTCOME_FILTERED;
    }
    return settlement;
}

static void perform_last_acts(Ticket *ticket) {
    for (GSList *link = ticket->last_acts; link && judge(ticket).safe_to_remove;
         link = link->next) {
        Postponed *postponed = link->data;
        GError *cause = NULL;
        if (!postponed->act(postponed->step, postponed->argument, &cause)) {
            lane_handle_failure(postponed->step, ticket, NULL, (RecordRange){0}, cause);
        }
    }
}

static void count_unconfirmed(const Pending *pending, int change) {
    Ticket *ticket = pending->ticket;
    if (!pending->step->type->gathers) {
        HOLD_LOCK(&ticket->lock);
        ticket->unconfirmed += change;
        ticket->unconfirmed_on_error += pending->step->handles_errors ? change : 0;
        if (change < 0) {
            g_cond_broadcast(&ticket->confirmed);
        }
    }
}

static void pending_finish(Pending *pending) {
    Ticket *ticket = pending->ticket;
    count_unconfirmed(pending, -1);
    message_free(pending->message);
    g_free(pending);
    ticket_release(ticket);
}

/* What happened to a gathered message happened to each of its ingredients. */
static void settle_gathered(Ticket *whole) {
    for (guint i = 0; i < whole->gathered->len; i++) {
        Pending *pending = whole->gathered->pdata[i];
        Ticket *part = pending->ticket;
        if (whole->error) {
            ticket_fail(part, pending->records, g_error_copy(whole->error), true);
        }
        if (whole->diverted) {
            part->diverted = true;
        } else if (whole->passed) {
            part->passed = true;
        } else if (whole->rejected) {
            part->rejected = true;
        }
        pending_finish(pending);
    }
}

void ticket_release(Ticket *ticket) {
    if (atomic_fetch_sub(&ticket->holds, 1) > 1) {
        return;
    }
    perform_last_acts(ticket);
    if (ticket->gathered) {
        settle_gathered(ticket);
    } else {
        Settlement settlement = judge(ticket);
        schedule_settled(ticket, &settlement);
    }
    ticket_free(ticket);
}

Pending *step_defer(StepCall *call, const Message *message) {
    Step *step = call_step(call);
    Ticket *ticket = message->travel.ticket;
    bool routed = step->flow->error_route.first && !step->handles_errors;
    Pending *pending = g_new(Pending, 1);
    *pending = (Pending){ticket,
                         step,
                         {message->travel.record, message->travel.record},
                         routed ? message_copy(message) : NULL};
    ticket->holds++;
    count_unconfirmed(pending, 1);
    return pending;
}

bool pending_extend(Pending *pending, const Message *message) {
    if (pending->ticket != message->travel.ticket) {
        return false;
    }
    /* on_error cannot be handed several messages as one, so a failure now fails the item. */
    g_clear_pointer(&pending->message, message_free);
    pending->records.first = MIN(pending->records.first, message->travel.record);
    pending->records.last = MAX(pending->records.last, message->travel.record);
    return true;
}

bool pending_follows_failure(const Pending *pending) {
    HOLD_LOCK(&pending->ticket->lock);
    gint64 first_failed = pending->ticket->first_failed;
    return first_failed > 0 && first_failed <= pending->records.first;
}

bool message_holds_up_group(const Message *message) {
    return message->travel.ticket->group != NULL;
}

char *step_message_key(const StepCall *call, const Message *message) {
    const Step *step = call_step(call);
    g_autofree char *position = message_position(message);
    const char *item = message_header_text(message->travel.ticket->origin, "exchangeId");
    g_autofree char *all =
        g_strjoin(" ", step->flow->fingerprint.text, step->path, position, item, NULL);
    return g_strdup(digest_sha256_hex(all, strlen(all)).text);
}

void pending_settle(Pending *pending, GError *error) {
    Ticket *ticket = pending->ticket;
    if (error && pending->message) {
        pending->message->travel = (Travel){.ticket = ticket,
                                            .cancellable = ticket->run->abandon,
                                            .settling = true,
                                            .record = pending->records.first};
    }
    if (error) {
        lane_handle_failure(pending->step, ticket, pending->message, pending->records, error);
        schedule_flush(ticket->run);
    }
    pending_finish(pending);
}

void step_postpone(StepCall *call, const Message *message, LastAct act, const char *argument) {
    Ticket *ticket = message->travel.ticket;
    HOLD_LOCK(&ticket->lock);
    for (GSList *link = ticket->last_acts; link; link = link->next) {
        Postponed *earlier = link->data;
        if (earlier->step == call_step(call) && g_str_equal(earlier->argument, argument)) {
            return;
        }
    }
    Postponed *postponed = g_new(Postponed, 1);
    *postponed = (Postponed){call_step(call), act, g_strdup(argument)};
    ticket->last_acts = g_slist_append(ticket->last_acts, postponed);
}

void step_emit_gathered(Step *step, Message *message, GPtrArray *pendings) {
    /* The same ingredients give the same exchangeId, and so the same file name. */
    g_autoptr(GString) id = g_string_new(step->path);
    for (guint i = 0; i < pendings->len; i++) {
        const Pending *pending = pendings->pdata[i];
        const char *exchange = message_header_text(pending->ticket->origin, "exchangeId");
        g_string_append_printf(id, " %s:%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT,
                               exchange ? exchange : "", pending->records.first,
                               pending->records.last);
    }
    g_autofree char *label = g_strdup_printf("the output of %s", step_name(step));
    Ticket *ticket =
        ticket_new(step->run, &(SourceItem){.message = message, .id = id->str, .label = label});
    ticket->gathered = pendings;
    lane_run(ticket, step);
    schedule_flush(step->run);
    ticket_release(ticket);
}
