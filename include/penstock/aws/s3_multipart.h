/* The calls of a multipart upload. One that is started must be completed or aborted: S3 bills for
 * its parts until then. */
#pragma once

#include "penstock/aws/s3.h"

enum {
    S3_MOST_PARTS = 10000
};

typedef struct S3Multipart S3Multipart;

/* `headers` are those of s3_put(); the conditions among them are kept for the completion. With
 * `checksummed`, the parts are sent as bytes; without, they are copied. Not cancellable, since an
 * upload whose id never arrived could not be aborted. */
S3Multipart *s3_multipart_start(AwsClient *client, const S3Object *object, const Pairs *headers,
                                bool checksummed, GError **error);
/* Aborts an upload that was not completed. */
void s3_multipart_free(S3Multipart *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(S3Multipart, s3_multipart_free)

/* Parts are numbered from 1, and may be sent from several threads at once. */
bool s3_multipart_put(S3Multipart *upload, int number, GBytes *body, ByteMeter meter,
                      GCancellable *cancellable, GError **error);
bool s3_multipart_copy(S3Multipart *upload, int number, const S3Object *source, gint64 offset,
                       gint64 length, GCancellable *cancellable, GError **error);

/* `crc32` is that of the whole object, when checksummed. Returns the ETag. */
char *s3_multipart_complete(S3Multipart *upload, guint32 crc32, GCancellable *cancellable,
                            GError **error);
