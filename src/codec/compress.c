#include "compress.h"

#include <archive.h>
#include <archive_entry.h>
#include <isa-l/igzip_lib.h>

enum {
    CHUNK_SIZE = 128 * 1024
};

typedef struct {
    struct isal_zstream stream;
    guint8 level[ISAL_DEF_LVL2_DEFAULT];
    guint8 in[CHUNK_SIZE];
    guint8 out[CHUNK_SIZE];
} Deflater;

Spool *compress_gzip(Spool *content, GCancellable *cancellable, GError **error) {
    g_autoptr(Spool) packed = spool_new(SPOOL_MEMORY);
    g_autoptr(Reader) reader = spool_reader(content);
    g_autofree Deflater *deflater = g_new0(Deflater, 1);
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->level = 2;
    stream->level_buf = deflater->level;
    stream->level_buf_size = sizeof deflater->level;
    while (stream->internal_state.state != ZSTATE_END) {
        if (stream->avail_in == 0 && !stream->end_of_stream) {
            gssize count = reader_fill(reader, deflater->in, CHUNK_SIZE, cancellable, error);
            if (count < 0) {
                return NULL;
            }
            stream->next_in = deflater->in;
            stream->avail_in = (uint32_t)count;
            stream->end_of_stream = count < CHUNK_SIZE;
        }
        stream->next_out = deflater->out;
        stream->avail_out = CHUNK_SIZE;
        if (isal_deflate(stream) != COMP_OK) {
            fail(error, ERROR_FAILED, "cannot compress the file");
            return NULL;
        }
        if (!spool_append(packed, deflater->out, CHUNK_SIZE - stream->avail_out, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&packed);
}

typedef struct {
    Writer writer;
    struct archive *archive;
    Spool *packed;
    GError *error;
} ZipWriter;

static la_ssize_t store_block(G_GNUC_UNUSED struct archive *archive, void *data, const void *block,
                              size_t size) {
    ZipWriter *zip = data;
    /* A failure is reported by check_zip(): libarchive does not clean up after one of its own. */
    if (zip->error == NULL) {
        spool_append(zip->packed, block, size, &zip->error);
    }
    return (la_ssize_t)size;
}

static bool check_zip(ZipWriter *zip, bool succeeded, GError **error) {
    if (zip->error) {
        g_propagate_error(error, g_error_copy(zip->error));
        return false;
    }
    return succeeded || fail(error, ERROR_FAILED, "cannot write the ZIP file: %s",
                             archive_error_string(zip->archive));
}

static bool write_entry(Writer *writer, const void *data, size_t size,
                        G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    ZipWriter *zip = (ZipWriter *)writer;
    return check_zip(zip, archive_write_data(zip->archive, data, size) == (la_ssize_t)size, error);
}

Spool *compress_zip(Spool *content, const char *name, GCancellable *cancellable, GError **error) {
    g_autoptr(Spool) packed = spool_new(SPOOL_MEMORY);
    g_autoptr(Reader) reader = spool_reader(content);
    ZipWriter zip = {{.write = write_entry}, archive_write_new(), packed, NULL};
    archive_write_set_format_zip(zip.archive);
    archive_write_set_bytes_in_last_block(zip.archive, 1);
    struct archive_entry *entry = archive_entry_new();
    /* In ASCII, since libarchive would mark anything else according to the locale. */
    g_autofree char *plain = g_strdelimit(g_str_to_ascii(name, "C"), "/\\?", '_');
    archive_entry_set_pathname(entry, plain);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, spool_size(content));
    bool written =
        check_zip(&zip,
                  archive_write_open(zip.archive, &zip, NULL, store_block, NULL) == ARCHIVE_OK &&
                      archive_write_header(zip.archive, entry) == ARCHIVE_OK,
                  error) &&
        stream_copy(reader, &zip.writer, cancellable, error) &&
        check_zip(&zip, archive_write_close(zip.archive) == ARCHIVE_OK, error);
    archive_entry_free(entry);
    archive_write_free(zip.archive);
    g_clear_error(&zip.error);
    return written ? g_steal_pointer(&packed) : NULL;
}
