#include "penstock/service/notify.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/s3_event.h"
#include "penstock/aws/sns_admin.h"
#include "penstock/base/digest.h"
#include "penstock/base/text.h"
#include "penstock/service/audit_outcome.h"
#include "penstock/service/policy.h"
#include "penstock/service/queues.h"

const Field notify_fields[] = {
    {.name = "queue",
     .label = "Queue",
     .type = FIELD_QUEUE,
     .offset = offsetof(NotifySettings, queue),
     .help = "Send the events to this queue."},
    {.name = "topic",
     .label = "Topic",
     .type = FIELD_TOPIC,
     .offset = offsetof(NotifySettings, topic),
     .help = "Or send them to this topic."},
    {.name = "events",
     .alias = "event",
     .label = "Events",
     .type = FIELD_LIST,
     .offset = offsetof(NotifySettings, events),
     .help =
         "created (the default), removed, or a name of S3's such as s3:ObjectRestore:Completed."},
    {.name = "prefix",
     .label = "Keys start with",
     .offset = offsetof(NotifySettings, prefix),
     .help = "Only for keys that start with this text."},
    {.name = "suffix",
     .label = "Keys end with",
     .offset = offsetof(NotifySettings, suffix),
     .help = "Only for keys that end with this text. Letter case counts."},
    {.name = "id",
     .label = "Rule id",
     .advanced = true,
     .offset = offsetof(NotifySettings, id),
     .help = "The rule's id. A rule that has it already is replaced."},
    {.name = "remove",
     .label = "Remove rule",
     .advanced = true,
     .offset = offsetof(NotifySettings, remove),
     .help = "Take away the rule with this id instead."},
    {.name = "dry_run",
     .alias = "dryrun",
     .label = "Rehearse",
     .type = FIELD_BOOLEAN,
     .advanced = true,
     .offset = offsetof(NotifySettings, dry_run),
     .help = "Show the change, and do not make it."},
    {0},
};

S3Notifications *notify_rules(Session *session, const char *bucket, GCancellable *cancellable,
                              GError **error) {
    return s3_get_notifications(session_client(session), bucket, cancellable, error);
}

static GStrv event_names(GStrv given, GError **error) {
    g_autofree char *joined = given ? g_strjoinv(",", given) : g_strdup("created");
    g_auto(GStrv) words = g_strsplit(joined, ",", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *typed = g_strstrip(*word);
        const char *name = text_equal(typed, "created")   ? "ObjectCreated:*"
                           : text_equal(typed, "removed") ? "ObjectRemoved:*"
                                                          : typed;
        *word = g_strconcat(g_str_has_prefix(name, "s3:") ? "" : "s3:", name, NULL);
        if (!g_ascii_isupper((*word)[strlen("s3:")])) {
            fail(error, ERROR_USAGE,
                 "events: '%s' is not created, removed or a name such as s3:ObjectCreated:Put",
                 typed);
            return NULL;
        }
    }
    return g_steal_pointer(&words);
}

static S3Rule *wanted_rule(const NotifySettings *settings, GError **error) {
    if ((settings->queue == NULL) == (settings->topic == NULL)) {
        fail(error, ERROR_USAGE, "name either a queue or a topic to send the events to");
        return NULL;
    }
    const char *prefix = settings->prefix ? settings->prefix : "";
    const char *suffix = settings->suffix ? settings->suffix : "";
    if (strchr(prefix, '*') || strchr(suffix, '*')) {
        fail(error, ERROR_USAGE,
             "S3 has no wildcards in a prefix or suffix: write .csv, not *.csv");
        return NULL;
    }
    GStrv events = event_names(settings->events, error);
    if (events == NULL) {
        return NULL;
    }
    S3Rule *rule = g_new(S3Rule, 1);
    *rule = (S3Rule){.id = g_strdup(settings->id),
                     .kind = settings->queue ? S3_TO_QUEUE : S3_TO_TOPIC,
                     .events = events,
                     .prefix = g_strdup(prefix),
                     .suffix = g_strdup(suffix)};
    return rule;
}

static Pairs *target_attributes(AwsClient *client, const NotifyPlan *plan,
                                GCancellable *cancellable, GError **error) {
    return plan->kind == S3_TO_QUEUE ? sqs_get_attributes(client, plan->target, cancellable, error)
                                     : sns_get_attributes(client, plan->target, cancellable, error);
}

static bool check_target(AwsClient *client, const char *bucket, const Arn *target, GError **error) {
    if (g_str_has_suffix(target->resource, ".fifo")) {
        return fail(error, ERROR_USAGE, "S3 cannot notify %s, which is FIFO", target->resource);
    }
    const char *region = aws_client_bucket_region(client, bucket);
    return text_equal(region, target->region) ||
           fail(error, ERROR_USAGE, "S3 notifies only within a region: %s is in %s, and %s in %s",
                bucket, region, target->resource, target->region);
}

