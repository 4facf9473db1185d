/* Tells a source how far a long item has come, so that a killed run repeats little of it. */
#include "run_state.h"

enum {
    RECORDS_BETWEEN_LOOKS = 16, /* at the clock */
    INTERVAL = 2 * G_USEC_PER_SEC,
};

/* A gathered record is confirmed only with its whole output, which no wait would bring about. */
static bool gathers(const Flow *flow) {
    for (guint i = 0; i < flow->steps->len; i++) {
        if (((Step *)flow->steps->pdata[i])->type->gathers) {
            return true;
        }
    }
    return false;
}

static bool is_due(Ticket *ticket) {
    gint64 now = g_get_monotonic_time();
    if (now < ticket->checkpoint_due) {
        return false;
    }
    bool started = ticket->checkpoint_due > 0;
    ticket->checkpoint_due = now + INTERVAL;
    return started;
}

void ticket_checkpoint(const Travel *travel) {
    Ticket *ticket = travel->ticket;
    Run *run = ticket->run;
    Step *source = run->flow->source;
    /* Up to where an earlier run came, what it noted still holds. */
    if (ticket->seen % RECORDS_BETWEEN_LOOKS != 0 || ticket->seen <= ticket->resume.seen ||
        source->type->source->checkpoint == NULL || run->options.rehearsal || run->input ||
        travel->kept || !is_due(ticket) || gathers(run->flow)) {
        return;
    }
    /* With no send under way, nothing else changes the failed records. */
    ticket_wait_for_sends(travel);
    if (!ticket->given_up && !g_cancellable_is_cancelled(run->abandon)) {
        source->type->source->checkpoint(source, ticket->handle,
                                         &(Progress){ticket->seen, ticket->failed_records});
    }
}
