#include "steps.h"

const StepType sns_publish_step = {.name = "sns.publish", .summary = "Publish to a topic"};
