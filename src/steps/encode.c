#include "alarm.h"
#include "field_checks.h"
#include "steps.h"

#include "penstock/base/digest.h"
#include "penstock/base/workers.h"
#include "penstock/codec/encoder.h"
#include "penstock/codec/records.h"

/* A file in the making. */
typedef struct {
    Encoder *encoder;
    Json *headers; /* those that all its messages agree on; NULL while it has none */
    gint64 count;
    GPtrArray *pendings; /* when gathered from single messages */
    GString *origins;    /* and where each came from */
} Output;

typedef struct {
    int format;
    bool header;
    char *delimiter;
    char *sheet;
    int layout;
    char *key;
    bool pretty;
    int compress;
    gint64 max_records;
    gint64 max_size;
    gint64 max_age;

    WriteOptions options;
    GMutex lock;
    Output *gathering;
    Alarm *alarm;
} State;

static const Field fields[] = {
    {.name = "format",
     .label = "Format",
     .type = FIELD_CHOICE,
     .required = true,
     .choices = write_format_names,
     .offset = offsetof(State, format),
     .help = "What to write. A buffer is the message's bytes as they are."},
    {.name = "header",
     .label = "Header row",
     .type = FIELD_BOOLEAN,
     .fallback = "true",
     .shown_when = "format=csv|excel",
     .offset = offsetof(State, header),
     .help = "Start with a row that names the columns."},
    {.name = "delimiter",
     .label = "Delimiter",
     .type = FIELD_TEXT,
     .fallback = "comma",
     .choices = DELIMITER_CHOICES,
     .shown_when = "format=csv",
     .offset = offsetof(State, delimiter),
     .help = "A name, or the characters themselves."},
    {.name = "sheet",
     .label = "Sheet",
     .type = FIELD_TEXT,
     .fallback = "Sheet 1",
     .shown_when = "format=excel",
     .offset = offsetof(State, sheet),
     .help = "The sheet's name."},
    {.name = "layout",
     .label = "Layout",
     .type = FIELD_CHOICE,
     .fallback = "array",
     .choices = json_layout_names,
     .shown_when = "format=json",
     .offset = offsetof(State, layout),
     .help = "One array, an array under a key, or a file for each record."},
    {.name = "key",
     .label = "Key",
     .type = FIELD_TEXT,
     .required = true,
     .shown_when = "layout=keyed",
     .offset = offsetof(State, key),
     .help = "The name that the array stands under."},
    {.name = "pretty",
     .label = "Pretty",
     .type = FIELD_BOOLEAN,
     .fallback = "true",
     .shown_when = "format=json",
     .offset = offsetof(State, pretty),
     .help = "Indent the JSON, which makes it larger."},
    {.name = "compress",
     .label = "Compress",
     .type = FIELD_CHOICE,
     .fallback = "none",
     .choices = compression_names,
     .offset = offsetof(State, compress),
     .help = "Pack the file as gzip or ZIP."},
    {.name = "max_records",
     .label = "Most records",
     .type = FIELD_INTEGER,
     .fallback = "1000",
     .advanced = true,
     .offset = offsetof(State, max_records),
     .help = "Single messages in one file; 0 for no limit. A collected file is never cut."},
    {.name = "max_size",
     .label = "Most bytes",
     .type = FIELD_SIZE,
     .fallback = "16MiB",
     .advanced = true,
     .offset = offsetof(State, max_size),
     .help = "Close a file of single messages at this size, before compression."},
    {.name = "max_age",
     .label = "Longest wait",
     .type = FIELD_DURATION,
     .fallback = "10s",
     .advanced = true,
     .offset = offsetof(State, max_age),
     .help = "Close a file of single messages this long after its first."},
    {0},
};

static void check_settings(Step *step) {
    if (step_value(step, "key") && !pairs_get(step_values(step), "layout")) {
        step_problem(step, "key", "needs \"layout\": \"keyed\"");
    }
    check_field_with(step, "delimiter", records_check_delimiter);
    check_field_with(step, "sheet", encoder_check_sheet);
}

static Output *output_new(const State *state) {
    Output *output = g_new0(Output, 1);
    output->encoder = encoder_new(&state->options);
    return output;
}

