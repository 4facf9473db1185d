#pragma once

#include "command.h"

/* Finds the command, and fills in the invocation's operands and flags. With --help or --version
 * nothing more is checked, and the command is NULL when only its group (or nothing) was named, in
 * which case the group is the first operand. */
bool arguments_parse(char **arguments, Invocation *invocation, GError **error);

/* "--endpoint-url" */
char *flag_spelling(const Field *field);

/* By its whole name; or NULL. */
const Command *arguments_find_command(const char *name);
/* The words that may follow `prefix`, which is "" or a group's name and a space. */
GStrv arguments_words_after(const char *prefix);
/* The command's (which may be NULL) or a global one, by its spelling; or NULL. */
const Field *arguments_find_flag(const Command *command, const char *flag);
