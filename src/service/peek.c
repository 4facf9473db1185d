#include "penstock/service/peek.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/holds.h"
#include "penstock/service/message_groups.h"

enum {
    /* Renewed while Penstock lives; after a kill, this is how long the messages stay hidden. */
    HOLD_SECONDS = 60,
    MOST_RECEIVERS = 16,
    /* One empty reply proves little while the queue's count says that there is more. */
    EMPTY_POLLS_WHEN_SHORT = 3,
    STOP_GRACE_MS = 3000,
};

typedef enum {
    HELD,
    LOST,
    RELEASED,
    DELETED,
    FATE_COUNT
} Fate;

typedef struct {
    SqsMessage *message;
    Fate fate;
    gint64 sent_ms;
    gint64 arrival;
} Entry;

struct Peek {
    Session *session;
    char *url;
    Holds *holds; /* never called with `lock` held, since it calls back */
    GMutex scanning;

    GMutex lock;
    GHashTable *entries; /* by message id */
    gint64 fates[FATE_COUNT];
    gint64 bytes;
    gint64 depth;
    bool exhausted;
    gint64 undeleted;
    GError *delete_error;
};

static void entry_free(void *data) {
    Entry *entry = data;
    sqs_message_unref(entry->message);
    g_free(entry);
}

static void set_fate(Peek *peek, Entry *entry, Fate fate) {
    peek->fates[entry->fate]--;
    peek->fates[fate]++;
    entry->fate = fate;
}

static void note_trouble(HoldTrouble trouble, const char *id, const GError *cause, void *data) {
    Peek *peek = data;
    HOLD_LOCK(&peek->lock);
    Entry *entry = g_hash_table_lookup(peek->entries, id);
    if (entry && (entry->fate == HELD || trouble == HOLD_UNDELETED)) {
        set_fate(peek, entry, LOST);
    }
    if (trouble == HOLD_UNDELETED && peek->undeleted++ == 0) {
        peek->delete_error = g_error_copy(cause);
    }
}

Peek *peek_new(Session *session, const char *url) {
    Peek *peek = g_atomic_rc_box_new0(Peek);
    peek->session = session_ref(session);
    peek->url = g_strdup(url);
    peek->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    peek->depth = -1;
    g_mutex_init(&peek->scanning);
    g_mutex_init(&peek->lock);
    peek->holds = holds_new(session, url, HOLD_SECONDS, note_trouble, peek);
    return peek;
}

Peek *peek_ref(Peek *peek) {
    return g_atomic_rc_box_acquire(peek);
}

static void clear_peek(void *data) {
    Peek *peek = data;
    holds_free(peek->holds);
    g_hash_table_unref(peek->entries);
    g_clear_error(&peek->delete_error);
    g_mutex_clear(&peek->scanning);
    g_mutex_clear(&peek->lock);
    g_free(peek->url);
    session_unref(peek->session);
}

void peek_unref(Peek *peek) {
    if (peek) {
        g_atomic_rc_box_release_full(peek, clear_peek);
    }
}

static bool is_full(const Peek *peek) {
    return peek->fates[HELD] >= PEEK_MOST_MESSAGES || peek->bytes >= PEEK_MOST_BYTES;
}

/* Returns whether it was not held before. */
static bool keep(Peek *peek, SqsMessage *message) {
    HOLD_LOCK(&peek->lock);
    Entry *entry = g_hash_table_lookup(peek->entries, message->id);
    if (entry && entry->fate == HELD) {
        return false;
    }
    if (entry == NULL) {
        entry = g_new(Entry, 1);
        /* A FIFO queue's order is that of arrival, whatever the timestamps say. */
        const Pairs *timed = sqs_is_fifo(peek->url) ? NULL : message->system;
        *entry = (Entry){.fate = RELEASED,
                         .sent_ms = pairs_get_integer(timed, "SentTimestamp", 0),
                         .arrival = g_hash_table_size(peek->entries)};
        peek->fates[RELEASED]++;
        peek->bytes += (gint64)g_bytes_get_size(message->body);
        g_hash_table_insert(peek->entries, g_strdup(message->id), entry);
    }
    sqs_message_unref(entry->message);
    entry->message = sqs_message_ref(message);
    set_fate(peek, entry, HELD);
    return true;
}

/* The peek's lock guards it. */
typedef struct {
    Peek *peek;
    Workers *workers;
    GCancellable *stop;
    GCancellable *abandon;
    GCond ended;
    gint64 allowed; /* how many more may be asked for */
    int receivers;
    int empty_polls;
    GError *error;
} Scan;

static void receive_until_done(void *data);

