/* Ways into the stepper from other screens, beside stepper_open(). */
#pragma once

#include "wizard.h"

typedef struct {
    Session *session;
    const Json *document; /* NULL to read it from `path` */
    /* The rest are optional. */
    const char *path;
    const Pairs *variables;
    const Message *sample;
    /* Goes straight to that step's turn on that record of the sample. */
    const char *place;
    const char *position;
    /* Runs the messages that the sample was picked from through the stepper's flow. `state` may be
     * that of the screen below. */
    DocumentHandler apply;
    void *state;
} StepperSetup;

void stepper_open_with(const StepperSetup *setup);
