#include "steps.h"

const StepType sqs_delete_step = {.name = "sqs.delete", .summary = "Delete a message"};
