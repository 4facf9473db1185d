/* A queue's attributes in an operator's words. */
#include "penstock/base/text.h"
#include "penstock/service/queues.h"

static char *show_count(gint64 value) {
    return text_count(value);
}

static char *show_seconds(gint64 value) {
    return value == 0 ? g_strdup("none") : text_duration(value * 1000);
}

static char *show_size(gint64 value) {
    return text_size((guint64)value);
}

/* With no `show`, the value appears as SQS gives it. */
typedef struct {
    const char *attribute;
    const char *label;
    char *(*show)(gint64 value);
} Line;

static const Line counts[] = {
    {"ApproximateNumberOfMessages", "Visible", show_count},
    {"ApproximateNumberOfMessagesNotVisible", "In flight", show_count},
    {"ApproximateNumberOfMessagesDelayed", "Delayed", show_count},
    {0},
};

static const Line settings[] = {
    {"VisibilityTimeout", "Visibility timeout", show_seconds},
    {"MessageRetentionPeriod", "Retention", show_seconds},
    {"DelaySeconds", "Delivery delay", show_seconds},
    {"ReceiveMessageWaitTimeSeconds", "Long poll", show_seconds},
    {"MaximumMessageSize", "Largest message", show_size},
    {"DeduplicationScope", "Deduplication scope", NULL},
    {"FifoThroughputLimit", "Throughput limit", NULL},
    {"KmsDataKeyReusePeriodSeconds", "Data key reuse", show_seconds},
    {"RedriveAllowPolicy", "Redrive allowed", NULL},
    {"CreatedTimestamp", "Created", text_time},
    {"LastModifiedTimestamp", "Changed", text_time},
    {"QueueArn", "ARN", NULL},
    {0},
};

/* Shown in words of their own, or elsewhere. */
static const char *const worded[] = {
    "FifoQueue",
    "ContentBasedDeduplication",
    "RedrivePolicy",
    "KmsMasterKeyId",
    "Policy",
    "SqsManagedSseEnabled",
    NULL,
};

/* Moves the attributes that `lines` name out of `rest`. */
static void add_lines(Pairs *description, const Line *lines, Pairs *rest) {
    for (const Line *line = lines; line->attribute; line++) {
        const char *value = pairs_get(rest, line->attribute);
        if (!text_is_empty(value)) {
            g_autofree char *shown =
                line->show ? line->show(g_ascii_strtoll(value, NULL, 10)) : g_strdup(value);
            pairs_add(description, line->label, shown);
        }
        pairs_set(rest, line->attribute, NULL);
    }
}

static bool is_on(const QueueInfo *info, const char *attribute) {
    return text_equal(pairs_get(info->attributes, attribute), "true");
}

static void add_dead_letters(Pairs *description, const QueueInfo *info) {
    if (info->dead_letter_arn) {
        g_autofree char *receives = text_plural(info->max_receives, "receive");
        pairs_add_printf(description, "Dead letters go to", "%s, after %s",
                         sqs_queue_name(info->dead_letter_arn), receives);
    } else if (info->sources == NULL || *info->sources == NULL) {
        pairs_add(description, "Dead letters go to", "no queue");
    }
    for (char **source = info->sources; source && *source; source++) {
        pairs_add(description, "Dead letters from", sqs_queue_name(*source));
    }
}

static void add_encryption(Pairs *description, const QueueInfo *info) {
    const char *key = pairs_get(info->attributes, "KmsMasterKeyId");
    if (text_is_empty(key)) {
        pairs_add(description, "Encryption",
                  is_on(info, "SqsManagedSseEnabled") ? "SQS's own key" : "none");
    } else {
        pairs_add_printf(description, "Encryption", "KMS key %s", key);
    }
}

Pairs *queue_describe(const QueueInfo *info) {
    g_autoptr(Pairs) rest = pairs_copy(info->attributes);
    Pairs *description = pairs_new();
    add_lines(description, counts, rest);
    pairs_add(description, "Type", info->fifo ? "FIFO" : "standard");
    if (info->fifo) {
        pairs_add(description, "Deduplication",
                  is_on(info, "ContentBasedDeduplication") ? "by id, or else by content" : "by id");
    }
    add_dead_letters(description, info);
    add_encryption(description, info);
    add_lines(description, settings, rest);
    pairs_add(description, "URL", info->url);
    PAIRS_FOR_EACH (attribute, rest) {
        if (!g_strv_contains(worded, attribute->name)) {
            pairs_add(description, attribute->name, attribute->value);
        }
    }
    PAIRS_FOR_EACH (tag, info->tags) {
        pairs_add_printf(description, "Tag", "%s = %s", tag->name, tag->value);
    }
    return description;
}
