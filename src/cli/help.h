#pragma once

#include "command.h"

void help_print_command(const Command *command);
/* The commands of one group, or of all when `group` is NULL. */
void help_print_commands(const char *group);
/* `term`, and beside it the field's help, choices and default. */
void help_print_field(const char *term, const Field *field);

/* The same two columns, for the manual. */
char *help_flag_term(const Field *field); /* "-c, --connection NAME" */
char *help_field_text(const Field *field);
