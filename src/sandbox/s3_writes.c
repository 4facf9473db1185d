/* Putting, copying, tagging and deleting objects. */
#include "s3.h"

enum {
    LARGEST_METADATA = 2048,
    MOST_DELETES = 1000,
};

/* Type and metadata belong to the content; the rest says how it is stored. */
static bool is_metadata(const char *name) {
    static const char *const names[] = {"content-type",
                                        "content-encoding",
                                        "content-disposition",
                                        "content-language",
                                        "cache-control",
                                        "expires",
                                        NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, "x-amz-meta-");
}

static bool is_storage_setting(const Pair *header) {
    return text_equal(header->name, "x-amz-server-side-encryption") ||
           text_equal(header->name, "x-amz-server-side-encryption-aws-kms-key-id") ||
           (text_equal(header->name, "x-amz-storage-class") &&
            !text_equal(header->value, "STANDARD"));
}

/* aws-chunked describes the upload, and is not kept. */
static void drop_transport_encoding(Pairs *headers) {
    const char *encoding = pairs_get(headers, "content-encoding");
    if (encoding && strstr(encoding, "aws-chunked")) {
        g_autoptr(GString) rest = g_string_new(encoding);
        g_string_replace(rest, ",aws-chunked", "", 0);
        g_string_replace(rest, "aws-chunked,", "", 0);
        g_string_replace(rest, "aws-chunked", "", 0);
        pairs_set(headers, "content-encoding", rest->len > 0 ? rest->str : NULL);
    }
}

static bool describe(Exchange *exchange, Version *version, const Pairs *metadata) {
    size_t user_bytes = 0;
    version->headers = pairs_new();
    PAIRS_FOR_EACH (header, metadata) {
        if (is_metadata(header->name)) {
            pairs_add(version->headers, header->name, header->value);
        }
        if (g_str_has_prefix(header->name, "x-amz-meta-")) {
            user_bytes += strlen(header->name) - strlen("x-amz-meta-") + strlen(header->value);
        }
    }
    PAIRS_FOR_EACH (header, exchange->headers) {
        if (is_storage_setting(header)) {
            pairs_add(version->headers, header->name, header->value);
        }
    }
    drop_transport_encoding(version->headers);
    if (pairs_get(version->headers, "content-type") == NULL) {
        pairs_add(version->headers, "content-type", "binary/octet-stream");
    }
    const char *tags = exchange_header(exchange, "x-amz-tagging");
    version->tags = tags ? wire_parse_form(tags) : NULL;
    return user_bytes <= LARGEST_METADATA ||
           refuse(exchange, 400, "MetadataTooLarge", "User metadata is at most 2 KB in all");
}

bool describe_from_request(Exchange *exchange, Version *version) {
    return describe(exchange, version, exchange->headers);
}

static bool check_match(Exchange *exchange, const Version *current, const char *wanted) {
    if (wanted && current == NULL) {
        return refuse(exchange, 404, "NoSuchKey", "The specified key does not exist.");
    }
    return wanted == NULL || etag_matches(wanted, current->etag) ||
           refuse(exchange, 412, "PreconditionFailed", "The object has another ETag");
}

bool check_write_conditions(Exchange *exchange, const S3Request *request) {
    const char *match = exchange_header(exchange, "if-match");
    const char *none_match = exchange_header(exchange, "if-none-match");
    const Version *current = local_bucket_current(request->bucket, request->key);
    if (text_equal(match, "*") || (none_match && (match || !text_equal(none_match, "*")))) {
        return refuse(exchange, 501, "NotImplemented",
                      "A write takes If-None-Match: * or If-Match: ETAG");
    }
    if (none_match && current) {
        return refuse(exchange, 412, "PreconditionFailed", "The object exists already");
    }
    return check_match(exchange, current, match);
}

void store_object(Exchange *exchange, const S3Request *request, Version *version,
                  const char *event) {
    local_bucket_put(exchange->sandbox, request->bucket, request->key, version);
    pairs_add(exchange->reply_headers, "x-amz-version-id",
              request->bucket->versioning ? version->id : NULL);
    announce(exchange->sandbox, request->bucket, event, request->key, version);
}

static bool put_object(Exchange *exchange, S3Request *request) {
    g_autoptr(Version) version = version_new(exchange->sandbox, exchange->body, request->etag);
    if (!check_write_conditions(exchange, request) || !describe_from_request(exchange, version)) {
        return false;
    }
    version->checksums = g_steal_pointer(&request->checksums);
    if (version->checksums) {
        pairs_add(version->checksums, "x-amz-checksum-type", "FULL_OBJECT");
    }
    pairs_add(exchange->reply_headers, "etag", version->etag);
    pairs_add_all(exchange->reply_headers, version->checksums);
    store_object(exchange, request, g_steal_pointer(&version), "ObjectCreated:Put");
    return true;
}

static bool changes_something(const Exchange *exchange) {
    return text_equal(exchange_header(exchange, "x-amz-metadata-directive"), "REPLACE") ||
           exchange_header(exchange, "x-amz-storage-class") ||
           exchange_header(exchange, "x-amz-server-side-encryption") ||
           strstr(exchange_header(exchange, "x-amz-copy-source"), "?versionId=");
}

