#include "steps.h"

const StepType map_step = {.name = "map", .summary = "Build a record"};
