#include "outbox.h"

#include "penstock/base/batcher.h"
#include "penstock/base/workers.h"

enum {
    LINGER_MS = 5,
    CALLS_AT_ONCE = 64,
    MOST_UNCONFIRMED = 2000,
    MOST_UNCONFIRMED_BYTES = 8 * 1024 * 1024,
};

typedef struct {
    const char *address;
    Letter *letter;
    size_t size;
    char *queue_key;  /* address and group, when its order matters */
    Pending *pending; /* NULL when a lane waits for it instead */
    EntryResult result;
    bool finished;
} Entry;

struct Outbox {
    Step *step;
    const Carrier *carrier;
    bool batched;
    Batcher *batcher;

    GMutex lock;
    GCond progress;
    GHashTable *groups; /* queue_key -> GQueue of the entries behind the one under way */
    int unconfirmed;
    size_t unconfirmed_bytes;
};

void letter_free(Letter *letter) {
    if (letter == NULL) {
        return;
    }
    g_clear_pointer(&letter->body, g_bytes_unref);
    g_clear_pointer(&letter->attributes, g_ptr_array_unref);
    g_free(letter->group);
    g_free(letter->deduplication);
    g_free(letter->subject);
    g_free(letter->trace_header);
    g_free(letter->arrived_md5);
    g_free(letter);
}

static void entry_free(Entry *entry) {
    letter_free(entry->letter);
    entry_results_clear(&entry->result, 1);
    g_free(entry->queue_key);
    g_free(entry);
}

static void finish(Outbox *outbox, Entry *entry) {
    bool posted = entry->pending != NULL;
    /* Before its group moves on, so that the next of the group sees a failure. */
    if (posted) {
        pending_settle(entry->pending, g_steal_pointer(&entry->result.error));
    }
    HOLD_LOCK(&outbox->lock);
    Entry *next = entry->queue_key
                      ? g_queue_pop_head(g_hash_table_lookup(outbox->groups, entry->queue_key))
                      : NULL;
    if (next) {
        batcher_add(outbox->batcher, (void *)next->address, next, next->size);
    } else if (entry->queue_key) {
        g_hash_table_remove(outbox->groups, entry->queue_key);
    }
    outbox->unconfirmed--;
    outbox->unconfirmed_bytes -= entry->size;
    entry->finished = true;
    g_cond_broadcast(&outbox->progress);
    if (posted) {
        entry_free(entry);
    }
}

static void send_singly(Outbox *outbox, Entry *entry) {
    entry->result.message_id = outbox->carrier->send(
        session_client(step_session(outbox->step)), entry->address, &entry->letter->outgoing,
        step_cancellable(outbox->step), &entry->result.error);
}

static void try_entries(Outbox *outbox, Entry **entries, size_t count) {
    Outgoing messages[AWS_BATCH_ENTRIES];
    for (size_t i = 0; i < count; i++) {
        entry_results_clear(&entries[i]->result, 1);
        messages[i] = entries[i]->letter->outgoing;
    }
    EntryResult results[AWS_BATCH_ENTRIES] = {0};
    g_autoptr(GError) whole = NULL;
    bool answered = outbox->batched &&
                    outbox->carrier->send_batch(session_client(step_session(outbox->step)),
                                                entries[0]->address, messages, count, results,
                                                step_cancellable(outbox->step), &whole);
    /* One bad entry can get a whole batch refused, and the others must not fail with it. */
    bool separately = !outbox->batched || (count > 1 && error_is(whole, ERROR_INVALID));
    for (size_t i = 0; i < count; i++) {
        if (separately) {
            send_singly(outbox, entries[i]);
        } else {
            entries[i]->result =
                answered ? results[i] : (EntryResult){.error = g_error_copy(whole)};
        }
    }
}

static bool is_held_back(Entry *entry) {
    if (entry->queue_key == NULL || entry->pending == NULL ||
        !pending_follows_failure(entry->pending)) {
        return false;
    }
    entry->result.error = g_error_new_literal(G_IO_ERROR, G_IO_ERROR_CANCELLED, "held back");
    return true;
}

