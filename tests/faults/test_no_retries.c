/* Faults at the destination, with no retry to absorb them, so that items really fail. */
#include "../support/trial.h"

static void fail_the_destination(void **state, const char *operation, Fault kinds) {
    g_autoptr(Trial) trial = trial_from_state(state, 200);
    trial->command = ARGUMENTS(
        "sh", "-c", "AWS_MAX_ATTEMPTS=1 exec \"$PENSTOCK\" --json flow run --drain \"$0\"",
        trial_flow(trial, "'on_error':{'retries':0},"));
    for (int kind = 1; kind < FAULT_ALL; kind <<= 1) {
        if (kinds & kind) {
            proxy_set_faults(trial->proxy, (Faults){kind, 1, trial->seed, operation, .limit = 12});
            gint64 failed_before = trial->tally.failed;
            trial_run(trial);
            assert_true(trial->tally.failed > failed_before);
            trial_pass_time();
        }
    }
    proxy_set_faults(trial->proxy, (Faults){0});
    trial_complete(trial);
}

static void failed_sends_stay(void **state) {
    fail_the_destination(state, "SendMessageBatch", FAULT_PARTIAL_BATCH | FAULT_SERVER_ERROR);
}

static void failed_publishes_stay(void **state) {
    fail_the_destination(state, "PublishBatch", FAULT_PARTIAL_BATCH | FAULT_SERVER_ERROR);
}

static void failed_uploads_stay(void **state) {
    fail_the_destination(state, "PutObject", FAULT_FLIPPED_BYTE | FAULT_THROTTLE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BETWEEN(failed_sends_stay, from_queue, to_queue),
        BETWEEN(failed_sends_stay, from_fifo_queue, to_fifo_queue),
        BETWEEN(failed_sends_stay, from_bucket, to_queue),
        BETWEEN(failed_sends_stay, from_kept_bucket, to_queue),
        BETWEEN(failed_publishes_stay, from_queue, to_topic),
        BETWEEN(failed_publishes_stay, from_events, to_topic),
        BETWEEN(failed_uploads_stay, from_queue, to_gathered_objects),
        BETWEEN(failed_uploads_stay, from_bucket, to_gathered_objects),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
