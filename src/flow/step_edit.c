#include "penstock/flow/step_edit.h"

#include "penstock/base/text.h"
#include "penstock/flow/place.h"

struct StepEdit {
    Json *base; /* the document, with a new step and any new types in it */
    char *place;
    char *file;
    Pairs *overrides;
    FlowContext context;
    const StepType *type;
    GArray *fields; /* as the file has them... */
    GArray *shown;  /* ...and as a form does */
    Pairs *original;
    Pairs *values;
    Pairs *variables;
    Flow *flow; /* of the values, made on demand */
};

static const Field variables_field = {
    .name = "variables",
    .label = "Variables",
    .type = FIELD_MAP,
    .help = "Values for ${name} in any field. --set NAME=VALUE overrides them for one run.",
};

static const Field *table(const GArray *fields) {
    return (const Field *)fields->data;
}

static bool is_on_errors(const StepEdit *edit) {
    return g_str_equal(edit->place, "on_error");
}

/* Nested steps are edited in the diagram. */
static void add_fields(StepEdit *edit, const Field *fields) {
    FIELDS_FOR_EACH (field, fields) {
        if (field->type != FIELD_STEPS) {
            g_array_append_vals(edit->fields, field, 1);
        }
    }
}

static bool is_wanted(const StepEdit *edit, const Field *field) {
    if (fields_find(edit->type->fields, field->name)) {
        return false;
    }
    if (json_get(place_get(edit->base, edit->place), field->name)) {
        return true;
    }
    if (field->type == FIELD_CONNECTION) {
        return edit->type->connects;
    }
    return !g_str_equal(edit->place, "source") ||
           !g_strv_contains(CHOICES("enabled", "in", "input_type"), field->name);
}

static void add_step_fields(StepEdit *edit) {
    add_fields(edit, edit->type->fields);
    FIELDS_FOR_EACH (field, flow_step_fields) {
        if (is_wanted(edit, field)) {
            g_array_insert_vals(edit->fields,
                                field->type == FIELD_CONNECTION ? 0 : edit->fields->len, field, 1);
        }
    }
}

static void make_shown_fields(StepEdit *edit) {
    FIELDS_FOR_EACH (field, table(edit->fields)) {
        Field shown = *field;
        const char *value = pairs_get(edit->original, field->name);
        bool is_typed = field->type == FIELD_REGEX ||
                        (field->type > FIELD_BOOLEAN && field->type < FIELD_CHOICE);
        bool is_picked = field->type == FIELD_BOOLEAN || field->type == FIELD_CHOICE;
        if (is_typed || (is_picked && value && strstr(value, "${"))) {
            shown.type = FIELD_TEXT;
        }
        g_array_append_val(edit->shown, shown);
    }
}

/* The checker reads a validate step's "schema", or a second "type", as its data_type. */
static Json *other_data_type(const StepEdit *edit, const Json *step) {
    bool has_one = edit->type && fields_find(edit->type->fields, "data_type");
    JSON_FOR_EACH (member, has_one ? step : NULL) {
        if (member != json_get(step, "type") &&
            g_strv_contains(CHOICES("type", "schema"), json_name(member))) {
            return member;
        }
    }
    return NULL;
}

static void read_values(StepEdit *edit) {
    const Json *object = place_get(edit->base, edit->place);
    edit->original = flow_values_read(table(edit->fields), object);
    pairs_add(edit->original, "data_type", json_string(other_data_type(edit, object)));
    edit->values = pairs_copy(edit->original);
    edit->variables = json_to_pairs(json_get(edit->base, "variables"));
    PAIRS_FOR_EACH (variable, edit->overrides) {
        pairs_set(edit->variables, variable->name, variable->value);
    }
}

StepEdit *step_edit_new(const Json *document, const char *place, const Json *added,
                        const FlowContext *context, GError **error) {
    g_autoptr(StepEdit) edit = g_new(StepEdit, 1);
    *edit = (StepEdit){.base = json_copy(document),
                       .place = g_strdup(place),
                       .file = g_strdup(context->path),
                       .overrides = pairs_copy(context->variables),
                       .fields = g_array_new(TRUE, TRUE, sizeof(Field)),
                       .shown = g_array_new(TRUE, TRUE, sizeof(Field))};
    edit->context = (FlowContext){context->types, edit->overrides, edit->file};
    if (added) {
        place_insert(edit->base, place, json_copy(added));
    }
    if (*place == '\0') {
        add_fields(edit, flow_fields);
        g_array_append_vals(edit->fields, &variables_field, 1);
    } else if (is_on_errors(edit)) {
        add_fields(edit, flow_on_error_fields);
    } else if ((edit->type = step_object_type(context->types, place_get(edit->base, place)))) {
        add_step_fields(edit);
    } else {
        fail(error, ERROR_USAGE, "%s is not a known kind of step, so it has no form", place);
        return NULL;
    }
    read_values(edit);
    make_shown_fields(edit);
    return g_steal_pointer(&edit);
}

