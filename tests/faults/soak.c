/* `make soak`: too long for every change. Its lines that start with | are the report. */
#include "../support/queue_contents.h"
#include "../support/trial.h"

#include <signal.h>
#include <stdio.h>

enum {
    MESSAGES = 100000,
    KILLS = 200,
    /* Spreads the kills over about the whole queue, which takes three requests for ten messages. */
    MOST_REQUESTS_A_LIFE = 2 * (3 * MESSAGES / 10) / KILLS,
    SAMPLES = 10,
};

#define FAULT_RATE 0.05

static void report(Trial *trial, Balance balance) {
    printf("|\n| %d messages, %d kills, %d faults in %d requests: %d lost, %d duplicates\n",
           trial->count, trial->kills, proxy_faults(trial->proxy, FAULT_ALL),
           proxy_requests(trial->proxy, NULL), trial->count - balance.arrived, balance.duplicates);
}

TEST(a_move_that_is_killed_again_and_again) {
    g_autoptr(Trial) trial = trial_new(&from_queue, &to_queue, MESSAGES);
    trial->command = ARGUMENTS("penstock", "--json", "queue", "move", trial->place[AT_SOURCE],
                               trial->place[AT_DESTINATION]);
    trial_set_faults(trial, FAULT_RATE);
    while (trial->kills < KILLS) {
        assert_true(queue_depth(trial->server, trial->queue) > 0);
        trial_kill(trial, MOST_REQUESTS_A_LIFE);
    }
    gint64 left = queue_depth(trial->server, trial->queue);
    report(trial, trial_complete(trial));
    printf("|   %" G_GINT64_FORMAT " were still at the source after the last kill\n", left);
}

typedef struct {
    gint64 resident_kib;
    int descriptors;
} Usage;

static Usage usage_of(const char *pid) {
    const char *status = file_content(format_text("/proc/%s/status", pid));
    Usage usage = {g_ascii_strtoll(strstr(status, "VmRSS:") + strlen("VmRSS:"), NULL, 10), 0};
    g_autoptr(GDir) open_files = NULL;
    MUST(open_files = g_dir_open(format_text("/proc/%s/fd", pid), 0, &must));
    while (g_dir_read_name(open_files)) {
        usage.descriptors++;
    }
    return usage;
}

typedef struct {
    Trial *trial;
    Process *process;
    gint64 left;
} Goal;

static bool is_reached(void *data) {
    const Goal *goal = data;
    if (!process_is_running(goal->process)) {
        fail_msg("the run has ended:\n%s", process_err(goal->process));
    }
    return queue_depth(goal->trial->server, goal->trial->queue) <= goal->left;
}

TEST(one_endless_run_stays_flat) {
    g_autoptr(Trial) trial = trial_new(&from_queue, &to_queue, MESSAGES);
    /* Fixed keys cannot be renewed, so a token that has expired twice rightly ends a run. */
    proxy_set_faults(trial->proxy, (Faults){FAULT_ALL & ~FAULT_EXPIRED_TOKEN, FAULT_RATE,
                                            trial->seed, .pause_ms = 20});
    const char *pid_file = scratch_path("pid");
    Process *process = process_spawn(
        ARGUMENTS("sh", "-c", "printf $$ >\"$0\"; exec \"$PENSTOCK\" --json flow run \"$1\"",
                  pid_file, trial_flow(trial, "")),
        NULL, NULL);
    Usage samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        wait_until(is_reached, &(Goal){trial, process, MESSAGES - (i + 1) * (MESSAGES / SAMPLES)},
                   "another tenth of the messages");
        samples[i] = usage_of(file_content(pid_file));
    }
    process_signal(process, SIGTERM);
    trial_check_receipt(trial, process_await(process));
    Balance balance = trial_balance(trial);
    report(trial, balance);
    assert_int_equal(balance.arrived, MESSAGES);

    Usage peaks[2] = {0};
    for (int i = 0; i < SAMPLES; i++) {
        printf("|   after %6d: %5.1f MiB, %d descriptors\n", (i + 1) * (MESSAGES / SAMPLES),
               (double)samples[i].resident_kib / 1024, samples[i].descriptors);
        Usage *peak = &peaks[i >= SAMPLES / 2];
        peak->resident_kib = MAX(peak->resident_kib, samples[i].resident_kib);
        peak->descriptors = MAX(peak->descriptors, samples[i].descriptors);
    }
    /* Threads and connections are added on demand, so the second half may have a few more. */
    assert_true(peaks[1].resident_kib <= peaks[0].resident_kib * 5 / 4);
    assert_true(peaks[1].descriptors <= peaks[0].descriptors * 5 / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_move_that_is_killed_again_and_again),
        cmocka_unit_test(one_endless_run_stays_flat),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
