/* Every kind of source, while a tenth of the requests go wrong. */
#include "../support/trial.h"

static void faults_lose_nothing(void **state) {
    const End *const *ends = *state;
    bool one_at_a_time = ends[AT_SOURCE] == &from_receive_step || ends[AT_SOURCE] == &from_file;
    g_autoptr(Trial) trial = trial_from_state(state, one_at_a_time ? 50 : 400);
    trial_set_faults(trial, 0.1);
    trial_complete(trial);
    assert_true(proxy_faults(trial->proxy, FAULT_ALL) > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BETWEEN(faults_lose_nothing, from_receive_step, to_queue),
        BETWEEN(faults_lose_nothing, from_bucket, to_queue),
        BETWEEN(faults_lose_nothing, from_bucket, to_gathered_objects),
        BETWEEN(faults_lose_nothing, from_kept_bucket, to_topic),
        BETWEEN(faults_lose_nothing, from_object, to_queue),
        BETWEEN(faults_lose_nothing, from_events, to_kafka),
        BETWEEN(faults_lose_nothing, from_replay, to_queue),
        BETWEEN(faults_lose_nothing, from_file, to_fifo_queue),
        BETWEEN(faults_lose_nothing, from_export, to_fifo_queue),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
