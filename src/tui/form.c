/* A form's values, errors and keys. */
#include "form_state.h"

#include "penstock/base/text.h"
#include "penstock/tui/dialog.h"
#include "penstock/tui/picker.h"

static GStrv complete(void *state, const char *before, size_t *start) {
    const Entry *entry = state;
    const Form *form = entry->form;
    GStrv candidates =
        form->type.complete ? form->type.complete(form->state, entry->field, before, start) : NULL;
    return candidates || *before == '\0' ? candidates : g_strdupv((char **)entry->field->choices);
}

static EntryKind kind_of(const Field *field) {
    switch (field->type) {
    case FIELD_BOOLEAN:
        return ENTRY_SWITCH;
    case FIELD_CHOICE:
        return ENTRY_CHOICE;
    case FIELD_LIST:
    case FIELD_MAP:
    case FIELD_ROWS:
    case FIELD_STEPS:
        return ENTRY_DOCUMENT;
    default:
        return ENTRY_TEXT;
    }
}

static void add_fields(Form *form, bool advanced) {
    FIELDS_FOR_EACH (field, form->type.fields) {
        if (field->advanced != advanced) {
            continue;
        }
        const char *value = pairs_get(form->values, field->name);
        Entry *entry = &form->entries[form->count++];
        *entry = (Entry){.form = form, .kind = kind_of(field), .field = field};
        entry->touched = !text_is_empty(value);
        if (entry->kind == ENTRY_TEXT) {
            entry->editor =
                editor_new(field->type == FIELD_SECRET ? EDITOR_SECRET : EDITOR_LINE, value);
            editor_set_placeholder(entry->editor, field->fallback);
            editor_set_completer(entry->editor, complete, entry);
        }
    }
}

Form *form_new(const FormType *type, const Pairs *values, void *state) {
    Form *form = g_new(Form, 1);
    *form = (Form){.type = *type, .state = state, .values = pairs_new(), .stale = true};
    pairs_add_all(form->values, values);
    form->original = pairs_copy(form->values);
    size_t room = 1;
    FIELDS_FOR_EACH (field, type->fields) {
        room++;
    }
    for (const Button *button = type->buttons; button && button->label; button++) {
        room++;
    }
    form->entries = g_new0(Entry, room);
    add_fields(form, false);
    form->entries[form->count++] = (Entry){.form = form, .kind = ENTRY_FOLD};
    add_fields(form, true);
    for (const Button *button = type->buttons; button && button->label; button++) {
        form->entries[form->count++] =
            (Entry){.form = form, .kind = ENTRY_BUTTON, .button = button, .applies = true};
    }
    return form;
}

void form_free(Form *form) {
    if (form == NULL) {
        return;
    }
    for (int i = 0; i < form->count; i++) {
        editor_free(form->entries[i].editor);
        g_free(form->entries[i].error);
    }
    g_free(form->entries);
    pairs_free(form->values);
    pairs_free(form->original);
    g_free(form->error);
    g_free(form->title);
    g_free(form);
}

const char *entry_text(const Entry *entry) {
    const char *text = pairs_get(entry->form->values, entry->field->name);
    text = text_is_empty(text) ? entry->field->fallback : text;
    return text ? text : "";
}

bool entry_is_on(const Entry *entry) {
    bool on = false;
    return field_parse_boolean(entry_text(entry), &on, NULL) && on;
}

bool entry_is_visible(const Entry *entry) {
    return entry->applies && (!entry->field || !entry->field->advanced || entry->form->unfolded);
}

static bool owner_picks(const Entry *entry) {
    const Form *form = entry->form;
    return entry->field && form->type.pick && form->type.can_pick &&
           form->type.can_pick(form->state, entry->field);
}

bool entry_can_pick(const Entry *entry) {
    return owner_picks(entry) || (entry->field && entry->field->choices);
}

static void check_entry(Entry *entry) {
    const Form *form = entry->form;
    const char *text = pairs_get(form->values, entry->field->name);
    g_autoptr(GError) error = NULL;
    if (entry->applies && entry->touched && field_check(entry->field, text, &error) &&
        form->type.check && !text_is_empty(text)) {
        form->type.check(form->state, entry->field, text, &error);
    }
    g_free(entry->error);
    entry->error = error ? g_strdup(error->message) : NULL;
}

static bool move_focus(Form *form, int step, bool around) {
    for (int i = 1; i <= form->count; i++) {
        int next = form->focus + i * step;
        if (!around && (next < 0 || next >= form->count)) {
            break;
        }
        next = (next + form->count) % form->count;
        if (entry_is_visible(&form->entries[next])) {
            form->focus = next;
            return true;
        }
    }
    return false;
}

