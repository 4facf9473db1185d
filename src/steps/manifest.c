#include "manifest.h"

#include "penstock/base/text.h"
#include "penstock/codec/records.h"
#include "penstock/service/listing.h"
#include "penstock/service/object_stream.h"

enum {
    MOST_TITLE_ROWS = 10
};

struct Manifest {
    Session *session;
    char *bucket;
    char *folder;
    char *location;
    bool from_top;      /* the location was a URL */
    Pairs *files;       /* keys and ETags, as last read */
    GPtrArray *entries; /* of ManifestEntry */
    GHashTable *by_path;
};

static void free_entry(void *data) {
    ManifestEntry *entry = data;
    g_free(entry->path);
    g_free(entry->in_folder);
    g_free(entry);
}

Manifest *manifest_new(Session *session, const char *bucket, const char *folder,
                       const char *location) {
    const char *path = path_within(location);
    Manifest *manifest = g_new(Manifest, 1);
    *manifest = (Manifest){.session = session,
                           .bucket = g_strdup(bucket),
                           .folder = g_strdup(folder),
                           .location = g_strdup(path + strspn(path, "/")),
                           .from_top = path != location,
                           .entries = g_ptr_array_new_with_free_func(free_entry),
                           .by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return manifest;
}

void manifest_free(Manifest *manifest) {
    g_free(manifest->bucket);
    g_free(manifest->folder);
    g_free(manifest->location);
    pairs_free(manifest->files);
    g_hash_table_unref(manifest->by_path);
    g_ptr_array_unref(manifest->entries);
    g_free(manifest);
}

typedef struct {
    const char *key;
    const char *folder;
    Pairs *files;
} Search;

static bool collect_file(const S3Entry *entry, void *data, G_GNUC_UNUSED GError **error) {
    const Search *search = data;
    if (!g_str_has_suffix(entry->key, "/") &&
        (text_equal(entry->key, search->key) || g_str_has_prefix(entry->key, search->folder))) {
        pairs_add(search->files, entry->key, entry->etag);
    }
    return true;
}

static bool list_files(const Manifest *manifest, const char *base, Pairs *files,
                       GCancellable *cancellable, GError **error) {
    g_autofree char *key = g_strconcat(base, manifest->location, NULL);
    g_autofree char *folder = folder_as_prefix(key);
    ListingRequest request = {.bucket = manifest->bucket, .prefix = key};
    g_autoptr(Listing) listing = listing_new(manifest->session, &request, cancellable);
    return listing_for_each(listing, collect_file, &(Search){key, folder, files}, error);
}

/* Within the folder first, since a partner's key may reach nothing else. */
static Pairs *find_files(const Manifest *manifest, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) files = pairs_new();
    const char *base = manifest->from_top ? "" : manifest->folder;
    if (!list_files(manifest, base, files, cancellable, error) ||
        (files->count == 0 && *base && !list_files(manifest, "", files, cancellable, error))) {
        return NULL;
    }
    /* An empty folder is waiting for its first manifest; anything else is likely a slip. */
    if (files->count == 0 && manifest->files == NULL &&
        !g_str_has_suffix(manifest->location, "/")) {
        fail(error, ERROR_MISSING, "manifest: there is no file or folder s3://%s/%s",
             manifest->bucket, manifest->location);
        return NULL;
    }
    return g_steal_pointer(&files);
}

typedef struct {
    Manifest *manifest;
    const char *file;
    bool begun;
    size_t column;
    guint first_entry;
} Reading;

/* macOS spells an accent in a file's name as two characters, and an editor as one. */
static char *composed(const char *path) {
    char *normal = g_str_is_ascii(path) ? NULL : g_utf8_normalize(path, -1, G_NORMALIZE_NFC);
    return normal ? normal : g_strdup(path);
}

static ManifestEntry *find_entry(const Manifest *manifest, const char *path) {
    g_autofree char *name = composed(path);
    return g_hash_table_lookup(manifest->by_path, name);
}

static void add_entry(const Reading *reading, const char *cell, gint64 line, bool heading) {
    Manifest *manifest = reading->manifest;
    g_autofree char *url = s3_url(manifest->bucket, "");
    g_autofree char *text = g_strstrip(g_strdup(cell ? cell : ""));
    const char *path = text + (g_str_has_prefix(text, url) ? strlen(url) : strspn(text, "/"));
    if (*path == '\0' || find_entry(manifest, path)) {
        return;
    }
    ManifestEntry *entry = g_new(ManifestEntry, 1);
    *entry = (ManifestEntry){.file = reading->file,
                             .line = line,
                             .path = g_strdup(path),
                             .in_folder = g_strconcat(manifest->folder, path, NULL),
                             .heading = heading};
    g_ptr_array_add(manifest->entries, entry);
    g_hash_table_insert(manifest->by_path, composed(path), entry);
}

