#include "queue_lookup.h"
#include "sending.h"
#include "steps.h"

#include "penstock/aws/sns.h"
#include "penstock/service/topics.h"

static const Field fields[] = {
    {.name = "topic",
     .label = "Topic",
     .type = FIELD_TOPIC,
     .per_message = true,
     .offset = offsetof(Sender, target),
     .help =
         "Name or ARN of the topic, or a template that gives one. Without one, the connection's."},
    {.name = "subject",
     .label = "Subject",
     .type = FIELD_TEMPLATE,
     .offset = offsetof(Sender, subject),
     .help = "One line of under 100 characters, for e-mail subscribers and the envelope."},
    SENDER_FIELDS,
    {.name = "create",
     .label = "Create if missing",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .advanced = true,
     .offset = offsetof(Sender, create),
     .help = "Create the topic when there is none of that name."},
    {0},
};

static const Permission permissions[] = {
    {.action = "sns:Publish", .field = "topic"},
    {.action = "sns:GetTopicAttributes", .field = "topic", .when = "create"},
    {.action = "sns:CreateTopic", .field = "topic", .when = "create"},
    {0},
};

static char *look_up(Step *step, const char *name, bool create, GCancellable *cancellable,
                     GError **error) {
    if (step_is_offline(step)) {
        return g_strdup(name);
    }
    AwsClient *client = session_client(step_session(step));
    g_autofree char *arn = sns_resolve_arn(client, name, cancellable, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Pairs) attributes = arn ? sns_get_attributes(client, arn, cancellable, &cause) : NULL;
    /* Publishing alone needs no permission to look. */
    if (cause == NULL || error_is(cause, ERROR_DENIED)) {
        return g_steal_pointer(&arn);
    }
    if (!create || !error_is(cause, ERROR_MISSING)) {
        lookup_explain_missing("topic", sns_topic_name(name), &cause);
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (step_is_rehearsal(step)) {
        step_report_effect(step, "create the topic", sns_topic_name(name), NULL);
        return g_steal_pointer(&arn);
    }
    return topic_create(step_session(step), sns_topic_name(name), cancellable, error);
}

static const Carrier carrier = {
    .field = "topic",
    .action = "publish to",
    .id_header = "snsSentMessageId",
    /* A topic's usual limit. Where one is raised, a larger message goes alone. */
    .batch_bytes = 256 * 1024,
    .look_up = look_up,
    .send = sns_publish,
    .send_batch = sns_publish_batch,
};

static bool open_topic(Step *step, GCancellable *cancellable, GError **error) {
    return sender_open(step, &carrier, cancellable, error);
}

const StepType sns_publish_step = {
    .name = "sns.publish",
    .summary = "Publish to a topic",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(Sender),
    .connects = true,
    .destination = true,
    .posts = true,
    .check = sender_check,
    .open = open_topic,
    .process = sender_process,
    .flush = sender_flush,
    .close = sender_close,
};
