/* The notifications that S3 sends, in every shape, and the envelope that SNS puts round a message.
 */
#pragma once

#include "penstock/data/json.h"

/* The Message text of an SNS envelope, borrowed; NULL when `document` is no envelope. */
const char *sns_envelope_message(const Json *document);

typedef enum {
    S3_EVENT_CREATED,
    S3_EVENT_REMOVED, /* deleted or expired, or hidden by a delete marker */
    S3_EVENT_OTHER,   /* a restore, new tags, another storage class, ... */
} S3EventKind;

/* What happened to one object. Only `name`, `bucket` and `key` are always there. */
typedef struct {
    S3EventKind kind;
    const char *name; /* "ObjectCreated:Put", without "s3:"; EventBridge's "Object Created" */
    const char *time; /* ISO 8601 */
    const char *region;
    const char *bucket;
    const char *bucket_arn;
    const char *key; /* decoded */
    /* EventBridge does not say whether it encodes keys. `key` is then the key as it came, and this
     * its decoded form, where that differs. */
    const char *other_key;
    const char *etag; /* without quotes */
    const char *version;
    const char *sequencer;
    const char *rule; /* the id of the bucket's notification rule */
    gint64 size;      /* -1 when the event has none */
} S3EventRecord;

typedef struct {
    bool event_bridge;
    bool test;         /* s3:TestEvent, sent when a rule is saved; it has no records */
    const char *topic; /* the ARN, when it came in an SNS envelope */
    GArray *records;   /* of S3EventRecord */
    GStringChunk *strings;
} S3Event;

/* Reads a classic, EventBridge or test event, bare or in an SNS envelope. Anything else, NULL
 * included, is ERROR_INVALID. */
S3Event *s3_event_parse(const Json *document, GError **error);
void s3_event_free(S3Event *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(S3Event, s3_event_free)

/* A classic event of one record, as S3 writes it. Needs `name`, `time`, `region`, `bucket` and
 * `key`; ignores `kind` and `other_key`. */
Json *s3_event_build(const S3EventRecord *record);

/* Keys as events and notification filters spell them: form-encoded, with slashes left alone. */
char *s3_event_encode_key(const char *key);
/* NULL when the text is not such an encoding of UTF-8. */
char *s3_event_decode_key(const char *encoded);

/* The event that an upload with this ETag (or NULL) raised: a Put, unless it came in parts. */
const char *s3_event_upload_name(const char *etag);
