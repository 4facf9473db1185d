#include "appender.h"

#include "penstock/base/terminal_writer.h"
#include "penstock/base/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 256 * 1024
};

typedef struct {
    const char *name;
    int descriptor;
    bool has_content;
    bool mid_line;
} Target;

struct Appender {
    /* Targets by path. Pipes and devices stay open, since closing one ends it for its reader. */
    GHashTable *streams;
};

/* Several steps may print, and their lines must not mix. */
static GMutex stream_lock;

static void free_stream(void *data) {
    close(((Target *)data)->descriptor);
    g_free(data);
}

Appender *appender_new(void) {
    Appender *appender = g_new(Appender, 1);
    appender->streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_stream);
    return appender;
}

void appender_free(Appender *appender) {
    if (appender) {
        g_hash_table_unref(appender->streams);
        g_free(appender);
    }
}

static bool start_content(Target *target, Writer *writer, const char *start, size_t size,
                          GError **error) {
    if (target->has_content && size >= 4 && memcmp(start, "PK\3\4", 4) == 0) {
        return fail(error, ERROR_CONFLICT,
                    "cannot append a ZIP file or workbook to %s, which is not empty; remove it, "
                    "or give each file its own path with ${fileName}",
                    target->name);
    }
    /* gzip members follow each other with nothing between. */
    bool gzip = size >= 2 && memcmp(start, "\x1f\x8b", 2) == 0;
    return !target->mid_line || gzip || writer_write(writer, "\n", 1, NULL, error);
}

static bool copy_content(Target *target, Reader *content, GCancellable *cancellable,
                         GError **error) {
    g_autoptr(Writer) writer = writer_new_terminal_safe(target->descriptor, target->name);
    g_autofree char *chunk = g_malloc(CHUNK_SIZE);
    gssize size = 0;
    for (bool first = true;
         (size = reader_fill(content, chunk, CHUNK_SIZE, cancellable, error)) > 0; first = false) {
        if (first && !start_content(target, writer, chunk, (size_t)size, error)) {
            return false;
        }
        bool written = writer_write(writer, chunk, (size_t)size, cancellable, error);
        target->has_content = true;
        /* A stream keeps the part that a failed write got through. */
        target->mid_line = !written || chunk[size - 1] != '\n';
        if (!written) {
            return false;
        }
    }
    return size == 0 && writer_finish(writer, cancellable, error);
}

static bool sync_descriptor(int descriptor, const char *name, GError **error) {
    /* Pipes, terminals and some file systems have nothing to sync. */
    return fdatasync(descriptor) == 0 || errno == EINVAL || errno == EROFS ||
           fail_errno(error, "cannot write %s", name);
}

/* A new name lasts only once the folder that holds it is synced. */
static bool sync_folder_of(const char *path, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return true; /* a drop folder may be writable without being readable */
    }
    bool synced = sync_descriptor(descriptor, folder, error);
    close(descriptor);
    return synced;
}

static bool make_folder_of(const char *path, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_file_test(folder, G_FILE_TEST_EXISTS) || g_str_equal(folder, path)) {
        return true;
    }
    return make_folder_of(folder, error) &&
           (mkdir(folder, 0777) == 0 || errno == EEXIST ||
            fail_errno(error, "cannot create the folder %s", folder)) &&
           sync_folder_of(folder, error);
}

static bool add_locked(Target *target, Reader *content, GCancellable *cancellable, GError **error) {
    int descriptor = target->descriptor;
    off_t size = lseek(descriptor, 0, SEEK_END);
    char last = '\n';
    target->has_content = size > 0;
    target->mid_line = size > 0 && pread(descriptor, &last, 1, size - 1) == 1 && last != '\n';
    if (copy_content(target, content, cancellable, error) &&
        sync_descriptor(descriptor, target->name, error) &&
        (size > 0 || sync_folder_of(target->name, error))) {
        return true;
    }
    if (ftruncate(descriptor, size) != 0) {
        g_prefix_error(error, "part of a message stays in the file: ");
    }
    return false;
}

static bool add_to_file(const char *path, Reader *content, GCancellable *cancellable,
                        GError **error) {
    if (!make_folder_of(path, error)) {
        return false;
    }
    Target target = {path, .descriptor = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666)};
    if (target.descriptor < 0) {
        return fail_errno(error, "cannot write %s", path);
    }
    TEMP_FAILURE_RETRY(flock(target.descriptor, LOCK_EX));
    bool added = add_locked(&target, content, cancellable, error);
    close(target.descriptor);
    return added;
}

static Target *open_stream(Appender *appender, const char *path, GError **error) {
    bool standard = g_str_equal(path, "-");
    int descriptor = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0) {
        fail_errno(error, "cannot write %s", path);
        return NULL;
    }
    char *key = g_strdup(path);
    Target *target = g_new(Target, 1);
    *target = (Target){standard ? "standard output" : key, .descriptor = descriptor};
    g_hash_table_insert(appender->streams, key, target);
    return target;
}

bool appender_add(Appender *appender, const char *path, Reader *content, GCancellable *cancellable,
                  GError **error) {
    struct stat status;
    if (!g_str_equal(path, "-") && (stat(path, &status) != 0 || S_ISREG(status.st_mode))) {
        return add_to_file(path, content, cancellable, error);
    }
    HOLD_LOCK(&stream_lock);
    Target *target = g_hash_table_lookup(appender->streams, path);
    if (target == NULL && (target = open_stream(appender, path, error)) == NULL) {
        return false;
    }
    return copy_content(target, content, cancellable, error) &&
           sync_descriptor(target->descriptor, target->name, error);
}
