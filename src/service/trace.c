#include "penstock/service/trace.h"

#include "penstock/aws/filter_policy.h"
#include "penstock/aws/s3.h"
#include "penstock/aws/s3_event.h"
#include "penstock/base/text.h"
#include "penstock/service/notify.h"
#include "penstock/service/policy.h"
#include "penstock/service/queues.h"
#include "penstock/service/topics.h"

typedef struct {
    Session *session;
    GCancellable *cancellable;
    GPtrArray *hops;
    const char *bucket_arn;
    S3EventRecord record;
    bool in_parts;
    bool literal_rules;
} Trace;

typedef struct {
    const char *kind;
    const char *name;
    const char *resource;
    int depth;
} Place;

static void free_hop(void *data) {
    Hop *hop = data;
    g_free(hop->name);
    g_free(hop->resource);
    g_free(hop->reason);
    g_free(hop);
}

G_GNUC_PRINTF(4, 5)
static void add_hop(const Trace *trace, Place place, HopStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Hop *hop = g_new(Hop, 1);
    *hop = (Hop){place.kind,
                 g_strdup(place.name),
                 g_strdup(place.resource),
                 status,
                 g_strdup_vprintf(format, arguments),
                 place.depth};
    va_end(arguments);
    g_ptr_array_add(trace->hops, hop);
}

static void add_unread(const Trace *trace, Place place, const GError *error) {
    add_hop(trace, place, error_is(error, ERROR_MISSING) ? HOP_FAILED : HOP_UNKNOWN, "%s",
            error->message);
}

static Place as_kind(Place place, const char *kind) {
    place.kind = kind;
    return place;
}

static void judge_access(const Trace *trace, Place place, const Pairs *attributes,
                         const char *source_arn, const char *target_arn) {
    Delivery delivery = {source_arn, session_account(trace->session), target_arn};
    g_autofree char *reason = NULL;
    PolicyVerdict verdict = policy_judge(pairs_get(attributes, "Policy"), &delivery, &reason);
    add_hop(trace, place,
            verdict == POLICY_ALLOWS    ? HOP_OK
            : verdict == POLICY_UNKNOWN ? HOP_UNKNOWN
                                        : HOP_FAILED,
            "%s", reason);
    const char *key = pairs_get(attributes, "KmsMasterKeyId");
    if (!text_is_empty(key) && strstr(key, "alias/aws/")) {
        add_hop(trace, as_kind(place, "encryption"), HOP_FAILED,
                "other services cannot use the key %s: give it a key of your own", key);
    } else if (!text_is_empty(key)) {
        add_hop(trace, as_kind(place, "encryption"), HOP_UNKNOWN,
                "the policy of the key %s must let the sender use it", key);
    }
}

static void follow_dead_letters(const Trace *trace, const QueueInfo *source, int depth) {
    const char *arn = source->dead_letter_arn;
    Place place = {"dead letters", sqs_queue_name(arn), arn, depth};
    g_autoptr(GError) error = NULL;
    g_autoptr(QueueInfo) queue = queue_inspect(trace->session, arn, trace->cancellable, &error);
    if (queue == NULL) {
        add_unread(trace, place, error);
    } else if (queue->visible + queue->in_flight == 0) {
        add_hop(trace, place, HOP_OK, "empty");
    } else {
        g_autofree char *count = text_plural(queue->visible + queue->in_flight, "message");
        add_hop(trace, place, HOP_UNKNOWN,
                "holds %s, and this event may be one: penstock queue peek %s", count, queue->name);
    }
}

static void follow_queue(const Trace *trace, const char *arn, const char *source_arn, int depth) {
    Place place = {"queue", sqs_queue_name(arn), arn, depth};
    g_autoptr(GError) error = NULL;
    g_autoptr(QueueInfo) queue = queue_inspect(trace->session, arn, trace->cancellable, &error);
    if (queue == NULL) {
        add_unread(trace, place, error);
        return;
    }
    judge_access(trace, as_kind(place, "queue policy"), queue->attributes, source_arn, arn);
    add_hop(trace, place, HOP_OK, "%ld waiting, %ld in flight, %ld delayed%s", (long)queue->visible,
            (long)queue->in_flight, (long)queue->delayed,
            queue->dead_letter_arn ? "" : "; no dead-letter queue");
    if (queue->dead_letter_arn) {
        follow_dead_letters(trace, queue, depth + 1);
    }
}

/* Whether the event may get past. */
static bool judge_filter(const Trace *trace, Place place, const Subscription *subscription) {
    if (subscription->attributes == NULL) {
        add_unread(trace, place, subscription->error);
        return true;
    }
    const char *text = pairs_get(subscription->attributes, "FilterPolicy");
    const char *scope = pairs_get(subscription->attributes, "FilterPolicyScope");
    g_autoptr(GError) error = NULL;
    g_autoptr(FilterPolicy) policy = filter_policy_compile(text, scope, &error);
    if (policy == NULL) {
        add_unread(trace, place, error);
        return true;
    }
    g_autoptr(Json) event = s3_event_build(&trace->record);
    g_autofree char *body = json_print(event);
    g_autofree char *reason = NULL;
    if (filter_policy_matches(policy, body, NULL, &reason)) {
        add_hop(trace, place, HOP_OK, "%s",
                text_is_empty(text) ? "no filter policy" : "the filter policy matches");
        return true;
    }
    bool on_body = text_equal(scope, "MessageBody");
    /* The event is rebuilt from the object, which does not tell who sent it. */
    bool guessed = on_body && (strstr(reason, "principalId") || strstr(reason, "sourceIPAddress"));
    add_hop(trace, place, guessed ? HOP_UNKNOWN : HOP_FAILED, "%s%s", reason,
            on_body ? "" : "; S3 sets no attributes, so filter on the body");
    return guessed;
}

