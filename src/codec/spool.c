#include "penstock/codec/spool.h"

#include <fcntl.h>
#include <unistd.h>

struct Spool {
    size_t memory;
    GString *tail; /* what follows the file's content */
    gint64 on_disk;
    int descriptor;
    Writer *file;
};

Spool *spool_new(size_t memory) {
    Spool *spool = g_atomic_rc_box_new0(Spool);
    spool->memory = memory;
    spool->tail = g_string_new(NULL);
    return spool;
}

Spool *spool_ref(Spool *spool) {
    return g_atomic_rc_box_acquire(spool);
}

static void clear_spool(void *data) {
    Spool *spool = data;
    g_string_free(spool->tail, TRUE);
    if (spool->file) {
        writer_free(spool->file);
        close(spool->descriptor);
    }
}

void spool_unref(Spool *spool) {
    if (spool) {
        g_atomic_rc_box_release_full(spool, clear_spool);
    }
}

int temporary_file_new(GError **error) {
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "penstock-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        fail_errno(error, "cannot create a temporary file in %s (TMPDIR)", g_get_tmp_dir());
    } else {
        unlink(path);
    }
    return descriptor;
}

static bool open_file(Spool *spool, GError **error) {
    spool->descriptor = temporary_file_new(error);
    if (spool->descriptor >= 0) {
        spool->file = writer_new_descriptor(spool->descriptor, "a temporary file in TMPDIR");
    }
    return spool->file != NULL;
}

bool spool_append(Spool *spool, const void *data, size_t size, GError **error) {
    if (spool->tail->len + size < spool->memory) {
        g_string_append_len(spool->tail, data, (gssize)size);
        return true;
    }
    if ((spool->file == NULL && !open_file(spool, error)) ||
        !writer_write(spool->file, spool->tail->str, spool->tail->len, NULL, error) ||
        !writer_write(spool->file, data, size, NULL, error)) {
        return false;
    }
    spool->on_disk += (gint64)(spool->tail->len + size);
    g_string_truncate(spool->tail, 0);
    return true;
}

gint64 spool_size(const Spool *spool) {
    return spool->on_disk + (gint64)spool->tail->len;
}

bool spool_read(const Spool *spool, gint64 offset, void *buffer, size_t size, GError **error) {
    char *out = buffer;
    while (size > 0 && offset < spool->on_disk) {
        size_t wanted = MIN(size, (size_t)(spool->on_disk - offset));
        gssize count = TEMP_FAILURE_RETRY(pread(spool->descriptor, out, wanted, offset));
        if (count <= 0) {
            return fail_errno(error, "cannot read a temporary file");
        }
        out += count;
        offset += count;
        size -= (size_t)count;
    }
    if (size > 0) {
        memcpy(out, spool->tail->str + (offset - spool->on_disk), size);
    }
    return true;
}

typedef struct {
    Writer writer;
    Spool *spool;
} SpoolWriter;

static bool write_spool(Writer *writer, const void *data, size_t size, GCancellable *cancellable,
                        GError **error) {
    return !g_cancellable_set_error_if_cancelled(cancellable, error) &&
           spool_append(((SpoolWriter *)writer)->spool, data, size, error);
}

static void free_writer(Writer *writer) {
    spool_unref(((SpoolWriter *)writer)->spool);
    g_free(writer);
}

Writer *spool_writer(Spool *spool) {
    SpoolWriter *self = g_new(SpoolWriter, 1);
    *self = (SpoolWriter){{.write = write_spool, .free = free_writer}, spool_ref(spool)};
    return &self->writer;
}

typedef struct {
    Reader reader;
    Spool *spool;
    gint64 position;
} SpoolReader;

static gssize read_spool(Reader *reader, void *buffer, size_t size,
                         G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    SpoolReader *self = (SpoolReader *)reader;
    gssize count = MIN((gssize)size, spool_size(self->spool) - self->position);
    self->position += count;
    return spool_read(self->spool, self->position - count, buffer, (size_t)count, error) ? count
                                                                                         : -1;
}

static void free_reader(Reader *reader) {
    spool_unref(((SpoolReader *)reader)->spool);
    g_free(reader);
}

Reader *spool_reader(Spool *spool) {
    SpoolReader *self = g_new(SpoolReader, 1);
    *self = (SpoolReader){{read_spool, free_reader}, spool_ref(spool), 0};
    return &self->reader;
}
