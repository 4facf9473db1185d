/* Turns a flow's document into linked steps. */
#include "flow_state.h"

#include "penstock/base/text.h"
#include "penstock/data/data_type.h"
#include "penstock/flow/saved.h"

/* Each step is a frame or two on its lane's stack. */
enum {
    MOST_STEPS = 500
};

#define DATA_TYPE_FIELD "data_type"

/* A list of steps being built. */
typedef struct {
    Flow *flow;
    Step **tail;
    bool handles_errors;
} Chain;

static void add_steps(Chain *chain, const Json *list, const char *path);

const StepType *flow_find_type(const StepType *const *types, const char *name) {
    while (*types && !text_equal((*types)->name, name)) {
        types++;
    }
    return *types;
}

static const StepType *find_type(const Place *place, const Json *object, bool as_source) {
    const char *name = json_get_string(object, "type");
    const StepType *type = flow_find_type(place->flow->types, name);
    if (name == NULL) {
        flow_add_problem(place, "type",
                         "a step is an object with a type; see 'penstock flow steps'");
    } else if (type == NULL) {
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        for (const StepType *const *known = place->flow->types; *known; known++) {
            g_strv_builder_add(builder, (*known)->name);
        }
        g_auto(GStrv) names = g_strv_builder_end(builder);
        const char *nearest = text_nearest(name, (const char *const *)names);
        flow_add_problem(place, "type",
                         nearest ? "unknown step '%s'; did you mean '%s'?"
                                 : "unknown step '%s'; see '%s'",
                         name, nearest ? nearest : "penstock flow steps");
    } else if (as_source ? type->source == NULL : type->process == NULL) {
        flow_add_problem(place, "type",
                         as_source ? "%s cannot start a flow" : "%s can only be a flow's source",
                         name);
        return NULL;
    }
    return type;
}

static void compile_route(Step *step, const Field *field, const char *text) {
    Route *route = g_new0(Route, 1);
    g_datalist_set_data_full(&step->compiled, field->name, route, g_free);
    g_autoptr(Json) list = json_parse(text, -1, NULL);
    g_autofree char *path = g_strjoin(".", step->path, field->name, NULL);
    add_steps(&(Chain){step->flow, &route->first, step->handles_errors}, list, path);
}

static void compile_field(Step *step, const Field *field) {
    const char *text = step_value(step, field->name);
    const Pairs *variables = step->flow->variables;
    if (text && field_is_template(field)) {
        Template *template = template_compile(text, variables, NULL);
        g_datalist_set_data_full(&step->compiled, field->name, template,
                                 (GDestroyNotify)template_free);
        if (field->per_message && template_constant(template)) {
            pairs_set(step->values, field->name, template_constant(template));
        }
    } else if (text && field->type == FIELD_CONDITION) {
        g_datalist_set_data_full(&step->compiled, field->name,
                                 condition_compile(text, variables, NULL),
                                 (GDestroyNotify)condition_free);
    } else if (text && field->type == FIELD_STEPS) {
        compile_route(step, field, text);
    }
}

static void step_free(void *data) {
    Step *step = data;
    fields_clear(flow_step_fields, &step->settings);
    fields_clear(step->type->fields, step->state);
    g_datalist_clear(&step->compiled);
    pairs_free(step->values);
    g_free(step->state);
    g_free(step->path);
    g_free(step);
}

/* NULL when the step is disabled, or too broken to look into. */
static Step *compile_step(Chain *chain, const Json *object, const char *path) {
    Flow *flow = chain->flow;
    const char *kind = json_get_string(object, "type");
    const StepType *known = flow_find_type(flow->types, kind);
    /* Where a type has a field called "name", as s3.put does, that is not the step's name. */
    g_autoptr(Json) shared = json_copy(object);
    if (known && fields_find(known->fields, "name")) {
        json_remove(shared, "name");
    }
    const char *name = json_get_string(shared, "name");
    Place place = {flow, path, name ? name : kind};
    bool as_source = chain->tail == &flow->source && g_str_equal(path, "source");
    const StepType *type = find_type(&place, object, as_source);
    if (type == NULL) {
        return NULL;
    }
    Step *step = g_new0(Step, 1);
    step->flow = flow;
    step->type = type;
    step->path = g_strdup(path);
    step->state = g_malloc0(type->state_size);
    step->handles_errors = chain->handles_errors;
    check_member_names(&place, object, type->fields, flow_step_fields, CHOICES("type"));
    g_autoptr(Pairs) common = check_values(&place, shared, flow_step_fields);
    fields_apply(flow_step_fields, common, &step->settings, NULL);
    if (!step->settings.enabled) {
        if (as_source) {
            flow_add_problem(&place, "enabled", "the source cannot be disabled");
        }
        bool in_main_line = !chain->handles_errors && strchr(path, '.') == NULL;
        flow->skips_destination |= type->destination && in_main_line;
        step_free(step);
        return NULL;
    }
    guint problems_before = flow->problems->len;
    step->values = check_values(&place, object, type->fields);
    step->sound = flow->problems->len == problems_before;
    return step;
}

