#include "trial.h"

#include "flows.h"
#include "queue_contents.h"
#include "sandbox.h"

#include <signal.h>

enum {
    MOST_RUNS = 30,
    FAULT_PAUSE_MS = 20
};

Trial *trial_new(const End *from, const End *to, int count) {
    static int made;
    const char *seed = g_getenv("SEED");
    Trial *trial = g_new(Trial, 1);
    *trial = (Trial){
        .name = format_text("trial-%d", ++made),
        .ends = {from, to},
        .count = count,
        .first_steps = "",
        .last_steps = "",
        .server = use_sandbox(),
        .account = account_new(count, from->ordered && to->ordered ? TRIAL_GROUPS : 0),
        .seed = g_str_hash(format_text("%s %s %s", from->name, to->name, seed ? seed : "")),
    };
    trial->random = g_rand_new_with_seed(trial->seed);
    from->prepare(trial, AT_SOURCE);
    to->prepare(trial, AT_DESTINATION);
    trial->proxy = proxy_start(trial->server);
    use_proxy(trial->proxy);
    return trial;
}

Trial *trial_from_state(void **state, int count) {
    const End *const *ends = *state;
    return trial_new(ends[AT_SOURCE], ends[AT_DESTINATION], count);
}

void trial_free(Trial *trial) {
    proxy_free(trial->proxy);
    account_free(trial->account);
    g_rand_free(trial->random);
    g_free(trial);
}

const char *trial_flow(const Trial *trial, const char *members) {
    return flow_file("{'version':1,'name':'%s',%s'source':%s,'steps':[%s%s%s]}", trial->name,
                     members, trial->source, trial->first_steps, trial->destination,
                     trial->last_steps);
}

void trial_set_faults(Trial *trial, double rate) {
    proxy_set_faults(trial->proxy, (Faults){.kinds = FAULT_ALL,
                                            .rate = rate,
                                            .seed = trial->seed,
                                            .pause_ms = FAULT_PAUSE_MS});
}

static Process *start_run(const Trial *trial) {
    const char *const *flow_run =
        ARGUMENTS("penstock", "--json", "flow", "run", "--drain", trial_flow(trial, ""));
    return process_spawn(trial->command ? trial->command : flow_run, NULL, NULL);
}

static gint64 add_count(gint64 *total, const Json *receipt, const char *name) {
    gint64 count = json_integer(json_get(receipt, name), -1);
    assert_true(count >= 0);
    *total += count;
    return count;
}

Outcome trial_check_receipt(Trial *trial, Outcome outcome) {
    g_autoptr(Json) receipt = json_parse(outcome.out, -1, NULL);
    if (receipt == NULL) {
        return expect_status(1, outcome);
    }
    Tally *tally = &trial->tally;
    gint64 failed = add_count(&tally->failed, receipt, "failed");
    assert_int_equal(add_count(&tally->received, receipt, "received"),
                     add_count(&tally->delivered, receipt, "delivered") +
                         add_count(&tally->filtered, receipt, "filtered") + failed +
                         add_count(&tally->released, receipt, "released"));
    return failed > 0 || outcome.status != 0 ? expect_status(1, outcome) : outcome;
}

Outcome trial_run(Trial *trial) {
    return trial_check_receipt(trial, process_finish(start_run(trial)));
}

void trial_pass_time(void) {
    sandbox_pass_time(TRIAL_VISIBILITY_SECONDS + 1);
}

void trial_kill(Trial *trial, int most_requests) {
    int moment =
        proxy_requests(trial->proxy, NULL) + g_rand_int_range(trial->random, 1, most_requests + 1);
    Process *process = start_run(trial);
    while (process_is_running(process) && proxy_requests(trial->proxy, NULL) < moment) {
        g_usleep(200);
    }
    process_signal(process, SIGKILL);
    trial->kills += process_finish(process).status == 128 + SIGKILL;
    trial_pass_time();
}

Balance trial_balance(Trial *trial) {
    trial->ends[AT_SOURCE]->collect(trial, AT_SOURCE);
    trial->ends[AT_DESTINATION]->collect(trial, AT_DESTINATION);
    Balance balance = account_balance(trial->account);
    if (!trial->ends[AT_DESTINATION]->merges) {
        assert_true(trial->tally.delivered <= balance.arrived + balance.duplicates);
    }
    return balance;
}

Balance trial_complete(Trial *trial) {
    for (int runs = 1;; runs++) {
        Outcome outcome = trial_run(trial);
        bool emptied = trial->queue == NULL || queue_depth(trial->server, trial->queue) == 0;
        if (emptied && (outcome.status == 0 || trial->queue)) {
            break;
        }
        if (runs == MOST_RUNS) {
            fail_msg("still not done after %d runs:\n%s%.4000s", runs, outcome.out, outcome.err);
        }
        trial_pass_time();
    }
    Balance balance = trial_balance(trial);
    assert_int_equal(balance.arrived, trial->count);
    assert_int_equal(balance.left, trial->ends[AT_SOURCE]->keeps ? trial->count : 0);
    return balance;
}
