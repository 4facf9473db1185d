#include "buckets.h"
#include "object_message.h"

#include "penstock/base/text.h"

static const Field fields[] = {
    BUCKET_FIELD(ObjectStep, true),
    {.name = "key",
     .label = "Key",
     .type = FIELD_TEMPLATE,
     .required = true,
     .offset = offsetof(ObjectStep, key),
     .help = "The object to delete, with its folders. One that is missing is no error."},
    CREATE_BUCKET_FIELD(ObjectStep),
    {0},
};

static const Permission permissions[] = {
    {.action = "s3:DeleteObject", .field = "bucket", .on_objects = true},
    CREATE_BUCKET_PERMISSION,
    {0},
};

static bool delete_object(Step *step, const S3Object *object, GError **error) {
    if (step_reports_effects(step)) {
        g_autofree char *url = s3_url(object->bucket, object->key);
        step_report_effect(step, "delete", url, json_new_object());
    }
    if (step_is_rehearsal(step)) {
        return true;
    }
    return object->etag ? delete_unless_replaced(step, object, error)
                        : s3_delete(session_client(step_session(step)), object,
                                    step_cancellable(step), error);
}

/* The content that the flow has read: a newer one under the same key has been sent nowhere. */
static const char *collected_etag(const Message *message) {
    return message_header_text(message, "s3FetchedObjectETag")
               ? message_header_text(message, "s3FetchedObjectETag")
           : message_header(message, "fileName") ? message_header_text(message, "s3ObjectETag")
                                                 : NULL;
}

static bool delete_described(Step *step, const char *description, GError **error) {
    g_auto(GStrv) parts = g_strsplit(description, "/", 3);
    S3Object object = {.bucket = parts[0], .etag = *parts[1] ? parts[1] : NULL, .key = parts[2]};
    return delete_object(step, &object, error);
}

/* The object that the message itself came from goes only once all of it is somewhere else. */
static bool delete_collected(StepCall *call, Message *message, S3Object *object, GError **error) {
    const char *status = message_header_text(message, "s3FetchStatus");
    if (text_equal(status, "OVERSIZED")) {
        return fail(error, ERROR_INVALID, "s3://%s/%s was too large to fetch, so it is kept",
                    object->bucket, object->key);
    }
    if (text_equal(message_header_text(message, "s3SentBucketName"), object->bucket) &&
        text_equal(message_header_text(message, "s3SentObjectKey"), object->key)) {
        return fail(error, ERROR_INVALID, "s3://%s/%s was written onto itself, so it is kept",
                    object->bucket, object->key);
    }
    if (text_equal(status, "NOT_APPLICABLE")) {
        return true;
    }
    const char *etag = collected_etag(message);
    /* A whole file that a filter has turned away has nothing more to wait for. */
    if (message_is_file(message) && strstr(step_path(call_step(call)), ".otherwise")) {
        object->etag = etag;
        return delete_object(call_step(call), object, error);
    }
    g_autofree char *description =
        g_strjoin("/", object->bucket, etag ? etag : "", object->key, NULL);
    step_postpone(call, message, delete_described, description);
    return true;
}

static bool process(StepCall *call, Message *message, GError **error) {
    const ObjectStep *state = call_state(call);
    g_autofree char *bucket = step_bucket_for(&state->bucket, message, error);
    g_autofree char *key = bucket ? object_step_key(call_step(call), bucket, message, error) : NULL;
    S3Object object = {.bucket = bucket, .key = key};
    return key &&
           (message_is_about(message, &object) ? delete_collected(call, message, &object, error)
                                               : delete_object(call_step(call), &object, error)) &&
           step_emit(call, message, error);
}

const StepType s3_delete_step = {
    .name = "s3.delete",
    .summary = "Delete an object",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(ObjectStep),
    .connects = true,
    .removes = true,
    .open = object_step_open,
    .process = process,
    .close = object_step_close,
};
