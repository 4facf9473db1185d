/* What the steps on a bucket share. */
#pragma once

#include "steps.h"

#include "penstock/aws/s3.h"

#define BUCKET_FIELD(State, varies)                                                                \
    {                                                                                              \
        .name = "bucket", .label = "Bucket", .type = FIELD_BUCKET, .per_message = (varies),        \
        .offset = offsetof(State, bucket.field),                                                   \
        .help = "Name or ARN of the bucket. Empty means the one that the connection names."        \
    }

#define CREATE_BUCKET_FIELD(State)                                                                 \
    {                                                                                              \
        .name = "create", .label = "Create if missing", .type = FIELD_BOOLEAN,                     \
        .fallback = "false", .advanced = true, .offset = offsetof(State, bucket.create),           \
        .help = "Create the bucket when it does not exist."                                        \
    }

#define CREATE_BUCKET_PERMISSION                                                                   \
    { .action = "s3:CreateBucket", .field = "bucket", .when = "create" }

typedef struct {
    char *field;
    bool create;
    char *name;               /* NULL when each message names its own... */
    const Template *template; /* ...by this */
    bool imagined;            /* a rehearsal only said that it would create it */
} StepBucket;

/* Finds or creates the step's bucket. */
bool step_bucket_open(Step *step, StepBucket *bucket, GCancellable *cancellable, GError **error);
void step_bucket_close(StepBucket *bucket);
char *step_bucket_for(const StepBucket *bucket, Message *message, GError **error);

/* The state, open() and close() of a step that names one object. */
typedef struct {
    StepBucket bucket;
    char *key;
    const Template *key_template;
} ObjectStep;

bool object_step_open(Step *step, GCancellable *cancellable, GError **error);
void object_step_close(Step *step);
/* The key that its `key` gives for this message, which may be a URL in the same bucket. */
char *object_step_key(const Step *step, const char *bucket, Message *message, GError **error);

/* Refuses an empty result, which would address the bucket itself. */
char *key_render(const Template *template, Message *message, GError **error);
/* A folder as the start of its keys: "in/2027/" for "/in/2027", and "" for the top or NULL. */
char *folder_as_prefix(const char *folder);
/* The same for the folder in a step's own `bucket`: "in/" for s3://uploads/in. */
char *step_bucket_folder(const Step *step);
/* The same for a step's folder. It lies within that one, and defaults to the one after its
 * connection's bucket. */
char *step_folder(const Step *step, const char *folder);
/* What follows the bucket in an s3:// URL; any other text whole. Borrowed. */
const char *path_within(const char *text);
/* Refuses an s3:// URL that names another bucket. */
bool check_same_bucket(const char *bucket, const char *text, ErrorCode code, GError **error);

/* Deletes the object if it still has its ETag. One that was replaced stays, with a log line. */
bool delete_unless_replaced(Step *step, const S3Object *object, GError **error);
