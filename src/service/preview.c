/* Fetches as much of a file as a preview needs, and describes the result. */
#include "preview_content.h"

#include "penstock/base/text.h"
#include "penstock/service/object_stream.h"

#include <sys/stat.h>

enum {
    FETCH_SIZE = 2 * PREVIEW_SIZE,
    ARCHIVE_LIMIT = 64 * 1024 * 1024,
};

static bool fetch_start(Reader *reader, Spool *start, GCancellable *cancellable, GError **error) {
    g_autofree char *buffer = g_malloc(FETCH_SIZE);
    gssize count = reader_fill(reader, buffer, FETCH_SIZE, cancellable, error);
    return count >= 0 && spool_append(start, buffer, (size_t)count, error);
}

/* A ZIP file's index is at its end. */
static bool needs_rest(const Spool *start, gint64 size) {
    char mark[4];
    return size > spool_size(start) && size <= ARCHIVE_LIMIT && spool_size(start) > 4 &&
           spool_read(start, 0, mark, sizeof mark, NULL) && memcmp(mark, "PK\3\4", 4) == 0;
}

static bool fetch_rest(Reader *reader, Spool *start, GCancellable *cancellable, GError **error) {
    g_autoptr(Writer) writer = spool_writer(start);
    return reader && stream_copy(reader, writer, cancellable, error);
}

Preview *preview_file(const char *path, const PreviewOptions *options, GCancellable *cancellable,
                      GError **error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        fail(error, ERROR_INVALID, "%s is not an ordinary file", path);
        return NULL;
    }
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(Reader) reader = reader_new_file(absolute, error);
    g_autoptr(Spool) start = spool_new(2 * FETCH_SIZE);
    if (reader == NULL || !fetch_start(reader, start, cancellable, error) ||
        (needs_rest(start, status.st_size) && !fetch_rest(reader, start, cancellable, error))) {
        return NULL;
    }
    return preview_content(start, path, status.st_size, options, cancellable, error);
}

Preview *preview_object(Session *session, const S3Object *object, const PreviewOptions *options,
                        GCancellable *cancellable, GError **error) {
    g_autoptr(Spool) start = spool_new(2 * FETCH_SIZE);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Reader) reader =
        object_reader_new(session, object, 0, FETCH_SIZE, cancellable, &cause);
    /* An empty object has no first byte to start a range at. */
    if (error_has_remote_code(cause, "InvalidRange")) {
        return preview_content(start, object->key, 0, options, cancellable, error);
    }
    if (reader == NULL) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    gint64 size = object_reader_size(reader);
    if (!fetch_start(reader, start, cancellable, error)) {
        return NULL;
    }
    if (needs_rest(start, size)) {
        S3Object same = *object;
        same.etag = object_reader_etag(reader);
        g_autoptr(Reader) rest =
            object_reader_new(session, &same, spool_size(start), 0, cancellable, error);
        if (!fetch_rest(rest, start, cancellable, error)) {
            return NULL;
        }
    }
    return preview_content(start, object->key, size, options, cancellable, error);
}

char *preview_summary(const Preview *preview) {
    static const char *const kinds[] = {[PREVIEW_BYTES] = "Binary",
                                        [PREVIEW_TEXT] = "Text",
                                        [PREVIEW_JSON] = "JSON",
                                        [PREVIEW_XML] = "XML",
                                        [PREVIEW_TABLE] = "CSV"};
    GString *text = g_string_new(preview->sheets->len > 0 ? "Excel" : kinds[preview->kind]);
    g_autofree char *amount = preview->kind == PREVIEW_TABLE
                                  ? text_plural(preview->rows->len, "row")
                                  : text_size(g_bytes_get_size(preview->bytes));
    const char *details[] = {preview->delimiter, preview->encoding, preview->compression};
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
        if (details[i]) {
            g_string_append_printf(text, ", %s", details[i]);
        }
    }
    g_string_append_printf(text, ", %s%s", preview->cut_off ? "first " : "", amount);
    return g_string_free(text, FALSE);
}

Json *preview_decode_step(const Preview *preview) {
    if (preview->format == NULL) {
        return NULL;
    }
    Json *step = json_new_object();
    json_add_string(step, "type", "decode");
    json_add_string(step, "format", preview->format);
    json_add_string(step, "delimiter", preview->delimiter);
    json_add_string(step, "encoding", preview->encoding);
    json_add_string(step, "sheet", preview->sheets->len > 1 ? preview->sheet : NULL);
    json_add_string(step, "records", preview->records);
    return step;
}
