/* The editor of a FIELD_MAP: what arrives on the left, and what is made of it on the right. */
#include "wizard_parts.h"

#include "penstock/steps/mapping.h"

typedef enum {
    MAKES_RECORD,
    MAKES_HEADERS,
    EXTRACTS,
    SETS_VARIABLES,
} Purpose;

typedef struct {
    Screen *screen;
    StepForm *step;
    Form *form;
    const Field *field;
    Purpose purpose;
    Mapping *mapping;
    GPtrArray *known;
    Table *sources;
    Table *targets;
    char *captions[2]; /* the types' descriptions */
    char *titles[2];
    Rect source_area;
    bool on_sources;
    char *editing; /* the name of the row in the form; NULL for a new one */
} Mapper;

static const Field row_fields[] = {
    {.name = "name", .label = "Name", .required = true},
    {.name = "value", .label = "Value", .type = FIELD_TEMPLATE},
    {0},
};

static const Field *read_as(void *state, const Field *field, const char *text) {
    static const Field plain = {.type = FIELD_TEXT};
    static const Field path = {.type = FIELD_JSON_PATH};
    static const Field regex = {.type = FIELD_REGEX};
    const Mapper *mapper = state;
    if (field->type != FIELD_TEMPLATE || mapper->purpose < EXTRACTS) {
        return field;
    }
    const Pairs *values = form_values(mapper->form);
    if (mapper->purpose == SETS_VARIABLES || pairs_get(values, "regex")) {
        return &plain;
    }
    return *text == '$' ? &path : pairs_get(values, "from") ? &plain : &regex;
}

static const MappingRow *target_at(const Mapper *mapper, gssize index) {
    return index < 0 ? NULL : mapping_rows(mapper->mapping)->pdata[index];
}

static const MappingRow *selected_target(const Mapper *mapper) {
    return target_at(mapper, table_selected(mapper->targets));
}

static Role source_cell(void *state, size_t row, int column, GString *out) {
    const DataField *field = ((Mapper *)state)->known->pdata[row];
    g_string_append(out, column == 0   ? field->path
                         : column == 1 ? field->type
                                       : field->description);
    return column > 0 ? ROLE_MUTED : *field->path == '$' ? ROLE_TEXT : ROLE_NAME;
}

static Role target_cell(void *state, size_t index, int column, GString *out) {
    const MappingRow *row = target_at(state, (gssize)index);
    const char *texts[] = {row->name, row->value ? row->value : "not mapped", row->type,
                           row->description};
    g_string_append(out, texts[column] ? texts[column] : "");
    if (column == 1) {
        return row->value ? ROLE_STRING : ROLE_WARNING;
    }
    return column == 0 ? ROLE_STRONG : ROLE_MUTED;
}

static void commit(Mapper *mapper) {
    g_autofree char *text = mapping_text(mapper->mapping);
    form_set(mapper->form, mapper->field->name, text);
    table_reload(mapper->targets, mapping_rows(mapper->mapping)->len);
}

static bool check_name(void *state, const Field *field, const char *text, GError **error) {
    const Mapper *mapper = state;
    return field != row_fields || mapping_check_name(mapper->mapping, mapper->editing, text, error);
}

static void entered(void *state, const Pairs *values) {
    Mapper *mapper = state;
    const char *value = pairs_get(values, "value");
    mapping_set(mapper->mapping, mapper->editing, pairs_get(values, "name"), value ? value : "");
    commit(mapper);
    table_select_key(mapper->targets, pairs_get(values, "name"));
}

static void open_row(Mapper *mapper, const MappingRow *row) {
    g_free(mapper->editing);
    mapper->editing = row ? g_strdup(row->name) : NULL;
    g_autoptr(Pairs) values = row ? pairs_of("name", row->name, "value", row->value, NULL) : NULL;
    RowForm setup = {mapper->step, row_fields, read_as, check_name, entered, mapper};
    Form *form = row_form_open(row ? row->name : "New entry", &setup, values);
    form_focus(form, row ? "value" : "name");
}

static void add(void *state) {
    open_row(state, NULL);
}

static void edit(void *state) {
    open_row(state, selected_target(state));
}

static void delete_row(void *state) {
    Mapper *mapper = state;
    g_autofree char *name = g_strdup(selected_target(mapper)->name);
    mapping_remove(mapper->mapping, name);
    commit(mapper);
}

static void select_unmapped(Mapper *mapper) {
    for (size_t i = 0; i < mapping_rows(mapper->mapping)->len; i++) {
        if (target_at(mapper, (gssize)i)->value == NULL) {
            table_select(mapper->targets, i);
            return;
        }
    }
}

