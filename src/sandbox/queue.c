#include "queue.h"

#include "penstock/aws/sqs.h"

enum {
    NAME_REUSE_MS = 60 * 1000,
    MOST_MOVE_TASKS = 100,
};

/* SQS's sequence numbers have twenty digits. */
static const guint64 first_sequence = G_GUINT64_CONSTANT(10000000000000000000);

static int compare_sequences(const void *left, const void *right) {
    guint64 first = ((const Stored *)left)->sequence;
    guint64 second = ((const Stored *)right)->sequence;
    return (first > second) - (first < second);
}

static int compare_ages(const void *left, const void *right) {
    gint64 lead = ((const Stored *)left)->sent - ((const Stored *)right)->sent;
    return lead ? (lead > 0) - (lead < 0) : compare_sequences(left, right);
}

static int compare_due_times(const void *left, const void *right) {
    gint64 lead = ((const Stored *)left)->due - ((const Stored *)right)->due;
    return lead ? (lead > 0) - (lead < 0) : compare_sequences(left, right);
}

static Stored *first_of(GTree *tree) {
    GTreeNode *node = g_tree_node_first(tree);
    return node ? g_tree_node_key(node) : NULL;
}

static void stored_free(Stored *message) {
    g_free(message->id);
    g_free(message->body);
    g_clear_pointer(&message->attributes, g_ptr_array_unref);
    g_free(message->group_id);
    g_free(message->deduplication);
    g_free(message->trace_header);
    g_free(message->origin);
    g_free(message);
}

static void group_free(void *data) {
    g_free(((Group *)data)->id);
    g_free(data);
}

/* Each change to a message lies between these two, which keep the indexes and counts true. Of a
 * FIFO group, only the first message is ever in `ready`. */
static void unlist(Queue *queue, Stored *message) {
    queue->counts[message->state]--;
    if (message->state != STORED_VISIBLE) {
        g_tree_remove(queue->hidden, message);
    }
    if (message->group) {
        message->group->in_flight -= message->state == STORED_IN_FLIGHT;
        g_tree_remove(queue->ready, g_queue_peek_head(&message->group->messages));
    } else if (message->state == STORED_VISIBLE) {
        g_tree_remove(queue->ready, message);
    }
}

static void offer(Queue *queue, Stored *message) {
    if (message->state == STORED_VISIBLE && !(message->group && message->group->in_flight > 0)) {
        g_tree_insert(queue->ready, message, NULL);
        g_cond_signal(&queue->changed);
    }
}

static void list_as(Queue *queue, Stored *message, StoredState state, gint64 due) {
    message->state = state;
    message->due = due;
    queue->counts[state]++;
    if (state != STORED_VISIBLE) {
        g_tree_insert(queue->hidden, message, NULL);
        if (first_of(queue->hidden) == message) {
            g_cond_signal(&queue->changed);
        }
    }
    if (message->group) {
        message->group->in_flight += state == STORED_IN_FLIGHT;
    }
    offer(queue, message->group ? g_queue_peek_head(&message->group->messages) : message);
}

static void attach(Queue *queue, Stored *message, gint64 delay_ms) {
    if (queue->fifo) {
        message->group = g_hash_table_lookup(queue->groups, message->group_id);
        if (message->group == NULL) {
            message->group = g_new0(Group, 1);
            message->group->id = g_strdup(message->group_id);
            g_hash_table_insert(queue->groups, message->group->id, message->group);
        }
        message->link = (GList){.data = message};
        g_queue_push_tail_link(&message->group->messages, &message->link);
    }
    g_tree_insert(queue->by_age, message, NULL);
    list_as(queue, message, delay_ms > 0 ? STORED_DELAYED : STORED_VISIBLE,
            sandbox_now(queue->sandbox) + delay_ms);
}

