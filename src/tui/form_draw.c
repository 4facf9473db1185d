/* How a form looks: a line a field, its error under it, and the focused one's help at the foot. */
#include "canvas.h"
#include "form_state.h"

#include "penstock/base/text.h"
#include "penstock/data/json.h"
#include "penstock/tui/dialog.h"

enum {
    GUTTER = 2,
    WIDEST_LABEL = 26,
    WIDEST_VALUE = 90,
    HELP_LINES = 2,
    NOTE_LINES = 3,
    DIALOG_WIDTH = 84
};

static const char *label_of(const Field *field) {
    return field->label ? field->label : field->name;
}

static int label_width(const Form *form, int width) {
    int widest = 0;
    FIELDS_FOR_EACH (field, form->type.fields) {
        widest = MAX(widest, draw_width(label_of(field)));
    }
    return MIN(MIN(widest, WIDEST_LABEL) + 3, width / 2);
}

static void draw_choices(const Entry *entry, Rect area) {
    const char *const *choices = entry->field->choices;
    const char *text = entry_text(entry);
    int width = -2;
    for (const char *const *choice = choices; *choice; choice++) {
        width += draw_width(*choice) + 4;
    }
    if (width > area.width || entry->error) {
        draw_span(&area, ROLE_MUTED, "‹ ");
        draw_span(&area, *text ? ROLE_STRONG : ROLE_MUTED, *text ? text : "not set");
        draw_span(&area, ROLE_MUTED, " ›");
        return;
    }
    for (const char *const *choice = choices; *choice; choice++) {
        bool on = g_ascii_strcasecmp(*choice, text) == 0;
        draw_span(&area, on ? ROLE_ACCENT : ROLE_MUTED, on ? GLYPH_ON " " : GLYPH_OFF " ");
        draw_span(&area, on ? ROLE_STRONG : ROLE_MUTED, *choice);
        rect_cut_left(&area, 2);
    }
}

static char *summarise(const Entry *entry) {
    const char *text = entry_text(entry);
    g_autoptr(Json) value = entry->field->type == FIELD_LIST ? NULL : json_parse(text, -1, NULL);
    if (value == NULL) {
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        return g_strjoinv(", ", lines);
    }
    GString *summary = g_string_new(NULL);
    JSON_FOR_EACH (item, value) {
        g_string_append(summary, summary->len > 0 ? ", " : "");
        if (entry->field->type == FIELD_MAP && json_name(item)) {
            g_string_append_printf(summary, "%s = ", json_name(item));
        }
        /* A row or a step is known by its first member. */
        json_append_text(summary, json_first(item) ? json_first(item) : item);
    }
    return g_string_free(summary, FALSE);
}

static void draw_value(const Entry *entry, Rect area, bool focused) {
    /* Only the focused one, or neighbouring fields would merge into one block. */
    draw_fill(area, focused ? ROLE_INPUT : ROLE_TEXT);
    if (entry->kind == ENTRY_SWITCH) {
        bool on = entry_is_on(entry);
        draw_text(area, on ? ROLE_STRONG : ROLE_MUTED, on ? "[" GLYPH_GOOD "] yes" : "[ ] no");
    } else if (entry->kind == ENTRY_CHOICE) {
        draw_choices(entry, area);
    } else if (entry->kind == ENTRY_DOCUMENT) {
        g_autofree char *summary = summarise(entry);
        draw_text(rect_cut_right(&area, 2), ROLE_ACCENT, GLYPH_POINTER);
        draw_text(area, *summary ? ROLE_TEXT : ROLE_MUTED, *summary ? summary : "none");
    } else {
        draw_text(area, ROLE_BORDER, focused || *entry_text(entry) ? "" : "–");
        if (entry_can_pick(entry)) {
            draw_text(rect_cut_right(&area, 2), ROLE_ACCENT, GLYPH_OPEN);
        }
        editor_draw(entry->editor, area, focused);
    }
}

static void draw_fold(const Form *form, Rect line, bool focused) {
    int set = 0;
    for (const Entry *entry = form->entries; entry < form->entries + form->count; entry++) {
        set += entry->field && entry->field->advanced && entry->applies &&
               pairs_get(form->values, entry->field->name);
    }
    draw_span(&line, focused ? ROLE_HEADING : ROLE_MUTED,
              form->unfolded ? "- Advanced" : "+ Advanced");
    if (set > 0 && !form->unfolded) {
        draw_spanf(&line, ROLE_ACCENT, " (%d set)", set);
    }
}

