/* Finding and reading objects. */
#include "s3.h"

static Version *find_version(Exchange *exchange, const Bucket *bucket, const char *key,
                             const char *id) {
    Version *version = local_bucket_find(bucket, key, id);
    if (version && version->content) {
        return version;
    }
    pairs_add(exchange->reply_headers, "x-amz-delete-marker", version ? "true" : NULL);
    if (id == NULL) {
        refuse(exchange, 404, "NoSuchKey", "The specified key does not exist.");
    } else if (version) {
        refuse(exchange, 405, "MethodNotAllowed", "That version is a delete marker");
    } else {
        refuse(exchange, 404, "NoSuchVersion", "The specified version does not exist.");
    }
    return NULL;
}

Version *find_object(Exchange *exchange, const S3Request *request) {
    return find_version(exchange, request->bucket, request->key,
                        pairs_get(exchange->query, "versionId"));
}

static const char *condition(const Exchange *exchange, const char *prefix, const char *name) {
    g_autofree char *header = g_strconcat(prefix, name, NULL);
    return exchange_header(exchange, header);
}

/* Returns 200, 304 or 412. A condition on the ETag overrules its counterpart on the time. */
static int judge_conditions(const Exchange *exchange, const char *prefix, const Version *version) {
    const char *match = condition(exchange, prefix, "if-match");
    const char *none_match = condition(exchange, prefix, "if-none-match");
    gint64 not_after = http_parse_date(condition(exchange, prefix, "if-unmodified-since"));
    gint64 after = http_parse_date(condition(exchange, prefix, "if-modified-since"));
    gint64 modified = version->modified / 1000;
    if (match ? !etag_matches(match, version->etag) : not_after >= 0 && modified > not_after) {
        return 412;
    }
    return (none_match ? etag_matches(none_match, version->etag) : modified <= after) ? 304 : 200;
}

static bool refuse_condition(Exchange *exchange) {
    return refuse(exchange, 412, "PreconditionFailed",
                  "At least one of the pre-conditions did not hold");
}

static bool is_archived(const Version *version) {
    const char *class = version_storage_class(version);
    return text_equal(class, "GLACIER") || text_equal(class, "DEEP_ARCHIVE");
}

static bool check_not_archived(Exchange *exchange, const Version *version) {
    return !is_archived(version) || pairs_get(version->headers, "x-amz-restore") ||
           refuse(exchange, 403, "InvalidObjectState", "The object's storage class is %s",
                  version_storage_class(version));
}

const Version *find_copy_source(Exchange *exchange) {
    const char *named = exchange_header(exchange, "x-amz-copy-source");
    g_autofree char *encoded = g_strdup(named + (*named == '/'));
    char *rest = encoded;
    g_autofree char *path = wire_decode(strsep(&rest, "?"));
    g_autoptr(Pairs) query = wire_parse_form(rest);
    char *key = path;
    const Bucket *bucket = g_tree_lookup(exchange->sandbox->storage->buckets, strsep(&key, "/"));
    if (bucket == NULL) {
        refuse(exchange, 404, "NoSuchBucket", "The specified bucket does not exist");
        return NULL;
    }
    const Version *source =
        find_version(exchange, bucket, key ? key : "", pairs_get(query, "versionId"));
    bool usable = source && check_not_archived(exchange, source) &&
                  (judge_conditions(exchange, "x-amz-copy-source-", source) == 200 ||
                   refuse_condition(exchange));
    return usable ? source : NULL;
}

bool parse_range(const char *text, gint64 size, gint64 *first, gint64 *last) {
    g_auto(GStrv) ends =
        g_strsplit(text && g_str_has_prefix(text, "bytes=") ? text + 6 : "", "-", -1);
    if (g_strv_length(ends) != 2) {
        return false;
    }
    gint64 from = 0;
    gint64 to = G_MAXINT64;
    if ((*ends[0] && !g_ascii_string_to_signed(ends[0], 10, 0, G_MAXINT64, &from, NULL)) ||
        (*ends[1] && !g_ascii_string_to_signed(ends[1], 10, from, G_MAXINT64, &to, NULL))) {
        return false;
    }
    *first = *ends[0] ? from : MAX(size - to, 0);
    *last = *ends[0] ? MIN(to, size - 1) : size - 1;
    return true;
}

static void add_object_headers(Exchange *exchange, const Bucket *bucket, const Version *version) {
    Pairs *headers = exchange->reply_headers;
    /* The process keeps the C locale's names of days and months. */
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(version->modified / 1000);
    g_autofree char *modified = g_date_time_format(moment, "%a, %d %b %Y %H:%M:%S GMT");
    pairs_add(headers, "last-modified", modified);
    pairs_add(headers, "etag", version->etag);
    pairs_add(headers, "accept-ranges", "bytes");
    pairs_add(headers, "x-amz-version-id", bucket->versioning ? version->id : NULL);
    pairs_add_all(headers, version->headers);
    if (version->tags && version->tags->count > 0) {
        pairs_add_printf(headers, "x-amz-tagging-count", "%zu", version->tags->count);
    }
}

static bool get_object(Exchange *exchange, S3Request *request) {
    const Version *version = find_object(exchange, request);
    if (version == NULL ||
        (text_equal(exchange->method, "GET") && !check_not_archived(exchange, version))) {
        return false;
    }
    exchange->status = judge_conditions(exchange, "", version);
    if (exchange->status != 200) {
        return exchange->status == 304 || refuse_condition(exchange);
    }
    gint64 size = (gint64)g_bytes_get_size(version->content);
    gint64 first = 0;
    gint64 last = size - 1;
    if (parse_range(exchange_header(exchange, "range"), size, &first, &last)) {
        if (first >= size) {
            return refuse(exchange, 416, "InvalidRange", "The requested range is not satisfiable");
        }
        exchange->status = 206;
        pairs_add_printf(exchange->reply_headers, "content-range",
                         "bytes %" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, first,
                         last, size);
    }
    gint64 length = last - first + 1;
    if (length == size && text_equal(exchange_header(exchange, "x-amz-checksum-mode"), "ENABLED")) {
        pairs_add_all(exchange->reply_headers, version->checksums);
    }
    add_object_headers(exchange, request->bucket, version);
    exchange->content = g_bytes_new_from_bytes(version->content, first, length);
    return true;
}

static bool get_tags(Exchange *exchange, S3Request *request) {
    const Version *version = find_object(exchange, request);
    if (version == NULL) {
        return false;
    }
    reply_open(exchange, "TagSet");
    PAIRS_FOR_EACH (tag, version->tags) {
        reply_open(exchange, "Tag");
        reply_text(exchange, "Key", tag->name);
        reply_text(exchange, "Value", tag->value);
        reply_close(exchange, "Tag");
    }
    reply_close(exchange, "TagSet");
    return true;
}

/* Takes no time, and lasts. */
static bool restore_object(Exchange *exchange, S3Request *request) {
    Version *version = find_object(exchange, request);
    if (version == NULL) {
        return false;
    }
    if (!is_archived(version)) {
        return refuse(exchange, 403, "InvalidObjectState", "The object is not archived");
    }
    exchange->status = pairs_get(version->headers, "x-amz-restore") ? 200 : 202;
    pairs_set(version->headers, "x-amz-restore", "ongoing-request=\"false\"");
    return true;
}

const S3Operation s3_read_operations[] = {
    {"RestoreObject", restore_object, NULL},
    {"GetObject", get_object, NULL},
    {"HeadObject", get_object, NULL},
    {"GetObjectTagging", get_tags, "Tagging"},
    {0},
};
