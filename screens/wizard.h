/* Ways into the flow wizard from other screens. Each pushes a screen and copies its arguments. */
#pragma once

#include "screens.h"

#include "penstock/service/preview.h"

/* A new flow that polls this queue. */
void flow_wizard_open_queue(Session *session, const char *queue);
/* A new flow that collects files like this one from its folder and decodes them, with the file as
 * the sample. Without a `preview`, the wizard makes its own. */
void flow_wizard_open_object(Session *session, const char *bucket, const char *key,
                             const Preview *preview);
void flow_wizard_open_local(Session *session, const char *path, const Preview *preview);

/* For a stepper that has changed a step: hands the flow back to the wizard that opened the stepper,
 * as an edit that can be undone. False when no wizard did. */
bool flow_wizard_take_back(const Json *document);

typedef void (*DocumentHandler)(void *state, const Json *document);

typedef struct {
    Session *session;
    const Json *document;
    const char *file; /* the flow's; or NULL */
    /* As step_path(); "" for the flow's own settings, and "on_error" for its retries. */
    const char *place;
    const Json *added;      /* a new step to insert at `place`; NULL edits the one that is there */
    const Pairs *variables; /* laid over the flow's own; or NULL */
    const Message *sample;  /* as the source gives it; or NULL */
    /* Gets the whole changed document, after the form has closed. Not called when nothing changed.
     */
    DocumentHandler applied;
    /* The rest are optional. */
    DocumentHandler rescued; /* the same, when the program ends with the form open */
    void (*sampled)(void *state, const Message *sample); /* the operator loaded another */
    const char *note;                                    /* for the frame's edge */
    void *state;
} StepFormSetup;

/* The form of one step. It closes with the screen below it, so `state` may be that screen's. */
void step_form_open(const StepFormSetup *setup);
