/* Hashes of whole buffers, in the spellings that AWS uses. */
#pragma once

#include <glib.h>

enum {
    SHA256_SIZE = 32,
    MD5_SIZE = 16
};

typedef struct {
    char text[2 * SHA256_SIZE + 1];
} HexDigest;

/* Lower-case hex of at most SHA256_SIZE bytes. */
HexDigest digest_hex(const guint8 *bytes, size_t size);
HexDigest digest_sha256_hex(const void *data, size_t size);
HexDigest digest_md5_hex(const void *data, size_t size);
char *digest_md5_base64(const void *data, size_t size);

/* Start with 0, and pass each result on to the next piece. */
guint32 digest_crc32(guint32 so_far, const void *data, size_t size);
/* As in x-amz-checksum-crc32. */
char *digest_crc32_base64(guint32 crc);
