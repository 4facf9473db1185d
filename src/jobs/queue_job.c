/* Checking a job before it starts. */
#include "penstock/aws/sqs_admin.h"
#include "penstock/base/text.h"

#include "penstock/jobs/selection.h"
#include "penstock/service/archive.h"
#include "queue_job_state.h"

QueueJob *queue_job_new(QueueJobKind kind, Session *session, const char *queue, const Pairs *values,
                        GError **error) {
    g_autoptr(QueueJob) job = g_new0(QueueJob, 1);
    job->kind = kind;
    job->session = session_ref(session);
    job->queue = g_strdup(queue);
    job->action = g_strconcat("queue ", queue_job_types[kind].name, NULL);
    job->sessions =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)session_unref);
    if (!fields_apply(queue_job_types[kind].fields, values, &job->settings, error)) {
        return NULL;
    }
    const char *where = job->settings.where;
    g_autoptr(Condition) condition = where ? condition_compile(where, NULL, error) : NULL;
    if (where && condition == NULL) {
        fail_within(error, "where");
        return NULL;
    }
    /* An unset shell variable must not turn a careful job into one on every message. */
    if (where == NULL && pairs_get(values, "where")) {
        fail(error, ERROR_USAGE, "where: the condition is empty");
        return NULL;
    }
    return g_steal_pointer(&job);
}

void queue_job_free(QueueJob *job) {
    if (job == NULL) {
        return;
    }
    g_hash_table_unref(job->sessions);
    fields_clear(queue_job_types[job->kind].fields, &job->settings);
    session_unref(job->session);
    g_free(job->queue);
    peek_unref(job->held.peek);
    g_clear_pointer(&job->held.messages, g_ptr_array_unref);
    g_free(job->described);
    queue_info_unref(job->info);
    g_free(job->origin);
    json_free(job->applied);
    g_free(job->plan.title);
    g_free(job->plan.notice);
    g_free(job->plan.question);
    g_free(job->action);
    g_clear_pointer(&job->types, g_ptr_array_unref);
    g_free(job);
}

void queue_job_select(QueueJob *job, Peek *peek, GPtrArray *messages, const char *condition) {
    job->held = (HeldSource){held_source_type, peek_ref(peek), g_ptr_array_ref(messages),
                             job->session, sqs_is_fifo(job->queue)};
    job->described = g_strdup(condition);
}

void queue_job_set_flow(QueueJob *job, const Json *document) {
    job->applied = json_copy(document);
}

bool queue_job_removes(const QueueJob *job) {
    return job->kind == QUEUE_EXPORT || job->kind == QUEUE_DRAFT
               ? job->settings.remove
               : job->kind != QUEUE_COPY && job->kind != QUEUE_IMPORT;
}

/* Moving needs no right to read attributes, so their absence stops nothing. */
static QueueInfo *find_queue(Session *session, const char *queue, GCancellable *cancellable,
                             GError **error) {
    g_autofree char *url = sqs_resolve_url(session_client(session), queue, cancellable, error);
    g_autoptr(GError) cause = NULL;
    QueueInfo *info = url ? queue_inspect(session, url, cancellable, &cause) : NULL;
    if (error_is(cause, ERROR_DENIED)) {
        return queue_info_new(url, NULL);
    }
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return info;
}

static int port_of(const Session *session) {
    const char *endpoint = aws_client_settings(session_client(session))->endpoints[AWS_SQS];
    int port = -1;
    if (endpoint) {
        g_uri_split_network(endpoint, G_URI_FLAGS_NONE, NULL, NULL, &port, NULL);
    }
    return port;
}

/* One queue has many URLs, and two test servers give their queues the same ARNs. */
static bool is_same_queue(const QueueJob *job, const Session *session, const QueueInfo *other) {
    const QueueInfo *own = job->info;
    if (own->attributes == NULL || other->attributes == NULL) {
        return g_str_equal(own->url, other->url);
    }
    return g_str_equal(own->arn, other->arn) && g_str_equal(own->name, other->name) &&
           text_equal(pairs_get(own->attributes, "CreatedTimestamp"),
                      pairs_get(other->attributes, "CreatedTimestamp")) &&
           port_of(job->session) == port_of(session);
}