static void link_step(Chain *chain, Step *step) {
    *chain->tail = step;
    chain->tail = &step->next;
    g_ptr_array_add(chain->flow->steps, step);
    FIELDS_FOR_EACH (field, step->type->fields) {
        compile_field(step, field);
    }
    fields_apply(step->type->fields, step->values, step->state, NULL);
}

/* A type on a step's input or output is a validate step that the file does not spell out. */
static void add_type_check(Chain *chain, const Step *owner, const char *data_type,
                           const char *part) {
    if (data_type == NULL) {
        return;
    }
    g_autoptr(Pairs) values =
        pairs_of("type", "validate", DATA_TYPE_FIELD, data_type, "in", part, NULL);
    g_autoptr(Json) object = json_from_pairs(values);
    Step *step = compile_step(chain, object, owner->path);
    if (step) {
        link_step(chain, step);
    }
}

/* In a validate step, a second "type" or a "schema" names the data type. */
static Json *copy_with_data_type(const Json *object) {
    Json *copy = json_copy(object);
    Json *kind = json_get(copy, "type");
    JSON_FOR_EACH (member, text_equal(json_string(kind), "validate") ? copy : NULL) {
        if (member != kind && g_strv_contains(CHOICES("type", "schema"), json_name(member))) {
            json_add(copy, DATA_TYPE_FIELD, json_detach(copy, member));
            break;
        }
    }
    return copy;
}

static void add_step(Chain *chain, const Json *given, const char *path) {
    g_autoptr(Json) object = copy_with_data_type(given);
    Step *step = compile_step(chain, object, path);
    if (step == NULL) {
        return;
    }
    if (chain->tail != &chain->flow->source) {
        add_type_check(chain, step, step->settings.input_type, step->settings.in);
    } else if (step->settings.input_type || step->settings.in) {
        step_problem(step, step->settings.in ? "in" : "input_type", "a source has no input");
    }
    link_step(chain, step);
    add_type_check(chain, step, step->settings.output_type, step->settings.out);
}

static void add_steps(Chain *chain, const Json *list, const char *path) {
    if (json_type(list) > JSON_NULL && json_type(list) != JSON_ARRAY) {
        flow_add_problem(&(Place){chain->flow, "", NULL}, path, "must be an array of steps");
        return;
    }
    int index = 0;
    JSON_FOR_EACH (object, list) {
        g_autofree char *own_path = g_strdup_printf("%s[%d]", path, index++);
        if (chain->flow->steps->len >= MOST_STEPS) {
            flow_add_problem(&(Place){chain->flow, own_path, NULL}, NULL,
                             "a flow has at most %d steps", MOST_STEPS);
            return;
        }
        add_step(chain, object, own_path);
    }
}

static void read_variables(Flow *flow, const Pairs *overrides) {
    const Json *own = json_get(flow->document, "variables");
    if (json_type(own) > JSON_NULL && json_type(own) != JSON_OBJECT) {
        flow_add_problem(&(Place){flow, "", NULL}, "variables",
                         "must be an object of names and values");
    }
    flow->variables = json_to_pairs(own);
    PAIRS_FOR_EACH (variable, overrides) {
        pairs_set(flow->variables, variable->name, variable->value);
    }
}

/* A flow that has been changed sends other messages, which must not pass for repeats. */
static void take_fingerprint(Flow *flow) {
    g_autoptr(GString) text = g_string_new(flow->settings.name);
    g_autoptr(Json) variables = json_from_pairs(flow->variables);
    json_append_compact(text, flow->document);
    json_append_compact(text, variables);
    flow->fingerprint = digest_sha256_hex(text->str, text->len);
}

