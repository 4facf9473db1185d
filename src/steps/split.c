#include "steps.h"

const StepType split_step = {.name = "split", .summary = "Cut into pieces"};
