#pragma once

#include "penstock/service/launch.h"

/* Runs a command line and returns the exit status: 0 done, 1 failed, 2 wrong usage. */
int cli_run(char **arguments, OpenScreens open_screens);
