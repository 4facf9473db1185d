#include "steps.h"

const StepType s3_event_step = {.name = "s3.event", .summary = "Read an S3 notification"};
