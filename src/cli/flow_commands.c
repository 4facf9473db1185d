#include "groups.h"

const Command flow_commands[] = {
    {0},
};
