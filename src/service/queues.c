#include "penstock/service/queues.h"

#include "penstock/aws/sqs_admin.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/service/audit_outcome.h"
#include "penstock/service/compose.h"

#include <stdlib.h>

enum {
    SURVEY_WORKERS = 32,
    DEFAULT_MAX_RECEIVES = 10
};

QueueInfo *queue_info_new(const char *url, Pairs *attributes) {
    QueueInfo *info = g_atomic_rc_box_new0(QueueInfo);
    const char *arn = pairs_get(attributes, "QueueArn");
    info->url = g_strdup(url);
    info->name = sqs_queue_name(info->url);
    info->arn = arn ? arn : "";
    info->fifo = sqs_is_fifo(url);
    info->attributes = attributes;
    info->visible = pairs_get_integer(attributes, "ApproximateNumberOfMessages", 0);
    info->in_flight = pairs_get_integer(attributes, "ApproximateNumberOfMessagesNotVisible", 0);
    info->delayed = pairs_get_integer(attributes, "ApproximateNumberOfMessagesDelayed", 0);

    const char *text = pairs_get(attributes, "RedrivePolicy");
    g_autoptr(Json) redrive = text ? json_parse(text, -1, NULL) : NULL;
    info->dead_letter_arn = g_strdup(json_get_string(redrive, "deadLetterTargetArn"));
    info->max_receives = json_integer(json_get(redrive, "maxReceiveCount"), DEFAULT_MAX_RECEIVES);
    return info;
}

QueueInfo *queue_info_ref(QueueInfo *info) {
    return g_atomic_rc_box_acquire(info);
}

static void clear_info(void *data) {
    QueueInfo *info = data;
    g_free(info->url);
    g_free(info->dead_letter_arn);
    pairs_free(info->attributes);
    pairs_free(info->tags);
    g_strfreev(info->sources);
    g_clear_error(&info->error);
}

void queue_info_unref(QueueInfo *info) {
    if (info) {
        g_atomic_rc_box_release_full(info, clear_info);
    }
}

gint64 queue_total(const QueueInfo *info) {
    return info->visible + info->in_flight + info->delayed;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(sqs_queue_name(*(char *const *)left), sqs_queue_name(*(char *const *)right));
}

GStrv queue_list(Session *session, const char *prefix, GCancellable *cancellable, GError **error) {
    GStrv urls = sqs_list_queues(session_client(session), prefix, cancellable, error);
    if (urls) {
        qsort(urls, g_strv_length(urls), sizeof *urls, compare_names);
    }
    return urls;
}

char *queue_url(Session *session, const char *queue, GCancellable *cancellable, GError **error) {
    return sqs_resolve_url(session_client(session), queue, cancellable, error);
}

QueueInfo *queue_inspect(Session *session, const char *queue, GCancellable *cancellable,
                         GError **error) {
    AwsClient *client = session_client(session);
    g_autofree char *url = sqs_resolve_url(client, queue, cancellable, error);
    Pairs *attributes = url ? sqs_get_attributes(client, url, cancellable, error) : NULL;
    return attributes ? queue_info_new(url, attributes) : NULL;
}

QueueInfo *queue_inspect_fully(Session *session, const char *queue, GCancellable *cancellable,
                               GError **error) {
    QueueInfo *info = queue_inspect(session, queue, cancellable, error);
    if (info) {
        AwsClient *client = session_client(session);
        info->tags = sqs_list_tags(client, info->url, cancellable, NULL);
        info->sources = sqs_list_dead_letter_sources(client, info->url, cancellable, NULL);
    }
    return info;
}

typedef struct {
    Session *session;
    const char *url;
    GCancellable *cancellable;
    void **result;
} Reading;

static void read_queue(void *data) {
    g_autofree Reading *reading = data;
    GError *error = NULL;
    Pairs *attributes = sqs_get_attributes(session_client(reading->session), reading->url,
                                           reading->cancellable, &error);
    QueueInfo *info = queue_info_new(reading->url, attributes);
    info->error = error;
    *reading->result = info;
}