static bool choose_column(Reading *reading, const GPtrArray *columns, GError **error) {
    for (const char *const *word = CHOICES("path", "key", "file", "name"); *word; word++) {
        for (reading->column = 0; reading->column < columns->len; reading->column++) {
            g_autofree char *name = g_ascii_strdown(columns->pdata[reading->column], -1);
            if (columns->len == 1 || strstr(name, *word)) {
                return true;
            }
        }
    }
    return fail(error, ERROR_INVALID,
                "it has %u columns, and none is called path, key, file or name", columns->len);
}

/* In a file of one column, only its word tells the header from a title above it. */
static void note_late_header(const Reading *reading, const char *cell) {
    const GPtrArray *entries = reading->manifest->entries;
    if (cell && entries->len - reading->first_entry <= MOST_TITLE_ROWS &&
        g_regex_match_simple("^(file|object)?[ _]?(path|key|file|name)s?$", cell, G_REGEX_CASELESS,
                             0)) {
        for (guint i = reading->first_entry; i < entries->len; i++) {
            ((ManifestEntry *)entries->pdata[i])->heading = true;
        }
    }
}

static bool read_row(const Record *record, void *data, GError **error) {
    Reading *reading = data;
    if (record->problem) {
        g_propagate_error(error, g_error_copy(record->problem));
        return false;
    }
    const GPtrArray *columns = record->facts->columns;
    if (!reading->begun) {
        reading->begun = true;
        if (!choose_column(reading, columns, error)) {
            return false;
        }
        add_entry(reading, columns->pdata[reading->column], 1, true);
    }
    g_autoptr(Json) row = json_parse(record->text, (gssize)record->size, error);
    const char *cell = json_get_string(row, columns->pdata[reading->column]);
    add_entry(reading, cell, record->line, false);
    note_late_header(reading, cell);
    return row != NULL;
}

static bool read_file(Manifest *manifest, const char *key, GCancellable *cancellable,
                      GError **error) {
    S3Object object = {.bucket = manifest->bucket, .key = key};
    g_autoptr(Reader) reader =
        object_reader_new(manifest->session, &object, 0, 0, cancellable, error);
    Reading reading = {.manifest = manifest, .file = key, .first_entry = manifest->entries->len};
    return (reader &&
            records_read(reader, &(ReadOptions){0}, read_row, &reading, cancellable, error)) ||
           fail_within(error, "the manifest s3://%s/%s", manifest->bucket, key);
}

static bool same_files(const Pairs *left, const Pairs *right) {
    bool same = left && left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++) {
        same = text_equal(left->items[i].name, right->items[i].name) &&
               text_equal(left->items[i].value, right->items[i].value);
    }
    return same;
}

bool manifest_refresh(Manifest *manifest, GCancellable *cancellable, GError **error) {
    g_autoptr(Pairs) files = find_files(manifest, cancellable, error);
    if (files == NULL) {
        return false;
    }
    for (guint i = 0; i < manifest->entries->len; i++) {
        ((ManifestEntry *)manifest->entries->pdata[i])->found = false;
    }
    if (same_files(manifest->files, files)) {
        return true;
    }
    g_hash_table_remove_all(manifest->by_path);
    g_ptr_array_set_size(manifest->entries, 0);
    g_clear_pointer(&manifest->files, pairs_free);
    PAIRS_FOR_EACH (file, files) {
        if (!read_file(manifest, file->name, cancellable, error)) {
            return false;
        }
    }
    manifest->files = g_steal_pointer(&files);
    return true;
}

bool manifest_names(Manifest *manifest, const char *key) {
    g_autofree char *with_bucket = g_strjoin("/", manifest->bucket, key, NULL);
    const char *spellings[] = {key, key + strlen(manifest->folder), with_bucket};
    bool named = false;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        ManifestEntry *entry = find_entry(manifest, spellings[i]);
        if (entry) {
            entry->found = named = true;
        }
    }
    return named && pairs_get(manifest->files, key) == NULL;
}

GPtrArray *manifest_absent(const Manifest *manifest) {
    GPtrArray *absent = g_ptr_array_new();
    for (guint i = 0; i < manifest->entries->len; i++) {
        ManifestEntry *entry = manifest->entries->pdata[i];
        if (!entry->found && !entry->heading) {
            g_ptr_array_add(absent, entry);
        }
    }
    return absent;
}
