#include "groups.h"

const Command topic_commands[] = {
    {0},
};
