#include "penstock/base/batcher.h"

#include "penstock/base/workers.h"

typedef struct {
    Batcher *batcher;
    void *key;
    GPtrArray *entries;
    size_t bytes;
    gint64 due;
    GList link;
} Batch;

struct Batcher {
    BatcherSettings settings;
    Workers *senders;
    GMutex lock;
    GCond changed;
    GThread *timer;
    GHashTable *open; /* key -> Batch */
    GQueue by_age;
    int under_way;
    bool closing;
};

static void send_batch(void *data) {
    Batch *batch = data;
    Batcher *batcher = batch->batcher;
    batcher->settings.send(batch->key, batch->entries->pdata, batch->entries->len,
                           batcher->settings.data);
    g_ptr_array_unref(batch->entries);
    g_free(batch);

    HOLD_LOCK(&batcher->lock);
    if (--batcher->under_way == 0 && batcher->closing) {
        g_cond_signal(&batcher->changed);
    }
}

static void dispatch(Batcher *batcher, Batch *batch) {
    g_hash_table_remove(batcher->open, batch->key);
    g_queue_unlink(&batcher->by_age, &batch->link);
    batcher->under_way++;
    workers_queue(batcher->senders, send_batch, batch);
}

static void *send_when_due(void *data) {
    Batcher *batcher = data;
    HOLD_LOCK(&batcher->lock);
    while (!batcher->closing || batcher->under_way > 0 || batcher->by_age.length > 0) {
        Batch *oldest = g_queue_peek_head(&batcher->by_age);
        if (oldest == NULL) {
            g_cond_wait(&batcher->changed, &batcher->lock);
        } else if (batcher->closing || g_get_monotonic_time() >= oldest->due) {
            dispatch(batcher, oldest);
        } else {
            g_cond_wait_until(&batcher->changed, &batcher->lock, oldest->due);
        }
    }
    return NULL;
}

Batcher *batcher_new(const BatcherSettings *settings) {
    Batcher *batcher = g_new0(Batcher, 1);
    batcher->settings = *settings;
    batcher->senders = workers_new(settings->senders);
    batcher->open = g_hash_table_new(NULL, NULL);
    batcher->timer = g_thread_new("batcher", send_when_due, batcher);
    return batcher;
}

void batcher_free(Batcher *batcher) {
    if (batcher == NULL) {
        return;
    }
    g_mutex_lock(&batcher->lock);
    batcher->closing = true;
    g_cond_signal(&batcher->changed);
    g_mutex_unlock(&batcher->lock);
    g_thread_join(batcher->timer);
    workers_free(batcher->senders);
    g_hash_table_unref(batcher->open);
    g_free(batcher);
}

static Batch *open_batch(Batcher *batcher, void *key) {
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){.batcher = batcher,
                     .key = key,
                     .entries = g_ptr_array_sized_new((guint)batcher->settings.max_entries),
                     .due = g_get_monotonic_time() +
                            batcher->settings.linger_ms * G_TIME_SPAN_MILLISECOND,
                     .link = {.data = batch}};
    g_hash_table_insert(batcher->open, key, batch);
    g_queue_push_tail_link(&batcher->by_age, &batch->link);
    if (batcher->by_age.length == 1) {
        g_cond_signal(&batcher->changed);
    }
    return batch;
}

void batcher_add(Batcher *batcher, void *key, void *entry, size_t size) {
    HOLD_LOCK(&batcher->lock);
    Batch *batch = g_hash_table_lookup(batcher->open, key);
    if (batch && batch->bytes + size > batcher->settings.max_bytes) {
        dispatch(batcher, g_steal_pointer(&batch));
    }
    batch = batch ? batch : open_batch(batcher, key);
    g_ptr_array_add(batch->entries, entry);
    batch->bytes += size;
    /* With no room for another entry of this size, waiting is unlikely to add one. */
    if (batch->entries->len == batcher->settings.max_entries ||
        batch->bytes + size > batcher->settings.max_bytes) {
        dispatch(batcher, batch);
    }
}

void batcher_flush(Batcher *batcher) {
    HOLD_LOCK(&batcher->lock);
    while (batcher->by_age.head) {
        dispatch(batcher, batcher->by_age.head->data);
    }
}