static Session *open_destination(QueueJob *job, GError **error) {
    char *name = job->settings.to_connection;
    if (name == NULL) {
        return job->session;
    }
    Session *session = g_str_equal(name, session_name(job->session))
                           ? session_ref(job->session)
                           : session_open_named(name, NULL, error);
    if (session) {
        g_hash_table_replace(job->sessions, name, session);
    }
    return session;
}

static bool prepare_transfer(QueueJob *job, GCancellable *cancellable, GError **error) {
    const QueueJobSettings *settings = &job->settings;
    Session *session = open_destination(job, error);
    g_autoptr(QueueInfo) target = session && session_check_writable(session, error)
                                      ? find_queue(session, settings->to, cancellable, error)
                                      : NULL;
    if (target == NULL) {
        return fail_within(error, "the destination");
    }
    if (is_same_queue(job, session, target)) {
        return fail(error, ERROR_USAGE, "%s is both the source and the destination", target->name);
    }
    if (target->fifo && !job->info->fifo && settings->group == NULL) {
        return fail(error, ERROR_USAGE, "%s is a FIFO queue and %s is not, so give a group",
                    target->name, job->info->name);
    }
    job->plan.title =
        g_strdup_printf("%s from %s to %s%s%s", job->kind == QUEUE_MOVE ? "Move" : "Copy",
                        job->info->name, target->name, session == job->session ? "" : " on ",
                        session == job->session ? "" : session_name(session));
    return true;
}

static bool prepare_redrive(QueueJob *job, GCancellable *cancellable, GError **error) {
    const QueueJobSettings *settings = &job->settings;
    if (settings->move_task && (settings->where || settings->limit > 0 || job->held.peek)) {
        return fail(error, ERROR_USAGE,
                    "SQS's move task takes every message, so it cannot have a "
                    "condition, a limit or a selection");
    }
    if (settings->move_task && settings->rate != 0 &&
        (settings->rate < 1 || settings->rate > 500)) {
        return fail(error, ERROR_USAGE, "SQS's move task takes a rate of 1 to 500");
    }
    g_auto(GStrv) sources = sqs_list_dead_letter_sources(session_client(job->session),
                                                         job->info->url, cancellable, NULL);
    if (sources && *sources == NULL) {
        return fail(
            error, ERROR_FAILED,
            "no queue sends its dead letters to %s; move the messages to a queue that you name",
            job->info->name);
    }
    job->has_sources = sources != NULL;
    job->origin = sources && sources[1] == NULL ? g_strdup(sources[0]) : NULL;
    job->plan.move_task = settings->move_task;
    job->plan.title =
        g_strdup_printf("Redrive from %s to %s", job->info->name,
                        job->origin ? sqs_queue_name(job->origin) : "each message's source");
    return true;
}

static bool prepare_import(QueueJob *job, GCancellable *cancellable, GError **error) {
    const char *file = job->settings.file;
    job->plan.title = g_strdup_printf("Import to %s", job->info->name);
    /* Progress is remembered for the queue itself, however it was spelt and whoever signs in. */
    g_free(job->queue);
    job->queue = g_strdup(job->info->url);
    if (g_file_test(file, G_FILE_TEST_IS_DIR)) {
        return fail(error, ERROR_INVALID, "%s is a folder; name one exported file", file);
    }
    /* A pipe can be read only once, so its lines are checked as they come. */
    bool piped = g_str_equal(file, "-") || (g_file_test(file, G_FILE_TEST_EXISTS) &&
                                            !g_file_test(file, G_FILE_TEST_IS_REGULAR));
    job->plan.expected = piped ? 0 : archive_count(file, cancellable, error);
    return job->plan.expected >= 0;
}

static bool prepare_apply(QueueJob *job, GError **error) {
    if (job->applied == NULL && job->settings.file == NULL) {
        return fail(error, ERROR_USAGE, "choose a flow");
    }
    job->applied = job->applied ? job->applied : flow_document_load(job->settings.file, error);
    if (job->applied == NULL) {
        return false;
    }
    if (job->held.peek == NULL) {
        return fail(error, ERROR_USAGE, "a flow is applied only to selected messages");
    }
    if (!text_equal(json_get_string(json_get(job->applied, "source"), "type"), "sqs.poll")) {
        return fail(error, ERROR_USAGE, "the flow does not start with sqs.poll");
    }
    job->plan.title = g_strdup_printf("Apply a flow to %s", job->info->name);
    return true;
}

