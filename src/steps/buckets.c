#include "buckets.h"

#include "penstock/base/text.h"
#include "penstock/service/objects.h"

static bool find_or_create(Step *step, StepBucket *bucket, GCancellable *cancellable,
                           GError **error) {
    AwsClient *client = session_client(step_session(step));
    g_autoptr(GError) cause = NULL;
    /* A key that reaches one folder only may not ask about the bucket. */
    if (s3_head_bucket(client, bucket->name, cancellable, &cause) ||
        error_is(cause, ERROR_DENIED)) {
        return true;
    }
    if (!error_is(cause, ERROR_MISSING)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (!bucket->create) {
        return fail(error, ERROR_MISSING,
                    "there is no bucket %s: correct the name, or set \"create\": true to make it",
                    bucket->name);
    }
    if (step_reports_effects(step)) {
        step_report_effect(step, "create", bucket->name, json_new_object());
    }
    bucket->imagined = step_is_rehearsal(step);
    return bucket->imagined || s3_create_bucket(client, bucket->name, cancellable, error);
}

char *step_bucket_folder(const Step *step) {
    const Template *template = step_template(step, "bucket");
    const char *own = template ? template_constant(template) : step_value(step, "bucket");
    return folder_as_prefix(own ? s3_after_bucket(own) : NULL);
}

const char *path_within(const char *text) {
    const char *path = s3_is_url(text) ? s3_after_bucket(text) : text;
    return path ? path : "";
}

bool check_same_bucket(const char *bucket, const char *text, ErrorCode code, GError **error) {
    g_autofree char *named = s3_is_url(text) ? s3_bucket_name(text) : NULL;
    return named == NULL || text_equal(named, bucket) ||
           fail(error, code, "%s is not in the step's bucket, %s", text, bucket);
}

static bool check_paths(const Step *step, const char *bucket, GError **error) {
    for (const char *const *field = CHOICES("folder", "manifest"); *field; field++) {
        if (!check_same_bucket(bucket, step_value(step, *field), ERROR_USAGE, error)) {
            return fail_within(error, "%s", *field);
        }
    }
    return true;
}

bool step_bucket_open(Step *step, StepBucket *bucket, GCancellable *cancellable, GError **error) {
    bucket->template = step_template(step, "bucket");
    const char *name = bucket->template ? template_constant(bucket->template)
                                        : step_resource(step, "bucket", error);
    if (name == NULL) {
        return bucket->template != NULL;
    }
    bucket->name = s3_bucket_name(name);
    return check_paths(step, bucket->name, error) &&
           (step_is_offline(step) || find_or_create(step, bucket, cancellable, error));
}

void step_bucket_close(StepBucket *bucket) {
    g_clear_pointer(&bucket->name, g_free);
}

char *step_bucket_for(const StepBucket *bucket, Message *message, GError **error) {
    if (bucket->name) {
        return g_strdup(bucket->name);
    }
    g_autofree char *text = key_render(bucket->template, message, error);
    if (text && !text_is_empty(s3_after_bucket(text))) {
        fail(error, ERROR_INVALID, "bucket: %s has a folder, which belongs in folder or key", text);
        return NULL;
    }
    return text ? s3_bucket_name(text) : NULL;
}

bool object_step_open(Step *step, GCancellable *cancellable, GError **error) {
    ObjectStep *state = step_state(step);
    state->key_template = step_template(step, "key");
    return step_bucket_open(step, &state->bucket, cancellable, error);
}

void object_step_close(Step *step) {
    step_bucket_close(&((ObjectStep *)step_state(step))->bucket);
}

char *object_step_key(const Step *step, const char *bucket, Message *message, GError **error) {
    const ObjectStep *state = step_state(step);
    g_autofree char *text = key_render(state->key_template, message, error);
    if (text == NULL || !check_same_bucket(bucket, text, ERROR_INVALID, error)) {
        return NULL;
    }
    if (*path_within(text) == '\0') {
        fail(error, ERROR_INVALID, "%s names no object", text);
        return NULL;
    }
    g_autofree char *folder = s3_is_url(text) ? g_strdup("") : step_bucket_folder(step);
    return g_strconcat(folder, path_within(text), NULL);
}

char *key_render(const Template *template, Message *message, GError **error) {
    Scope scope = message_scope(message);
    g_autofree char *key = template_render(template, &scope, error);
    if (key && *key == '\0') {
        fail(error, ERROR_INVALID, "the template for the object's name gave an empty text");
        return NULL;
    }
    return g_steal_pointer(&key);
}

char *folder_as_prefix(const char *folder) {
    folder = folder && !text_equal(folder, ".") ? folder : "";
    folder += g_str_has_prefix(folder, "./");
    folder += strspn(folder, "/");
    return g_strconcat(folder, *folder && !g_str_has_suffix(folder, "/") ? "/" : "", NULL);
}

char *step_folder(const Step *step, const char *folder) {
    const char *inherited = step_value(step, "bucket") ? NULL : step_resource(step, "bucket", NULL);
    g_autofree char *outer = s3_is_url(folder) ? g_strdup("") : step_bucket_folder(step);
    g_autofree char *inner = folder_as_prefix(
        text_is_empty(folder) && inherited ? s3_after_bucket(inherited) : path_within(folder));
    return g_strconcat(outer, inner, NULL);
}

bool delete_unless_replaced(Step *step, const S3Object *object, GError **error) {
    g_autoptr(GError) cause = NULL;
    object_delete_unchanged(step_session(step), object, step_cancellable(step), &cause);
    if (error_is(cause, ERROR_CONFLICT)) {
        step_log(step, "s3://%s/%s was replaced meanwhile, so it is kept", object->bucket,
                 object->key);
    } else if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return true;
}
