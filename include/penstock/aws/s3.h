/* S3 calls on buckets, listings and whole objects. A key is any UTF-8, and is never tidied. */
#pragma once

#include "penstock/aws/client.h"

/* The name within a bucket's name, ARN or s3:// URL. */
char *s3_bucket_name(const char *bucket);

/* Names, with each bucket's creation time (ISO 8601) as the value. */
Pairs *s3_list_buckets(AwsClient *client, GCancellable *cancellable, GError **error);
bool s3_head_bucket(AwsClient *client, const char *bucket, GCancellable *cancellable,
                    GError **error);
/* In the client's region. One that is there already is ERROR_CONFLICT, and is left as it is. */
bool s3_create_bucket(AwsClient *client, const char *bucket, GCancellable *cancellable,
                      GError **error);

typedef struct {
    const char *key;
    const char *etag;          /* without quotes; NULL for a folder */
    const char *storage_class; /* may be NULL */
    gint64 size;
    gint64 modified; /* Unix seconds */
    bool folder;     /* a common prefix */
} S3Entry;

typedef struct {
    const char *bucket;
    const char *prefix;
    const char *start_after;
    const char *token; /* from the page before */
    bool folders;      /* stop at the next slash */
    int max_keys;      /* 0 for the server's most */
} S3ListRequest;

typedef struct {
    GArray *entries;  /* of S3Entry, objects and folders together in key order */
    char *next_token; /* NULL on the last page */
    GStringChunk *strings;
} S3Page;

S3Page *s3_list_page(AwsClient *client, const S3ListRequest *request, GCancellable *cancellable,
                     GError **error);
void s3_page_free(S3Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(S3Page, s3_page_free)

typedef struct {
    const char *bucket;
    const char *key;
    const char *version; /* NULL for the current one */
    const char *etag;    /* if set, any other content is ERROR_CONFLICT */
} S3Object;

/* An ETag without its quotes; NULL gives NULL. */
char *s3_plain_etag(const char *etag);

/* The object's response headers, with names in lower case. */
Pairs *s3_head(AwsClient *client, const S3Object *object, GCancellable *cancellable,
               GError **error);
/* Starts reading `length` bytes (0 for the rest) from `offset`. Take them from reply->http. */
AwsReply *s3_get(AwsClient *client, const S3Object *object, gint64 offset, gint64 length,
                 GCancellable *cancellable, GError **error);
/* One request, with a CRC32 that the server verifies. `headers` (or NULL) holds content-type,
 * x-amz-meta-*, if-none-match and the like. Returns the ETag. */
char *s3_put(AwsClient *client, const S3Object *object, GBytes *body, const Pairs *headers,
             GCancellable *cancellable, GError **error);
/* One request, for up to 5 GiB. Metadata and tags go along unless `headers` has a directive that
 * says otherwise. Returns the ETag. */
char *s3_copy(AwsClient *client, const S3Object *source, const S3Object *target,
              const Pairs *headers, GCancellable *cancellable, GError **error);
Pairs *s3_get_tags(AwsClient *client, const S3Object *object, GCancellable *cancellable,
                   GError **error);
/* A missing object is no error. */
bool s3_delete(AwsClient *client, const S3Object *object, GCancellable *cancellable,
               GError **error);
