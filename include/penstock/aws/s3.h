/* S3 calls on buckets, listings and whole objects. A key is any UTF-8, and is never tidied. */
#pragma once

#include "penstock/aws/client.h"
#include "penstock/aws/s3_names.h"

/* Names, with each bucket's creation time (ISO 8601) as the value. */
Pairs *s3_list_buckets(AwsClient *client, GCancellable *cancellable, GError **error);
bool s3_head_bucket(AwsClient *client, const char *bucket, GCancellable *cancellable,
                    GError **error);
/* In the client's region. One that is there already is ERROR_CONFLICT, and is left as it is. */
bool s3_create_bucket(AwsClient *client, const char *bucket, GCancellable *cancellable,
                      GError **error);

/* It must be empty. */
bool s3_delete_bucket(AwsClient *client, const char *bucket, GCancellable *cancellable,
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
S3Page *s3_page_new(void);
void s3_page_sort(S3Page *page);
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
char *s3_put_metered(AwsClient *client, const S3Object *object, GBytes *body, const Pairs *headers,
                     ByteMeter meter, GCancellable *cancellable, GError **error);
/* One request, for up to 5 GiB. Metadata and tags go along unless `headers` has a directive that
 * says otherwise. Returns the ETag. */
char *s3_copy(AwsClient *client, const S3Object *source, const S3Object *target,
              const Pairs *headers, GCancellable *cancellable, GError **error);
Pairs *s3_get_tags(AwsClient *client, const S3Object *object, GCancellable *cancellable,
                   GError **error);
/* A missing object is no error. */
bool s3_delete(AwsClient *client, const S3Object *object, GCancellable *cancellable,
               GError **error);

enum {
    S3_MOST_DELETES = 1000
};

/* Deletes up to S3_MOST_DELETES objects of one bucket, whatever their ETags. Sets `failures[i]`,
 * which starts as NULL, for each that is left. */
void s3_delete_many(AwsClient *client, const S3Object *objects, size_t count, GError **failures,
                    GCancellable *cancellable);

typedef struct {
    S3Entry entry; /* first, so that a version can stand wherever an entry can */
    const char *id;
    bool latest;
    bool delete_marker;
} S3Version;

/* Calls `visit` for each version and delete marker of the keys with this prefix, in key order and
 * newest first, until it returns false, which with no error set is a good end. */
typedef bool (*VisitVersion)(const S3Version *version, void *data, GError **error);
bool s3_for_each_version(AwsClient *client, const char *bucket, const char *prefix,
                         VisitVersion visit, void *data, GCancellable *cancellable, GError **error);

/* Asks for a readable copy of an archived object, for that many days; 0 for Intelligent-Tiering,
 * where the object itself comes back. */
bool s3_restore_archived(AwsClient *client, const S3Object *object, int days,
                         GCancellable *cancellable, GError **error);
