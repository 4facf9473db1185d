#include "object_message.h"
#include "selection.h"

#include "penstock/base/text.h"
#include "penstock/base/workers.h"
#include "penstock/flow/ledger.h"
#include "penstock/service/object_stream.h"
#include "penstock/service/objects.h"

enum {
    LONGEST_EXTENSION = 8,
    COMPARED_AT_ONCE = 64 * 1024,
    SHOWN_IN_REHEARSAL = 64 * 1024,
};

typedef struct {
    StepBucket bucket;
    char *folder;
    char *name;
    bool timestamp;
    bool overwrite;
    bool owner_full_control;
    char *content_type;

    Selection *polled; /* what the flow's source takes from this server; or NULL */
    char *polled_bucket;
    GMutex mutex;
    Ledger *claims; /* which output of this run has each key */
} State;

static const Field fields[] = {
    BUCKET_FIELD(State, true),
    {.name = "folder",
     .label = "Folder",
     .type = FIELD_TEMPLATE,
     .offset = offsetof(State, folder),
     .help = "The folder to write to, such as out/${now('%Y/%m/%d')}. Empty means the top."},
    {.name = "name",
     .label = "File name",
     .type = FIELD_TEMPLATE,
     .offset = offsetof(State, name),
     .help = "Empty keeps the collected file's name, or else makes one from the exchange id."},
    {.name = "timestamp",
     .label = "Append a timestamp",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .offset = offsetof(State, timestamp),
     .help = "Put the UTC time before the extension: orders_20270102T150405123Z.csv."},
    {.name = "overwrite",
     .label = "Overwrite",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .offset = offsetof(State, overwrite),
     .help = "Replace an object that has other content. Otherwise that is a failure."},
    {.name = "owner_full_control",
     .label = "Bucket owner full control",
     .type = FIELD_BOOLEAN,
     .advanced = true,
     .offset = offsetof(State, owner_full_control),
     .help = "Give the bucket's owner full control, for writing to another account's bucket."},
    {.name = "content_type",
     .label = "Content type",
     .type = FIELD_TEMPLATE,
     .advanced = true,
     .offset = offsetof(State, content_type),
     .help = "Empty takes the header contentType, or else what the name's extension suggests."},
    CREATE_BUCKET_FIELD(State),
    {0},
};

static const Permission permissions[] = {
    {.action = "s3:PutObject", .field = "bucket", .on_objects = true},
    {.action = "s3:AbortMultipartUpload", .field = "bucket", .on_objects = true},
    {.action = "s3:GetObject", .field = "bucket", .on_objects = true, .when = "overwrite=false"},
    {.action = "s3:PutObjectAcl",
     .field = "bucket",
     .on_objects = true,
     .when = "owner_full_control"},
    CREATE_BUCKET_PERMISSION,
    {0},
};

static const char LOOP[] = "falls inside what the flow polls, so it would be collected again: "
                           "write to another folder";

static const Step *polling_source(const Step *step) {
    const Step *source = step_flow_steps(step)->pdata[0];
    return step_type(source) == &s3_poll_step ? source : NULL;
}

/* Whether the output is sure to be polled. What depends on a message is checked key by key. */
static bool feeds_itself(const Step *step, const Selection *polled) {
    const Template *folder = step_template(step, "folder");
    const Template *name = step_template(step, "name");
    if (folder && template_constant(folder) == NULL) {
        g_autofree char *start = step_folder(step, step_value(step, "folder"));
        start[strcspn(start, "$")] = '\0';
        return polled->subfolders && selection_takes_all(polled, start);
    }
    g_autofree char *start = step_folder(step, folder ? template_constant(folder) : NULL);
    if (name && template_constant(name)) {
        g_autofree char *key = g_strconcat(start, template_constant(name), NULL);
        return !polled->by_manifest && selection_takes(polled, key);
    }
    return selection_takes_all(polled, start);
}