static bool copy_object(Exchange *exchange, S3Request *request) {
    const Version *source = find_copy_source(exchange);
    if (source == NULL || !check_write_conditions(exchange, request)) {
        return false;
    }
    if (source == local_bucket_current(request->bucket, request->key) &&
        !changes_something(exchange)) {
        return refuse(exchange, 400, "InvalidRequest",
                      "This copies an object onto itself and changes nothing");
    }
    /* A copy is in one part, whatever its source was. */
    g_autofree char *etag =
        strchr(source->etag, '-') ? etag_of(source->content) : g_strdup(source->etag);
    g_autoptr(Version) version = version_new(exchange->sandbox, source->content, etag);
    bool replaces = text_equal(exchange_header(exchange, "x-amz-metadata-directive"), "REPLACE");
    if (!describe(exchange, version, replaces ? exchange->headers : source->headers)) {
        return false;
    }
    if (!text_equal(exchange_header(exchange, "x-amz-tagging-directive"), "REPLACE")) {
        pairs_free(version->tags);
        version->tags = pairs_copy(source->tags);
    }
    if (text_equal(pairs_get(source->checksums, "x-amz-checksum-type"), "FULL_OBJECT")) {
        version->checksums = pairs_copy(source->checksums);
    }
    reply_text(exchange, "ETag", version->etag);
    reply_time(exchange, "LastModified", version->modified);
    reply_checksums(exchange, version->checksums);
    store_object(exchange, request, g_steal_pointer(&version), "ObjectCreated:Copy");
    return true;
}

static bool replace_tags(Exchange *exchange, S3Request *request) {
    Version *version = find_object(exchange, request);
    bool putting = text_equal(exchange->method, "PUT");
    g_autoptr(XmlTree) document = version && putting ? read_document(exchange) : NULL;
    if (version == NULL || (putting && document == NULL)) {
        return false;
    }
    pairs_free(version->tags);
    version->tags = pairs_new();
    XML_FOR_EACH (tag, xml_find(document, "TagSet"), "Tag") {
        if (xml_text(tag, "Key")) {
            pairs_set(version->tags, xml_text(tag, "Key"), xml_text(tag, "Value"));
        }
    }
    exchange->status = putting ? 200 : 204;
    return true;
}

/* `marker` gets the delete marker that this leaves, if any. */
static bool delete_one(Exchange *exchange, Bucket *bucket, const char *key, const char *id,
                       const char *etag, Version **marker) {
    if (!check_match(exchange, local_bucket_current(bucket, key), etag)) {
        return false;
    }
    if (bucket->versioning && id == NULL) {
        *marker = version_new(exchange->sandbox, NULL, NULL);
        local_bucket_put(exchange->sandbox, bucket, key, *marker);
        announce(exchange->sandbox, bucket, "ObjectRemoved:DeleteMarkerCreated", key, *marker);
        return true;
    }
    Version *version = local_bucket_find(bucket, key, id);
    if (version) {
        announce(exchange->sandbox, bucket, "ObjectRemoved:Delete", key,
                 &(Version){.id = version->id});
        local_bucket_remove(bucket, key, version);
    }
    return true;
}

static bool delete_object(Exchange *exchange, S3Request *request) {
    const char *id = pairs_get(exchange->query, "versionId");
    Version *marker = NULL;
    if (!delete_one(exchange, request->bucket, request->key, id,
                    exchange_header(exchange, "if-match"), &marker)) {
        return false;
    }
    pairs_add(exchange->reply_headers, "x-amz-delete-marker", marker ? "true" : NULL);
    pairs_add(exchange->reply_headers, "x-amz-version-id", marker ? marker->id : id);
    exchange->status = 204;
    return true;
}

static void delete_listed(Exchange *exchange, Bucket *bucket, const XmlElement *object,
                          bool quiet) {
    const char *key = xml_text(object, "Key");
    const char *id = xml_text(object, "VersionId");
    Version *marker = NULL;
    bool deleted = delete_one(exchange, bucket, key, id, xml_text(object, "ETag"), &marker);
    if (deleted && quiet) {
        return;
    }
    reply_open(exchange, deleted ? "Deleted" : "Error");
    reply_text(exchange, "Key", key);
    reply_text(exchange, "VersionId", id);
    reply_text(exchange, "DeleteMarker", marker ? "true" : NULL);
    reply_text(exchange, "DeleteMarkerVersionId", marker ? marker->id : NULL);
    reply_text(exchange, "Code", exchange->refusal);
    reply_text(exchange, "Message", deleted ? NULL : exchange->reason);
    reply_close(exchange, deleted ? "Deleted" : "Error");
    exchange_forgive(exchange);
}

static bool delete_objects(Exchange *exchange, S3Request *request) {
    if (request->checksums == NULL && exchange_header(exchange, "content-md5") == NULL) {
        return refuse(exchange, 400, "InvalidRequest",
                      "This request needs Content-MD5 or a checksum");
    }
    g_autoptr(XmlTree) document = read_document(exchange);
    int count = 0;
    bool all_named = true;
    XML_FOR_EACH (object, document, "Object") {
        count++;
        all_named = all_named && !text_is_empty(xml_text(object, "Key"));
    }
    if (count == 0 || count > MOST_DELETES || !all_named) {
        return refuse(exchange, 400, "MalformedXML",
                      "The body must be XML that lists 1 to 1000 keys");
    }
    bool quiet = text_equal(xml_text(document, "Quiet"), "true");
    XML_FOR_EACH (object, document, "Object") {
        delete_listed(exchange, request->bucket, object, quiet);
    }
    return true;
}

const S3Operation s3_write_operations[] = {
    {"PutObject", put_object, NULL},
    {"CopyObject", copy_object, "CopyObjectResult"},
    {"PutObjectTagging", replace_tags, NULL},
    {"DeleteObjectTagging", replace_tags, NULL},
    {"DeleteObject", delete_object, NULL},
    {"DeleteObjects", delete_objects, "DeleteResult"},
    {0},
};
