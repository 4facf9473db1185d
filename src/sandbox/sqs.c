/* SQS's JSON protocol: dispatch, batches and refusals. */
#include "sqs.h"

bool read_bounded(Exchange *exchange, const Json *request, const char *name, gint64 minimum,
                  gint64 maximum, gint64 *value) {
    const Json *given = json_get(request, name);
    if (given == NULL) {
        return true;
    }
    *value = json_integer(given, minimum - 1);
    return (*value >= minimum && *value <= maximum) ||
           refuse_value(exchange, "%s must be %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, name,
                        minimum, maximum);
}

bool check_batch_ids(Exchange *exchange, const GPtrArray *ids) {
    if (ids->len == 0 || ids->len > AWS_BATCH_ENTRIES) {
        return refuse(exchange, 400,
                      ids->len ? "TooManyEntriesInBatchRequest" : "EmptyBatchRequest",
                      "A batch has 1 to 10 entries");
    }
    for (guint i = 0; i < ids->len; i++) {
        if (!is_plain_name(ids->pdata[i], 80, "")) {
            return refuse(exchange, 400, "InvalidBatchEntryId",
                          "An entry's id is 1 to 80 letters, digits, hyphens and underscores");
        }
        for (guint earlier = 0; earlier < i; earlier++) {
            if (text_equal(ids->pdata[earlier], ids->pdata[i])) {
                return refuse(exchange, 400, "BatchEntryIdsNotDistinct", "The id %s is repeated",
                              (const char *)ids->pdata[i]);
            }
        }
    }
    return true;
}

/* The name that an error had in SQS's older protocol, which clients still go by. */
static char *legacy_code(const char *code) {
    static const char *const renamed[][2] = {
        {"QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue"},
        {"QueueNameExists", "QueueAlreadyExists"},
        {"InvalidParameterValueException", "InvalidParameterValue"},
        {"MissingRequiredParameterException", "MissingParameter"},
    };
    static const char *const prefixed[] = {
        "QueueDeletedRecently",         "PurgeQueueInProgress",
        "MessageNotInflight",           "UnsupportedOperation",
        "BatchRequestTooLong",          "EmptyBatchRequest",
        "TooManyEntriesInBatchRequest", "BatchEntryIdsNotDistinct",
        "InvalidBatchEntryId",          NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++) {
        if (text_equal(code, renamed[i][0])) {
            return g_strdup(renamed[i][1]);
        }
    }
    return g_strconcat(g_strv_contains(prefixed, code) ? "AWS.SimpleQueueService." : "", code,
                       NULL);
}

static bool run_batch(Exchange *exchange, const SqsOperation *operation, Queue *queue,
                      const Json *entries, Json *result) {
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    JSON_FOR_EACH (entry, entries) {
        g_ptr_array_add(ids, (char *)json_get_string(entry, "Id"));
    }
    if (!check_batch_ids(exchange, ids) ||
        !operation->check_batch(exchange, queue, entries, NULL)) {
        return false;
    }
    Json *successful = json_add(result, "Successful", json_new_array());
    Json *failed = json_add(result, "Failed", json_new_array());
    JSON_FOR_EACH (entry, entries) {
        Json *outcome = json_new_object();
        json_add_string(outcome, "Id", json_get_string(entry, "Id"));
        bool done = operation->handle(exchange, queue, entry, outcome);
        json_append(done ? successful : failed, outcome);
        if (!done) {
            g_autofree char *code = legacy_code(exchange->refusal);
            json_add_boolean(outcome, "SenderFault", true);
            json_add_string(outcome, "Code", code);
            json_add_string(outcome, "Message", exchange->reason);
            exchange_forgive(exchange);
        }
    }
    return true;
}

static const SqsOperation *find_operation(const char *name) {
    static const SqsOperation *const tables[] = {sqs_message_operations, sqs_queue_operations,
                                                 sqs_move_operations};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const SqsOperation *operation = tables[i]; operation->name; operation++) {
            if (text_equal(operation->name, name)) {
                return operation;
            }
        }
    }
    return NULL;
}

static bool dispatch(Exchange *exchange, const Json *request, Json *result) {
    const SqsOperation *operation = find_operation(exchange->operation);
    if (operation == NULL) {
        return refuse(exchange, 400, "UnsupportedOperation", "The sandbox does not serve %s",
                      exchange->operation);
    }
    if (json_type(request) != JSON_OBJECT) {
        return refuse(exchange, 400, "SerializationException", "The body is not a JSON object");
    }
    HOLD_LOCK(&exchange->sandbox->messaging_lock);
    const char *parameter = operation->queue_parameter;
    Queue *queue =
        parameter ? local_queue_find(exchange->sandbox, json_get_string(request, parameter)) : NULL;
    if (parameter && queue == NULL) {
        bool by_arn = g_str_has_suffix(parameter, "Arn");
        return refuse(exchange, by_arn ? 404 : 400,
                      by_arn ? "ResourceNotFoundException" : "QueueDoesNotExist",
                      "The specified queue does not exist.");
    }
    return operation->check_batch
               ? run_batch(exchange, operation, queue, json_get(request, "Entries"), result)
               : operation->handle(exchange, queue, request, result);
}

bool serve_sqs(Exchange *exchange) {
    g_autoptr(Json) request = json_parse_bytes(exchange->body, NULL);
    g_autoptr(Json) result = json_new_object();
    if (!dispatch(exchange, request, result)) {
        g_autofree char *code = legacy_code(exchange->refusal);
        pairs_add_printf(exchange->reply_headers, "x-amzn-query-error", "%s;Sender", code);
        return false;
    }
    json_append_compact(exchange->reply, result);
    return true;
}
