#include "penstock/base/terminal_writer.h"

#include "penstock/base/text.h"

#include <unistd.h>

enum {
    LONGEST_CHARACTER = 4
};

typedef struct {
    Writer writer;
    Writer *terminal;
    GString *held; /* a character or line end that may go on in the next piece */
} Escaper;

static bool pass_on(Escaper *self, size_t size, GCancellable *cancellable, GError **error) {
    g_autoptr(GString) text = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++) {
        if (self->held->str[i] != '\r' || self->held->str[i + 1] != '\n') {
            g_string_append_c(text, self->held->str[i]);
        }
    }
    g_string_erase(self->held, 0, (gssize)size);
    g_autofree char *safe = text_escape_lines(text->str, (gssize)text->len);
    return writer_write(self->terminal, safe, strlen(safe), cancellable, error);
}

static bool write_escaped(Writer *writer, const void *data, size_t size, GCancellable *cancellable,
                          GError **error) {
    Escaper *self = (Escaper *)writer;
    GString *held = g_string_append_len(self->held, data, (gssize)size);
    const char *end = held->str + held->len;
    const char *last = g_utf8_find_prev_char(end - MIN(held->len, LONGEST_CHARACTER), end);
    return pass_on(self, (size_t)((last ? last : end) - held->str), cancellable, error);
}

static bool finish_escaped(Writer *writer, GCancellable *cancellable, GError **error) {
    Escaper *self = (Escaper *)writer;
    return pass_on(self, self->held->len, cancellable, error);
}

static void free_escaper(Writer *writer) {
    g_autofree Escaper *self = (Escaper *)writer;
    writer_free(self->terminal);
    g_string_free(self->held, TRUE);
}

Writer *writer_new_terminal_safe(int descriptor, const char *name) {
    Writer *plain = writer_new_descriptor(descriptor, name);
    if (!isatty(descriptor)) {
        return plain;
    }
    Escaper *self = g_new(Escaper, 1);
    *self = (Escaper){{write_escaped, finish_escaped, free_escaper}, plain, g_string_new(NULL)};
    return &self->writer;
}
