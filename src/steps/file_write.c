/* Lanes add lines to a batch in memory. A thread writes and syncs one batch while the next fills,
 * and only then confirms its messages. */
#include "alarm.h"
#include "appender.h"
#include "steps.h"

#include "penstock/base/files.h"
#include "penstock/base/text.h"
#include "penstock/base/workers.h"

#include <errno.h>
#include <stdlib.h>

enum {
    BATCH_SIZE = 7 * 1024 * 1024,
    BATCH_AGE_MS = 50,
    SMALL_FILE = 1024 * 1024,
    PENDINGS_TRIED = 8, /* lanes interleave, so a row's item need not be the latest */
};

typedef struct {
    char *path;
    GString *text;
    GPtrArray *pendings;
    GError *error;
} Lines;

typedef struct {
    char *path;
    const Template *template;
    const char *constant;
    char *folder;  /* the fixed start of a templated path, which messages cannot leave */
    char *source;  /* what the flow reads, if that is local */
    bool confirms; /* each message before it goes on */

    GMutex write_lock; /* keeps batches in order; taken before `lock` */
    Appender *appender;

    GMutex lock;
    GCond emptied;
    GHashTable *batch; /* Lines by path */
    Lines *latest;
    size_t batch_size;
    Alarm *alarm;
} State;

static const Field fields[] = {
    {.name = "path",
     .label = "Path",
     .type = FIELD_TEMPLATE,
     .required = true,
     .offset = offsetof(State, path),
     .help = "The file to append to, such as out/${fileName}, or - for standard output."},
    {0},
};

static char *resolve(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return files_resolve(absolute);
}

static bool is_within(const char *path, const char *top) {
    size_t length = g_str_equal(top, "/") ? 0 : strlen(top);
    return strncmp(path, top, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

static char *source_path(const Step *step) {
    const GPtrArray *steps = step_flow_steps(step);
    const Step *source = steps->len > 0 ? steps->pdata[0] : NULL;
    const char *path =
        source && step_type(source) == &file_read_step ? step_value(source, "path") : NULL;
    return path && !g_str_equal(path, "-") ? resolve(path) : NULL;
}

static char *fixed_folder(const Step *step) {
    const char *text = step_value(step, "path");
    char *folder = g_strdup(".");
    for (const char *at = text; (at = strstr(at, "${")); at++) {
        g_autofree char *start = g_strdup_printf("%.*sx", (int)(at - text), text);
        g_autoptr(Template) template = template_compile(start, step_variables(step), NULL);
        if (template && template_constant(template)) {
            g_free(folder);
            folder = g_path_get_dirname(template_constant(template));
        }
    }
    return folder;
}

static void check_path(Step *step) {
    const Template *template = step_template(step, "path");
    g_autofree char *source = source_path(step);
    if (template == NULL || source == NULL || text_equal(template_constant(template), "-")) {
        return;
    }
    g_autofree char *fixed =
        template_constant(template) ? g_strdup(template_constant(template)) : fixed_folder(step);
    g_autofree char *target = resolve(fixed);
    if (is_within(target, source)) {
        step_problem(step, "path", "the flow reads %s, so it cannot also write there", source);
    }
}

static char *render_path(State *state, Message *message, GError **error) {
    Scope scope = message_scope(message);
    g_autofree char *text = template_render(state->template, &scope, error);
    if (text == NULL) {
        return NULL;
    }
    g_autofree char *path = g_canonicalize_filename(text, NULL);
    if (!is_within(path, state->folder)) {
        fail(error, ERROR_INVALID, "the path %s leads out of the folder %s", text, state->folder);
        return NULL;
    }
    g_autofree char *real = state->source ? resolve(path) : NULL;
    if (real && is_within(real, state->source)) {
        fail(error, ERROR_INVALID, "the flow reads %s, so it cannot also write there", text);
        return NULL;
    }
    return g_steal_pointer(&path);
}

static void settle_lines(void *data) {
    Lines *lines = data;
    for (guint i = 0; i < lines->pendings->len; i++) {
        pending_settle(lines->pendings->pdata[i], lines->error ? g_error_copy(lines->error) : NULL);
    }
    g_clear_error(&lines->error);
    g_ptr_array_unref(lines->pendings);
    g_string_free(lines->text, TRUE);
    g_free(lines->path);
    g_free(lines);
}

/* Freeing it settles its messages. */
static GHashTable *batch_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, settle_lines);
}

static GHashTable *take_batch(State *state) {
    HOLD_LOCK(&state->lock);
    GHashTable *batch = state->batch;
    state->batch = batch_new();
    state->latest = NULL;
    state->batch_size = 0;
    g_cond_broadcast(&state->emptied);
    return batch;
}

static bool append(Step *step, const char *path, Reader *content, GCancellable *cancellable,
                   GError **error) {
    const State *state = step_state(step);
    if (appender_add(state->appender, path, content, cancellable, error)) {
        return true;
    }
    /* A pipe's reader does not come back, and each further try would count as a receive. */
    if (g_str_has_suffix((*error)->message, g_strerror(EPIPE))) {
        step_end_run(step, g_error_copy(*error));
    }
    return false;
}

static void write_batch(Step *step) {
    State *state = step_state(step);
    g_mutex_lock(&state->write_lock);
    /* Settled after the unlock, since a failure runs on_error's steps. */
    g_autoptr(GHashTable) batch = take_batch(state);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, batch);
    for (void *value = NULL; g_hash_table_iter_next(&iterator, NULL, &value);) {
        Lines *lines = value;
        g_autoptr(GBytes) bytes = g_bytes_new_static(lines->text->str, lines->text->len);
        g_autoptr(Reader) reader = reader_new_bytes(bytes);
        append(step, lines->path, reader, step_cancellable(step), &lines->error);
    }
    g_mutex_unlock(&state->write_lock);
}

