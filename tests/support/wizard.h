/* Driving the flow wizard on a pty. */
#pragma once

#include "terminal.h"

#include "penstock/data/json.h"

/* Waits for the picker with that title, and chooses the entry of that name. */
void wizard_pick(Terminal *terminal, const char *title, const char *name);
/* Waits until the form's focus is on that label, and replaces its text. */
void wizard_fill(Terminal *terminal, const char *label, const char *text);
/* Presses Ctrl-S in a step's form, and waits until the form has closed. */
void wizard_apply(Terminal *terminal);
/* Waits until the file holds that JSON (written as for json_text()) at a place in the flow. */
void wait_for_flow(const char *path, const char *place, const char *json);
/* The file of a flow that is saved by name. */
const char *saved_flow_file(const char *name);