static void follow_subscription(const Trace *trace, const char *topic_arn,
                                const Subscription *subscription, int depth) {
    Place place = {"subscription", subscription_target(subscription), topic_arn, depth};
    if (subscription->arn == NULL) {
        add_hop(trace, place, HOP_FAILED, "it has not been confirmed");
    } else if (!judge_filter(trace, as_kind(place, "filter"), subscription)) {
        return;
    } else if (text_equal(subscription->protocol, "sqs")) {
        follow_queue(trace, subscription->endpoint, topic_arn, depth + 1);
    } else {
        place.depth++;
        add_hop(trace, place, HOP_UNKNOWN, "delivery by %s is not followed",
                subscription->protocol);
    }
}

static void follow_topic(const Trace *trace, const char *arn) {
    Place place = {"topic", sns_topic_name(arn), arn, 2};
    g_autoptr(GError) error = NULL;
    g_autoptr(TopicInfo) topic = topic_inspect(trace->session, arn, trace->cancellable, &error);
    if (topic == NULL) {
        add_unread(trace, place, error);
        return;
    }
    judge_access(trace, as_kind(place, "topic policy"), topic->attributes, trace->bucket_arn, arn);
    if (topic->subscriptions == NULL) {
        add_unread(trace, place, topic->error);
        return;
    }
    g_autofree char *count = text_plural(topic->subscriptions->len, "subscription");
    add_hop(trace, place, topic->subscriptions->len > 0 ? HOP_OK : HOP_FAILED, "%s", count);
    for (guint i = 0; i < topic->subscriptions->len; i++) {
        follow_subscription(trace, arn, topic->subscriptions->pdata[i], place.depth + 1);
    }
}

/* Why the key does not have that prefix or suffix; NULL when it has. */
static char *filter_mismatch(const Trace *trace, const char *filter, bool at_end) {
    const char *key = trace->record.key;
    gboolean (*has)(const char *, const char *) = at_end ? g_str_has_suffix : g_str_has_prefix;
    g_autofree char *decoded = trace->literal_rules ? NULL : s3_event_decode_key(filter);
    const char *wanted = decoded ? decoded : filter;
    if (has(key, wanted)) {
        return NULL;
    }
    const char *verb = at_end ? "end" : "start";
    g_autofree char *lower_key = g_ascii_strdown(key, -1);
    g_autofree char *lower_wanted = g_ascii_strdown(wanted, -1);
    if (has(lower_key, lower_wanted)) {
        return g_strdup_printf(
            "it wants keys that %s with %s, and this one has %.*s: letter case counts", verb,
            wanted, (int)strlen(wanted), at_end ? key + strlen(key) - strlen(wanted) : key);
    }
    return g_strdup_printf("it wants keys that %s with %s%s", verb, wanted,
                           strchr(wanted, '*') ? ", and S3 has no wildcards" : "");
}

/* Why the rule passes this upload over; NULL when it does not. */
static char *rule_mismatch(const Trace *trace, const S3Rule *rule) {
    char *reason = filter_mismatch(trace, rule->prefix, false);
    reason = reason ? reason : filter_mismatch(trace, rule->suffix, true);
    g_autofree char *event = g_strconcat("s3:", trace->record.name, NULL);
    if (reason || s3_rule_covers(rule, event)) {
        return reason;
    }
    g_autofree char *events = g_strjoinv(", ", rule->events);
    return g_strdup_printf("it is for %s, and %s is %s", events,
                           trace->in_parts ? "this upload in parts" : "an ordinary upload", event);
}

static void follow_rule(Trace *trace, const S3Rule *rule) {
    Place place = {"rule", rule->id, NULL, 1};
    g_autofree char *text = s3_rule_text(rule);
    if (!trace->literal_rules && (strpbrk(rule->prefix, " =") || strpbrk(rule->suffix, " ="))) {
        add_hop(trace, place, HOP_FAILED,
                "%s, but AWS matches a space only as + and = only as %%3D", text);
    } else {
        add_hop(trace, place, HOP_OK, "%s", text);
    }
    trace->record.rule = rule->id;
    if (rule->kind == S3_TO_QUEUE) {
        follow_queue(trace, rule->target, trace->bucket_arn, 2);
    } else if (rule->kind == S3_TO_TOPIC) {
        follow_topic(trace, rule->target);
    } else {
        add_hop(trace, (Place){"function", rule->target, NULL, 2}, HOP_UNKNOWN,
                "functions are not followed");
    }
}

