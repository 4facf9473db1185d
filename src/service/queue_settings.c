/* Creating a queue and changing its settings. */
#include "penstock/base/text.h"
#include "penstock/service/audit_outcome.h"
#include "penstock/service/queues.h"

enum {
    SECOND = 1000,
    MINUTE = 60 * SECOND,
    HOUR = 60 * MINUTE
};

const Field queue_creation_fields[] = {
    {.name = "name",
     .label = "Name",
     .required = true,
     .offset = offsetof(QueueSettings, name),
     .help = "A name that ends in .fifo makes a FIFO queue."},
    {.name = "visibility",
     .label = "Visibility timeout",
     .type = FIELD_DURATION,
     .offset = offsetof(QueueSettings, visibility),
     .maximum = 12 * HOUR,
     .help = "How long a received message stays hidden. A new queue has 30s."},
    {.name = "retention",
     .label = "Retention",
     .type = FIELD_DURATION,
     .offset = offsetof(QueueSettings, retention),
     .minimum = MINUTE,
     .maximum = 14 * 24 * HOUR,
     .help = "How long a message is kept, up to 14d. A new queue has 4d."},
    {.name = "delay",
     .label = "Delivery delay",
     .type = FIELD_DURATION,
     .offset = offsetof(QueueSettings, delay),
     .maximum = 15 * MINUTE,
     .help = "How long a new message stays hidden."},
    {.name = "wait",
     .label = "Long poll",
     .type = FIELD_DURATION,
     .offset = offsetof(QueueSettings, wait),
     .maximum = 20 * SECOND,
     .help = "How long an empty receive waits, unless it says otherwise."},
    {.name = "max_size",
     .label = "Largest message",
     .type = FIELD_SIZE,
     .offset = offsetof(QueueSettings, max_size),
     .minimum = 1024,
     .maximum = AWS_MAX_MESSAGE_BYTES,
     .help = "The size of the largest message that it accepts."},
    {.name = "dead_letter_queue",
     .label = "Dead-letter queue",
     .type = FIELD_QUEUE,
     .offset = offsetof(QueueSettings, dead_letter_queue),
     .help = "Where a message goes after too many receives; empty for nowhere."},
    {.name = "max_receives",
     .label = "Receives allowed",
     .type = FIELD_INTEGER,
     .offset = offsetof(QueueSettings, max_receives),
     .minimum = 1,
     .maximum = 1000,
     .help = "Receives before a message is dead-lettered. A new policy has 10."},
    {.name = "content_deduplication",
     .label = "Deduplicate by body",
     .type = FIELD_BOOLEAN,
     .offset = offsetof(QueueSettings, content_deduplication),
     .help = "FIFO only: a message with no deduplication id is known by its body."},
    {.name = "kms_key",
     .label = "KMS key",
     .offset = offsetof(QueueSettings, kms_key),
     .help = "Id, alias or ARN of the key that encrypts messages."},
    {0},
};

/* The fields that stand for one attribute each. */
static const struct {
    const char *field;
    const char *attribute;
} plain[] = {
    {"visibility", "VisibilityTimeout"}, {"retention", "MessageRetentionPeriod"},
    {"delay", "DelaySeconds"},           {"wait", "ReceiveMessageWaitTimeSeconds"},
    {"max_size", "MaximumMessageSize"},  {"content_deduplication", "ContentBasedDeduplication"},
    {"kms_key", "KmsMasterKeyId"},
};

/* The largest unit that is exact, since the text is read back. */
static char *exact_text(const Field *field, gint64 value) {
    static const struct {
        FieldType type;
        gint64 size;
        const char *name;
    } units[] = {
        {FIELD_DURATION, 86400, "d"}, {FIELD_DURATION, 3600, "h"}, {FIELD_DURATION, 60, "m"},
        {FIELD_SIZE, 1 << 20, "MiB"}, {FIELD_SIZE, 1024, "KiB"},
    };
    for (size_t i = 0; value > 0 && i < G_N_ELEMENTS(units); i++) {
        if (units[i].type == field->type && value % units[i].size == 0) {
            return g_strdup_printf("%" G_GINT64_FORMAT "%s", value / units[i].size, units[i].name);
        }
    }
    return g_strdup_printf("%" G_GINT64_FORMAT "%s", value, field->type == FIELD_SIZE ? "" : "s");
}

static bool is_quantity(const Field *field) {
    return field->type == FIELD_DURATION || field->type == FIELD_SIZE;
}

Pairs *queue_setting_values(const QueueInfo *info) {
    Pairs *values = pairs_new();
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        const Field *field = fields_find(queue_setting_fields, plain[i].field);
        const char *value = pairs_get(info->attributes, plain[i].attribute);
        g_autofree char *text = value && is_quantity(field)
                                    ? exact_text(field, g_ascii_strtoll(value, NULL, 10))
                                    : g_strdup(value);
        pairs_add(values, field->name, text);
    }
    if (info->dead_letter_arn) {
        pairs_add(values, "dead_letter_queue", sqs_queue_name(info->dead_letter_arn));
        pairs_add_printf(values, "max_receives", "%" G_GINT64_FORMAT, info->max_receives);
    }
    return values;
}

