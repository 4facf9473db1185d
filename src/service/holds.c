#include "penstock/service/holds.h"

#include "penstock/base/batcher.h"
#include "penstock/base/workers.h"

enum {
    DELETE_TRIES = 3,
    DELETE_PAUSE_MS = 1000,
    USUAL_VISIBILITY_SECONDS = 30,
    SHORTEST_VISIBILITY_SECONDS = 2,
    LINGER_MS = 10,
    CALLS_AT_ONCE = 64,
    /* Each of these would come again after a crash. Three rounds of calls keep the senders busy. */
    MOST_OUTSTANDING_DELETES = 3 * CALLS_AT_ONCE * AWS_BATCH_ENTRIES,
    GRACE_US = 2 * G_USEC_PER_SEC,
    CANCEL_CHECK_US = 100 * 1000,
};

/* Also the batcher's keys, so none is 0. */
typedef enum {
    KEEP = 1,
    DELETE,
    RELEASE,
    FORGET
} Intent;

typedef struct {
    char *id;
    char *handle;
    gint64 renew_at;
    Intent intent;
    bool in_call; /* a new intent waits for the call's end, or a renewal could undo a release */
    bool lost;
} Hold;

struct Holds {
    Session *session;
    char *url;
    int visibility;
    OnHoldTrouble on_trouble;
    void *data;
    Batcher *batcher;
    GThread *renewer;
    GCancellable *abandon;
    GCancellable *cut_off; /* ends the calls */

    GMutex lock;
    GCond wake_renewer;
    GCond calls_ended;
    GHashTable *by_id;
    int in_calls;
    int deletes;
    bool closing;
};

int holds_visibility(gint64 seconds) {
    return seconds <= 0 ? USUAL_VISIBILITY_SECONDS : (int)MAX(seconds, SHORTEST_VISIBILITY_SECONDS);
}

static gint64 half_life(const Holds *holds) {
    return (gint64)holds->visibility * G_USEC_PER_SEC / 2;
}

static void hold_free(void *data) {
    Hold *hold = data;
    g_free(hold->id);
    g_free(hold->handle);
    g_free(hold);
}

static void act(Holds *holds, Hold *hold) {
    if (hold->intent == FORGET || (hold->intent == RELEASE && hold->lost)) {
        g_hash_table_remove(holds->by_id, hold->id);
        return;
    }
    hold->in_call = true;
    holds->in_calls++;
    batcher_add(holds->batcher, GINT_TO_POINTER(hold->intent), hold, 0);
}

/* Moves each entry's error, or a copy of the whole call's, to `errors`. */
static void collect_errors(EntryResult *results, const GError *whole, size_t count,
                           GError **errors) {
    for (size_t i = 0; i < count; i++) {
        errors[i] = whole ? g_error_copy(whole) : g_steal_pointer(&results[i].error);
    }
    entry_results_clear(results, count);
}

void holds_delete_handles(Session *session, const char *queue_url, const char *const *handles,
                          size_t count, GCancellable *cancellable, GError **errors) {
    for (int try = 1; try <= DELETE_TRIES; try++) {
        const char *left[AWS_BATCH_ENTRIES];
        size_t places[AWS_BATCH_ENTRIES];
        size_t remaining = 0;
        for (size_t i = 0; i < count; i++) {
            if (try == 1 || errors[i]) {
                left[remaining] = handles[i];
                places[remaining++] = i;
            }
        }
        if (remaining == 0) {
            return;
        }
        sleep_unless_cancelled(try == 1 ? 0 : DELETE_PAUSE_MS, cancellable, NULL);
        EntryResult results[AWS_BATCH_ENTRIES] = {0};
        GError *fresh[AWS_BATCH_ENTRIES];
        g_autoptr(GError) whole = NULL;
        sqs_delete_batch(session_client(session), queue_url, left, remaining, results, cancellable,
                         &whole);
        collect_errors(results, whole, remaining, fresh);
        for (size_t i = 0; i < remaining; i++) {
            g_clear_error(&errors[places[i]]);
            errors[places[i]] = fresh[i];
        }
    }
}