static bool prepare_kind(QueueJob *job, GCancellable *cancellable, GError **error) {
    const char *file = job->settings.file;
    switch (job->kind) {
    case QUEUE_MOVE:
    case QUEUE_COPY:
        return prepare_transfer(job, cancellable, error);
    case QUEUE_REDRIVE:
        return prepare_redrive(job, cancellable, error);
    case QUEUE_IMPORT:
        return prepare_import(job, cancellable, error);
    case QUEUE_APPLY:
        return prepare_apply(job, error);
    case QUEUE_DRAFT:
        job->settings.remove = prepare_redrive(job, cancellable, NULL) && job->has_sources;
        return true;
    case QUEUE_EXPORT:
        job->plan.title = g_strdup_printf("Export from %s", job->info->name);
        return archive_check_target(file, job->settings.append, cancellable, error);
    default:
        job->plan.title = g_strdup_printf("Discard from %s", job->info->name);
        return true;
    }
}

static bool plan_questions(QueueJob *job, GCancellable *cancellable, GError **error) {
    QueueJobPlan *plan = &job->plan;
    const char *where = job->settings.where;
    bool receives = job->held.peek == NULL && job->kind != QUEUE_IMPORT;
    if (receives && (where || !queue_job_removes(job))) {
        g_autoptr(ReceiveCost) cost =
            queue_receive_cost(job->session, job->info->url, cancellable, error);
        if (cost == NULL) {
            return false;
        }
        plan->notice = g_strdup(cost->text);
        plan->question = cost->risky ? g_strdup("Receive the messages anyway?") : NULL;
    }
    if (job->kind == QUEUE_DISCARD) {
        g_autofree char *count = text_plural(plan->expected, "message");
        g_free(plan->question);
        plan->question = where ? g_strdup_printf("Delete for good the messages of %s where %s?",
                                                 job->info->name, where)
                               : g_strdup_printf("Delete for good %s%s from %s?",
                                                 receives ? "about " : "", count, job->info->name);
    }
    return true;
}

static void keep_only_name(char **queue) {
    g_autofree char *full = *queue;
    *queue = full ? g_strdup(sqs_queue_name(full)) : NULL;
}

/* A flow that will be read and kept knows its queue by name, where that means the same queue. */
static void word_for_people(QueueJob *job, GCancellable *cancellable) {
    g_autofree char *url = queue_url(job->session, job->info->name, cancellable, NULL);
    if (text_equal(url, job->info->url)) {
        keep_only_name(&job->queue);
        keep_only_name(&job->origin);
    }
    if (job->held.peek) {
        g_autoptr(GPtrArray) all = peek_messages(job->held.peek);
        g_autofree char *wanted = job->described;
        job->described = selection_condition(all, job->held.messages, wanted);
    }
}

bool queue_job_prepare(QueueJob *job, GCancellable *cancellable, GError **error) {
    bool writes = job->kind == QUEUE_IMPORT || (queue_job_removes(job) && job->kind != QUEUE_APPLY);
    if (writes && !job->settings.as_flow && !session_check_writable(job->session, error)) {
        return false;
    }
    job->info = find_queue(job->session, job->queue, cancellable, error);
    if (job->info == NULL) {
        return false;
    }
    job->plan.expected = job->held.peek ? job->held.messages->len : job->info->visible;
    if (!prepare_kind(job, cancellable, error)) {
        return false;
    }
    if (job->settings.limit > 0 && job->settings.where == NULL) {
        job->plan.expected = MIN(job->plan.expected, job->settings.limit);
    }
    job->plan.file = job->settings.file;
    job->plan.delivered_means = job->settings.remove ? "written, then deleted from the queue"
                                                     : queue_job_types[job->kind].delivered_means;
    if (job->settings.as_flow) {
        word_for_people(job, cancellable);
    }
    return plan_questions(job, cancellable, error);
}

const QueueJobPlan *queue_job_plan(const QueueJob *job) {
    return &job->plan;
}
