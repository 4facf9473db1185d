/* An object's bytes on standard output: as they are, except that a terminal gets them escaped. */
#include "s3.h"

#include "penstock/service/object_stream.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum {
    READS_AT_ONCE = 10
};

typedef struct {
    Writer writer;
    GString *held; /* for a terminal: a character or line end that may go on in the next piece */
} Output;

static bool put(const char *bytes, size_t size, GError **error) {
    return (fwrite(bytes, 1, size, stdout) == size && fflush(stdout) == 0) ||
           fail_errno(error, "cannot write standard output");
}

static bool put_escaped(GString *held, size_t size, GError **error) {
    g_autoptr(GString) text = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++) {
        if (held->str[i] != '\r' || held->str[i + 1] != '\n') {
            g_string_append_c(text, held->str[i]);
        }
    }
    g_string_erase(held, 0, (gssize)size);
    g_autofree char *safe = text_escape_lines(text->str, (gssize)text->len);
    return put(safe, strlen(safe), error);
}

static bool write_output(Writer *writer, const void *data, size_t size,
                         G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    GString *held = ((Output *)writer)->held;
    if (held == NULL) {
        return put(data, size, error);
    }
    g_string_append_len(held, data, (gssize)size);
    const char *last = g_utf8_find_prev_char(held->str, held->str + held->len);
    return put_escaped(held, last ? (size_t)(last - held->str) : held->len, error);
}

static bool finish_output(Writer *writer, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    GString *held = ((Output *)writer)->held;
    return held == NULL || put_escaped(held, held->len, error);
}

static void free_output(Writer *writer) {
    g_autofree Output *output = (Output *)writer;
    if (output->held) {
        g_string_free(output->held, TRUE);
    }
}

bool s3_print_object(const Location *object, gint64 offset, gint64 length,
                     GCancellable *cancellable, GError **error) {
    S3Object source = location_object(object);
    g_autoptr(Reader) reader =
        object_reader_new(object->session, &source, offset, length, cancellable, error);
    if (reader) {
        object_reader_hurry(reader, READS_AT_ONCE);
    }
    Output *output = g_new(Output, 1);
    *output = (Output){{write_output, finish_output, free_output},
                       isatty(STDOUT_FILENO) ? g_string_new(NULL) : NULL};
    g_autoptr(Writer) writer = &output->writer;
    if (reader && object_reader_drain(reader, writer, cancellable, error) &&
        writer_finish(writer, cancellable, error)) {
        return true;
    }
    /* A reader that has seen enough, such as head, needs no complaint. */
    if (cli_output_failed() && strstr((*error)->message, g_strerror(EPIPE))) {
        g_clear_error(error);
    }
    return false;
}
