#include "groups.h"

const Command sandbox_commands[] = {
    {0},
};
