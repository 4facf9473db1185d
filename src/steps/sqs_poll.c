#include "queue_lookup.h"
#include "steps.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/holds.h"
#include "penstock/steps/sqs_headers.h"

#include <stdatomic.h>

enum {
    /* One empty reply proves little, so a bounded run asks the queue before it believes one. */
    MOST_DOUBTED_POLLS = 3,
    GROUPS_TO_NAME = 10,
};

typedef struct {
    char *queue;
    gint64 delay_ms;
    gint64 max_messages;
    gint64 wait_ms;
    gint64 visibility_ms;
    bool delete;
    bool delete_filtered;
    bool attributes;
    bool ordered;
    bool create;

    char *url;
    int visibility;
    Holds *holds;
    atomic_int polling;
    atomic_int empty_in_a_row;
    atomic_int under_way;
    atomic_bool ran_dry;
    _Atomic gint64 kept;
    _Atomic gint64 undeleted;
    GMutex lock;
    GHashTable *blocked_groups;
} Poller;

static const Field fields[] = {
    QUEUE_FIELD(Poller),
    {.name = "delete",
     .label = "Delete when delivered",
     .type = FIELD_BOOLEAN,
     .fallback = "true",
     .offset = offsetof(Poller, delete),
     .help = "Delete a message once every destination has confirmed it. Otherwise it comes again."},
    {.name = "delete_filtered",
     .label = "Delete when filtered",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .offset = offsetof(Poller, delete_filtered),
     .help = "Also delete a message that a filter rejects. Otherwise it stays in the queue."},
    {.name = "max_messages",
     .label = "Messages a poll",
     .type = FIELD_INTEGER,
     .fallback = "10",
     .advanced = true,
     .offset = offsetof(Poller, max_messages),
     .help = "The most that one poll takes; SQS gives 10 at most. 0 or less is unlimited. Polls "
             "overlap while there is a backlog."},
    {.name = "wait",
     .label = "Long poll",
     .type = FIELD_DURATION,
     .fallback = "20s",
     .maximum = 20000,
     .advanced = true,
     .offset = offsetof(Poller, wait_ms),
     .help = "How long a poll of an empty queue waits."},
    {.name = "delay",
     .label = "Delay",
     .type = FIELD_DURATION,
     .fallback = "500ms",
     .advanced = true,
     .offset = offsetof(Poller, delay_ms),
     .help = "The pause after an empty poll."},
    {.name = "visibility",
     .label = "Visibility",
     .type = FIELD_DURATION,
     .maximum = 43200000,
     .advanced = true,
     .offset = offsetof(Poller, visibility_ms),
     .help = "How long a message is hidden at a time; it is renewed while held. Without it, the "
             "queue's."},
    {.name = "attributes",
     .label = "Attributes",
     .type = FIELD_BOOLEAN,
     .fallback = "true",
     .advanced = true,
     .offset = offsetof(Poller, attributes),
     .help = "Set the sqsAttr* and sqsMsgAttr* headers, from which a send keeps the message's "
             "attributes."},
    {.name = "ordered",
     .label = "Keep FIFO order",
     .type = FIELD_BOOLEAN,
     .fallback = "true",
     .advanced = true,
     .offset = offsetof(Poller, ordered),
     .help = "On a FIFO queue, take each group's messages one at a time, and let a failure hold "
             "back the rest."},
    CREATE_QUEUE_FIELD(Poller),
    {0},
};

static const Permission permissions[] = {
    {.action = "sqs:GetQueueUrl", .field = "queue"},
    {.action = "sqs:GetQueueAttributes", .field = "queue"},
    {.action = "sqs:ReceiveMessage", .field = "queue"},
    {.action = "sqs:ChangeMessageVisibility", .field = "queue"},
    {.action = "sqs:DeleteMessage", .field = "queue", .when = "delete"},
    {.action = "sqs:DeleteMessage", .field = "queue", .when = "delete_filtered"},
    {.action = "sqs:CreateQueue", .field = "queue", .when = "create"},
    {0},
};

