/* The threads of a transfer. The planner runs well ahead of them, so that the totals are known
 * early, and a lane goes from one item to the next without waking another thread. */
#include "transfer_state.h"

#include "penstock/base/workers.h"

enum {
    DEFAULT_LANES = 192,
    /* Past these, a lane's connection must have enough files ahead to repay its handshake. */
    EAGER_LANES = 64,
    FILES_FOR_A_LANE = 4,
    FEWEST_LANES = 4,
    MOST_WAITING = 100000,
    LARGE_AT_ONCE = 4,
    THROTTLED_ROUNDS = 4,
};

static bool deletes_object(const Item *item) {
    return item->deletes && (item->extra ? item->route->target : item->route->source)->session;
}

static bool share_batch(const Item *first, const Item *next) {
    const Location *left = first->extra ? first->route->target : first->route->source;
    const Location *right = next->extra ? next->route->target : next->route->source;
    return deletes_object(next) && left->session == right->session &&
           g_str_equal(left->bucket, right->bucket);
}

/* Fills `batch` with one item, or a run of deletes. Returns 0 when the lane should end. */
static size_t take(Transfer *transfer, Item **batch) {
    HOLD_LOCK(&transfer->lock);
    transfer->idle_lanes++;
    while (transfer->waiting.length == 0 && !transfer->progress.counted) {
        g_cond_wait(&transfer->has_work, &transfer->lock);
    }
    transfer->idle_lanes--;
    if (transfer->waiting.length == 0 || transfer->lanes > transfer->most_lanes) {
        transfer->lanes--;
        g_cond_signal(&transfer->has_work);
        return 0;
    }
    size_t count = 0;
    do {
        batch[count++] = g_queue_pop_head(&transfer->waiting);
    } while (deletes_object(batch[0]) && count < S3_MOST_DELETES && transfer->waiting.length > 0 &&
             share_batch(batch[0], g_queue_peek_head(&transfer->waiting)));
    if (transfer->waiting.length <= MOST_WAITING / 2) {
        g_cond_signal(&transfer->has_room);
    }
    return count;
}

/* A call gives up only after several refusals, so by now there are too many lanes. */
static bool slow_down(Transfer *transfer, Item *item, int round) {
    if (!error_is(item->error, ERROR_THROTTLED) || round == THROTTLED_ROUNDS || !item->repeatable) {
        return false;
    }
    g_mutex_lock(&transfer->lock);
    transfer->most_lanes = MIN(transfer->most_lanes, MAX(FEWEST_LANES, transfer->lanes / 2));
    g_mutex_unlock(&transfer->lock);
    gint64 pause = aws_backoff_ms(round + 2, item->error);
    g_clear_error(&item->error);
    return sleep_unless_cancelled(pause, transfer->cancellable, &item->error);
}

static void *run_lane(void *data) {
    Transfer *transfer = data;
    g_autofree Item **batch = g_new(Item *, S3_MOST_DELETES);
    for (size_t count = 0; (count = take(transfer, batch)) > 0;) {
        if (deletes_object(batch[0])) {
            items_delete(transfer, batch, count);
            continue;
        }
        const char *check = NULL;
        FileOutcome outcome = FILE_FAILED;
        int round = 0;
        do {
            outcome = item_run(transfer, batch[0], &check);
        } while (slow_down(transfer, batch[0], ++round));
        transfer_settle(transfer, batch[0], outcome, check);
    }
    return NULL;
}

static void wake_or_start_lane(Transfer *transfer) {
    g_cond_signal(&transfer->has_work);
    if (transfer->most_lanes == 0) {
        int wanted = transfer->options.concurrency;
        transfer->most_lanes = wanted > 0 ? wanted : DEFAULT_LANES;
    }
    bool eager = transfer->lanes < EAGER_LANES || transfer->options.concurrency > 0;
    int backlog = eager ? transfer->idle_lanes : FILES_FOR_A_LANE * transfer->lanes;
    if ((int)transfer->waiting.length <= backlog || transfer->lanes >= transfer->most_lanes) {
        return;
    }
    /* A limit on threads makes the job slower, and no more. */
    GThread *thread = transfer->lanes == 0 ? g_thread_new("transfer", run_lane, transfer)
                                           : g_thread_try_new("transfer", run_lane, transfer, NULL);
    if (thread) {
        g_ptr_array_add(transfer->threads, thread);
        transfer->lanes++;
    } else {
        transfer->most_lanes = transfer->lanes;
    }
}

static void release_deletes(Transfer *transfer) {
    if (transfer->deletes.length == 0) {
        return;
    }
    while (transfer->deletes.length > 0) {
        g_queue_push_tail_link(&transfer->waiting, g_queue_pop_head_link(&transfer->deletes));
    }
    wake_or_start_lane(transfer);
}

void lanes_add(Transfer *transfer, Item *item) {
    transfer_count(transfer, item);
    HOLD_LOCK(&transfer->lock);
    while (transfer->waiting.length >= MOST_WAITING) {
        g_cond_wait(&transfer->has_room, &transfer->lock);
    }
    if (!deletes_object(item)) {
        g_queue_push_tail(&transfer->waiting, item);
        wake_or_start_lane(transfer);
        return;
    }
    /* Deletes gather first, or idle lanes would take them one by one. */
    g_queue_push_tail(&transfer->deletes, item);
    if (transfer->deletes.length == S3_MOST_DELETES) {
        release_deletes(transfer);
    }
}

void lanes_finish(Transfer *transfer) {
    g_mutex_lock(&transfer->lock);
    release_deletes(transfer);
    transfer->progress.counted = true;
    g_cond_broadcast(&transfer->has_work);
    g_mutex_unlock(&transfer->lock);
    for (guint i = 0; i < transfer->threads->len; i++) {
        g_thread_join(transfer->threads->pdata[i]);
    }
}

void lanes_enter_large(Transfer *transfer) {
    HOLD_LOCK(&transfer->lock);
    while (transfer->large_running >= LARGE_AT_ONCE) {
        g_cond_wait(&transfer->large_done, &transfer->lock);
    }
    transfer->large_running++;
}

void lanes_leave_large(Transfer *transfer) {
    HOLD_LOCK(&transfer->lock);
    transfer->large_running--;
    g_cond_signal(&transfer->large_done);
}
