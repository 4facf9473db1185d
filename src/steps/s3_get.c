#include "buckets.h"

typedef struct {
    StepBucket bucket;
    char *key;
    const Template *key_template;
} State;

static const Field fields[] = {
    BUCKET_FIELD(State, true),
    {.name = "key",
     .label = "Key",
     .type = FIELD_TEMPLATE,
     .required = true,
     .offset = offsetof(State, key),
     .help = "The object to read, with its folders. One that is missing is an error."},
    CREATE_BUCKET_FIELD(State),
    {0},
};

static const Permission permissions[] = {
    {.action = "s3:GetObject", .field = "bucket", .on_objects = true},
    CREATE_BUCKET_PERMISSION,
    {0},
};

static bool open_bucket(Step *step, GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    state->key_template = step_template(step, "key");
    return step_bucket_open(step, &state->bucket, cancellable, error);
}

static bool fetch(Step *step, Message *message, GCancellable *cancellable, GError **error) {
    const State *state = step_state(step);
    g_autofree char *bucket = step_bucket_for(&state->bucket, message, error);
    g_autofree char *key = bucket ? key_render(state->key_template, message, error) : NULL;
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

static void close_bucket(Step *step) {
    step_bucket_close(&((State *)step_state(step))->bucket);
}

const StepType s3_get_step = {
    .name = "s3.get",
    .summary = "Read one object",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(State),
    .connects = true,
    .open = open_bucket,
    .process = process,
    .close = close_bucket,
    .source = &(const SourceType){.lanes = 1, .finite = true, .poll = poll_object},
};
