/* Penstock's own sandbox, inside the test's process. Like the servers of servers.h it starts on
 * first use and is shared by the program's tests; it has no `process`. */
#pragma once

#include "servers.h"

#include "penstock/sandbox/sandbox.h"

const Server *use_sandbox(void);
/* Lets time pass at once, for delays, visibility, deduplication and the 60-second rules. */
void sandbox_pass_time(gint64 seconds);