void step_edit_free(StepEdit *edit) {
    if (edit == NULL) {
        return;
    }
    json_free(edit->base);
    g_free(edit->place);
    g_free(edit->file);
    pairs_free(edit->overrides);
    g_array_unref(edit->fields);
    g_array_unref(edit->shown);
    pairs_free(edit->original);
    pairs_free(edit->values);
    pairs_free(edit->variables);
    flow_free(edit->flow);
    g_free(edit);
}

const StepType *step_edit_type(const StepEdit *edit) {
    return edit->type;
}

const Field *step_edit_fields(const StepEdit *edit) {
    return table(edit->shown);
}

const Pairs *step_edit_values(const StepEdit *edit) {
    return edit->values;
}

const Pairs *step_edit_variables(const StepEdit *edit) {
    return edit->variables;
}

const FlowContext *step_edit_context(const StepEdit *edit) {
    return &edit->context;
}

void step_edit_set_values(StepEdit *edit, const Pairs *values) {
    g_autoptr(Pairs) before = edit->values;
    edit->values = pairs_copy(values);
    g_clear_pointer(&edit->flow, flow_free);
}

void step_edit_set_type(StepEdit *edit, const char *name, Json *entry) {
    place_set_type(edit->base, name, entry);
    g_clear_pointer(&edit->flow, flow_free);
}

/* on_error may be absent, or a bare list of steps. */
static Json *object_to_change(const StepEdit *edit, Json *document) {
    Json *there = place_get(document, edit->place);
    if (json_type(there) == JSON_OBJECT) {
        return there;
    }
    Json *object = json_new_object();
    if (json_type(there) == JSON_ARRAY) {
        json_add(object, "steps", json_copy(there));
    }
    return json_set(document, edit->place, object);
}

/* A field that the changes have hidden goes, as does one that is back at its default. */
static const char *text_to_keep(const StepEdit *edit, const Field *field) {
    const Field *fields = table(edit->fields);
    const char *before = pairs_get(edit->original, field->name);
    const char *text = pairs_get(edit->values, field->name);
    if (!field_is_shown(fields, field, edit->values)) {
        return field_is_shown(fields, field, edit->original) ? NULL : before;
    }
    return !text_equal(text, before) && text_equal(text, field->fallback) ? NULL : text;
}

static const Flow *compiled(StepEdit *edit) {
    if (edit->flow) {
        return edit->flow;
    }
    g_autoptr(Json) document = json_copy(edit->base);
    FIELDS_FOR_EACH (field, table(edit->fields)) {
        const char *text = text_to_keep(edit, field);
        if (text_equal(text, pairs_get(edit->original, field->name))) {
            continue;
        }
        Json *object = object_to_change(edit, document);
        if (g_str_equal(field->name, "data_type")) {
            json_free(json_detach(object, other_data_type(edit, object)));
        }
        flow_value_write(field, object, text);
    }
    edit->flow = flow_new(document, &edit->context);
    return edit->flow;
}

const Json *step_edit_document(StepEdit *edit) {
    return flow_document(compiled(edit));
}

const FlowProblem *step_edit_problem(StepEdit *edit, const char *field) {
    const GPtrArray *problems = flow_problems(compiled(edit));
    for (guint i = 0; i < problems->len; i++) {
        const FlowProblem *problem = problems->pdata[i];
        /* What the flow lacks elsewhere, such as a source, is not its settings' fault. */
        bool is_own =
            edit->type || (problem->field && fields_find(table(edit->fields), problem->field));
        if (is_own && g_str_equal(problem->path, edit->place) &&
            (field == NULL || text_equal(problem->field, field))) {
            return problem;
        }
    }
    return NULL;
}

static char *expand(const StepEdit *edit, const char *text) {
    return text_is_empty(text) ? NULL : template_expand_variables(text, edit->variables, NULL);
}

char *step_edit_constant(const StepEdit *edit, const char *field) {
    const Field *found = fields_find(table(edit->fields), field);
    const char *text = pairs_get(edit->values, field);
    if (text == NULL || !found->per_message) {
        return expand(edit, text);
    }
    g_autoptr(Template) template = template_compile(text, edit->variables, NULL);
    return template ? g_strdup(template_constant(template)) : NULL;
}

char *step_edit_connection(const StepEdit *edit) {
    const char *own = pairs_get(edit->values, "connection");
    const char *text = own ? own : json_get_string(edit->base, "connection");
    char *name = expand(edit, text);
    return name ? name : g_strdup(text);
}
