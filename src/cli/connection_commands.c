#include "groups.h"

const Command connection_commands[] = {
    {0},
};