static void check(Step *step) {
    const Step *source = polling_source(step);
    const Template *template = step_template(step, "bucket");
    const char *bucket = template ? template_constant(template) : NULL;
    if (source && (bucket || template == NULL) &&
        text_equal(bucket, step_value(source, "bucket")) &&
        text_equal(step_connection_name(step), step_connection_name(source))) {
        g_autoptr(Selection) polled = selection_new(source);
        /* With neither bucket nor folder, the connection may yet name a folder. */
        if ((bucket || step_value(source, "folder")) && feeds_itself(step, polled)) {
            step_problem(step, "folder", "the output %s", LOOP);
        }
    }
}

static char *server_of(const Step *step) {
    const char *url = aws_client_settings(session_client(step_session(step)))->endpoints[AWS_S3];
    GString *server = g_string_new(url && !strstr(url, ".amazonaws.com") ? url : "");
    g_string_replace(server, "localhost", "127.0.0.1", 1);
    g_string_replace(server, "/", "", 0);
    return g_string_free(server, FALSE);
}

/* Two connections can reach one bucket, which only their settings show. */
static bool watch_source(Step *step, GError **error) {
    State *state = step_state(step);
    const Step *source = polling_source(step);
    if (source == NULL || step_session(source) == NULL || step_session(step) == NULL) {
        return true;
    }
    g_autofree char *theirs = server_of(source);
    g_autofree char *ours = server_of(step);
    if (!text_equal(theirs, ours)) {
        return true;
    }
    state->polled = selection_new(source);
    state->polled_bucket = s3_bucket_name(step_resource(source, "bucket", NULL));
    return !text_equal(state->bucket.name, state->polled_bucket) ||
           !feeds_itself(step, state->polled) || fail(error, ERROR_USAGE, "the output %s", LOOP);
}

static bool open_bucket(Step *step, GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    return step_bucket_open(step, &state->bucket, cancellable, error) &&
           watch_source(step, error) && (state->claims = ledger_open_scratch(error));
}

/* Where the extension starts, taking .csv.gz as one; the end when there is none. */
static size_t extension_at(const char *key) {
    const char *name = key_file_name(key);
    const char *dot = strrchr(name, '.');
    if (dot == NULL || dot == name || strlen(dot) > LONGEST_EXTENSION + 1) {
        return strlen(key);
    }
    g_autofree char *stem = g_strndup(key, dot - key);
    const char *inner = strrchr(key_file_name(stem), '.');
    bool packed = text_equal(dot, ".gz") || text_equal(dot, ".zip");
    return packed && inner && object_type_for_name(stem) ? (size_t)(inner - stem) : strlen(stem);
}

static char *with_mark(const char *key, const char *mark) {
    size_t at = extension_at(key);
    return g_strdup_printf("%.*s_%s%s", (int)at, key, mark, key + at);
}

static char *default_name(const Step *step, Message *message) {
    const char *file = message_header_text(message, "fileName");
    bool is_record = body_is_record(message_body(message));
    bool is_row = message_line(message) > 0 && !message_is_file(message);
    if (file && !is_record && !is_row) {
        return g_strdup(file);
    }
    g_autofree char *position = message_position(message);
    const char *joint = *position ? "_" : "";
    g_strdelimit(position, ".", '-');
    if (file) {
        return g_strdup_printf("%.*s%s%s.%s", (int)extension_at(file), file, joint, position,
                               is_record ? "json" : "txt");
    }
    return g_strconcat(step_name(step), "_", message_header_text(message, "exchangeId"), joint,
                       position, NULL);
}

static char *render_field(const Step *step, const char *field, Message *message, GError **error) {
    const Template *template = step_template(step, field);
    Scope scope = message_scope(message);
    return template ? template_render(template, &scope, error) : g_strdup("");
}

