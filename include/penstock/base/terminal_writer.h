#pragma once

#include "penstock/base/stream.h"

/* Like writer_new_descriptor(), for bytes from outside: a terminal gets them escaped, with CR LF as
 * a plain line end, and anything else gets them as they are. It must be finished. */
Writer *writer_new_terminal_safe(int descriptor, const char *name);
