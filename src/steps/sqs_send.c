#include "steps.h"

const StepType sqs_send_step = {.name = "sqs.send", .summary = "Send to a queue"};
