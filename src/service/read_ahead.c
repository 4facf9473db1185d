/* The buffers are not from the parts' budget: a copy would fill that with what it has read, and
 * then wait for room to send it. */
#include "read_ahead.h"

#include "penstock/base/workers.h"

enum {
    RANGE_SIZE = 4 * 1024 * 1024
};

typedef struct ReadAhead ReadAhead;

typedef struct {
    ReadAhead *owner;
    char *data;
    gint64 offset;
    size_t length; /* 0 past the end */
    size_t taken;
    GError *failure;
    bool arrived; /* under the owner's lock */
} Range;

struct ReadAhead {
    Reader reader;
    Session *session;
    S3Object object;
    gint64 asked_to;
    gint64 end;
    Workers *workers;
    GCancellable *cancellable;
    GMutex lock;
    GCond arrival;
    int current;
    int count;
    Range ranges[]; /* a ring */
};

static void fetch(void *data) {
    Range *range = data;
    ReadAhead *self = range->owner;
    g_autoptr(Reader) reader =
        object_reader_new(self->session, &self->object, range->offset, (gint64)range->length,
                          self->cancellable, &range->failure);
    gssize count =
        reader ? reader_fill(reader, range->data, range->length, self->cancellable, &range->failure)
               : -1;
    if (count >= 0 && (size_t)count < range->length) {
        fail(&range->failure, ERROR_CONFLICT, "s3://%s/%s has become shorter meanwhile",
             self->object.bucket, self->object.key);
    }
    HOLD_LOCK(&self->lock);
    range->arrived = true;
    g_cond_signal(&self->arrival);
}

static void ask_for_next(ReadAhead *self, Range *range) {
    size_t length = (size_t)MIN(RANGE_SIZE, self->end - self->asked_to);
    *range = (Range){.owner = self,
                     .data = range->data ? range->data : g_malloc(length),
                     .offset = self->asked_to,
                     .length = length};
    self->asked_to += (gint64)length;
    if (length > 0) {
        workers_queue(self->workers, fetch, range);
    }
}

static void await(ReadAhead *self, const Range *range, GCancellable *cancellable) {
    CancelLink *link = cancel_link_new(cancellable, self->cancellable);
    g_mutex_lock(&self->lock);
    while (!range->arrived) {
        g_cond_wait(&self->arrival, &self->lock);
    }
    g_mutex_unlock(&self->lock);
    cancel_link_free(link);
}

static gssize read_in_order(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                            GError **error) {
    ReadAhead *self = (ReadAhead *)reader;
    Range *range = &self->ranges[self->current];
    if (range->length == 0) {
        return 0;
    }
    if (range->taken == 0) {
        await(self, range, cancellable);
    }
    if (range->failure) {
        g_propagate_error(error, g_error_copy(range->failure));
        return -1;
    }
    size_t count = MIN(size, range->length - range->taken);
    memcpy(buffer, range->data + range->taken, count);
    range->taken += count;
    if (range->taken == range->length) {
        ask_for_next(self, range);
        self->current = (self->current + 1) % self->count;
    }
    return (gssize)count;
}

static void free_read_ahead(Reader *reader) {
    ReadAhead *self = (ReadAhead *)reader;
    g_cancellable_cancel(self->cancellable);
    workers_free(self->workers);
    g_object_unref(self->cancellable);
    for (int i = 0; i < self->count; i++) {
        g_free(self->ranges[i].data);
        g_clear_error(&self->ranges[i].failure);
    }
    g_free(self);
}

Reader *read_ahead_new(Session *session, const S3Object *object, gint64 offset, gint64 end,
                       int connections) {
    ReadAhead *self = g_malloc0(sizeof(ReadAhead) + (size_t)connections * sizeof(Range));
    *self = (ReadAhead){.reader = {read_in_order, free_read_ahead},
                        .session = session,
                        .object = *object,
                        .asked_to = offset,
                        .end = end,
                        .workers = workers_new(connections),
                        .cancellable = g_cancellable_new(),
                        .count = connections};
    for (int i = 0; i < connections; i++) {
        ask_for_next(self, &self->ranges[i]);
    }
    return &self->reader;
}
