#include "flow_lines.h"

#include "penstock/steps/registry.h"

static void clear_line(void *data) {
    FlowLine *line = data;
    g_free(line->place);
    g_free(line->name);
    g_free(line->summary);
}

static FlowLine step_line(const Json *document, const OutlineRow *row) {
    const Json *step = place_get(document, row->place);
    const StepType *type = step_object_type(step_types, step);
    g_autofree char *next = place_after(row->place);
    return (FlowLine){.place = g_strdup(row->place),
                      .name = g_strdup(step_object_name(step_types, step)),
                      .summary = step_object_summary(document, type, step),
                      .depth = row->depth,
                      .skipped = row->skipped,
                      .last = place_get(document, next) == NULL};
}

GArray *flow_lines_new(const Json *document) {
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(FlowLine));
    g_array_set_clear_func(lines, clear_line);
    g_autoptr(GPtrArray) rows = flow_outline(document, step_types);
    for (guint i = 0; i < rows->len; i++) {
        const OutlineRow *row = rows->pdata[i];
        const OutlineRow *next = i + 1 < rows->len ? rows->pdata[i + 1] : row;
        FlowLine line = {.depth = row->depth};
        if (row->kind == OUTLINE_STEP) {
            line = step_line(document, row);
        } else if (row->kind == OUTLINE_BRANCH && place_get(document, row->place)) {
            line.name = g_strdup(row->title);
        } else if (row->kind == OUTLINE_ERRORS && place_get(document, next->place)) {
            line.name = g_strdup("on error");
        }
        if (line.name) {
            g_array_append_val(lines, line);
        }
    }
    return lines;
}

const FlowLine *flow_line(const GArray *lines, size_t index) {
    return &g_array_index(lines, FlowLine, index);
}

gssize flow_lines_find(const GArray *lines, const char *place) {
    for (guint i = 0; i < lines->len; i++) {
        if (text_equal(flow_line(lines, i)->place, place)) {
            return i;
        }
    }
    return -1;
}

Session *flow_shown_session(const Json *document, Session *usual) {
    const char *name = json_get_string(json_get(document, "source"), "connection");
    name = name ? name : json_get_string(document, "connection");
    bool other = name && !(usual && g_str_equal(name, session_name(usual)));
    Session *named = other ? session_open_named(name, NULL, NULL) : NULL;
    return named || usual == NULL ? named : session_ref(usual);
}
