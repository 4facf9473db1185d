/* Runs the release binary under caps on memory and processor time, and tells what it used. The
 * sanitizers reserve more than any cap, and would hide the real figures. */
#pragma once

#include "flows.h"

enum {
    KIB = 1024,
    MIB = 1024 * 1024
};

typedef struct {
    Outcome outcome;
    double seconds; /* of processor time */
    int mebibytes;  /* resident, at the peak */
} Usage;

Usage run_capped(const char *const *arguments);
#define capped(...) run_capped(ARGUMENTS(__VA_ARGS__))

/* A text that is long in one way. Quotes are as for json_text(), and in `unit` a # stands for the
 * number of the repeat. */
typedef struct {
    const char *head;
    const char *unit;
    const char *tail;
} Pattern;

const char *pattern_text(Pattern pattern, int repeats);
/* Saves it in the scratch HOME, and returns the path. */
const char *pattern_file(const char *name, Pattern pattern, int repeats);

/* Takes a file through `steps`, and discards what comes out. */
const char *flow_on_file(const char *path, const char *steps);
