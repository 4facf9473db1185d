#include "groups.h"
#include "messaging.h"
#include "penstock/service/topics.h"

static bool list(Invocation *invocation, GError **error) {
    Session *session = cli_session(invocation, error);
    g_auto(GStrv) arns = session ? topic_list(session, invocation->cancellable, error) : NULL;
    if (arns == NULL) {
        return false;
    }
    g_autoptr(TextTable) table = text_table_new(CHOICES("TOPIC", "ARN"));
    for (char **arn = arns; *arn; arn++) {
        if (invocation->global.json) {
            g_autoptr(Json) object = json_new_object();
            json_add_string(object, "TopicName", sns_topic_name(*arn));
            json_add_string(object, "TopicArn", *arn);
            cli_print_json(object);
        } else {
            text_table_add(table, CHOICES(sns_topic_name(*arn), *arn));
        }
    }
    if (*arns == NULL) {
        cli_notice("No topics found in %s.", session_region(session));
    } else if (!invocation->global.json) {
        text_table_print(table);
    }
    return true;
}

static void print_subscriptions(const GPtrArray *subscriptions) {
    g_autoptr(TextTable) table =
        text_table_new(CHOICES("SUBSCRIBER", "PROTOCOL", "DELIVERY", "FILTER"));
    for (guint i = 0; i < subscriptions->len; i++) {
        const Subscription *subscription = subscriptions->pdata[i];
        g_autofree char *filter = subscription_filter_text(subscription);
        text_table_add(table, CHOICES(subscription_target(subscription), subscription->protocol,
                                      subscription_delivery(subscription), filter));
    }
    cli_print("%s", "");
    if (subscriptions->len > 0) {
        text_table_print(table);
    } else {
        cli_print("No subscriptions: what is published here goes nowhere.");
    }
}

static bool inspect(Invocation *invocation, GError **error) {
    Session *session = cli_session(invocation, error);
    g_autoptr(TopicInfo) info =
        session ? topic_inspect(session, invocation->operands[0], invocation->cancellable, error)
                : NULL;
    if (info == NULL) {
        return false;
    }
    if (invocation->global.json) {
        g_autoptr(Json) object = topic_to_json(info);
        cli_print_json(object);
    } else {
        g_autoptr(Pairs) description = topic_describe(info);
        cli_print_description(description);
        cli_print_policy(pairs_get(info->attributes, "Policy"));
        if (info->subscriptions) {
            print_subscriptions(info->subscriptions);
        }
    }
    if (info->error) {
        cli_notice("Its subscriptions are unknown: %s", info->error->message);
    }
    return true;
}

static bool publish(Invocation *invocation, GError **error) {
    return cli_send_message(invocation, topic_publish, error);
}

static bool subscribe(Invocation *invocation, GError **error) {
    Session *session = cli_session(invocation, error);
    g_autofree char *note = NULL;
    g_autofree char *arn =
        session ? topic_subscribe(session, invocation->operands[0], invocation->operands[1],
                                  invocation->settings, &note, invocation->cancellable, error)
                : NULL;
    if (note) {
        cli_notice("%s", note);
    }
    return cli_print_result(invocation, "SubscriptionArn", arn);
}

static bool unsubscribe(Invocation *invocation, GError **error) {
    const char *subscriber = invocation->operands[1];
    Session *session = cli_session(invocation, error);
    g_autoptr(TopicInfo) info =
        session ? topic_inspect(session, invocation->operands[0], invocation->cancellable, error)
                : NULL;
    const Subscription *found = info ? topic_find_subscription(info, subscriber, error) : NULL;
    if (found == NULL) {
        return false;
    }
    g_autofree char *question =
        g_strdup_printf("Stop delivering from %s to %s?", info->name, subscriber);
    return cli_confirm(invocation, question, error) &&
           topic_unsubscribe(session, found->arn, invocation->cancellable, error);
}

static bool create(Invocation *invocation, GError **error) {
    Session *session = cli_session(invocation, error);
    g_autofree char *arn =
        session ? topic_create(session, invocation->operands[0], invocation->cancellable, error)
                : NULL;
    return cli_print_result(invocation, "TopicArn", arn);
}

static bool delete_topic(Invocation *invocation, GError **error) {
    const char *topic = invocation->operands[0];
    Session *session = cli_session(invocation, error);
    g_autofree char *question =
        g_strdup_printf("Delete the topic %s and its subscriptions?", sns_topic_name(topic));
    return session && session_check_writable(session, error) &&
           cli_confirm(invocation, question, error) &&
           topic_delete(session, topic, invocation->cancellable, error);
}

const Command topic_commands[] = {
    {.name = "topic list", .summary = "List topics", .example = "penstock topic list", .run = list},
    {.name = "topic inspect",
     .operands = "TOPIC",
     .summary = "Show a topic's attributes, subscriptions and filter policies",
     .example = "penstock topic inspect order-events",
     .run = inspect},
    {.name = "topic publish",
     .operands = "TOPIC BODY",
     .summary = "Publish one message",
     .details = "A BODY of - is read from standard input. Prints the message's id.",
     .example = "penstock topic publish order-events '{\"id\": 7}' --attribute country=DE",
     .fields = topic_publish_fields,
     .settings_size = sizeof(SendFlags),
     .run = publish},
    {.name = "topic subscribe",
     .operands = "TOPIC QUEUE",
     .summary = "Subscribe a queue to a topic",
     .details = "Adds to the queue's access policy the statement that lets the topic send to it.",
     .example =
         "penstock topic subscribe order-events billing --raw --filter '{\"country\": [\"DE\"]}'",
     .fields = subscribe_fields + 1,
     .settings_size = sizeof(SubscribeSettings),
     .run = subscribe},
    {.name = "topic unsubscribe",
     .operands = "TOPIC SUBSCRIBER",
     .summary = "End a subscription",
     .details = "SUBSCRIBER is a queue's name, any other endpoint, or the subscription's ARN.",
     .example = "penstock topic unsubscribe order-events billing --yes",
     .run = unsubscribe},
    {.name = "topic create",
     .operands = "TOPIC",
     .summary = "Create a topic",
     .details = "A name that ends in .fifo makes a FIFO topic. Prints its ARN.",
     .example = "penstock topic create order-events",
     .run = create},
    {.name = "topic delete",
     .operands = "TOPIC",
     .summary = "Delete a topic and its subscriptions",
     .example = "penstock topic delete order-events --yes",
     .run = delete_topic},
    {0},
};
