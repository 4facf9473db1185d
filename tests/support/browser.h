/* Driving the bucket browser. */
#pragma once

#include "shelf.h"
#include "terminal.h"

/* Opens it on `url`, with a new scratch folder of that name in the right pane. The left one has the
 * keyboard. */
Terminal *browser_start(const char *url, const char *local_folder);
void browser_go(Terminal *terminal, const char *place);
/* Waits until the row is the selected one of the pane that has the keyboard. */
void browser_wait_selected(Terminal *terminal, const char *name);