static void output_free(Output *output) {
    encoder_free(output->encoder);
    json_free(output->headers);
    if (output->origins) {
        g_string_free(output->origins, TRUE);
    }
    g_free(output);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* One record's country must not file a whole output under that country. */
static void keep_common_headers(Output *output, const Message *message) {
    if (output->headers == NULL) {
        output->headers = message_headers(message);
        return;
    }
    for (Json *header = json_first(output->headers), *next = NULL; header; header = next) {
        next = json_next(header);
        if (!json_equal(header, message_header(message, json_name(header)))) {
            json_free(json_detach(output->headers, header));
        }
    }
}

/* Text that is not JSON can still be a string, unless it is a file that nobody has decoded. */
static bool add_as_text(Output *output, const Message *message, GBytes *bytes, GError **error) {
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (message_is_file(message)) {
        return fail(error, ERROR_INVALID, "the file is not a record; put a decode step first");
    }
    g_autoptr(Json) text = json_new_text(data ? data : "", size, error);
    return text && encoder_add(output->encoder, text, error);
}

static bool add_body(StepCall *call, Output *output, const Message *message, GError **error) {
    const State *state = call_state(call);
    Body *body = message_body(message);
    bool as_line = encoder_takes_lines(output->encoder) &&
                   (body_is_record(body) || state->format == WRITE_BUFFER);
    g_autoptr(GError) cause = NULL;
    const Json *record = as_line ? NULL : body_record(body, call_cancellable(call), &cause);
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (record) {
        return encoder_add(output->encoder, record, error);
    }
    GBytes *bytes = body_bytes(body, call_cancellable(call), error);
    return bytes && (as_line ? encoder_add_line(output->encoder, g_bytes_get_data(bytes, NULL),
                                                g_bytes_get_size(bytes), error)
                             : add_as_text(output, message, bytes, error));
}

static bool add_message(StepCall *call, Output *output, const Message *message, GError **error) {
    if (!add_body(call, output, message, error)) {
        return false;
    }
    keep_common_headers(output, message);
    output->count++;
    return true;
}

static Reader *open_spool(void *spool, G_GNUC_UNUSED GCancellable *cancellable,
                          G_GNUC_UNUSED GError **error) {
    return spool_reader(spool);
}

/* Makes the output the body of `message`. */
static bool finish_into(Step *step, Output *output, const char *name, Message *message,
                        GError **error) {
    g_autoptr(EncodedFile) file =
        encoder_finish(output->encoder, name, step_cancellable(step), error);
    if (file == NULL) {
        return false;
    }
    gint64 size = spool_size(file->content);
    message_set_body(message, body_new_stream(open_spool, spool_ref(file->content),
                                              (GDestroyNotify)spool_unref, size));
    if (output->headers) {
        json_remove(output->headers, "lineNumber");
        message_replace_headers(message, g_steal_pointer(&output->headers));
    }
    g_autofree char *path = g_strdup(message_header_text(message, "filePath"));
    message_mark_file(message, file->name, path ? path : file->name, size);
    message_set_header_text(message, "contentType", file->content_type);
    return true;
}

/* The collected file's name; otherwise STEP_EXCHANGEID. A piece adds its position. */
static char *name_after(const Step *step, const Message *message, bool keeps_extension) {
    const char *file = message_header_text(message, "fileName");
    g_autofree char *position = message_position(message);
    if (file && keeps_extension && *position == '\0') {
        return g_strdup(file);
    }
    g_autofree char *stem =
        file ? file_name_stem(file)
             : g_strconcat(step_name(step), "_", message_header_text(message, "exchangeId"), NULL);
    return g_strconcat(stem, *position ? "_" : "", position, NULL);
}

static bool encode_alone(StepCall *call, Message *message, GError **error) {
    Step *step = call_step(call);
    const State *state = call_state(call);
    g_autoptr(Output) output = output_new(state);
    if (state->format == WRITE_BUFFER) {
        g_autoptr(Reader) bytes = body_open(message_body(message), call_cancellable(call), error);
        if (!bytes || !encoder_add_stream(output->encoder, bytes, call_cancellable(call), error)) {
            return false;
        }
    } else if (!add_body(call, output, message, error)) {
        return false;
    }
    g_autofree char *name = name_after(step, message, state->format == WRITE_BUFFER);
    return finish_into(step, output, name, message, error) && step_emit(call, message, error);
}

static bool end_file(StepCall *call, void *slot, Message *file, bool whole, GError **error) {
    g_autoptr(Output) output = slot;
    if (!whole || output->count == 0) {
        return true;
    }
    const State *state = call_state(call);
    g_autofree char *stem = name_after(call_step(call), file, false);
    g_autofree char *name = g_strconcat(stem, state->format == WRITE_BUFFER ? ".txt" : "", NULL);
    return finish_into(call_step(call), output, name, file, error) && step_emit(call, file, error);
}

/* Takes the output. Its name follows from all its messages, since after a crash they may come
 * again in other company. */
static void emit_gathered(Step *step, Output *taken) {
    g_autoptr(Output) output = taken;
    g_autoptr(GPtrArray) pendings = output->pendings;
    if (output->count == 0) {
        return;
    }
    HexDigest id = digest_sha256_hex(output->origins->str, output->origins->len);
    id.text[SHA256_SIZE] = '\0';
    json_set(output->headers, "exchangeId", json_new_string(id.text));
    g_autofree char *name = g_strconcat(step_name(step), "_", id.text, NULL);
    g_autoptr(Message) message = message_new(body_new_bytes(g_bytes_new(NULL, 0)));
    g_autoptr(GError) error = NULL;
    if (finish_into(step, output, name, message, &error)) {
        step_emit_gathered(step, g_steal_pointer(&message), g_steal_pointer(&pendings));
        return;
    }
    for (guint i = 0; i < pendings->len; i++) {
        pending_settle(pendings->pdata[i], g_error_copy(error));
    }
}

static void flush_gathered(Step *step) {
    State *state = step_state(step);
    g_mutex_lock(&state->lock);
    Output *output = g_steal_pointer(&state->gathering);
    g_mutex_unlock(&state->lock);
    if (output) {
        emit_gathered(step, output);
    }
}

/* Sets `full` to the output if this message has filled it. */
static bool gather(StepCall *call, const Message *message, Output **full, GError **error) {
    State *state = call_state(call);
    HOLD_LOCK(&state->lock);
    if (state->gathering == NULL) {
        state->gathering = output_new(state);
        state->gathering->pendings = g_ptr_array_new();
        state->gathering->origins = g_string_new(NULL);
        alarm_set(state->alarm, state->max_age);
    }
    Output *output = state->gathering;
    if (!add_message(call, output, message, error)) {
        return false;
    }
    g_ptr_array_add(output->pendings, step_defer(call, message));
    g_autofree char *position = message_position(message);
    const char *item = message_header_text(message, "exchangeId");
    g_string_append_printf(output->origins, "%s %s\n", item ? item : "", position);
    if (output->count == state->max_records ||
        (state->max_size > 0 && encoder_size(output->encoder) >= state->max_size)) {
        *full = g_steal_pointer(&state->gathering);
    }
    return true;
}

static bool encode_message(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    if (message_is_file(message) ||
        (state->format == WRITE_JSON && state->layout == LAYOUT_PER_RECORD)) {
        return encode_alone(call, message, error);
    }
    void **slot = step_collection_slot(call, message);
    if (slot) {
        *slot = *slot ? *slot : output_new(state);
        return add_message(call, *slot, message, error);
    }
    /* Raw messages, once joined, could not be told apart again. */
    if (state->format == WRITE_BUFFER) {
        return encode_alone(call, message, error);
    }
    Output *full = NULL;
    bool added = gather(call, message, &full, error);
    if (full) {
        emit_gathered(call_step(call), full);
    }
    return added;
}

static bool open_encoder(Step *step, G_GNUC_UNUSED GCancellable *cancellable,
                         G_GNUC_UNUSED GError **error) {
    State *state = step_state(step);
    state->options = (WriteOptions){.format = (WriteFormat)state->format,
                                    .no_header = !state->header,
                                    .delimiter = state->delimiter,
                                    .sheet = state->sheet,
                                    .layout = (JsonLayout)state->layout,
                                    .key = state->key,
                                    .pretty = state->pretty,
                                    .compression = (Compression)state->compress};
    state->alarm = alarm_new(flush_gathered, step);
    return true;
}

static void close_encoder(Step *step) {
    alarm_free(((State *)step_state(step))->alarm);
    flush_gathered(step); /* at most an output whose every message was refused */
}

const StepType encode_step = {
    .name = "encode",
    .summary = "Write records as a CSV, Excel or JSON file",
    .fields = fields,
    .state_size = sizeof(State),
    .gathers = true,
    .check = check_settings,
    .open = open_encoder,
    .process = encode_message,
    .flush = flush_gathered,
    .end_collection = end_file,
    .close = close_encoder,
};
