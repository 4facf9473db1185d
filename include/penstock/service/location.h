/* A file or folder, on this machine or in a bucket, so that both can be listed and copied alike. */
#pragma once

#include "penstock/service/listing.h"

/* A plain value whose members are borrowed, unless it came from a function that returns a pointer.
 * A folder's path ends with a slash, or is "" at the top of a bucket. */
typedef struct {
    Session *session;    /* NULL on this machine */
    const char *bucket;  /* NULL, with a session, for its list of buckets */
    const char *path;    /* a key, a prefix or a local path; never NULL */
    const char *version; /* of an object; NULL for the current one */
} Location;

Location *location_copy(const Location *location);
void location_free(Location *location);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Location, location_free)

/* Whether the text is an s3:// URL or the ARN of a bucket or object. */
bool location_text_is_remote(const char *text);
/* Such text is in `session`, and anything else is a local path. "s3://" is the list of buckets. */
Location *location_parse(const char *text, Session *session);
/* For text that can only be in a bucket, whose s3:// may be left out. NULL is "s3://". */
Location *location_parse_remote(const char *text, Session *session);
/* "s3://bucket/key", or the local path. */
char *location_text(const Location *location);

bool location_is_folder(const Location *location);
/* The same place, with the slash that makes it a folder. */
Location *location_as_folder(const Location *location);
/* The last part of its path, with a folder's slash; "" at the top of a bucket. Borrowed. */
const char *location_name(const Location *location);
/* What `name` (an entry's key, less the folder's path) leads to. In the list of buckets, a bucket.
 */
Location *location_child(const Location *folder, const char *name);
/* NULL at the list of buckets and at the top of a local path. */
Location *location_parent(const Location *location);
S3Object location_object(const Location *location);

typedef enum {
    LINKS_FOLLOW,
    LINKS_SKIP,
    LINKS_AS_FILES,
} LinkPolicy;

typedef struct {
    bool recursive;          /* every file below, instead of this folder's files and folders */
    const char *start_after; /* a key; may be NULL */
    int page_size;
    LinkPolicy links;
    /* Told, inside listing_next() and ahead of its neighbours, of each local entry that is left out
     * as unreadable or as no plain file. Takes `cause`. Optional. */
    void (*left_out)(const char *path, GError *cause, void *data);
    void *data;
    /* Local and recursive only: an empty folder is an entry, like the object that stands for one.
     */
    bool empty_folders;
} ListOptions;

/* Each entry's key is whole, and so starts with the location's path, which need not end with a
 * slash: that is a search by prefix. Local entries have no ETag. Buckets are folders, "name/". */
Listing *location_list(const Location *location, const ListOptions *options,
                       GCancellable *cancellable);

/* The size, time and ETag of one file or object. The caller frees `*etag`, which is NULL locally.
 */
bool location_stat(const Location *location, gint64 *size, gint64 *modified, char **etag,
                   GCancellable *cancellable, GError **error);

typedef struct {
    const char *pattern; /* a glob, on the name or, if it has a slash, on the path below; or NULL */
    gint64 min_size;     /* 0 leaves each of these open */
    gint64 max_size;
    gint64 newer_than; /* Unix seconds */
    gint64 older_than;
    bool only_empty;
} FindQuery;

/* Everything below `folder` that matches. A pattern without wildcards matches any part of a name,
 * in either letter case. Borrows `query`. */
Listing *location_find(const Location *folder, const FindQuery *query, GCancellable *cancellable);

typedef struct {
    gint64 files;
    gint64 bytes;
} FolderSize;

/* Adds what the listing gives to `size`, calling `so_far` (or NULL) after each run. */
bool listing_measure(Listing *listing, FolderSize *size,
                     void (*so_far)(const FolderSize *size, void *data), void *data,
                     GError **error);
