#include "object_file.h"

#include "listing_local.h"
#include "object_parts.h"

#include "penstock/aws/s3_checksum.h"
#include "penstock/base/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_SINGLE_READ = 2 * PART_SIZE,
    /* More ranges than threads keeps all busy to the end; each costs an idle round trip. */
    RANGES_WANTED = 24,
    LARGEST_RANGE = 64 * 1024 * 1024,
    /* The network hands over 16 KiB at a time, which is too little for a system call. */
    WRITE_SIZE = 256 * 1024,
};

typedef struct {
    FileCopy *copy;
    char *folder;
    char *partial; /* NULL once renamed, and for a device or pipe */
    int descriptor;
    GMutex writing; /* the kernel lets one thread write to a file, and the others would spin */
} Landing;

static void landing_clear(Landing *landing) {
    if (landing->descriptor >= 0) {
        close(landing->descriptor);
    }
    if (landing->partial) {
        unlink(landing->partial);
    }
    g_free(landing->partial);
    g_free(landing->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Landing, landing_clear)

static bool landing_open(Landing *landing, const struct stat *replaced, GError **error) {
    const char *path = landing->copy->path;
    if (replaced && !S_ISREG(replaced->st_mode)) {
        landing->descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return landing->descriptor >= 0 || fail_errno(error, "cannot write %s", path);
    }
    landing->folder = g_path_get_dirname(path);
    g_autofree char *partial = g_strdup_printf("%s/" PARTIAL_FILE_PREFIX "%08x%08x",
                                               landing->folder, g_random_int(), g_random_int());
    /* A private file stays private when it is replaced. */
    mode_t mode = replaced ? replaced->st_mode & 0777 : 0666;
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    landing->descriptor = open(partial, flags, mode);
    if (landing->descriptor < 0 && errno == ENOENT &&
        g_mkdir_with_parents(landing->folder, 0777) == 0) {
        landing->descriptor = open(partial, flags, mode);
    }
    if (landing->descriptor < 0) {
        return fail_errno(error, "cannot write %s", path);
    }
    landing->partial = g_steal_pointer(&partial);
    return true;
}

static bool sync_folder(const char *path) {
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
    close(descriptor);
    return synced;
}

static bool take_name(const Landing *landing) {
    const char *path = landing->copy->path;
    if (!landing->copy->keep_existing) {
        return rename(landing->partial, path) == 0;
    }
    /* NFS cannot refuse to replace; the caller has looked already. */
    return renameat2(AT_FDCWD, landing->partial, AT_FDCWD, path, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && rename(landing->partial, path) == 0);
}

static bool landing_finish(Landing *landing, GError **error) {
    const FileCopy *copy = landing->copy;
    if (landing->partial == NULL) {
        return true;
    }
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = copy->modified}};
    futimens(landing->descriptor, times);
    bool whole = !copy->durable || fsync(landing->descriptor) == 0;
    whole = close(landing->descriptor) == 0 && whole;
    landing->descriptor = -1;
    if (!whole || !take_name(landing)) {
        return fail_errno(error, "cannot write %s", copy->path);
    }
    g_clear_pointer(&landing->partial, g_free);
    return !copy->durable || sync_folder(landing->folder) ||
           fail_errno(error, "cannot write %s", copy->path);
}

/* Writes one stretch of the file. */
typedef struct {
    Writer writer;
    Landing *landing;
    gint64 offset;
    S3Checksum *checksum; /* optional */
    gint64 length;        /* of a range */
    GByteArray *gathered; /* optional */
} Stretch;

static bool store(Stretch *stretch, const void *data, size_t size, GError **error) {
    Landing *landing = stretch->landing;
    if (stretch->checksum) {
        s3_checksum_add(stretch->checksum, data, size);
    }
    byte_meter_add(&landing->copy->meter, (gint64)size);
    HOLD_LOCK(&landing->writing);
    for (const char *rest = data; size > 0;) {
        gssize count = TEMP_FAILURE_RETRY(
            landing->partial ? pwrite(landing->descriptor, rest, size, stretch->offset)
                             : write(landing->descriptor, rest, size));
        if (count < 0) {
            return fail_errno(error, "cannot write %s", landing->copy->path);
        }
        rest += count;
        size -= (size_t)count;
        stretch->offset += count;
    }
    return true;
}

static bool store_gathered(Stretch *stretch, GError **error) {
    bool stored = store(stretch, stretch->gathered->data, stretch->gathered->len, error);
    g_byte_array_set_size(stretch->gathered, 0);
    return stored;
}

static bool write_stretch(Writer *writer, const void *data, size_t size,
                          G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    Stretch *stretch = (Stretch *)writer;
    if (stretch->gathered == NULL) {
        return store(stretch, data, size, error);
    }
    g_byte_array_append(stretch->gathered, data, (guint)size);
    return stretch->gathered->len < WRITE_SIZE || store_gathered(stretch, error);
}

static bool add_file(S3Checksum *checksum, const char *path, GCancellable *cancellable,
                     GError **error) {
    g_autoptr(Reader) reader = reader_new_file(path, error);
    char buffer[32 * 1024];
    gssize count = -1;
    while (reader && (count = reader_read(reader, buffer, sizeof buffer, cancellable, error)) > 0) {
        s3_checksum_add(checksum, buffer, (size_t)count);
    }
    return count == 0;
}

