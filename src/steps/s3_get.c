#include "buckets.h"
#include "object_message.h"

static const Field fields[] = {
    BUCKET_FIELD(ObjectStep, true),
    {.name = "key",
     .label = "Key",
     .type = FIELD_TEMPLATE,
     .required = true,
     .offset = offsetof(ObjectStep, key),
     .help = "The object to read, with its folders. One that is missing is an error."},
    CREATE_BUCKET_FIELD(ObjectStep),
    {0},
};

static const Permission permissions[] = {
    {.action = "s3:GetObject", .field = "bucket", .on_objects = true},
    CREATE_BUCKET_PERMISSION,
    {0},
};

static bool fetch(Step *step, Message *message, GCancellable *cancellable, GError **error) {
    const ObjectStep *state = step_state(step);
    g_autofree char *bucket = step_bucket_for(&state->bucket, message, error);
    g_autofree char *key = bucket ? object_step_key(step, bucket, message, error) : NULL;
    S3Object object = {.bucket = bucket, .key = key};
    if (key == NULL || !message_fetch_object(step, message, &object, 0, cancellable, error)) {
        return false;
    }
    object.etag = message_header_text(message, "s3FetchedObjectETag");
    message_name_object(message, &object, body_size(message_body(message)));
    return true;
}

static bool process(StepCall *call, Message *message, GError **error) {
    return fetch(call_step(call), message, call_cancellable(call), error) &&
           step_emit(call, message, error);
}

static PollResult poll_object(Step *step, Poll *poll, GError **error) {
    g_autoptr(Message) message = message_new(body_new_bytes(g_bytes_new_static("", 0)));
    if (!fetch(step, message, poll_cancellable(poll), error)) {
        return POLL_FAILED;
    }
    g_autofree char *url = g_strconcat("s3://", message_header_text(message, "filePath"), NULL);
    g_autofree char *id = g_strjoin("\n", url, message_header_text(message, "s3ObjectETag"), NULL);
    poll_add(poll, &(SourceItem){.message = g_steal_pointer(&message), .id = id, .label = url});
    return POLL_ENDED;
}

const StepType s3_get_step = {
    .name = "s3.get",
    .summary = "Read one object",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(ObjectStep),
    .connects = true,
    .open = object_step_open,
    .process = process,
    .close = object_step_close,
    .source = &(const SourceType){.lanes = 1, .finite = true, .poll = poll_object},
};
