#include "penstock/steps/assemble.h"

#include "penstock/aws/s3_names.h"
#include "penstock/base/files.h"
#include "penstock/base/text.h"
#include "penstock/service/connections.h"
#include "penstock/steps/registry.h"
#include "steps.h"

#define TEMPLATE_FOLDER "src/steps/templates"

/* What is known of the body at some place. */
typedef enum {
    SHAPE_MESSAGE, /* anything, a notification included */
    SHAPE_CONTENT, /* a file, or text that the flow made */
    SHAPE_RECORD,
    SHAPE_ENCODED,
} Shape;

typedef struct {
    Shape shape;
    bool has_receipt;
    bool in_pieces;
} Arrival;

static const StepType *type_at(const Json *document, const char *place) {
    return step_object_type(step_types, place_get(document, place));
}

static Shape shape_after(const StepType *type, Shape before) {
    if (type == &decode_step || type == &map_step) {
        return SHAPE_RECORD;
    }
    if (type == &encode_step) {
        return SHAPE_ENCODED;
    }
    if (type == &sqs_receive_step || type == &split_step) {
        return SHAPE_MESSAGE;
    }
    bool makes_content = type == &s3_poll_step || type == &s3_get_step || type == &s3_event_step ||
                         type == &template_step || type == &timer_step;
    return makes_content ? SHAPE_CONTENT : before;
}

static Arrival arrival_at(const Json *document, const char *place) {
    const StepType *source = type_at(document, "source");
    Arrival arrival = {shape_after(source, SHAPE_MESSAGE), source == &sqs_poll_step, false};
    bool is_file = source != &sqs_poll_step;
    g_autoptr(GPtrArray) upstream = place_upstream(document, place);
    for (guint i = 0; i < upstream->len; i++) {
        const StepType *type = step_object_type(step_types, upstream->pdata[i]);
        /* With a second part about, a step may read either. */
        bool has_parts = json_get(upstream->pdata[i], "out") != NULL;
        arrival.shape = has_parts ? SHAPE_MESSAGE : shape_after(type, arrival.shape);
        arrival.has_receipt |= type == &sqs_receive_step;
        is_file |= type == &s3_event_step || type == &s3_get_step;
        arrival.in_pieces |= type == &split_step || (type == &decode_step && is_file);
    }
    return arrival;
}

bool assemble_fits(const Json *document, const char *place, const StepType *type) {
    if (g_str_equal(place, "source")) {
        return type->source != NULL;
    }
    Arrival arrival = arrival_at(document, place);
    if (type == &s3_event_step) {
        return arrival.shape == SHAPE_MESSAGE;
    }
    if (type == &sqs_delete_step) {
        return arrival.has_receipt;
    }
    if (type == &decode_step) {
        return arrival.shape < SHAPE_RECORD;
    }
    if (type == &map_step || type == &encode_step || type == &validate_step) {
        return arrival.shape != SHAPE_ENCODED;
    }
    return type->process != NULL;
}

bool assemble_fits_connection(const StepType *type, const char *connection) {
    if (connection == NULL || !type->connects) {
        return connection == NULL && !type->connects;
    }
    g_autoptr(Pairs) values = connections_get(connection, NULL);
    if (type->destination && connection_is_on(values, "read_only")) {
        return false;
    }
    return type == &kafka_publish_step ? pairs_get(values, "kafka_brokers") != NULL
                                       : !text_equal(pairs_get(values, "type"), "kafka");
}

bool assemble_has_destination(const Json *document) {
    JSON_FOR_EACH (step, json_get(document, "steps")) {
        const StepType *type = step_object_type(step_types, step);
        if (type && type->destination && step_object_is_enabled(step)) {
            return true;
        }
    }
    return false;
}

bool assemble_consumes_for_nothing(const Json *document) {
    g_autoptr(Flow) flow = flow_new(document, &(FlowContext){.types = step_types});
    const char *text = flow_source(flow) ? step_value(flow_source(flow), "delete") : NULL;
    bool deletes = false;
    return text && field_parse_boolean(text, &deletes, NULL) && deletes &&
           !assemble_has_destination(document);
}

Json *assemble_step(const char *type) {
    Json *step = json_new_object();
    json_add_string(step, "type", type);
    return step;
}

bool assemble_connects(const Json *document) {
    g_autoptr(GPtrArray) rows = flow_outline(document, step_types);
    for (guint i = 0; i < rows->len; i++) {
        const OutlineRow *row = rows->pdata[i];
        const StepType *type = row->kind == OUTLINE_STEP ? type_at(document, row->place) : NULL;
        if (type && type->connects) {
            return true;
        }
    }
    return false;
}

void assemble_connect(Json *document, Json *step, const char *connection, const Session *session) {
    const char *usual = json_get_string(document, "connection");
    bool is_ambient = session && text_equal(connection, CONNECTION_ENVIRONMENT) &&
                      g_str_equal(session_name(session), CONNECTION_ENVIRONMENT);
    if (connection == NULL || text_equal(usual, connection) || (usual == NULL && is_ambient)) {
        return;
    }
    json_set(usual || assemble_connects(document) ? step : document, "connection",
             json_new_string(connection));
}

static const char *checked_type(const Json *step) {
    return step_object_type(step_types, step) == &validate_step ? json_get_string(step, "data_type")
                                                                : NULL;
}

static const char *first_of(const char *preferred, const char *other) {
    return preferred ? preferred : other;
}