bool file_has_checksum(const char *path, const Pairs *headers, GCancellable *cancellable) {
    g_autoptr(S3Checksum) checksum = s3_checksum_new(headers);
    return !g_str_equal(s3_checksum_name(checksum), "size") &&
           add_file(checksum, path, cancellable, NULL) && s3_checksum_verify(checksum, NULL);
}

static void note_object(FileCopy *copy, const Pairs *headers) {
    gint64 modified = http_parse_date(pairs_get(headers, "last-modified"));
    copy->modified = modified >= 0 ? modified : copy->modified;
    copy->source_etag = s3_plain_etag(pairs_get(headers, "etag"));
}

static bool fetch_range(void *data, GCancellable *cancellable, GError **error) {
    Stretch *range = data;
    const FileCopy *copy = range->landing->copy;
    S3Object object = location_object(copy->source);
    object.etag = copy->source_etag;
    g_autoptr(Reader) reader = object_reader_new(copy->source->session, &object, range->offset,
                                                 range->length, cancellable, error);
    g_autoptr(GByteArray) gathered = range->gathered = g_byte_array_new();
    return reader && object_reader_drain(reader, &range->writer, cancellable, error) &&
           store_gathered(range, error);
}

static bool fetch_ranges(Landing *landing, const Pairs *headers, S3Checksum *whole,
                         GCancellable *cancellable, GError **error) {
    gint64 size = pairs_get_integer(headers, "content-length", 0);
    gint64 step = part_size_for(size, CLAMP(size / RANGES_WANTED, PART_SIZE, LARGEST_RANGE));
    step = (step + PART_SIZE - 1) / PART_SIZE * PART_SIZE;
    gint64 count = (size + step - 1) / step;
    g_autofree Stretch *ranges = g_new0(Stretch, count);
    PartTeam *team = part_team_new(cancellable);
    bool going = true;
    for (gint64 i = 0; going && i < count; i++) {
        ranges[i] = (Stretch){{.write = write_stretch},
                              landing,
                              i * step,
                              s3_checksum_can_join(whole) ? s3_checksum_new(headers) : NULL,
                              MIN(step, size - i * step),
                              NULL};
        going = part_team_run(team, fetch_range, &ranges[i], NULL);
    }
    bool fetched = part_team_finish(team, error);
    for (gint64 i = 0; i < count && ranges[i].checksum; i++) {
        s3_checksum_join(whole, ranges[i].checksum);
        s3_checksum_free(ranges[i].checksum);
    }
    return fetched;
}

static bool download_in_ranges(Landing *landing, const struct stat *replaced,
                               GCancellable *cancellable, GError **error) {
    FileCopy *copy = landing->copy;
    S3Object object = location_object(copy->source);
    g_autoptr(Pairs) headers =
        s3_head(session_client(copy->source->session), &object, cancellable, error);
    if (headers == NULL || !landing_open(landing, replaced, error)) {
        return false;
    }
    note_object(copy, headers);
    g_autoptr(S3Checksum) whole = s3_checksum_new(headers);
    copy->check = s3_checksum_name(whole);
    return fetch_ranges(landing, headers, whole, cancellable, error) &&
           (s3_checksum_can_join(whole) || add_file(whole, landing->partial, cancellable, error)) &&
           s3_checksum_verify(whole, error);
}

static bool download(Landing *landing, const struct stat *replaced, GCancellable *cancellable,
                     GError **error) {
    FileCopy *copy = landing->copy;
    if (copy->size > LARGEST_SINGLE_READ && (replaced == NULL || S_ISREG(replaced->st_mode))) {
        return download_in_ranges(landing, replaced, cancellable, error);
    }
    S3Object object = location_object(copy->source);
    g_autoptr(Reader) reader =
        object_reader_new(copy->source->session, &object, 0, 0, cancellable, error);
    if (reader == NULL || !landing_open(landing, replaced, error)) {
        return false;
    }
    note_object(copy, object_reader_headers(reader));
    copy->check = object_reader_check(reader);
    Stretch all = {.writer.write = write_stretch, .landing = landing};
    return object_reader_drain(reader, &all.writer, cancellable, error);
}

static bool duplicate(Landing *landing, const struct stat *replaced, GCancellable *cancellable,
                      GError **error) {
    const char *path = landing->copy->source->path;
    struct stat original;
    if (replaced == NULL && stat(path, &original) == 0) {
        original.st_mode = S_IFREG | (original.st_mode & 0777);
        replaced = &original;
    }
    g_autoptr(Reader) reader = reader_new_file(path, error);
    Stretch all = {.writer.write = write_stretch, .landing = landing};
    return reader && landing_open(landing, replaced, error) &&
           stream_copy(reader, &all.writer, cancellable, error);
}

bool file_copy(FileCopy *copy, GCancellable *cancellable, GError **error) {
    struct stat status;
    const struct stat *replaced = stat(copy->path, &status) == 0 ? &status : NULL;
    if (replaced && !S_ISREG(replaced->st_mode) && copy->durable) {
        return fail(error, ERROR_INVALID, "%s is not a plain file", copy->path);
    }
    g_auto(Landing) landing = {.copy = copy, .descriptor = -1};
    return (copy->source->session ? download : duplicate)(&landing, replaced, cancellable, error) &&
           landing_finish(&landing, error);
}
