#include "steps.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"

enum {
    READ_SIZE = 64 * 1024
};

typedef struct {
    char *path_text;
    char *delimiter_text;
    JsonPath *path;
    GString *delimiter;
} State;

typedef struct {
    StepCall *call;
    Message *whole;
    gint64 count;
} Split;

static const Field fields[] = {
    {.name = "path",
     .label = "Path",
     .type = FIELD_JSON_PATH,
     .offset = offsetof(State, path_text),
     .help = "An array in a JSON body, such as $.items, or a path with many matches, such as "
             "$.Records[*].s3. Each becomes a message."},
    {.name = "delimiter",
     .label = "Or delimiter",
     .type = FIELD_TEXT,
     .offset = offsetof(State, delimiter_text),
     .help = "The text between pieces; \\n is a line end and \\t a tab. Empty pieces are skipped."},
    {0},
};

static void check_split(Step *step) {
    const State *state = step_state(step);
    if ((state->path_text == NULL) == (state->delimiter_text == NULL)) {
        step_problem(step, "path", "give either path or delimiter");
    }
}

static bool open_split(Step *step, G_GNUC_UNUSED GCancellable *cancellable, GError **error) {
    State *state = step_state(step);
    if (state->path_text) {
        state->path = json_path_compile(state->path_text, error);
        return state->path != NULL;
    }
    state->delimiter = g_string_new(state->delimiter_text);
    g_string_replace(state->delimiter, "\\n", "\n", 0);
    g_string_replace(state->delimiter, "\\r", "\r", 0);
    g_string_replace(state->delimiter, "\\t", "\t", 0);
    return true;
}

/* Takes the body. */
static bool emit_piece(Split *split, Body *body, GError **error) {
    g_autoptr(Message) piece = message_new_child(split->whole, body);
    message_mark_piece(piece);
    message_set_header(piece, "splitIndex", json_new_integer(split->count++));
    return step_emit(split->call, piece, error);
}

static bool emit_value(Split *split, const Json *value, GError **error) {
    if (json_string(value) == NULL) {
        return emit_piece(split, body_new_record(json_copy(value)), error);
    }
    GString *text = g_string_new(NULL);
    json_append_text(text, value);
    return emit_piece(split, body_new_bytes(g_string_free_to_bytes(text)), error);
}

static bool split_record(Split *split, const State *state, GError **error) {
    GError *unreadable = NULL;
    const Json *record =
        body_record(message_body(split->whole), call_cancellable(split->call), &unreadable);
    if (unreadable) {
        g_propagate_error(error, unreadable);
        return false;
    }
    if (record == NULL) {
        return fail(error, ERROR_INVALID, "nothing to split at %s: the body is not JSON",
                    state->path_text);
    }
    g_autoptr(GPtrArray) values = json_path_try_select(state->path, record, error);
    if (values == NULL) {
        return false;
    }
    if (json_path_is_singular(state->path) && values->len == 1) {
        JsonType type = json_type(values->pdata[0]);
        const Json *list =
            type == JSON_ARRAY || type == JSON_NULL ? g_ptr_array_steal_index(values, 0) : NULL;
        JSON_FOR_EACH (element, list) {
            g_ptr_array_add(values, element);
        }
    }
    for (guint i = 0; i < values->len; i++) {
        if (!emit_value(split, values->pdata[i], error)) {
            return false;
        }
    }
    return values->len > 0 ||
           fail(error, ERROR_INVALID, "nothing to split: the body has no values at %s",
                state->path_text);
}

static bool emit_text(Split *split, const GString *delimiter, const char *text, const char *end,
                      GError **error) {
    if (split->count == 0 && end - text >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        text += 3;
    }
    if (end > text && end[-1] == '\r' && text_equal(delimiter->str, "\n")) {
        end--;
    }
    return end == text ||
           emit_piece(split,
                      body_new_bytes(g_string_free_to_bytes(g_string_new_len(text, end - text))),
                      error);
}

/* Emits each piece that a delimiter ends, and leaves the rest. None ends in the first `old` bytes.
 */
static bool emit_ended(Split *split, const GString *delimiter, GString *buffer, size_t old,
                       GError **error) {
    const char *start = buffer->str;
    const char *end = buffer->str + buffer->len;
    const char *found = start + old - MIN(old, delimiter->len - 1);
    while ((found = memmem(found, (size_t)(end - found), delimiter->str, delimiter->len))) {
        if (!emit_text(split, delimiter, start, found, error)) {
            return false;
        }
        start = found += delimiter->len;
    }
    if (start > buffer->str) {
        g_string_erase(buffer, 0, start - buffer->str);
    }
    return buffer->len <= BODY_MEMORY_LIMIT ||
           fail(error, ERROR_INVALID,
                "a piece is longer than the limit of %d MiB; is the delimiter right?",
                BODY_MEMORY_LIMIT >> 20);
}

static bool split_stream(Split *split, const GString *delimiter, GError **error) {
    GCancellable *cancellable = call_cancellable(split->call);
    g_autoptr(Reader) reader = body_open(message_body(split->whole), cancellable, error);
    if (reader == NULL) {
        return false;
    }
    g_autoptr(GString) buffer = g_string_new(NULL);
    gssize count = 0;
    do {
        size_t old = buffer->len;
        g_string_set_size(buffer, old + READ_SIZE);
        count = reader_read(reader, buffer->str + old, READ_SIZE, cancellable, error);
        g_string_truncate(buffer, old + (size_t)MAX(count, 0));
        if (count < 0 || !emit_ended(split, delimiter, buffer, old, error)) {
            return false;
        }
    } while (count > 0);
    return emit_text(split, delimiter, buffer->str, buffer->str + buffer->len, error) &&
           (split->count > 0 ||
            fail(error, ERROR_INVALID, "nothing to split: every piece is empty"));
}

static bool split_message(StepCall *call, Message *message, GError **error) {
    const State *state = call_state(call);
    Split split = {.call = call, .whole = message};
    return state->path ? split_record(&split, state, error)
                       : split_stream(&split, state->delimiter, error);
}

static void close_split(Step *step) {
    State *state = step_state(step);
    g_clear_pointer(&state->path, json_path_free);
    if (state->delimiter) {
        g_string_free(g_steal_pointer(&state->delimiter), TRUE);
    }
}

const StepType split_step = {
    .name = "split",
    .summary = "Make a message of each element or piece of the body",
    .fields = fields,
    .state_size = sizeof(State),
    .splits = true,
    .check = check_split,
    .open = open_split,
    .process = split_message,
    .close = close_split,
};
