/* Getting to the queue screens, on the server that the environment names. */
#pragma once

#include "queues.h"
#include "terminal.h"

/* Starts Penstock and jumps to `target`. */
Terminal *open_screens_at(const char *target);
/* Starts Penstock on a queue, receives all its messages, and waits until `count` are held. */
Terminal *open_peek(const char *url, int count);
/* Waits for a job's clean receipt of so many messages, and closes it. */
void expect_receipt(Terminal *terminal, int delivered);
