/* An object as a message: its content as the body, and what S3 says of it as headers. */
#pragma once

#include "steps.h"

#include "penstock/aws/s3.h"

/* The object's content, read when a step wants it. */
Body *object_body_new(Session *session, const S3Object *object, gint64 size);
/* Sets s3BucketName, s3ObjectKey, s3ObjectSize, s3ObjectETag and s3ObjectVersionId. */
void message_name_object(Message *message, const S3Object *object, gint64 size);
void message_mark_object(Message *message, const S3Object *object, gint64 size);
/* Whether the message was collected from this object, or announces it. */
bool message_is_about(const Message *message, const S3Object *object);

/* Makes the object the message's body, and sets its headers from the same reply. One of more than
 * `limit` bytes (0 for no limit) leaves the body as it is, and sets s3FetchStatus to OVERSIZED. */
bool message_fetch_object(Step *step, Message *message, const S3Object *object, gint64 limit,
                          GCancellable *cancellable, GError **error);
