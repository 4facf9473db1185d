/* A queue's recent depths, and where they are heading. */
#pragma once

#include <glib.h>

enum {
    DEPTH_READINGS = 120
};

/* Starts zeroed. The oldest reading comes first. */
typedef struct {
    size_t count;
    double depths[DEPTH_READINGS];
    gint64 times_ms[DEPTH_READINGS];
} DepthHistory;

void depth_add(DepthHistory *history, gint64 depth, gint64 time_ms);
/* "draining 12/s, empty in 5m 30s", "growing 3/s", "steady" or "empty". */
char *depth_trend(const DepthHistory *history);
