#pragma once

#include "penstock/flow/step.h"

/* Every step that a flow file may name. Ends with NULL. */
extern const StepType *const step_types[];
