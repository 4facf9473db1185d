#include "penstock/service/objects.h"

#include "object_copy.h"

#include "penstock/aws/s3_checksum.h"
#include "penstock/base/text.h"

bool storage_class_is_archive(const char *storage_class) {
    return text_equal(storage_class, "GLACIER") || text_equal(storage_class, "DEEP_ARCHIVE");
}

static ArchiveState archive_state(const ObjectDetails *details) {
    const char *restore = pairs_get(details->headers, "x-amz-restore");
    if (restore) {
        return strstr(restore, "ongoing-request=\"true\"") ? ARCHIVE_RESTORING : ARCHIVE_RESTORED;
    }
    bool frozen = storage_class_is_archive(details->storage_class) ||
                  pairs_get(details->headers, "x-amz-archive-status");
    return frozen ? ARCHIVE_FROZEN : ARCHIVE_NONE;
}

ObjectDetails *object_details(const Location *object, GCancellable *cancellable, GError **error) {
    AwsClient *client = session_client(object->session);
    S3Object target = location_object(object);
    Pairs *headers = s3_head(client, &target, cancellable, error);
    if (headers == NULL) {
        return NULL;
    }
    g_autoptr(S3Checksum) checksum = s3_checksum_new(headers);
    const char *storage_class = pairs_get(headers, "x-amz-storage-class");
    ObjectDetails *details = g_new(ObjectDetails, 1);
    *details = (ObjectDetails){.headers = headers,
                               .metadata = pairs_new(),
                               .tags = s3_get_tags(client, &target, cancellable, NULL),
                               .size = pairs_get_integer(headers, "content-length", 0),
                               .modified = http_parse_date(pairs_get(headers, "last-modified")),
                               .etag = s3_plain_etag(pairs_get(headers, "etag")),
                               .storage_class = storage_class ? storage_class : "STANDARD",
                               .check = s3_checksum_name(checksum)};
    details->archive = archive_state(details);
    PAIRS_FOR_EACH (header, headers) {
        if (g_str_has_prefix(header->name, METADATA_PREFIX)) {
            pairs_add(details->metadata, header->name + strlen(METADATA_PREFIX), header->value);
        }
    }
    pairs_sort(details->metadata);
    return details;
}

void object_details_free(ObjectDetails *details) {
    if (details == NULL) {
        return;
    }
    pairs_free(details->headers);
    pairs_free(details->metadata);
    pairs_free(details->tags);
    g_free(details->etag);
    g_free(details);
}

static const struct {
    const char *header;
    const char *label;
    const char *name;
} shown_headers[] = {
    {"content-type", "Content type", "content_type"},
    {"content-encoding", "Content encoding", "content_encoding"},
    {"content-disposition", "Content disposition", "content_disposition"},
    {"content-language", "Content language", "content_language"},
    {"cache-control", "Cache control", "cache_control"},
    {"expires", "Expires", "expires"},
    {"x-amz-version-id", "Version", "version_id"},
    {"x-amz-server-side-encryption", "Encryption", "encryption"},
    {"x-amz-server-side-encryption-aws-kms-key-id", "KMS key", "kms_key"},
    {"x-amz-expiration", "Lifecycle", "expiration"},
    {"x-amz-replication-status", "Replication", "replication"},
    {"x-amz-object-lock-mode", "Lock", "lock"},
    {"x-amz-object-lock-retain-until-date", "Locked until", "locked_until"},
    {"x-amz-website-redirect-location", "Redirect", "redirect"},
};

static void add_prefixed(Pairs *rows, const char *prefix, const Pairs *pairs) {
    PAIRS_FOR_EACH (pair, pairs) {
        g_autofree char *label = g_strconcat(prefix, pair->name, NULL);
        pairs_add(rows, label, pair->value);
    }
}

Pairs *object_details_describe(const ObjectDetails *details) {
    static const char *const archive_words[] = {
        [ARCHIVE_FROZEN] = "archived: it must be restored before it can be read",
        [ARCHIVE_RESTORING] = "archived, and being restored",
        [ARCHIVE_RESTORED] = "archived, with a restored copy that can be read",
    };
    g_autofree char *size = text_size((guint64)details->size);
    g_autofree char *bytes = text_plural(details->size, "byte");
    g_autofree char *modified = text_time(details->modified);
    Pairs *rows = pairs_new();
    pairs_add_printf(rows, "Size", details->size < 1024 ? "%s" : "%s (%s)", size, bytes);
    pairs_add(rows, "Modified", modified);
    pairs_add(rows, "ETag", details->etag);
    pairs_add(rows, "Download check",
              g_str_equal(details->check, "size") ? "size only: S3 offers no checksum of the whole"
                                                  : details->check);
    pairs_add(rows, "Storage class", details->storage_class);
    pairs_add(rows, "Archive", archive_words[details->archive]);
    for (size_t i = 0; i < G_N_ELEMENTS(shown_headers); i++) {
        pairs_add(rows, shown_headers[i].label,
                  pairs_get(details->headers, shown_headers[i].header));
    }
    add_prefixed(rows, "Metadata ", details->metadata);
    add_prefixed(rows, "Tag ", details->tags);
    pairs_add(rows, "Tags", details->tags ? NULL : "unknown: they could not be read");
    return rows;
}

Json *object_details_to_json(const Location *object, const ObjectDetails *details) {
    static const char *const archive_names[] = {
        [ARCHIVE_FROZEN] = "archived",
        [ARCHIVE_RESTORING] = "restoring",
        [ARCHIVE_RESTORED] = "restored",
    };
    g_autofree char *modified = text_iso_time(details->modified);
    Json *json = json_new_object();
    json_add_string(json, "bucket", object->bucket);
    json_add_string(json, "key", object->path);
    json_add_integer(json, "size", details->size);
    json_add_string(json, "modified", modified);
    json_add_string(json, "etag", details->etag);
    json_add_string(json, "check", details->check);
    json_add_string(json, "storage_class", details->storage_class);
    json_add_string(json, "archive", archive_names[details->archive]);
    for (size_t i = 0; i < G_N_ELEMENTS(shown_headers); i++) {
        json_add_string(json, shown_headers[i].name,
                        pairs_get(details->headers, shown_headers[i].header));
    }
    json_add(json, "metadata", json_from_pairs(details->metadata));
    json_add(json, "tags", details->tags ? json_from_pairs(details->tags) : json_new_null());
    return json;
}
