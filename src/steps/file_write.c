#include "steps.h"

const StepType file_write_step = {.name = "file.write", .summary = "Append to a local file"};
