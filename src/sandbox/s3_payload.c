/* The hashes and checksums of what is uploaded. */
#include "s3.h"

#include "penstock/aws/s3.h"
#include "penstock/aws/s3_checksum.h"
#include "penstock/aws/sigv4.h"

static const struct {
    const char *algorithm;
    const char *header;
    const char *element;
} checksums_known[] = {
    {"CRC32", "x-amz-checksum-crc32", "ChecksumCRC32"},
    {"CRC32C", "x-amz-checksum-crc32c", "ChecksumCRC32C"},
    {"CRC64NVME", "x-amz-checksum-crc64nvme", "ChecksumCRC64NVME"},
    {"SHA1", "x-amz-checksum-sha1", "ChecksumSHA1"},
    {"SHA256", "x-amz-checksum-sha256", "ChecksumSHA256"},
};

const char *checksum_header(const char *algorithm) {
    for (size_t i = 0; algorithm && i < G_N_ELEMENTS(checksums_known); i++) {
        if (g_ascii_strcasecmp(checksums_known[i].algorithm, algorithm) == 0) {
            return checksums_known[i].header;
        }
    }
    return NULL;
}

void reply_checksums(Exchange *exchange, const Pairs *checksums) {
    for (size_t i = 0; i < G_N_ELEMENTS(checksums_known); i++) {
        reply_text(exchange, checksums_known[i].element,
                   pairs_get(checksums, checksums_known[i].header));
    }
    reply_text(exchange, "ChecksumType", pairs_get(checksums, "x-amz-checksum-type"));
}

char *checksum_of(const char *header, const void *data, size_t size) {
    g_autoptr(Pairs) choice = pairs_of(header, "unknown", NULL);
    g_autoptr(S3Checksum) sum = s3_checksum_new(choice);
    s3_checksum_add(sum, data, size);
    return s3_checksum_finish(sum);
}

char *etag_of(GBytes *content) {
    HexDigest md5 = digest_md5_hex(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    return g_strconcat("\"", md5.text, "\"", NULL);
}

bool etag_matches(const char *wanted, const char *etag) {
    g_autofree char *left = s3_plain_etag(wanted);
    g_autofree char *right = s3_plain_etag(etag);
    return text_equal(wanted, "*") || text_equal(left, right);
}

static void add_trailers(Exchange *exchange, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", 8);
    for (char **line = lines; *line; line++) {
        char *value = *line;
        const char *name = strsep(&value, ":");
        if (value && g_str_has_prefix(name, "x-amz-checksum-")) {
            pairs_add(exchange->headers, name, g_strstrip(value));
        }
    }
}

/* Each chunk is its size in hex, CRLF, its bytes and CRLF. An empty one leads to the trailers. */
static bool unchunk(Exchange *exchange) {
    gsize size = 0;
    const char *at = g_bytes_get_data(exchange->body, &size);
    const char *end = at + size;
    g_autoptr(GString) plain = g_string_sized_new(size);
    for (guint64 length = 1; length > 0;) {
        length = g_ascii_strtoull(at, NULL, 16);
        const char *line_end = memmem(at, end - at, "\r\n", 2);
        if (line_end == NULL ||
            (length > 0 && (length > size || (gint64)length + 4 > end - line_end))) {
            return refuse(exchange, 400, "IncompleteBody", "The chunked body is cut short");
        }
        g_string_append_len(plain, line_end + 2, (gssize)length);
        at = line_end + 2 + (length > 0 ? length + 2 : 0);
    }
    if ((gint64)plain->len !=
        pairs_get_integer(exchange->headers, "x-amz-decoded-content-length", -1)) {
        return refuse(exchange, 400, "IncompleteBody", "The body is not of the declared length");
    }
    add_trailers(exchange, at);
    g_bytes_unref(exchange->body);
    exchange->body = g_string_free_to_bytes(g_steal_pointer(&plain));
    return true;
}

static bool check_declared_hash(Exchange *exchange) {
    const char *declared = exchange_header(exchange, "x-amz-content-sha256");
    if (declared == NULL || text_equal(declared, SIGV4_UNSIGNED_PAYLOAD)) {
        return true;
    }
    if (g_str_has_prefix(declared, "STREAMING-")) {
        return text_equal(declared, "STREAMING-UNSIGNED-PAYLOAD-TRAILER")
                   ? unchunk(exchange)
                   : refuse(exchange, 501, "NotImplemented", "The sandbox takes no signed chunks");
    }
    HexDigest actual =
        digest_sha256_hex(g_bytes_get_data(exchange->body, NULL), g_bytes_get_size(exchange->body));
    return text_equal(declared, actual.text) ||
           refuse(exchange, 400, "XAmzContentSHA256Mismatch",
                  "The body does not match x-amz-content-sha256");
}

bool check_payload(Exchange *exchange, S3Request *request) {
    if (!check_declared_hash(exchange)) {
        return false;
    }
    gsize size = 0;
    const void *body = g_bytes_get_data(exchange->body, &size);
    const char *md5 = exchange_header(exchange, "content-md5");
    g_autofree char *actual_md5 = md5 ? digest_md5_base64(body, size) : NULL;
    if (!text_equal(md5, actual_md5)) {
        return refuse(exchange, 400, "BadDigest", "The body does not match Content-MD5");
    }
    /* A completion's checksum is that of the whole object, and not of its own body. */
    bool of_body = !text_equal(exchange->operation, "CompleteMultipartUpload");
    for (size_t i = 0; of_body && i < G_N_ELEMENTS(checksums_known); i++) {
        const char *header = checksums_known[i].header;
        const char *declared = exchange_header(exchange, header);
        g_autofree char *actual = declared ? checksum_of(header, body, size) : NULL;
        if (!text_equal(declared, actual)) {
            return refuse(exchange, 400, "BadDigest", "The body does not match %s", header);
        }
        if (declared && request->checksums == NULL) {
            request->checksums = pairs_of(header, declared, NULL);
        }
    }
    request->etag = text_equal(exchange->method, "PUT") ? etag_of(exchange->body) : NULL;
    return true;
}