const char *sqs_polled_url(const Step *any_step) {
    const Step *source = step_flow_steps(any_step)->pdata[0];
    return step_type(source) == &sqs_poll_step ? ((Poller *)step_state(source))->url : NULL;
}

static bool flow_has(const Step *step, const StepType *type) {
    const GPtrArray *steps = step_flow_steps(step);
    for (guint i = 0; i < steps->len; i++) {
        if (step_type(steps->pdata[i]) == type) {
            return true;
        }
    }
    return false;
}

static const Step *find_keeping_filter(const Step *source) {
    for (const Step *step = step_next(source); step && step_type(step) != &split_step;
         step = step_next(step)) {
        if (step_type(step) == &filter_step &&
            !route_has_destination(step_route(step, "otherwise"))) {
            return step;
        }
    }
    return NULL;
}

static bool check_never_blocks(Step *step, GError **error) {
    const Poller *poller = step_state(step);
    if (!sqs_is_fifo(poller->url) || step_is_bounded(step)) {
        return true;
    }
    const Step *filter = poller->delete_filtered ? NULL : find_keeping_filter(step);
    if (filter) {
        return fail(error, ERROR_USAGE,
                    "on a FIFO queue, a message that %s (%s) rejects would block its group for "
                    "ever; give the filter "
                    "\"otherwise\" steps, set \"delete_filtered\", or run with --drain",
                    step_path(filter), step_name(filter));
    }
    return poller->delete || flow_has(step, &sqs_delete_step) ||
           fail(error, ERROR_USAGE,
                "on a FIFO queue, a message that is not deleted would block its group for ever; "
                "set \"delete\", or run with --drain");
}

static void note_trouble(HoldTrouble trouble, const char *id, const GError *cause, void *step) {
    Poller *poller = step_state(step);
    poller->undeleted += trouble == HOLD_UNDELETED;
    if (trouble == HOLD_UNDELETED && error_is(cause, ERROR_DENIED)) {
        GError *reason = g_error_copy(cause);
        fail_within(&reason, "stopped, since each message would be delivered again and again");
        step_end_run(step, reason);
    } else if (trouble == HOLD_UNDELETED && !error_is_cancelled(cause)) {
        step_warn(step, "could not delete %s, so it will come again: %s", id, cause->message);
    } else if (trouble == HOLD_LOST && !flow_has(step, &sqs_delete_step)) {
        step_warn(step, "lost the hold on %s, so it may come again: %s", id, cause->message);
    }
}

static bool open_queue(Step *step, GCancellable *cancellable, GError **error) {
    Poller *poller = step_state(step);
    const char *queue = step_resource(step, "queue", error);
    bool deletes = (poller->delete || poller->delete_filtered) && !step_is_rehearsal(step);
    if (queue == NULL || (deletes && !session_check_writable(step_session(step), error))) {
        return false;
    }
    g_autoptr(Pairs) attributes = NULL;
    poller->url = queue_lookup(step, queue, poller->create, &attributes, cancellable, error);
    if (poller->url == NULL || !check_never_blocks(step, error)) {
        return false;
    }
    gint64 own = pairs_get_integer(attributes, "VisibilityTimeout", 0);
    poller->visibility = holds_visibility(
        poller->visibility_ms == FIELD_UNSET ? own : (poller->visibility_ms + 999) / 1000);
    poller->holds =
        holds_new(step_session(step), poller->url, poller->visibility, note_trouble, step);
    holds_end_with(poller->holds, step_cancellable(step));
    poller->blocked_groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return true;
}

static const char *fifo_group(const Poller *poller, const SqsMessage *message) {
    return sqs_is_fifo(poller->url) ? pairs_get(message->system, "MessageGroupId") : NULL;
}

static Pairs *read_counts(Step *step) {
    const Poller *poller = step_state(step);
    return sqs_get_attributes(session_client(step_session(step)), poller->url,
                              step_cancellable(step), NULL);
}

