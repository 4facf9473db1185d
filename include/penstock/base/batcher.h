/* Packs entries into batches by count, bytes and age, and hands each batch to a worker thread. */
#pragma once

#include <glib.h>

typedef struct Batcher Batcher;

typedef struct {
    size_t max_entries;
    size_t max_bytes; /* an entry larger than this goes alone */
    int linger_ms;    /* how long a batch that is not full waits for more */
    int senders;      /* batches under way at once */
    void (*send)(void *key, void **entries, size_t count, void *data);
    void *data;
} BatcherSettings;

Batcher *batcher_new(const BatcherSettings *settings);
/* Waits for every entry first. */
void batcher_free(Batcher *batcher);

/* Entries share a batch only if their keys are the same pointer. This never blocks, so `send` may
 * call it, and it is for the caller to bound what is outstanding. */
void batcher_add(Batcher *batcher, void *key, void *entry, size_t size);
/* Sends the open batches without waiting for more. */
void batcher_flush(Batcher *batcher);
