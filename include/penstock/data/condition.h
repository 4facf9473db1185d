/* A test on a message: paths, headers and literals with == != < <= > >= && || ! =~ and contains.
 * A compiled condition is immutable, so threads share it. */
#pragma once

#include "penstock/data/scope.h"

typedef struct Condition Condition;

/* ${variable} stands for a value, alone or inside a quoted string, and never for syntax. The error
 * (ERROR_USAGE) names the position. */
Condition *condition_compile(const char *text, const Pairs *variables, GError **error);
void condition_free(Condition *condition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Condition, condition_free)

/* Fails only when the answer cannot be known, as when the body cannot be read. */
bool condition_test(const Condition *condition, const Scope *scope, bool *matches, GError **error);