static PollResult judge_emptiness(Step *step, bool last_poller) {
    Poller *poller = step_state(step);
    if (!step_is_bounded(step) || !last_poller) {
        return POLL_EMPTY;
    }
    /* A FIFO group yields nothing while part of it is at work or not yet deleted. The engine knows
     * the groups of an ordered run, and polls again when one has moved on. */
    if (sqs_is_fifo(poller->url)) {
        if (poller->under_way > 0) {
            return poller->ordered ? POLL_EMPTY : POLL_MORE;
        }
        holds_wait(poller->holds);
    }
    g_autoptr(Pairs) counts = read_counts(step);
    bool doubted = pairs_get_integer(counts, "ApproximateNumberOfMessages", 1) > 0;
    poller->ran_dry = !doubted || ++poller->empty_in_a_row >= MOST_DOUBTED_POLLS;
    return poller->ran_dry ? POLL_EMPTY : POLL_MORE;
}

static PollResult poll_queue(Step *step, Poll *poll, GError **error) {
    Poller *poller = step_state(step);
    if (!strstr(poller->url, "://")) {
        return POLL_ENDED; /* a rehearsal has only said that it would create the queue */
    }
    holds_wait_for_room(poller->holds, poll_cancellable(poll));
    if (g_cancellable_set_error_if_cancelled(poll_cancellable(poll), error)) {
        return POLL_FAILED;
    }
    gint64 most =
        poller->max_messages > 0 ? MIN(poller->max_messages, AWS_BATCH_ENTRIES) : AWS_BATCH_ENTRIES;
    SqsReceive request = {.max_messages = (int)MIN(most, poll_wanted(poll)),
                          .wait_seconds =
                              step_is_bounded(step) ? 1 : (int)((poller->wait_ms + 999) / 1000),
                          .visibility_seconds = poller->visibility,
                          .confirmed = step_receive_confirmed(step)};
    /* A short poll is left to finish: cancelled, it could hide messages that nobody then releases.
     */
    GCancellable *cancellable =
        request.wait_seconds > 1 ? poll_cancellable(poll) : step_cancellable(step);
    poller->polling++;
    g_autoptr(GPtrArray) messages =
        sqs_receive(session_client(step_session(step)), poller->url, &request, cancellable, error);
    bool last_poller = --poller->polling == 0;
    if (messages == NULL) {
        return POLL_FAILED;
    }
    int added = 0;
    for (guint i = 0; i < messages->len; i++) {
        SqsMessage *message = messages->pdata[i];
        if (holds_add(poller->holds, message)) {
            added++;
            poll_add(poll,
                     &(SourceItem){.message = sqs_to_flow_message(message, poller->attributes),
                                   .id = message->id,
                                   .group = poller->ordered ? fifo_group(poller, message) : NULL,
                                   .handle = sqs_message_ref(message)});
        }
    }
    poll_set_pause(poll, poller->delay_ms);
    if (added == 0) {
        return judge_emptiness(step, last_poller);
    }
    poller->under_way += added;
    poller->empty_in_a_row = 0;
    poller->ran_dry = false;
    return added == request.max_messages ? POLL_BUSY : POLL_MORE;
}

static void note_kept(Step *step, const SqsMessage *message, const Settlement *settlement) {
    Poller *poller = step_state(step);
    bool deleted_by_step =
        settlement->outcome == OUTCOME_DELIVERED && flow_has(step, &sqs_delete_step);
    if (deleted_by_step && !step_is_rehearsal(step)) {
        holds_forget(poller->holds, message->id);
        return;
    }
    poller->kept++;
    if (fifo_group(poller, message) && settlement->outcome != OUTCOME_RELEASED) {
        HOLD_LOCK(&poller->lock);
        g_hash_table_add(poller->blocked_groups, g_strdup(fifo_group(poller, message)));
    }
}

