#include "compress.h"
#include "grid.h"

enum {
    EXCEL_CELL_LIMIT = 32767
};

const char *const write_format_names[] = {"csv", "excel", "json", "jsonl", "buffer", NULL};
const char *const json_layout_names[] = {"array", "keyed", "per_record", NULL};
const char *const compression_names[] = {"none", "gzip", "zip", NULL};

typedef struct {
    const char *extension;
    const char *content_type;
} Kind;

static const Kind formats[] = {
    [WRITE_CSV] = {".csv", "text/csv"},
    [WRITE_EXCEL] = {".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
    [WRITE_JSON] = {".json", "application/json"},
    [WRITE_JSON_LINES] = {".jsonl", "application/x-ndjson"},
    [WRITE_BUFFER] = {"", "application/octet-stream"},
};

static const Kind compressions[] = {
    [COMPRESS_GZIP] = {".gz", "application/gzip"},
    [COMPRESS_ZIP] = {".zip", "application/zip"},
};

struct Encoder {
    const WriteOptions *options;
    Grid *grid; /* for the formats that are tables */
    Spool *out;
    GString *text;
    gint64 records;
    GError *fault; /* that left the content incomplete */
};

Encoder *encoder_new(const WriteOptions *options) {
    Encoder *encoder = g_new(Encoder, 1);
    *encoder = (Encoder){options, .out = spool_new(SPOOL_MEMORY), .text = g_string_new(NULL)};
    if (options->format == WRITE_CSV || options->format == WRITE_EXCEL) {
        encoder->grid = grid_new(options->format == WRITE_EXCEL ? EXCEL_CELL_LIMIT : 0);
    }
    return encoder;
}

void encoder_free(Encoder *encoder) {
    if (encoder) {
        grid_free(encoder->grid);
        spool_unref(encoder->out);
        g_string_free(encoder->text, TRUE);
        g_clear_error(&encoder->fault);
        g_free(encoder);
    }
}

gint64 encoder_size(const Encoder *encoder) {
    return encoder->grid ? grid_size(encoder->grid) : spool_size(encoder->out);
}

static bool is_sound(const Encoder *encoder, GError **error) {
    if (encoder->fault) {
        g_propagate_error(error, g_error_copy(encoder->fault));
    }
    return encoder->fault == NULL;
}

static bool store_text(Encoder *encoder, GError **error) {
    if (encoder->fault == NULL) {
        spool_append(encoder->out, encoder->text->str, encoder->text->len, &encoder->fault);
    }
    return is_sound(encoder, error);
}

/* How deep in a JSON file the records stand. */
static int record_depth(const WriteOptions *options) {
    if (options->format != WRITE_JSON || options->layout == LAYOUT_PER_RECORD) {
        return 0;
    }
    return options->layout == LAYOUT_KEYED ? 2 : 1;
}

static void break_line(Encoder *encoder, int depth) {
    if (encoder->options->pretty) {
        g_string_append_len(encoder->text, "\n    ", 1 + 2 * depth);
    }
}

static void open_array(Encoder *encoder) {
    const WriteOptions *options = encoder->options;
    if (options->layout == LAYOUT_KEYED) {
        g_string_append_c(encoder->text, '{');
        break_line(encoder, 1);
        json_append_quoted(encoder->text, options->key, strlen(options->key));
        g_string_append(encoder->text, options->pretty ? ": " : ":");
    }
    g_string_append_c(encoder->text, '[');
}

static GString *start_record(Encoder *encoder) {
    int depth = record_depth(encoder->options);
    g_string_truncate(encoder->text, 0);
    if (depth > 0) {
        encoder->records == 0 ? open_array(encoder) : (void)g_string_append_c(encoder->text, ',');
        break_line(encoder, depth);
    }
    encoder->records++;
    return encoder->text;
}

static bool end_record(Encoder *encoder, GError **error) {
    if (record_depth(encoder->options) == 0) {
        g_string_append_c(encoder->text, '\n');
    }
    return store_text(encoder, error);
}

bool encoder_takes_lines(const Encoder *encoder) {
    return !encoder->grid && !(encoder->options->format == WRITE_JSON && encoder->options->pretty);
}

bool encoder_add_line(Encoder *encoder, const char *text, size_t size, GError **error) {
    g_string_append_len(start_record(encoder), text, (gssize)size);
    return end_record(encoder, error);
}

bool encoder_add(Encoder *encoder, const Json *record, GError **error) {
    if (encoder->grid == NULL) {
        GString *text = start_record(encoder);
        encoder_takes_lines(encoder)
            ? json_append_compact(text, record)
            : json_append_pretty(text, record, record_depth(encoder->options));
        return end_record(encoder, error);
    }
    if (encoder->fault == NULL && !grid_add(encoder->grid, record, &encoder->fault) &&
        error_is(encoder->fault, ERROR_INVALID)) {
        g_propagate_error(error, g_steal_pointer(&encoder->fault));
        return false;
    }
    return is_sound(encoder, error);
}

bool encoder_add_stream(Encoder *encoder, Reader *bytes, GCancellable *cancellable,
                        GError **error) {
    g_autoptr(Writer) writer = spool_writer(encoder->out);
    if (encoder->fault == NULL) {
        stream_copy(bytes, writer, cancellable, &encoder->fault);
    }
    return is_sound(encoder, error);
}

static bool finish_content(Encoder *encoder, GCancellable *cancellable, GError **error) {
    const WriteOptions *options = encoder->options;
    if (encoder->grid) {
        return (options->format == WRITE_CSV ? csv_write_grid : xlsx_write_grid)(
            encoder->grid, options, encoder->out, cancellable, error);
    }
    int depth = record_depth(options);
    g_string_truncate(encoder->text, 0);
    if (depth > 0 && encoder->records == 0) {
        open_array(encoder);
    }
    for (int level = depth - 1; level >= 0; level--) {
        break_line(encoder, level);
        g_string_append_c(encoder->text, level == depth - 1 ? ']' : '}');
    }
    g_string_append(encoder->text, depth > 0 ? "\n" : "");
    return store_text(encoder, error);
}

char *file_name_stem(const char *name) {
    static const char *const extensions[] = {".gz",    ".gzip",   ".zip", ".zz",   ".zlib", ".z",
                                             ".csv",   ".tsv",    ".txt", ".xlsx", ".xlsm", ".json",
                                             ".jsonl", ".ndjson", ".xml", ".log",  ".dat"};
    char *stem = g_strdup(name);
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        char *dot = strrchr(stem, '.');
        if (dot && dot > stem && g_ascii_strcasecmp(dot, extensions[i]) == 0) {
            *dot = '\0';
        }
    }
    return stem;
}

EncodedFile *encoder_finish(Encoder *encoder, const char *name, GCancellable *cancellable,
                            GError **error) {
    const WriteOptions *options = encoder->options;
    if (!is_sound(encoder, error) || !finish_content(encoder, cancellable, error)) {
        return NULL;
    }
    const Kind *format = &formats[options->format];
    const Kind *packing = options->compression ? &compressions[options->compression] : NULL;
    g_autofree char *stem = *format->extension ? file_name_stem(name) : g_strdup(name);
    g_autofree char *inner = g_strconcat(stem, format->extension, NULL);
    Spool *content = packing == NULL ? spool_ref(encoder->out)
                     : options->compression == COMPRESS_GZIP
                         ? compress_gzip(encoder->out, cancellable, error)
                         : compress_zip(encoder->out, inner, cancellable, error);
    if (content == NULL) {
        return NULL;
    }
    EncodedFile *file = g_new(EncodedFile, 1);
    *file = (EncodedFile){content, g_strconcat(inner, packing ? packing->extension : "", NULL),
                          (packing ? packing : format)->content_type};
    return file;
}

void encoded_file_free(EncodedFile *file) {
    spool_unref(file->content);
    g_free(file->name);
    g_free(file);
}
