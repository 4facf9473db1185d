#include "penstock/aws/s3_checksum.h"

#include "penstock/aws/s3.h"
#include "penstock/base/digest.h"
#include "penstock/base/text.h"

#include <isa-l/crc.h>
#include <openssl/evp.h>

#define CRC64NVME_POLYNOMIAL G_GUINT64_CONSTANT(0x9A6C9329AC4BC9B5)

typedef struct {
    const char *name;
    const char *header;
    /* A CRC, all of them reflected. Without these, `name` is OpenSSL's for a hash. */
    guint64 (*crc)(guint64 so_far, const guint8 *data, size_t size);
    guint64 polynomial;
    int bits;
} Algorithm;

struct S3Checksum {
    const Algorithm *algorithm; /* NULL for none */
    char *expected;
    guint64 crc;
    guint64 length;
    EVP_MD_CTX *hash;
};

static guint64 add_crc32(guint64 so_far, const guint8 *data, size_t size) {
    return digest_crc32((guint32)so_far, data, size);
}

static guint64 add_crc32c(guint64 so_far, const guint8 *data, size_t size) {
    guint32 crc = ~(guint32)so_far;
    for (size_t step = 0; size > 0; data += step, size -= step) {
        step = MIN(size, G_MAXINT);
        crc = crc32_iscsi((guint8 *)data, (int)step, crc);
    }
    return ~crc;
}

static guint64 shift_one_bit(guint64 value, guint64 polynomial) {
    return (value >> 1) ^ (value & 1 ? polynomial : 0);
}

/* Row n holds the CRC of each byte followed by n zeros. */
static guint64 crc64_rows[8][256];

static void *fill_crc64_rows(G_GNUC_UNUSED void *data) {
    for (int byte = 0; byte < 256; byte++) {
        guint64 value = (guint64)byte;
        for (int bit = 0; bit < 64; bit++) {
            value = shift_one_bit(value, CRC64NVME_POLYNOMIAL);
            crc64_rows[bit / 8][byte] = value;
        }
    }
    return NULL;
}

/* ISA-L has this polynomial only from 2.31 on. */
static guint64 add_crc64nvme(guint64 so_far, const guint8 *data, size_t size) {
    static GOnce filled = G_ONCE_INIT;
    g_once(&filled, fill_crc64_rows, NULL);
    guint64 crc = ~so_far;
    for (; size >= 8; data += 8, size -= 8) {
        guint64 word = 0;
        memcpy(&word, data, sizeof word);
        word = GUINT64_FROM_LE(word) ^ crc;
        crc = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            crc ^= crc64_rows[7 - i][(word >> (8 * i)) & 255];
        }
    }
    for (; size > 0; data++, size--) {
        crc = (crc >> 8) ^ crc64_rows[0][(crc ^ *data) & 255];
    }
    return ~crc;
}

static const Algorithm algorithms[] = {
    {"CRC32", "x-amz-checksum-crc32", add_crc32, 0xEDB88320, 32},
    {"CRC32C", "x-amz-checksum-crc32c", add_crc32c, 0x82F63B78, 32},
    {"CRC64NVME", "x-amz-checksum-crc64nvme", add_crc64nvme, CRC64NVME_POLYNOMIAL, 64},
    {.name = "SHA256", .header = "x-amz-checksum-sha256"},
    {.name = "SHA1", .header = "x-amz-checksum-sha1"},
};
static const Algorithm etag_md5 = {.name = "MD5"};

static bool etag_is_md5(const char *etag, const Pairs *headers) {
    const char *encryption = pairs_get(headers, "x-amz-server-side-encryption");
    return etag && strlen(etag) == 2 * MD5_SIZE &&
           strspn(etag, "0123456789abcdef") == 2 * MD5_SIZE &&
           (encryption == NULL || g_str_equal(encryption, "AES256")) &&
           !pairs_get(headers, "x-amz-server-side-encryption-customer-algorithm");
}