static Lines *lines_for(State *state, const char *path) {
    if (state->constant && state->latest) {
        return state->latest;
    }
    Lines *lines = g_hash_table_lookup(state->batch, path);
    if (lines == NULL) {
        lines = g_new(Lines, 1);
        *lines = (Lines){g_strdup(path), g_string_new(NULL), g_ptr_array_new(), NULL};
        g_hash_table_insert(state->batch, lines->path, lines);
    }
    return state->latest = lines;
}

static void append_line(GString *out, GBytes *bytes) {
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    g_string_append_len(out, data, (gssize)size);
    if (size == 0 || data[size - 1] != '\n') {
        g_string_append_c(out, '\n');
    }
}

static void hold_message(Lines *lines, StepCall *call, const Message *message) {
    guint count = lines->pendings->len;
    for (guint back = 1; back <= MIN(count, PENDINGS_TRIED); back++) {
        if (pending_extend(lines->pendings->pdata[count - back], message)) {
            return;
        }
    }
    g_ptr_array_add(lines->pendings, step_defer(call, message));
}

static void add_to_batch(StepCall *call, const Message *message, const char *path, GBytes *line) {
    State *state = call_state(call);
    HOLD_LOCK(&state->lock);
    while (state->batch_size >= BATCH_SIZE) {
        g_cond_wait(&state->emptied, &state->lock);
    }
    Lines *lines = lines_for(state, path);
    append_line(lines->text, line);
    hold_message(lines, call, message);
    if (state->batch_size == 0) {
        alarm_set(state->alarm, BATCH_AGE_MS);
    }
    state->batch_size += g_bytes_get_size(line) + 1;
    if (state->batch_size >= BATCH_SIZE || message_holds_up_group(message)) {
        alarm_set(state->alarm, 0);
    }
}

/* Writes the line, or without one the whole body. */
static bool write_now(StepCall *call, Body *body, const char *path, GBytes *line, GError **error) {
    g_autoptr(GBytes) ended = NULL;
    if (line) {
        GString *text = g_string_new(NULL);
        append_line(text, line);
        ended = g_string_free_to_bytes(text);
    }
    g_autoptr(Reader) reader =
        line ? reader_new_bytes(ended) : body_open(body, call_cancellable(call), error);
    if (reader == NULL) {
        return false;
    }
    write_batch(call_step(call));
    return append(call_step(call), path, reader, call_cancellable(call), error);
}

/* Leaves `line` NULL for a file that must keep its exact bytes. */
static bool read_line(StepCall *call, Message *message, GBytes **line, GError **error) {
    State *state = call_state(call);
    Body *body = message_body(message);
    bool file = message_is_file(message) && !body_is_record(body);
    if (file && (state->constant == NULL || message_header(message, "contentType"))) {
        return true;
    }
    if (body_is_stream(body) && (body_size(body) < 0 || body_size(body) > SMALL_FILE)) {
        return true;
    }
    GBytes *bytes = body_bytes(body, call_cancellable(call), error);
    if (bytes == NULL) {
        return false;
    }
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    *line = !file || (size > 0 && g_utf8_validate_len(data, size, NULL)) ? bytes : NULL;
    return true;
}

static void report_effect(Step *step, Message *message, const char *path, GBytes *line) {
    Json *details = json_new_object();
    if (line) {
        gsize size = 0;
        const char *data = g_bytes_get_data(line, &size);
        json_add(details, "body", json_new_string_sized(data ? data : "", size));
    } else {
        json_add_string(details, "file", message_header_text(message, "fileName"));
        json_add_integer(details, "size", body_size(message_body(message)));
    }
    step_report_effect(step, "write", g_str_equal(path, "-") ? "standard output" : path, details);
}

static bool write_message(StepCall *call, Message *message, GError **error) {
    Step *step = call_step(call);
    State *state = call_state(call);
    g_autofree char *rendered = state->constant ? NULL : render_path(state, message, error);
    const char *path = state->constant ? state->constant : rendered;
    GBytes *line = NULL;
    if (path == NULL || !read_line(call, message, &line, error)) {
        return false;
    }
    if (step_reports_effects(step)) {
        report_effect(step, message, path, line);
    }
    if (step_is_rehearsal(step)) {
        return step_emit(call, message, error);
    }
    if (line && !state->confirms) {
        add_to_batch(call, message, path, line);
    } else if (!write_now(call, message_body(message), path, line, error)) {
        return false;
    }
    return step_emit(call, message, error);
}

static bool open_output(Step *step, G_GNUC_UNUSED GCancellable *cancellable,
                        G_GNUC_UNUSED GError **error) {
    State *state = step_state(step);
    g_autofree char *folder = fixed_folder(step);
    state->template = step_template(step, "path");
    state->constant = template_constant(state->template);
    state->folder = g_canonicalize_filename(folder, NULL);
    state->source = source_path(step);
    state->confirms = step_must_wait(step, NULL);
    state->appender = appender_new();
    state->batch = batch_new();
    state->alarm = alarm_new(write_batch, step);
    return true;
}

static void close_output(Step *step) {
    State *state = step_state(step);
    alarm_free(state->alarm);
    g_hash_table_unref(state->batch);
    appender_free(state->appender);
    g_free(state->folder);
    g_free(state->source);
}

const StepType file_write_step = {
    .name = "file.write",
    .summary = "Append to a local file or standard output",
    .fields = fields,
    .state_size = sizeof(State),
    .destination = true,
    .check = check_path,
    .open = open_output,
    .process = write_message,
    .flush = write_batch,
    .close = close_output,
};
