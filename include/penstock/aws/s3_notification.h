/* A bucket's notification rules: which events go where. */
#pragma once

#include "penstock/aws/client.h"

typedef enum {
    S3_TO_QUEUE,
    S3_TO_TOPIC,
    S3_TO_FUNCTION,
} S3TargetKind;

typedef struct {
    char *id;
    S3TargetKind kind;
    char *target; /* its ARN */
    GStrv events; /* "s3:ObjectCreated:*" */
    /* Never NULL, and spelled as the server keeps them: see S3Notifications. */
    char *prefix;
    char *suffix;
} S3Rule;

void s3_rule_free(S3Rule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(S3Rule, s3_rule_free)

/* Whether the rule asks for that event, or for all that a pattern such as "s3:ObjectCreated:*"
 * stands for. */
bool s3_rule_covers(const S3Rule *rule, const char *event);
/* Whether one event could match both, which S3 does not allow. */
bool s3_rules_overlap(const S3Rule *left, const S3Rule *right);
/* "s3:ObjectCreated:* for orders*.csv to the queue uploads" */
char *s3_rule_text(const S3Rule *rule);

typedef struct {
    GPtrArray *rules;  /* of S3Rule */
    bool event_bridge; /* every event also goes to EventBridge */
    /* AWS matches rules against the key as s3_event_encode_key() spells it, and other servers
     * against the key itself. */
    bool literal;
    XmlTree *document; /* as it came */
} S3Notifications;

S3Notifications *s3_get_notifications(AwsClient *client, const char *bucket,
                                      GCancellable *cancellable, GError **error);
/* From a NotificationConfiguration, which it takes. */
S3Notifications *s3_notifications_read(XmlTree *document);
void s3_notifications_free(S3Notifications *notifications);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(S3Notifications, s3_notifications_free)

/* S3 replaces the whole configuration, so this sends back all of `current`, elements that we do not
 * know included, without the rule of id `removed` and with `added`. Either may be NULL. */
bool s3_put_notifications(AwsClient *client, const char *bucket, const S3Notifications *current,
                          const char *removed, const S3Rule *added, GCancellable *cancellable,
                          GError **error);
