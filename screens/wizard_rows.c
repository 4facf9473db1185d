/* The editor of a FIELD_ROWS, such as attributes or rules, and the form of one row. */
#include "wizard_parts.h"

#include "resource_picker.h"

char *assist_preview(StepForm *step, const Field *field, const char *text) {
    char *result = NULL;
    if (*text) {
        sample_try(field, text, step_edit_variables(step->edit), step->sample.here, &result, NULL);
    }
    return result;
}

GStrv assist_complete(StepForm *step, const Field *field, const char *before, size_t *start) {
    GStrv found =
        sample_complete(field, before, step->known, step_edit_variables(step->edit), start);
    return found || field->type != FIELD_FILE ? found : complete_path(step, before, start);
}

bool assist_can_edit(const Field *field) {
    return field->type == FIELD_MAP || field->type == FIELD_ROWS;
}

void assist_edit(StepForm *step, Form *form, const Field *field) {
    (field->type == FIELD_MAP ? mapper_open : rows_open)(step, form, field);
}

static const Field *read_as(const RowForm *row, const Field *field, const char *text) {
    return row->read_as ? row->read_as(row->state, field, text) : field;
}

static bool check_cell(void *state, const Field *field, const char *text, GError **error) {
    const RowForm *row = state;
    return sample_try(read_as(row, field, text), text, step_edit_variables(row->step->edit), NULL,
                      NULL, error) &&
           (row->check == NULL || row->check(row->state, field, text, error));
}

static char *preview_cell(void *state, const Field *field, const char *text) {
    const RowForm *row = state;
    return assist_preview(row->step, read_as(row, field, text), text);
}

static GStrv complete_cell(void *state, const Field *field, const char *before, size_t *start) {
    const RowForm *row = state;
    return assist_complete(row->step, read_as(row, field, before), before, start);
}

static bool can_pick_cell(G_GNUC_UNUSED void *state, const Field *field) {
    return assist_can_edit(field);
}

static void pick_cell(void *state, Form *form, const Field *field) {
    assist_edit(((RowForm *)state)->step, form, field);
}

static void press_ok(void *state, Form *form) {
    const RowForm *row = state;
    form_close(form);
    row->entered(row->state, form_values(form));
}

Form *row_form_open(const char *title, const RowForm *setup, const Pairs *values) {
    static const Button buttons[] = {{"OK", press_ok, false}, {0}};
    RowForm *row = g_memdup2(setup, sizeof *setup);
    FormType type = {.fields = setup->fields,
                     .buttons = buttons,
                     .check = check_cell,
                     .preview = preview_cell,
                     .complete = complete_cell,
                     .can_pick = can_pick_cell,
                     .pick = pick_cell};
    Form *form = form_open(title, &type, values, row);
    screen_keep(form_screen(form), row, g_free);
    return form;
}

typedef struct {
    Screen *screen;
    StepForm *step;
    Form *form;
    const Field *field;
    Json *rows;
    Column *columns;
    Table *table;
    Json *editing; /* NULL for a new row */
} Rows;

static Role cell(void *state, size_t index, int column, GString *out) {
    const Rows *rows = state;
    const Field *field = &rows->field->columns[column];
    const Json *value = json_get(json_at(rows->rows, index), field->name);
    if (value == NULL) {
        g_string_append(out, field->fallback ? field->fallback : "");
        return ROLE_MUTED;
    }
    json_append_text(out, value);
    return column == 0 ? ROLE_STRONG : ROLE_TEXT;
}

static Json *selected_row(const Rows *rows) {
    gssize index = table_selected(rows->table);
    return index < 0 ? NULL : json_at(rows->rows, (size_t)index);
}

static void commit(Rows *rows, gssize selected) {
    size_t count = json_length(rows->rows);
    g_autofree char *text = count > 0 ? json_print(rows->rows) : NULL;
    form_set(rows->form, rows->field->name, text);
    table_reload(rows->table, count);
    if (count > 0) {
        table_select(rows->table, MIN((size_t)selected, count - 1));
    }
}

