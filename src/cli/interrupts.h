#pragma once

#include <gio/gio.h>

/* SIGINT, SIGTERM and SIGHUP cancel `first`, then `second`, and the third time end the process. */
void interrupts_watch(GCancellable *first, GCancellable *second);
void interrupts_stop_watching(void);
