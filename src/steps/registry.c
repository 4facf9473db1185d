#include "penstock/steps/registry.h"

#include "steps.h"

/* In the order that the wizard and the manual list them. */
const StepType *const step_types[] = {
    &sqs_poll_step,
    &s3_poll_step,
    &s3_get_step,
    &s3_replay_step,
    &file_read_step,
    &timer_step,
    &sqs_import_step,
    &s3_event_step,
    &decode_step,
    &validate_step,
    &filter_step,
    &split_step,
    &extract_step,
    &set_step,
    &map_step,
    &template_step,
    &encode_step,
    &sqs_export_step,
    &log_step,
    &throttle_step,
    &sqs_send_step,
    &sqs_receive_step,
    &sqs_delete_step,
    &sns_publish_step,
    &s3_put_step,
    &s3_delete_step,
    &kafka_publish_step,
    &file_write_step,
    NULL,
};
