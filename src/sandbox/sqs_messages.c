/* Sending, receiving, holding and deleting messages. */
#include "sqs.h"

enum {
    LONGEST_HOLD_SECONDS = 12 * 3600,
    /* How soon a long poll notices that its client has left. */
    POLL_CHECK_US = G_USEC_PER_SEC,
};

static void append_sized(GByteArray *out, const void *data, size_t size) {
    guint32 prefix = GUINT32_TO_BE((guint32)size);
    g_byte_array_append(out, (const guint8 *)&prefix, sizeof prefix);
    g_byte_array_append(out, data, (guint)size);
}

static int compare_attributes(const void *left, const void *right) {
    return strcmp((*(Attribute *const *)left)->name, (*(Attribute *const *)right)->name);
}

/* Sorts the list too, as the digest demands. */
static void add_attribute_digest(Json *result, Attributes *attributes) {
    if (attributes->len == 0) {
        return;
    }
    g_ptr_array_sort(attributes, compare_attributes);
    g_autoptr(GByteArray) fed = g_byte_array_new();
    ATTRIBUTES_FOR_EACH (attribute, attributes) {
        bool binary = attribute_is_binary(attribute);
        gsize size = strlen(attribute->value);
        g_autofree guchar *decoded = binary ? g_base64_decode(attribute->value, &size) : NULL;
        append_sized(fed, attribute->name, strlen(attribute->name));
        append_sized(fed, attribute->type, strlen(attribute->type));
        g_byte_array_append(fed, (const guint8 *)(binary ? "\2" : "\1"), 1);
        append_sized(fed, binary ? (void *)decoded : attribute->value, size);
    }
    json_add_string(result, "MD5OfMessageAttributes", digest_md5_hex(fed->data, fed->len).text);
}

static Outgoing read_outgoing(const Json *request, const Attributes *attributes) {
    const char *body = json_get_string(request, "MessageBody");
    const Json *delay = json_get(request, "DelaySeconds");
    const Json *trace = json_get(json_get(request, "MessageSystemAttributes"), "AWSTraceHeader");
    return (Outgoing){.body = body ? body : "",
                      .body_length = body ? strlen(body) : 0,
                      .attributes = attributes,
                      .group = json_get_string(request, "MessageGroupId"),
                      .deduplication = json_get_string(request, "MessageDeduplicationId"),
                      .trace_header = json_get_string(trace, "StringValue"),
                      .delayed = delay != NULL,
                      .delay_seconds = (int)CLAMP(json_integer(delay, 0), -1, G_MAXINT)};
}

static bool check_fifo(Exchange *exchange, const Queue *queue, Outgoing *message, HexDigest *room) {
    const char *problem = settle_fifo_ids(message, queue->fifo, queue->attributes, room);
    if (problem && message->group == NULL && queue->fifo) {
        return refuse(exchange, 400, "MissingRequiredParameterException", "%s", problem);
    }
    return problem == NULL || refuse_value(exchange, "%s", problem);
}

static bool check_content(Exchange *exchange, const Queue *queue, const Outgoing *message) {
    if (message->body_length == 0) {
        return refuse(exchange, 400, "MissingRequiredParameterException",
                      "The request must contain the parameter MessageBody.");
    }
    gint64 limit = local_queue_setting(queue, "MaximumMessageSize");
    if ((gint64)outgoing_size(message) > limit) {
        return refuse_value(exchange, "A message here is at most %" G_GINT64_FORMAT " bytes",
                            limit);
    }
    if (queue->fifo && message->delay_seconds != 0) {
        return refuse_value(exchange, "A FIFO queue takes no DelaySeconds for one message");
    }
    g_autoptr(GError) error = NULL;
    if (outgoing_check(message, &error)) {
        return true;
    }
    Outgoing bare = {.body = message->body, .body_length = message->body_length};
    return outgoing_check(&bare, NULL)
               ? refuse_value(exchange, "%s", error->message)
               : refuse(exchange, 400, "InvalidMessageContents", "%s", error->message);
}

static bool send_message(Exchange *exchange, Queue *queue, const Json *request, Json *result) {
    g_autoptr(Attributes) attributes =
        sqs_attributes_from_json(json_get(request, "MessageAttributes"));
    Outgoing message = read_outgoing(request, attributes);
    HexDigest content_id;
    if (!check_content(exchange, queue, &message) ||
        !check_fifo(exchange, queue, &message, &content_id)) {
        return false;
    }
    add_attribute_digest(result, attributes);
    Accepted accepted = local_queue_send(queue, &message);
    json_add_string(result, "MessageId", accepted.id);
    json_add_string(result, "MD5OfMessageBody",
                    digest_md5_hex(message.body, message.body_length).text);
    json_add_string(result, "SequenceNumber", queue->fifo ? accepted.sequence : NULL);
    return true;
}