const char *assemble_arriving_type(const Json *document, const char *place) {
    const char *name = json_get_string(json_get(document, "source"), "output_type");
    g_autoptr(GPtrArray) upstream = place_upstream(document, place);
    for (guint i = 0; i < upstream->len; i++) {
        const Json *step = upstream->pdata[i];
        const StepType *type = step_object_type(step_types, step);
        name = first_of(checked_type(step), first_of(json_get_string(step, "input_type"), name));
        bool reshapes = type == &split_step || shape_after(type, SHAPE_MESSAGE) != SHAPE_MESSAGE;
        name = first_of(json_get_string(step, "output_type"), reshapes ? NULL : name);
    }
    return first_of(json_get_string(place_get(document, place), "input_type"), name);
}

const char *assemble_leaving_type(const Json *document, const char *place) {
    g_autofree char *after = place_after(place);
    const Json *next = place_get(document, after);
    return first_of(json_get_string(place_get(document, place), "output_type"),
                    first_of(json_get_string(next, "input_type"), checked_type(next)));
}

Rejects assemble_rejects(const Json *document, const char *place) {
    const StepType *source = type_at(document, "source");
    if (type_at(document, place) != &filter_step ||
        json_get(place_get(document, place), "otherwise") || g_str_has_prefix(place, "on_error") ||
        (source != &sqs_poll_step && source != &s3_poll_step && source != &s3_get_step)) {
        return REJECTS_NOTHING_KEPT;
    }
    if (arrival_at(document, place).in_pieces) {
        return REJECTS_ROWS;
    }
    if (json_is_true(json_get(json_get(document, "source"), "delete_filtered"))) {
        return REJECTS_NOTHING_KEPT;
    }
    if (source != &sqs_poll_step) {
        return REJECTS_OBJECTS;
    }
    const char *given = json_get_string(json_get(document, "source"), "queue");
    g_autofree char *queue = flow_show_variables(document, given ? given : "");
    return g_str_has_suffix(queue, ".fifo") ? REJECTS_FIFO_MESSAGES : REJECTS_MESSAGES;
}

bool assemble_can_delete_rejected(const Json *document) {
    return fields_find(type_at(document, "source")->fields, "delete_filtered") != NULL;
}

void assemble_delete_rejected(Json *document) {
    json_set(json_get(document, "source"), "delete_filtered", json_new_boolean(true));
}

/* Returns the source, for its settings to be added. */
static Json *start_flow(Json *document, const StepType *type, const Session *session) {
    json_add_integer(document, "version", FLOW_VERSION);
    Json *source = assemble_step(type->name);
    assemble_connect(document, source, session ? session_name(session) : NULL, session);
    return json_add(document, "source", source);
}

Json *assemble_from_queue(const Session *session, const char *queue) {
    Json *document = json_new_object();
    json_add_string(start_flow(document, &sqs_poll_step, session), "queue", queue);
    return document;
}

Json *assemble_from_object(const Session *session, const char *bucket, const char *key) {
    Json *document = json_new_object();
    Json *source = start_flow(document, &s3_poll_step, session);
    const char *slash = strrchr(key, '/');
    const char *extension = strrchr(slash ? slash : key, '.');
    g_autofree char *start = slash ? g_strndup(key, (size_t)(slash - key)) : NULL;
    g_autofree char *folder = start ? template_quote(start) : NULL;
    json_add_string(source, "bucket", bucket);
    json_add_string(source, "folder", folder);
    json_add_boolean(source, "subfolders", false);
    /* Whatever else lies in the folder is unlikely to decode the same way. */
    if (extension) {
        g_autofree char *escaped = g_regex_escape_string(extension, -1);
        g_autofree char *regex = g_strdup_printf("(?i)%s$", escaped);
        json_add_string(source, "regex", regex);
    }
    return document;
}

Json *assemble_only_object(const Json *document, const char *key) {
    Json *copy = json_copy(document);
    Json *source = json_get(copy, "source");
    json_remove(source, "regex");
    g_autofree char *name = template_quote(key_file_name(key));
    json_append(json_add(source, "names", json_new_array()), json_new_string(name));
    return copy;
}

Json *assemble_from_file(const char *path) {
    Json *document = json_new_object();
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *literal = template_quote(absolute);
    json_add_string(start_flow(document, &file_read_step, NULL), "path", literal);
    return document;
}

void assemble_add_decode(Json *document, const Preview *preview) {
    Json *step = preview_decode_step(preview);
    if (step) {
        place_insert(document, "steps[0]", step);
    }
}

static Json *read_template(const char *name) {
    g_autofree char *path = g_strdup_printf(TEMPLATE_FOLDER "/%s.json", name);
    g_autoptr(GBytes) bytes = files_shipped(path);
    return json_parse_bytes(bytes, NULL);
}

Pairs *assemble_templates(void) {
    Pairs *templates = pairs_new();
    g_auto(GStrv) files = files_shipped_list(TEMPLATE_FOLDER);
    for (char **file = files; *file; file++) {
        *strrchr(*file, '.') = '\0';
        g_autoptr(Json) document = read_template(*file);
        pairs_add(templates, *file, json_get_string(document, "description"));
    }
    return templates;
}

Json *assemble_from_template(const char *name, const Session *session) {
    Json *document = read_template(name);
    if (session && !g_str_equal(session_name(session), CONNECTION_ENVIRONMENT)) {
        json_set(document, "connection", json_new_string(session_name(session)));
    }
    return document;
}
