#pragma once

#include "command.h"

/* Finds the command, and fills in the invocation's operands and flags. With --help or --version
 * nothing more is checked, and the command is NULL when only its group (or nothing) was named, in
 * which case the group is the first operand. */
bool arguments_parse(char **arguments, Invocation *invocation, GError **error);

/* "--endpoint-url" */
char *flag_spelling(const Field *field);