/* Finds the rule's target, and works out the policy that lets the bucket reach it. */
static bool plan_target(Session *session, NotifyPlan *plan, const NotifySettings *settings,
                        GCancellable *cancellable, GError **error) {
    AwsClient *client = session_client(session);
    S3Rule *rule = plan->added;
    plan->kind = rule->kind;
    plan->target = settings->queue ? sqs_resolve_url(client, settings->queue, cancellable, error)
                                   : sns_resolve_arn(client, settings->topic, cancellable, error);
    g_autoptr(Pairs) attributes =
        plan->target ? target_attributes(client, plan, cancellable, error) : NULL;
    if (attributes == NULL) {
        return false;
    }
    rule->target = g_strdup(settings->queue ? pairs_get(attributes, "QueueArn") : plan->target);
    g_autoptr(Arn) target = rule->target ? arn_parse(rule->target) : NULL;
    if (target == NULL) {
        return fail(error, ERROR_UNSUPPORTED, "the server gives no ARN for the target");
    }
    if (!check_target(client, plan->bucket, target, error)) {
        return false;
    }
    /* A bucket's name can pass to a stranger once it is deleted, so the account is named too. */
    session_identify(session, cancellable, NULL);
    g_autofree char *source = s3_bucket_arn(session_region(session), plan->bucket);
    Delivery delivery = {source,
                         session_account(session) ? session_account(session) : target->account,
                         rule->target};
    plan->policy_before = g_strdup(pairs_get(attributes, "Policy"));
    plan->policy = policy_with_delivery(plan->policy_before, &delivery, error);
    if (plan->policy == NULL) {
        return false;
    }
    if (text_equal(plan->policy, plan->policy_before)) {
        g_clear_pointer(&plan->policy, g_free);
    } else {
        pairs_add_printf(plan->lines, "allow",
                         "the bucket to send to %s, by one more statement in its policy",
                         target->resource);
    }
    const char *key = pairs_get(attributes, "KmsMasterKeyId");
    if (!text_is_empty(key)) {
        pairs_add_printf(plan->lines, "note",
                         "%s is encrypted with %s, which must be a key of your own that S3 may use",
                         target->resource, key);
    }
    return true;
}

static bool includes(const S3Rule *wide, const S3Rule *narrow) {
    bool all = text_equal(wide->target, narrow->target) &&
               g_str_has_prefix(narrow->prefix, wide->prefix) &&
               g_str_has_suffix(narrow->suffix, wide->suffix);
    for (char **event = narrow->events; all && *event; event++) {
        all = s3_rule_covers(wide, *event);
    }
    return all;
}

static void encode(char **filter) {
    g_autofree char *typed = *filter;
    *filter = s3_event_encode_key(typed);
}

static bool plan_rule(NotifyPlan *plan, GError **error) {
    S3Rule *added = plan->added;
    if (!plan->current->literal) {
        encode(&added->prefix);
        encode(&added->suffix);
    }
    g_autofree char *text = s3_rule_text(added);
    if (added->id == NULL) {
        added->id = g_strdup_printf("penstock-%.8s", digest_sha256_hex(text, strlen(text)).text);
    }
    for (guint i = 0; i < plan->current->rules->len; i++) {
        const S3Rule *rule = plan->current->rules->pdata[i];
        if (text_equal(rule->id, added->id) && !(includes(rule, added) && includes(added, rule))) {
            plan->removed = g_strdup(rule->id);
        } else if (includes(rule, added)) {
            g_clear_pointer(&plan->added, s3_rule_free);
            return true;
        } else if (s3_rules_overlap(rule, added)) {
            g_autofree char *other = s3_rule_text(rule);
            return fail(
                error, ERROR_CONFLICT,
                "S3 allows one rule for an event, and this one overlaps %s (%s): narrow it with "
                "a prefix or suffix, or send to a topic and subscribe both",
                rule->id, other);
        }
    }
    return true;
}

static void describe_rules(NotifyPlan *plan) {
    g_autoptr(Pairs) about_target = g_steal_pointer(&plan->lines);
    plan->lines =
        pairs_of("keep", plan->current->event_bridge ? "every event to EventBridge" : NULL, NULL);
    for (guint i = 0; i < plan->current->rules->len; i++) {
        const S3Rule *rule = plan->current->rules->pdata[i];
        g_autofree char *text = s3_rule_text(rule);
        pairs_add_printf(plan->lines, text_equal(rule->id, plan->removed) ? "remove" : "keep",
                         "%s: %s", rule->id, text);
    }
    if (plan->added) {
        g_autofree char *text = s3_rule_text(plan->added);
        pairs_add_printf(plan->lines, "add", "%s: %s", plan->added->id, text);
    }
    pairs_add_all(plan->lines, about_target);
}

