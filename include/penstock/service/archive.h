/* Exported messages: JSON Lines, one message a line, in the shape that ReceiveMessage gives it.
 *
 *     {"version":1,"MessageId":"...","Body":"...","Attributes":{...},"MessageAttributes":{...}}
 */
#pragma once

#include "penstock/aws/sqs.h"

enum {
    ARCHIVE_VERSION = 1
};

Json *archive_record(const SqsMessage *message);

/* The message is borrowed. False stops the reading, with `error` set. */
typedef bool (*ArchiveHandler)(SqsMessage *message, gint64 line, void *data, GError **error);

/* "-" is standard input. A record that SQS would refuse is an error that names its line. */
bool archive_read(const char *path, ArchiveHandler handle, void *data, GCancellable *cancellable,
                  GError **error);
/* Reads a whole file to check it. Returns how many messages it holds, or -1. */
gint64 archive_count(const char *path, GCancellable *cancellable, GError **error);
/* Makes sure that records may be appended to `path`: it is new or empty, or else `append` is on and
 * it is an archive of this version. */
bool archive_check_target(const char *path, bool append, GCancellable *cancellable, GError **error);
/* Creates the file, for the user alone, unless it exists. */
bool archive_create(const char *path, GError **error);
/* Writes a new archive of one message. */
bool archive_save(const char *path, const SqsMessage *message, GError **error);
