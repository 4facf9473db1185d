/* The flows that have been run from the screens. They go on when their screen is left. */
#pragma once

#include "screens.h"

/* A few words on the latest run of that file, such as "running, 12/s"; NULL if there has been none.
 */
char *monitor_status(const char *path, Role *role);
/* Lists them all. */
void monitor_list_open(void);
