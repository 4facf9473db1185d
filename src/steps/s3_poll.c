#include "steps.h"

const StepType s3_poll_step = {.name = "s3.poll", .summary = "Take files from a bucket"};
