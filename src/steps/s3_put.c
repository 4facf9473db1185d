#include "steps.h"

const StepType s3_put_step = {.name = "s3.put", .summary = "Write an object"};
