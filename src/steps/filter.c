#include "steps.h"

const StepType filter_step = {.name = "filter", .summary = "Keep what matches"};
