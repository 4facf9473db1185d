/* A made-up shop in a sandbox of its own, with a saved connection to it and ready flows. */
#pragma once

#include "penstock/base/error.h"

#define DEMO_CONNECTION "demo"

typedef struct Demo Demo;

/* From here on the process has a temporary folder for its files, and sees nothing of the user's
 * connections, keyring, ~/.aws or proxy. Call it before any thread starts. */
Demo *demo_start(GError **error);
/* Stops the sandbox and removes the folder. */
void demo_free(Demo *demo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Demo, demo_free)