static bool plan_removal(NotifyPlan *plan, const char *id, GError **error) {
    plan->removed = g_strdup(id);
    for (guint i = 0; i < plan->current->rules->len; i++) {
        if (text_equal(((const S3Rule *)plan->current->rules->pdata[i])->id, id)) {
            return true;
        }
    }
    return fail(error, ERROR_MISSING, "the bucket %s has no rule with the id %s", plan->bucket, id);
}

NotifyPlan *notify_plan(Session *session, const char *bucket, const NotifySettings *settings,
                        GCancellable *cancellable, GError **error) {
    if (settings->remove && (settings->queue || settings->topic)) {
        fail(error, ERROR_USAGE, "either add a rule or remove one; to replace one, give its id");
        return NULL;
    }
    g_autoptr(NotifyPlan) plan = g_new0(NotifyPlan, 1);
    plan->bucket = s3_bucket_name(bucket);
    plan->lines = pairs_new();
    plan->added = settings->remove ? NULL : wanted_rule(settings, error);
    if (settings->remove || plan->added) {
        plan->current =
            s3_get_notifications(session_client(session), plan->bucket, cancellable, error);
    }
    if (plan->current == NULL ||
        !(settings->remove ? plan_removal(plan, settings->remove, error)
                           : plan_target(session, plan, settings, cancellable, error) &&
                                 plan_rule(plan, error))) {
        return NULL;
    }
    describe_rules(plan);
    return g_steal_pointer(&plan);
}

void notify_plan_free(NotifyPlan *plan) {
    if (plan) {
        g_free(plan->bucket);
        s3_notifications_free(plan->current);
        s3_rule_free(plan->added);
        g_free(plan->removed);
        g_free(plan->target);
        g_free(plan->policy_before);
        g_free(plan->policy);
        pairs_free(plan->lines);
        g_free(plan);
    }
}

bool notify_plan_is_empty(const NotifyPlan *plan) {
    return plan->added == NULL && plan->removed == NULL && plan->policy == NULL;
}

/* Neither the rules nor a policy can be written conditionally, and the operator may have looked at
 * the plan for a long time. */
static bool check_unchanged(AwsClient *client, const NotifyPlan *plan, GCancellable *cancellable,
                            GError **error) {
    g_autoptr(S3Notifications) now = s3_get_notifications(client, plan->bucket, cancellable, error);
    g_autoptr(Pairs) attributes =
        now && plan->policy ? target_attributes(client, plan, cancellable, error) : NULL;
    if (now == NULL || (plan->policy && attributes == NULL)) {
        return false;
    }
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new(NULL);
    xml_append_tree(before, plan->current->document);
    xml_append_tree(after, now->document);
    return (g_string_equal(before, after) &&
            (plan->policy == NULL ||
             text_equal(pairs_get(attributes, "Policy"), plan->policy_before))) ||
           fail(
               error, ERROR_CONFLICT,
               "the rules of %s or the target's policy changed meanwhile: look at the change again",
               plan->bucket);
}

static bool set_policy(AwsClient *client, const NotifyPlan *plan, GCancellable *cancellable,
                       GError **error) {
    if (plan->kind == S3_TO_TOPIC) {
        return sns_set_attribute(client, plan->target, "Policy", plan->policy, cancellable, error);
    }
    g_autoptr(Pairs) change = pairs_of("Policy", plan->policy, NULL);
    return sqs_set_attributes(client, plan->target, change, cancellable, error);
}

bool notify_apply(Session *session, const NotifyPlan *plan, GCancellable *cancellable,
                  GError **error) {
    AwsClient *client = session_client(session);
    GError *outcome = NULL;
    /* The policy comes first: S3 tries the target, and refuses a rule that it cannot deliver. */
    if (session_check_writable(session, &outcome) &&
        check_unchanged(client, plan, cancellable, &outcome) &&
        (plan->policy == NULL || set_policy(client, plan, cancellable, &outcome)) &&
        (plan->added || plan->removed)) {
        s3_put_notifications(client, plan->bucket, plan->current, plan->removed, plan->added,
                             cancellable, &outcome);
    }
    g_autofree char *resource =
        g_strconcat("s3://", plan->bucket, plan->target ? " to " : NULL, plan->target, NULL);
    return audit_outcome(session, "s3 notify", resource, outcome, error);
}
