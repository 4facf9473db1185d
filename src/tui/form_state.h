#pragma once

#include "penstock/tui/editor.h"
#include "penstock/tui/form.h"

typedef enum {
    ENTRY_TEXT,
    ENTRY_SWITCH,
    ENTRY_CHOICE,
    ENTRY_DOCUMENT, /* too large for a line, so edited elsewhere */
    ENTRY_FOLD,
    ENTRY_BUTTON,
} EntryKind;

/* Anything that can have the focus. */
typedef struct {
    Form *form;
    EntryKind kind;
    const Field *field;
    const Button *button;
    Editor *editor;
    char *error;
    bool touched; /* an empty required field is no error before it has been tried */
    bool applies;
    Rect area; /* as last drawn; empty when out of view */
} Entry;

struct Form {
    FormType type;
    void *state;
    Pairs *values;
    Pairs *original;
    Entry *entries; /* plain fields, the fold, advanced fields, buttons */
    int count;
    int focus;
    bool unfolded;
    bool stale; /* the values have changed since they were checked */
    char *error;
    size_t first;
    Rect area;
    Action submit[2]; /* Ctrl-S, as the footer shows it */
    char submit_label[40];
    Screen *screen; /* of its dialog, if it has one */
    char *title;
};

/* Brings errors, hidden fields and the focus up to date. */
void form_refresh(Form *form);
bool entry_is_visible(const Entry *entry);
bool entry_can_pick(const Entry *entry);
/* Its value or else its default; never NULL. */
const char *entry_text(const Entry *entry);
bool entry_is_on(const Entry *entry);
