#include "steps.h"

const StepType kafka_publish_step = {.name = "kafka.publish", .summary = "Publish to Kafka"};
