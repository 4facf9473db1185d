#include "steps.h"

const StepType extract_step = {.name = "extract", .summary = "Copy values into headers"};
