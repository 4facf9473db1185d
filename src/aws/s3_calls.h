/* What the files of S3 calls share. */
#pragma once

#include "penstock/aws/s3.h"

/* Addresses `call` to the object, pinned to its version and ETag. */
AwsReply *s3_call_on_object(AwsClient *client, AwsCall call, const S3Object *object,
                            GCancellable *cancellable, GError **error);
/* The ETag by which a reply, in its XML or else its headers, confirms a write. NULL gives NULL. */
char *s3_confirmed_etag(const AwsReply *reply, const char *operation, const S3Object *object,
                        GError **error);
void s3_add_copy_source(Pairs *headers, const S3Object *source);
/* Sets x-amz-checksum-crc32. */
void s3_add_crc32(Pairs *headers, guint32 crc);
/* Gives a call's body the Content-MD5 that S3 requires of it. */
Pairs *s3_md5_headers(GBytes *body);
