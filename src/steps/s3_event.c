#include "buckets.h"
#include "object_message.h"

#include "penstock/aws/s3_event.h"
#include "penstock/base/text.h"
#include "penstock/codec/records.h"

enum {
    AS_BINARY,
    AS_TEXT
};

enum {
    MISSING_FAIL,
    MISSING_SKIP
};

typedef struct {
    bool fetch;
    gint64 max_size;
    int as;
    char *encoding;
    int missing;
    char *bucket;
} State;

static const Field fields[] = {
    {.name = "fetch",
     .label = "Fetch the object",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .offset = offsetof(State, fetch),
     .help = "Make the object the body. Otherwise only the headers describe it."},
    {.name = "max_size",
     .label = "Largest object",
     .type = FIELD_SIZE,
     .shown_when = "fetch",
     .offset = offsetof(State, max_size),
     .help = "For a larger object the notification goes on, marked OVERSIZED. 0 means no limit."},
    {.name = "as",
     .label = "Read as",
     .type = FIELD_CHOICE,
     .choices = CHOICES("binary", "text"),
     .fallback = "binary",
     .shown_when = "fetch",
     .offset = offsetof(State, as),
     .help = "binary keeps the bytes; text converts them to UTF-8 from the object's charset."},
    {.name = "encoding",
     .label = "Encoding",
     .fallback = "UTF-8",
     .choices = CHOICES("UTF-8", "windows-1252", "ISO-8859-1", "UTF-16"),
     .shown_when = "as=text",
     .offset = offsetof(State, encoding),
     .help = "The charset of an object whose Content-Type names none."},
    {.name = "missing",
     .label = "If it is gone",
     .type = FIELD_CHOICE,
     .choices = CHOICES("fail", "skip"),
     .fallback = "fail",
     .shown_when = "fetch",
     .offset = offsetof(State, missing),
     .help = "For an object deleted or replaced since its event: fail keeps the notification, "
             "and skip logs it and goes on."},
    {.name = "bucket",
     .label = "Only this bucket",
     .type = FIELD_BUCKET,
     .advanced = true,
     .offset = offsetof(State, bucket),
     .help = "Refuse events about any other bucket, and narrow the IAM policy to this one."},
    {0},
};

static const Permission permissions[] = {
    {.action = "s3:GetObject", .field = "bucket", .on_objects = true, .when = "fetch"},
    {.action = "s3:GetObjectVersion", .field = "bucket", .on_objects = true, .when = "fetch"},
    {0},
};

static void check(Step *step) {
    State *state = step_state(step);
    /* Naming a charset is asking for text. */
    if (pairs_get(step_values(step), "encoding") && !pairs_get(step_values(step), "as")) {
        state->as = AS_TEXT;
    }
    g_autoptr(GError) error = NULL;
    if (state->encoding && !records_check_encoding(state->encoding, &error)) {
        step_problem(step, "encoding", "%s", error->message);
    }
}

static char *declared_charset(const char *content_type) {
    g_autofree char *lower = g_ascii_strdown(content_type ? content_type : "", -1);
    const char *start = strstr(lower, "charset=");
    if (start == NULL) {
        return NULL;
    }
    start += strlen("charset=");
    start += strspn(start, "\"' ");
    g_autofree char *charset = g_strndup(start, strcspn(start, "\"'; "));
    return *charset && records_check_encoding(charset, NULL) ? g_steal_pointer(&charset) : NULL;
}

static bool convert_to_text(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    const char *type = message_header_text(message, "s3ContentType");
    g_autofree char *declared = declared_charset(type);
    const char *charset = declared ? declared : state->encoding;
    GBytes *bytes = body_bytes(message_body(message), call_cancellable(call), error);
    if (bytes == NULL) {
        return false;
    }
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    char *text = g_convert(size ? data : "", (gssize)size, "UTF-8", charset, NULL, &size, NULL);
    if (text == NULL) {
        return fail(error, ERROR_INVALID, "s3://%s is not %s text: %s",
                    message_header_text(message, "filePath"), charset,
                    declared ? "its Content-Type is wrong, so read it with \"as\": \"binary\""
                             : "name its charset in encoding");
    }
    message_set_body(message, body_new_bytes(g_bytes_new_take(text, size)));
    g_autofree char *as_utf8 =
        type ? g_strdup_printf("%.*s; charset=utf-8", (int)strcspn(type, ";"), type) : NULL;
    message_set_header_text(message, "contentType", as_utf8);
    return true;
}