void form_refresh(Form *form) {
    Entry *fold = NULL;
    for (Entry *entry = form->entries; entry < form->entries + form->count; entry++) {
        if (entry->kind == ENTRY_FOLD) {
            fold = entry;
            fold->applies = false;
        } else if (entry->field) {
            entry->applies = field_is_shown(form->type.fields, entry->field, form->values) &&
                             (!form->type.shown || form->type.shown(form->state, entry->field));
            if (fold) {
                fold->applies |= entry->applies;
            }
            if (form->stale) {
                check_entry(entry);
            }
        }
    }
    form->stale = false;
    if (!entry_is_visible(&form->entries[form->focus])) {
        move_focus(form, 1, true);
    }
}

static Entry *find(Form *form, const char *name) {
    for (int i = 0; i < form->count; i++) {
        if (form->entries[i].field && text_equal(form->entries[i].field->name, name)) {
            return &form->entries[i];
        }
    }
    return NULL;
}

static void store(Entry *entry, const char *text) {
    Form *form = entry->form;
    pairs_set(form->values, entry->field->name, text_is_empty(text) ? NULL : text);
    entry->touched = true;
    form->stale = true;
    g_clear_pointer(&form->error, g_free);
    if (form->type.changed) {
        form->type.changed(form->state, form, entry->field);
    }
}

void form_set(Form *form, const char *name, const char *text) {
    g_autoptr(SecretText) copy = g_strdup(text);
    Entry *entry = find(form, name);
    if (entry == NULL) {
        pairs_set(form->values, name, copy);
        return;
    }
    if (entry->editor) {
        editor_set_text(entry->editor, copy);
    }
    store(entry, copy);
}

const Pairs *form_values(const Form *form) {
    return form->values;
}

Pairs *form_shown_values(Form *form) {
    form_refresh(form);
    Pairs *values = pairs_copy(form->values);
    for (int i = 0; i < form->count; i++) {
        if (form->entries[i].field && !form->entries[i].applies) {
            pairs_set(values, form->entries[i].field->name, NULL);
        }
    }
    return values;
}

bool form_is_changed(const Form *form) {
    FIELDS_FOR_EACH (field, form->type.fields) {
        if (!text_equal(pairs_get(form->values, field->name),
                        pairs_get(form->original, field->name))) {
            return true;
        }
    }
    return false;
}

void form_focus(Form *form, const char *name) {
    const Entry *entry = find(form, name);
    if (entry) {
        form->focus = (int)(entry - form->entries);
        form->unfolded |= entry->field->advanced;
    }
}

/* Shows every error and moves to the first; true when there is none. */
static bool form_validate(Form *form) {
    for (int i = 0; i < form->count; i++) {
        form->entries[i].touched = true;
    }
    form->stale = true;
    form_refresh(form);
    for (int i = 0; i < form->count; i++) {
        if (form->entries[i].error) {
            form_focus(form, form->entries[i].field->name);
            return false;
        }
    }
    return true;
}

void form_set_error(Form *form, const char *name, const char *message) {
    form_refresh(form);
    Entry *entry = find(form, name);
    char **error = entry && entry->applies ? &entry->error : &form->error;
    g_free(*error);
    *error = g_strdup(message);
    form_focus(form, name);
}

static void take_text(void *state, const char *text) {
    const Entry *entry = state;
    form_set(entry->form, entry->field->name, text);
}

static void take_choice(void *state, const char *name, G_GNUC_UNUSED bool listed) {
    take_text(state, name);
}

static void open_entry(Entry *entry) {
    Form *form = entry->form;
    const Field *field = entry->field;
    const char *title = field->label ? field->label : field->name;
    if (owner_picks(entry)) {
        form->type.pick(form->state, form, field);
    } else if (field->choices) {
        g_autoptr(Pairs) items = pairs_new();
        for (const char *const *choice = field->choices; *choice; choice++) {
            pairs_add(items, *choice, "");
        }
        picker_open(&(PickerSetup){.title = title,
                                   .items = items,
                                   .current = entry_text(entry),
                                   .free_text = entry->kind != ENTRY_CHOICE,
                                   .chosen = take_choice,
                                   .state = entry});
    } else if (field->type != FIELD_SECRET && entry->kind != ENTRY_SWITCH) {
        dialog_prompt(&(Prompt){.title = title,
                                .text = field->help,
                                .initial = pairs_get(form->values, field->name),
                                .placeholder = field->type == FIELD_LIST ? "one a line" : NULL,
                                .kind = EDITOR_TEXT,
                                .complete = complete,
                                .entered = take_text,
                                .state = entry});
    }
}

