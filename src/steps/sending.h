/* What sqs.send and sns.publish share: their fields, and making a letter from a message. */
#pragma once

#include "outbox.h"

typedef struct {
    char *target;
    char *body;
    char *subject;
    char *delay;
    char *attributes;
    char *group;
    char *deduplication;
    bool keep_attributes;
    bool batch;
    bool create;

    const Carrier *carrier;
    Outbox *outbox;
    struct {
        const Template *target; /* NULL when it is the same for every message */
        const Template *body;
        const Template *subject;
        const Template *delay;
        const Template *group;
        const Template *deduplication;
    } templates;
    GPtrArray *attribute_templates; /* name, type and value of each in turn */
    const char *fixed_address;
    bool waits;
    GMutex lock;
    GHashTable *addresses; /* by the name that the flow gives */
} Sender;

extern const Field attribute_columns[];

#define SENDER_FIELDS                                                                              \
    {.name = "body",                                                                               \
     .label = "Body",                                                                              \
     .type = FIELD_TEMPLATE,                                                                       \
     .fallback = "${body}",                                                                        \
     .offset = offsetof(Sender, body),                                                             \
     .help = "What to send."},                                                                     \
        {.name = "attributes",                                                                     \
         .label = "Attributes",                                                                    \
         .type = FIELD_ROWS,                                                                       \
         .columns = attribute_columns,                                                             \
         .offset = offsetof(Sender, attributes),                                                   \
         .help = "Typed attributes, ten at most with those that the message arrived with."},       \
        {.name = "keep_attributes",                                                                \
         .label = "Keep attributes",                                                               \
         .type = FIELD_BOOLEAN,                                                                    \
         .fallback = "true",                                                                       \
         .advanced = true,                                                                         \
         .offset = offsetof(Sender, keep_attributes),                                              \
         .help = "Also send the attributes that the message arrived with."},                       \
        {.name = "group",                                                                          \
         .label = "Group",                                                                         \
         .type = FIELD_TEMPLATE,                                                                   \
         .choices = CHOICES("constant", "exchange_id"),                                            \
         .advanced = true,                                                                         \
         .offset = offsetof(Sender, group),                                                        \
         .help = "constant, exchange_id or a template. Without it, the group that the message "    \
                 "arrived in; on FIFO, constant if there is none."},                               \
        {.name = "deduplication",                                                                  \
         .label = "Deduplication",                                                                 \
         .type = FIELD_TEMPLATE,                                                                   \
         .choices = CHOICES("content", "exchange_id"),                                             \
         .advanced = true,                                                                         \
         .offset = offsetof(Sender, deduplication),                                                \
         .help = "FIFO: content, exchange_id or a template. Without it, an id that only a retry "  \
                 "of the same record shares."},                                                    \
    {                                                                                              \
        .name = "batch", .label = "Send in batches", .type = FIELD_BOOLEAN, .fallback = "true",    \
        .advanced = true, .offset = offsetof(Sender, batch),                                       \
        .help = "Send up to ten messages in a request."                                            \
    }

void sender_check(Step *step);
bool sender_open(Step *step, const Carrier *carrier, GCancellable *cancellable, GError **error);
bool sender_process(StepCall *call, Message *message, GError **error);
void sender_flush(Step *step);
void sender_close(Step *step);
