#include "groups.h"

const Command queue_commands[] = {
    {0},
};
