/* Pages of objects, versions and unfinished uploads. */
#include "s3.h"

#include "penstock/aws/s3_event.h"

enum {
    LONGEST_PAGE = 1000
};

/* UTF-8 never holds this byte, so it sorts a prefix after every key that starts with it. */
#define PAST_THE_PREFIX "\xff"

typedef struct {
    Exchange *exchange;
    const char *prefix;
    const char *delimiter;
    bool encoded;
    gint64 limit;
    gint64 count;
    bool truncated;
    GString *last; /* the last key or folder listed */
} Page;

static void reply_key(const Page *page, const char *name, const char *key) {
    g_autofree char *encoded = key && page->encoded ? s3_event_encode_key(key) : NULL;
    reply_text(page->exchange, name, encoded ? encoded : key);
}

static Page page_begin(Exchange *exchange, const S3Request *request, const char *limit_name) {
    const char *prefix = pairs_get(exchange->query, "prefix");
    const char *delimiter = pairs_get(exchange->query, "delimiter");
    gint64 limit = pairs_get_integer(exchange->query, limit_name, LONGEST_PAGE);
    Page page = {.exchange = exchange,
                 .prefix = prefix ? prefix : "",
                 .delimiter = text_is_empty(delimiter) ? NULL : delimiter,
                 .encoded = text_equal(pairs_get(exchange->query, "encoding-type"), "url"),
                 .limit = CLAMP(limit, 0, LONGEST_PAGE),
                 .last = g_string_new(NULL)};
    reply_text(exchange, "Name", request->bucket_name);
    reply_key(&page, "Prefix", page.prefix);
    reply_key(&page, "Delimiter", page.delimiter);
    reply_text(exchange, "EncodingType", page.encoded ? "url" : NULL);
    return page;
}

static void page_end(Page *page) {
    reply_text(page->exchange, "IsTruncated", page->truncated ? "true" : "false");
    g_string_free(page->last, TRUE);
}

/* Counts one more entry; false when the page is full. */
static bool page_take(Page *page, const char *name) {
    if (page->count == page->limit) {
        page->truncated = page->limit > 0;
        return false;
    }
    page->count++;
    g_string_assign(page->last, name);
    return true;
}

/* The common prefix that a key is rolled up into, or NULL. */
static char *folder_of(const Page *page, const char *key) {
    const char *found = page->delimiter && g_str_has_prefix(key, page->prefix)
                            ? strstr(key + strlen(page->prefix), page->delimiter)
                            : NULL;
    return found ? g_strndup(key, found - key + strlen(page->delimiter)) : NULL;
}

/* The first key past a marker, which may be a folder that the page before ended on. */
static GTreeNode *seek_past(const Page *page, GTree *tree, const char *marker) {
    if (marker == NULL || strcmp(marker, page->prefix) < 0) {
        return g_tree_lower_bound(tree, page->prefix);
    }
    g_autofree char *folder = folder_of(page, marker);
    g_autofree char *bound =
        g_strconcat(marker, text_equal(folder, marker) ? PAST_THE_PREFIX : "", NULL);
    return g_tree_upper_bound(tree, bound);
}

/* Lists folders itself, and hands each other History to `list`, which returns false to stop. */
static void walk(Page *page, GTree *tree, GTreeNode *node,
                 bool (*list)(Page *, const History *, void *), void *data) {
    while (node && g_str_has_prefix(g_tree_node_key(node), page->prefix)) {
        g_autofree char *folder = folder_of(page, g_tree_node_key(node));
        if (folder ? !page_take(page, folder) : !list(page, g_tree_node_value(node), data)) {
            return;
        }
        if (folder) {
            reply_open(page->exchange, "CommonPrefixes");
            reply_key(page, "Prefix", folder);
            reply_close(page->exchange, "CommonPrefixes");
        }
        node = folder ? seek_past(page, tree, folder) : g_tree_node_next(node);
    }
}

static void reply_version(const Page *page, const char *key, const Version *version) {
    reply_key(page, "Key", key);
    reply_time(page->exchange, "LastModified", version->modified);
    if (version->content) {
        reply_text(page->exchange, "ETag", version->etag);
        reply_number(page->exchange, "Size", (gint64)g_bytes_get_size(version->content));
        reply_text(page->exchange, "StorageClass", version_storage_class(version));
    }
}

static bool list_current(Page *page, const History *history, G_GNUC_UNUSED void *data) {
    if (!page_take(page, history->key)) {
        return false;
    }
    reply_open(page->exchange, "Contents");
    reply_version(page, history->key, history->versions.head->data);
    reply_close(page->exchange, "Contents");
    return true;
}

