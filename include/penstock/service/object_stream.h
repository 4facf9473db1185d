/* One object's bytes, down and up, in bounded memory. Neither direction writes to the audit log:
 * that is for the action that uses it. */
#pragma once

#include "penstock/aws/s3.h"
#include "penstock/service/session.h"

/* Starts reading `length` bytes (0 for the rest) from `offset`. A connection that breaks is taken
 * up where it stopped, on the same content: an object replaced meanwhile is ERROR_CONFLICT. A whole
 * object is checked against its checksum, so the read that would return 0 can still fail. */
Reader *object_reader_new(Session *session, const S3Object *object, gint64 offset, gint64 length,
                          GCancellable *cancellable, GError **error);

/* These take only what object_reader_new() returned, and their results are borrowed. */
const Pairs *object_reader_headers(const Reader *reader); /* names in lower case */
const char *object_reader_etag(const Reader *reader);     /* without quotes */
gint64 object_reader_size(const Reader *reader);          /* of the whole object */
const char *object_reader_check(const Reader *reader);    /* see s3_checksum_name() */
/* For one who will read to the end, as fast as it comes: past its first few megabytes, a large
 * object is fetched over this many connections, each with a buffer of 4 MiB. */
void object_reader_hurry(Reader *reader, int connections);
/* As stream_copy(), without a buffer in between. */
bool object_reader_drain(Reader *reader, Writer *writer, GCancellable *cancellable, GError **error);

typedef struct {
    S3Object object;
    const Pairs *headers; /* content-type, x-amz-meta-*, if-none-match and the like; or NULL */
    gint64 expected_size; /* a hint that sizes the buffers; 0 when unknown */
    ByteMeter meter;      /* optional */

    /* Results. They also stand when the server refuses a condition, so that the caller can compare
     * what it sent with what is there. */
    gint64 size;
    guint32 crc32;
} Upload;

/* Stores all that `reader` gives: in one request, or in parallel parts, each with a CRC32 that the
 * server verifies. A failure leaves neither an object nor parts. Returns the ETag. */
char *object_upload(Session *session, Upload *upload, Reader *reader, GCancellable *cancellable,
                    GError **error);
