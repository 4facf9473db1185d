/* Running the real binary, and other programs, from a test. They inherit the test's environment. */
#pragma once

#include "testing.h"

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Its strings last as long as the test program. */
typedef struct {
    int status; /* 128 plus the number of a fatal signal */
    const char *out;
    const char *err;
} Outcome;

typedef struct Process Process;

/* "penstock" as the program means the binary under test. `input` and `environment` (NAME=VALUE
 * entries to add) may be NULL. The process dies with the test. */
Process *process_spawn(const char *const *command, const char *input,
                       const char *const *environment);
/* What it has printed so far. */
const char *process_out(const Process *process);
const char *process_err(const Process *process);
bool process_is_running(Process *process);
void process_signal(Process *process, int number);
/* Waits for its end and frees it. A sanitizer's report fails the test. */
Outcome process_finish(Process *process);
/* The same, for one that a fault could keep from ever ending. */
Outcome process_await(Process *process);

Outcome run_program(const char *const *command, const char *input);
#define penstock(...) run_program(ARGUMENTS("penstock", __VA_ARGS__), NULL)
#define penstock_with_input(input, ...) run_program(ARGUMENTS("penstock", __VA_ARGS__), input)

/* Shows both streams when the status is another. Returns the outcome. */
#define expect_status(wanted, outcome) check_status(wanted, outcome, __FILE__, __LINE__)
#define penstock_ok(...) expect_status(0, penstock(__VA_ARGS__))
Outcome check_status(int wanted, Outcome outcome, const char *file, int line);
