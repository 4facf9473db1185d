#include "steps.h"

const StepType template_step = {.name = "template", .summary = "Write the body"};
