/* What the wizard's screens share. */
#pragma once

#include "wizard.h"

#include "penstock/base/text.h"
#include "penstock/flow/draft.h"
#include "penstock/flow/step_edit.h"
#include "penstock/steps/assemble.h"
#include "penstock/steps/registry.h"
#include "penstock/steps/sample.h"

/* The sample, and what it has become at one place. */

typedef struct {
    Screen *screen;
    Message *source; /* NULL until one is loaded */
    Message *here;   /* NULL while it is unknown */
    GError *error;   /* why it is */
    bool rejected;   /* it would not get here, as a filter rejects it */
    Viewer *viewer;
    /* Lends the flow as it stands. */
    SampleFlow (*flow)(void *state);
    Handler loaded;  /* `source` has changed */
    Handler arrived; /* optional: `here` has */
    void *state;
} SamplePane;

/* Copies the sample, which may be NULL. */
void sample_pane_set(SamplePane *pane, const Message *sample);
void sample_pane_clear(SamplePane *pane);
void sample_pane_follow(SamplePane *pane, const char *place, const char *part);
/* Asks where to get one. */
void sample_pane_choose(SamplePane *pane);
/* Takes the first item of this flow's source, which is not a queue. */
void sample_pane_fetch(SamplePane *pane, const Json *document);
void sample_pane_draw(SamplePane *pane, Rect area, const char *title, const char *key);

/* Data types. */

typedef struct {
    const char *title;
    const char *none;  /* labels the choice of no type; NULL to edit them instead of choosing */
    const Json *types; /* or NULL */
    const char *file;
    const Message *sample; /* from sample_at(); or NULL */
    /* Takes the entry. NULL removes it. */
    void (*define)(void *state, const char *name, Json *entry);
    TextHandler chosen; /* gets NULL for none */
    void *state;
} TypePicker;

void type_picker_open(const TypePicker *setup);
/* NULL for a NULL name or a faulty type. */
DataType *type_compile(const Json *types, const char *name, const char *file);

/* The step form. */

typedef struct {
    const Field *field; /* the step's queue, topic or bucket; or NULL */
    char *asked;        /* the connection and name that the rest is about */
    char *found;
    GError *error;
    bool waited_for; /* the operator has pressed the button */
} Lookup;

typedef struct {
    Screen *screen;
    Session *session; /* the flow's; the screen's own is the step's */
    StepEdit *edit;
    Form *form;
    char *place;
    char *note;
    Json *before; /* the document as it was given */
    SamplePane sample;
    GPtrArray *known; /* DataFields of what arrives */
    Lookup lookup;
    bool settled; /* applied or discarded */
    DocumentHandler applied;
    DocumentHandler rescued;
    void (*sampled)(void *state, const Message *sample);
    void *state;
} StepForm;

void step_form_finish(StepForm *step);
DataType *step_form_type(StepForm *step, const char *name);
/* Chooses or defines a type for that field of the step, and then calls `chosen` (or NULL). */
void step_form_pick_type(StepForm *step, const char *field, Handler chosen, void *state);

void lookup_refresh(StepForm *step);
/* Goes on to step_form_finish() once the resource is known to exist or the operator has decided. */
void lookup_then_finish(StepForm *step);
char *lookup_describe(StepForm *step);
void lookup_inspect(StepForm *step);
const char *lookup_why_not_inspect(StepForm *step);
void lookup_clear(Lookup *lookup);

/* Results and completions for any field in the step, and forms for its rows. */

char *assist_preview(StepForm *step, const Field *field, const char *text);
GStrv assist_complete(StepForm *step, const Field *field, const char *before, size_t *start);
bool assist_can_edit(const Field *field);
void assist_edit(StepForm *step, Form *form, const Field *field);

typedef struct {
    StepForm *step;
    const Field *fields;
    /* Optional: what the field stands for with this text, where that varies. */
    const Field *(*read_as)(void *state, const Field *field, const char *text);
    /* Optional. */
    bool (*check)(void *state, const Field *field, const char *text, GError **error);
    void (*entered)(void *state, const Pairs *values);
    void *state;
} RowForm;

Form *row_form_open(const char *title, const RowForm *setup, const Pairs *values);
/* Each change goes into the form at once. */
void mapper_open(StepForm *step, Form *form, const Field *field);
void rows_open(StepForm *step, Form *form, const Field *field);

/* The diagram. */

typedef enum {
    STAGE_NONE,
    STAGE_CONNECTION,
    STAGE_ACTION,
    STAGE_FIELDS,
    STAGE_TYPE,
    STAGE_FINISH,
} Stage;

typedef struct {
    Screen *screen;
    Session *session;
    FlowDraft *draft;
    GPtrArray *rows; /* of OutlineRow */
    GArray *areas;   /* the Rect that each was drawn in */
    size_t selected;
    size_t first;
    SamplePane sample;
    Handler after_save; /* or NULL */
    bool discarded;

    /* A step on its way in. */
    Stage stage;
    char *place;
    char *connection;
    bool connection_chosen;
} Wizard;

/* Takes the draft. */
Wizard *wizard_open(Session *session, FlowDraft *draft, const Message *sample);
const OutlineRow *wizard_row(const Wizard *wizard);
/* Takes the document, and selects the step at `place` (or NULL to stay). */
void wizard_change(Wizard *wizard, Json *document, const char *place);
void wizard_refresh(Wizard *wizard, const char *place);
/* Fills in all that the wizard knows. */
void wizard_open_form(Wizard *wizard, StepFormSetup setup);
void wizard_define_type(void *state, const char *name, Json *entry);

void diagram_draw(void *state, Rect area);

void guide_start(Wizard *wizard);
void guide_add_step(Wizard *wizard, const char *place);

/* Each saves, asking for a name if there is none, and then calls `then` (or NULL). */
void wizard_save(Wizard *wizard, Handler then);
void wizard_save_as(Wizard *wizard, Handler then);

/* Asks for a name that no flow has. */
void flow_name_prompt(const char *title, const char *text, const char *initial, TextHandler entered,
                      void *state);

void flow_wizard_open_stash(Session *session, const char *stash);
/* Lets the operator choose one, and opens it. */
void flow_wizard_open_template(Session *session);
/* Asks first if the flow would take items from its source and keep them nowhere. */
void flow_start_running(Session *session, const Json *document, const char *file);
