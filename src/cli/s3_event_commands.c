#include "groups.h"
#include "run_flow.h"
#include "s3.h"

#include "penstock/jobs/replay.h"
#include "penstock/service/location.h"
#include "penstock/service/notify.h"
#include "penstock/service/queues.h"
#include "penstock/service/trace.h"

/* The first operand, whose s3:// may be left out. */
static Location *operand_location(Invocation *invocation, GError **error) {
    g_autoptr(Location) location = s3_operand(invocation, invocation->operands[0], error);
    if (location && location->bucket == NULL) {
        fail(error, ERROR_USAGE, "name a bucket: s3://BUCKET");
        return NULL;
    }
    return g_steal_pointer(&location);
}

/* The flags, with the operand's path as the prefix, and a second operand as the queue. */
static Pairs *values_for(const Invocation *invocation, const Location *location, GError **error) {
    const char *queue = invocation->operands[1];
    if ((*location->path && pairs_get(invocation->flags, "prefix")) ||
        (queue && pairs_get(invocation->flags, "queue"))) {
        fail(error, ERROR_USAGE, "give the prefix and the queue as operands or as flags, not both");
        return NULL;
    }
    Pairs *values = pairs_copy(invocation->flags);
    pairs_add(values, "prefix", *location->path ? location->path : NULL);
    pairs_add(values, "queue", queue);
    return values;
}

static bool list_rules(const Invocation *invocation, const Location *bucket, GError **error) {
    g_autoptr(S3Notifications) current =
        notify_rules(bucket->session, bucket->bucket, invocation->cancellable, error);
    if (current == NULL) {
        return false;
    }
    g_autoptr(TextTable) table =
        text_table_new(CHOICES("ID", "EVENTS", "PREFIX", "SUFFIX", "TARGET"));
    for (guint i = 0; i < current->rules->len; i++) {
        const S3Rule *rule = current->rules->pdata[i];
        g_autofree char *events = g_strjoinv(",", rule->events);
        text_table_add(table, CHOICES(rule->id, events, rule->prefix, rule->suffix, rule->target));
        if (invocation->global.json) {
            g_autoptr(Pairs) members =
                pairs_of("id", rule->id, "events", events, "prefix", rule->prefix, "suffix",
                         rule->suffix, "target", rule->target, NULL);
            g_autoptr(Json) object = json_from_pairs(members);
            cli_print_json(object);
        }
    }
    if (current->rules->len == 0) {
        cli_notice("%s has no notification rules. Add one with --queue or --topic.",
                   bucket->bucket);
    } else if (!invocation->global.json) {
        text_table_print(table);
    }
    if (current->event_bridge) {
        cli_notice("Every event also goes to EventBridge.");
    }
    return true;
}

static void print_plan(const Invocation *invocation, const NotifyPlan *plan) {
    PAIRS_FOR_EACH (line, plan->lines) {
        if (invocation->global.json) {
            g_autoptr(Json) object = json_new_object();
            json_add_string(object, "change", line->name);
            json_add_string(object, "what", line->value);
            if (text_equal(line->name, "allow")) {
                json_add(object, "policy", json_parse(plan->policy, -1, NULL));
            }
            cli_print_json(object);
        } else {
            cli_print("%-6s  %s", line->name, line->value);
        }
    }
}

static bool notify(Invocation *invocation, GError **error) {
    g_autoptr(Location) location = operand_location(invocation, error);
    g_autoptr(Pairs) values = location ? values_for(invocation, location, error) : NULL;
    if (values == NULL) {
        return false;
    }
    if (invocation->flags->count == 0 && invocation->operands[1] == NULL) {
        return list_rules(invocation, location, error);
    }
    NotifySettings settings = *(NotifySettings *)invocation->settings;
    settings.prefix = (char *)pairs_get(values, "prefix");
    settings.queue = (char *)pairs_get(values, "queue");
    g_autoptr(NotifyPlan) plan =
        notify_plan(location->session, location->bucket, &settings, invocation->cancellable, error);
    if (plan == NULL) {
        return false;
    }
    print_plan(invocation, plan);
    if (notify_plan_is_empty(plan) || settings.dry_run) {
        cli_notice("%s",
                   notify_plan_is_empty(plan) ? "Nothing to change." : "Nothing was changed.");
        return true;
    }
    if (!session_check_writable(location->session, error) ||
        !cli_confirm(invocation, "Make this change?", error) ||
        !notify_apply(location->session, plan, invocation->cancellable, error)) {
        return false;
    }
    cli_notice("Done. AWS can take a few minutes to apply it.");
    return true;
}