static void detach(Queue *queue, Stored *message) {
    unlist(queue, message);
    g_tree_remove(queue->by_age, message);
    Group *group = g_steal_pointer(&message->group);
    if (group) {
        g_queue_unlink(&group->messages, &message->link);
        if (g_queue_is_empty(&group->messages)) {
            g_hash_table_remove(queue->groups, group->id);
        } else {
            offer(queue, g_queue_peek_head(&group->messages));
        }
    }
}

void local_queue_remove(Queue *queue, Stored *message) {
    detach(queue, message);
    stored_free(message);
}

void local_queue_hold(Queue *queue, Stored *message, gint64 due) {
    unlist(queue, message);
    list_as(queue, message, STORED_IN_FLIGHT, due);
}

gint64 local_queue_setting(const Queue *queue, const char *name) {
    return pairs_get_integer(queue->attributes, name, 0);
}

void local_queue_catch_up(Queue *queue) {
    gint64 now = sandbox_now(queue->sandbox);
    gint64 oldest = now - local_queue_setting(queue, "MessageRetentionPeriod") * 1000;
    for (Stored *message; (message = first_of(queue->by_age)) && message->sent < oldest;) {
        local_queue_remove(queue, message);
    }
    for (Stored *message; (message = first_of(queue->hidden)) && message->due <= now;) {
        unlist(queue, message);
        list_as(queue, message, STORED_VISIBLE, 0);
    }
}

void local_queue_purge(Queue *queue) {
    for (Stored *message; (message = first_of(queue->by_age));) {
        local_queue_remove(queue, message);
    }
}

static guint64 next_sequence(Sandbox *sandbox) {
    return ++sandbox->queues->last_sequence;
}

Accepted accepted_new(Sandbox *sandbox) {
    Accepted accepted;
    g_autofree char *id = g_uuid_string_random();
    g_strlcpy(accepted.id, id, sizeof accepted.id);
    g_snprintf(accepted.sequence, sizeof accepted.sequence, "%" G_GUINT64_FORMAT,
               next_sequence(sandbox));
    return accepted;
}

bool is_repeat(Sandbox *sandbox, Recent *sent_ids, const Outgoing *message, bool within_group,
               Accepted *accepted) {
    g_autofree char *key =
        g_strconcat(within_group ? message->group : "", " ", message->deduplication, NULL);
    const char *first = recent_get(sent_ids, key, sandbox_now(sandbox));
    if (first) {
        g_strlcpy(accepted->id, first, sizeof accepted->id);
        g_strlcpy(accepted->sequence, first + strlen(accepted->id), sizeof accepted->sequence);
    } else {
        g_autofree char *answer = g_strconcat(accepted->id, accepted->sequence, NULL);
        recent_put(sent_ids, key, answer, sandbox_now(sandbox));
    }
    return first != NULL;
}

const char *settle_fifo_ids(Outgoing *message, bool fifo, const Pairs *attributes,
                            HexDigest *room) {
    if (!fifo) {
        return message->deduplication ? "MessageDeduplicationId is only for FIFO" : NULL;
    }
    if (message->group == NULL) {
        return "FIFO needs a MessageGroupId";
    }
    if (message->deduplication == NULL &&
        text_equal(pairs_get(attributes, "ContentBasedDeduplication"), "true")) {
        *room = digest_sha256_hex(message->body, message->body_length);
        message->deduplication = room->text;
    }
    return message->deduplication
               ? NULL
               : "FIFO needs a MessageDeduplicationId, unless ContentBasedDeduplication is on";
}

