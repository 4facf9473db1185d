/* Searching and measuring what lies below a folder. */
#include "penstock/service/location.h"

#include <fnmatch.h>

typedef struct {
    Listing listing;
    Listing *all;
    const FindQuery *query;
    size_t folder_length;
    GArray *matches;
} Search;

static bool name_matches(const char *pattern, const char *below) {
    const char *slash = strchr(pattern, '/') ? NULL : strrchr(below, '/');
    const char *subject = slash ? slash + 1 : below;
    return strpbrk(pattern, "*?[") ? fnmatch(pattern, subject, FNM_NOESCAPE) == 0
                                   : strcasestr(subject, pattern) != NULL;
}

static bool matches(const Search *search, const S3Entry *entry) {
    const FindQuery *query = search->query;
    return entry->size >= query->min_size && (!query->only_empty || entry->size == 0) &&
           (query->max_size <= 0 || entry->size <= query->max_size) &&
           (query->newer_than <= 0 || entry->modified >= query->newer_than) &&
           (query->older_than <= 0 || entry->modified < query->older_than) &&
           (!query->pattern || name_matches(query->pattern, entry->key + search->folder_length));
}

static gssize search_next(Listing *listing, const S3Entry **entries, GError **error) {
    Search *search = (Search *)listing;
    g_array_set_size(search->matches, 0);
    while (search->matches->len == 0) {
        const S3Entry *run = NULL;
        gssize count = listing_next(search->all, &run, error);
        if (count <= 0) {
            return count;
        }
        for (gssize i = 0; i < count; i++) {
            if (matches(search, &run[i])) {
                g_array_append_vals(search->matches, &run[i], 1);
            }
        }
    }
    *entries = (const S3Entry *)search->matches->data;
    return search->matches->len;
}

static void search_free(Listing *listing) {
    g_autofree Search *search = (Search *)listing;
    listing_free(search->all);
    g_array_unref(search->matches);
}

Listing *location_find(const Location *folder, const FindQuery *query, GCancellable *cancellable) {
    ListOptions options = {.recursive = true, .links = LINKS_AS_FILES};
    Search *search = g_new(Search, 1);
    *search = (Search){{search_next, search_free},
                       location_list(folder, &options, cancellable),
                       query,
                       strlen(folder->path),
                       g_array_new(FALSE, FALSE, sizeof(S3Entry))};
    return &search->listing;
}

bool listing_measure(Listing *listing, FolderSize *size,
                     void (*so_far)(const FolderSize *size, void *data), void *data,
                     GError **error) {
    const S3Entry *entries = NULL;
    gssize count = 0;
    while ((count = listing_next(listing, &entries, error)) > 0) {
        for (gssize i = 0; i < count; i++) {
            size->files += !entries[i].folder;
            size->bytes += entries[i].size;
        }
        if (so_far) {
            so_far(size, data);
        }
    }
    return count == 0;
}
