/* A thread that finishes a step's gathered work once it has waited long enough. */
#pragma once

#include "penstock/flow/step.h"

typedef struct Alarm Alarm;

Alarm *alarm_new(void (*ring)(Step *step), Step *step);
/* Waits for a ring that is under way, and drops one that is not. */
void alarm_free(Alarm *alarm);
/* Rings once, that long from now, in place of any time set before. */
void alarm_set(Alarm *alarm, gint64 milliseconds);