Accepted local_queue_send(Queue *queue, const Outgoing *message) {
    Sandbox *sandbox = queue->sandbox;
    Accepted accepted = accepted_new(sandbox);
    bool within_group =
        text_equal(pairs_get(queue->attributes, "DeduplicationScope"), "messageGroup");
    if (queue->fifo && is_repeat(sandbox, queue->sent_ids, message, within_group, &accepted)) {
        return accepted;
    }
    Stored *stored = g_new(Stored, 1);
    bool has_attributes = message->attributes && message->attributes->len > 0;
    *stored = (Stored){
        .id = g_strdup(accepted.id),
        .body = g_strndup(message->body, message->body_length),
        .attributes = has_attributes ? g_ptr_array_ref((Attributes *)message->attributes) : NULL,
        .group_id = g_strdup(message->group),
        .deduplication = g_strdup(message->deduplication),
        .trace_header = g_strdup(message->trace_header),
        .sequence = sandbox->queues->last_sequence,
        .sent = sandbox_now(sandbox),
    };
    bool own_delay = message->delayed && !queue->fifo;
    attach(queue, stored,
           1000 *
               (own_delay ? message->delay_seconds : local_queue_setting(queue, "DelaySeconds")));
    return accepted;
}

static void dead_letter(Queue *from, Stored *message, Queue *to) {
    detach(from, message);
    g_free(message->origin);
    message->origin = g_strdup(from->arn);
    message->sequence = next_sequence(from->sandbox);
    if (from->fifo) {
        message->sent = sandbox_now(from->sandbox);
        g_free(message->deduplication);
        message->deduplication = g_strdup(message->id);
    }
    attach(to, message, 0);
}

void local_queue_redrive(Queue *from, Stored *message, Queue *to) {
    detach(from, message);
    g_free(message->id);
    g_clear_pointer(&message->origin, g_free);
    message->id = g_uuid_string_random();
    message->sequence = next_sequence(from->sandbox);
    message->sent = sandbox_now(from->sandbox);
    message->receive_count = 0;
    attach(to, message, 1000 * local_queue_setting(to, "DelaySeconds"));
}

Stored *local_queue_front(const Queue *queue) {
    return first_of(queue->ready);
}

void local_queue_receive(Queue *queue, guint limit, gint64 visibility_ms, GPtrArray *taken) {
    gint64 now = sandbox_now(queue->sandbox);
    Queue *dead_letters = local_queue_find(queue->sandbox, queue->dead_letter_arn);
    Stored *message = NULL;
    while (taken->len < limit && (message || (message = local_queue_front(queue)))) {
        /* One receive takes as much of a group as it can. */
        Stored *follower = message->group && message->link.next ? message->link.next->data : NULL;
        if (dead_letters && message->receive_count >= queue->max_receives) {
            dead_letter(queue, message, dead_letters);
        } else {
            message->first_received = message->receive_count++ ? message->first_received : now;
            message->last_received = now;
            local_queue_hold(queue, message, now + visibility_ms);
            g_ptr_array_add(taken, message);
        }
        message = follower && follower->state == STORED_VISIBLE ? follower : NULL;
    }
}

void local_queue_wait(Queue *queue, gint64 deadline) {
    const Stored *next = first_of(queue->hidden);
    if (next) {
        gint64 left_ms = next->due - sandbox_now(queue->sandbox);
        deadline = MIN(deadline, g_get_monotonic_time() + left_ms * 1000);
    }
    g_cond_wait_until(&queue->changed, &queue->sandbox->messaging_lock, deadline);
    local_queue_catch_up(queue);
}

/* A handle spells out its message's place in `by_age`, so no table of handles is needed. */
char *local_queue_handle(const Queue *queue, const Stored *message) {
    g_autofree char *plain =
        g_strdup_printf("%s %" G_GINT64_FORMAT " %" G_GUINT64_FORMAT " %d", queue->name,
                        message->sent, message->sequence, message->receive_count);
    return g_base64_encode((const guchar *)plain, strlen(plain));
}

