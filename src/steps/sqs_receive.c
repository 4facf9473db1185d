#include "steps.h"

const StepType sqs_receive_step = {.name = "sqs.receive", .summary = "Receive one message"};
