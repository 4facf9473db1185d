/* What SQS and SNS messages share: typed attributes, the rules for content, and batches. */
#pragma once

#include "penstock/base/error.h"

enum {
    AWS_BATCH_ENTRIES = 10,
    AWS_MAX_ATTRIBUTES = 10,
    AWS_MAX_MESSAGE_BYTES = 1024 * 1024, /* one message, and also a whole batch */
};

typedef struct {
    char *name;
    char *type;  /* String, Number or Binary, perhaps with a ".label" */
    char *value; /* base64 for Binary */
} Attribute;

/* A counted list of Attribute. NULL reads as empty. */
typedef GPtrArray Attributes;

Attributes *attributes_new(void);
void attributes_add(Attributes *attributes, const char *name, const char *type, const char *value);
const Attribute *attributes_find(const Attributes *attributes, const char *name);
bool attribute_is_binary(const Attribute *attribute);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attributes, g_ptr_array_unref)

#define ATTRIBUTES_FOR_EACH(attribute, attributes)                                                 \
    for (const Attribute *const *cursor_ = (attributes) ? (void *)(attributes)->pdata : NULL,      \
                                *(attribute) = NULL;                                               \
         cursor_ && (void **)cursor_ < (attributes)->pdata + (attributes)->len &&                  \
         ((attribute) = *cursor_);                                                                 \
         cursor_++)

/* A message to send or publish. Everything is borrowed. */
typedef struct {
    const char *body;
    size_t body_length;
    const Attributes *attributes;
    const char *group;
    const char *deduplication;
    const char *subject;      /* SNS */
    const char *trace_header; /* SQS: AWSTraceHeader */
    /* SQS: the verified MD5 that the message arrived with. A reply that names it needs no second
     * digest, the larger part of moving a long body; any other is checked against the body. */
    const char *arrived_md5;
    bool delayed; /* SQS: otherwise the queue's own delay applies */
    int delay_seconds;
} Outgoing;

/* The bytes that count towards the size limits. */
size_t outgoing_size(const Outgoing *message);
/* Checks all that the service would refuse whatever the queue or topic: ERROR_INVALID. */
bool outgoing_check(const Outgoing *message, GError **error);

/* The outcome of one entry of a batch. An entry that the reply leaves out has failed. */
typedef struct {
    char *message_id; /* sends only */
    GError *error;    /* NULL on success; error_may_pass() tells whether to send it again */
} EntryResult;

void entry_results_clear(EntryResult *results, size_t count);
