#include "penstock/aws/sns.h"

#include "batch.h"
#include "paging.h"
#include "penstock/aws/sts.h"
#include "penstock/base/text.h"

const char *sns_topic_name(const char *topic) {
    const char *separator = strrchr(topic, ':');
    return separator ? separator + 1 : topic;
}

XmlTree *sns_call(AwsClient *client, const AwsCall *call, const char *arn, const Pairs *form,
                  GCancellable *cancellable, GError **error) {
    g_autoptr(Arn) parts = arn ? arn_parse(arn) : NULL;
    AwsCall post = *call;
    post.service = AWS_SNS;
    post.resource = parts ? parts->resource : arn;
    post.region = parts ? parts->region : NULL;
    return aws_form_call(client, &post, form, cancellable, error);
}

/* SNS has no look-up by name. Asking STS for the account needs no permission, as listing would. */
char *sns_resolve_arn(AwsClient *client, const char *topic, GCancellable *cancellable,
                      GError **error) {
    if (g_str_has_prefix(topic, "arn:")) {
        return g_strdup(topic);
    }
    g_autofree char *caller = sts_caller_arn(client, cancellable, error);
    g_autoptr(Arn) identity = caller ? arn_parse(caller) : NULL;
    if (identity == NULL) {
        if (caller) {
            fail(error, ERROR_FAILED, "'%s' is not an ARN", caller);
        }
        fail_within(error, "cannot tell the ARN of the topic %s; give its ARN instead", topic);
        return NULL;
    }
    const char *region = aws_client_settings(client)->region;
    return g_strjoin(":", "arn", aws_partition(region)->name, "sns", region, identity->account,
                     topic, NULL);
}

GStrv sns_list_topics(AwsClient *client, GCancellable *cancellable, GError **error) {
    AwsCall call = {.operation = "ListTopics", .pace = AWS_PACE_QUICK, .harmless = true};
    g_autoptr(GStrvBuilder) arns = g_strv_builder_new();
    g_autoptr(Pairs) form = pairs_new();
    do {
        g_autoptr(XmlTree) reply = sns_call(client, &call, NULL, form, cancellable, error);
        if (reply == NULL) {
            return NULL;
        }
        XML_FOR_EACH (topic, xml_find(reply, "ListTopicsResult/Topics"), "member") {
            if (xml_text(topic, "TopicArn")) {
                g_strv_builder_add(arns, xml_text(topic, "TopicArn"));
            }
        }
        const char *token = xml_text(reply, "ListTopicsResult/NextToken");
        if (!paging_advance(form, "NextToken", token, call.operation, error)) {
            return NULL;
        }
    } while (pairs_get(form, "NextToken"));
    return g_strv_builder_end(arns);
}

static void add_under(Pairs *form, const char *prefix, const char *name, const char *value) {
    g_autofree char *full = g_strconcat(prefix, name, NULL);
    pairs_add(form, full, value);
}

void sns_form_add_attributes(Pairs *form, const Pairs *attributes) {
    int position = 0;
    PAIRS_FOR_EACH (attribute, attributes) {
        g_autofree char *prefix = g_strdup_printf("Attributes.entry.%d.", ++position);
        add_under(form, prefix, "key", attribute->name);
        add_under(form, prefix, "value", attribute->value);
    }
}

Pairs *sns_read_attributes(const XmlElement *attributes) {
    Pairs *pairs = pairs_new();
    XML_FOR_EACH (entry, attributes, "entry") {
        if (xml_text(entry, "key")) {
            pairs_add(pairs, xml_text(entry, "key"), xml_text(entry, "value"));
        }
    }
    return pairs;
}

static char *call_for_text(AwsClient *client, const char *operation, const char *topic,
                           const Pairs *form, const char *path, GCancellable *cancellable,
                           GError **error) {
    g_autoptr(XmlTree) reply =
        sns_call(client, &(AwsCall){.operation = operation}, topic, form, cancellable, error);
    if (reply && xml_text(reply, path) == NULL) {
        fail(error, ERROR_RETRY, "sns:%s on %s: the reply confirms nothing", operation, topic);
    }
    return g_strdup(xml_text(reply, path));
}

