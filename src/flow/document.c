/* The flow file: its own fields, and how field values are written in JSON. */
#include "flow_state.h"

#include "penstock/base/files.h"
#include "penstock/base/text.h"

enum {
    LARGEST_FLOW_FILE = 8 * 1024 * 1024
};

const Field flow_step_fields[] = {
    {.name = "name",
     .label = "Name",
     .advanced = true,
     .offset = offsetof(StepSettings, name),
     .help = "What logs, diagrams and errors call this step."},
    {.name = "description",
     .label = "Description",
     .advanced = true,
     .offset = offsetof(StepSettings, description),
     .help = "A note for whoever reads the flow."},
    {.name = "enabled",
     .label = "Enabled",
     .type = FIELD_BOOLEAN,
     .fallback = "true",
     .advanced = true,
     .offset = offsetof(StepSettings, enabled),
     .help = "A disabled step is skipped."},
    {.name = "connection",
     .label = "Connection",
     .type = FIELD_CONNECTION,
     .offset = offsetof(StepSettings, connection),
     .help = "A saved connection. Without one, the flow's is used."},
    {.name = "in",
     .label = "Read part",
     .advanced = true,
     .offset = offsetof(StepSettings, in),
     .help = "The named part of the message that this step reads in place of the body."},
    {.name = "out",
     .label = "Write part",
     .advanced = true,
     .offset = offsetof(StepSettings, out),
     .help = "The named part that takes this step's result, leaving the body as it was."},
    {.name = "input_type",
     .label = "Input type",
     .advanced = true,
     .offset = offsetof(StepSettings, input_type),
     .help = "One of the flow's types, which each message must fit before this step."},
    {.name = "output_type",
     .label = "Output type",
     .advanced = true,
     .offset = offsetof(StepSettings, output_type),
     .help = "One of the flow's types, which each message must fit after this step."},
    {0},
};

const Field flow_fields[] = {
    {.name = "name",
     .label = "Name",
     .offset = offsetof(FlowSettings, name),
     .help = "Names the flow in receipts, remembered progress and deduplication ids."},
    {.name = "description",
     .label = "Description",
     .offset = offsetof(FlowSettings, description),
     .help = "What the flow is for."},
    {.name = "connection",
     .label = "Connection",
     .type = FIELD_CONNECTION,
     .offset = offsetof(FlowSettings, connection),
     .help =
         "The saved connection for steps that name none. Without one, the command line's is used."},
    {.name = "concurrency",
     .label = "Concurrency",
     .type = FIELD_INTEGER,
     .minimum = 0,
     .maximum = 1024,
     .advanced = true,
     .offset = offsetof(FlowSettings, concurrency),
     .help = "How many source items are worked on at once. 1 keeps their order; 0 leaves it to the "
             "source."},
    {0},
};

const Field flow_on_error_fields[] = {
    {.name = "retries",
     .label = "Retries",
     .type = FIELD_INTEGER,
     .minimum = 0,
     .maximum = 1000,
     .offset = offsetof(ErrorSettings, retries),
     .help =
         "How often a step is tried again after a passing fault. Without it: 3 times, or until the "
         "fault passes in an endless run that has no steps here."},
    {.name = "delay",
     .label = "Delay",
     .type = FIELD_DURATION,
     .offset = offsetof(ErrorSettings, delay_ms),
     .help = "The pause between tries. Without it, a pause that grows to 20 seconds."},
    {.name = "steps",
     .label = "Steps",
     .type = FIELD_STEPS,
     .offset = offsetof(ErrorSettings, steps),
     .help = "Steps that take a failed message, with the headers errorMessage and errorStep. "
             "Unless one of them keeps it, its item stays at the source."},
    {0},
};

static bool check_version(const Json *document, GError **error) {
    const Json *version = json_get(document, "version");
    if (json_type(document) != JSON_OBJECT) {
        return fail(error, ERROR_USAGE, "a flow is a JSON object with a source and steps");
    }
    g_autofree char *text = json_to_text(version);
    return version == NULL || json_integer(version, 0) == FLOW_VERSION ||
           fail(error, ERROR_USAGE,
                "the flow has version %s, and this Penstock reads version %d; a newer one may open "
                "it",
                text, FLOW_VERSION);
}