static bool is_worth_retrying(Entry *entry) {
    return entry->pending && error_may_pass(entry->result.error);
}

/* Finishes the entries for which `test` gives `verdict`, and returns how many are left. */
static size_t finish_where(Outbox *outbox, Entry **entries, size_t count, bool (*test)(Entry *),
                           bool verdict) {
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (test(entries[i]) == verdict) {
            finish(outbox, entries[i]);
        } else {
            entries[left++] = entries[i];
        }
    }
    return left;
}

static void send_entries(G_GNUC_UNUSED void *address, void **batch, size_t count, void *data) {
    Outbox *outbox = data;
    Entry **entries = (Entry **)batch;
    count = finish_where(outbox, entries, count, is_held_back, true);
    for (int failures = 1; count > 0; failures++) {
        try_entries(outbox, entries, count);
        count = finish_where(outbox, entries, count, is_worth_retrying, false);
        if (count > 0 && !step_should_retry(outbox->step, failures, entries[0]->result.error)) {
            count = finish_where(outbox, entries, count, is_worth_retrying, true);
        }
    }
}

Outbox *outbox_new(Step *step, const Carrier *carrier, bool batched) {
    Outbox *outbox = g_new0(Outbox, 1);
    outbox->step = step;
    outbox->carrier = carrier;
    outbox->batched = batched;
    outbox->groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    outbox->batcher = batcher_new(&(BatcherSettings){.max_entries = batched ? AWS_BATCH_ENTRIES : 1,
                                                     .max_bytes = carrier->batch_bytes,
                                                     .linger_ms = LINGER_MS,
                                                     .senders = CALLS_AT_ONCE,
                                                     .send = send_entries,
                                                     .data = outbox});
    return outbox;
}

void outbox_free(Outbox *outbox) {
    if (outbox) {
        batcher_free(outbox->batcher);
        g_hash_table_unref(outbox->groups);
        g_free(outbox);
    }
}

void outbox_flush(Outbox *outbox) {
    batcher_flush(outbox->batcher);
}

static Entry *enqueue(Outbox *outbox, const char *address, Letter *letter, Pending *pending) {
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.address = address,
                     .letter = letter,
                     .size = outgoing_size(&letter->outgoing),
                     .pending = pending};
    /* Only a FIFO queue or topic is given a deduplication id. */
    entry->queue_key = letter->deduplication ? g_strjoin(" ", address, letter->group, NULL) : NULL;

    HOLD_LOCK(&outbox->lock);
    while (outbox->unconfirmed >= MOST_UNCONFIRMED ||
           outbox->unconfirmed_bytes >= MOST_UNCONFIRMED_BYTES) {
        g_cond_wait(&outbox->progress, &outbox->lock);
    }
    outbox->unconfirmed++;
    outbox->unconfirmed_bytes += entry->size;
    GQueue *behind =
        entry->queue_key ? g_hash_table_lookup(outbox->groups, entry->queue_key) : NULL;
    if (behind) {
        g_queue_push_tail(behind, entry);
        return entry;
    }
    if (entry->queue_key) {
        g_hash_table_insert(outbox->groups, g_strdup(entry->queue_key), g_queue_new());
    }
    batcher_add(outbox->batcher, (void *)address, entry, entry->size);
    return entry;
}

void outbox_post(Outbox *outbox, const char *address, Letter *letter, Pending *pending) {
    enqueue(outbox, address, letter, pending);
}

char *outbox_send(Outbox *outbox, const char *address, Letter *letter, GError **error) {
    Entry *entry = enqueue(outbox, address, letter, NULL);
    g_mutex_lock(&outbox->lock);
    while (!entry->finished) {
        g_cond_wait(&outbox->progress, &outbox->lock);
    }
    g_mutex_unlock(&outbox->lock);
    char *id = g_steal_pointer(&entry->result.message_id);
    if (id == NULL) {
        g_propagate_error(error, g_steal_pointer(&entry->result.error));
    }
    entry_free(entry);
    return id;
}
