/* Uploads in parts. */
#include "s3.h"

#include "penstock/base/digest.h"

enum {
    MOST_PARTS = 10000,
    SMALLEST_PART = 5 * 1024 * 1024,
};

static bool create_upload(Exchange *exchange, S3Request *request) {
    const char *algorithm = exchange_header(exchange, "x-amz-checksum-algorithm");
    const char *type = exchange_header(exchange, "x-amz-checksum-type");
    g_autoptr(Version) object = version_new(exchange->sandbox, NULL, NULL);
    if (algorithm && checksum_header(algorithm) == NULL) {
        return refuse(exchange, 501, "NotImplemented", "The sandbox lacks the checksum %s",
                      algorithm);
    }
    if (!describe_from_request(exchange, object)) {
        return false;
    }
    if (algorithm && type == NULL) {
        type = g_ascii_strcasecmp(algorithm, "CRC64NVME") == 0 ? "FULL_OBJECT" : "COMPOSITE";
    }
    Upload *upload = g_new(Upload, 1);
    *upload =
        (Upload){.id = storage_next_id(exchange->sandbox),
                 .key = g_strdup(request->key),
                 .algorithm = g_strdup(algorithm),
                 .checksum_type = g_strdup(type),
                 .object = g_steal_pointer(&object),
                 .parts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)version_free)};
    g_tree_insert(request->bucket->uploads, upload, upload);
    pairs_add(exchange->reply_headers, "x-amz-checksum-algorithm", algorithm);
    pairs_add(exchange->reply_headers, "x-amz-checksum-type", type);
    reply_text(exchange, "Bucket", request->bucket_name);
    reply_text(exchange, "UploadId", upload->id);
    return true;
}

static Upload *find_upload(Exchange *exchange, const S3Request *request) {
    Upload wanted = {.key = (char *)request->key,
                     .id = (char *)pairs_get(exchange->query, "uploadId")};
    Upload *upload = g_tree_lookup(request->bucket->uploads, &wanted);
    if (upload == NULL) {
        refuse(exchange, 404, "NoSuchUpload", "The upload does not exist, or has ended");
    }
    return upload;
}

/* Takes `part`. */
static bool add_part(Exchange *exchange, const S3Request *request, Version *part) {
    g_autoptr(Version) owned = part;
    Upload *upload = find_upload(exchange, request);
    gint64 number = pairs_get_integer(exchange->query, "partNumber", 0);
    if (upload == NULL) {
        return false;
    }
    if (number < 1 || number > MOST_PARTS) {
        return refuse(exchange, 400, "InvalidArgument", "A part's number is 1 to 10000");
    }
    const char *header = checksum_header(upload->algorithm);
    part->checksums = pairs_copy(request->checksums);
    if (header && pairs_get(part->checksums, header) == NULL) {
        if (exchange_header(exchange, "x-amz-copy-source") == NULL &&
            text_equal(upload->checksum_type, "COMPOSITE")) {
            return refuse(exchange, 400, "InvalidRequest", "Each part of this upload needs %s",
                          header);
        }
        g_autofree char *sum = checksum_of(header, g_bytes_get_data(part->content, NULL),
                                           g_bytes_get_size(part->content));
        pairs_add(part->checksums, header, sum);
    }
    g_hash_table_insert(upload->parts, GINT_TO_POINTER(number), g_steal_pointer(&owned));
    return true;
}

static bool upload_part(Exchange *exchange, S3Request *request) {
    if (!add_part(exchange, request,
                  version_new(exchange->sandbox, exchange->body, request->etag))) {
        return false;
    }
    pairs_add(exchange->reply_headers, "etag", request->etag);
    pairs_add_all(exchange->reply_headers, request->checksums);
    return true;
}

static bool copy_part(Exchange *exchange, S3Request *request) {
    const Version *source = find_copy_source(exchange);
    if (source == NULL) {
        return false;
    }
    const char *range = exchange_header(exchange, "x-amz-copy-source-range");
    gint64 size = (gint64)g_bytes_get_size(source->content);
    gint64 first = 0;
    gint64 last = size - 1;
    if (range && (!parse_range(range, G_MAXINT64, &first, &last) || last >= size)) {
        return refuse(exchange, 400, "InvalidArgument", "The range does not lie within the source");
    }
    g_autoptr(GBytes) content = g_bytes_new_from_bytes(source->content, first, last - first + 1);
    g_autofree char *etag = etag_of(content);
    Version *part = version_new(exchange->sandbox, content, etag);
    if (!add_part(exchange, request, part)) {
        return false;
    }
    reply_text(exchange, "ETag", etag);
    reply_time(exchange, "LastModified", part->modified);
    reply_checksums(exchange, part->checksums);
    return true;
}

