/* Actions on one object or bucket. */
#include "penstock/service/objects.h"

#include "object_copy.h"

#include "penstock/base/text.h"
#include "penstock/service/audit_outcome.h"

enum {
    LONGEST_LINK_SECONDS = 7 * 24 * 3600,
    VERSIONS_IN_A_PAGE = 1000,
};

static bool record(const Location *location, const char *action, GError *outcome, GError **error) {
    g_autofree char *resource = location_text(location);
    return audit_outcome(location->session, action, resource, outcome, error);
}

char *object_presign(const Location *object, gint64 lifetime_seconds, GCancellable *cancellable,
                     GError **error) {
    if (lifetime_seconds < 1 || lifetime_seconds > LONGEST_LINK_SECONDS) {
        fail(error, ERROR_USAGE, "a link can last from 1 second to 7 days");
        return NULL;
    }
    AwsClient *client = session_client(object->session);
    /* A link signed for the wrong region is refused, and even a denied HEAD names the right one. */
    if (aws_client_settings(client)->endpoints[AWS_S3] == NULL) {
        s3_head_bucket(client, object->bucket, cancellable, NULL);
    }
    g_autoptr(Pairs) query = pairs_of("versionId", object->version, NULL);
    AwsCall call = {.service = AWS_S3,
                    .method = "GET",
                    .bucket = object->bucket,
                    .key = object->path,
                    .query = query};
    return aws_presign(client, &call, lifetime_seconds, cancellable, error);
}