static void draw_entry(Entry *entry, Rect line, int labels, bool focused) {
    entry->area = line;
    draw_text(rect_cut_left(&line, GUTTER), ROLE_KEY, focused ? GLYPH_POINTER : "");
    if (entry->kind == ENTRY_FOLD) {
        draw_fold(entry->form, line, focused);
        return;
    }
    Rect label = rect_cut_left(&line, labels);
    rect_cut_right(&label, 1);
    draw_span(&label, focused ? ROLE_HEADING : ROLE_TEXT, label_of(entry->field));
    draw_span(&label, ROLE_KEY, entry->field->required && !entry->field->fallback ? "*" : "");
    draw_value(entry, rect_cut_left(&line, WIDEST_VALUE), focused);
}

/* The error, or the preview of the focused field. */
static char *note_of(const Entry *entry, bool focused) {
    const Form *form = entry->form;
    if (entry->error) {
        return g_strconcat(GLYPH_BAD " ", entry->error, NULL);
    }
    g_autofree char *preview =
        focused && entry->field && form->type.preview
            ? form->type.preview(form->state, entry->field, entry_text(entry))
            : NULL;
    return preview ? g_strconcat(GLYPH_ARROW " ", preview, NULL) : NULL;
}

/* Lays the fields out from line -`first` of `area`, which may be empty so as only to measure.
 * Returns the number of lines, and those of the focused field. */
static int lay_out(Form *form, Rect area, bool focused, int focus_lines[2]) {
    int labels = label_width(form, area.width);
    int y = 0;
    for (int i = 0; i < form->count && form->entries[i].kind != ENTRY_BUTTON; i++) {
        Entry *entry = &form->entries[i];
        if (!entry_is_visible(entry)) {
            continue;
        }
        bool current = i == form->focus;
        int top = y++;
        if (area.height > 0) {
            draw_entry(entry, rect_row(area, top - (int)form->first), labels, focused && current);
        }
        g_autofree char *note = note_of(entry, current);
        Rect notes = area;
        rect_cut_left(&notes, GUTTER + labels);
        int height = MIN(draw_wrapped_height(notes.width, note), current ? NOTE_LINES : 1);
        if (y >= (int)form->first) {
            rect_cut_top(&notes, y - (int)form->first);
            draw_wrapped(rect_cut_top(&notes, height), entry->error ? ROLE_ERROR : ROLE_GOOD, note);
        }
        y += height;
        if (current) {
            focus_lines[0] = top;
            focus_lines[1] = y - 1;
        }
    }
    return y;
}

static void draw_fields(Form *form, Rect area, bool focused) {
    Rect edge = rect_cut_right(&area, 1);
    int focus_lines[2] = {(int)form->first, (int)form->first};
    size_t count = (size_t)lay_out(form, (Rect){.width = area.width}, focused, focus_lines);
    form->first = scroll_to_show(form->first, (size_t)focus_lines[1], count, area.height);
    form->first = scroll_to_show(form->first, (size_t)focus_lines[0], count, area.height);
    lay_out(form, area, focused, focus_lines);
    draw_scrollbar(edge, form->first, (size_t)area.height, count);
}

static void draw_help(const Form *form, Rect area) {
    const Entry *entry = &form->entries[form->focus];
    const Field *field = entry->field;
    rect_cut_left(&area, GUTTER);
    if (form->error) {
        draw_text(rect_cut_left(&area, 2), ROLE_ERROR, GLYPH_BAD);
        draw_wrapped(area, ROLE_ERROR, form->error);
    } else if (field) {
        g_autoptr(GString) help = g_string_new(field->help);
        if (field->fallback && entry->kind != ENTRY_SWITCH) {
            g_string_append_printf(help, " Default: %s", field->fallback);
        }
        draw_wrapped(area, ROLE_MUTED, g_strchug(help->str));
    } else if (entry->kind == ENTRY_FOLD) {
        draw_wrapped(area, ROLE_MUTED, "Settings that are seldom needed.");
    }
}

static bool is_worth_enlarging(FieldType type) {
    return type == FIELD_LIST || (type < FIELD_BOOLEAN && type != FIELD_SECRET);
}

