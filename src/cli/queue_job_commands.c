#include "groups.h"

const Command queue_job_commands[] = {
    {0},
};