static void change_visibility(Holds *holds, const char *const *handles, size_t count, int seconds,
                              GError **errors) {
    EntryResult results[AWS_BATCH_ENTRIES] = {0};
    g_autoptr(GError) whole = NULL;
    sqs_change_visibility_batch(session_client(holds->session), holds->url, handles, count, seconds,
                                results, holds->cut_off, &whole);
    collect_errors(results, whole, count, errors);
}

/* Returns whether the owner is to be told of `error`. */
static bool conclude(Holds *holds, Hold *hold, Intent done, const char *handle, gint64 began,
                     const GError *error) {
    HOLD_LOCK(&holds->lock);
    hold->in_call = false;
    /* If it came again meanwhile, the old handle may have reported success and done nothing. */
    bool superseded = !g_str_equal(handle, hold->handle);
    if (hold->intent != done || (superseded && done != KEEP)) {
        act(holds, hold);
        return false;
    }
    if (done != KEEP) {
        holds->deletes -= done == DELETE;
        g_hash_table_remove(holds->by_id, hold->id);
        return error && done == DELETE;
    }
    if (error == NULL) {
        hold->renew_at = began + half_life(holds);
    }
    hold->lost = error && !error_may_pass(error) && !error_is_cancelled(error) && !superseded;
    return hold->lost;
}

static void call_for(void *key, void **entries, size_t count, void *data) {
    Holds *holds = data;
    Intent intent = GPOINTER_TO_INT(key);
    char *ids[AWS_BATCH_ENTRIES];
    char *handles[AWS_BATCH_ENTRIES];
    g_mutex_lock(&holds->lock);
    for (size_t i = 0; i < count; i++) {
        ids[i] = g_strdup(((Hold *)entries[i])->id);
        handles[i] = g_strdup(((Hold *)entries[i])->handle);
    }
    g_mutex_unlock(&holds->lock);

    gint64 began = g_get_monotonic_time();
    GError *errors[AWS_BATCH_ENTRIES] = {0};
    if (intent == DELETE) {
        holds_delete_handles(holds->session, holds->url, (const char *const *)handles, count,
                             holds->cut_off, errors);
    } else {
        change_visibility(holds, (const char *const *)handles, count,
                          intent == KEEP ? holds->visibility : 0, errors);
    }
    for (size_t i = 0; i < count; i++) {
        if (conclude(holds, entries[i], intent, handles[i], began, errors[i]) &&
            holds->on_trouble) {
            holds->on_trouble(intent == DELETE ? HOLD_UNDELETED : HOLD_LOST, ids[i], errors[i],
                              holds->data);
        }
        g_clear_error(&errors[i]);
        g_free(ids[i]);
        g_free(handles[i]);
    }
    HOLD_LOCK(&holds->lock);
    holds->in_calls -= (int)count;
    g_cond_broadcast(&holds->calls_ended);
}

static void renew_if_due(G_GNUC_UNUSED void *id, void *value, void *holds) {
    Hold *hold = value;
    if (!hold->in_call && !hold->lost && g_get_monotonic_time() >= hold->renew_at) {
        act(holds, hold);
    }
}

static void *keep_renewing(void *data) {
    Holds *holds = data;
    HOLD_LOCK(&holds->lock);
    while (!holds->closing) {
        if (g_hash_table_size(holds->by_id) == 0) {
            g_cond_wait(&holds->wake_renewer, &holds->lock);
        } else if (!g_cond_wait_until(&holds->wake_renewer, &holds->lock,
                                      g_get_monotonic_time() + half_life(holds) / 4)) {
            g_hash_table_foreach(holds->by_id, renew_if_due, holds);
        }
    }
    return NULL;
}

Holds *holds_new(Session *session, const char *queue_url, int visibility_seconds,
                 OnHoldTrouble on_trouble, void *data) {
    Holds *holds = g_new0(Holds, 1);
    holds->session = session_ref(session);
    holds->url = g_strdup(queue_url);
    holds->visibility = visibility_seconds;
    holds->on_trouble = on_trouble;
    holds->data = data;
    holds->cut_off = g_cancellable_new();
    holds->by_id = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, hold_free);
    holds->batcher = batcher_new(&(BatcherSettings){.max_entries = AWS_BATCH_ENTRIES,
                                                    .linger_ms = LINGER_MS,
                                                    .senders = CALLS_AT_ONCE,
                                                    .send = call_for,
                                                    .data = holds});
    holds->renewer = g_thread_new("holds", keep_renewing, holds);
    return holds;
}

