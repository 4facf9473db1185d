/* The source of a job on messages that a peek already holds, which are so received only once. */
#include "penstock/base/text.h"
#include "penstock/steps/sqs_headers.h"
#include "queue_job_state.h"

enum {
    MOST_AT_ONCE = 200
};

typedef struct {
    bool delete;
    bool delete_filtered;

    guint next;
    gint64 unheld;
} Cursor;

static const Field fields[] = {
    {.name = "delete",
     .type = FIELD_BOOLEAN,
     .fallback = "true",
     .offset = offsetof(Cursor, delete)},
    {.name = "delete_filtered", .type = FIELD_BOOLEAN, .offset = offsetof(Cursor, delete_filtered)},
    {0},
};

static const HeldSource *held_of(const Step *step) {
    return (const HeldSource *)step_type(step);
}

static bool open_held(Step *step, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    const Cursor *cursor = step_state(step);
    return !(cursor->delete || cursor->delete_filtered) ||
           session_check_writable(held_of(step)->session, error);
}

static PollResult poll_held(Step *step, Poll *poll, G_GNUC_UNUSED GError **error) {
    const HeldSource *held = held_of(step);
    Cursor *cursor = step_state(step);
    int most = MIN(poll_wanted(poll), MOST_AT_ONCE);
    for (int added = 0; added < most && cursor->next < held->messages->len; cursor->next++) {
        SqsMessage *message = held->messages->pdata[cursor->next];
        if (!peek_holds(held->peek, message)) {
            cursor->unheld++;
            continue;
        }
        const char *group = held->fifo ? pairs_get(message->system, "MessageGroupId") : NULL;
        poll_add(poll, &(SourceItem){.message = sqs_to_flow_message(message, true),
                                     .id = message->id,
                                     .group = group,
                                     .handle = message});
        added++;
    }
    return cursor->next < held->messages->len ? POLL_MORE : POLL_ENDED;
}

static void settle_held(Step *step, void *message, const Settlement *settlement) {
    const Cursor *cursor = step_state(step);
    if ((settlement->safe_to_remove && cursor->delete) ||
        (settlement->outcome == OUTCOME_FILTERED && cursor->delete_filtered)) {
        peek_delete(held_of(step)->peek, message);
    }
}

static void finish(Step *step) {
    const Cursor *cursor = step_state(step);
    g_autoptr(GError) error = NULL;
    if (!peek_finish_deletes(held_of(step)->peek, &error)) {
        step_remark(step, true, "%s", error->message);
    }
    if (cursor->unheld > 0) {
        g_autofree char *count = text_plural(cursor->unheld, "message");
        step_remark(step, true, "%s no longer held, and so left alone", count);
    }
}

const StepType held_source_type = {
    .name = "peek",
    .summary = "Take the selected messages",
    .fields = fields,
    .state_size = sizeof(Cursor),
    .open = open_held,
    .source = &(const SourceType){.lanes = 64,
                                  .finite = true,
                                  .poll = poll_held,
                                  .settle = settle_held,
                                  .finish = finish},
};
