#include "storage.h"

Version *version_new(Sandbox *sandbox, GBytes *content, const char *etag) {
    Version *version = g_new0(Version, 1);
    version->content = content ? g_bytes_ref(content) : NULL;
    version->etag = g_strdup(etag);
    /* S3's times are whole seconds. */
    version->modified = sandbox_now(sandbox) / 1000 * 1000;
    return version;
}

void version_free(Version *version) {
    g_free(version->id);
    g_bytes_unref(version->content);
    g_free(version->etag);
    pairs_free(version->headers);
    pairs_free(version->checksums);
    pairs_free(version->tags);
    g_free(version);
}

const char *version_storage_class(const Version *version) {
    const char *name = pairs_get(version->headers, "x-amz-storage-class");
    return name ? name : "STANDARD";
}

static void history_free(void *data) {
    History *history = data;
    g_queue_clear_full(&history->versions, (GDestroyNotify)version_free);
    g_free(history->key);
    g_free(history);
}

static void upload_free(void *data) {
    Upload *upload = data;
    g_free(upload->id);
    g_free(upload->key);
    g_free(upload->algorithm);
    g_free(upload->checksum_type);
    g_clear_pointer(&upload->object, version_free);
    g_hash_table_unref(upload->parts);
    g_free(upload);
}

static int compare_uploads(const void *left, const void *right, G_GNUC_UNUSED void *data) {
    const Upload *first = left;
    const Upload *second = right;
    int order = strcmp(first->key, second->key);
    return order ? order : strcmp(first->id, second->id);
}

static void bucket_free(void *data) {
    Bucket *bucket = data;
    g_free(bucket->name);
    g_free(bucket->versioning);
    g_tree_unref(bucket->live);
    g_tree_unref(bucket->histories);
    g_tree_unref(bucket->uploads);
    s3_notifications_free(bucket->notifications);
    g_free(bucket);
}

Bucket *local_bucket_create(Sandbox *sandbox, const char *name) {
    Bucket *bucket = g_new(Bucket, 1);
    *bucket = (Bucket){.name = g_strdup(name),
                       .created = sandbox_now(sandbox),
                       .histories = name_tree_new(history_free),
                       .live = name_tree_new(NULL),
                       .uploads = g_tree_new_full(compare_uploads, NULL, NULL, upload_free)};
    g_tree_insert(sandbox->storage->buckets, bucket->name, bucket);
    return bucket;
}

Storage *storage_new(void) {
    Storage *storage = g_new0(Storage, 1);
    storage->buckets = name_tree_new(bucket_free);
    return storage;
}

void storage_free(Storage *storage) {
    g_tree_unref(storage->buckets);
    g_free(storage);
}

char *storage_next_id(Sandbox *sandbox) {
    return g_strdup_printf("%018" G_GINT64_MODIFIER "X", ++sandbox->storage->changes);
}

Version *local_bucket_find(const Bucket *bucket, const char *key, const char *id) {
    const History *history = g_tree_lookup(bucket->histories, key);
    for (GList *link = history ? history->versions.head : NULL; link; link = link->next) {
        if (id == NULL || text_equal(((Version *)link->data)->id, id)) {
            return link->data;
        }
    }
    return NULL;
}

Version *local_bucket_current(const Bucket *bucket, const char *key) {
    Version *newest = local_bucket_find(bucket, key, NULL);
    return newest && newest->content ? newest : NULL;
}

static void reindex(Bucket *bucket, History *history) {
    const Version *newest = g_queue_peek_head(&history->versions);
    if (newest && newest->content) {
        g_tree_insert(bucket->live, history->key, history);
    } else {
        g_tree_remove(bucket->live, history->key);
    }
    if (newest == NULL) {
        g_tree_remove(bucket->histories, history->key);
    }
}

void local_bucket_remove(Bucket *bucket, const char *key, Version *version) {
    History *history = g_tree_lookup(bucket->histories, key);
    g_queue_remove(&history->versions, version);
    version_free(version);
    reindex(bucket, history);
}

void local_bucket_put(Sandbox *sandbox, Bucket *bucket, const char *key, Version *version) {
    bool keeps_versions = text_equal(bucket->versioning, "Enabled");
    Version *replaced = keeps_versions ? NULL : local_bucket_find(bucket, key, NULL_VERSION);
    if (replaced) {
        local_bucket_remove(bucket, key, replaced);
    }
    History *history = g_tree_lookup(bucket->histories, key);
    if (history == NULL) {
        history = g_new0(History, 1);
        history->key = g_strdup(key);
        g_tree_insert(bucket->histories, history->key, history);
    }
    version->id = keeps_versions ? storage_next_id(sandbox) : g_strdup(NULL_VERSION);
    g_queue_push_head(&history->versions, version);
    reindex(bucket, history);
}
