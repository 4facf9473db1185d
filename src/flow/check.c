/* Checks the members of one JSON object against a field table, reporting every problem. */
#include "flow_state.h"

#include "penstock/base/text.h"
#include "penstock/data/json_path.h"

void flow_add_problem(const Place *place, const char *field, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    FlowProblem *problem = g_new(FlowProblem, 1);
    *problem = (FlowProblem){g_strdup(place->path), g_strdup(place->step), g_strdup(field),
                             g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_ptr_array_add(place->flow->problems, problem);
}

char *flow_problem_text(const FlowProblem *problem) {
    GString *text = g_string_new(problem->path);
    if (problem->step) {
        g_string_append_printf(text, " (%s)", problem->step);
    }
    g_string_append(text, text->len > 0 ? ": " : "");
    if (problem->field) {
        g_string_append_printf(text, "%s: ", problem->field);
    }
    g_string_append(text, problem->message);
    return g_string_free(text, FALSE);
}

char *flow_first_problem(const Flow *flow) {
    return flow->problems->len > 0 ? flow_problem_text(flow->problems->pdata[0]) : NULL;
}

void check_member_names(const Place *place, const Json *object, const Field *fields,
                        const Field *more_fields, const char *const *others) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FIELDS_FOR_EACH (field, fields) {
        g_ptr_array_add(names, (void *)field->name);
    }
    FIELDS_FOR_EACH (field, more_fields) {
        g_ptr_array_add(names, (void *)field->name);
    }
    for (; others && *others; others++) {
        g_ptr_array_add(names, (void *)*others);
    }
    g_ptr_array_add(names, NULL);
    const char *const *known = (const char *const *)names->pdata;

    JSON_FOR_EACH (member, object) {
        const char *name = json_name(member);
        if (g_strv_contains(known, name)) {
            if (json_get(object, name) != member) {
                flow_add_problem(place, name, "given twice");
            }
        } else if (text_nearest(name, known)) {
            flow_add_problem(place, name, "unknown field; did you mean '%s'?",
                             text_nearest(name, known));
        } else {
            g_autofree char *all = g_strjoinv(", ", (char **)known);
            flow_add_problem(place, name, "unknown field; the fields are %s", all);
        }
    }
}

bool field_is_template(const Field *field) {
    return field->type == FIELD_TEMPLATE || field->per_message;
}

static bool check_template(const char *text, const Pairs *variables, GError **error) {
    g_autoptr(Template) template = template_compile(text, variables, error);
    return template != NULL;
}

static bool check_templates_within(const Json *value, const Pairs *variables, GError **error) {
    JSON_FOR_EACH (child, value) {
        if (!check_templates_within(child, variables, error)) {
            return json_type(value) == JSON_OBJECT && fail_within(error, "%s", json_name(child));
        }
    }
    return json_string(value) == NULL || check_template(json_string(value), variables, error);
}

static void check_rows(const Place *place, const Field *field, const Json *rows) {
    GPtrArray *problems = place->flow->problems;
    int index = 0;
    JSON_FOR_EACH (row, rows) {
        guint first_new = problems->len;
        if (json_type(row) == JSON_OBJECT) {
            check_member_names(place, row, field->columns, NULL, NULL);
            pairs_free(check_values(place, row, field->columns));
        } else {
            flow_add_problem(place, NULL, "must be an object");
        }
        /* The problem belongs to the outer field, which is the one that a form shows. */
        for (guint i = first_new; i < problems->len; i++) {
            FlowProblem *problem = problems->pdata[i];
            g_autofree char *column = problem->field;
            g_autofree char *message = problem->message;
            problem->field = g_strdup(field->name);
            problem->message = g_strdup_printf("[%d]%s%s: %s", index, column ? "." : "",
                                               column ? column : "", message);
        }
        index++;
    }
}

static bool check_structure(const Place *place, const Field *field, const char *text,
                            GError **error) {
    g_autoptr(Json) value = json_parse(text, -1, NULL);
    JsonType wanted = field->type == FIELD_MAP ? JSON_OBJECT : JSON_ARRAY;
    if (json_type(value) != wanted) {
        return fail(error, ERROR_USAGE, "must be %s", json_type_name(wanted));
    }
    if (field->type == FIELD_ROWS) {
        guint before = place->flow->problems->len;
        check_rows(place, field, value);
        return place->flow->problems->len == before;
    }
    return field->type != FIELD_MAP || check_templates_within(value, place->flow->variables, error);
}

/* False with no error when the problems have been reported already. */
static bool check_syntax(const Place *place, const Field *field, const char *text, GError **error) {
    const Pairs *variables = place->flow->variables;
    if (field_is_template(field)) {
        return check_template(text, variables, error);
    }
    if (field->type == FIELD_CONDITION) {
        g_autoptr(Condition) condition = condition_compile(text, variables, error);
        return condition != NULL;
    }
    if (field->type == FIELD_JSON_PATH) {
        g_autoptr(JsonPath) path = json_path_compile(text, error);
        return path != NULL;
    }
    return field_holds_json(field) ? check_structure(place, field, text, error)
                                   : field_check(field, text, error);
}

static bool check_single(const Field *field, const Json *value, GError **error) {
    bool may_nest =
        field_holds_json(field) || (field->type == FIELD_LIST && json_type(value) == JSON_ARRAY);
    return json_type(value) < JSON_ARRAY || may_nest ||
           fail(error, ERROR_USAGE, "must be a single value, not %s",
                json_type_name(json_type(value)));
}

/* Templates and conditions bind variables themselves, so that a value is never read as syntax. */
static char *fill_variables(const Place *place, const Field *field, const char *text,
                            GError **error) {
    bool binds_itself =
        field_is_template(field) || field->type == FIELD_CONDITION || field_holds_json(field);
    return binds_itself || !strstr(text, "${")
               ? g_strdup(text)
               : template_expand_variables(text, place->flow->variables, error);
}

Pairs *check_values(const Place *place, const Json *object, const Field *fields) {
    g_autoptr(Pairs) given = flow_values_read(fields, object);
    Pairs *good = pairs_new();
    PAIRS_FOR_EACH (pair, given) {
        const Field *field = fields_find(fields, pair->name);
        g_autoptr(GError) cause = NULL;
        g_autofree char *text = check_single(field, json_get(object, field->name), &cause)
                                    ? fill_variables(place, field, pair->value, &cause)
                                    : NULL;
        if (text &&
            (*text ? check_syntax(place, field, text, &cause) : field_check(field, text, &cause))) {
            pairs_add(good, field->name, *text ? text : NULL);
        } else if (cause) {
            flow_add_problem(place, field->name, "%s", cause->message);
        }
    }
    FIELDS_FOR_EACH (field, fields) {
        if (field->required && !field->fallback && !pairs_get(given, field->name) &&
            field_is_shown(fields, field, good)) {
            flow_add_problem(place, field->name, "a value is required");
        }
    }
    return good;
}