static char *wanted_key(const Step *step, const char *bucket, Message *message, GError **error) {
    const Template *template = step_template(step, "name");
    g_autofree char *name =
        template ? key_render(template, message, error) : default_name(step, message);
    g_autofree char *folder = name ? render_field(step, "folder", message, error) : NULL;
    if (folder == NULL || !check_same_bucket(bucket, folder, ERROR_INVALID, error)) {
        return NULL;
    }
    g_autofree char *prefix = step_folder(step, folder);
    g_autofree char *key = g_strconcat(prefix, name, NULL);
    if (!((const State *)step_state(step))->timestamp) {
        return g_steal_pointer(&key);
    }
    Scope scope = message_scope(message);
    g_autoptr(GDateTime) now = scope_now(&scope);
    g_autofree char *precise = g_date_time_format(now, "%Y%m%dT%H%M%S%f");
    g_autofree char *stamp = g_strdup_printf("%.18sZ", precise);
    return with_mark(key, stamp);
}

/* A key that another output of this run has gets a mark, which is the same on a retry. */
static char *claim_key(StepCall *call, Message *message, const char *bucket, const char *key,
                       GError **error) {
    State *state = call_state(call);
    g_autofree char *output = step_message_key(call, message);
    output[16] = '\0';
    g_autofree char *path = g_strjoin("/", bucket, key, NULL);
    HOLD_LOCK(&state->mutex);
    switch (ledger_find(state->claims, path, output, NULL, error)) {
    case LEDGER_ERROR:
        return NULL;
    case LEDGER_CHANGED:
        return with_mark(key, output);
    default:
        return ledger_record(state->claims, path, output, NULL, error) ? g_strdup(key) : NULL;
    }
}

static bool check_not_polled(const State *state, const Message *message, const S3Object *object,
                             GError **error) {
    bool polled = state->polled && text_equal(object->bucket, state->polled_bucket) &&
                  (state->polled->by_manifest ? message_is_about(message, object)
                                              : selection_takes(state->polled, object->key));
    return !polled ||
           fail(error, ERROR_INVALID, "s3://%s/%s %s", object->bucket, object->key, LOOP);
}

static Pairs *upload_headers(const Step *step, Message *message, const char *key, GError **error) {
    const State *state = step_state(step);
    g_autofree char *chosen = render_field(step, "content_type", message, error);
    if (chosen == NULL) {
        return NULL;
    }
    const char *type = *chosen                                 ? chosen
                       : body_is_record(message_body(message)) ? "application/json"
                       : message_header_text(message, "contentType")
                           ? message_header_text(message, "contentType")
                           : object_type_for_name(key);
    if (type && strpbrk(type, "\r\n")) {
        fail(error, ERROR_INVALID, "the content type has a line break in it");
        return NULL;
    }
    return pairs_of("content-type", type, "if-none-match", state->overwrite ? NULL : "*",
                    "x-amz-acl", state->owner_full_control ? "bucket-owner-full-control" : NULL,
                    NULL);
}

/* An ETag is not always a digest, so the bytes themselves are compared. */
static bool check_same(StepCall *call, Body *body, Reader *there, const S3Object *object,
                       GError **error) {
    GCancellable *cancellable = call_cancellable(call);
    g_autoptr(Reader) ours = body_open(body, cancellable, error);
    g_autofree char *left = g_malloc(COMPARED_AT_ONCE);
    g_autofree char *right = g_malloc(COMPARED_AT_ONCE);
    for (gssize size = COMPARED_AT_ONCE; ours && size == COMPARED_AT_ONCE;) {
        size = reader_fill(ours, left, COMPARED_AT_ONCE, cancellable, error);
        gssize other =
            size < 0 ? -1 : reader_fill(there, right, COMPARED_AT_ONCE, cancellable, error);
        if (other < 0) {
            return false;
        }
        if (size != other || memcmp(left, right, size) != 0) {
            return fail(error, ERROR_CONFLICT,
                        "s3://%s/%s exists with other content: set overwrite or timestamp, or "
                        "choose another name or folder, as with ${fileSubfolder}",
                        object->bucket, object->key);
        }
    }
    return ours != NULL;
}

