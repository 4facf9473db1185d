#include "penstock/aws/sns_admin.h"

#include "paging.h"

#include "penstock/base/text.h"

static void subscription_free(void *data) {
    Subscription *subscription = data;
    g_free(subscription->arn);
    g_free(subscription->protocol);
    g_free(subscription->endpoint);
    pairs_free(subscription->attributes);
    g_clear_error(&subscription->error);
    g_free(subscription);
}

static Subscription *read_subscription(const XmlElement *member) {
    /* An unconfirmed one has the word PendingConfirmation in place of its ARN. */
    g_autofree char *arn = xml_copy_text(member, "SubscriptionArn");
    Subscription *subscription = g_new0(Subscription, 1);
    subscription->arn = g_str_has_prefix(arn, "arn:") ? g_steal_pointer(&arn) : NULL;
    subscription->protocol = xml_copy_text(member, "Protocol");
    subscription->endpoint = xml_copy_text(member, "Endpoint");
    return subscription;
}

GPtrArray *sns_list_subscriptions(AwsClient *client, const char *topic_arn,
                                  GCancellable *cancellable, GError **error) {
    AwsCall call = {
        .operation = "ListSubscriptionsByTopic", .pace = AWS_PACE_QUICK, .harmless = true};
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(subscription_free);
    g_autoptr(Pairs) form = pairs_of("TopicArn", topic_arn, NULL);
    do {
        g_autoptr(XmlTree) reply = sns_call(client, &call, topic_arn, form, cancellable, error);
        if (reply == NULL) {
            return NULL;
        }
        const XmlElement *result = xml_find(reply, "ListSubscriptionsByTopicResult");
        XML_FOR_EACH (member, xml_find(result, "Subscriptions"), "member") {
            g_ptr_array_add(all, read_subscription(member));
        }
        const char *token = xml_text(result, "NextToken");
        if (!paging_advance(form, "NextToken", token, call.operation, error)) {
            return NULL;
        }
    } while (pairs_get(form, "NextToken"));
    return g_steal_pointer(&all);
}

Pairs *sns_get_subscription_attributes(AwsClient *client, const char *subscription_arn,
                                       GCancellable *cancellable, GError **error) {
    AwsCall call = {
        .operation = "GetSubscriptionAttributes", .pace = AWS_PACE_QUICK, .harmless = true};
    g_autoptr(Pairs) form = pairs_of("SubscriptionArn", subscription_arn, NULL);
    g_autoptr(XmlTree) reply = sns_call(client, &call, subscription_arn, form, cancellable, error);
    const XmlElement *attributes = xml_find(reply, "GetSubscriptionAttributesResult/Attributes");
    return reply ? sns_read_attributes(attributes) : NULL;
}

char *sns_subscribe_queue(AwsClient *client, const char *topic_arn, const char *queue_arn,
                          const Pairs *attributes, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) form = pairs_of("TopicArn", topic_arn, "Protocol", "sqs", "Endpoint",
                                     queue_arn, "ReturnSubscriptionArn", "true", NULL);
    sns_form_add_attributes(form, attributes);
    AwsCall call = {.operation = "Subscribe"};
    g_autoptr(XmlTree) reply = sns_call(client, &call, topic_arn, form, cancellable, error);
    return reply ? xml_copy_text(reply, "SubscribeResult/SubscriptionArn") : NULL;
}

/* Takes `form`. */
static bool call_void(AwsClient *client, const char *operation, const char *arn, Pairs *form,
                      GCancellable *cancellable, GError **error) {
    g_autoptr(XmlTree) reply =
        sns_call(client, &(AwsCall){.operation = operation}, arn, form, cancellable, error);
    pairs_free(form);
    return reply != NULL;
}

bool sns_unsubscribe(AwsClient *client, const char *subscription_arn, GCancellable *cancellable,
                     GError **error) {
    Pairs *form = pairs_of("SubscriptionArn", subscription_arn, NULL);
    return call_void(client, "Unsubscribe", subscription_arn, form, cancellable, error);
}

bool sns_set_attribute(AwsClient *client, const char *topic_arn, const char *name,
                       const char *value, GCancellable *cancellable, GError **error) {
    Pairs *form =
        pairs_of("TopicArn", topic_arn, "AttributeName", name, "AttributeValue", value, NULL);
    return call_void(client, "SetTopicAttributes", topic_arn, form, cancellable, error);
}

bool sns_delete_topic(AwsClient *client, const char *topic_arn, GCancellable *cancellable,
                      GError **error) {
    Pairs *form = pairs_of("TopicArn", topic_arn, NULL);
    return call_void(client, "DeleteTopic", topic_arn, form, cancellable, error);
}
