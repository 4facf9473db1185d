/* SNS calls. A topic is named by its ARN, and requests go to the region in it. */
#pragma once

#include "penstock/aws/client.h"
#include "penstock/aws/message.h"

/* Any operation on a topic or subscription; `arn` (or NULL) gives the region and names it in
 * errors, and `form` holds every parameter. Of `call`, only the operation, pace and harmless
 * count. */
XmlTree *sns_call(AwsClient *client, const AwsCall *call, const char *arn, const Pairs *form,
                  GCancellable *cancellable, GError **error);

/* The ARN of a topic given by name or ARN. The topic need not exist. */
char *sns_resolve_arn(AwsClient *client, const char *topic, GCancellable *cancellable,
                      GError **error);
/* The name within a name or ARN. Borrowed from it. */
const char *sns_topic_name(const char *topic);

/* The ARNs, from every page. */
GStrv sns_list_topics(AwsClient *client, GCancellable *cancellable, GError **error);
/* Returns the ARN. Adds FifoTopic for a name that ends in .fifo. */
char *sns_create_topic(AwsClient *client, const char *name, const Pairs *attributes,
                       GCancellable *cancellable, GError **error);
Pairs *sns_get_attributes(AwsClient *client, const char *arn, GCancellable *cancellable,
                          GError **error);

/* As sqs_send_batch() and sqs_send(). */
bool sns_publish_batch(AwsClient *client, const char *arn, const Outgoing *messages, size_t count,
                       EntryResult *results, GCancellable *cancellable, GError **error);
char *sns_publish(AwsClient *client, const char *arn, const Outgoing *message,
                  GCancellable *cancellable, GError **error);

/* The Attributes map of topics and subscriptions, in a request and in a reply. */
void sns_form_add_attributes(Pairs *form, const Pairs *attributes);
Pairs *sns_read_attributes(const XmlElement *attributes);
