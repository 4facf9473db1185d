/* A dialog for choosing from a list that narrows as one types. */
#pragma once

#include "penstock/tui/screen.h"

typedef struct {
    const char *title;
    const Pairs *items;  /* each a name and a description (which may be ""); copied */
    const char *current; /* the name to start on */
    /* Optional: fetches more items, on another thread. The picker owns `data`. */
    Pairs *(*load)(void *data, GCancellable *cancellable, GError **error);
    void *data;
    GDestroyNotify free;
    bool free_text; /* what was typed can be chosen too, even if loading failed */
    /* Called after the picker has closed; not on Esc. `listed` is false for free text. */
    void (*chosen)(void *state, const char *name, bool listed);
    void *state;
} PickerSetup;

Screen *picker_open(const PickerSetup *setup);
