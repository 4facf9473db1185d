/* The flow that does a job. */
#include "penstock/base/text.h"
#include "penstock/service/archive.h"
#include "penstock/steps/assemble.h"
#include "penstock/steps/registry.h"
#include "queue_job_state.h"

/* A file's name stays text: one that looks like a template goes in by way of a variable. */
static void add_path(Json *document, Json *step, const char *path) {
    if (strstr(path, "${")) {
        json_add_string(json_add(document, "variables", json_new_object()), "file", path);
        path = "${file}";
    }
    json_add_string(step, "path", path);
}

static Json *polling_source(const QueueJob *job) {
    Json *source = assemble_step("sqs.poll");
    json_add_string(source, "queue", job->queue);
    if (!queue_job_removes(job)) {
        json_add_boolean(source, "delete", false);
    }
    return source;
}

static void add_filter(Json *steps, const char *where) {
    if (where) {
        json_add_string(json_append(steps, assemble_step("filter")), "where", where);
    }
}

static Json *new_throttle(double rate) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    Json *throttle = assemble_step("throttle");
    json_add(throttle, "rate",
             json_new_number(g_ascii_formatd(digits, sizeof digits, "%.9g", rate)));
    return throttle;
}

static void add_send(const QueueJob *job, Json *steps, const char *queue) {
    Json *send = json_append(steps, assemble_step("sqs.send"));
    json_add_string(send, "connection", job->settings.to_connection);
    json_add_string(send, "queue", queue);
    json_add_string(send, "group", job->settings.group);
}

/* A message that was put there by hand, or by some servers, does not name its source. */
static void add_send_back(const QueueJob *job, Json *steps) {
    g_autofree char *source =
        g_strdup_printf("${sqsAttrDeadLetterQueueSourceArn%s%s}", job->origin ? ":-" : "",
                        job->origin ? job->origin : "");
    add_send(job, steps, source);
}

static void add_destination(const QueueJob *job, Json *document, Json *steps) {
    switch (job->kind) {
    case QUEUE_REDRIVE:
        add_send_back(job, steps);
        break;
    case QUEUE_DRAFT:
        if (job->has_sources) {
            add_send_back(job, steps);
        } else {
            json_append(steps, assemble_step("log"));
        }
        break;
    case QUEUE_EXPORT:
        json_append(steps, assemble_step("sqs.export"));
        add_path(document, json_append(steps, assemble_step("file.write")), job->settings.file);
        break;
    case QUEUE_DISCARD:
        break;
    default:
        add_send(job, steps, job->kind == QUEUE_IMPORT ? job->queue : job->settings.to);
    }
}

/* `selected` says which messages to take; NULL for all that the source gives. */
static Json *build_document(const QueueJob *job, const char *selected) {
    g_autofree char *name = g_strjoin("-", queue_job_types[job->kind].name, job->info->name, NULL);
    Json *document = json_new_object();
    json_add_integer(document, "version", FLOW_VERSION);
    json_add_string(document, "name", name);
    json_add_string(document, "connection", session_connection(job->session)->name);
    if (job->kind == QUEUE_IMPORT) {
        add_path(document, json_add(document, "source", assemble_step("sqs.import")),
                 job->settings.file);
    } else {
        json_add(document, "source", polling_source(job));
    }
    Json *steps = json_add(document, "steps", json_new_array());
    add_filter(steps, selected);
    add_filter(steps, job->settings.where);
    if (job->settings.rate > 0) {
        json_append(steps, new_throttle(job->settings.rate));
    }
    add_destination(job, document, steps);
    return document;
}

Json *queue_job_document(const QueueJob *job) {
    return job->applied ? json_copy(job->applied) : build_document(job, job->described);
}

static void hold_instead_of_polling(const QueueJob *job, Json *document) {
    Json *source = assemble_step(job->held.type.name);
    FIELDS_FOR_EACH (field, job->held.type.fields) {
        const Json *value = json_get(json_get(document, "source"), field->name);
        if (value) {
            json_add(source, field->name, json_copy(value));
        }
    }
    json_set(document, "source", source);
}

/* A second copy is meant to arrive, where a repeated move is a retry that FIFO should drop. */
static void make_copy_distinct(const QueueJob *job, Json *document) {
    if (job->kind == QUEUE_COPY && sqs_is_fifo(job->settings.to)) {
        g_autofree char *run = g_uuid_string_random();
        g_autofree char *id = g_strconcat("${sqsMessageId}-", run, NULL);
        const Json *steps = json_get(document, "steps");
        json_add_string(json_at(steps, json_length(steps) - 1), "deduplication", id);
    }
}

static Json *document_to_run(const QueueJob *job) {
    Json *document = job->applied ? json_copy(job->applied) : build_document(job, NULL);
    if (job->applied == NULL) {
        json_remove(document, "connection");
    } else if (job->settings.rate > 0 && json_type(json_get(document, "steps")) == JSON_ARRAY) {
        json_insert(json_get(document, "steps"), 0, new_throttle(job->settings.rate));
    }
    if (job->held.peek) {
        hold_instead_of_polling(job, document);
    }
    make_copy_distinct(job, document);
    return document;
}

Flow *queue_job_flow(QueueJob *job, GError **error) {
    job->types = g_ptr_array_new();
    for (const StepType *const *type = step_types; *type; type++) {
        g_ptr_array_add(job->types, (void *)*type);
    }
    if (job->held.peek) {
        g_ptr_array_add(job->types, &job->held.type);
    }
    g_ptr_array_add(job->types, NULL);
    g_autoptr(Json) document = document_to_run(job);
    FlowContext context = {.types = (const StepType *const *)job->types->pdata,
                           .path = job->applied ? job->settings.file : NULL};
    g_autoptr(Flow) flow = flow_new(document, &context);
    if (flow_problems(flow)->len > 0) {
        g_autofree char *problem = flow_problem_text(flow_problems(flow)->pdata[0]);
        fail(error, ERROR_USAGE, "%s", problem);
        return NULL;
    }
    bool ready = job->kind != QUEUE_EXPORT || archive_create(job->settings.file, error);
    return ready ? g_steal_pointer(&flow) : NULL;
}

RunOptions queue_job_options(const QueueJob *job) {
    return (RunOptions){.session = job->session,
                        .sessions = job->sessions,
                        .drain = true,
                        .reset = job->settings.reset,
                        .receive_confirmed = true,
                        .limit = job->settings.limit,
                        .action = job->action};
}