void holds_end_with(Holds *holds, GCancellable *abandon) {
    g_set_object(&holds->abandon, abandon);
}

bool holds_add(Holds *holds, const SqsMessage *message) {
    HOLD_LOCK(&holds->lock);
    Hold *hold = g_hash_table_lookup(holds->by_id, message->id);
    /* One that is back before its release has been answered is a new arrival all the same. Were it
     * skipped, the next of its FIFO group would overtake it. */
    bool fresh = hold == NULL || hold->intent == RELEASE || hold->intent == FORGET;
    if (hold == NULL) {
        hold = g_new(Hold, 1);
        *hold = (Hold){.id = g_strdup(message->id)};
        g_hash_table_insert(holds->by_id, hold->id, hold);
    }
    hold->intent = fresh ? KEEP : hold->intent;
    g_free(hold->handle);
    hold->handle = g_strdup(message->receipt_handle);
    hold->renew_at = g_get_monotonic_time() + half_life(holds);
    hold->lost = false;
    if (g_hash_table_size(holds->by_id) == 1) {
        g_cond_signal(&holds->wake_renewer);
    }
    return fresh;
}

static void let_go(Holds *holds, Hold *hold, Intent intent) {
    if (hold && hold->intent == KEEP) {
        hold->intent = intent;
        holds->deletes += intent == DELETE;
        if (!hold->in_call) {
            act(holds, hold);
        }
    }
}

static void let_go_by_id(Holds *holds, const char *id, Intent intent) {
    HOLD_LOCK(&holds->lock);
    let_go(holds, g_hash_table_lookup(holds->by_id, id), intent);
}

void holds_delete(Holds *holds, const char *id) {
    let_go_by_id(holds, id, DELETE);
}

void holds_release(Holds *holds, const char *id) {
    let_go_by_id(holds, id, RELEASE);
}

void holds_forget(Holds *holds, const char *id) {
    let_go_by_id(holds, id, FORGET);
}

void holds_wait(Holds *holds) {
    batcher_flush(holds->batcher);
    HOLD_LOCK(&holds->lock);
    gint64 last_wanted = g_get_monotonic_time();
    while (holds->in_calls > 0) {
        gint64 now = g_get_monotonic_time();
        if (!g_cancellable_is_cancelled(holds->abandon)) {
            last_wanted = now;
        } else if (now > last_wanted + GRACE_US) {
            g_cancellable_cancel(holds->cut_off);
        }
        g_cond_wait_until(&holds->calls_ended, &holds->lock, now + CANCEL_CHECK_US);
    }
}

void holds_wait_for_room(Holds *holds, GCancellable *stop) {
    HOLD_LOCK(&holds->lock);
    while (holds->deletes > MOST_OUTSTANDING_DELETES && !g_cancellable_is_cancelled(stop)) {
        g_cond_wait_until(&holds->calls_ended, &holds->lock,
                          g_get_monotonic_time() + CANCEL_CHECK_US);
    }
}

void holds_free(Holds *holds) {
    if (holds == NULL) {
        return;
    }
    g_mutex_lock(&holds->lock);
    holds->closing = true;
    g_cond_signal(&holds->wake_renewer);
    g_autoptr(GList) held = g_hash_table_get_values(holds->by_id);
    for (GList *link = held; link; link = link->next) {
        let_go(holds, link->data, RELEASE);
    }
    g_mutex_unlock(&holds->lock);
    g_thread_join(holds->renewer);
    holds_wait(holds);
    batcher_free(holds->batcher);
    g_clear_object(&holds->abandon);
    g_object_unref(holds->cut_off);
    g_hash_table_unref(holds->by_id);
    session_unref(holds->session);
    g_free(holds->url);
    g_free(holds);
}