static int reserve(Scan *scan) {
    HOLD_LOCK(&scan->peek->lock);
    bool over = scan->error || is_full(scan->peek) || scan->peek->exhausted ||
                g_cancellable_is_cancelled(scan->stop);
    int count = over ? 0 : (int)MIN(scan->allowed, AWS_BATCH_ENTRIES);
    scan->allowed -= count;
    if (count == 0 && --scan->receivers == 0) {
        g_cond_signal(&scan->ended);
    }
    return count;
}

/* Returns whether this receiver goes on. Takes `error`. */
static bool count_reply(Scan *scan, int asked, int fresh, GError *error) {
    Peek *peek = scan->peek;
    HOLD_LOCK(&peek->lock);
    scan->allowed += asked - fresh;
    if (scan->error == NULL) {
        scan->error = g_steal_pointer(&error);
    }
    g_clear_error(&error);
    if (fresh == AWS_BATCH_ENTRIES && scan->receivers < MOST_RECEIVERS) {
        scan->receivers++;
        workers_queue(scan->workers, receive_until_done, scan);
    }
    if (fresh == 0 && scan->receivers > 1) {
        scan->receivers--;
        return false;
    }
    scan->empty_polls = fresh > 0 ? 0 : scan->empty_polls + 1;
    bool short_of_depth = peek->depth < 0 || peek->fates[HELD] + peek->fates[DELETED] < peek->depth;
    peek->exhausted =
        !scan->error && scan->empty_polls >= (short_of_depth ? EMPTY_POLLS_WHEN_SHORT : 1);
    return true;
}

static void receive_until_done(void *data) {
    Scan *scan = data;
    Peek *peek = scan->peek;
    for (int count = 0; (count = reserve(scan)) > 0;) {
        SqsReceive options = {count, .wait_seconds = 1, .visibility_seconds = HOLD_SECONDS,
                              .confirmed = true};
        GError *error = NULL;
        g_autoptr(GPtrArray) batch =
            sqs_receive(session_client(peek->session), peek->url, &options, scan->abandon, &error);
        int fresh = 0;
        for (guint i = 0; batch && i < batch->len; i++) {
            holds_add(peek->holds, batch->pdata[i]);
            fresh += keep(peek, batch->pdata[i]);
        }
        if (!count_reply(scan, count, fresh, error)) {
            return;
        }
    }
}

static void wake(G_GNUC_UNUSED GCancellable *stop, void *data) {
    Scan *scan = data;
    HOLD_LOCK(&scan->peek->lock);
    g_cond_signal(&scan->ended);
}

/* A receive that is cut off may leave messages hidden with no handle to release them by, so those
 * under way get time to end. */
static void await_receivers(Scan *scan) {
    HOLD_LOCK(&scan->peek->lock);
    while (scan->receivers > 0 && !g_cancellable_is_cancelled(scan->stop)) {
        g_cond_wait(&scan->ended, &scan->peek->lock);
    }
    gint64 deadline = g_get_monotonic_time() + STOP_GRACE_MS * G_TIME_SPAN_MILLISECOND;
    while (scan->receivers > 0 && g_cond_wait_until(&scan->ended, &scan->peek->lock, deadline)) {
    }
}

static void begin_scan(Peek *peek, GCancellable *stop) {
    g_autoptr(QueueInfo) info = queue_inspect(peek->session, peek->url, stop, NULL);
    HOLD_LOCK(&peek->lock);
    peek->exhausted = false;
    peek->depth = info ? info->visible + peek->fates[HELD] + peek->fates[DELETED] : -1;
}

bool peek_scan(Peek *peek, gint64 limit, GCancellable *stop, GError **error) {
    HOLD_LOCK(&peek->scanning);
    begin_scan(peek, stop);
    g_autoptr(GCancellable) abandon = g_cancellable_new();
    Scan scan = {peek,
                 workers_new(MOST_RECEIVERS),
                 stop,
                 abandon,
                 .allowed = limit > 0 ? limit : PEEK_MOST_MESSAGES,
                 .receivers = 1};
    g_cond_init(&scan.ended);
    gulong handler = stop ? g_cancellable_connect(stop, G_CALLBACK(wake), &scan, NULL) : 0;
    workers_queue(scan.workers, receive_until_done, &scan);
    await_receivers(&scan);
    g_cancellable_cancel(abandon);
    workers_free(scan.workers);
    g_cancellable_disconnect(stop, handler);
    g_cond_clear(&scan.ended);
    if (scan.error && !error_is_cancelled(scan.error)) {
        g_propagate_error(error, scan.error);
        return false;
    }
    g_clear_error(&scan.error);
    return true;
}

