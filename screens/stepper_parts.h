/* What the stepper's files share. */
#pragma once

#include "flow_lines.h"
#include "stepper.h"

#include "penstock/flow/draft.h"
#include "penstock/flow/stepping.h"
#include "penstock/steps/registry.h"

typedef enum {
    FOCUS_FLOW,
    FOCUS_MESSAGE,
    FOCUS_NOTES,
} StepperFocus;

/* The message before and after a step, and what the step did beside that. */
typedef struct {
    Viewer *before;
    Viewer *after;
    Viewer *notes;
    Frame *frame; /* that the viewers hold */
    int width;    /* that they were filled for */
    int changes;
    bool new_body;
    Rect area;
    Rect notes_area;
} MessagePanes;

typedef struct {
    Screen *screen;
    Session *session;
    FlowDraft *draft;
    Pairs *variables;
    int changes; /* made to the flow here, and not undone */
    bool unsaved;
    char *problem; /* what keeps the flow from running; or NULL */
    GArray *lines; /* of FlowLine */
    size_t selected;
    size_t first;
    Rect lines_area;
    int line_height;
    Pairs *breakpoints;
    bool breaks_on_error;

    Stepping *stepping; /* NULL until there is an input */
    Stepping *holder;   /* keeps a live message held while copies of it are run; or NULL */
    Message *sample;    /* the input; NULL while that is the source */
    bool sends;
    Frame *latest;
    Frame *shown;
    char *changed_place; /* of the step whose form is open */

    StepperFocus focus;
    bool zoomed;
    MessagePanes panes;
    DocumentHandler apply;
    void *apply_state;
} Stepper;

/* stepper.c */

/* Compiles the flow as it stands. */
Flow *stepper_flow(const Stepper *stepper);
/* After the draft has changed. */
void stepper_read_flow(Stepper *stepper);
/* Takes in the latest frame, if there is a new one. */
void stepper_catch_up(Stepper *stepper);
/* Starts on `sample`, or on the source if that is NULL, and lets go of what was held. */
void stepper_start(Stepper *stepper, const Message *sample, const char *place,
                   const char *position);
/* Rehearses the shown message again, up to `place` (or NULL) and the shown record. */
void stepper_rerun(Stepper *stepper, const char *place);
/* The input that the shown frame came from; or NULL. */
const Message *stepper_origin(const Stepper *stepper);
bool stepper_is_paused(const Stepper *stepper);
const char *stepper_selected_place(const Stepper *stepper);

/* stepper_input.c */

/* States first what the flow would receive from queues. */
void stepper_begin(Stepper *stepper, const Message *sample, const char *place,
                   const char *position);
extern const MenuItem stepper_inputs[];
/* Whether an input is on its way. */
bool stepper_is_preparing(const Stepper *stepper);
void stepper_choose_input(void *state);
void stepper_type_input(void *state);
void stepper_saved_input(void *state);
void stepper_live_input(void *state);
void stepper_file_input(void *state);
void stepper_switch_sends(void *state);

/* stepper_edit.c */

const char *stepper_why_no_edit(void *state);
void stepper_edit_body(void *state);
void stepper_edit_headers(void *state);
void stepper_change_step(void *state);
void stepper_add_step(void *state);
void stepper_undo(void *state);
void stepper_save(void *state);
void stepper_save_case(void *state);

/* stepper_view.c */

void stepper_draw(void *state, Rect area);
/* "840µs", "12ms" */
char *stepper_time_text(gint64 microseconds);

/* stepper_panes.c */

void panes_init(MessagePanes *panes);
void panes_clear(MessagePanes *panes);
void panes_draw(MessagePanes *panes, Rect area, Frame *frame, bool sends, StepperFocus focus);
bool panes_input(MessagePanes *panes, const Input *input, StepperFocus focus);
bool frame_has_notes(const Frame *frame);
