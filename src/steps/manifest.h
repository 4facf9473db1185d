/* The CSV files that tell an s3.poll which objects to take. One thread uses a manifest. */
#pragma once

#include "buckets.h"

typedef struct Manifest Manifest;

/* `location` is the key of a file or a folder of files, in the bucket or within `folder`. */
Manifest *manifest_new(Session *session, const char *bucket, const char *folder,
                       const char *location);
void manifest_free(Manifest *manifest);

/* Before each listing. Reads the files again if any has changed. */
bool manifest_refresh(Manifest *manifest, GCancellable *cancellable, GError **error);
/* Whether it names this key of the folder. Also notes that the object exists. */
bool manifest_names(Manifest *manifest, const char *key);

typedef struct {
    const char *file; /* the key of the manifest file */
    gint64 line;
    char *path;      /* without the bucket */
    char *in_folder; /* the path as a key within the folder */
    bool found;
    bool heading; /* counts only if there is such an object, as when a file has no header */
} ManifestEntry;

/* After a listing: the ManifestEntry of each path that it lacked, in the files' order. */
GPtrArray *manifest_absent(const Manifest *manifest);