static void follow_rules(Trace *trace, const S3Notifications *notifications) {
    g_autoptr(Pairs) misses = pairs_new();
    for (guint i = 0; i < notifications->rules->len; i++) {
        const S3Rule *rule = notifications->rules->pdata[i];
        g_autofree char *reason = rule_mismatch(trace, rule);
        pairs_add(misses, rule->id, reason);
        if (reason == NULL) {
            follow_rule(trace, rule);
        }
    }
    /* Rules for other keys are no fault while one rule matches. The nearest misses come first. */
    bool unmatched = misses->count == notifications->rules->len;
    for (int nearest = 1; unmatched && nearest >= 0; nearest--) {
        PAIRS_FOR_EACH (miss, misses) {
            bool wrong_folder =
                strstr(miss->value, "start with") && !strstr(miss->value, "letter case");
            if (wrong_folder != nearest) {
                add_hop(trace, (Place){"rule", miss->name, NULL, 1}, HOP_FAILED, "%s", miss->value);
            }
        }
    }
    if (notifications->event_bridge) {
        add_hop(trace, (Place){"EventBridge", "default", NULL, 1}, HOP_UNKNOWN,
                "every event goes there, and its rules are not followed");
    } else if (notifications->rules->len == 0) {
        add_hop(trace, (Place){"rule", "none", NULL, 1}, HOP_FAILED,
                "the bucket has no notification rule: add one with penstock s3 notify");
    }
}

/* An object that is not there is traced as if it had been uploaded just now. */
static Pairs *look_at_object(Trace *trace, const S3Object *object) {
    g_autofree char *url = s3_url(object->bucket, object->key);
    Place place = {"object", url, NULL, 0};
    g_autoptr(GError) error = NULL;
    Pairs *head = s3_head(session_client(trace->session), object, trace->cancellable, &error);
    if (error_is(error, ERROR_MISSING)) {
        add_hop(trace, place, HOP_FAILED,
                "there is no such object: it has another key, or has been deleted");
    } else if (error) {
        add_unread(trace, place, error);
    } else {
        g_autofree char *size = text_size(pairs_get_integer(head, "content-length", 0));
        g_autofree char *time = text_time(http_parse_date(pairs_get(head, "last-modified")));
        add_hop(trace, place, HOP_OK, "%s, written %s", size, time);
    }
    return head;
}

GPtrArray *trace_object(Session *session, const char *bucket, const char *key,
                        GCancellable *cancellable, GError **error) {
    AwsClient *client = session_client(session);
    g_autoptr(GError) cause = NULL;
    g_autoptr(S3Notifications) notifications =
        s3_get_notifications(client, bucket, cancellable, &cause);
    if (cause && !error_is(cause, ERROR_DENIED) && !error_is(cause, ERROR_UNSUPPORTED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    g_autoptr(GPtrArray) hops = g_ptr_array_new_with_free_func(free_hop);
    g_autofree char *bucket_arn = s3_bucket_arn(session_region(session), bucket);
    Trace trace = {
        .session = session, .cancellable = cancellable, .hops = hops, .bucket_arn = bucket_arn};
    g_autoptr(Pairs) head = look_at_object(&trace, &(S3Object){.bucket = bucket, .key = key});
    g_autofree char *etag = s3_plain_etag(pairs_get(head, "etag"));
    g_autofree char *time = text_iso_time(head ? http_parse_date(pairs_get(head, "last-modified"))
                                               : g_get_real_time() / G_USEC_PER_SEC);
    trace.record = (S3EventRecord){.name = s3_event_upload_name(etag),
                                   .time = time,
                                   .region = aws_client_bucket_region(client, bucket),
                                   .bucket = bucket,
                                   .key = key,
                                   .etag = etag,
                                   .size = pairs_get_integer(head, "content-length", 0)};
    trace.in_parts = !text_equal(trace.record.name, "ObjectCreated:Put");
    if (notifications) {
        session_identify(session, cancellable, NULL);
        trace.literal_rules = notifications->literal;
        follow_rules(&trace, notifications);
    } else {
        add_unread(&trace, (Place){"rule", bucket, NULL, 1}, cause);
    }
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL : g_steal_pointer(&hops);
}

const Hop *trace_culprit(const GPtrArray *hops) {
    const Hop *worst = NULL;
    for (guint i = 0; i < hops->len; i++) {
        const Hop *hop = hops->pdata[i];
        worst = hop->status > (worst ? worst->status : HOP_OK) ? hop : worst;
    }
    return worst;
}

const char *hop_status_name(HopStatus status) {
    return status == HOP_OK ? "ok" : status == HOP_UNKNOWN ? "unknown" : "failed";
}

Json *hop_to_json(const Hop *hop) {
    Json *object = json_new_object();
    json_add_string(object, "hop", hop->kind);
    json_add_string(object, "name", hop->name);
    json_add_string(object, "status", hop_status_name(hop->status));
    json_add_string(object, "reason", hop->reason);
    json_add_string(object, "resource", hop->resource);
    json_add_integer(object, "depth", hop->depth);
    return object;
}
