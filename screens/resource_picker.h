/* Pickers for the fields that name something real. */
#pragma once

#include "penstock/tui/tui.h"

/* Whether the field is a region, a connection, a bucket, a queue or a topic. */
bool resource_picker_serves(const Field *field);
/* Lists them, through `session` for the last three, and puts the choice in the form. */
void resource_picker_open(Form *form, const Field *field, Session *session);
/* The same for a list of one's own. */
void field_picker_open(Form *form, const Field *field, const Pairs *items);

/* A Completer for the path of a local file. */
GStrv complete_path(void *state, const char *before, size_t *start);
