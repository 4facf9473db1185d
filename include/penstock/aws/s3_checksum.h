/* Which of an object's headers can prove its bytes, and the sums that do it. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/pairs.h"

typedef struct S3Checksum S3Checksum;

/* The cheapest sum that these response headers offer for the whole object. A checksum of part
 * checksums, a multipart ETag and the ETag of an object under a KMS or customer key are none, and
 * give a sum that accepts anything. */
S3Checksum *s3_checksum_new(const Pairs *headers);
void s3_checksum_free(S3Checksum *sum);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(S3Checksum, s3_checksum_free)

/* "CRC32", "CRC32C", "CRC64NVME", "SHA256", "SHA1", "MD5", or "size" for none. Static. */
const char *s3_checksum_name(const S3Checksum *sum);
void s3_checksum_add(S3Checksum *sum, const void *data, size_t size);

/* A CRC can be summed in pieces, each in a sum of its own, which are then joined in order. */
bool s3_checksum_can_join(const S3Checksum *sum);
void s3_checksum_join(S3Checksum *sum, const S3Checksum *next);

/* Call one of these, once, after the last byte. The value is spelled as in its header, and the sum
 * that accepts anything has none. */
char *s3_checksum_finish(S3Checksum *sum);
bool s3_checksum_verify(S3Checksum *sum, GError **error);
