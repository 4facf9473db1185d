#include "steps.h"

const StepType set_step = {.name = "set", .summary = "Set headers"};