char *sns_create_topic(AwsClient *client, const char *name, const Pairs *attributes,
                       GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) all = pairs_copy(attributes);
    if (g_str_has_suffix(name, ".fifo")) {
        pairs_set(all, "FifoTopic", "true");
    }
    g_autoptr(Pairs) form = pairs_of("Name", name, NULL);
    sns_form_add_attributes(form, all);
    return call_for_text(client, "CreateTopic", name, form, "CreateTopicResult/TopicArn",
                         cancellable, error);
}

Pairs *sns_get_attributes(AwsClient *client, const char *arn, GCancellable *cancellable,
                          GError **error) {
    AwsCall call = {.operation = "GetTopicAttributes", .pace = AWS_PACE_QUICK, .harmless = true};
    g_autoptr(Pairs) form = pairs_of("TopicArn", arn, NULL);
    g_autoptr(XmlTree) reply = sns_call(client, &call, arn, form, cancellable, error);
    return reply ? sns_read_attributes(xml_find(reply, "GetTopicAttributesResult/Attributes"))
                 : NULL;
}

static void describe_outgoing(Pairs *form, const char *prefix, const Outgoing *message) {
    g_autofree char *body = g_strndup(message->body, message->body_length);
    add_under(form, prefix, "Message", body);
    add_under(form, prefix, "Subject", text_is_empty(message->subject) ? NULL : message->subject);
    add_under(form, prefix, "MessageGroupId", message->group);
    add_under(form, prefix, "MessageDeduplicationId", message->deduplication);
    int position = 0;
    ATTRIBUTES_FOR_EACH (attribute, message->attributes) {
        g_autofree char *entry =
            g_strdup_printf("%sMessageAttributes.entry.%d.", prefix, ++position);
        add_under(form, entry, "Name", attribute->name);
        add_under(form, entry, "Value.DataType", attribute->type);
        add_under(form, entry,
                  attribute_is_binary(attribute) ? "Value.BinaryValue" : "Value.StringValue",
                  attribute->value);
    }
}

char *sns_publish(AwsClient *client, const char *arn, const Outgoing *message,
                  GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) form = pairs_of("TopicArn", arn, NULL);
    describe_outgoing(form, "", message);
    return call_for_text(client, "Publish", arn, form, "PublishResult/MessageId", cancellable,
                         error);
}

bool sns_publish_batch(AwsClient *client, const char *arn, const Outgoing *messages, size_t count,
                       EntryResult *results, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) form = pairs_of("TopicArn", arn, NULL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *prefix = g_strdup_printf("PublishBatchRequestEntries.member.%zu.", i + 1);
        g_autofree char *id = g_strdup_printf("%zu", i);
        add_under(form, prefix, "Id", id);
        describe_outgoing(form, prefix, &messages[i]);
    }
    AwsCall call = {.operation = "PublishBatch"};
    g_autoptr(XmlTree) reply = sns_call(client, &call, arn, form, cancellable, error);
    if (reply == NULL) {
        return false;
    }
    XML_FOR_EACH (entry, xml_find(reply, "PublishBatchResult/Failed"), "member") {
        batch_record_failure(batch_result_for(xml_text(entry, "Id"), results, count),
                             xml_text(entry, "Code"), xml_text(entry, "Message"),
                             text_equal(xml_text(entry, "SenderFault"), "true"));
    }
    XML_FOR_EACH (entry, xml_find(reply, "PublishBatchResult/Successful"), "member") {
        EntryResult *result = batch_result_for(xml_text(entry, "Id"), results, count);
        if (result) {
            result->message_id = g_strdup(xml_text(entry, "MessageId"));
        }
    }
    batch_fail_unmentioned(results, count);
    return true;
}