static bool choose_parts(Exchange *exchange, const Upload *upload, GPtrArray *parts) {
    g_autoptr(XmlTree) document = read_document(exchange);
    gint64 previous = 0;
    XML_FOR_EACH (listed, document, "Part") {
        const char *digits = xml_text(listed, "PartNumber");
        gint64 number = digits ? g_ascii_strtoll(digits, NULL, 10) : 0;
        Version *part = g_hash_table_lookup(upload->parts, GINT_TO_POINTER(number));
        if (part == NULL || !etag_matches(xml_text(listed, "ETag"), part->etag)) {
            return refuse(exchange, 400, "InvalidPart", "A part is missing, or has another ETag");
        }
        if (number <= previous) {
            return refuse(exchange, 400, "InvalidPartOrder",
                          "The parts are not in ascending order");
        }
        if (parts->len > 0 &&
            g_bytes_get_size(((Version *)parts->pdata[parts->len - 1])->content) < SMALLEST_PART) {
            return refuse(exchange, 400, "EntityTooSmall",
                          "Each part but the last is at least 5 MiB");
        }
        previous = number;
        g_ptr_array_add(parts, part);
    }
    return parts->len > 0 || refuse(exchange, 400, "MalformedXML", "The body lists no parts");
}

static GBytes *join_contents(const GPtrArray *parts) {
    size_t size = 0;
    for (guint i = 0; i < parts->len; i++) {
        size += g_bytes_get_size(((Version *)parts->pdata[i])->content);
    }
    GString *joined = g_string_sized_new(size);
    for (guint i = 0; i < parts->len; i++) {
        GBytes *content = ((Version *)parts->pdata[i])->content;
        g_string_append_len(joined, g_bytes_get_data(content, NULL),
                            (gssize)g_bytes_get_size(content));
    }
    return g_string_free_to_bytes(joined);
}

static char *join_etags(const GPtrArray *parts) {
    g_autoptr(GString) digests = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++) {
        const char *hex = ((Version *)parts->pdata[i])->etag + 1;
        for (int byte = 0; byte < MD5_SIZE; byte++, hex += 2) {
            g_string_append_c(digests,
                              g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
        }
    }
    return g_strdup_printf("\"%s-%u\"", digest_md5_hex(digests->str, digests->len).text,
                           parts->len);
}

static char *join_checksums(const GPtrArray *parts, const char *header) {
    g_autoptr(GByteArray) sums = g_byte_array_new();
    for (guint i = 0; i < parts->len; i++) {
        gsize size = 0;
        g_autofree guchar *raw =
            g_base64_decode(pairs_get(((Version *)parts->pdata[i])->checksums, header), &size);
        g_byte_array_append(sums, raw, (guint)size);
    }
    g_autofree char *sum = checksum_of(header, sums->data, sums->len);
    return g_strdup_printf("%s-%u", sum, parts->len);
}

static bool complete_upload(Exchange *exchange, S3Request *request) {
    Upload *upload = find_upload(exchange, request);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    if (upload == NULL || !choose_parts(exchange, upload, parts) ||
        !check_write_conditions(exchange, request)) {
        return false;
    }
    g_autoptr(GBytes) content = join_contents(parts);
    const char *header = checksum_header(upload->algorithm);
    if (header) {
        g_autofree char *sum =
            text_equal(upload->checksum_type, "COMPOSITE")
                ? join_checksums(parts, header)
                : checksum_of(header, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
        const char *declared = exchange_header(exchange, header);
        if (declared && !g_str_has_prefix(sum, declared)) {
            return refuse(exchange, 400, "BadDigest", "The object does not match %s", header);
        }
        upload->object->checksums =
            pairs_of(header, sum, "x-amz-checksum-type", upload->checksum_type, NULL);
    }
    Version *object = g_steal_pointer(&upload->object);
    object->content = g_steal_pointer(&content);
    object->etag = join_etags(parts);
    g_tree_remove(request->bucket->uploads, upload);
    reply_text(exchange, "Bucket", request->bucket_name);
    reply_text(exchange, "ETag", object->etag);
    reply_checksums(exchange, object->checksums);
    store_object(exchange, request, object, "ObjectCreated:CompleteMultipartUpload");
    return true;
}

static bool abort_upload(Exchange *exchange, S3Request *request) {
    Upload *upload = find_upload(exchange, request);
    if (upload == NULL) {
        return false;
    }
    g_tree_remove(request->bucket->uploads, upload);
    exchange->status = 204;
    return true;
}

const S3Operation s3_multipart_operations[] = {
    {"CreateMultipartUpload", create_upload, "InitiateMultipartUploadResult"},
    {"UploadPart", upload_part, NULL},
    {"UploadPartCopy", copy_part, "CopyPartResult"},
    {"CompleteMultipartUpload", complete_upload, "CompleteMultipartUploadResult"},
    {"AbortMultipartUpload", abort_upload, NULL},
    {0},
};
