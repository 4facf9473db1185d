/* Looking at one object, its versions, and the buckets themselves. */
#pragma once

#include "penstock/data/json.h"
#include "penstock/service/location.h"

/* The content type that a name's extension suggests; NULL when there is none. Static. */
const char *object_type_for_name(const char *name);

/* Whether objects of this storage class must be restored before they can be read. */
bool storage_class_is_archive(const char *storage_class);

typedef enum {
    ARCHIVE_NONE,
    ARCHIVE_FROZEN,
    ARCHIVE_RESTORING,
    ARCHIVE_RESTORED,
} ArchiveState;

typedef struct {
    Pairs *headers;  /* all that S3 sent */
    Pairs *metadata; /* the user's, without x-amz-meta- */
    Pairs *tags;     /* NULL when they may not be read */
    gint64 size;
    gint64 modified;
    char *etag;
    /* These are borrowed from the headers, or static. */
    const char *storage_class;
    const char *check; /* how a download is verified: see s3_checksum_name() */
    ArchiveState archive;
} ObjectDetails;

ObjectDetails *object_details(const Location *object, GCancellable *cancellable, GError **error);
void object_details_free(ObjectDetails *details);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ObjectDetails, object_details_free)
/* Labels and values for people, in the order to show them. */
Pairs *object_details_describe(const ObjectDetails *details);
Json *object_details_to_json(const Location *object, const ObjectDetails *details);

/* A link that lets its holder download the object, for 1 second to 7 days. */
char *object_presign(const Location *object, gint64 lifetime_seconds, GCancellable *cancellable,
                     GError **error);

/* Deletes an object only while it has `object->etag`, also on servers that ignore conditions. One
 * replaced meanwhile is ERROR_CONFLICT, and one that is gone is no error. Not audited. */
bool object_delete_unchanged(Session *session, const S3Object *object, GCancellable *cancellable,
                             GError **error);

/* Asks for a readable copy of an archived object, which takes S3 hours to make. */
bool object_unarchive(const Location *object, int days, GCancellable *cancellable, GError **error);

/* Each version and delete marker, newest first: of one key, or with `by_prefix` of every key that
 * starts with the path. To download one, put its id in a Location. */
bool object_versions(const Location *object, bool by_prefix, VisitVersion visit, void *data,
                     GCancellable *cancellable, GError **error);
/* Makes a copy of `object->version` the current version. No version is removed. */
bool object_restore_version(const Location *object, GCancellable *cancellable, GError **error);
/* Removes the delete markers that hide the newest version. */
bool object_undelete(const Location *object, GCancellable *cancellable, GError **error);

/* A local folder, or the empty object that stands for one in a bucket. */
bool folder_create(const Location *folder, GCancellable *cancellable, GError **error);

/* In the connection's region. One that is there already is ERROR_CONFLICT. */
bool bucket_create(Session *session, const char *bucket, GCancellable *cancellable, GError **error);
/* Its objects must be gone: a transfer deletes them. With `old_versions`, the versions and delete
 * markers that are left go first, for good. */
bool bucket_delete(Session *session, const char *bucket, bool old_versions,
                   GCancellable *cancellable, GError **error);
