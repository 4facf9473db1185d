#include "groups.h"

const Command flow_debug_commands[] = {
    {0},
};