static bool fetch(StepCall *call, Message *message, const S3EventRecord *record, GError **error) {
    const State *state = call_state(call);
    if (record->kind == S3_EVENT_REMOVED ||
        (record->size == 0 && *key_file_name(record->key) == 0)) {
        message_set_header_text(message, "s3FetchStatus", "NOT_APPLICABLE");
        return true;
    }
    S3Object object = {record->bucket, record->key, record->version,
                       record->version ? NULL : record->etag};
    gint64 limit = MAX(state->max_size, 0);
    GCancellable *cancellable = call_cancellable(call);
    bool fetched =
        message_fetch_object(call_step(call), message, &object, limit, cancellable, error);
    /* The other spelling is safe to try only when something proves that it is the same object. */
    bool absent = error_is(*error, ERROR_MISSING) || error_is(*error, ERROR_DENIED);
    if (absent && record->other_key && (object.version || object.etag)) {
        object.key = record->other_key;
        fetched = message_fetch_object(call_step(call), message, &object, limit, cancellable, NULL);
        if (fetched) {
            g_clear_error(error);
            message_set_header_text(message, "s3ObjectKey", object.key);
        }
    }
    return fetched && (state->as != AS_TEXT || !message_is_file(message) ||
                       convert_to_text(call, message, error));
}

static Message *describe(Message *notification, const S3Event *event, const S3EventRecord *record) {
    Message *message = message_new_child(notification, body_ref(message_body(notification)));
    S3Object object = {record->bucket, record->key, record->version, record->etag};
    message_name_object(message, &object, record->size);
    message_set_header_text(message, "s3EventName", record->name);
    message_set_header_text(message, "s3EventFormat",
                            event->event_bridge ? "EventBridge" : "S3Notification");
    message_set_header_text(message, "s3EventTime", record->time);
    message_set_header_text(message, "s3BucketArn", record->bucket_arn);
    message_set_header_text(message, "s3Region", record->region);
    return message;
}

static bool check_bucket(const State *state, const S3EventRecord *record, GError **error) {
    g_autofree char *expected = state->bucket ? s3_bucket_name(state->bucket) : NULL;
    return expected == NULL || text_equal(expected, record->bucket) ||
           fail(error, ERROR_INVALID, "the event is about the bucket %s, not %s", record->bucket,
                expected);
}

static bool handle_record(StepCall *call, Message *notification, const S3Event *event,
                          const S3EventRecord *record, GError **error) {
    const State *state = call_state(call);
    g_autoptr(Message) message = describe(notification, event, record);
    g_autoptr(GError) cause = NULL;
    if (check_bucket(state, record, &cause) &&
        (!state->fetch || fetch(call, message, record, &cause))) {
        return step_emit(call, message, error);
    }
    bool replaced = error_is(cause, ERROR_CONFLICT);
    if (replaced ||
        (error_is(cause, ERROR_MISSING) && !error_has_remote_code(cause, "NoSuchBucket"))) {
        const char *fate = replaced ? "replaced" : "deleted";
        if (state->missing == MISSING_SKIP) {
            step_log(call_step(call), "skipped s3://%s/%s, which was %s since its event",
                     record->bucket, record->key, fate);
            return true;
        }
        fail_within(&cause, "the object was %s since its event (\"missing\": \"skip\" goes on)",
                    fate);
    }
    /* Failing the notification itself lets the engine try the step again. */
    if (error_is_cancelled(cause) || (event->records->len == 1 && error_may_pass(cause))) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return step_fail_record(call, message, g_steal_pointer(&cause), error);
}

static bool process(StepCall *call, Message *message, GError **error) {
    g_autoptr(GError) unread = NULL;
    const Json *document = body_record(message_body(message), call_cancellable(call), &unread);
    if (unread) {
        g_propagate_error(error, g_steal_pointer(&unread));
        return false;
    }
    g_autoptr(S3Event) event = s3_event_parse(document, error);
    if (event && event->test) {
        step_log(call_step(call), "acknowledged s3:TestEvent, which S3 sends when a rule is saved");
    }
    for (guint i = 0; event && i < event->records->len; i++) {
        if (!handle_record(call, message, event, &g_array_index(event->records, S3EventRecord, i),
                           error)) {
            return false;
        }
    }
    return event != NULL;
}

const StepType s3_event_step = {
    .name = "s3.event",
    .summary = "Read an S3 notification, and perhaps fetch its object",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(State),
    .connects = true,
    .splits = true,
    .check = check,
    .process = process,
};
