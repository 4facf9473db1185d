#include "steps.h"

const StepType s3_get_step = {.name = "s3.get", .summary = "Read one object"};