bool object_delete_unchanged(Session *session, const S3Object *object, GCancellable *cancellable,
                             GError **error) {
    AwsClient *client = session_client(session);
    S3Object any_content = {object->bucket, object->key, object->version, NULL};
    g_autoptr(GError) cause = NULL;
    g_autoptr(Pairs) headers = s3_head(client, &any_content, cancellable, &cause);
    g_autofree char *etag = s3_plain_etag(pairs_get(headers, "etag"));
    if (headers && object->etag && !text_equal(etag, object->etag)) {
        return fail(error, ERROR_CONFLICT, "s3://%s/%s was replaced meanwhile, so it is kept",
                    object->bucket, object->key);
    }
    /* A version cannot change, and S3 takes a condition only on the current one. */
    if (headers &&
        !s3_delete(client, object->version ? &any_content : object, cancellable, &cause) &&
        error_is(cause, ERROR_UNSUPPORTED)) {
        g_clear_error(&cause);
        s3_delete(client, &any_content, cancellable, &cause);
    }
    if (cause == NULL || error_is(cause, ERROR_MISSING)) {
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool object_unarchive(const Location *object, int days, GCancellable *cancellable, GError **error) {
    AwsClient *client = session_client(object->session);
    S3Object target = location_object(object);
    GError *cause = NULL;
    g_autoptr(Pairs) headers = s3_head(client, &target, cancellable, &cause);
    if (headers) {
        bool tiered = pairs_get(headers, "x-amz-archive-status") != NULL;
        s3_restore_archived(client, &target, tiered ? 0 : days, cancellable, &cause);
    }
    return record(object, "s3 restore", cause, error);
}

typedef struct {
    const char *key;
    VisitVersion visit;
    void *data;
    int others;
} OneKey;

/* The key itself comes first among those that start with it, but some servers put a page's markers
 * after all its versions: so the search ends only after a whole page of other keys. */
static bool visit_one_key(const S3Version *version, void *data, GError **error) {
    OneKey *one = data;
    return g_str_equal(version->entry.key, one->key) ? one->visit(version, one->data, error)
                                                     : ++one->others < VERSIONS_IN_A_PAGE;
}

bool object_versions(const Location *object, bool by_prefix, VisitVersion visit, void *data,
                     GCancellable *cancellable, GError **error) {
    OneKey one = {object->path, visit, data, 0};
    return s3_for_each_version(session_client(object->session), object->bucket, object->path,
                               by_prefix ? visit : visit_one_key, by_prefix ? data : &one,
                               cancellable, error);
}

bool object_restore_version(const Location *object, GCancellable *cancellable, GError **error) {
    GError *cause = NULL;
    g_autoptr(ObjectDetails) old = object_details(object, cancellable, &cause);
    if (old) {
        /* A copy takes its class and encryption from the request, not from its source. */
        static const char *const kept[] = {"x-amz-storage-class", "x-amz-server-side-encryption",
                                           "x-amz-server-side-encryption-aws-kms-key-id"};
        g_autoptr(Pairs) headers = pairs_new();
        for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
            pairs_add(headers, kept[i], pairs_get(old->headers, kept[i]));
        }
        Location current = {object->session, object->bucket, object->path, NULL};
        ObjectCopy copy = {
            .source = object, .target = &current, .size = old->size, .headers = headers};
        object_copy(&copy, cancellable, &cause);
        g_free(copy.source_etag);
    }
    return record(object, "s3 restore", cause, error);
}

typedef struct {
    char *marker; /* the latest version, if that is a delete marker */
    bool has_content;
} Hidden;

static bool note_version(const S3Version *version, void *data, G_GNUC_UNUSED GError **error) {
    Hidden *hidden = data;
    hidden->has_content |= !version->delete_marker;
    if (version->latest && version->delete_marker && hidden->marker == NULL) {
        hidden->marker = g_strdup(version->id);
    }
    return true;
}

/* One at a time, since some servers list a key's markers apart from its versions. */
static bool remove_markers(const Location *object, GCancellable *cancellable, GError **error) {
    for (bool removed = false;; removed = true) {
        Hidden hidden = {0};
        bool listed = object_versions(object, false, note_version, &hidden, cancellable, error);
        g_autofree char *marker = hidden.marker;
        if (!listed) {
            return false;
        }
        if (!hidden.has_content) {
            return fail(error, ERROR_MISSING, "s3://%s/%s has no earlier version to bring back",
                        object->bucket, object->path);
        }
        if (marker == NULL) {
            return removed || fail(error, ERROR_CONFLICT, "s3://%s/%s is not deleted",
                                   object->bucket, object->path);
        }
        S3Object target = {object->bucket, object->path, marker, NULL};
        if (!s3_delete(session_client(object->session), &target, cancellable, error)) {
            return false;
        }
    }
}

bool object_undelete(const Location *object, GCancellable *cancellable, GError **error) {
    GError *cause = NULL;
    remove_markers(object, cancellable, &cause);
    return record(object, "s3 undelete", cause, error);
}

bool folder_create(const Location *folder, GCancellable *cancellable, GError **error) {
    GError *cause = NULL;
    if (folder->session) {
        S3Object marker = location_object(folder);
        g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
        g_free(
            s3_put(session_client(folder->session), &marker, nothing, NULL, cancellable, &cause));
    } else if (g_mkdir_with_parents(folder->path, 0777) != 0) {
        fail_errno(&cause, "cannot create the folder %s", folder->path);
    }
    return record(folder, "s3 mkdir", cause, error);
}

bool bucket_create(Session *session, const char *bucket, GCancellable *cancellable,
                   GError **error) {
    const char *rule = "^(?!.*\\.\\.)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$";
    if (!g_regex_match_simple(rule, bucket, G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0)) {
        return fail(error, ERROR_INVALID,
                    "'%s' cannot name a bucket: use 3 to 63 lower-case letters, digits, dots and "
                    "hyphens, with a letter or digit at each end",
                    bucket);
    }
    GError *cause = NULL;
    s3_create_bucket(session_client(session), bucket, cancellable, &cause);
    return record(&(Location){session, bucket, "", NULL}, "s3 mb", cause, error);
}

typedef struct {
    const char *bucket;
    GStringChunk *strings;
    S3Object objects[S3_MOST_DELETES];
    size_t count;
} Purge;

static bool gather_version(const S3Version *version, void *data, G_GNUC_UNUSED GError **error) {
    Purge *purge = data;
    purge->objects[purge->count++] =
        (S3Object){purge->bucket, g_string_chunk_insert(purge->strings, version->entry.key),
                   g_string_chunk_insert(purge->strings, version->id), NULL};
    return purge->count < S3_MOST_DELETES;
}

/* Lists from the start each time, since a marker that names a deleted version may be refused. */
static bool delete_versions(AwsClient *client, const char *bucket, GCancellable *cancellable,
                            GError **error) {
    g_autoptr(GStringChunk) strings = g_string_chunk_new(16 * 1024);
    g_autofree Purge *purge = g_new(Purge, 1);
    do {
        g_string_chunk_clear(strings);
        *purge = (Purge){.bucket = bucket, .strings = strings};
        if (!s3_for_each_version(client, bucket, NULL, gather_version, purge, cancellable, error)) {
            return false;
        }
        GError *failures[S3_MOST_DELETES] = {0};
        s3_delete_many(client, purge->objects, purge->count, failures, cancellable);
        GError *first = NULL;
        for (size_t i = 0; i < purge->count; i++) {
            first = first ? first : g_steal_pointer(&failures[i]);
            g_clear_error(&failures[i]);
        }
        if (first) {
            g_propagate_error(error, first);
            return false;
        }
    } while (purge->count == S3_MOST_DELETES);
    return true;
}

bool bucket_delete(Session *session, const char *bucket, bool old_versions,
                   GCancellable *cancellable, GError **error) {
    AwsClient *client = session_client(session);
    GError *cause = NULL;
    if (!old_versions || delete_versions(client, bucket, cancellable, &cause)) {
        s3_delete_bucket(client, bucket, cancellable, &cause);
    }
    return record(&(Location){session, bucket, "", NULL}, "s3 rb", cause, error);
}
