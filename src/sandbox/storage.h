/* Buckets, the versions of their objects, and unfinished uploads. All of it needs the storage
 * lock. */
#pragma once

#include "exchange.h"

#include "penstock/aws/s3_notification.h"

#define NULL_VERSION "null"

/* One version of an object, a delete marker, or a part of an upload. */
typedef struct {
    char *id;
    GBytes *content; /* NULL for a delete marker */
    char *etag;      /* with its quotes */
    gint64 modified;
    Pairs *headers;   /* sent with it: its type, metadata, storage class and the like */
    Pairs *checksums; /* sent on request */
    Pairs *tags;
} Version;

typedef struct {
    char *key;
    GQueue versions; /* newest first */
} History;

typedef struct {
    char *id;
    char *key;
    char *algorithm;
    char *checksum_type;
    Version *object;   /* as yet without content */
    GHashTable *parts; /* of Version, by number */
} Upload;

typedef struct {
    char *name;
    gint64 created;
    char *versioning; /* NULL, "Enabled" or "Suspended" */
    GTree *histories;
    GTree *live; /* the histories that do not end in a delete marker */
    GTree *uploads;
    S3Notifications *notifications; /* may be NULL */
} Bucket;

struct Storage {
    GTree *buckets;
    guint64 changes;
};

Storage *storage_new(void);
void storage_free(Storage *storage);
Bucket *local_bucket_create(Sandbox *sandbox, const char *name);

Version *version_new(Sandbox *sandbox, GBytes *content, const char *etag);
void version_free(Version *version);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Version, version_free)
const char *version_storage_class(const Version *version);
/* An id that sorts after all earlier ones. */
char *storage_next_id(Sandbox *sandbox);

/* A NULL id finds the newest, which may be a delete marker. */
Version *local_bucket_find(const Bucket *bucket, const char *key, const char *id);
/* The newest, unless that is a delete marker. */
Version *local_bucket_current(const Bucket *bucket, const char *key);
/* Takes the version, and gives it its id. */
void local_bucket_put(Sandbox *sandbox, Bucket *bucket, const char *key, Version *version);
void local_bucket_remove(Bucket *bucket, const char *key, Version *version);