static bool list_objects(Exchange *exchange, S3Request *request) {
    const char *token = pairs_get(exchange->query, "continuation-token");
    const char *start_after = pairs_get(exchange->query, "start-after");
    g_autofree char *marker = token ? wire_decode(token) : NULL;
    GTree *tree = request->bucket->live;
    Page page = page_begin(exchange, request, "max-keys");
    /* Unlike a token, start-after never stands for a whole folder. */
    GTreeNode *first = marker == NULL && g_strcmp0(start_after, page.prefix) >= 0
                           ? g_tree_upper_bound(tree, start_after)
                           : seek_past(&page, tree, marker);
    walk(&page, tree, first, list_current, NULL);
    g_autofree char *next =
        page.truncated ? g_uri_escape_string(page.last->str, NULL, FALSE) : NULL;
    reply_key(&page, "StartAfter", start_after);
    reply_text(exchange, "ContinuationToken", token);
    reply_text(exchange, "NextContinuationToken", next);
    reply_number(exchange, "MaxKeys", page.limit);
    reply_number(exchange, "KeyCount", page.count);
    page_end(&page);
    return true;
}

typedef struct {
    const char *resume_after; /* a version of the first key */
    const char *last_key;
    const char *last_id;
} VersionCursor;

/* Ids grow with time, so the place of one that has been deleted meanwhile can still be told. */
static GList *versions_after(const History *history, const char *id) {
    GList *older = NULL;
    for (GList *link = history->versions.head; link; link = link->next) {
        const char *found = ((Version *)link->data)->id;
        if (text_equal(found, id)) {
            return link->next;
        }
        if (older == NULL && (strcmp(found, id) < 0 || text_equal(found, NULL_VERSION))) {
            older = link;
        }
    }
    return older;
}

static bool list_history(Page *page, const History *history, void *data) {
    VersionCursor *cursor = data;
    const char *after = g_steal_pointer(&cursor->resume_after);
    for (GList *link = after ? versions_after(history, after) : history->versions.head; link;
         link = link->next) {
        const Version *version = link->data;
        if (!page_take(page, history->key)) {
            return false;
        }
        cursor->last_key = history->key;
        cursor->last_id = version->id;
        reply_open(page->exchange, version->content ? "Version" : "DeleteMarker");
        reply_version(page, history->key, version);
        reply_text(page->exchange, "VersionId", version->id);
        reply_text(page->exchange, "IsLatest", link->prev ? "false" : "true");
        reply_close(page->exchange, version->content ? "Version" : "DeleteMarker");
    }
    return true;
}

static bool list_versions(Exchange *exchange, S3Request *request) {
    const char *key = pairs_get(exchange->query, "key-marker");
    const char *id = pairs_get(exchange->query, "version-id-marker");
    GTree *tree = request->bucket->histories;
    GTreeNode *resumed = key && !text_is_empty(id) ? g_tree_lookup_node(tree, key) : NULL;
    VersionCursor cursor = {.resume_after = resumed ? id : NULL};
    Page page = page_begin(exchange, request, "max-keys");
    walk(&page, tree, resumed ? resumed : seek_past(&page, tree, key), list_history, &cursor);
    if (page.truncated) {
        reply_key(&page, "NextKeyMarker", page.last->str);
        reply_text(exchange, "NextVersionIdMarker",
                   text_equal(cursor.last_key, page.last->str) ? cursor.last_id : NULL);
    }
    page_end(&page);
    return true;
}

static bool list_uploads(Exchange *exchange, S3Request *request) {
    const char *key = pairs_get(exchange->query, "key-marker");
    const char *id = pairs_get(exchange->query, "upload-id-marker");
    Page page = page_begin(exchange, request, "max-uploads");
    Upload marker = {.key = (char *)page.prefix, .id = ""};
    if (g_strcmp0(key, page.prefix) >= 0) {
        marker = (Upload){.key = (char *)key, .id = (char *)(id ? id : PAST_THE_PREFIX)};
    }
    TREE_FOR_EACH (node, g_tree_upper_bound(request->bucket->uploads, &marker)) {
        const Upload *upload = g_tree_node_value(node);
        if (!g_str_has_prefix(upload->key, page.prefix) || !page_take(&page, upload->key)) {
            break;
        }
        marker.id = upload->id;
        reply_open(exchange, "Upload");
        reply_key(&page, "Key", upload->key);
        reply_text(exchange, "UploadId", upload->id);
        reply_time(exchange, "Initiated", upload->object->modified);
        reply_close(exchange, "Upload");
    }
    if (page.truncated) {
        reply_key(&page, "NextKeyMarker", page.last->str);
        reply_text(exchange, "NextUploadIdMarker", marker.id);
    }
    page_end(&page);
    return true;
}

const S3Operation s3_listing_operations[] = {
    {"ListObjectsV2", list_objects, "ListBucketResult"},
    {"ListObjectVersions", list_versions, "ListVersionsResult"},
    {"ListMultipartUploads", list_uploads, "ListMultipartUploadsResult"},
    {0},
};
