#include "queue_lookup.h"

#include "penstock/service/queues.h"

void lookup_explain_missing(const char *kind, const char *name, GError **error) {
    if (error && error_is(*error, ERROR_MISSING)) {
        g_clear_error(error);
        fail(error, ERROR_MISSING,
             "the %s %s does not exist; check its name and region, or set \"create\": true", kind,
             name);
    }
}

static char *find(Step *step, const char *queue, Pairs **attributes, GCancellable *cancellable,
                  GError **error) {
    AwsClient *client = session_client(step_session(step));
    g_autofree char *url = sqs_resolve_url(client, queue, cancellable, error);
    /* A URL was taken on trust, so it is looked at. Sending alone needs no permission to look. */
    if (url == NULL || (attributes == NULL && !g_str_equal(url, queue))) {
        return g_steal_pointer(&url);
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(Pairs) found = sqs_get_attributes(client, url, cancellable, &cause);
    if (found == NULL && !error_is(cause, ERROR_DENIED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (attributes) {
        *attributes = g_steal_pointer(&found);
    }
    return g_steal_pointer(&url);
}

char *queue_lookup(Step *step, const char *queue, bool create, Pairs **attributes,
                   GCancellable *cancellable, GError **error) {
    if (step_is_offline(step)) {
        return g_strdup(queue);
    }
    g_autoptr(GError) cause = NULL;
    char *url = find(step, queue, attributes, cancellable, &cause);
    if (url) {
        return url;
    }
    if (!create || !error_is(cause, ERROR_MISSING)) {
        lookup_explain_missing("queue", sqs_queue_name(queue), &cause);
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (step_is_rehearsal(step)) {
        step_report_effect(step, "create the queue", sqs_queue_name(queue), NULL);
        return g_strdup(queue);
    }
    return queue_create(step_session(step), sqs_queue_name(queue), NULL, cancellable, error);
}