/* The selected row takes the field if it has no value yet; otherwise a new row does. */
static void use_source(void *state) {
    Mapper *mapper = state;
    const DataField *source = mapper->known->pdata[table_selected(mapper->sources)];
    const MappingRow *row = selected_target(mapper);
    g_autofree char *name = row && row->value == NULL
                                ? g_strdup(row->name)
                                : mapping_name_for(mapper->mapping, source->path);
    g_autofree char *value =
        g_strdup_printf(mapper->purpose == EXTRACTS ? "%s" : "${%s}", source->path);
    mapping_set(mapper->mapping, NULL, name, value);
    commit(mapper);
    table_select_key(mapper->targets, name);
    select_unmapped(mapper);
}

static void match_names(void *state) {
    Mapper *mapper = state;
    int found = mapping_match_names(mapper->mapping, mapper->known);
    g_autofree char *count = text_plural(found, "field");
    ui_toast(found > 0 ? ROLE_GOOD : ROLE_WARNING, "Matched %s by name", count);
    if (found > 0) {
        commit(mapper);
        select_unmapped(mapper);
    }
}

static DataType *name_side(Mapper *mapper, int side, const char *plain, const char *type_name) {
    DataType *type = step_form_type(mapper->step, type_name);
    g_free(mapper->titles[side]);
    g_free(mapper->captions[side]);
    mapper->titles[side] = type ? g_strdup_printf("%s: %s", plain, type_name) : g_strdup(plain);
    mapper->captions[side] = type ? g_strdup(data_type_description(type)) : NULL;
    return type;
}

static void read_types(void *state) {
    Mapper *mapper = state;
    const Json *document = step_edit_document(mapper->step->edit);
    const char *place = mapper->step->place;
    data_type_free(name_side(mapper, 0, "From", assemble_arriving_type(document, place)));
    bool typed = mapper->purpose == MAKES_RECORD;
    g_autoptr(DataType) target = name_side(mapper, 1, typed ? "To" : mapper->field->label,
                                           typed ? assemble_leaving_type(document, place) : NULL);
    mapping_set_target(mapper->mapping, target);
    table_reload(mapper->targets, mapping_rows(mapper->mapping)->len);
}

static void choose_type(void *state) {
    step_form_pick_type(((Mapper *)state)->step, "output_type", read_types, state);
}

static void switch_side(void *state) {
    ((Mapper *)state)->on_sources ^= true;
}

static void done(void *state) {
    screen_close(((Mapper *)state)->screen);
}

static bool has_sources(void *state) {
    return ((Mapper *)state)->purpose != SETS_VARIABLES;
}

static bool on_sources(void *state) {
    return ((Mapper *)state)->on_sources;
}

static bool on_targets(void *state) {
    return !on_sources(state);
}

static bool makes_record(void *state) {
    return ((Mapper *)state)->purpose == MAKES_RECORD;
}

static const char *needs_source(void *state) {
    return table_selected(((Mapper *)state)->sources) < 0 ? "no field is known" : NULL;
}

static const char *needs_value(void *state) {
    const MappingRow *row = selected_target(state);
    return row && row->value ? NULL : "nothing is mapped here";
}

/* The selected field on each side, in full. */
static void draw_details(Mapper *mapper, Rect area) {
    const MappingRow *row = selected_target(mapper);
    gssize index = table_selected(mapper->sources);
    Rect line = rect_cut_top(&area, 1);
    if (mapper->on_sources && index >= 0) {
        const DataField *source = mapper->known->pdata[index];
        draw_span(&line, ROLE_STRONG, source->path);
        draw_spanf(&line, ROLE_MUTED, "  %s  %s", source->type, source->description);
        draw_textf(area, ROLE_MUTED, "Enter maps it to %s.",
                   row && row->value == NULL ? row->name : "a new entry");
    } else if (row) {
        draw_span(&line, ROLE_STRONG, row->name);
        draw_spanf(&line, ROLE_MUTED, "  %s  %s", row->type ? row->type : "",
                   row->description ? row->description : "");
        const char *value = row->value ? row->value : "";
        g_autofree char *result =
            assist_preview(mapper->step, read_as(mapper, &row_fields[1], value), value);
        draw_span(&area, ROLE_TEXT, value);
        draw_spanf(&area, ROLE_GOOD, "%s%s", result ? " " GLYPH_ARROW " " : "",
                   result ? result : "");
    } else {
        draw_text(line, ROLE_MUTED, mapper->field->help);
    }
}

static void draw_side(const Mapper *mapper, int side, Table *table, Rect area) {
    if (!text_is_empty(mapper->captions[0]) || !text_is_empty(mapper->captions[1])) {
        draw_text(rect_inset(rect_cut_top(&area, 1), 2, 0), ROLE_MUTED, mapper->captions[side]);
    }
    table_draw(table, area, mapper->titles[side], mapper->on_sources == (side == 0));
}

