/* A flow's document as the lines of a diagram. Unlike a compiled flow, it shows disabled and broken
 * steps too. */
#include "penstock/flow/place.h"

#include "penstock/base/text.h"

enum {
    SUMMARY_SETTINGS = 3
};

typedef struct {
    GPtrArray *rows;
    const StepType *const *types;
} Outline;

static void row_free(void *data) {
    g_free(((OutlineRow *)data)->place);
    g_free(data);
}

static void add_row(Outline *outline, OutlineKind kind, const char *place, OutlineRow row) {
    row.kind = kind;
    row.place = g_strdup(place);
    g_ptr_array_add(outline->rows, g_memdup2(&row, sizeof row));
}

static void add_list(Outline *outline, const Json *list, const char *path, OutlineRow style);

static void add_step(Outline *outline, const Json *step, const char *place, OutlineRow style) {
    style.skipped |= !step_object_is_enabled(step);
    add_row(outline, OUTLINE_STEP, place, style);
    const StepType *type = step_object_type(outline->types, step);
    FIELDS_FOR_EACH (field, type ? type->fields : NULL) {
        if (field->type != FIELD_STEPS) {
            continue;
        }
        g_autofree char *path = g_strjoin(".", place, field->name, NULL);
        g_autofree char *first = g_strconcat(path, "[0]", NULL);
        OutlineRow inner = {
            .depth = style.depth + 1, .title = field->name, .skipped = style.skipped};
        add_row(outline, OUTLINE_BRANCH, first, inner);
        if (json_length(json_get(step, field->name)) > 0) {
            add_list(outline, json_get(step, field->name), path, inner);
        }
    }
}

/* A branch's title stands for its first gap. */
static void add_list(Outline *outline, const Json *list, const char *path, OutlineRow style) {
    const Json *step = json_type(list) == JSON_ARRAY ? json_first(list) : NULL;
    for (int index = 0;; index++, step = json_next(step)) {
        g_autofree char *place = g_strdup_printf("%s[%d]", path, index);
        if (index > 0 || style.title == NULL) {
            add_row(outline, OUTLINE_GAP, place, style);
        }
        if (step == NULL) {
            return;
        }
        add_step(outline, step, place, style);
    }
}

GPtrArray *flow_outline(const Json *document, const StepType *const *types) {
    Outline outline = {g_ptr_array_new_with_free_func(row_free), types};
    const Json *source = json_get(document, "source");
    add_row(&outline, source ? OUTLINE_STEP : OUTLINE_GAP, "source", (OutlineRow){0});
    add_list(&outline, json_get(document, "steps"), "steps", (OutlineRow){0});
    add_row(&outline, OUTLINE_ERRORS, "on_error", (OutlineRow){0});
    const char *path =
        json_type(json_get(document, "on_error")) == JSON_ARRAY ? "on_error" : "on_error.steps";
    add_list(&outline, place_get(document, path), path, (OutlineRow){0});
    return outline.rows;
}

static void append_setting(GString *out, const Field *field, const char *text, bool first) {
    g_autoptr(Json) value = json_parse(text, -1, NULL);
    if (field->type == FIELD_MAP) {
        JSON_FOR_EACH (member, value) {
            g_string_append_printf(out, "%s%s", json_name(member), json_next(member) ? ", " : "");
        }
    } else if (field->type == FIELD_ROWS) {
        g_string_append_printf(out, "%s: %zu", field->name, json_length(value));
    } else if (field->type == FIELD_BOOLEAN) {
        g_string_append_printf(out, "%s%s", json_is_true(value) ? "" : "no ", field->name);
    } else {
        g_autofree char *line = g_strdelimit(g_strdup(text), "\n", ' ');
        g_string_append_printf(out, "%s%s%s", first ? "" : field->name, first ? "" : " ", line);
    }
}

char *flow_show_variables(const Json *document, const char *text) {
    GString *shown = g_string_new(text);
    g_autoptr(Pairs) variables = json_to_pairs(json_get(document, "variables"));
    PAIRS_FOR_EACH (variable, variables) {
        g_autofree char *reference = g_strdup_printf("${%s}", variable->name);
        if (strstr(text, reference)) {
            g_string_replace(shown, reference, variable->value, 0);
        }
    }
    return g_string_free(shown, FALSE);
}

char *step_object_summary(const Json *document, const StepType *type, const Json *step) {
    g_autoptr(GString) out = g_string_new(NULL);
    const Field *fields = type ? type->fields : NULL;
    g_autoptr(Pairs) values = flow_values_read(fields, step);
    int count = 0;
    PAIRS_FOR_EACH (value, values) {
        const Field *field = fields_find(fields, value->name);
        if (field->type != FIELD_STEPS && !field->advanced &&
            !text_equal(value->value, field->fallback) && count++ < SUMMARY_SETTINGS) {
            g_string_append(out, out->len > 0 ? ", " : "");
            append_setting(out, field, value->value, field == fields);
        }
    }
    return flow_show_variables(document, out->str);
}