static bool trace(Invocation *invocation, GError **error) {
    g_autoptr(Location) object = operand_location(invocation, error);
    if (object && *object->path == '\0') {
        return fail(error, ERROR_USAGE, "name an object: s3://%s/KEY", object->bucket);
    }
    g_autoptr(GPtrArray) hops = object ? trace_object(object->session, object->bucket, object->path,
                                                      invocation->cancellable, error)
                                       : NULL;
    for (guint i = 0; hops && i < hops->len; i++) {
        const Hop *hop = hops->pdata[i];
        if (invocation->global.json) {
            g_autoptr(Json) line = hop_to_json(hop);
            cli_print_json(line);
        } else {
            cli_print("%-7s  %*s%s %s: %s", hop_status_name(hop->status), 2 * hop->depth, "",
                      hop->kind, hop->name, hop->reason);
        }
    }
    const Hop *culprit = hops ? trace_culprit(hops) : NULL;
    if (culprit && culprit->status == HOP_FAILED) {
        return fail(error, ERROR_FAILED, "the event stops at the %s %s", culprit->kind,
                    culprit->name);
    }
    if (hops) {
        cli_notice("%s", culprit ? "No hop fails, but not every one could be checked."
                                 : "Every hop lets the event through.");
    }
    return hops != NULL;
}

static void print_preview(const Invocation *invocation, const ReplayPreview *preview, bool alone) {
    if (invocation->global.json && alone) {
        g_autoptr(Json) object = json_new_object();
        json_add_integer(object, "count", preview->count);
        json_add_integer(object, "size", preview->bytes);
        json_add(object, "sample", preview->sample ? json_copy(preview->sample) : json_new_null());
        cli_print_json(object);
        return;
    }
    void (*print)(const char *, ...) = alone ? cli_print : cli_notice;
    g_autofree char *summary = replay_preview_text(preview);
    print("%s.", summary);
    if (preview->sample) {
        g_autofree char *event =
            alone ? json_print_pretty(preview->sample) : json_print(preview->sample);
        g_auto(GStrv) lines = g_strsplit(event, "\n", -1);
        print("%s", "The first event:");
        for (char **line = lines; *line; line++) {
            print("%s", *line);
        }
    }
}

/* So that a typo shows before a long listing, and in a dry run. */
static bool find_queue(Invocation *invocation, const Pairs *values, GError **error) {
    const char *queue = pairs_get(values, "queue");
    if (queue == NULL) {
        return true;
    }
    g_autoptr(Session) session =
        cli_session_named(invocation, pairs_get(values, "to_connection"), error);
    g_autofree char *url =
        session ? queue_url(session, queue, invocation->cancellable, error) : NULL;
    return url != NULL;
}

static bool replay(Invocation *invocation, GError **error) {
    g_autoptr(Location) place = operand_location(invocation, error);
    g_autoptr(Pairs) values = place ? values_for(invocation, place, error) : NULL;
    if (values == NULL || !find_queue(invocation, values, error)) {
        return false;
    }
    bool sends = pairs_get(values, "queue") || pairs_get(values, "topic");
    RunOptions options = {0};
    g_autoptr(Flow) flow =
        sends ? replay_flow(place->session, place->bucket, values, &options, error) : NULL;
    g_autoptr(ReplayPreview) preview =
        flow || !sends
            ? replay_preview(place->session, place->bucket, values, invocation->cancellable, error)
            : NULL;
    if (preview == NULL) {
        return false;
    }
    print_preview(invocation, preview, !sends || options.rehearsal);
    if (!sends || options.rehearsal) {
        cli_notice("Nothing was sent%s.",
                   sends ? "" : ": name a queue, or a --topic, to send them to");
        return true;
    }
    return cli_run_flow(invocation, g_steal_pointer(&flow), options, error);
}

const Command s3_event_commands[] = {
    {.name = "s3 notify",
     .operands = "s3://BUCKET/PREFIX [QUEUE]",
     .summary = "Send a bucket's events to a queue or topic, or list its rules",
     .details =
         "Shows the change and asks first. The bucket's other rules stay, and the target's "
         "policy gains the one statement that S3 needs. With only a bucket, lists its rules.",
     .example = "penstock s3 notify s3://uploads/orders/ --suffix .csv --queue new-orders",
     .fields = notify_fields,
     .settings_size = sizeof(NotifySettings),
     .run = notify},
    {.name = "s3 trace",
     .operands = "s3://BUCKET/KEY",
     .summary = "Find out where an upload's event went, or why it did not",
     .details = "Follows rule, topic, filter, policy, queue and dead-letter queue. Each hop is ok, "
                "failed or unknown, and one that failed makes the exit status 1. Receives nothing.",
     .example = "penstock s3 trace s3://uploads/orders/today.CSV",
     .run = trace},
    {.name = "s3 replay",
     .operands = "s3://BUCKET/PREFIX [QUEUE]",
     .summary = "Send events for objects that exist already",
     .details =
         "Shows the count, the size and one event, and with a queue or topic sends them all. "
         "Interrupted, the same command carries on where it stopped.",
     .example = "penstock s3 replay s3://uploads/orders/ new-orders --since 6h --rate 20",
     .fields = replay_fields,
     .settings_size = sizeof(ReplaySettings),
     .run = replay},
    {0},
};
