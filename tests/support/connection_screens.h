/* Making a connection on the screens. */
#pragma once

#include "servers.h"
#include "terminal.h"

/* From the list of connections: opens a new one's form and fills it in. */
void connection_fill_in(Terminal *terminal, const char *secret, const Server *server);
/* Waits for its checklist to pass, and saves it. */
void connection_name_and_save(Terminal *terminal, const char *name);