static void entered(void *state, const Pairs *values) {
    Rows *rows = state;
    Json *row = rows->editing ? rows->editing : json_append(rows->rows, json_new_object());
    g_autoptr(Pairs) before = flow_values_read(rows->field->columns, row);
    FIELDS_FOR_EACH (field, rows->field->columns) {
        if (!text_equal(pairs_get(values, field->name), pairs_get(before, field->name))) {
            flow_value_write(field, row, pairs_get(values, field->name));
        }
    }
    commit(rows, rows->editing ? table_selected(rows->table) : G_MAXSSIZE);
}

static void open_row(Rows *rows, Json *row) {
    rows->editing = json_type(row) == JSON_OBJECT ? row : NULL;
    g_autoptr(Pairs) values = flow_values_read(rows->field->columns, rows->editing);
    RowForm setup = {
        .step = rows->step, .fields = rows->field->columns, .entered = entered, .state = rows};
    row_form_open(rows->editing ? "Edit the row" : "New row", &setup, values);
}

static void add(void *state) {
    open_row(state, NULL);
}

static void edit(void *state) {
    open_row(state, selected_row(state));
}

static void delete_row(void *state) {
    Rows *rows = state;
    gssize index = table_selected(rows->table);
    json_free(json_detach(rows->rows, selected_row(rows)));
    commit(rows, index);
}

static void move(Rows *rows, int distance) {
    gssize target = table_selected(rows->table) + distance;
    if (target >= 0 && (size_t)target < json_length(rows->rows)) {
        json_insert(rows->rows, (size_t)target, json_detach(rows->rows, selected_row(rows)));
        commit(rows, target);
    }
}

static void move_up(void *state) {
    move(state, -1);
}

static void move_down(void *state) {
    move(state, 1);
}

static void done(void *state) {
    screen_close(((Rows *)state)->screen);
}

static const char *needs_row(void *state) {
    return selected_row(state) ? NULL : "there are no rows";
}

static void draw(void *state, Rect area) {
    Rows *rows = state;
    Rect help = rect_inset(rect_cut_bottom(&area, 2), 2, 0);
    table_draw(rows->table, area, rows->field->label, true);
    draw_wrapped(help, ROLE_MUTED, rows->field->help);
}

static bool input(void *state, const Input *event) {
    return table_input(((Rows *)state)->table, event);
}

static void rows_free(void *state) {
    Rows *rows = state;
    table_free(rows->table);
    json_free(rows->rows);
    g_free(rows->columns);
    g_free(rows);
}

static const Action actions[] = {
    {"a +", "add", "Add a row.", .run = add},
    {"Enter", "edit", "Edit the row.", .run = edit},
    {"D d Del", "delete", "Delete the row.", .run = delete_row, .disabled = needs_row},
    {"K Shift-Up", "up", "Move the row up.", .run = move_up, .disabled = needs_row},
    {"J Shift-Down", "down", "Move the row down.", .run = move_down, .disabled = needs_row},
    {"Esc Ctrl-S", "done", "Go back to the form, with these rows.", .run = done},
    {0},
};

static const ScreenType screen_type = {
    .actions = actions, .draw = draw, .input = input, .free = rows_free};

void rows_open(StepForm *step, Form *form, const Field *field) {
    const char *text = pairs_get(form_values(form), field->name);
    g_autoptr(Json) given = text ? json_parse(text, -1, NULL) : NULL;
    g_autoptr(GArray) columns = g_array_new(TRUE, TRUE, sizeof(Column));
    FIELDS_FOR_EACH (each, field->columns) {
        Column column = {.title = each->label, .width = 8, .flex = each->choices ? 0 : 1};
        g_array_append_val(columns, column);
    }
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){
        .step = step,
        .form = form,
        .field = field,
        .rows = json_type(given) == JSON_ARRAY ? g_steal_pointer(&given) : json_new_array(),
        .columns = g_array_steal(columns, NULL),
    };
    rows->table = table_new(&(TableType){.columns = rows->columns,
                                         .cell = cell,
                                         .noun = "row",
                                         .advice = "a adds one.",
                                         .fixed = true},
                            rows);
    table_reload(rows->table, json_length(rows->rows));
    rows->screen = screen_push(&screen_type, rows, NULL);
    screen_set_title(rows->screen, "%s", field->label);
}
