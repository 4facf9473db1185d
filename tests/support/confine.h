#pragma once

#include "testing.h"

/* From now on this process and its children have no network but a loopback of their own, and can
 * write only to terminals and below the scratch HOME. Call it before any thread starts. False where
 * the kernel offers no user namespaces or no Landlock. */
bool confine_to_scratch(void);
