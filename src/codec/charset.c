#include "filters.h"

#include "penstock/codec/records.h"

#include <errno.h>

typedef struct {
    Reader reader;
    Input *text;
    const char *encoding;
    GIConv converter;
    gint64 line;
} Converter;

static gssize read_converted(Reader *reader, void *buffer, size_t size,
                             G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    Converter *self = (Converter *)reader;
    Input *text = self->text;
    while (true) {
        char *out = buffer;
        gsize left = input_size(text);
        gsize room = size;
        gsize result = g_iconv(self->converter, (char **)&text->at, &left, &out, &room);
        bool invalid = result == (gsize)-1 && (errno == EILSEQ || text->ended);
        if (room < size || (text->ended && !invalid)) {
            self->line += count_line_ends(buffer, out);
            return (gssize)(size - room);
        }
        if (invalid) {
            fail(error, ERROR_INVALID, "line %ld is not %s text; set `encoding` to its charset",
                 (long)self->line, self->encoding);
            return -1;
        }
        if (!input_more(text, error)) {
            return -1;
        }
    }
}

static void free_converter(Reader *reader) {
    g_iconv_close(((Converter *)reader)->converter);
    g_free(reader);
}

Reader *charset_reader_new(Input *text, const char *encoding, GError **error) {
    GIConv converter = g_iconv_open("UTF-8", encoding);
    if ((gintptr)converter == -1) {
        fail(error, ERROR_USAGE,
             "%s is no known charset; common ones are UTF-8, windows-1252, ISO-8859-1 and UTF-16",
             encoding);
        return NULL;
    }
    Converter *self = g_new(Converter, 1);
    *self = (Converter){{read_converted, free_converter}, text, encoding, converter, 1};
    return &self->reader;
}

bool records_check_encoding(const char *encoding, GError **error) {
    g_autoptr(Reader) reader = charset_reader_new(NULL, encoding, error);
    return reader != NULL;
}
