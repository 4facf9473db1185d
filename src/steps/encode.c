#include "steps.h"

const StepType encode_step = {.name = "encode", .summary = "Write records to a file"};
