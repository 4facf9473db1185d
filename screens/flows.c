/* The saved flows, and the drafts that were left unsaved. */
#include "wizard_parts.h"

#include "monitor.h"

#include "penstock/flow/saved.h"

enum {
    NAME_COLUMN,
    STATE_COLUMN,
    ROUTE_COLUMN,
    CONNECTION_COLUMN,
    CHANGED_COLUMN,
    DETAIL_LINES = 3,
    REDRAW_MS = 1000
};

typedef struct {
    Screen *screen;
    Table *table;
    GPtrArray *flows; /* of SavedFlow */
    char *acted_on;   /* the path that a dialog is about */
} Flows;

static const Column columns[] = {
    {.title = "Name", .width = 16, .flex = 1},
    {.title = "State", .width = 14},
    {.title = "From " GLYPH_ARROW " to", .width = 26, .flex = 2},
    {.title = "Connection", .width = 10, .drop = 1},
    {.title = "Changed", .width = 19, .drop = 2},
    {0},
};

static void redraw(G_GNUC_UNUSED void *state) {
    ui_redraw();
}

static Role describe_state(const Flows *flows, const SavedFlow *flow, GString *out) {
    if (flow->stashed) {
        g_string_append(out, GLYPH_WARNING " draft");
        return ROLE_WARNING;
    }
    Role role = ROLE_TEXT;
    g_autofree char *status = flow->problem ? NULL : monitor_status(flow->path, &role);
    if (status) {
        g_string_append(out, status);
        if (strstr(status, "running") || strstr(status, "stopping")) {
            screen_after(flows->screen, REDRAW_MS, redraw);
        }
        return role;
    }
    g_string_append(out, flow->problem ? GLYPH_BAD " faulty" : GLYPH_OFF " ready");
    return flow->problem ? ROLE_ERROR : ROLE_MUTED;
}

static Role cell(void *state, size_t row, int column, GString *out) {
    const SavedFlow *flow = ((Flows *)state)->flows->pdata[row];
    if (column == STATE_COLUMN) {
        return describe_state(state, flow, out);
    }
    g_autofree char *time = column == CHANGED_COLUMN ? text_time(flow->modified) : NULL;
    const char *texts[] = {flow->name, NULL, flow->route,
                           json_get_string(flow->document, "connection"), time};
    g_string_append(out, texts[column] ? texts[column] : "");
    return column == NAME_COLUMN ? ROLE_STRONG : column == ROUTE_COLUMN ? ROLE_TEXT : ROLE_MUTED;
}

static void row_key(void *state, size_t row, GString *out) {
    const SavedFlow *flow = ((Flows *)state)->flows->pdata[row];
    g_string_append(out, flow->stashed ? flow->path : flow->name);
}

static const SavedFlow *selected(void *state) {
    const Flows *flows = state;
    gssize row = table_selected(flows->table);
    return row < 0 ? NULL : flows->flows->pdata[row];
}

static Session *session_of(void *state) {
    return screen_session(((Flows *)state)->screen);
}

static bool list(G_GNUC_UNUSED Task *task, void *data, G_GNUC_UNUSED GCancellable *cancellable,
                 G_GNUC_UNUSED GError **error) {
    *(GPtrArray **)data = saved_flows_list(step_types);
    return true;
}

static void listed(void *state, void *data, G_GNUC_UNUSED const GError *error) {
    Flows *flows = state;
    GPtrArray **found = data;
    GPtrArray *before = flows->flows;
    flows->flows = *found;
    *found = before;
    table_reload(flows->table, flows->flows->len);
}

static void listing_free(void *data) {
    g_clear_pointer((GPtrArray **)data, g_ptr_array_unref);
    g_free(data);
}

static const TaskType list_task = {.work = list, .done = listed, .free = listing_free};

static void reload(void *state) {
    Flows *flows = state;
    table_set_loading(flows->table, true);
    task_start(flows->screen, &list_task, g_new0(GPtrArray *, 1));
}

static void open_flow(void *state) {
    const SavedFlow *flow = selected(state);
    (flow->stashed ? flow_wizard_open_stash : flow_wizard_open_file)(session_of(state), flow->path);
}

static void new_flow(void *state) {
    flow_wizard_open_new(session_of(state));
}

static void from_template(void *state) {
    flow_wizard_open_template(session_of(state));
}

static void step(void *state) {
    stepper_open(session_of(state), NULL, selected(state)->path, NULL, NULL);
}

static void run(void *state) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) document = flow_document_load(selected(state)->path, &error);
    if (document) {
        flow_start_running(session_of(state), document, selected(state)->path);
    } else {
        ui_toast_error(error);
    }
}

static void list_runs(G_GNUC_UNUSED void *state) {
    monitor_list_open();
}

static const SavedFlow *act_on_selected(Flows *flows) {
    g_free(flows->acted_on);
    flows->acted_on = g_strdup(selected(flows)->path);
    return selected(flows);
}

