#include "penstock/service/object_stream.h"

#include "object_parts.h"

#include "penstock/aws/s3_multipart.h"
#include "penstock/base/digest.h"

enum {
    /* A body of unknown size is usually small, and should not wait for a whole part's memory. */
    FIRST_GUESS = 128 * 1024,
    /* Parts double in size this often, so that a long stream fits in those that S3 allows. */
    PARTS_OF_ONE_SIZE = 2000,
};

typedef struct {
    S3Multipart *multipart;
    const ByteMeter *meter;
    int number;
    GBytes *body;
} Part;

static bool send_part(void *data, GCancellable *cancellable, GError **error) {
    Part *part = data;
    return s3_multipart_put(part->multipart, part->number, part->body, *part->meter, cancellable,
                            error);
}

static void part_free(void *data) {
    g_autofree Part *part = data;
    g_bytes_unref(part->body);
}

/* A buffer that starts with `head` (or NULL) and goes on with what the reader gives. */
static Buffer *fill(Upload *upload, size_t capacity, GBytes *head, Reader *reader,
                    GCancellable *cancellable, GError **error) {
    g_autoptr(Buffer) buffer = buffer_take(capacity, cancellable, error);
    if (buffer == NULL) {
        return NULL;
    }
    if (head) {
        buffer->length = g_bytes_get_size(head);
        memcpy(buffer->data, g_bytes_get_data(head, NULL), buffer->length);
    }
    char *rest = buffer->data + buffer->length;
    gssize count = reader_fill(reader, rest, capacity - buffer->length, cancellable, error);
    if (count < 0) {
        return NULL;
    }
    buffer->length += (size_t)count;
    upload->size += count;
    upload->crc32 = digest_crc32(upload->crc32, rest, (size_t)count);
    return g_steal_pointer(&buffer);
}

static size_t size_of_part(const Upload *upload, int number) {
    gint64 planned = part_size_for(upload->expected_size, PART_SIZE);
    bool as_expected = upload->size <= upload->expected_size;
    return (size_t)MAX(planned, as_expected ? 0 : (gint64)PART_SIZE << number / PARTS_OF_ONE_SIZE);
}

/* The whole body, or else a full first part. */
static Buffer *fill_first(Upload *upload, Reader *reader, GCancellable *cancellable,
                          GError **error) {
    size_t part_size = size_of_part(upload, 1);
    size_t guess = upload->expected_size > 0 ? (size_t)upload->expected_size + 1 : FIRST_GUESS;
    Buffer *first = fill(upload, MIN(guess, part_size), NULL, reader, cancellable, error);
    if (first == NULL || first->length < first->capacity || first->length == part_size) {
        return first;
    }
    g_autoptr(GBytes) head = g_bytes_new(first->data, first->length);
    buffer_give_back(first);
    return fill(upload, part_size, head, reader, cancellable, error);
}

/* Takes `buffer`, the first part. */
static bool send_parts(S3Multipart *multipart, Upload *upload, Buffer *buffer, Reader *reader,
                       GCancellable *cancellable, GError **error) {
    PartTeam *team = part_team_new(cancellable);
    GError *cause = NULL;
    for (int number = 1; buffer && buffer->length > 0; number++) {
        if (number > S3_MOST_PARTS) {
            fail(&cause, ERROR_INVALID,
                 "s3://%s/%s needs more than 10,000 parts; give its size with --expected-size",
                 upload->object.bucket, upload->object.key);
            break;
        }
        bool last = buffer->length < buffer->capacity;
        Part *part = g_new(Part, 1);
        *part =
            (Part){multipart, &upload->meter, number, buffer_to_bytes(g_steal_pointer(&buffer))};
        if (part_team_run(team, send_part, part, part_free) && !last) {
            buffer = fill(upload, size_of_part(upload, number + 1), NULL, reader,
                          part_team_cancellable(team), &cause);
        }
    }
    buffer_give_back(buffer);
    if (cause) {
        part_team_fail(team, cause);
    }
    return part_team_finish(team, error);
}

char *object_upload(Session *session, Upload *upload, Reader *reader, GCancellable *cancellable,
                    GError **error) {
    AwsClient *client = session_client(session);
    upload->size = 0;
    upload->crc32 = 0;
    g_autoptr(Buffer) first = fill_first(upload, reader, cancellable, error);
    if (first == NULL) {
        return NULL;
    }
    if (first->length < first->capacity) {
        g_autoptr(GBytes) body = buffer_to_bytes(g_steal_pointer(&first));
        return s3_put_metered(client, &upload->object, body, upload->headers, upload->meter,
                              cancellable, error);
    }
    g_autoptr(S3Multipart) multipart =
        s3_multipart_start(client, &upload->object, upload->headers, true, error);
    if (multipart == NULL ||
        !send_parts(multipart, upload, g_steal_pointer(&first), reader, cancellable, error)) {
        return NULL;
    }
    return s3_multipart_complete(multipart, upload->crc32, cancellable, error);
}