static bool check_sends(Exchange *exchange, Queue *queue, const Json *entries,
                        G_GNUC_UNUSED Json *result) {
    size_t total = 0;
    JSON_FOR_EACH (entry, entries) {
        g_autoptr(Attributes) attributes =
            sqs_attributes_from_json(json_get(entry, "MessageAttributes"));
        Outgoing message = read_outgoing(entry, attributes);
        HexDigest content_id;
        if (queue->fifo && !check_fifo(exchange, queue, &message, &content_id)) {
            return false;
        }
        total += outgoing_size(&message);
    }
    return total <= AWS_MAX_MESSAGE_BYTES ||
           refuse(exchange, 400, "BatchRequestTooLong", "A batch is at most 1048576 bytes in all");
}

/* "All" and ".*" ask for every name, and "bar.*" for those that start with "bar". */
static bool is_wanted(const Json *names, const char *name) {
    JSON_FOR_EACH (entry, names) {
        const char *wanted = json_string(entry) ? json_string(entry) : "";
        if (text_equal(wanted, "All") || text_equal(wanted, name) ||
            (g_str_has_suffix(wanted, ".*") && strncmp(wanted, name, strlen(wanted) - 2) == 0)) {
            return true;
        }
    }
    return false;
}

static void add_system_attributes(Json *wire, const Queue *queue, const Stored *message,
                                  const Json *request) {
    char numbers[4][24];
    g_snprintf(numbers[0], sizeof *numbers, "%" G_GINT64_FORMAT, message->sent);
    g_snprintf(numbers[1], sizeof *numbers, "%d", message->receive_count);
    g_snprintf(numbers[2], sizeof *numbers, "%" G_GINT64_FORMAT, message->first_received);
    g_snprintf(numbers[3], sizeof *numbers, "%" G_GUINT64_FORMAT, message->sequence);
    const char *const all[][2] = {
        {"SenderId", SANDBOX_ACCOUNT},
        {"SentTimestamp", numbers[0]},
        {"ApproximateReceiveCount", numbers[1]},
        {"ApproximateFirstReceiveTimestamp", numbers[2]},
        {"SequenceNumber", queue->fifo ? numbers[3] : NULL},
        {"MessageGroupId", message->group_id},
        {"MessageDeduplicationId", message->deduplication},
        {"AWSTraceHeader", message->trace_header},
        {"DeadLetterQueueSourceArn", message->origin},
    };
    const Json *names = json_get(request, "MessageSystemAttributeNames");
    const Json *older_names = json_get(request, "AttributeNames");
    Json *chosen = names || older_names ? json_add(wire, "Attributes", json_new_object()) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (is_wanted(names, all[i][0]) || is_wanted(older_names, all[i][0])) {
            json_add_string(chosen, all[i][0], all[i][1]);
        }
    }
}

static Json *describe(const Queue *queue, const Stored *message, const Json *request) {
    g_autofree char *handle = local_queue_handle(queue, message);
    Json *wire = json_new_object();
    json_add_string(wire, "MessageId", message->id);
    json_add_string(wire, "ReceiptHandle", handle);
    json_add_string(wire, "MD5OfBody", digest_md5_hex(message->body, strlen(message->body)).text);
    json_add_string(wire, "Body", message->body);
    add_system_attributes(wire, queue, message, request);
    g_autoptr(Attributes) chosen = g_ptr_array_new();
    ATTRIBUTES_FOR_EACH (attribute, message->attributes) {
        if (is_wanted(json_get(request, "MessageAttributeNames"), attribute->name)) {
            g_ptr_array_add(chosen, (void *)attribute);
        }
    }
    if (chosen->len > 0) {
        json_add(wire, "MessageAttributes", sqs_attributes_to_json(chosen));
        add_attribute_digest(wire, chosen);
    }
    return wire;
}

/* A FIFO receive that is tried again gets the same messages, if none has changed meanwhile. */
static void repeat_attempt(Queue *queue, const char *attempt, gint64 visibility_ms,
                           GPtrArray *taken) {
    gint64 now = sandbox_now(queue->sandbox);
    const char *earlier = recent_get(queue->attempts, attempt, now);
    g_auto(GStrv) handles = g_strsplit(earlier ? earlier : "", " ", -1);
    for (char **handle = handles; *handle; handle++) {
        Stored *message = NULL;
        if (local_queue_follow_handle(queue, *handle, &message) != HANDLE_CURRENT ||
            message->state != STORED_IN_FLIGHT) {
            g_ptr_array_set_size(taken, 0);
            return;
        }
        g_ptr_array_add(taken, message);
    }
    for (guint i = 0; i < taken->len; i++) {
        local_queue_hold(queue, taken->pdata[i], now + visibility_ms);
    }
}

static void remember_attempt(Queue *queue, const char *attempt, const Json *messages) {
    g_autoptr(GString) handles = g_string_new(NULL);
    JSON_FOR_EACH (message, messages) {
        g_string_append_printf(handles, " %s", json_get_string(message, "ReceiptHandle"));
    }
    recent_put(queue->attempts, attempt, handles->str + 1, sandbox_now(queue->sandbox));
}