/* Returns whether it was held. */
static bool end_hold(Peek *peek, const SqsMessage *message, Fate fate) {
    HOLD_LOCK(&peek->lock);
    Entry *entry = g_hash_table_lookup(peek->entries, message->id);
    /* A lost one has been delivered all the same, and its handle may still delete it. */
    bool known = entry && (entry->fate == HELD || entry->fate == LOST);
    if (known) {
        set_fate(peek, entry, fate);
    }
    return known;
}

void peek_release(Peek *peek) {
    HOLD_LOCK(&peek->scanning);
    g_autoptr(GPtrArray) messages = peek_messages(peek);
    for (guint i = 0; i < messages->len; i++) {
        const SqsMessage *message = messages->pdata[i];
        if (end_hold(peek, message, RELEASED)) {
            holds_release(peek->holds, message->id);
        }
    }
    holds_wait(peek->holds);
}

void peek_delete(Peek *peek, const SqsMessage *message) {
    if (end_hold(peek, message, DELETED)) {
        holds_delete(peek->holds, message->id);
    }
}

bool peek_finish_deletes(Peek *peek, GError **error) {
    holds_wait(peek->holds);
    HOLD_LOCK(&peek->lock);
    g_autoptr(GError) cause = g_steal_pointer(&peek->delete_error);
    g_autofree char *count = text_plural(peek->undeleted, "message");
    peek->undeleted = 0;
    return cause == NULL ||
           fail(error, ERROR_FAILED, "%s could not be deleted, and will come again: %s", count,
                cause->message);
}

static int compare_entries(const void *left, const void *right) {
    const Entry *one = *(Entry *const *)left;
    const Entry *other = *(Entry *const *)right;
    gint64 order = one->sent_ms != other->sent_ms ? one->sent_ms - other->sent_ms
                                                  : one->arrival - other->arrival;
    return (order > 0) - (order < 0);
}

static GPtrArray *undeleted_in_order(GPtrArray *entries) {
    g_ptr_array_sort(entries, compare_entries);
    GPtrArray *messages = message_list_new();
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (entry->fate != DELETED) {
            g_ptr_array_add(messages, sqs_message_ref(entry->message));
        }
    }
    return messages;
}

GPtrArray *peek_messages(Peek *peek) {
    HOLD_LOCK(&peek->lock);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, peek->entries);
    for (void *entry = NULL; g_hash_table_iter_next(&iterator, NULL, &entry);) {
        g_ptr_array_add(entries, entry);
    }
    return undeleted_in_order(entries);
}

GPtrArray *peek_remaining(Peek *peek, const GPtrArray *some) {
    HOLD_LOCK(&peek->lock);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (guint i = 0; i < some->len; i++) {
        g_ptr_array_add(entries,
                        g_hash_table_lookup(peek->entries, ((SqsMessage *)some->pdata[i])->id));
    }
    return undeleted_in_order(entries);
}

static bool has_fate(Peek *peek, const SqsMessage *message, Fate fate) {
    HOLD_LOCK(&peek->lock);
    const Entry *entry = g_hash_table_lookup(peek->entries, message->id);
    return entry && entry->fate == fate;
}

bool peek_has_deleted(Peek *peek, const SqsMessage *message) {
    return has_fate(peek, message, DELETED);
}

bool peek_holds(Peek *peek, const SqsMessage *message) {
    return has_fate(peek, message, HELD);
}

PeekStatus peek_status(Peek *peek) {
    HOLD_LOCK(&peek->lock);
    return (PeekStatus){.seen = g_hash_table_size(peek->entries),
                        .depth = peek->depth,
                        .held = peek->fates[HELD],
                        .deleted = peek->fates[DELETED],
                        .lost = peek->fates[LOST],
                        .exhausted = peek->exhausted,
                        .full = is_full(peek)};
}

char *peek_summary(const PeekStatus *status) {
    g_autofree char *seen = text_count(status->seen);
    g_autofree char *depth = text_count(status->depth);
    return status->depth < 0 ? g_strdup_printf("Saw %s", seen)
                             : g_strdup_printf("Saw %s of about %s", seen, depth);
}

char *peek_caveat(Peek *peek) {
    PeekStatus status = peek_status(peek);
    if (status.lost > 0) {
        g_autofree char *count = text_plural(status.lost, "message");
        return g_strdup_printf("The hold on %s is lost: others may receive them.", count);
    }
    if (sqs_is_fifo(peek->url) && status.held > 0) {
        return g_strconcat(status.exhausted && status.seen < status.depth
                               ? "The rest wait behind these in their FIFO groups. "
                               : "",
                           "Consumers of a group are blocked while it is held.", NULL);
    }
    if (status.full) {
        return g_strdup("A peek holds at most 100,000 messages or 128 MiB; export reads more.");
    }
    return status.exhausted && status.seen < status.depth
               ? g_strdup("The rest went to consumers or a dead-letter queue, or the count lags.")
               : NULL;
}
