/* One table for each file of commands. */
#pragma once

#include "command.h"

extern const Command connection_commands[];
extern const Command queue_commands[];
extern const Command queue_job_commands[];
extern const Command topic_commands[];
extern const Command s3_commands[];
extern const Command s3_event_commands[];
extern const Command flow_commands[];
extern const Command flow_debug_commands[];
extern const Command sandbox_commands[];
extern const Command completion_commands[];
