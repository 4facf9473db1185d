/* An object's bytes on standard output: as they are, except that a terminal gets them escaped. */
#include "s3.h"

#include "penstock/base/terminal_writer.h"
#include "penstock/service/object_stream.h"

#include <errno.h>
#include <unistd.h>

enum {
    READS_AT_ONCE = 10
};

bool s3_print_object(const Location *object, gint64 offset, gint64 length,
                     GCancellable *cancellable, GError **error) {
    S3Object source = location_object(object);
    g_autoptr(Reader) reader =
        object_reader_new(object->session, &source, offset, length, cancellable, error);
    if (reader == NULL) {
        return false;
    }
    object_reader_hurry(reader, READS_AT_ONCE);
    g_autoptr(Writer) writer = writer_new_terminal_safe(STDOUT_FILENO, "standard output");
    if (object_reader_drain(reader, writer, cancellable, error) &&
        writer_finish(writer, cancellable, error)) {
        return true;
    }
    /* A reader that has seen enough, such as head, needs no complaint. */
    g_autofree char *closed = g_strconcat("standard output: ", g_strerror(EPIPE), NULL);
    if (strstr((*error)->message, closed)) {
        g_clear_error(error);
    }
    return false;
}