static void choose(S3Checksum *sum, const Pairs *headers) {
    g_autofree char *etag = s3_plain_etag(pairs_get(headers, "etag"));
    const char *type = pairs_get(headers, "x-amz-checksum-type");
    /* Not every server marks a checksum of checksums, so an object in parts must say otherwise. */
    bool whole = type ? g_str_equal(type, "FULL_OBJECT") : !(etag && strchr(etag, '-'));
    for (size_t i = 0; whole && i < G_N_ELEMENTS(algorithms); i++) {
        const char *value = pairs_get(headers, algorithms[i].header);
        if (!text_is_empty(value) && !strchr(value, '-')) {
            *sum = (S3Checksum){.algorithm = &algorithms[i], .expected = g_strdup(value)};
            return;
        }
    }
    if (etag_is_md5(etag, headers)) {
        *sum = (S3Checksum){.algorithm = &etag_md5, .expected = g_steal_pointer(&etag)};
    }
}

S3Checksum *s3_checksum_new(const Pairs *headers) {
    S3Checksum *sum = g_new0(S3Checksum, 1);
    choose(sum, headers);
    if (!s3_checksum_can_join(sum)) {
        sum->hash = EVP_MD_CTX_new();
        if (!EVP_DigestInit_ex(sum->hash, EVP_get_digestbyname(sum->algorithm->name), NULL)) {
            g_error("OpenSSL cannot compute %s", sum->algorithm->name);
        }
    }
    return sum;
}

void s3_checksum_free(S3Checksum *sum) {
    if (sum) {
        EVP_MD_CTX_free(sum->hash);
        g_free(sum->expected);
        g_free(sum);
    }
}

const char *s3_checksum_name(const S3Checksum *sum) {
    return sum->algorithm ? sum->algorithm->name : "size";
}

void s3_checksum_add(S3Checksum *sum, const void *data, size_t size) {
    sum->length += size;
    if (sum->hash) {
        EVP_DigestUpdate(sum->hash, data, size);
    } else if (sum->algorithm) {
        sum->crc = sum->algorithm->crc(sum->crc, data, size);
    }
}

bool s3_checksum_can_join(const S3Checksum *sum) {
    return sum->algorithm == NULL || sum->algorithm->crc != NULL;
}

/* The product of two polynomials modulo the CRC's own. The top bit stands for 1. */
static guint64 multiply(const Algorithm *algorithm, guint64 left, guint64 right) {
    guint64 product = 0;
    for (int bit = algorithm->bits - 1; bit >= 0; bit--) {
        product ^= (left >> bit) & 1 ? right : 0;
        right = shift_one_bit(right, algorithm->polynomial);
    }
    return product;
}

/* crc(A B) = crc(A) * x^(8 * length of B) + crc(B), with the power built by squaring. */
void s3_checksum_join(S3Checksum *sum, const S3Checksum *next) {
    const Algorithm *algorithm = sum->algorithm;
    sum->length += next->length;
    if (algorithm == NULL) {
        return;
    }
    guint64 power = G_GUINT64_CONSTANT(1) << (algorithm->bits - 1 - 8);
    for (guint64 bytes = next->length; bytes > 0; bytes >>= 1) {
        sum->crc = bytes & 1 ? multiply(algorithm, sum->crc, power) : sum->crc;
        power = multiply(algorithm, power, power);
    }
    sum->crc ^= next->crc;
}

char *s3_checksum_finish(S3Checksum *sum) {
    if (sum->algorithm == NULL) {
        return NULL;
    }
    if (sum->hash == NULL) {
        guint64 big_endian = GUINT64_TO_BE(sum->crc << (64 - sum->algorithm->bits));
        return g_base64_encode((const guchar *)&big_endian, (gsize)sum->algorithm->bits / 8);
    }
    guint8 raw[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_DigestFinal_ex(sum->hash, raw, &size);
    return sum->algorithm == &etag_md5 ? g_strdup(digest_hex(raw, size).text)
                                       : g_base64_encode(raw, size);
}

bool s3_checksum_verify(S3Checksum *sum, GError **error) {
    g_autofree char *actual = s3_checksum_finish(sum);
    return text_equal(actual, sum->expected) ||
           fail(error, ERROR_RETRY, "the bytes received have the %s %s, but the object's is %s",
                s3_checksum_name(sum), actual, sum->expected);
}