HandleState local_queue_follow_handle(const Queue *queue, const char *handle, Stored **message) {
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(handle ? handle : "", &size);
    g_autofree char *plain = g_strndup((const char *)bytes, size);
    g_auto(GStrv) parts = g_strsplit(plain, " ", -1);
    if (g_strv_length(parts) != 4 || !text_equal(parts[0], queue->name)) {
        return HANDLE_INVALID;
    }
    Stored wanted = {.sent = CLAMP(g_ascii_strtoll(parts[1], NULL, 10), 0, G_MAXINT64),
                     .sequence = g_ascii_strtoull(parts[2], NULL, 10)};
    if (!g_tree_lookup_extended(queue->by_age, &wanted, (void **)message, NULL)) {
        return HANDLE_GONE;
    }
    bool latest = (*message)->receive_count == g_ascii_strtoll(parts[3], NULL, 10);
    return latest ? HANDLE_CURRENT : HANDLE_STALE;
}

Queue *local_queue_create(Sandbox *sandbox, const char *name) {
    Queue *queue = g_rc_box_new(Queue);
    *queue = (Queue){
        .sandbox = sandbox,
        .name = g_strdup(name),
        .arn = g_strconcat(SANDBOX_ARN("sqs", ""), name, NULL),
        .url = g_strconcat(sandbox->endpoint, "/" SANDBOX_ACCOUNT "/", name, NULL),
        .fifo = sqs_is_fifo(name),
        .attributes = pairs_new(),
        .tags = pairs_new(),
        .by_age = g_tree_new(compare_ages),
        .hidden = g_tree_new(compare_due_times),
        .ready = g_tree_new(compare_sequences),
        .groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, group_free),
        .sent_ids = recent_new(DEDUPLICATION_WINDOW_MS),
        .attempts = recent_new(DEDUPLICATION_WINDOW_MS),
    };
    g_tree_insert(sandbox->queues->by_name, queue->name, queue);
    return queue;
}

void local_queue_delete(Queue *queue) {
    Queues *queues = queue->sandbox->queues;
    queue->deleted = true;
    local_queue_purge(queue);
    g_cond_broadcast(&queue->changed);
    recent_put(queues->deleted, queue->name, "", sandbox_now(queue->sandbox));
    g_tree_remove(queues->by_name, queue->name);
}

static void queue_clear(void *data) {
    Queue *queue = data;
    local_queue_purge(queue);
    g_free(queue->name);
    g_free(queue->arn);
    g_free(queue->url);
    g_free(queue->dead_letter_arn);
    pairs_free(queue->attributes);
    pairs_free(queue->tags);
    g_tree_unref(queue->by_age);
    g_tree_unref(queue->hidden);
    g_tree_unref(queue->ready);
    g_hash_table_unref(queue->groups);
    recent_free(queue->sent_ids);
    recent_free(queue->attempts);
    g_clear_pointer(&queue->moves, g_ptr_array_unref);
}

Queue *local_queue_ref(Queue *queue) {
    return g_rc_box_acquire(queue);
}

void local_queue_unref(Queue *queue) {
    g_rc_box_release_full(queue, queue_clear);
}

Queue *local_queue_find(Sandbox *sandbox, const char *reference) {
    Queue *queue =
        reference ? g_tree_lookup(sandbox->queues->by_name, sqs_queue_name(reference)) : NULL;
    if (queue) {
        local_queue_catch_up(queue);
    }
    return queue;
}

Queues *local_queues_new(void) {
    Queues *queues = g_new(Queues, 1);
    *queues = (Queues){.by_name = name_tree_new((GDestroyNotify)local_queue_unref),
                       .deleted = recent_new(NAME_REUSE_MS),
                       .last_sequence = first_sequence,
                       .movers = workers_new(MOST_MOVE_TASKS)};
    return queues;
}

void local_queues_free(Queues *queues) {
    workers_free(queues->movers);
    g_tree_unref(queues->by_name);
    recent_free(queues->deleted);
    g_free(queues);
}

void local_queues_wake_all(Sandbox *sandbox) {
    HOLD_LOCK(&sandbox->messaging_lock);
    TREE_FOR_EACH (node, g_tree_node_first(sandbox->queues->by_name)) {
        g_cond_broadcast(&((Queue *)g_tree_node_value(node))->changed);
    }
}
