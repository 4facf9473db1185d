/* Trouble on this machine: a full disk, a closed pipe, and a state folder that cannot be written.
 */
#include "../support/flows.h"
#include "../support/trial.h"

/* Files cannot grow past 16 KiB, which holds for root too. The log goes through a pipe. */
#define WITH_LITTLE_ROOM(...)                                                                      \
    ARGUMENTS("bash", "-o", "pipefail", "-c",                                                      \
              "{ (ulimit -f 16; exec \"$PENSTOCK\" \"$@\") 2>&1 >&3 | cat >&2; } 3>&1", "-",       \
              __VA_ARGS__)
#define INTO_FULL_DEVICE(...)                                                                      \
    ARGUMENTS("bash", "-c", "exec \"$PENSTOCK\" \"$@\" >/dev/full", "-", __VA_ARGS__)
#define INTO_CLOSED_PIPE(...)                                                                      \
    ARGUMENTS("bash", "-c", "exec > >(:); wait $!; exec \"$PENSTOCK\" \"$@\"", "-", __VA_ARGS__)

static Outcome must_fail(const char *const *command) {
    return expect_status(1, run_program(command, NULL));
}

/* Nobody can make a folder below a file. */
static Outcome without_state(const char *const *command) {
    const char *setting = format_text("XDG_STATE_HOME=%s/state", scratch_file("a-file", ""));
    return process_finish(process_spawn(command, NULL, ARGUMENTS(setting)));
}

static void a_full_disk_keeps_the_rest_at_the_source(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, 400);
    Outcome outcome =
        must_fail(WITH_LITTLE_ROOM("--json", "flow", "run", "--drain", trial_flow(trial, "")));
    assert_contains(trial_check_receipt(trial, outcome).err, trial->place[AT_DESTINATION]);
    assert_int_equal(trial_complete(trial).duplicates, 0);
}

TEST(an_export_to_a_full_disk_can_be_carried_on) {
    g_autoptr(Trial) trial = trial_new(&from_fifo_queue, &to_export, 200);
    const char *file = trial->place[AT_DESTINATION];
    trial_check_receipt(trial, must_fail(WITH_LITTLE_ROOM("--json", "queue", "export", trial->queue,
                                                          file, "--delete")));
    assert_in_range(trial->tally.delivered, 1, 199);
    trial->command = ARGUMENTS("penstock", "--json", "queue", "export", trial->queue, file,
                               "--delete", "--append");
    assert_int_equal(trial_complete(trial).duplicates, 0);
}

static void output_that_goes_nowhere_removes_nothing(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, 300);
    trial->destination = "{'type':'file.write','path':'-'}";
    const char *flow = trial_flow(trial, "");
    assert_contains(must_fail(INTO_FULL_DEVICE("flow", "run", "--drain", flow)).err,
                    "No space left");
    assert_contains(must_fail(INTO_CLOSED_PIPE("flow", "run", "--drain", flow)).err, "Broken pipe");
    if (trial->queue) {
        must_fail(INTO_CLOSED_PIPE("queue", "export", trial->queue, "-", "--delete"));
    }
    assert_int_equal(trial_balance(trial).left, 300);
}

static void an_endless_run_ends_when_its_pipe_is_closed(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, 10);
    trial->destination = "{'type':'file.write','path':'-'}";
    Process *process =
        process_spawn(INTO_CLOSED_PIPE("flow", "run", trial_flow(trial, "")), NULL, NULL);
    assert_contains(expect_status(1, process_await(process)).err, "Broken pipe");
    assert_int_equal(trial_balance(trial).left, 10);
}

TEST(a_move_needs_no_state_folder) {
    g_autoptr(Trial) trial = trial_new(&from_queue, &to_queue, 50);
    expect_status(0, without_state(ARGUMENTS("penstock", "queue", "move", trial->queue,
                                             trial->place[AT_DESTINATION])));
    assert_int_equal(trial_balance(trial).arrived, 50);
}

static void a_flow_that_cannot_remember_does_not_start(void **state) {
    g_autoptr(Trial) trial = trial_from_state(state, 20);
    Outcome outcome =
        without_state(ARGUMENTS("penstock", "flow", "run", "--drain", trial_flow(trial, "")));
    assert_contains(expect_status(1, outcome).err, "a-file/state");
    assert_int_equal(trial_balance(trial).arrived, 0);
}

TEST(progress_that_no_longer_fits_is_reported) {
    g_autoptr(Trial) trial = trial_new(&from_kept_bucket, &to_queue, 400);
    const char *flow = trial_flow(trial, "");
    penstock_ok("flow", "run", "--limit", "1", flow);
    Outcome outcome = must_fail(WITH_LITTLE_ROOM("flow", "run", "--drain", flow));
    assert_contains(outcome.err, "cannot keep progress");
    trial_complete(trial);
}

TEST(a_download_that_does_not_fit_keeps_its_object_and_the_old_file) {
    g_autoptr(Trial) trial = trial_new(&from_object, &to_file, 400);
    const char *object = format_text("s3://%s/0.txt", trial->place[AT_SOURCE]);
    const char *file = scratch_file("downloads/0.txt", "the old one");
    assert_contains(must_fail(WITH_LITTLE_ROOM("s3", "mv", object, file)).err, "downloads");
    assert_string_equal(file_content(file), "the old one");
    assert_string_equal(files_below(scratch_path("downloads")), "0.txt");
    assert_contains(must_fail(INTO_FULL_DEVICE("s3", "cp", object, "-")).err, "No space left");
    assert_int_not_equal(run_program(INTO_CLOSED_PIPE("s3", "cp", object, "-"), NULL).status, 0);
    assert_int_equal(trial_balance(trial).left, 400);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BETWEEN(a_full_disk_keeps_the_rest_at_the_source, from_queue, to_file),
        BETWEEN(a_full_disk_keeps_the_rest_at_the_source, from_events, to_file),
        cmocka_unit_test(an_export_to_a_full_disk_can_be_carried_on),
        BETWEEN(output_that_goes_nowhere_removes_nothing, from_queue, to_file),
        BETWEEN(output_that_goes_nowhere_removes_nothing, from_bucket, to_file),
        BETWEEN(an_endless_run_ends_when_its_pipe_is_closed, from_fifo_queue, to_file),
        BETWEEN(an_endless_run_ends_when_its_pipe_is_closed, from_bucket, to_file),
        cmocka_unit_test(a_move_needs_no_state_folder),
        BETWEEN(a_flow_that_cannot_remember_does_not_start, from_kept_bucket, to_queue),
        BETWEEN(a_flow_that_cannot_remember_does_not_start, from_replay, to_queue),
        cmocka_unit_test(progress_that_no_longer_fits_is_reported),
        cmocka_unit_test(a_download_that_does_not_fit_keeps_its_object_and_the_old_file),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
