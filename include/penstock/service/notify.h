/* Wiring a bucket to a queue or topic. A plan changes nothing; show it, and then apply it. */
#pragma once

#include "penstock/aws/s3_notification.h"
#include "penstock/service/session.h"

typedef struct {
    char *queue; /* this or `topic`: a name, URL or ARN */
    char *topic;
    GStrv events; /* "created", "removed" or S3's own names; NULL for created */
    char *prefix; /* as in a key, not encoded */
    char *suffix;
    char *id;
    char *remove; /* instead of all the above: the id of a rule to take away */
    bool dry_run; /* for the caller: show the plan, and stop */
} NotifySettings;

extern const Field notify_fields[];

typedef struct {
    char *bucket;
    S3Notifications *current;
    S3Rule *added;       /* NULL when a rule does that already */
    char *removed;       /* the id of a rule that goes, or that `added` takes the place of */
    S3TargetKind kind;   /* of the target... */
    char *target;        /* ...a queue's URL or a topic's ARN */
    char *policy_before; /* the target's; may be NULL */
    char *policy;        /* NULL when it needs no change */
    /* For people, in order: "keep", "add", "remove", "allow" or "note", each with its words. */
    Pairs *lines;
} NotifyPlan;

/* Refuses what S3 would: a FIFO target, another region, a rule that overlaps another. */
NotifyPlan *notify_plan(Session *session, const char *bucket, const NotifySettings *settings,
                        GCancellable *cancellable, GError **error);
void notify_plan_free(NotifyPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NotifyPlan, notify_plan_free)

bool notify_plan_is_empty(const NotifyPlan *plan);
/* ERROR_CONFLICT, with nothing changed, if the rules or the policy are no longer the plan's. */
bool notify_apply(Session *session, const NotifyPlan *plan, GCancellable *cancellable,
                  GError **error);
/* The rules that a bucket has now. */
S3Notifications *notify_rules(Session *session, const char *bucket, GCancellable *cancellable,
                              GError **error);
