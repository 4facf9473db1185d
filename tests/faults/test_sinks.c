/* A queue into every kind of destination, while a tenth of the requests go wrong. */
#include "../support/trial.h"

static void faults_lose_nothing(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, 200);
    trial_set_faults(trial, 0.1);
    if (trial->ends[AT_DESTINATION] == &to_kafka) {
        kafka_add_faults();
    }
    Balance balance = trial_complete(trial);
    assert_true(proxy_faults(trial->proxy, FAULT_ALL) > 0);
    const End *to = trial->ends[AT_DESTINATION];
    if (to->merges && to != &to_gathered_objects) {
        assert_int_equal(balance.duplicates, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BETWEEN(faults_lose_nothing, from_queue, to_queue),
        BETWEEN(faults_lose_nothing, from_queue, to_topic),
        BETWEEN(faults_lose_nothing, from_queue, to_objects),
        BETWEEN(faults_lose_nothing, from_queue, to_gathered_objects),
        BETWEEN(faults_lose_nothing, from_fifo_queue, to_fifo_queue),
        BETWEEN(faults_lose_nothing, from_fifo_queue, to_fifo_topic),
        BETWEEN(faults_lose_nothing, from_fifo_queue, to_file),
        BETWEEN(faults_lose_nothing, from_fifo_queue, to_kafka),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
