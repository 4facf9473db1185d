/* A form, generated from a Field table. Keys: Tab and arrows move; Space, Left and Right change a
 * switch or a choice; Ctrl-O opens the field's picker or a larger editor; Enter goes on (or opens
 * the picker of an empty field); Ctrl-S presses the first button. Esc is left to the screen. */
#pragma once

#include "penstock/base/field.h"
#include "penstock/tui/screen.h"

typedef struct Form Form;

/* A table of them ends with {0}. */
typedef struct {
    const char *label;
    void (*press)(void *state, Form *form);
    bool unchecked; /* works even while a field is wrong */
} Button;

/* All but `fields` are optional. The tables must outlive the form. */
typedef struct {
    const Field *fields;
    const Button *buttons;
    /* Runs on each shown value that is not empty, after field_check(), whenever any changes. */
    bool (*check)(void *state, const Field *field, const char *text, GError **error);
    /* A new line of text (or NULL) to show under the focused field, such as a template's result. */
    char *(*preview)(void *state, const Field *field, const char *text);
    /* As a Completer. Without it, or when it returns NULL, a text field's `choices` complete. */
    GStrv (*complete)(void *state, const Field *field, const char *before, size_t *start);
    /* `pick` opens a picker or an editor, whose callback calls form_set(). Lists, maps, rows and
     * steps that have none are edited as text. */
    bool (*can_pick)(void *state, const Field *field);
    void (*pick)(void *state, Form *form, const Field *field);
    /* Hides more than `shown_when` does. */
    bool (*shown)(void *state, const Field *field);
    /* After the operator, or form_set(), has changed a value. */
    void (*changed)(void *state, Form *form, const Field *field);
} FormType;

/* Copies the type and the values (which may be NULL). Calls no hook before it is first used. */
Form *form_new(const FormType *type, const Pairs *values, void *state);
void form_free(Form *form);

/* Borrowed. An empty field is absent; hidden fields and names outside the table are kept. */
const Pairs *form_values(const Form *form);
/* A copy without the fields that are hidden now. */
Pairs *form_shown_values(Form *form);
void form_set(Form *form, const char *name, const char *text);
bool form_is_changed(const Form *form);
/* Shows an error found elsewhere, until the next change. A NULL name means the whole form. */
void form_set_error(Form *form, const char *name, const char *message);
void form_focus(Form *form, const char *name);

/* Draws no box. form_height() is the height at which it need not scroll. */
void form_draw(Form *form, Rect area, bool focused);
int form_height(Form *form);
bool form_input(Form *form, const Input *input);

/* A form in a dialog, which owns it. A button's function ends it with form_close(); Esc asks before
 * dropping changes. */
Form *form_open(const char *title, const FormType *type, const Pairs *values, void *state);
Screen *form_screen(const Form *form);
void form_close(Form *form);
