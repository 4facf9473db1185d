#include "groups.h"

const Command s3_event_commands[] = {
    {0},
};
