/* What the screens about connections offer one another. */
#pragma once

#include "screens.h"

/* How a form tells the list what it saved. */
typedef struct {
    TextHandler saved; /* receives the name, after the form has closed */
    void *state;
} SaveListener;

/* A new connection, starting from `values`: fill in, validate, name, save. */
void connection_form_create(const Pairs *values, SaveListener listener);
void connection_form_edit(const Pairs *values, SaveListener listener);

/* The checklist for unsaved settings, with a key that goes on to saving them. */
void validate_open_draft(Session *session, Handler save, void *state);

/* Asks for the secrets of a saved connection, to hold them until exit. */
void secret_prompt_open(const Pairs *values, Handler held, void *state);
/* An AskMfaCode, for any thread but the UI's. */
char *mfa_prompt_ask(const char *serial, GCancellable *cancellable, GError **error);
