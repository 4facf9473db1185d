#include "penstock/aws/s3_event.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/s3_names.h"
#include "penstock/base/text.h"

char *s3_event_encode_key(const char *key) {
    return g_strdelimit(g_uri_escape_string(key, "/ ", FALSE), " ", '+');
}

char *s3_event_decode_key(const char *encoded) {
    g_autofree char *spaced = g_strdelimit(g_strdup(encoded), "+", ' ');
    g_autofree char *key = g_uri_unescape_string(spaced, NULL);
    return key && g_utf8_validate(key, -1, NULL) ? g_steal_pointer(&key) : NULL;
}

const char *sns_envelope_message(const Json *document) {
    /* FIFO topics leave the signature out, so only these three members count. */
    bool envelope = text_equal(json_get_string(document, "Type"), "Notification") &&
                    json_get_string(document, "TopicArn");
    return envelope ? json_get_string(document, "Message") : NULL;
}

static const char *keep(S3Event *event, const char *text) {
    return text_is_empty(text) ? NULL : g_string_chunk_insert(event->strings, text);
}

static const char *keep_member(S3Event *event, const Json *object, const char *name) {
    return keep(event, json_get_string(object, name));
}

static const char *keep_etag(S3Event *event, const Json *object, const char *name) {
    g_autofree char *etag = s3_plain_etag(json_get_string(object, name));
    return keep(event, etag);
}

static S3EventKind kind_of(const char *name) {
    if (g_str_has_prefix(name, "ObjectCreated") || text_equal(name, "Object Created")) {
        return S3_EVENT_CREATED;
    }
    bool removed = g_str_has_prefix(name, "ObjectRemoved") ||
                   g_str_has_prefix(name, "LifecycleExpiration") ||
                   text_equal(name, "Object Deleted");
    return removed ? S3_EVENT_REMOVED : S3_EVENT_OTHER;
}

static bool add_record(S3Event *event, S3EventRecord *record, GError **error) {
    const char *absent = record->name == NULL     ? "event name"
                         : record->bucket == NULL ? "bucket name"
                         : record->key == NULL    ? "object key"
                                                  : NULL;
    if (absent) {
        return fail(error, ERROR_INVALID, "not an S3 event: record %u has no %s",
                    event->records->len + 1, absent);
    }
    record->name += g_str_has_prefix(record->name, "s3:") ? strlen("s3:") : 0;
    record->kind = kind_of(record->name);
    g_array_append_val(event->records, *record);
    return true;
}

static bool read_classic(S3Event *event, const Json *entry, GError **error) {
    const char *version = json_get_string(entry, "eventVersion");
    if (version && g_ascii_strtoll(version, NULL, 10) != 2) {
        return fail(error, ERROR_INVALID, "an S3 event of version %s; only 2.x is known", version);
    }
    const Json *details = json_get(entry, "s3");
    const Json *bucket = json_get(details, "bucket");
    const Json *object = json_get(details, "object");
    const char *encoded = json_get_string(object, "key");
    g_autofree char *key = encoded ? s3_event_decode_key(encoded) : NULL;
    if (encoded && key == NULL) {
        return fail(error, ERROR_INVALID, "the S3 event's key %s is not form-encoded UTF-8",
                    encoded);
    }
    S3EventRecord record = {.name = keep_member(event, entry, "eventName"),
                            .time = keep_member(event, entry, "eventTime"),
                            .region = keep_member(event, entry, "awsRegion"),
                            .bucket = keep_member(event, bucket, "name"),
                            .bucket_arn = keep_member(event, bucket, "arn"),
                            .key = keep(event, key),
                            .etag = keep_etag(event, object, "eTag"),
                            .version = keep_member(event, object, "versionId"),
                            .sequencer = keep_member(event, object, "sequencer"),
                            .rule = keep_member(event, details, "configurationId"),
                            .size = json_integer(json_get(object, "size"), -1)};
    return add_record(event, &record, error);
}

