/* Choosing, defining and changing a flow's data types. */
#include "wizard_parts.h"

#include "penstock/steps/type_entry.h"

#define NEW_TYPE "New type" GLYPH_MORE

typedef struct {
    TypePicker setup; /* pointing at the copies below */
    Json *types;
    char *file;
    Message *sample;
    char *editing; /* NULL for a new type */
    Form *form;
} Types;

static const Field fields[] = {
    {.name = "name",
     .label = "Name",
     .required = true,
     .help = "What steps call it, such as Order."},
    {.name = "description", .label = "Description", .help = "Shown in the mapper."},
    {.name = "kind",
     .label = "Kind",
     .type = FIELD_CHOICE,
     .choices = data_type_kinds,
     .fallback = "json_instance",
     .help = "A schema, or an instance: an example whose shape is the rule."},
    {.name = "definition",
     .label = "Definition",
     .required = true,
     .help = "Paste it, or name a file beside the flow. Ctrl-O gives more room."},
    {0},
};

DataType *type_compile(const Json *types, const char *name, const char *file) {
    g_autofree char *folder = g_path_get_dirname(file ? file : "");
    return name ? data_type_new(types, name, folder, NULL) : NULL;
}

static Types *types_new(const TypePicker *setup) {
    Types *types = g_new(Types, 1);
    *types = (Types){.setup = *setup,
                     .types = json_copy(setup->types),
                     .file = g_strdup(setup->file),
                     .sample = setup->sample ? message_copy(setup->sample) : NULL};
    types->setup.types = types->types;
    types->setup.file = types->file;
    types->setup.sample = types->sample;
    return types;
}

static void types_free(void *data) {
    Types *types = data;
    json_free(types->types);
    g_free(types->file);
    message_free(types->sample);
    g_free(types->editing);
    g_free(types);
}

static Json *entry_of(const Types *types) {
    const Pairs *values = form_values(types->form);
    const char *kind = pairs_get(values, "kind");
    return data_type_entry_new(kind ? kind : fields_find(fields, "kind")->fallback,
                               pairs_get(values, "definition"), pairs_get(values, "description"));
}

static DataType *compile(const Types *types, GError **error) {
    g_autoptr(Json) trial = json_new_object();
    json_add(trial, "the type", entry_of(types));
    g_autofree char *folder = g_path_get_dirname(types->file ? types->file : "");
    return data_type_new(trial, "the type", folder, error);
}

static bool check(void *state, const Field *field, const char *text, GError **error) {
    const Types *types = state;
    if (g_str_equal(field->name, "name")) {
        return json_get(types->types, text) == NULL ||
               fail(error, ERROR_USAGE, "the flow has a type of that name");
    }
    if (!g_str_equal(field->name, "definition")) {
        return true;
    }
    g_autoptr(DataType) type = compile(types, error);
    return type != NULL;
}

static char *preview(void *state, const Field *field, const char *text) {
    const Types *types = state;
    g_autoptr(DataType) type =
        g_str_equal(field->name, "definition") && *text ? compile(types, NULL) : NULL;
    if (type == NULL) {
        return NULL;
    }
    g_autoptr(GPtrArray) members = data_type_fields(type);
    g_autofree char *count = text_plural(members->len, "field");
    if (types->sample == NULL) {
        return g_steal_pointer(&count);
    }
    Scope scope = message_scope(types->sample);
    g_autoptr(GError) error = NULL;
    data_type_validate(type, &scope, &error);
    return g_strdup_printf("%s; the sample %s", count, error ? error->message : "fits");
}

static bool shown(void *state, const Field *field) {
    return ((Types *)state)->editing == NULL || !g_str_equal(field->name, "name");
}

static void press_keep(void *state, Form *form) {
    Types *types = state;
    const char *name = types->editing ? types->editing : pairs_get(form_values(form), "name");
    form_close(form);
    if (types->editing == NULL || form_is_changed(form)) {
        types->setup.define(types->setup.state, name, entry_of(types));
    }
    if (types->setup.chosen) {
        types->setup.chosen(types->setup.state, name);
    }
}

static void press_delete(void *state, Form *form) {
    Types *types = state;
    form_close(form);
    types->setup.define(types->setup.state, types->editing, NULL);
}

static void open_form(const Types *from, const char *name) {
    static const Button adding[] = {{"Add", press_keep, false}, {0}};
    static const Button editing[] = {
        {"Apply", press_keep, false}, {"Delete", press_delete, true}, {0}};
    Types *types = types_new(&from->setup);
    types->editing = g_strdup(name);
    g_autoptr(Pairs) values = name ? data_type_entry_values(json_get(types->types, name))
                                   : data_type_values_like(types->sample);
    FormType type = {.fields = fields,
                     .buttons = name ? editing : adding,
                     .check = check,
                     .preview = preview,
                     .shown = shown};
    types->form = form_open(name ? name : "New data type", &type, values, types);
    screen_keep(form_screen(types->form), types, types_free);
}

static void chosen(void *state, const char *name, G_GNUC_UNUSED bool listed) {
    const Types *types = state;
    bool exists = json_get(types->types, name) != NULL;
    if (!exists && g_str_equal(name, NEW_TYPE)) {
        open_form(types, NULL);
    } else if (types->setup.chosen) {
        types->setup.chosen(types->setup.state, exists ? name : NULL);
    } else {
        open_form(types, name);
    }
}

void type_picker_open(const TypePicker *setup) {
    g_autoptr(Pairs) items = pairs_new();
    if (setup->none) {
        pairs_add(items, setup->none, "Take messages as they are");
    }
    JSON_FOR_EACH (entry, json_type(setup->types) == JSON_OBJECT ? setup->types : NULL) {
        const char *description = json_get_string(entry, "description");
        pairs_add(items, json_name(entry), description ? description : "");
    }
    pairs_add(items, NEW_TYPE, "From a JSON Schema, an XSD or an example");
    Types *types = types_new(setup);
    Screen *picker = picker_open(
        &(PickerSetup){.title = setup->title, .items = items, .chosen = chosen, .state = types});
    screen_keep(picker, types, types_free);
}
