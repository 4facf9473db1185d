/* SIGKILL at seeded moments, among faults, and then the same command again. */
#include "../support/trial.h"

enum {
    RECORDS = 400,
    KILLS = 4
};

static Balance kill_and_complete(Trial *trial) {
    trial_set_faults(trial, 0.05);
    for (int round = 0; round < KILLS; round++) {
        trial_kill(trial, 40);
    }
    assert_true(trial->kills > 0);
    return trial_complete(trial);
}

static void kills_lose_nothing(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, RECORDS);
    kill_and_complete(trial);
}

static void kills_repeat_nothing(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, RECORDS);
    assert_int_equal(kill_and_complete(trial).duplicates, 0);
}

static void a_move_survives(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, RECORDS);
    trial->command = ARGUMENTS("penstock", "--json", "queue", "move", trial->place[AT_SOURCE],
                               trial->place[AT_DESTINATION]);
    Balance balance = kill_and_complete(trial);
    assert_true(balance.duplicates == 0 || !trial->ends[AT_DESTINATION]->merges);
}

static void an_export_survives(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, RECORDS);
    /* The manual's remedy for a line that a kill has cut short. */
    const char *script = "[ -z \"$(tail -c 1 \"$1\")\" ] || sed -i '$d' \"$1\";"
                         "exec \"$PENSTOCK\" --json queue export \"$0\" \"$1\" --delete --append";
    trial->command =
        ARGUMENTS("sh", "-c", script, trial->place[AT_SOURCE], trial->place[AT_DESTINATION]);
    kill_and_complete(trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BETWEEN(a_move_survives, from_queue, to_queue),
        BETWEEN(a_move_survives, from_fifo_queue, to_fifo_queue),
        BETWEEN(an_export_survives, from_queue, to_export),
        BETWEEN(kills_repeat_nothing, from_queue, to_objects),
        BETWEEN(kills_repeat_nothing, from_bucket, to_gathered_objects),
        BETWEEN(kills_lose_nothing, from_queue, to_gathered_objects),
        BETWEEN(kills_lose_nothing, from_kept_bucket, to_file),
        BETWEEN(kills_lose_nothing, from_events, to_kafka),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
