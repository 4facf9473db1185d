#include "penstock/base/digest.h"

#include <isa-l/crc.h>
#include <openssl/evp.h>

HexDigest digest_hex(const guint8 *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    HexDigest hex = {{0}};
    for (size_t i = 0; i < size; i++) {
        hex.text[2 * i] = digits[bytes[i] >> 4];
        hex.text[2 * i + 1] = digits[bytes[i] & 15];
    }
    return hex;
}

/* Each algorithm is fetched once: OpenSSL 3 would otherwise look it up, under a lock, per call. */
static void hash(EVP_MD **algorithm, const char *name, const void *data, size_t size, guint8 *out) {
    if (g_once_init_enter(algorithm)) {
        g_once_init_leave(algorithm, EVP_MD_fetch(NULL, name, NULL));
    }
    if (!EVP_Digest(data, size, out, NULL, *algorithm, NULL)) {
        g_error("OpenSSL cannot compute %s", name);
    }
}

static void md5(const void *data, size_t size, guint8 out[MD5_SIZE]) {
    static EVP_MD *algorithm;
    hash(&algorithm, "MD5", data, size, out);
}

HexDigest digest_sha256_hex(const void *data, size_t size) {
    static EVP_MD *algorithm;
    guint8 raw[SHA256_SIZE];
    hash(&algorithm, "SHA256", data, size, raw);
    return digest_hex(raw, sizeof raw);
}

HexDigest digest_md5_hex(const void *data, size_t size) {
    guint8 raw[MD5_SIZE];
    md5(data, size, raw);
    return digest_hex(raw, sizeof raw);
}

char *digest_md5_base64(const void *data, size_t size) {
    guint8 raw[MD5_SIZE];
    md5(data, size, raw);
    return g_base64_encode(raw, sizeof raw);
}

guint32 digest_crc32(guint32 so_far, const void *data, size_t size) {
    return size == 0 ? so_far : crc32_gzip_refl(so_far, data, size);
}

char *digest_crc32_base64(guint32 crc) {
    guint32 big_endian = GUINT32_TO_BE(crc);
    return g_base64_encode((const guchar *)&big_endian, sizeof big_endian);
}