/* NULL for a quantity that was left empty. */
static char *attribute_value(const Field *field, const QueueSettings *settings) {
    const void *member = (const char *)settings + field->offset;
    if (field->type == FIELD_BOOLEAN) {
        return g_strdup(*(const bool *)member ? "true" : "false");
    }
    if (!is_quantity(field)) {
        return g_strdup(*(char *const *)member ? *(char *const *)member : "");
    }
    gint64 value = *(const gint64 *)member;
    gint64 unit = field->type == FIELD_DURATION ? SECOND : 1;
    return value == FIELD_UNSET ? NULL
                                : g_strdup_printf("%" G_GINT64_FORMAT, (value + unit - 1) / unit);
}

static void add_plain(Pairs *changes, const QueueInfo *info, const Pairs *values,
                      const QueueSettings *settings) {
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        const Field *field = fields_find(queue_setting_fields, plain[i].field);
        const char *present = pairs_get(info->attributes, plain[i].attribute);
        g_autofree char *value = attribute_value(field, settings);
        /* A standard queue refuses FIFO attributes even when they are off. */
        const char *unset = field->type == FIELD_BOOLEAN ? "false" : "";
        if (pairs_get(values, field->name) && !text_equal(value, present ? present : unset)) {
            pairs_add(changes, plain[i].attribute, value);
        }
    }
}

static bool add_redrive(Pairs *changes, Session *session, const QueueInfo *info,
                        const Pairs *values, const QueueSettings *settings,
                        GCancellable *cancellable, GError **error) {
    const char *present = info->dead_letter_arn ? sqs_queue_name(info->dead_letter_arn) : NULL;
    const char *wanted =
        pairs_get(values, "dead_letter_queue") ? settings->dead_letter_queue : present;
    gint64 receives = settings->max_receives > 0 ? settings->max_receives : info->max_receives;
    if (wanted == NULL) {
        pairs_add(changes, "RedrivePolicy", present ? "" : NULL);
        return present || settings->max_receives == 0 ||
               fail(error, ERROR_USAGE, "a limit on receives needs a dead-letter queue");
    }
    if (text_equal(wanted, present) && receives == info->max_receives) {
        return true;
    }
    /* A bare name would be sought in the session's account and region, not the queue's. */
    const char *reference = text_equal(wanted, present) ? info->dead_letter_arn : wanted;
    g_autoptr(QueueInfo) target = queue_inspect(session, reference, cancellable, error);
    if (target == NULL) {
        return fail_within(error, "the dead-letter queue");
    }
    if (target->fifo != info->fifo) {
        return fail(error, ERROR_USAGE,
                    "a queue and its dead-letter queue must both be FIFO, or "
                    "both be standard");
    }
    g_autoptr(Json) policy = json_new_object();
    json_add_string(policy, "deadLetterTargetArn", target->arn);
    json_add_integer(policy, "maxReceiveCount", receives);
    g_autofree char *text = json_print(policy);
    pairs_add(changes, "RedrivePolicy", text);
    return true;
}

/* The attributes that turn `info` into a queue with these values. */
static Pairs *changes_for(Session *session, const QueueInfo *info, const Pairs *values,
                          GCancellable *cancellable, GError **error) {
    QueueSettings settings = {0};
    g_autoptr(Pairs) changes = pairs_new();
    bool good = fields_apply(queue_setting_fields, values, &settings, error) &&
                (info->fifo || !settings.content_deduplication ||
                 fail(error, ERROR_USAGE, "only a FIFO queue, named *.fifo, deduplicates")) &&
                add_redrive(changes, session, info, values, &settings, cancellable, error);
    if (good) {
        add_plain(changes, info, values, &settings);
    }
    fields_clear(queue_setting_fields, &settings);
    return good ? g_steal_pointer(&changes) : NULL;
}

char *queue_create(Session *session, const char *name, const Pairs *values,
                   GCancellable *cancellable, GError **error) {
    if (strlen(name) > 80 || !g_regex_match_simple("^[\\w-]+(\\.fifo)?\\z", name, G_REGEX_RAW, 0)) {
        fail(error, ERROR_USAGE,
             "'%s' cannot name a queue: use up to 80 letters, digits, '-' and '_', ending in .fifo "
             "for a FIFO queue",
             name);
        return NULL;
    }
    g_autoptr(QueueInfo) blank = queue_info_new(name, NULL);
    g_autoptr(Pairs) attributes = changes_for(session, blank, values, cancellable, error);
    if (attributes == NULL) {
        return NULL;
    }
    GError *outcome = NULL;
    char *url = sqs_create_queue(session_client(session), name, attributes, cancellable, &outcome);
    audit_outcome(session, "queue create", url ? url : name, outcome, error);
    return url;
}

bool queue_configure(Session *session, const QueueInfo *info, const Pairs *values,
                     GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) changes = changes_for(session, info, values, cancellable, error);
    if (changes == NULL || changes->count == 0) {
        return changes != NULL;
    }
    GError *outcome = NULL;
    sqs_set_attributes(session_client(session), info->url, changes, cancellable, &outcome);
    return audit_outcome(session, "queue set", info->url, outcome, error);
}

char *queue_configure_warning(const QueueInfo *info, const Pairs *values) {
    const char *text = pairs_get(values, "retention");
    gint64 present = pairs_get_integer(info->attributes, "MessageRetentionPeriod", 0) * SECOND;
    gint64 wanted = 0;
    if (text_is_empty(text) || !field_parse_duration(text, SECOND, &wanted, NULL) ||
        wanted >= present || queue_total(info) == 0) {
        return NULL;
    }
    g_autofree char *age = text_duration(wanted);
    return g_strdup_printf("Shorten the retention of %s? SQS discards its messages older than %s.",
                           info->name, age);
}
