/* A run that someone is watching: its rates, and its latest failures and log lines. */
#pragma once

#include "penstock/flow/run.h"

enum {
    ACTIVITY_FAILURES = 100,
    ACTIVITY_LOG_LINES = 200,
};

typedef struct Activity Activity;

/* Takes the flow, and copies the options but for their observer. Blocks on nothing. */
Activity *activity_new(Flow *flow, const RunOptions *options);
/* Not while its run is being executed. */
void activity_free(Activity *activity);
/* For run_execute(), and for counts. Borrowed. */
Run *activity_run(Activity *activity);

/* The rest belong to one thread, the watcher's. */

typedef struct {
    gint64 time; /* Unix seconds */
    char *place; /* as step_path() */
    char *step;
    char *item;     /* names it, with its line if it is a row */
    char *position; /* as message_position() */
    char *error;
    Message *origin; /* as the source gave it; NULL when it was too large to keep */
} Failure;

typedef struct {
    gint64 time;
    bool warning;
    char *text;
} LogLine;

/* Takes in what has happened since the last call. True when the lists below have changed. */
bool activity_collect(Activity *activity);
const GPtrArray *activity_failures(const Activity *activity); /* of Failure, newest first */
const GPtrArray *activity_log(const Activity *activity);      /* of LogLine, newest first */

/* Measures the rates since the last call. */
void activity_measure(Activity *activity, gint64 now_us);
/* Messages a second out of a step. */
double activity_rate(const Activity *activity, const Step *step);
/* The same for the flow's last step. */
double activity_throughput(const Activity *activity);
