/* s3 cp, mv and sync in each direction, under seeded faults and kills. */
#include "../support/trial.h"

enum {
    RECORDS = 600,
    /* Enough for an upload in parts and a download in ranges. */
    LARGE_SIZE = 17 * 1024 * 1024,
    KILLS = 3,
    MOST_RUNS = 10,
};

static void prepare_folder(Trial *trial, Whereabouts where) {
    trial->place[where] = scratch_path(format_text("%s-%d", trial->name, where));
    for (int first = 0; where == AT_SOURCE && first < trial->count; first += 10) {
        g_autofree char *lines = account_lines(first, 10);
        scratch_file(format_text("%s-%d/%d/%d.txt", trial->name, where, first % 7, first), lines);
    }
}

static void collect_folder(Trial *trial, Whereabouts where) {
    g_auto(GStrv) names = g_strsplit(files_below(trial->place[where]), "|", 0);
    for (char **name = names; *name; name++) {
        /* Only a kill may leave a download's temporary file behind. */
        if (trial->kills == 0 || !strstr(*name, ".penstock-part-")) {
            account_note(trial->account, where,
                         file_content(format_text("%s/%s", trial->place[where], *name)));
        }
    }
}

static const End from_folder = {"from_folder", prepare_folder, collect_folder, .keeps = false};
static const End to_folder = {"to_folder", prepare_folder, collect_folder, .keeps = false};

static const char *operand(const Trial *trial, Whereabouts where) {
    const char *place = trial->place[where];
    return *place == '/' ? place : format_text("s3://%s/", place);
}

static void kill_and_repeat(Trial *trial, int most_requests) {
    for (int round = 0; round < KILLS; round++) {
        trial_kill(trial, most_requests);
    }
    Outcome outcome = run_program(trial->command, NULL);
    for (int runs = 1; outcome.status == 1 && runs < MOST_RUNS; runs++) {
        outcome = run_program(trial->command, NULL);
    }
    expect_status(0, outcome);
}

static Balance transfer(void **state, const char *verb) {
    g_autoptr(Trial) trial = trial_from_state(state, RECORDS);
    trial->command =
        ARGUMENTS("penstock", "s3", verb, operand(trial, AT_SOURCE), operand(trial, AT_DESTINATION),
                  "--concurrency", "8", text_equal(verb, "sync") ? "--quiet" : "--recursive");
    trial_set_faults(trial, 0.1);
    kill_and_repeat(trial, 15);
    assert_true(trial->kills > 0);
    assert_true(proxy_faults(trial->proxy, FAULT_ALL) > 0);
    Balance balance = trial_balance(trial);
    assert_int_equal(balance.arrived, RECORDS);
    assert_int_equal(balance.duplicates, 0);
    return balance;
}

static void cp(void **state) {
    assert_int_equal(transfer(state, "cp").left, RECORDS);
}

static void mv(void **state) {
    assert_int_equal(transfer(state, "mv").left, 0);
}

static void synchronise(void **state) {
    assert_int_equal(transfer(state, "sync").left, RECORDS);
}

TEST(a_large_file_comes_back_from_three_moves_as_it_was) {
    g_autoptr(Trial) trial = trial_new(&from_folder, &to_objects, 0);
    const char *original = noise_file("original/large", LARGE_SIZE);
    const char *folder = scratch_path("travelling");
    expect_status(0, run_program(ARGUMENTS("cp", "-r", scratch_path("original"), folder), NULL));
    const char *bucket = operand(trial, AT_DESTINATION);
    const char *stops[] = {folder, format_text("%sa/", bucket), format_text("%sb/", bucket),
                           scratch_path("back")};
    trial_set_faults(trial, 0.2);
    for (size_t i = 1; i < G_N_ELEMENTS(stops); i++) {
        trial->command = ARGUMENTS("penstock", "s3", "mv", "--recursive", stops[i - 1], stops[i]);
        kill_and_repeat(trial, 4);
    }
    assert_same_files(original, scratch_path("back/large"));
    assert_string_equal(files_below(folder), "");
    assert_string_equal(shelf_keys((Shelf){trial->server, trial->place[AT_DESTINATION]}), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BETWEEN(cp, from_folder, to_objects),
        BETWEEN(cp, from_bucket, to_folder),
        BETWEEN(cp, from_bucket, to_objects),
        BETWEEN(mv, from_folder, to_objects),
        BETWEEN(mv, from_bucket, to_folder),
        BETWEEN(mv, from_bucket, to_objects),
        BETWEEN(synchronise, from_folder, to_objects),
        BETWEEN(synchronise, from_bucket, to_folder),
        BETWEEN(synchronise, from_bucket, to_objects),
        cmocka_unit_test(a_large_file_comes_back_from_three_moves_as_it_was),
    };
    return RUN_TESTS(tests, NULL, NULL);
}
