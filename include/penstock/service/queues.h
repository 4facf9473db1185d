/* Looking at queues and administering them. Nothing here receives a message. A `queue` is a name,
 * a URL or an ARN. */
#pragma once

#include "penstock/aws/sqs.h"
#include "penstock/service/session.h"

/* One reading of a queue's attributes. Counted. */
typedef struct {
    char *url;
    const char *name;
    const char *arn; /* "" when the server gives none */
    bool fifo;
    gint64 visible;
    gint64 in_flight;
    gint64 delayed;
    char *dead_letter_arn; /* NULL without a redrive policy */
    gint64 max_receives;
    Pairs *attributes; /* under SQS's names */
    GError *error;     /* in a survey: why there are no attributes */
    /* From queue_inspect_fully(); NULL where the identity may not read them. */
    Pairs *tags;
    GStrv sources; /* URLs of the queues whose dead letters come here */
} QueueInfo;

/* Takes `attributes`, which may be NULL. */
QueueInfo *queue_info_new(const char *url, Pairs *attributes);
QueueInfo *queue_info_ref(QueueInfo *info);
void queue_info_unref(QueueInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueueInfo, queue_info_unref)

/* Visible, in flight and delayed together. */
gint64 queue_total(const QueueInfo *info);

/* The URLs in order of name. `prefix` may be NULL. */
GStrv queue_list(Session *session, const char *prefix, GCancellable *cancellable, GError **error);
char *queue_url(Session *session, const char *queue, GCancellable *cancellable, GError **error);
/* Given a URL, this needs only sqs:GetQueueAttributes. */
QueueInfo *queue_inspect(Session *session, const char *queue, GCancellable *cancellable,
                         GError **error);
QueueInfo *queue_inspect_fully(Session *session, const char *queue, GCancellable *cancellable,
                               GError **error);
/* A QueueInfo for each of the NULL-ended URLs, in their order, fetched side by side. */
GPtrArray *queue_survey(Session *session, const char *const *urls, GCancellable *cancellable);

/* Labels and values in human units, for everything but the access policy. */
Pairs *queue_describe(const QueueInfo *info);
/* SQS's attribute names, with QueueName, QueueUrl and whatever else was read. */
Json *queue_to_json(const QueueInfo *info);

/* What receiving without deleting does to a queue: a peek, an export, a filtered move, a rehearsal.
 * Show `text` first, and ask before going on when it is `risky`. */
typedef struct {
    char *text;
    /* A redrive policy could dead-letter the messages, a FIFO group stalls, the connection is
     * read-only, or the queue's settings could not be read. */
    bool risky;
    gint64 visible; /* 0 when unknown */
} ReceiveCost;

/* Fails only when the queue cannot be reached at all. */
ReceiveCost *queue_receive_cost(Session *session, const char *queue, GCancellable *cancellable,
                                GError **error);
void receive_cost_free(ReceiveCost *cost);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReceiveCost, receive_cost_free)

/* The settings that can be given to a queue, as flags or in a form. */
typedef struct {
    char *name;
    gint64 visibility;
    gint64 retention;
    gint64 delay;
    gint64 wait;
    gint64 max_size;
    char *dead_letter_queue;
    gint64 max_receives;
    bool content_deduplication;
    char *kms_key;
} QueueSettings;

/* A name, and then the settings. */
extern const Field queue_creation_fields[];
#define queue_setting_fields (queue_creation_fields + 1)

/* A queue's present settings, as values of those fields. */
Pairs *queue_setting_values(const QueueInfo *info);

/* Returns the URL. A name that ends in .fifo makes a FIFO queue. `values` may be NULL. */
char *queue_create(Session *session, const char *name, const Pairs *values,
                   GCancellable *cancellable, GError **error);
/* Changes the settings that `values` names and that differ from those in `info`. */
bool queue_configure(Session *session, const QueueInfo *info, const Pairs *values,
                     GCancellable *cancellable, GError **error);
/* The question to ask first when that change would discard messages; otherwise NULL. */
char *queue_configure_warning(const QueueInfo *info, const Pairs *values);
bool queue_purge(Session *session, const char *queue, GCancellable *cancellable, GError **error);
bool queue_delete(Session *session, const char *queue, GCancellable *cancellable, GError **error);

/* Returns the message's id. On a FIFO queue, a message with no deduplication id gets a new one, so
 * that it is never dropped as a repeat of an earlier one. */
char *queue_send(Session *session, const char *queue, const Outgoing *message,
                 GCancellable *cancellable, GError **error);
