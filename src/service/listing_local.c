/* Each folder on the way down is read whole and sorted with its subfolders' slashes, which gives
 * the order that the same names have as keys. */
#include "listing_local.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

typedef struct {
    S3Page *page;
    guint position;
    struct stat identity;
} Folder;

typedef struct {
    Listing listing;
    char *start; /* until the first folder is read */
    char *start_after;
    ListOptions options;
    GCancellable *cancellable;
    GArray *folders; /* the deepest last */
} LocalWalk;

static void leave_out(const LocalWalk *walk, const char *path, GError *cause) {
    if (walk->options.left_out) {
        walk->options.left_out(path, cause, walk->options.data);
    } else {
        g_error_free(cause);
    }
}

static void add_entry(LocalWalk *walk, S3Page *page, DIR *directory, GString *path,
                      const char *name) {
    struct stat status;
    GError *cause = NULL;
    int flags = walk->options.links == LINKS_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW;
    if (fstatat(dirfd(directory), name, &status, flags) != 0) {
        fail_errno(&cause, "cannot read %s", path->str);
    } else if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode)) {
        fail(&cause, ERROR_INVALID, "%s is a device, pipe or socket", path->str);
    }
    if (cause) {
        leave_out(walk, path->str, cause);
        return;
    }
    bool folder = S_ISDIR(status.st_mode);
    g_string_append(path, folder ? "/" : "");
    bool passed =
        walk->start_after && strcmp(path->str, walk->start_after) <= 0 &&
        !(folder && walk->options.recursive && g_str_has_prefix(walk->start_after, path->str));
    if (passed || (S_ISLNK(status.st_mode) && walk->options.links == LINKS_SKIP)) {
        return;
    }
    S3Entry entry = {.key = g_string_chunk_insert(page->strings, path->str),
                     .size = folder ? 0 : status.st_size,
                     .modified = status.st_mtime,
                     .folder = folder};
    g_array_append_val(page->entries, entry);
}

static bool is_open_already(const LocalWalk *walk, const struct stat *identity) {
    for (guint i = 0; i < walk->folders->len; i++) {
        const struct stat *above = &g_array_index(walk->folders, Folder, i).identity;
        if (above->st_dev == identity->st_dev && above->st_ino == identity->st_ino) {
            return true;
        }
    }
    return false;
}

static bool read_entries(LocalWalk *walk, S3Page *page, DIR *directory, const char *folder,
                         const char *name_start, GError **error) {
    g_autoptr(GString) path = g_string_new(folder);
    size_t length = path->len;
    struct dirent *entry = NULL;
    for (errno = 0; (entry = readdir(directory)); errno = 0) {
        const char *name = entry->d_name;
        if (g_cancellable_set_error_if_cancelled(walk->cancellable, error)) {
            return false;
        }
        if (g_str_has_prefix(name, name_start) && !g_str_equal(name, ".") &&
            !g_str_equal(name, "..") && !g_str_has_prefix(name, PARTIAL_FILE_PREFIX)) {
            g_string_append(g_string_truncate(path, length), name);
            add_entry(walk, page, directory, path, name);
        }
    }
    return errno == 0 || fail_errno(error, "cannot read the folder %s", folder);
}

/* `prefix` is a folder's path, perhaps followed by the start of the names that are wanted. */
static bool enter(LocalWalk *walk, const char *prefix, GError **error) {
    const char *name_start = strrchr(prefix, '/') ? strrchr(prefix, '/') + 1 : prefix;
    g_autofree char *path = g_strndup(prefix, (gsize)(name_start - prefix));
    DIR *directory = opendir(*path ? path : ".");
    if (directory == NULL) {
        return fail_errno(error, "cannot read the folder %s", path);
    }
    Folder folder = {.page = s3_page_new()};
    fstat(dirfd(directory), &folder.identity);
    bool read = is_open_already(walk, &folder.identity)
                    ? fail(error, ERROR_INVALID, "%s is a link to a folder above it", path)
                    : read_entries(walk, folder.page, directory, path, name_start, error);
    closedir(directory);
    if (read && folder.page->entries->len == 0 && walk->options.empty_folders &&
        g_strcmp0(path, walk->start_after) > 0) {
        S3Entry itself = {.key = g_string_chunk_insert(folder.page->strings, path)};
        g_array_append_val(folder.page->entries, itself);
    }
    s3_page_sort(folder.page);
    g_array_append_val(walk->folders, folder);
    return read;
}

static gssize local_next(Listing *listing, const S3Entry **entries, GError **error) {
    LocalWalk *walk = (LocalWalk *)listing;
    g_autofree char *start = g_steal_pointer(&walk->start);
    if (start && !enter(walk, start, error)) {
        return -1;
    }
    while (walk->folders->len > 0) {
        if (g_cancellable_set_error_if_cancelled(walk->cancellable, error)) {
            return -1;
        }
        Folder *folder = &g_array_index(walk->folders, Folder, walk->folders->len - 1);
        const GArray *all = folder->page->entries;
        guint first = folder->position;
        while (folder->position < all->len &&
               !(walk->options.recursive && g_array_index(all, S3Entry, folder->position).folder)) {
            folder->position++;
        }
        if (folder->position > first) {
            *entries = &g_array_index(all, S3Entry, first);
            return folder->position - first;
        }
        if (first == all->len) {
            g_array_set_size(walk->folders, walk->folders->len - 1);
            continue;
        }
        const char *below = g_array_index(all, S3Entry, folder->position++).key;
        GError *cause = NULL;
        if (!enter(walk, below, &cause)) {
            leave_out(walk, below, cause);
        }
    }
    return g_cancellable_set_error_if_cancelled(walk->cancellable, error) ? -1 : 0;
}

static void folder_clear(void *folder) {
    s3_page_free(((Folder *)folder)->page);
}

static void local_free(Listing *listing) {
    g_autofree LocalWalk *walk = (LocalWalk *)listing;
    g_array_unref(walk->folders);
    g_clear_object(&walk->cancellable);
    g_free(walk->start);
    g_free(walk->start_after);
}

Listing *listing_new_local(const char *path, const ListOptions *options,
                           GCancellable *cancellable) {
    LocalWalk *walk = g_new(LocalWalk, 1);
    *walk = (LocalWalk){.listing = {local_next, local_free},
                        .start = g_strdup(path),
                        .start_after = g_strdup(options->start_after),
                        .options = *options,
                        .cancellable = cancellable ? g_object_ref(cancellable) : NULL,
                        .folders = g_array_new(FALSE, FALSE, sizeof(Folder))};
    g_array_set_clear_func(walk->folders, folder_clear);
    return &walk->listing;
}
