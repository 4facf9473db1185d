#include "unpack.h"

#include "filters.h"

enum {
    LAYER_LIMIT = 3,
    NAMES_SHOWN = 3,
};

/* Compares what comes out of a layer with the outermost file, so that nesting hides no bomb. */
typedef struct {
    Reader reader;
    Reader *source;
    const Input *outermost;
    gint64 total;
} Guard;

static gssize read_guarded(Reader *reader, void *buffer, size_t size, GCancellable *cancellable,
                           GError **error) {
    Guard *guard = (Guard *)reader;
    gssize count = reader_read(guard->source, buffer, size, cancellable, error);
    guard->total += MAX(count, 0);
    return count < 0 || check_unpacked_size(guard->total, guard->outermost->total, error) ? count
                                                                                          : -1;
}

static void free_guard(Reader *reader) {
    reader_free(((Guard *)reader)->source);
    g_free(reader);
}

/* Takes the reader, which may be NULL after a failure. */
static bool add_layer(Content *content, Reader *reader, GError **error) {
    if (reader == NULL) {
        return false;
    }
    Guard *guard = g_new(Guard, 1);
    *guard = (Guard){{read_guarded, free_guard}, reader, content->readers->pdata[0], 0};
    content->input = input_new(&guard->reader, content->input->cancellable);
    g_ptr_array_add(content->readers, guard);
    g_ptr_array_add(content->readers, content->input);
    return input_want(content->input, 4, error);
}

/* Some zlib headers are also ordinary text, such as "80" or "x^", but then what follows is not. */
static bool is_zlib(const Input *input) {
    const guchar *start = (const guchar *)input->at;
    if (input_size(input) < 2 || (start[0] & 0x8f) != 8 || (start[1] & 0x20) != 0 ||
        (start[0] << 8 | start[1]) % 31 != 0) {
        return false;
    }
    for (size_t i = 0; i < MIN(input_size(input), 64); i++) {
        if (start[i] < '\t' || (start[i] > '\r' && start[i] < ' ')) {
            return true;
        }
    }
    return start[0] == 0x78 && start[1] != '^';
}

static const char *only_file(const Zip *zip, GError **error) {
    const GPtrArray *names = zip_names(zip);
    g_autoptr(GString) shown = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const char *slash = strchr(g_str_has_prefix(name, "./") ? name + 2 : name, '/');
        if (slash) {
            fail(error, ERROR_INVALID,
                 "the ZIP archive holds a folder (%.*s); it must hold a single file and no folder",
                 (int)(slash + 1 - name), name);
            return NULL;
        }
        if (i <= NAMES_SHOWN) {
            g_string_append_printf(shown, "%s%s", i ? ", " : "", i < NAMES_SHOWN ? name : "...");
        }
    }
    if (names->len != 1) {
        fail(error, ERROR_INVALID,
             "the ZIP archive holds %u files (%s); it must hold a single file", names->len,
             names->len ? shown->str : "it is empty");
        return NULL;
    }
    return names->pdata[0];
}

static bool open_zip(Content *content, GError **error) {
    Zip *zip = zip_new(&content->input->reader, content->input->cancellable, error);
    if (zip == NULL) {
        return false;
    }
    g_ptr_array_add(content->archives, zip);
    if (zip_has(zip, "_rels/.rels")) {
        content->workbook = zip;
        return true;
    }
    if (zip_has(zip, "META-INF/manifest.xml")) {
        return fail(error, ERROR_INVALID, "this is an OpenDocument file; save it as .xlsx or CSV");
    }
    content->member = only_file(zip, error);
    return content->member && add_layer(content, zip_open(zip, content->member, error), error);
}

static const char *compression_of(const Input *input) {
    if (input_starts_with(input, "PK\3\4") || input_starts_with(input, "PK\5\6")) {
        return "zip";
    }
    return input_starts_with(input, "\x1f\x8b") ? "gzip" : is_zlib(input) ? "zlib" : NULL;
}

static bool unpack(Content *content, GError **error) {
    const char *kind = NULL;
    for (int depth = 0; !content->workbook && (kind = compression_of(content->input)); depth++) {
        if (depth == LAYER_LIMIT) {
            return fail(error, ERROR_INVALID,
                        "the file is compressed more than the limit of %d times over", LAYER_LIMIT);
        }
        bool opened =
            g_str_equal(kind, "zip")
                ? open_zip(content, error)
                : input_want(content->input, 1024, error) &&
                      add_layer(content,
                                inflate_reader_new(content->input, g_str_equal(kind, "gzip")),
                                error);
        if (!opened) {
            return false;
        }
        if (depth == 0 && content->workbook == NULL) {
            content->compression = kind;
        }
    }
    return true;
}

Content *content_open(Reader *source, GCancellable *cancellable, GError **error) {
    g_autoptr(Content) content = g_new0(Content, 1);
    content->readers = g_ptr_array_new_with_free_func((GDestroyNotify)reader_free);
    content->archives = g_ptr_array_new_with_free_func((GDestroyNotify)zip_free);
    content->input = input_new(source, cancellable);
    g_ptr_array_add(content->readers, content->input);
    return input_want(content->input, 4, error) && unpack(content, error)
               ? g_steal_pointer(&content)
               : NULL;
}

void content_free(Content *content) {
    if (content) {
        g_ptr_array_unref(content->readers);
        g_ptr_array_unref(content->archives);
        g_free(content);
    }
}

const char *content_refusal(const Content *content) {
    enum {
        TAR_MARK = 257
    };
    const Input *input = content->input;
    size_t size = input_size(input);
    if (input_starts_with(input, "\xd0\xcf\x11\xe0")) {
        return "this is an old .xls workbook, or one with a password; save it as a plain .xlsx";
    }
    if (size > TAR_MARK + 5 && memcmp(input->at + TAR_MARK - 1, "\0ustar", 6) == 0) {
        return "this is a tar archive; send a single file, plain or as gzip, ZIP or zlib";
    }
    if (input_starts_with(input, "\x28\xb5\x2f\xfd") ||
        input_starts_with(input, "\xfd"
                                 "7zXZ") ||
        input_starts_with(input, "7z\xbc\xaf") ||
        (input_starts_with(input, "BZh") && size > 10 && memcmp(input->at + 4, "1AY&SY", 6) == 0)) {
        return "this file is packed with zstd, xz, 7-Zip or bzip2; use gzip, ZIP or zlib";
    }
    return NULL;
}

#define UTF8_MARK "\xef\xbb\xbf"

bool content_as_text(Content *content, const char *encoding, GError **error) {
    Input *input = content->input;
    if (input_starts_with(input, "\xff\xfe") || input_starts_with(input, "\xfe\xff")) {
        encoding = input_starts_with(input, "\xff\xfe\0\0") ? "UTF-32" : "UTF-16";
    } else if (encoding && (input_starts_with(input, UTF8_MARK) ||
                            g_ascii_strcasecmp(encoding, "UTF-8") == 0)) {
        encoding = NULL;
    }
    content->encoding = encoding;
    if (encoding && !add_layer(content, charset_reader_new(input, encoding, error), error)) {
        return false;
    }
    if (input_starts_with(content->input, UTF8_MARK)) {
        content->input->at += strlen(UTF8_MARK);
    }
    return true;
}
