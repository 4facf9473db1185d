#include "steps.h"

const StepType timer_step = {.name = "timer", .summary = "Start on a schedule"};
