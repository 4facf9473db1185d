/* The quick way to move on this machine, which also keeps links, owners and empty folders. */
#pragma once

#include "penstock/service/location.h"

/* False, with nothing changed, when the target exists, is on another file system or cannot be
 * made: a transfer then does the move, or says why it cannot. */
bool local_rename(const Location *source, const Location *target);
