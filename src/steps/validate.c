#include "steps.h"

const StepType validate_step = {.name = "validate", .summary = "Check against a data type"};