static void poll_queue(Exchange *exchange, Queue *queue, guint limit, gint64 visibility_ms,
                       gint64 wait_seconds, GPtrArray *taken) {
    gint64 deadline = g_get_monotonic_time() + wait_seconds * G_USEC_PER_SEC;
    for (;;) {
        local_queue_receive(queue, limit, visibility_ms, taken);
        gint64 now = g_get_monotonic_time();
        if (taken->len > 0 || now >= deadline || queue->deleted ||
            g_cancellable_is_cancelled(exchange->sandbox->stopping)) {
            break;
        }
        local_queue_wait(queue, MIN(deadline, now + POLL_CHECK_US));
        if (exchange_client_left(exchange)) {
            break;
        }
    }
    /* Only one waiter is woken for each change, so whoever leaves hands on the watch. */
    if (local_queue_front(queue) || g_tree_nnodes(queue->hidden) > 0) {
        g_cond_signal(&queue->changed);
    }
}

static bool receive_messages(Exchange *exchange, Queue *queue, const Json *request, Json *result) {
    gint64 limit = 1;
    gint64 wait = local_queue_setting(queue, "ReceiveMessageWaitTimeSeconds");
    gint64 visibility = local_queue_setting(queue, "VisibilityTimeout");
    if (!read_bounded(exchange, request, "MaxNumberOfMessages", 1, AWS_BATCH_ENTRIES, &limit) ||
        !read_bounded(exchange, request, "WaitTimeSeconds", 0, 20, &wait) ||
        !read_bounded(exchange, request, "VisibilityTimeout", 0, LONGEST_HOLD_SECONDS,
                      &visibility)) {
        return false;
    }
    g_autoptr(Queue) held = local_queue_ref(queue);
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    const char *attempt = queue->fifo ? json_get_string(request, "ReceiveRequestAttemptId") : NULL;
    if (attempt) {
        repeat_attempt(held, attempt, visibility * 1000, taken);
    }
    if (taken->len == 0) {
        poll_queue(exchange, held, (guint)limit, visibility * 1000, wait, taken);
    }
    Json *messages = taken->len > 0 ? json_add(result, "Messages", json_new_array()) : NULL;
    for (guint i = 0; i < taken->len; i++) {
        json_append(messages, describe(held, taken->pdata[i], request));
    }
    if (attempt && messages) {
        remember_attempt(held, attempt, messages);
    }
    return true;
}

static bool refuse_handle(Exchange *exchange) {
    return refuse(exchange, 404, "ReceiptHandleIsInvalid",
                  "The receipt handle is not one of this queue's");
}

static bool delete_message(Exchange *exchange, Queue *queue, const Json *request,
                           G_GNUC_UNUSED Json *result) {
    Stored *message = NULL;
    HandleState state =
        local_queue_follow_handle(queue, json_get_string(request, "ReceiptHandle"), &message);
    if (state == HANDLE_INVALID) {
        return refuse_handle(exchange);
    }
    if (queue->fifo && message && (state == HANDLE_STALE || message->state != STORED_IN_FLIGHT)) {
        return refuse_value(exchange, "The receipt handle has expired");
    }
    /* As in SQS, a handle that a later receive has replaced succeeds and deletes nothing. */
    if (state == HANDLE_CURRENT) {
        local_queue_remove(queue, message);
    }
    return true;
}

static bool change_visibility(Exchange *exchange, Queue *queue, const Json *request,
                              G_GNUC_UNUSED Json *result) {
    gint64 seconds = local_queue_setting(queue, "VisibilityTimeout");
    if (!read_bounded(exchange, request, "VisibilityTimeout", 0, LONGEST_HOLD_SECONDS, &seconds)) {
        return false;
    }
    Stored *message = NULL;
    HandleState state =
        local_queue_follow_handle(queue, json_get_string(request, "ReceiptHandle"), &message);
    if (state == HANDLE_INVALID) {
        return refuse_handle(exchange);
    }
    if (state != HANDLE_CURRENT) {
        return refuse_value(
            exchange, "Message does not exist or is not available for visibility timeout change");
    }
    if (message->state != STORED_IN_FLIGHT) {
        return refuse(exchange, 400, "MessageNotInflight", "The message is not in flight");
    }
    gint64 due = sandbox_now(exchange->sandbox) + seconds * 1000;
    if (due - message->last_received > LONGEST_HOLD_SECONDS * 1000) {
        return refuse_value(exchange, "A message is held for at most 12 hours from its receive");
    }
    local_queue_hold(queue, message, due);
    return true;
}

static bool accept_any(G_GNUC_UNUSED Exchange *exchange, G_GNUC_UNUSED Queue *queue,
                       G_GNUC_UNUSED const Json *entries, G_GNUC_UNUSED Json *result) {
    return true;
}

const SqsOperation sqs_message_operations[] = {
    {"ReceiveMessage", "QueueUrl", receive_messages, NULL},
    {"SendMessage", "QueueUrl", send_message, NULL},
    {"SendMessageBatch", "QueueUrl", send_message, check_sends},
    {"DeleteMessage", "QueueUrl", delete_message, NULL},
    {"DeleteMessageBatch", "QueueUrl", delete_message, accept_any},
    {"ChangeMessageVisibility", "QueueUrl", change_visibility, NULL},
    {"ChangeMessageVisibilityBatch", "QueueUrl", change_visibility, accept_any},
    {0},
};