GPtrArray *queue_survey(Session *session, const char *const *urls, GCancellable *cancellable) {
    GPtrArray *infos = g_ptr_array_new_with_free_func((GDestroyNotify)queue_info_unref);
    g_ptr_array_set_size(infos, (int)g_strv_length((char **)urls));
    g_autoptr(Workers) workers = workers_new(SURVEY_WORKERS);
    for (guint i = 0; i < infos->len; i++) {
        Reading reading = {session, urls[i], cancellable, &infos->pdata[i]};
        workers_run(workers, read_queue, g_memdup2(&reading, sizeof reading));
    }
    return infos;
}

Json *queue_to_json(const QueueInfo *info) {
    Json *object = json_from_pairs(info->attributes);
    json_add_string(object, "QueueName", info->name);
    json_add_string(object, "QueueUrl", info->url);
    json_add_string(object, "Error", info->error ? info->error->message : NULL);
    if (info->tags) {
        json_add(object, "Tags", json_from_pairs(info->tags));
    }
    Json *sources =
        info->sources ? json_add(object, "DeadLetterSourceQueues", json_new_array()) : NULL;
    for (char **source = info->sources; source && *source; source++) {
        json_append(sources, json_new_string(*source));
    }
    return object;
}

ReceiveCost *queue_receive_cost(Session *session, const char *queue, GCancellable *cancellable,
                                GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(QueueInfo) info = queue_inspect(session, queue, cancellable, &cause);
    if (info == NULL && !error_is(cause, ERROR_DENIED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "Receiving from %s raises each message's receive count, and hides it from "
                    "consumers until it is released.",
                    sqs_queue_name(queue));
    size_t harmless_length = text->len;
    if (info == NULL) {
        g_string_append(text, " Its redrive policy cannot be read, and may dead-letter messages.");
    } else if (info->dead_letter_arn) {
        g_autofree char *receives = text_plural(info->max_receives, "receive");
        g_string_append_printf(text, " After %s a message is dead-lettered to %s.", receives,
                               sqs_queue_name(info->dead_letter_arn));
    }
    if (sqs_is_fifo(queue)) {
        g_string_append(text, " It is a FIFO queue: consumers get nothing more from a group while "
                              "one of its messages is held.");
    }
    if (session_connection(session)->read_only) {
        g_string_append_printf(text, " The connection %s is read-only.", session_name(session));
    }
    ReceiveCost *cost = g_new(ReceiveCost, 1);
    cost->visible = info ? info->visible : 0;
    cost->risky = text->len > harmless_length;
    cost->text = g_string_free(text, FALSE);
    return cost;
}

void receive_cost_free(ReceiveCost *cost) {
    if (cost) {
        g_free(cost->text);
        g_free(cost);
    }
}

typedef bool (*QueueCall)(AwsClient *client, const char *url, GCancellable *cancellable,
                          GError **error);

static bool change_queue(Session *session, const char *action, QueueCall call, const char *queue,
                         GCancellable *cancellable, GError **error) {
    GError *outcome = NULL;
    g_autofree char *url = sqs_resolve_url(session_client(session), queue, cancellable, &outcome);
    if (url) {
        call(session_client(session), url, cancellable, &outcome);
    }
    return audit_outcome(session, action, url ? url : queue, outcome, error);
}

bool queue_purge(Session *session, const char *queue, GCancellable *cancellable, GError **error) {
    return change_queue(session, "queue purge", sqs_purge_queue, queue, cancellable, error);
}

bool queue_delete(Session *session, const char *queue, GCancellable *cancellable, GError **error) {
    return change_queue(session, "queue delete", sqs_delete_queue, queue, cancellable, error);
}

char *queue_send(Session *session, const char *queue, const Outgoing *message,
                 GCancellable *cancellable, GError **error) {
    Outgoing finished = *message;
    g_autofree char *made_id = NULL;
    if (!compose_finish(&finished, sqs_queue_name(queue), &made_id, error)) {
        return NULL;
    }
    GError *outcome = NULL;
    AwsClient *client = session_client(session);
    g_autofree char *url = sqs_resolve_url(client, queue, cancellable, &outcome);
    char *id = url ? sqs_send(client, url, &finished, cancellable, &outcome) : NULL;
    audit_outcome(session, "queue send", url ? url : queue, outcome, error);
    return id;
}
