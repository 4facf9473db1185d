#include "steps.h"

const StepType file_read_step = {.name = "file.read", .summary = "Read local files"};
