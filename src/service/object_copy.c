#include "object_copy.h"

#include "object_parts.h"

#include "penstock/aws/s3_multipart.h"
#include "penstock/aws/sigv4.h"
#include "penstock/base/text.h"

enum {
    /* One request could copy 5 GiB, but slowly, and with nothing to show meanwhile. */
    LARGEST_SINGLE_COPY = 1024 * 1024 * 1024,
    COPIED_PART_SIZE = 256 * 1024 * 1024,
    READS_AT_ONCE = 5,
};

bool sessions_are_one(const Session *left, const Session *right) {
    const char *name = session_connection(left)->name;
    return left == right ||
           (name && text_equal(name, session_connection(right)->name) &&
            text_equal(session_connection(left)->profile, session_connection(right)->profile) &&
            text_equal(aws_client_settings(session_client(left))->endpoints[AWS_S3],
                       aws_client_settings(session_client(right))->endpoints[AWS_S3]));
}

static bool is_user_metadata(const char *name) {
    return g_str_has_prefix(name, METADATA_PREFIX);
}

/* Whether a header is among those that a copy keeps or replaces as one. */
static bool is_metadata(const char *name) {
    static const char *const standard[] = {"content-type",
                                           "content-encoding",
                                           "content-disposition",
                                           "content-language",
                                           "cache-control",
                                           "expires",
                                           NULL};
    return is_user_metadata(name) || g_strv_contains(standard, name);
}

static bool has_any(const Pairs *headers, bool (*is_wanted)(const char *name)) {
    PAIRS_FOR_EACH (header, headers) {
        if (is_wanted(header->name)) {
            return true;
        }
    }
    return false;
}

/* User metadata that the caller gives replaces all of the source's, as in the AWS CLI. */
static Pairs *restate_metadata(const ObjectCopy *copy, const Pairs *source_headers) {
    Pairs *headers = pairs_copy(copy->headers);
    bool new_user_metadata = has_any(copy->headers, is_user_metadata);
    PAIRS_FOR_EACH (header, copy->drop_metadata ? NULL : source_headers) {
        if (is_metadata(header->name) && !pairs_get(copy->headers, header->name) &&
            !(new_user_metadata && is_user_metadata(header->name))) {
            pairs_add(headers, header->name, header->value);
        }
    }
    return headers;
}

static bool restate_tags(const ObjectCopy *copy, Pairs *headers, GCancellable *cancellable,
                         GError **error) {
    if (copy->drop_tags) {
        return true;
    }
    S3Object source = location_object(copy->source);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Pairs) tags =
        s3_get_tags(session_client(copy->source->session), &source, cancellable, &cause);
    if (cause && !error_is(cause, ERROR_UNSUPPORTED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return fail_within(error, "cannot copy the tags (--copy-props can leave them behind)");
    }
    g_autofree char *form = sigv4_encode_query(tags);
    pairs_add(headers, "x-amz-tagging", *form ? form : NULL);
    return true;
}

static bool copy_through_memory(ObjectCopy *copy, const S3Object *source, GCancellable *cancellable,
                                GError **error) {
    g_autoptr(Reader) reader =
        object_reader_new(copy->source->session, source, 0, 0, cancellable, error);
    if (reader == NULL) {
        return false;
    }
    g_autoptr(Pairs) headers = restate_metadata(copy, object_reader_headers(reader));
    bool tagged = pairs_get_integer(object_reader_headers(reader), "x-amz-tagging-count", 0) > 0;
    if (tagged && !restate_tags(copy, headers, cancellable, error)) {
        return false;
    }
    copy->source_etag = g_strdup(object_reader_etag(reader));
    copy->check = object_reader_check(reader);
    object_reader_hurry(reader, READS_AT_ONCE);
    Upload upload = {.object = location_object(copy->target),
                     .headers = headers,
                     .expected_size = object_reader_size(reader),
                     .meter = copy->meter};
    g_autofree char *etag =
        object_upload(copy->target->session, &upload, reader, cancellable, error);
    return etag != NULL;
}

typedef struct {
    const ObjectCopy *copy;
    S3Multipart *multipart;
    const S3Object *source;
    int number;
    gint64 offset;
    gint64 length;
} Part;

static bool copy_part(void *data, GCancellable *cancellable, GError **error) {
    const Part *part = data;
    bool copied = s3_multipart_copy(part->multipart, part->number, part->source, part->offset,
                                    part->length, cancellable, error);
    byte_meter_add(&part->copy->meter, copied ? part->length : 0);
    return copied;
}

static bool copy_in_parts(const ObjectCopy *copy, const S3Object *source, Pairs *headers,
                          GCancellable *cancellable, GError **error) {
    if (!restate_tags(copy, headers, cancellable, error)) {
        return false;
    }
    S3Object target = location_object(copy->target);
    g_autoptr(S3Multipart) multipart =
        s3_multipart_start(session_client(copy->target->session), &target, headers, false, error);
    if (multipart == NULL) {
        return false;
    }
    PartTeam *team = part_team_new(cancellable);
    gint64 part_size = part_size_for(copy->size, COPIED_PART_SIZE);
    Part part = {copy, multipart, source, 1, 0, 0};
    for (bool going = true; going && part.offset < copy->size; part.number++) {
        part.length = MIN(part_size, copy->size - part.offset);
        going = part_team_run(team, copy_part, g_memdup2(&part, sizeof part), g_free);
        part.offset += part.length;
    }
    if (!part_team_finish(team, error)) {
        return false;
    }
    g_autofree char *etag = s3_multipart_complete(multipart, 0, cancellable, error);
    return etag != NULL;
}

bool object_copy(ObjectCopy *copy, GCancellable *cancellable, GError **error) {
    S3Object source = location_object(copy->source);
    source.etag = copy->etag;
    if (!sessions_are_one(copy->source->session, copy->target->session)) {
        return copy_through_memory(copy, &source, cancellable, error);
    }
    AwsClient *client = session_client(copy->target->session);
    bool restated = copy->drop_metadata || has_any(copy->headers, is_metadata);
    g_autoptr(Pairs) found = NULL;
    if (restated || copy->size > LARGEST_SINGLE_COPY) {
        found = s3_head(client, &source, cancellable, error);
        if (found == NULL) {
            return false;
        }
        copy->size = pairs_get_integer(found, "content-length", copy->size);
    }
    source.etag = copy->source_etag =
        s3_plain_etag(copy->etag ? copy->etag : pairs_get(found, "etag"));
    g_autoptr(Pairs) headers = restate_metadata(copy, found);
    if (copy->size > LARGEST_SINGLE_COPY) {
        return copy_in_parts(copy, &source, headers, cancellable, error);
    }
    pairs_add(headers, "x-amz-metadata-directive", restated ? "REPLACE" : NULL);
    pairs_add(headers, "x-amz-tagging-directive", copy->drop_tags ? "REPLACE" : NULL);
    S3Object target = location_object(copy->target);
    g_autofree char *etag = s3_copy(client, &source, &target, headers, cancellable, error);
    return etag != NULL;
}
