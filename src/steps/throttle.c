#include "steps.h"

const StepType throttle_step = {.name = "throttle", .summary = "Limit the rate"};
