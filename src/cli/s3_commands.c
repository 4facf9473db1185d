#include "groups.h"

const Command s3_commands[] = {
    {0},
};