static void check_types(Flow *flow) {
    g_auto(GStrv) problems = data_types_check(json_get(flow->document, "types"), flow->folder);
    for (char **problem = problems; problem && *problem; problem++) {
        flow_add_problem(&(Place){flow, "", NULL}, "types", "%s", *problem);
    }
}

static void read_settings(Flow *flow, const char *path) {
    Place place = {flow, "", NULL};
    check_member_names(&place, flow->document, flow_fields, NULL,
                       CHOICES("version", "source", "steps", "variables", "types", "on_error"));
    g_autoptr(Pairs) values = check_values(&place, flow->document, flow_fields);
    fields_apply(flow_fields, values, &flow->settings, NULL);
    if (flow->settings.name == NULL) {
        flow->settings.name = saved_flow_name(path ? path : "flow");
    }
}

static void read_on_error(Flow *flow) {
    const Json *given = json_get(flow->document, "on_error");
    const Json *object = json_type(given) == JSON_OBJECT ? given : NULL;
    Place place = {flow, "on_error", NULL};
    check_member_names(&place, object, flow_on_error_fields, NULL, NULL);
    g_autoptr(Pairs) values = check_values(&place, object, flow_on_error_fields);
    fields_apply(flow_on_error_fields, values, &flow->on_error, NULL);
    if (pairs_get(values, "retries") == NULL) {
        flow->on_error.retries = FIELD_UNSET;
    }
    /* A bare list stands for {"steps": [...]}. */
    Chain chain = {flow, &flow->error_route.first, true};
    if (object == NULL) {
        add_steps(&chain, given, "on_error");
    } else if (flow->on_error.steps) {
        add_steps(&chain, json_get(object, "steps"), "on_error.steps");
    }
}

static void problem_free(void *data) {
    FlowProblem *problem = data;
    g_free(problem->path);
    g_free(problem->step);
    g_free(problem->field);
    g_free(problem->message);
    g_free(problem);
}

Flow *flow_new(const Json *document, const FlowContext *context) {
    Flow *flow = g_new0(Flow, 1);
    flow->document = json_type(document) == JSON_OBJECT ? json_copy(document) : json_new_object();
    flow->types = context->types;
    flow->folder = g_path_get_dirname(context->path ? context->path : "");
    flow->steps = g_ptr_array_new_with_free_func(step_free);
    flow->problems = g_ptr_array_new_with_free_func(problem_free);
    read_variables(flow, context->variables);
    read_settings(flow, context->path);
    take_fingerprint(flow);
    check_types(flow);

    Chain chain = {flow, &flow->source, false};
    if (json_get(flow->document, "source")) {
        add_step(&chain, json_get(flow->document, "source"), "source");
    } else {
        flow_add_problem(&(Place){flow, "", NULL}, "source", "a flow needs a source");
    }
    Step *unreachable = NULL;
    chain.tail = flow->source ? chain.tail : &unreachable;
    add_steps(&chain, json_get(flow->document, "steps"), "steps");
    read_on_error(flow);

    for (guint i = 0; i < flow->steps->len; i++) {
        Step *step = flow->steps->pdata[i];
        if (step->sound && step->type->check) {
            step->type->check(step);
        }
    }
    flow->types = NULL;
    return flow;
}

void flow_free(Flow *flow) {
    if (flow == NULL) {
        return;
    }
    g_ptr_array_unref(flow->steps);
    g_ptr_array_unref(flow->problems);
    fields_clear(flow_fields, &flow->settings);
    fields_clear(flow_on_error_fields, &flow->on_error);
    pairs_free(flow->variables);
    json_free(flow->document);
    g_free(flow->folder);
    g_free(flow);
}

const GPtrArray *flow_problems(const Flow *flow) {
    return flow->problems;
}

const char *flow_name(const Flow *flow) {
    return flow->settings.name;
}

const Json *flow_document(const Flow *flow) {
    return flow->document;
}

Step *flow_source(const Flow *flow) {
    return flow->source;
}

const GPtrArray *flow_steps(const Flow *flow) {
    return flow->steps;
}
