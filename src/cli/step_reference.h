#pragma once

#include "command.h"

/* `flow steps [STEP]`: the kinds of step, or the fields of one. */
bool show_steps(Invocation *invocation, GError **error);
