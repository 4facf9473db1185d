/* Message move tasks: SQS's own redrive out of a dead-letter queue. */
#include "sqs.h"

enum {
    FASTEST_RATE = 500,
    TICK_MS = 50,
    UNLIMITED_PER_TICK = 5000,
    MOST_LISTED = 10,
};

typedef struct {
    Queue *source; /* which owns the task */
    char *handle;  /* a unique id, a slash and the source's name */
    char *destination;
    const char *status;
    const char *failure;
    gint64 rate; /* 0 for no limit */
    gint64 started;
    gint64 to_move;
    gint64 moved;
} Move;

static void move_free(void *data) {
    Move *move = data;
    g_free(move->handle);
    g_free(move->destination);
    g_free(move);
}

static bool is_running(const Move *move) {
    return text_equal(move->status, "RUNNING");
}

/* False once the task has ended. */
static bool move_some(Move *move) {
    Queue *source = move->source;
    HOLD_LOCK(&source->sandbox->messaging_lock);
    local_queue_catch_up(source);
    gint64 allowed = move->rate > 0
                         ? move->rate * (sandbox_now(source->sandbox) - move->started) / 1000
                         : move->moved + UNLIMITED_PER_TICK;
    while (is_running(move)) {
        Stored *message = local_queue_front(source);
        if (message == NULL || move->moved == move->to_move) {
            move->status = "COMPLETED";
            break;
        }
        if (move->moved >= allowed) {
            break;
        }
        Queue *target = local_queue_find(source->sandbox,
                                         move->destination ? move->destination : message->origin);
        if (target == NULL || target->fifo != source->fifo) {
            move->status = "FAILED";
            move->failure = move->destination || message->origin
                                ? "AWS.SimpleQueueService.NonExistentQueue"
                                : "CouldNotDetermineMessageSource";
            break;
        }
        local_queue_redrive(source, message, target);
        move->moved++;
    }
    return is_running(move);
}

static void run_move(void *data) {
    Move *move = data;
    Sandbox *sandbox = move->source->sandbox;
    while (move_some(move) && sleep_unless_cancelled(TICK_MS, sandbox->stopping, NULL)) {
    }
    HOLD_LOCK(&sandbox->messaging_lock);
    local_queue_unref(move->source);
}

static bool is_dead_letter_queue(const Queue *queue) {
    TREE_FOR_EACH (node, g_tree_node_first(queue->sandbox->queues->by_name)) {
        if (text_equal(((Queue *)g_tree_node_value(node))->dead_letter_arn, queue->arn)) {
            return true;
        }
    }
    return false;
}

static Move *running_move(const Queue *queue) {
    Move *latest = queue && queue->moves ? queue->moves->pdata[queue->moves->len - 1] : NULL;
    return latest && is_running(latest) ? latest : NULL;
}

static bool check_move(Exchange *exchange, const Queue *source, const char *destination) {
    const Queue *target = local_queue_find(exchange->sandbox, destination);
    if (!is_dead_letter_queue(source)) {
        return refuse_value(exchange, "The source must be configured as a dead-letter queue");
    }
    if (destination && target == NULL) {
        return refuse(exchange, 404, "ResourceNotFoundException", "The destination does not exist");
    }
    if (target && (target == source || target->fifo != source->fifo)) {
        return refuse_value(exchange, "The destination must be another queue of the same type");
    }
    return running_move(source) == NULL ||
           refuse_value(exchange, "A task is already running for this source");
}

static bool start_move(Exchange *exchange, Queue *source, const Json *request, Json *result) {
    const char *destination = json_get_string(request, "DestinationArn");
    gint64 rate = 0;
    if (!read_bounded(exchange, request, "MaxNumberOfMessagesPerSecond", 1, FASTEST_RATE, &rate) ||
        !check_move(exchange, source, destination)) {
        return false;
    }
    g_autofree char *id = g_uuid_string_random();
    Move *move = g_new(Move, 1);
    *move = (Move){.source = local_queue_ref(source),
                   .handle = g_strconcat(id, "/", source->name, NULL),
                   .destination = g_strdup(destination),
                   .status = "RUNNING",
                   .rate = rate,
                   .started = sandbox_now(exchange->sandbox),
                   .to_move = source->counts[STORED_VISIBLE]};
    if (source->moves == NULL) {
        source->moves = g_ptr_array_new_with_free_func(move_free);
    }
    g_ptr_array_add(source->moves, move);
    workers_queue(exchange->sandbox->queues->movers, run_move, move);
    json_add_string(result, "TaskHandle", move->handle);
    return true;
}

static bool list_moves(Exchange *exchange, Queue *source, const Json *request, Json *result) {
    gint64 room = 1;
    if (!read_bounded(exchange, request, "MaxResults", 1, MOST_LISTED, &room)) {
        return false;
    }
    Json *results = json_add(result, "Results", json_new_array());
    for (guint left = source->moves ? source->moves->len : 0; left > 0 && room-- > 0; left--) {
        const Move *move = source->moves->pdata[left - 1];
        Json *entry = json_append(results, json_new_object());
        json_add_string(entry, "TaskHandle", is_running(move) ? move->handle : NULL);
        json_add_string(entry, "Status", move->status);
        json_add_string(entry, "SourceArn", source->arn);
        json_add_string(entry, "DestinationArn", move->destination);
        json_add_string(entry, "FailureReason", move->failure);
        json_add_integer(entry, "ApproximateNumberOfMessagesMoved", move->moved);
        json_add_integer(entry, "ApproximateNumberOfMessagesToMove", move->to_move);
        json_add_integer(entry, "StartedTimestamp", move->started);
        if (move->rate > 0) {
            json_add_integer(entry, "MaxNumberOfMessagesPerSecond", move->rate);
        }
    }
    return true;
}

static bool cancel_move(Exchange *exchange, G_GNUC_UNUSED Queue *queue, const Json *request,
                        Json *result) {
    const char *handle = json_get_string(request, "TaskHandle");
    const char *slash = handle ? strchr(handle, '/') : NULL;
    Move *move = slash ? running_move(local_queue_find(exchange->sandbox, slash + 1)) : NULL;
    if (move == NULL || !text_equal(move->handle, handle)) {
        return refuse(exchange, 404, "ResourceNotFoundException", "No such task is running");
    }
    move->status = "CANCELLED";
    json_add_integer(result, "ApproximateNumberOfMessagesMoved", move->moved);
    return true;
}

const SqsOperation sqs_move_operations[] = {
    {"StartMessageMoveTask", "SourceArn", start_move, NULL},
    {"ListMessageMoveTasks", "SourceArn", list_moves, NULL},
    {"CancelMessageMoveTask", NULL, cancel_move, NULL},
    {0},
};