static bool store(StepCall *call, Body *body, const S3Object *object, const Pairs *headers,
                  GError **error) {
    Session *session = step_session(call_step(call));
    GCancellable *cancellable = call_cancellable(call);
    /* Servers that imitate S3 may ignore If-None-Match without saying so. */
    bool look_first = pairs_get(headers, "if-none-match") &&
                      aws_client_settings(session_client(session))->endpoints[AWS_S3];
    g_autoptr(GError) cause = NULL;
    g_autoptr(Reader) there =
        look_first ? object_reader_new(session, object, 0, 0, cancellable, &cause) : NULL;
    if (there == NULL && !error_may_pass(cause)) {
        g_clear_error(&cause);
        g_autoptr(Reader) reader = body_open(body, cancellable, error);
        if (reader == NULL) {
            return false;
        }
        Upload upload = {
            .object = *object, .headers = headers, .expected_size = MAX(body_size(body), 0)};
        g_autofree char *etag = object_upload(session, &upload, reader, cancellable, &cause);
        if (etag) {
            return true;
        }
        there = error_is(cause, ERROR_CONFLICT)
                    ? object_reader_new(session, object, 0, 0, cancellable, NULL)
                    : NULL;
    }
    if (there == NULL) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return check_same(call, body, there, object, error);
}

static void report(StepCall *call, Body *body, const S3Object *object, const Pairs *headers) {
    Json *details = json_new_object();
    json_add_string(details, "content_type", pairs_get(headers, "content-type"));
    json_add_string(details, "acl", pairs_get(headers, "x-amz-acl"));
    gint64 size = body_size(body);
    if (size >= 0) {
        json_add_integer(details, "size", size);
    }
    GBytes *bytes = size > 0 && size <= SHOWN_IN_REHEARSAL
                        ? body_bytes(body, call_cancellable(call), NULL)
                        : NULL;
    const char *text = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    if (text && g_utf8_validate_len(text, g_bytes_get_size(bytes), NULL)) {
        json_add(details, "body", json_new_string_sized(text, g_bytes_get_size(bytes)));
    }
    g_autofree char *url = s3_url(object->bucket, object->key);
    step_report_effect(call_step(call), "put", url, details);
}

static bool process(StepCall *call, Message *message, GError **error) {
    Step *step = call_step(call);
    const State *state = call_state(call);
    g_autofree char *bucket = step_bucket_for(&state->bucket, message, error);
    g_autofree char *wanted = bucket ? wanted_key(step, bucket, message, error) : NULL;
    g_autofree char *key = wanted ? claim_key(call, message, bucket, wanted, error) : NULL;
    g_autoptr(Pairs) headers = key ? upload_headers(step, message, key, error) : NULL;
    S3Object object = {.bucket = bucket, .key = key};
    if (headers == NULL || !check_not_polled(state, message, &object, error)) {
        return false;
    }
    if (step_reports_effects(step)) {
        report(call, message_body(message), &object, headers);
    }
    if (!step_is_rehearsal(step) && !store(call, message_body(message), &object, headers, error)) {
        return false;
    }
    if (!text_equal(key, wanted)) {
        step_log(step, "another output of this run is called %s, so this one is %s", wanted, key);
    }
    message_set_header_text(message, "s3SentBucketName", bucket);
    message_set_header_text(message, "s3SentObjectKey", key);
    return step_emit(call, message, error);
}

static void close_bucket(Step *step) {
    State *state = step_state(step);
    g_clear_pointer(&state->claims, ledger_free);
    g_clear_pointer(&state->polled, selection_free);
    g_clear_pointer(&state->polled_bucket, g_free);
    step_bucket_close(&state->bucket);
}

const StepType s3_put_step = {
    .name = "s3.put",
    .summary = "Write each message to a bucket",
    .fields = fields,
    .permissions = permissions,
    .state_size = sizeof(State),
    .connects = true,
    .destination = true,
    .check = check,
    .open = open_bucket,
    .process = process,
    .close = close_bucket,
};