/* A choice that has no default and is not required can also be left unset. */
static void cycle(Entry *entry, int step) {
    const Field *field = entry->field;
    int count = (int)g_strv_length((char **)field->choices);
    int stops = count + (field->fallback == NULL && !field->required);
    int current = 0;
    while (current < count && g_ascii_strcasecmp(field->choices[current], entry_text(entry)) != 0) {
        current++;
    }
    int next = current == stops && step > 0 ? 0 : (current + step + stops) % MAX(1, stops);
    store(entry, field->choices[next]);
}

static void press(Form *form, const Button *button) {
    if (button->unchecked || form_validate(form)) {
        button->press(form->state, form);
    }
}

/* What Space or a click does. */
static void activate(Entry *entry) {
    switch (entry->kind) {
    case ENTRY_SWITCH:
        store(entry, entry_is_on(entry) ? "false" : "true");
        break;
    case ENTRY_CHOICE:
        cycle(entry, 1);
        break;
    case ENTRY_DOCUMENT:
        open_entry(entry);
        break;
    case ENTRY_FOLD:
        entry->form->unfolded = !entry->form->unfolded;
        break;
    case ENTRY_BUTTON:
        press(entry->form, entry->button);
        break;
    case ENTRY_TEXT:
        break;
    }
}

static void enter(Entry *entry) {
    if (entry->kind >= ENTRY_DOCUMENT) {
        activate(entry);
    } else if (*entry_text(entry) == '\0' && owner_picks(entry)) {
        open_entry(entry);
    } else {
        move_focus(entry->form, 1, true);
        /* Enter after Enter should reach the button, without opening the fold on the way. */
        if (entry->form->entries[entry->form->focus].kind == ENTRY_FOLD) {
            move_focus(entry->form, 1, true);
        }
    }
}

static bool entry_input(Entry *entry, const Input *input) {
    if (entry->editor && editor_input(entry->editor, input)) {
        if (editor_take_change(entry->editor)) {
            store(entry, editor_text(entry->editor));
        }
    } else if (input_is(input, "Enter")) {
        enter(entry);
    } else if (input_is(input, "Ctrl-O") && entry->field) {
        open_entry(entry);
    } else if (input_is(input, "Left Right") && entry->kind == ENTRY_CHOICE) {
        cycle(entry, input_is(input, "Left") ? -1 : 1);
    } else if (input_is(input, "Left Right") && entry->kind == ENTRY_BUTTON) {
        move_focus(entry->form, input_is(input, "Left") ? -1 : 1, false);
    } else if (input_is(input, "Space") ||
               (input_is(input, "Left Right") && entry->kind != ENTRY_DOCUMENT)) {
        activate(entry);
    } else {
        /* A letter that misses a text field must not quit or jump. */
        return input->text != NULL;
    }
    return true;
}

static bool mouse_input(Form *form, const Input *input) {
    if (!rect_contains(form->area, input->x, input->y)) {
        return false;
    }
    if (input->kind == INPUT_SCROLL) {
        move_focus(form, input->scroll < 0 ? -1 : 1, false);
        return true;
    }
    for (int i = 0; i < form->count; i++) {
        Entry *entry = &form->entries[i];
        if (entry_is_visible(entry) && rect_contains(entry->area, input->x, input->y)) {
            form->focus = i;
            if (entry->editor) {
                editor_input(entry->editor, input);
            }
            activate(entry);
            break;
        }
    }
    return true;
}

bool form_input(Form *form, const Input *input) {
    form_refresh(form);
    if (input_is_mouse(input)) {
        return mouse_input(form, input);
    }
    if (entry_input(&form->entries[form->focus], input)) {
        return true;
    }
    int step = input_is(input, "Shift-Tab Up PgUp") ? -1 : 1;
    if (input_is(input, "Tab Shift-Tab Down Up")) {
        move_focus(form, step, true);
    } else if (input_is(input, "PgUp PgDn")) {
        for (int moved = 0; moved < form->area.height / 2; moved++) {
            move_focus(form, step, false);
        }
    } else if (input_is(input, "Ctrl-S") && form->type.buttons && form->type.buttons->label) {
        press(form, form->type.buttons);
    } else {
        return false;
    }
    return true;
}