Json *flow_document_load(const char *path, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(Reader) reader = reader_new_file(path, &cause);
    if (reader == NULL) {
        fail(error, ERROR_USAGE, "%s", cause->message);
        return NULL;
    }
    g_autoptr(GBytes) bytes = reader_read_all(reader, LARGEST_FLOW_FILE, NULL, &cause);
    g_autoptr(Json) document = bytes ? json_parse_bytes(bytes, &cause) : NULL;
    if (document == NULL || !check_version(document, &cause)) {
        fail(error, ERROR_USAGE, "%s: %s", path, cause->message);
        return NULL;
    }
    return g_steal_pointer(&document);
}

bool flow_document_save(const char *path, const Json *document, GError **error) {
    g_autofree char *json = json_print_pretty(document);
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    return files_save(path, text, error);
}

bool field_holds_json(const Field *field) {
    return field->type == FIELD_MAP || field->type == FIELD_ROWS || field->type == FIELD_STEPS;
}

/* Named rows may be written as an object: {"a": "x", "b": {"type": "Number", "value": "1"}}. */
static char *print_named_rows(const Field *columns, const Json *object) {
    const Field *last = columns;
    while (last[1].name) {
        last++;
    }
    g_autoptr(Json) rows = json_new_array();
    JSON_FOR_EACH (entry, object) {
        bool whole_row = json_type(entry) == JSON_OBJECT;
        Json *row = json_append(rows, whole_row ? json_copy(entry) : json_new_object());
        json_set(row, columns->name, json_new_string(json_name(entry)));
        if (!whole_row) {
            json_add(row, last->name, json_copy(entry));
        }
    }
    return json_print(rows);
}

/* {"name": "a", "value": "b"} is one row, not two that are called name and value. */
static bool is_one_row(const Field *columns, const Json *object) {
    JSON_FOR_EACH (member, object) {
        if (!fields_find(columns, json_name(member))) {
            return false;
        }
    }
    return json_length(object) > 1 && json_get(object, columns->name);
}

static char *text_of(const Field *field, const Json *value) {
    if (field->type == FIELD_ROWS && json_type(value) == JSON_OBJECT) {
        if (g_str_equal(field->columns->name, "name") && !is_one_row(field->columns, value)) {
            return print_named_rows(field->columns, value);
        }
        g_autofree char *row = json_print(value);
        return g_strconcat("[", row, "]", NULL);
    }
    if (field->type != FIELD_LIST || json_type(value) != JSON_ARRAY) {
        return json_to_text(value);
    }
    GString *lines = g_string_new(NULL);
    JSON_FOR_EACH (entry, value) {
        json_append_text(lines, entry);
        g_string_append(lines, json_next(entry) ? "\n" : "");
    }
    return g_string_free(lines, FALSE);
}

Pairs *flow_values_read(const Field *fields, const Json *object) {
    Pairs *values = pairs_new();
    FIELDS_FOR_EACH (field, fields) {
        const Json *value = json_get(object, field->name);
        if (json_type(value) > JSON_NULL) {
            g_autofree char *text = text_of(field, value);
            pairs_add(values, field->name, text);
        }
    }
    return values;
}

static Json *natural_value(const Field *field, const char *text) {
    bool on = false;
    if (field->type == FIELD_BOOLEAN && field_parse_boolean(text, &on, NULL)) {
        return json_new_boolean(on);
    }
    if (field->type == FIELD_INTEGER || field->type == FIELD_NUMBER) {
        return json_new_number(text);
    }
    if (field->type == FIELD_LIST) {
        Json *list = json_new_array();
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        for (char **line = lines; *line; line++) {
            json_append(list, json_new_string(*line));
        }
        return list;
    }
    return field_holds_json(field) ? json_parse(text, -1, NULL) : NULL;
}

void flow_value_write(const Field *field, Json *object, const char *text) {
    if (text_is_empty(text)) {
        json_remove(object, field->name);
        return;
    }
    Json *value = natural_value(field, text);
    json_set(object, field->name, value ? value : json_new_string(text));
}
