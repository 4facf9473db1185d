#include "reading.h"
#include "unpack.h"

#include "penstock/base/text.h"

const char *const read_format_names[] = {"csv", "excel", "json", "xml", "lines", NULL};

static bool hand_over(Reading *reading, Record *record, GError **error) {
    record->sheet = reading->sheet;
    record->facts = &reading->facts;
    return reading->handle(record, reading->data, error);
}

bool reading_emit(Reading *reading, const char *text, size_t size, gint64 line, GError **error) {
    return hand_over(reading, &(Record){.text = text, .size = size, .line = line}, error);
}

bool reading_fail(const Reading *reading, gint64 line, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return reading->sheet ? fail(error, ERROR_INVALID, "sheet %s, row %ld: %s", reading->sheet,
                                 (long)line, problem)
                          : fail(error, ERROR_INVALID, "line %ld: %s", (long)line, problem);
}

bool reading_emit_bad(Reading *reading, const char *text, size_t size, gint64 line,
                      const char *problem, GError **error) {
    g_autoptr(GError) cause = NULL;
    reading_fail(reading, line, &cause, "%s", problem);
    return hand_over(reading, &(Record){.text = text, .size = size, .line = line, .problem = cause},
                     error);
}

bool reading_check_size(const Reading *reading, gint64 line, size_t size, GError **error) {
    ReadFormat format = reading->options->format;
    return size <= RECORD_SIZE_LIMIT ||
           reading_fail(reading, line, error, "the record is larger than the limit of 16 MiB%s",
                        format == READ_CSV ? "; is a quote left open?"
                        : format == READ_JSON || format == READ_XML
                            ? "; set `records` to the part that repeats"
                            : "");
}

const char *text_problem(const char *text, size_t size) {
    const char *stop = NULL;
    if (g_utf8_validate_len(text, size, &stop)) {
        return NULL;
    }
    return *stop == '\0'
               ? "it holds a NUL byte, so it is not text, or else needs `encoding` set to UTF-16LE"
               : "it is not UTF-8 text; set `encoding` to the file's charset, such as windows-1252";
}

static bool lines_read(Reading *reading, Input *input, GError **error) {
    for (gint64 line = 1;; line++) {
        size_t length = 0;
        size_t with_end = 0;
        if (!input_line(input, RECORD_SIZE_LIMIT, &length, &with_end, error) ||
            !reading_check_size(reading, line, length, error)) {
            return false;
        }
        if (with_end == 0) {
            return true;
        }
        const char *text = input->at;
        input->at += with_end;
        const char *problem = text_problem(text, length);
        if (strspn(text, " \t") < length &&
            !(problem ? reading_emit_bad(reading, text, length, line, problem, error)
                      : reading_emit(reading, text, length, line, error))) {
            return false;
        }
    }
}

static bool read_content(Reading *reading, Content *content, GError **error) {
    const ReadOptions *options = reading->options;
    if (content->workbook) {
        return options->format == READ_EXCEL
                   ? xlsx_read(reading, content->workbook, error)
                   : fail(error, ERROR_INVALID, "this is an Excel workbook; set `format` to excel");
    }
    if (content_refusal(content)) {
        return fail(error, ERROR_INVALID, "%s", content_refusal(content));
    }
    if (options->format == READ_EXCEL) {
        return fail(error, ERROR_INVALID,
                    "this is not an .xlsx workbook; if it is text, set `format` to csv");
    }
    if (!content_as_text(content, text_is_empty(options->encoding) ? NULL : options->encoding,
                         error)) {
        return false;
    }
    reading->facts.encoding = content->encoding;
    static bool (*const readers[])(Reading *, Input *, GError **) = {
        [READ_CSV] = csv_read,
        [READ_JSON] = json_read,
        [READ_XML] = xml_read,
        [READ_LINES] = lines_read,
    };
    return readers[options->format](reading, content->input, error);
}

bool records_read(Reader *source, const ReadOptions *options, RecordHandler handle, void *data,
                  GCancellable *cancellable, GError **error) {
    g_autoptr(Content) content = content_open(source, cancellable, error);
    if (content == NULL) {
        return false;
    }
    Reading reading = {options, handle, data, cancellable,
                       .facts = {.compression = content->compression}};
    return read_content(&reading, content, error);
}

typedef struct {
    Json *records;
    bool are_text;
} Collection;

static bool collect(const Record *record, void *data, GError **error) {
    Collection *collection = data;
    if (record->problem) {
        g_propagate_error(error, g_error_copy(record->problem));
        return false;
    }
    Json *value = collection->are_text ? json_new_string_sized(record->text, record->size)
                                       : json_parse(record->text, (gssize)record->size, error);
    return value && json_append(collection->records, value);
}

Json *records_read_all(Reader *source, const ReadOptions *options, GCancellable *cancellable,
                       GError **error) {
    g_autoptr(Json) records = json_new_array();
    Collection collection = {records, options->format == READ_LINES};
    return records_read(source, options, collect, &collection, cancellable, error)
               ? g_steal_pointer(&records)
               : NULL;
}
