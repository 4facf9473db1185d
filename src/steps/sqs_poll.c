#include "steps.h"

const StepType sqs_poll_step = {.name = "sqs.poll", .summary = "Take messages from a queue"};
