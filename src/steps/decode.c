#include "field_checks.h"
#include "steps.h"

#include "penstock/base/text.h"
#include "penstock/codec/records.h"

typedef struct {
    int format;
    bool header;
    char *delimiter;
    char *encoding;
    char *sheet;
    char *records;
    gint64 header_line;
    bool pad;
} State;

static const Field fields[] = {
    {.name = "format",
     .label = "Format",
     .type = FIELD_CHOICE,
     .required = true,
     .choices = read_format_names,
     .offset = offsetof(State, format),
     .help = "What the file holds. ZIP, gzip and zlib are unpacked by themselves."},
    {.name = "header",
     .label = "Header row",
     .type = FIELD_BOOLEAN,
     .fallback = "true",
     .shown_when = "format=csv|excel",
     .offset = offsetof(State, header),
     .help = "The first row names the columns. Without one, each row is an array."},
    {.name = "delimiter",
     .label = "Delimiter",
     .type = FIELD_TEXT,
     .shown_when = "format=csv",
     .choices = DELIMITER_CHOICES,
     .offset = offsetof(State, delimiter),
     .help = "A name, or the characters themselves. Taken from the file when not set."},
    {.name = "sheet",
     .label = "Sheet",
     .type = FIELD_TEXT,
     .shown_when = "format=excel",
     .offset = offsetof(State, sheet),
     .help = "Its name or number. All sheets when not set."},
    {.name = "records",
     .label = "Records",
     .type = FIELD_TEXT,
     .shown_when = "format=json|xml",
     .offset = offsetof(State, records),
     .help = "Where they are: a path such as $.orders, or an XML element such as order."},
    {.name = "encoding",
     .label = "Encoding",
     .type = FIELD_TEXT,
     .shown_when = "format=csv|json|xml|lines",
     .choices = CHOICES("UTF-8", "windows-1252", "ISO-8859-1", "UTF-16", "Shift_JIS"),
     .offset = offsetof(State, encoding),
     .help = "The file's charset, if it is not UTF-8."},
    {.name = "header_line",
     .label = "Header on line",
     .type = FIELD_INTEGER,
     .maximum = G_MAXINT,
     .advanced = true,
     .shown_when = "header",
     .offset = offsetof(State, header_line),
     .help = "The line or row that the header stands on. Found below any title when not set."},
    {.name = "pad",
     .label = "Allow short rows",
     .type = FIELD_BOOLEAN,
     .fallback = "false",
     .advanced = true,
     .shown_when = "format=csv",
     .offset = offsetof(State, pad),
     .help = "Take the missing last cells of a row as empty. Otherwise it is a bad row."},
    {0},
};

static void check_settings(Step *step) {
    check_field_with(step, "delimiter", records_check_delimiter);
    check_field_with(step, "encoding", records_check_encoding);
    if (((const State *)step_state(step))->format == READ_JSON) {
        check_field_with(step, "records", records_check_json_path);
    }
}

typedef struct {
    StepCall *call;
    Message *parent;
    ReadFormat format;
    bool of_file;
    gint64 count;
    /* A document's first record waits for the second, since if it is the only one it stands for
     * the whole file, and a filter that drops it must leave the file at its source. */
    Message *first;
    bool given_up; /* by the rest of the flow, whose error is passed on untouched */
} Decoding;

static void name_file(const Message *message, GError **error) {
    const char *path = message_header_text(message, "filePath");
    if (path && message_is_file(message)) {
        bool has_place = g_str_has_prefix((*error)->message, "line ") ||
                         g_str_has_prefix((*error)->message, "sheet ");
        g_prefix_error(error, "%s%s ", g_str_equal(path, "-") ? "standard input" : path,
                       has_place ? "," : ":");
    }
}

static bool emit_first(Decoding *decoding, bool is_piece, GError **error) {
    g_autoptr(Message) first = g_steal_pointer(&decoding->first);
    if (first && is_piece) {
        message_mark_piece(first);
    }
    return first == NULL || step_emit(decoding->call, first, error);
}

static bool pass_on(Decoding *decoding, const Record *record, GError **error) {
    GBytes *bytes = g_bytes_new(record->text, record->size);
    bool is_json = record->problem == NULL && decoding->format != READ_LINES;
    g_autoptr(Message) child = message_new_child(
        decoding->parent, is_json ? body_new_record_text(bytes) : body_new_bytes(bytes));
    message_set_line(child, record->line);
    message_set_header_text(child, "sheetName", record->sheet);
    bool of_document = decoding->format == READ_JSON || decoding->format == READ_XML;
    if (decoding->count++ == 0 && decoding->of_file && of_document && is_json) {
        decoding->first = g_steal_pointer(&child);
        return true;
    }
    if (decoding->of_file) {
        message_mark_piece(child);
    }
    if (record->problem == NULL) {
        return step_emit(decoding->call, child, error);
    }
    GError *cause = g_error_copy(record->problem);
    name_file(decoding->parent, &cause);
    return step_fail_record(decoding->call, child, cause, error);
}

static bool handle_record(const Record *record, void *data, GError **error) {
    Decoding *decoding = data;
    decoding->given_up = !emit_first(decoding, true, error) || !pass_on(decoding, record, error);
    return !decoding->given_up;
}

static bool decode_body(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    ReadOptions options = {(ReadFormat)state->format, !state->header, state->delimiter,
                           state->encoding,           state->sheet,   state->records,
                           state->header_line,        state->pad};
    Decoding decoding = {call, message, options.format, .of_file = message_is_file(message)};
    g_autoptr(Reader) reader = body_open(message_body(message), call_cancellable(call), error);
    if (reader == NULL) {
        return false;
    }
    if (records_read(reader, &options, handle_record, &decoding, call_cancellable(call), error)) {
        return emit_first(&decoding, false, error);
    }
    g_clear_pointer(&decoding.first, message_free);
    if (!decoding.given_up && error && error_is(*error, ERROR_INVALID)) {
        name_file(message, error);
    }
    return false;
}

static bool decode_message(StepCall *call, Message *message, GError **error) {
    /* In both cases s3.event has passed on the notification in place of the object. */
    const char *status = message_header_text(message, "s3FetchStatus");
    if (text_equal(status, "OVERSIZED")) {
        const char *key = message_header_text(message, "s3ObjectKey");
        return fail(error, ERROR_INVALID,
                    "%s was not fetched, being larger than s3.event's `max_size`",
                    key ? key : "the object");
    }
    return text_equal(status, "NOT_APPLICABLE") || decode_body(call, message, error);
}

const StepType decode_step = {
    .name = "decode",
    .summary = "Read records from CSV, Excel, JSON, XML or lines",
    .fields = fields,
    .state_size = sizeof(State),
    .splits = true,
    .check = check_settings,
    .process = decode_message,
};
