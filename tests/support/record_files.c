#include "record_files.h"

#include <archive.h>
#include <archive_entry.h>

GBytes *keep_bytes(GBytes *bytes) {
    static GSList *kept;
    kept = g_slist_prepend(kept, bytes);
    return bytes;
}

GBytes *text_bytes(const char *text) {
    return keep_bytes(bytes_take_text(g_strdup(text)));
}

GBytes *file_bytes(const char *path) {
    char *content = NULL;
    gsize size = 0;
    MUST(g_file_get_contents(path, &content, &size, &must));
    return keep_bytes(g_bytes_new_take(content, size));
}

GBytes *join_bytes(GBytes *first, GBytes *second) {
    GString *both = g_string_new_len(g_bytes_get_data(first, NULL), g_bytes_get_size(first));
    g_string_append_len(both, g_bytes_get_data(second, NULL), g_bytes_get_size(second));
    return keep_bytes(g_string_free_to_bytes(both));
}

const char *scratch_bytes(const char *name, GBytes *bytes) {
    const char *path = scratch_file(name, "");
    MUST(g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                  G_FILE_SET_CONTENTS_CONSISTENT, 0600, &must));
    return path;
}

GBytes *deflated(GBytes *content, GZlibCompressorFormat format) {
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    g_autoptr(GZlibCompressor) compressor = g_zlib_compressor_new(format, -1);
    g_autoptr(GOutputStream) stream =
        g_converter_output_stream_new(memory, G_CONVERTER(compressor));
    MUST(g_output_stream_write_all(stream, g_bytes_get_data(content, NULL),
                                   g_bytes_get_size(content), NULL, NULL, &must));
    MUST(g_output_stream_close(stream, NULL, &must));
    return keep_bytes(g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory)));
}

GBytes *zipped(const char *name, ...) {
    const char *path = scratch_file("made.zip", "");
    struct archive *archive = archive_write_new();
    archive_write_set_format_zip(archive);
    assert_int_equal(archive_write_open_filename(archive, path), ARCHIVE_OK);
    va_list arguments;
    va_start(arguments, name);
    for (; name; name = va_arg(arguments, const char *)) {
        gsize size = 0;
        const void *data = g_bytes_get_data(va_arg(arguments, GBytes *), &size);
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, name);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_write_header(archive, entry);
        archive_write_data(archive, data, size);
        archive_entry_free(entry);
    }
    va_end(arguments);
    archive_write_free(archive);
    return file_bytes(path);
}

typedef struct {
    Reader reader;
    Reader *source;
    size_t reads;
} Trickle;

static gssize read_few(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                       GError **error) {
    Trickle *trickle = (Trickle *)reader;
    size_t few = 1 + trickle->reads++ % 3;
    return reader_read(trickle->source, buffer, trickle->reads < 100000 ? MIN(size, few) : size,
                       cancellable, error);
}

static bool describe(const Record *record, void *data, G_GNUC_UNUSED GError **error) {
    GString *out = data;
    g_string_append_printf(out, "%s%s%ld", record->sheet ? record->sheet : "",
                           record->sheet ? ":" : "", (long)record->line);
    if (record->problem) {
        g_string_append_printf(out, "! %s <%.*s>\n", strchr(record->problem->message, ':') + 2,
                               (int)record->size, record->text);
    } else {
        g_string_append_printf(out, " %.*s\n", (int)record->size, record->text);
    }
    return true;
}

static const char *read_described(Reader *reader, const ReadOptions *options) {
    GString *out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    if (!records_read(reader, options, describe, out, NULL, &error)) {
        assert_true(error_is(error, ERROR_INVALID));
        g_string_append_printf(out, "error: %s", error->message);
    }
    return keep_text(g_strchomp(g_strdelimit(g_string_free(out, FALSE), "\"", '\'')));
}

const char *records_in(GBytes *file, ReadOptions options) {
    g_autoptr(Reader) whole = reader_new_bytes(file);
    g_autoptr(Reader) source = reader_new_bytes(file);
    Trickle trickle = {{.read = read_few}, source, 0};
    const char *result = read_described(whole, &options);
    const char *trickled = read_described(&trickle.reader, &options);
    /* How far a damaged file gets, and how much of it an error quotes, depends on the buffers. */
    if (strstr(result, "error: ")) {
        assert_contains(trickled, "error: ");
    } else if (!strstr(result, "! not valid JSON")) {
        assert_string_equal(trickled, result);
    }
    return result;
}
