#include "steps.h"

const StepType log_step = {.name = "log", .summary = "Write a log line"};
