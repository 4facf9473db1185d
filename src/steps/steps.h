/* One descriptor for each step file. */
#pragma once

#include "penstock/flow/step.h"

extern const StepType sqs_poll_step;
extern const StepType s3_poll_step;
extern const StepType s3_get_step;
extern const StepType s3_replay_step;
extern const StepType file_read_step;
extern const StepType timer_step;
extern const StepType sqs_import_step;
extern const StepType sqs_export_step;
extern const StepType s3_event_step;
extern const StepType decode_step;
extern const StepType validate_step;
extern const StepType filter_step;
extern const StepType split_step;
extern const StepType extract_step;
extern const StepType set_step;
extern const StepType map_step;
extern const StepType template_step;
extern const StepType encode_step;
extern const StepType log_step;
extern const StepType throttle_step;
extern const StepType sqs_send_step;
extern const StepType sqs_receive_step;
extern const StepType sqs_delete_step;
extern const StepType sns_publish_step;
extern const StepType s3_put_step;
extern const StepType s3_delete_step;
extern const StepType kafka_publish_step;
extern const StepType file_write_step;
