#include "listing_local.h"

#include "penstock/base/text.h"

#include <sys/stat.h>

#define SCHEME "s3://"

Location *location_copy(const Location *location) {
    Location *copy = g_new(Location, 1);
    *copy = (Location){location->session ? session_ref(location->session) : NULL,
                       g_strdup(location->bucket), g_strdup(location->path),
                       g_strdup(location->version)};
    return copy;
}

void location_free(Location *location) {
    if (location == NULL) {
        return;
    }
    session_unref(location->session);
    g_free((char *)location->bucket);
    g_free((char *)location->path);
    g_free((char *)location->version);
    g_free(location);
}

/* "bucket/key" within a URL or an ARN; NULL for anything else. */
static const char *remote_part(const char *text) {
    bool url = g_str_has_prefix(text, SCHEME);
    text += url ? strlen(SCHEME) : 0;
    const char *resource = g_str_has_prefix(text, "arn:") ? strstr(text, ":s3:::") : NULL;
    if (resource) {
        return resource + strlen(":s3:::");
    }
    return url ? text : NULL;
}

bool location_text_is_remote(const char *text) {
    return remote_part(text) != NULL;
}

Location *location_parse(const char *text, Session *session) {
    const char *remote = remote_part(text);
    if (remote == NULL) {
        return location_copy(&(Location){.path = text});
    }
    size_t length = strcspn(remote, "/");
    g_autofree char *bucket = *remote ? g_strndup(remote, length) : NULL;
    return location_copy(
        &(Location){session, bucket, remote + length + (remote[length] == '/'), NULL});
}

Location *location_parse_remote(const char *text, Session *session) {
    g_autofree char *url =
        g_strconcat(text && location_text_is_remote(text) ? "" : SCHEME, text, NULL);
    return location_parse(url, session);
}

char *location_text(const Location *location) {
    if (location->session == NULL) {
        return g_strdup(location->path);
    }
    return s3_url(location->bucket, location->path);
}

bool location_is_folder(const Location *location) {
    return *location->path == '\0' || g_str_has_suffix(location->path, "/");
}

Location *location_child(const Location *folder, const char *name) {
    if (folder->session && folder->bucket == NULL) {
        g_autofree char *bucket = s3_bucket_name(name);
        return location_copy(&(Location){folder->session, bucket, "", NULL});
    }
    g_autofree char *path = g_strconcat(folder->path, name, NULL);
    return location_copy(&(Location){folder->session, folder->bucket, path, NULL});
}

Location *location_as_folder(const Location *location) {
    return location_is_folder(location) ? location_copy(location) : location_child(location, "/");
}

const char *location_name(const Location *location) {
    size_t length = strlen(location->path);
    const char *slash = length > 1 ? memrchr(location->path, '/', length - 1) : NULL;
    return slash ? slash + 1 : location->path;
}

Location *location_parent(const Location *location) {
    g_autofree char *path = g_strndup(location->path, location_name(location) - location->path);
    if (location->session ? location->bucket == NULL : *path == '\0') {
        return NULL;
    }
    const char *bucket = *location->path ? location->bucket : NULL;
    return location_copy(&(Location){location->session, bucket, path, NULL});
}

S3Object location_object(const Location *location) {
    return (S3Object){location->bucket, location->path, location->version, NULL};
}

typedef struct {
    Listing listing;
    Location *location;
    GCancellable *cancellable;
    S3Page *page;
} BucketList;

static gssize buckets_next(Listing *listing, const S3Entry **entries, GError **error) {
    BucketList *self = (BucketList *)listing;
    if (self->page) {
        return 0;
    }
    g_autoptr(Pairs) buckets =
        s3_list_buckets(session_client(self->location->session), self->cancellable, error);
    if (buckets == NULL) {
        return -1;
    }
    self->page = s3_page_new();
    PAIRS_FOR_EACH (bucket, buckets) {
        g_autofree char *key = g_strconcat(bucket->name, "/", NULL);
        S3Entry entry = {.key = g_string_chunk_insert(self->page->strings, key),
                         .modified = aws_parse_time(bucket->value),
                         .folder = true};
        if (g_str_has_prefix(key, self->location->path)) {
            g_array_append_val(self->page->entries, entry);
        }
    }
    s3_page_sort(self->page);
    *entries = (const S3Entry *)self->page->entries->data;
    return self->page->entries->len;
}

static void buckets_free(Listing *listing) {
    g_autofree BucketList *self = (BucketList *)listing;
    location_free(self->location);
    g_clear_object(&self->cancellable);
    s3_page_free(self->page);
}

Listing *location_list(const Location *location, const ListOptions *options,
                       GCancellable *cancellable) {
    if (location->session == NULL) {
        return listing_new_local(location->path, options, cancellable);
    }
    if (location->bucket) {
        ListingRequest request = {location->bucket, location->path, options->start_after,
                                  !options->recursive, options->page_size};
        return listing_new(location->session, &request, cancellable);
    }
    BucketList *self = g_new(BucketList, 1);
    *self = (BucketList){{buckets_next, buckets_free},
                         location_copy(location),
                         cancellable ? g_object_ref(cancellable) : NULL,
                         NULL};
    return &self->listing;
}

bool location_stat(const Location *location, gint64 *size, gint64 *modified, char **etag,
                   GCancellable *cancellable, GError **error) {
    *etag = NULL;
    if (location->session == NULL) {
        struct stat status;
        if (stat(location->path, &status) != 0) {
            return fail_errno(error, "cannot read %s", location->path);
        }
        *size = status.st_size;
        *modified = status.st_mtime;
        return true;
    }
    S3Object object = location_object(location);
    g_autoptr(Pairs) headers =
        s3_head(session_client(location->session), &object, cancellable, error);
    *size = pairs_get_integer(headers, "content-length", 0);
    *modified = http_parse_date(pairs_get(headers, "last-modified"));
    *etag = s3_plain_etag(pairs_get(headers, "etag"));
    return headers != NULL;
}