static void settle_message(Step *step, void *handle, const Settlement *settlement) {
    Poller *poller = step_state(step);
    g_autoptr(SqsMessage) message = handle;
    bool done = settlement->safe_to_remove ||
                (step_is_rehearsal(step) && settlement->outcome == OUTCOME_DELIVERED);
    bool deletes = (done && poller->delete) ||
                   (settlement->outcome == OUTCOME_FILTERED && poller->delete_filtered);
    if (deletes && step_reports_effects(step)) {
        Json *details = json_new_object();
        json_add_string(details, "id", message->id);
        step_report_effect(step, "delete from", sqs_queue_name(poller->url), details);
    }
    if (deletes && !step_is_rehearsal(step)) {
        holds_delete(poller->holds, message->id);
    } else if (step_is_bounded(step)) {
        /* It stays held until the run ends, so that the run sees it once. */
        note_kept(step, message, settlement);
    } else if (settlement->outcome == OUTCOME_RELEASED) {
        holds_release(poller->holds, message->id);
    } else {
        holds_forget(poller->holds, message->id);
    }
    poller->under_way--;
}

static void remark_on_groups(Step *step, gint64 unseen) {
    const Poller *poller = step_state(step);
    g_autoptr(GList) groups =
        g_list_sort(g_hash_table_get_keys(poller->blocked_groups), (GCompareFunc)strcmp);
    /* Keeping every message is what such a run is for: only messages out of its reach matter. */
    bool keeps_all = !poller->delete || step_is_rehearsal(step);
    if (groups == NULL || (keeps_all && unseen == 0)) {
        return;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    int named = 0;
    for (GList *group = groups; group && named < GROUPS_TO_NAME; group = group->next) {
        g_string_append_printf(names, "%s%s", named++ ? ", " : "", (const char *)group->data);
        g_string_append(names, named == GROUPS_TO_NAME && group->next ? ", ..." : "");
    }
    g_autofree char *count = text_plural(g_hash_table_size(poller->blocked_groups), "FIFO group");
    step_remark(step, !step_is_rehearsal(step),
                "%s blocked by a message that stays in the queue: %s", count, names->str);
}

static void remark_on_count(Step *step, bool unfinished, gint64 count, const char *state) {
    if (count > 0) {
        g_autofree char *messages = text_plural(count, "message");
        step_remark(step, unfinished, "%s %s", messages, state);
    }
}

static void finish(Step *step) {
    Poller *poller = step_state(step);
    holds_wait(poller->holds);
    remark_on_count(step, true, poller->undeleted,
                    "delivered but not deleted, so due to come again");
    g_autoptr(Pairs) counts = poller->ran_dry ? read_counts(step) : NULL;
    gint64 visible = pairs_get_integer(counts, "ApproximateNumberOfMessages", 0);
    gint64 elsewhere = pairs_get_integer(counts, "ApproximateNumberOfMessagesNotVisible", 0) -
                       poller->kept - poller->undeleted;
    remark_on_groups(step, visible + MAX(elsewhere, 0));
    remark_on_count(step, false, visible, "still waiting, by the queue's approximate count");
    remark_on_count(step, false, pairs_get_integer(counts, "ApproximateNumberOfMessagesDelayed", 0),
                    "still delayed");
    remark_on_count(step, false, elsewhere,
                    "in flight elsewhere, by the queue's approximate count");
}

static void close_queue(Step *step) {
    Poller *poller = step_state(step);
    holds_free(poller->holds);
    g_clear_pointer(&poller->blocked_groups, g_hash_table_unref);
    g_clear_pointer(&poller->url, g_free);
}

const StepType sqs_poll_step = {
    .name = "sqs.poll",
    .summary = "Take messages from a queue",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(Poller),
    .connects = true,
    .open = open_queue,
    .close = close_queue,
    .source = &(const SourceType){.lanes = 64,
                                  .pollers = 64,
                                  .in_memory = true,
                                  .poll = poll_queue,
                                  .settle = settle_message,
                                  .finish = finish},
};
