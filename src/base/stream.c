#include "penstock/base/stream.h"

#include "penstock/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    COPY_SIZE = 128 * 1024
};

gssize reader_read(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                   GError **error) {
    if (g_cancellable_set_error_if_cancelled(cancellable, error)) {
        return -1;
    }
    return reader->read(reader, buffer, size, cancellable, error);
}

gssize reader_fill(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                   GError **error) {
    size_t filled = 0;
    while (filled < size) {
        gssize count =
            reader_read(reader, (char *)buffer + filled, size - filled, cancellable, error);
        if (count < 0) {
            return -1;
        }
        if (count == 0) {
            break;
        }
        filled += (size_t)count;
    }
    return (gssize)filled;
}

GBytes *reader_read_all(Reader *reader, size_t limit, GCancellable *cancellable, GError **error) {
    g_autoptr(GString) all = g_string_new(NULL);
    char buffer[16 * 1024];
    gssize count = 0;
    while ((count = reader_read(reader, buffer, sizeof buffer, cancellable, error)) > 0) {
        if (all->len + (size_t)count > limit) {
            g_autofree char *size = text_size(limit);
            fail(error, ERROR_INVALID, "the content is larger than the limit of %s", size);
            return NULL;
        }
        g_string_append_len(all, buffer, count);
    }
    return count < 0 ? NULL : g_string_free_to_bytes(g_steal_pointer(&all));
}

void reader_free(Reader *reader) {
    if (reader) {
        reader->free(reader);
    }
}

typedef struct {
    Reader reader;
    GBytes *bytes;
    size_t position;
} BytesReader;

static gssize read_bytes(Reader *reader, void *buffer, size_t size,
                         G_GNUC_UNUSED GCancellable *cancellable, G_GNUC_UNUSED GError **error) {
    BytesReader *self = (BytesReader *)reader;
    gsize total = 0;
    const char *data = g_bytes_get_data(self->bytes, &total);
    size_t count = MIN(size, total - self->position);
    if (count > 0) {
        memcpy(buffer, data + self->position, count);
    }
    self->position += count;
    return (gssize)count;
}

static void free_bytes_reader(Reader *reader) {
    g_bytes_unref(((BytesReader *)reader)->bytes);
    g_free(reader);
}

Reader *reader_new_bytes(GBytes *bytes) {
    BytesReader *self = g_new(BytesReader, 1);
    *self = (BytesReader){{read_bytes, free_bytes_reader}, g_bytes_ref(bytes), 0};
    return &self->reader;
}

typedef struct {
    Reader reader;
    int descriptor;
    bool can_stall; /* a pipe or terminal, where a plain read() would outlast a cancellation */
    char *path;
} FileReader;

static bool wait_for_input(int descriptor, GCancellable *cancellable, GError **error) {
    GPollFD watched[2] = {{.fd = descriptor, .events = G_IO_IN}};
    if (g_cancellable_make_pollfd(cancellable, &watched[1])) {
        TEMP_FAILURE_RETRY(g_poll(watched, 2, -1));
        g_cancellable_release_fd(cancellable);
    }
    return !g_cancellable_set_error_if_cancelled(cancellable, error);
}

static gssize read_file(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                        GError **error) {
    FileReader *self = (FileReader *)reader;
    if (self->can_stall && !wait_for_input(self->descriptor, cancellable, error)) {
        return -1;
    }
    gssize count = TEMP_FAILURE_RETRY(read(self->descriptor, buffer, size));
    if (count < 0) {
        fail_errno(error, "cannot read %s", self->path);
    }
    return count;
}

static void free_file_reader(Reader *reader) {
    FileReader *self = (FileReader *)reader;
    close(self->descriptor);
    g_free(self->path);
    g_free(self);
}

Reader *reader_new_file(const char *path, GError **error) {
    bool standard = g_str_equal(path, "-");
    const char *name = standard ? "standard input" : path;
    int descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail_errno(error, "cannot open %s", name);
        return NULL;
    }
    struct stat status;
    bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    FileReader *self = g_new(FileReader, 1);
    *self = (FileReader){{read_file, free_file_reader}, descriptor, !regular, g_strdup(name)};
    return &self->reader;
}

bool writer_write(Writer *writer, const void *data, size_t size, GCancellable *cancellable,
                  GError **error) {
    return size == 0 || writer->write(writer, data, size, cancellable, error);
}

bool writer_finish(Writer *writer, GCancellable *cancellable, GError **error) {
    return writer->finish == NULL || writer->finish(writer, cancellable, error);
}

void writer_free(Writer *writer) {
    if (writer) {
        writer->free(writer);
    }
}

typedef struct {
    Writer writer;
    GString *target;
} StringWriter;

static bool write_string(Writer *writer, const void *data, size_t size,
                         G_GNUC_UNUSED GCancellable *cancellable, G_GNUC_UNUSED GError **error) {
    g_string_append_len(((StringWriter *)writer)->target, data, (gssize)size);
    return true;
}

static void free_string_writer(Writer *writer) {
    g_free(writer);
}

Writer *writer_new_string(GString *target) {
    StringWriter *self = g_new(StringWriter, 1);
    *self = (StringWriter){{.write = write_string, .free = free_string_writer}, target};
    return &self->writer;
}

typedef struct {
    Writer writer;
    int descriptor;
    char *name;
} DescriptorWriter;

static bool write_descriptor(Writer *writer, const void *data, size_t size,
                             G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    DescriptorWriter *self = (DescriptorWriter *)writer;
    for (size_t done = 0; done < size;) {
        gssize count =
            TEMP_FAILURE_RETRY(write(self->descriptor, (const char *)data + done, size - done));
        if (count < 0) {
            return fail_errno(error, "cannot write %s", self->name);
        }
        done += (size_t)count;
    }
    return true;
}

static void free_descriptor_writer(Writer *writer) {
    g_free(((DescriptorWriter *)writer)->name);
    g_free(writer);
}

Writer *writer_new_descriptor(int descriptor, const char *name) {
    DescriptorWriter *self = g_new(DescriptorWriter, 1);
    *self = (DescriptorWriter){
        {.write = write_descriptor, .free = free_descriptor_writer}, descriptor, g_strdup(name)};
    return &self->writer;
}

bool stream_copy(Reader *reader, Writer *writer, GCancellable *cancellable, GError **error) {
    g_autofree char *buffer = g_malloc(COPY_SIZE);
    gssize count = 0;
    while ((count = reader_read(reader, buffer, COPY_SIZE, cancellable, error)) > 0) {
        if (!writer_write(writer, buffer, (size_t)count, cancellable, error)) {
            return false;
        }
    }
    return count == 0;
}

GBytes *bytes_take_text(char *text) {
    return g_bytes_new_take(text, strlen(text));
}
