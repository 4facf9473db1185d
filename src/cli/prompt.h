/* Questions whose answers are not shown. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/text.h"

/* The next line of standard input, asked for by `label` if that is a terminal. */
SecretText *prompt_secret_line(const char *label, GCancellable *cancellable, GError **error);
/* An AskMfaCode that uses the controlling terminal, so that standard input stays the job's. */
char *prompt_mfa_code(const char *serial, GCancellable *cancellable, GError **error);