static void hint_keys(Form *form) {
    static const Action moving[] = {
        {.key = "Tab", .label = "next", .help = "Go to the next field; Shift-Tab goes back."}, {0}};
    static const Action picking[] = {
        {.key = "Ctrl-O", .label = "choose", .help = "Choose from a list."}, {0}};
    static const Action enlarging[] = {
        {.key = "Ctrl-O", .label = "enlarge", .help = "Edit in a larger window."}, {0}};
    static const Action changing[] = {
        {.key = "Space", .label = "change", .help = "Change the value; so do ← and →."}, {0}};
    static const Action opening[] = {{.key = "Enter", .label = "open"}, {0}};
    static const Action pressing[] = {{.key = "Enter", .label = "press"}, {0}};
    static const Action *const by_kind[] = {
        [ENTRY_SWITCH] = changing, [ENTRY_CHOICE] = changing, [ENTRY_DOCUMENT] = opening,
        [ENTRY_FOLD] = opening,    [ENTRY_BUTTON] = pressing,
    };
    const Entry *entry = &form->entries[form->focus];
    screen_hint_typing();
    if (form->type.buttons && form->type.buttons->label) {
        g_strlcpy(form->submit_label, form->type.buttons->label, sizeof form->submit_label);
        if (g_ascii_islower(form->submit_label[1])) {
            form->submit_label[0] = g_ascii_tolower(form->submit_label[0]);
        }
        form->submit[0] = (Action){.key = "Ctrl-S", .label = form->submit_label};
        screen_hint(form->submit);
    }
    screen_hint(moving);
    if (entry->kind != ENTRY_TEXT) {
        screen_hint(by_kind[entry->kind]);
    } else if (entry_can_pick(entry)) {
        screen_hint(picking);
    } else if (is_worth_enlarging(entry->field->type)) {
        screen_hint(enlarging);
    }
}

static int button_lines(const Form *form) {
    return form->entries[form->count - 1].kind == ENTRY_BUTTON;
}

/* The same for every field, so that nothing shifts as the focus moves. */
static int help_lines(const Form *form, int width) {
    int lines = MAX(HELP_LINES, draw_wrapped_height(width - GUTTER - 2, form->error));
    FIELDS_FOR_EACH (field, form->type.fields) {
        lines = MAX(lines, draw_wrapped_height(width - GUTTER, field->help));
    }
    return MIN(lines, HELP_LINES + 2);
}

int form_height(Form *form) {
    int focus_lines[2];
    int width = form->area.width > 0 ? form->area.width : DIALOG_WIDTH;
    form_refresh(form);
    return lay_out(form, (Rect){.width = width - 1}, false, focus_lines) + 1 +
           help_lines(form, width) + button_lines(form);
}

void form_draw(Form *form, Rect area, bool focused) {
    form->area = area;
    area = rect_cut_top(&area, form_height(form));
    Rect buttons = rect_cut_bottom(&area, button_lines(form));
    if (area.height >= MIN(7, form_height(form) - buttons.height)) {
        draw_help(form, rect_cut_bottom(&area, help_lines(form, area.width)));
        rect_cut_bottom(&area, 1);
    }
    draw_fields(form, area, focused);
    rect_cut_left(&buttons, GUTTER);
    for (int i = 0; i < form->count; i++) {
        Entry *entry = &form->entries[i];
        if (entry->button) {
            entry->area = draw_button(&buttons, entry->button->label, focused && i == form->focus);
        }
    }
    if (focused) {
        hint_keys(form);
    }
}

static void draw_dialog(void *state, Rect area) {
    Form *form = state;
    form->area.width = MAX(1, MIN(DIALOG_WIDTH, area.width - 8));
    form_draw(form, dialog_frame(area, form->title, DIALOG_WIDTH, form_height(form)), true);
}

static bool dialog_input(void *state, const Input *input) {
    return form_input(state, input);
}

static const char *unsaved(void *state) {
    return form_is_changed(state) ? "Your changes to the form will be lost." : NULL;
}

static void free_dialog(void *state) {
    form_free(state);
}

Form *form_open(const char *title, const FormType *type, const Pairs *values, void *state) {
    static const ScreenType dialog = {.draw = draw_dialog,
                                      .input = dialog_input,
                                      .unsaved = unsaved,
                                      .free = free_dialog,
                                      .dialog = true};
    Form *form = form_new(type, values, state);
    form->title = g_strdup(title);
    form->screen = screen_push(&dialog, form, NULL);
    return form;
}

Screen *form_screen(const Form *form) {
    return form->screen;
}

void form_close(Form *form) {
    screen_close(form->screen);
}
