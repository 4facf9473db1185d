/* Applying a path to a value. */
#include "syntax.h"

enum {
    FREE_WORK = 5 * 1000 * 1000,
    WORK_PER_VALUE = 50,
};

static gint64 count_values(const Json *value) {
    gint64 count = 1;
    JSON_FOR_EACH (child, value) {
        count += count_values(child);
    }
    return count;
}

/* Each .. or nested filter multiplies the work, so one large message could otherwise hold a lane
 * for hours, or match more than memory holds. */
bool evaluation_spend(Evaluation *evaluation, gint64 values) {
    evaluation->work += values;
    if (evaluation->work > FREE_WORK && evaluation->error == NULL) {
        if (evaluation->allowance == 0) {
            evaluation->allowance = WORK_PER_VALUE * count_values(evaluation->root);
        }
        if (evaluation->work > FREE_WORK + evaluation->allowance) {
            fail(&evaluation->error, ERROR_INVALID,
                 "the path passes the limit of 5 million steps and %d for each value in the body; "
                 "use fewer .. and nested filters",
                 WORK_PER_VALUE);
        }
    }
    return evaluation->error == NULL;
}

bool evaluation_succeeded(Evaluation *evaluation, GError **error) {
    if (evaluation->error == NULL) {
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&evaluation->error));
    return false;
}

static const Json *start_of(const JsonPath *path, Evaluation *evaluation, const Json *current) {
    if (path->relative) {
        return current;
    }
    if (!evaluation->has_root && evaluation->error == NULL) {
        const Scope *scope = evaluation->scope;
        evaluation->root = scope->record(scope->message, &evaluation->error);
        evaluation->has_root = true;
    }
    return evaluation->root;
}

static const Json *select_one(const Selector *selector, Evaluation *evaluation, const Json *value) {
    if (selector->kind == SELECT_NAME) {
        return json_get(value, selector->name);
    }
    gint64 index = selector->start + (selector->start < 0 ? (gint64)json_length(value) : 0);
    const Json *element = index < 0 ? NULL : json_at(value, (size_t)index);
    return element && evaluation_spend(evaluation, index) ? element : NULL;
}

static gint64 slice_bound(gint64 index, gint64 length, bool backwards) {
    gint64 from_start = index < 0 ? index + length : index;
    return CLAMP(from_start, 0 - backwards, length - backwards);
}

static void select_slice(const Selector *slice, const Json *array, GPtrArray *found) {
    if (json_type(array) != JSON_ARRAY || slice->step == 0) {
        return;
    }
    g_autoptr(GPtrArray) elements = g_ptr_array_new();
    JSON_FOR_EACH (element, array) {
        g_ptr_array_add(elements, element);
    }
    gint64 length = elements->len;
    bool backwards = slice->step < 0;
    gint64 start = backwards ? length - 1 : 0;
    gint64 end = backwards ? -1 : length;
    start = slice->has_start ? slice_bound(slice->start, length, backwards) : start;
    end = slice->has_end ? slice_bound(slice->end, length, backwards) : end;
    for (gint64 i = start; backwards ? i > end : i < end; i += slice->step) {
        g_ptr_array_add(found, elements->pdata[i]);
    }
}

static void apply_selector(const Selector *selector, Evaluation *evaluation, const Json *value,
                           GPtrArray *found) {
    if (selector->kind == SELECT_SLICE) {
        evaluation_spend(evaluation, (gint64)json_length(value));
        select_slice(selector, value, found);
    } else if (selector->kind == SELECT_NAME || selector->kind == SELECT_INDEX) {
        const Json *child = select_one(selector, evaluation, value);
        if (child) {
            g_ptr_array_add(found, (Json *)child);
        }
    } else {
        JSON_FOR_EACH (child, value) {
            if (evaluation_spend(evaluation, 1) &&
                (selector->filter == NULL ||
                 expression_test(selector->filter, evaluation, child))) {
                g_ptr_array_add(found, child);
            }
        }
    }
}

static void apply_segment(const Segment *segment, Evaluation *evaluation, const Json *value,
                          GPtrArray *found) {
    for (guint i = 0; i < segment->selectors->len; i++) {
        if (!evaluation_spend(evaluation, 1)) {
            return;
        }
        apply_selector(&g_array_index(segment->selectors, Selector, i), evaluation, value, found);
    }
    JSON_FOR_EACH (child, segment->descends ? value : NULL) {
        apply_segment(segment, evaluation, child, found);
    }
}

GPtrArray *path_select(const JsonPath *path, Evaluation *evaluation, const Json *current) {
    GPtrArray *values = g_ptr_array_new();
    const Json *start = start_of(path, evaluation, current);
    if (start) {
        g_ptr_array_add(values, (Json *)start);
    }
    for (guint i = 0; i < path->segments->len && values->len > 0; i++) {
        g_autoptr(GPtrArray) parents = values;
        values = g_ptr_array_new();
        for (guint j = 0; j < parents->len; j++) {
            apply_segment(&g_array_index(path->segments, Segment, i), evaluation, parents->pdata[j],
                          values);
        }
    }
    return values;
}

const Json *path_follow(const JsonPath *path, Evaluation *evaluation, const Json *current) {
    const Json *value = start_of(path, evaluation, current);
    for (guint i = 0; i < path->segments->len && value; i++) {
        const Segment *segment = &g_array_index(path->segments, Segment, i);
        value = select_one(&g_array_index(segment->selectors, Selector, 0), evaluation, value);
    }
    return value;
}

static Json *path_evaluate(const JsonPath *path, Evaluation *evaluation) {
    if (path->singular) {
        return json_copy(path_follow(path, evaluation, NULL));
    }
    g_autoptr(GPtrArray) matches = path_select(path, evaluation, NULL);
    Json *array = matches->len > 0 ? json_new_array() : NULL;
    for (guint i = 0; i < matches->len; i++) {
        json_append(array, json_copy(matches->pdata[i]));
    }
    return array;
}

GPtrArray *json_path_try_select(const JsonPath *path, const Json *root, GError **error) {
    Evaluation evaluation = {.root = root, .has_root = true};
    g_autoptr(GPtrArray) matches = path_select(path, &evaluation, NULL);
    return evaluation_succeeded(&evaluation, error) ? g_steal_pointer(&matches) : NULL;
}

GPtrArray *json_path_select(const JsonPath *path, const Json *root) {
    GPtrArray *matches = json_path_try_select(path, root, NULL);
    return matches ? matches : g_ptr_array_new();
}

const Json *json_path_first(const JsonPath *path, const Json *root) {
    if (path->singular) {
        /* One pass down the value, which its allowance always covers. */
        return path_follow(path, &(Evaluation){.root = root, .has_root = true}, NULL);
    }
    g_autoptr(GPtrArray) matches = json_path_select(path, root);
    return matches->len > 0 ? matches->pdata[0] : NULL;
}

Json *json_path_evaluate(const JsonPath *path, const Scope *scope, GError **error) {
    Evaluation evaluation = {.scope = scope};
    g_autoptr(Json) value = path_evaluate(path, &evaluation);
    return evaluation_succeeded(&evaluation, error) ? g_steal_pointer(&value) : NULL;
}

bool json_path_is_singular(const JsonPath *path) {
    return path->singular;
}
