#include "steps.h"

const StepType decode_step = {.name = "decode", .summary = "Read records from a file"};