static void make_named(Flows *flows, const char *name, const char *report,
                       bool (*make)(const char *, const char *, GError **)) {
    g_autoptr(GError) error = NULL;
    if (make(flows->acted_on, name, &error)) {
        ui_toast(ROLE_GOOD, "%s %s", report, name);
        table_select_key(flows->table, name);
        reload(flows);
    } else {
        ui_toast_error(error);
    }
}

static void duplicate_named(void *state, const char *name) {
    make_named(state, name, "Duplicated as", saved_flow_duplicate);
}

static void duplicate(void *state) {
    g_autofree char *name = saved_flow_free_name(act_on_selected(state)->name);
    flow_name_prompt("Duplicate as", "The copy starts afresh: it remembers no deliveries.", name,
                     duplicate_named, state);
}

static void rename_named(void *state, const char *name) {
    make_named(state, name, "Renamed to", saved_flow_rename);
}

static void rename_flow(void *state) {
    flow_name_prompt("Rename to", "The flow still remembers what it has delivered.",
                     act_on_selected(state)->name, rename_named, state);
}

static void delete_confirmed(void *state) {
    g_autoptr(GError) error = NULL;
    if (saved_flow_delete(((Flows *)state)->acted_on, &error)) {
        ui_toast(ROLE_GOOD, "Deleted");
    } else {
        ui_toast_error(error);
    }
    reload(state);
}

static void delete_flow(void *state) {
    const SavedFlow *flow = act_on_selected(state);
    g_autofree char *text = g_strdup_printf(
        flow->stashed ? "The unsaved changes to %s will be gone for good."
                      : "%s and its test cases will be gone for good. Its queues and buckets stay.",
        flow->name);
    dialog_confirm(flow->stashed ? "Delete the draft?" : "Delete the flow?", text, "Delete",
                   delete_confirmed, state);
}

static const char *needs_row(void *state) {
    return selected(state) ? NULL : "there is no flow";
}

static const char *needs_saved(void *state) {
    const SavedFlow *flow = selected(state);
    return flow && flow->stashed ? "open the draft and save it first" : needs_row(state);
}

static const char *needs_sound(void *state) {
    const char *reason = needs_saved(state);
    return reason || selected(state)->problem == NULL ? reason : "the flow has problems";
}

static void draw_details(const SavedFlow *flow, Rect area) {
    Rect line = rect_cut_top(&area, 1);
    const Json *source = json_get(flow->document, "source");
    draw_span(&line, ROLE_ACCENT, json_get_string(source, "type"));
    JSON_FOR_EACH (each, json_get(flow->document, "steps")) {
        draw_span(&line, ROLE_MUTED, " " GLYPH_ARROW " ");
        draw_span(&line, step_object_is_enabled(each) ? ROLE_ACCENT : ROLE_MUTED,
                  json_get_string(each, "type"));
    }
    if (flow->problem) {
        draw_wrapped(area, ROLE_ERROR, flow->problem);
    } else {
        draw_wrapped(area, ROLE_MUTED, json_get_string(flow->document, "description"));
    }
}

static void draw(void *state, Rect area) {
    Flows *flows = state;
    if (selected(flows)) {
        draw_details(selected(flows), rect_inset(rect_cut_bottom(&area, DETAIL_LINES), 2, 0));
    }
    table_draw(flows->table, area, "Flows", true);
}

static bool input(void *state, const Input *event) {
    return table_input(((Flows *)state)->table, event);
}

static void flows_free(void *state) {
    Flows *flows = state;
    table_free(flows->table);
    g_clear_pointer(&flows->flows, g_ptr_array_unref);
    g_free(flows->acted_on);
    g_free(flows);
}

static const Action actions[] = {
    {"Enter e", "open", "Open the flow in the wizard.", open_flow, .disabled = needs_row},
    {"n", "new", "Build a new flow.", .run = new_flow},
    {"t", "template", "Start a new flow from a template.", .run = from_template},
    {"s", "step", "Try the flow in the stepper, with sends off.", step, .disabled = needs_sound},
    {"r", "run", "Run the flow, or watch it if it is running.", run, .disabled = needs_sound},
    {"a", "all runs", "List every flow that has been run.", .run = list_runs},
    {"c", "duplicate", "Save a copy under another name.", duplicate, .disabled = needs_saved},
    {"R", "rename", "Rename the flow's file.", rename_flow, .disabled = needs_saved},
    {"D d Del", "delete", "Delete the flow's file.", delete_flow, .disabled = needs_row},
    {"Ctrl-R", NULL, "Read the folder again.", .run = reload},
    {0},
};

static const ScreenType screen_type = {.title = "Flows",
                                       .actions = actions,
                                       .draw = draw,
                                       .input = input,
                                       .resume = reload,
                                       .free = flows_free};

void flows_open(Session *session) {
    Flows *flows = g_new0(Flows, 1);
    flows->table = table_new(&(TableType){.columns = columns,
                                          .cell = cell,
                                          .key = row_key,
                                          .noun = "flow",
                                          .advice = "n builds one; t starts from a template."},
                             flows);
    flows->screen = screen_push(&screen_type, flows, session);
    reload(flows);
}