static bool read_event_bridge(S3Event *event, const Json *document, GError **error) {
    const Json *detail = json_get(document, "detail");
    const Json *object = json_get(detail, "object");
    const char *key = json_get_string(object, "key");
    g_autofree char *decoded = key ? s3_event_decode_key(key) : NULL;
    const Json *resource = json_first(json_get(document, "resources"));
    S3EventRecord record = {.name = keep_member(event, document, "detail-type"),
                            .time = keep_member(event, document, "time"),
                            .region = keep_member(event, document, "region"),
                            .bucket = keep_member(event, json_get(detail, "bucket"), "name"),
                            .bucket_arn = keep(event, json_string(resource)),
                            .key = keep(event, key),
                            .other_key = text_equal(decoded, key) ? NULL : keep(event, decoded),
                            .etag = keep_etag(event, object, "etag"),
                            .version = keep_member(event, object, "version-id"),
                            .sequencer = keep_member(event, object, "sequencer"),
                            .size = json_integer(json_get(object, "size"), -1)};
    event->event_bridge = true;
    return add_record(event, &record, error);
}

static bool read_event(S3Event *event, const Json *document, GError **error) {
    if (text_equal(json_get_string(document, "Event"), "s3:TestEvent")) {
        event->test = true;
        return true;
    }
    if (text_equal(json_get_string(document, "source"), "aws.s3")) {
        return read_event_bridge(event, document, error);
    }
    const Json *records = json_get(document, "Records");
    if (json_type(records) != JSON_ARRAY || json_first(records) == NULL) {
        return fail(error, ERROR_INVALID, "not an S3 event: %s",
                    document ? "it has no Records, and is not from EventBridge" : "it is not JSON");
    }
    JSON_FOR_EACH (entry, records) {
        if (!read_classic(event, entry, error)) {
            return false;
        }
    }
    return true;
}

S3Event *s3_event_parse(const Json *document, GError **error) {
    g_autoptr(S3Event) event = g_new0(S3Event, 1);
    event->records = g_array_new(FALSE, FALSE, sizeof(S3EventRecord));
    event->strings = g_string_chunk_new(512);
    g_autoptr(Json) inner = NULL;
    const char *wrapped = sns_envelope_message(document);
    if (wrapped) {
        event->topic = keep_member(event, document, "TopicArn");
        inner = json_parse(wrapped, -1, NULL);
    }
    return read_event(event, wrapped ? inner : document, error) ? g_steal_pointer(&event) : NULL;
}

void s3_event_free(S3Event *event) {
    if (event) {
        g_array_unref(event->records);
        g_string_chunk_free(event->strings);
        g_free(event);
    }
}

static Json *build_details(const S3EventRecord *record) {
    Json *details = json_new_object();
    json_add_string(details, "s3SchemaVersion", "1.0");
    json_add_string(details, "configurationId", record->rule);

    g_autofree char *arn = s3_bucket_arn(record->region, record->bucket);
    Json *bucket = json_add(details, "bucket", json_new_object());
    json_add_string(bucket, "name", record->bucket);
    json_add_string(json_add(bucket, "ownerIdentity", json_new_object()), "principalId",
                    "penstock");
    json_add_string(bucket, "arn", record->bucket_arn ? record->bucket_arn : arn);

    g_autofree char *key = s3_event_encode_key(record->key);
    Json *object = json_add(details, "object", json_new_object());
    json_add_string(object, "key", key);
    if (record->size >= 0) {
        json_add_integer(object, "size", record->size);
    }
    json_add_string(object, "eTag", record->etag);
    json_add_string(object, "versionId", record->version);
    json_add_string(object, "sequencer", record->sequencer);
    return details;
}

Json *s3_event_build(const S3EventRecord *record) {
    Json *document = json_new_object();
    Json *entry = json_append(json_add(document, "Records", json_new_array()), json_new_object());
    json_add_string(entry, "eventVersion", "2.1");
    json_add_string(entry, "eventSource", "aws:s3");
    json_add_string(entry, "awsRegion", record->region);
    json_add_string(entry, "eventTime", record->time);
    json_add_string(entry, "eventName", record->name);
    /* Consumers with typed models insist on these, though no request stands behind the event. */
    json_add_string(json_add(entry, "userIdentity", json_new_object()), "principalId", "penstock");
    json_add_string(json_add(entry, "requestParameters", json_new_object()), "sourceIPAddress",
                    "127.0.0.1");
    Json *response = json_add(entry, "responseElements", json_new_object());
    json_add_string(response, "x-amz-request-id", "penstock");
    json_add_string(response, "x-amz-id-2", "penstock");
    json_add(entry, "s3", build_details(record));
    return document;
}

const char *s3_event_upload_name(const char *etag) {
    return etag && strchr(etag, '-') ? "ObjectCreated:CompleteMultipartUpload"
                                     : "ObjectCreated:Put";
}