static void draw(void *state, Rect area) {
    Mapper *mapper = state;
    draw_details(mapper, rect_inset(rect_cut_bottom(&area, 2), 2, 0));
    if (has_sources(mapper)) {
        mapper->source_area = rect_cut_left(&area, area.width * 9 / 20);
        draw_side(mapper, 0, mapper->sources, mapper->source_area);
    }
    draw_side(mapper, 1, mapper->targets, area);
}

static bool input(void *state, const Input *event) {
    Mapper *mapper = state;
    if (input_is_mouse(event)) {
        mapper->on_sources = rect_contains(mapper->source_area, event->x, event->y);
    }
    return table_input(mapper->on_sources ? mapper->sources : mapper->targets, event);
}

static void mapper_free(void *state) {
    Mapper *mapper = state;
    table_free(mapper->sources);
    table_free(mapper->targets);
    mapping_free(mapper->mapping);
    g_ptr_array_unref(mapper->known);
    for (int side = 0; side < 2; side++) {
        g_free(mapper->titles[side]);
        g_free(mapper->captions[side]);
    }
    g_free(mapper->editing);
    g_free(mapper);
}

static const Action actions[] = {
    {"Enter", "map", "Map this field.", use_source, .disabled = needs_source, .shown = on_sources},
    {"Enter", "edit", "Edit the entry.", edit, .shown = on_targets},
    {"Tab Shift-Tab Left Right", "other side", "Go to the other list.", switch_side,
     .shown = has_sources},
    {"a +", "add", "Add an entry.", .run = add},
    {"t", "type", "Choose or define the type to map to.", choose_type, .shown = makes_record},
    {"m", "match", "Map each open field to the one of the same name.", match_names,
     .shown = makes_record},
    {"D d Del", "delete", "Remove the entry.", delete_row, needs_value, .shown = on_targets},
    {"Esc Ctrl-S", "done", "Go back to the form, with these entries.", .run = done},
    {0},
};

static const ScreenType screen_type = {
    .actions = actions, .draw = draw, .input = input, .free = mapper_free};

static const Column source_columns[] = {
    {.title = "Field", .width = 18, .flex = 1},
    {.title = "Type", .width = 7, .drop = 2},
    {.title = "About", .width = 10, .flex = 1, .drop = 1},
    {0},
};

static const Column typed_columns[] = {
    {.title = "Field", .width = 13, .flex = 1},
    {.title = "Value", .width = 15, .flex = 2},
    {.title = "Type", .width = 7, .drop = 1},
    {.title = "About", .width = 16, .flex = 2, .drop = 2},
    {0},
};

static const Column plain_columns[] = {
    {.title = "Name", .width = 10, .flex = 1},
    {.title = "Value", .width = 16, .flex = 2},
    {0},
};

static Purpose purpose_of(const StepForm *step) {
    const StepType *type = step_edit_type(step->edit);
    if (type == NULL) {
        return SETS_VARIABLES;
    }
    return g_str_equal(type->name, "map")       ? MAKES_RECORD
           : g_str_equal(type->name, "extract") ? EXTRACTS
                                                : MAKES_HEADERS;
}

void mapper_open(StepForm *step, Form *form, const Field *field) {
    Mapper *mapper = g_new(Mapper, 1);
    *mapper = (Mapper){.step = step,
                       .form = form,
                       .field = field,
                       .purpose = purpose_of(step),
                       .known = g_ptr_array_ref(step->known)};
    mapper->mapping = mapping_new(pairs_get(form_values(form), field->name), makes_record(mapper));
    mapper->sources = table_new(&(TableType){.columns = source_columns,
                                             .cell = source_cell,
                                             .noun = "field",
                                             .advice = "Load a sample in the form, with Ctrl-R."},
                                mapper);
    mapper->targets = table_new(
        &(TableType){.columns = makes_record(mapper) ? typed_columns : plain_columns,
                     .cell = target_cell,
                     .noun = makes_record(mapper) ? "field" : "name",
                     .advice = has_sources(mapper) && mapper->known->len > 0
                                   ? "Enter takes a field from the left; a adds any other."
                                   : "a adds one."},
        mapper);
    table_reload(mapper->sources, mapper->known->len);
    read_types(mapper);
    mapper->on_sources =
        has_sources(mapper) && mapper->known->len > 0 && selected_target(mapper) == NULL;
    mapper->screen = screen_push(&screen_type, mapper, NULL);
    screen_set_title(mapper->screen, "%s", field->label);
}
