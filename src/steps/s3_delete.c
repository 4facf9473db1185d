#include "steps.h"

const StepType s3_delete_step = {.name = "s3.delete", .summary = "Delete an object"};
