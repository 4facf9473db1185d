/* What a kind of step provides, and what the engine offers it in return.
 *
 * A lane (a thread) pushes a source item depth first through the steps, so process() runs on many
 * threads at once. The item leaves its source only when its lane has finished and every Pending
 * made from it has been confirmed. */
#pragma once

#include "penstock/base/field.h"
#include "penstock/data/condition.h"
#include "penstock/data/template.h"
#include "penstock/flow/message.h"
#include "penstock/flow/source.h"
#include "penstock/service/session.h"

typedef struct Step Step;
typedef struct StepCall StepCall; /* one message's turn in one step */
typedef struct Route Route;       /* a list of steps in a FIELD_STEPS */

typedef struct {
    const char *action; /* "sqs:SendMessage" */
    const char *field;  /* the queue, topic or bucket field that names its resource */
    bool on_objects;    /* on the bucket's keys, not on the bucket */
    const char *when;   /* as Field.shown_when; NULL for always */
} Permission;

typedef struct {
    const char *name;
    const char *summary;
    const Field *fields;
    const Permission *permissions; /* ends with {0} */
    /* A zeroed struct of this size holds the fields' values and whatever else the step needs. */
    size_t state_size;

    bool connects;    /* uses a connection */
    bool destination; /* keeps what it is given: a queue, a topic, a bucket, a file */
    bool removes;     /* deletes something, so the sends before it must be confirmed first */
    bool splits;      /* may emit several children of its message, which get record numbers */
    bool posts;       /* process() hands its network work to threads of its own */
    bool gathers;     /* joins several messages into one */
    bool pauses;      /* only waits, so the first interrupt cancels it and releases the item */

    /* Optional. Checks what no single field can, with no network; see step_problem(). */
    void (*check)(Step *step);
    /* Optional. Finds or creates resources, before anything is received. */
    bool (*open)(Step *step, GCancellable *cancellable, GError **error);
    /* NULL for a type that can only be a source. Calls step_emit() for each message that goes on.
     * It is called again after an error that may pass, unless it has emitted something. */
    bool (*process)(StepCall *call, Message *message, GError **error);
    /* Optional. Nothing more is coming for now: finish whatever waits for more. */
    void (*flush)(Step *step);
    /* With step_collection_slot(). `file` is the message that was decoded. If not `whole`, part of
     * it failed: free the slot and emit nothing. */
    bool (*end_collection)(StepCall *call, void *slot, Message *file, bool whole, GError **error);
    /* Optional. Every Pending has been settled. Also called after an open() that failed. */
    void (*close)(Step *step);

    const SourceType *source; /* NULL unless it can start a flow */
} StepType;

/* Settings and surroundings. */

void *step_state(const Step *step);
const StepType *step_type(const Step *step);
const char *step_name(const Step *step); /* its `name`, or else its type's */
const char *step_path(const Step *step); /* "source", "steps[1]", "steps[1].otherwise[0]" */
Step *step_next(const Step *step);       /* in its own list; or NULL */
const char *step_flow_name(const Step *step);
const Pairs *step_variables(const Step *step);
/* A top-level member of the flow file, such as "types"; or NULL. */
const Json *step_flow_member(const Step *step, const char *name);
/* The folder of the flow file, for definitions kept beside it; "." for a flow with no file. */
const char *step_flow_folder(const Step *step);
/* Every enabled step of the flow, the source and nested steps included. */
const GPtrArray *step_flow_steps(const Step *step);
/* A field's text, with its default; NULL when it has neither. */
const char *step_value(const Step *step, const char *field);
/* The fields that the flow gives it, with variables filled in. */
const Pairs *step_values(const Step *step);
/* The saved connection that it uses; NULL for the command line's. */
const char *step_connection_name(const Step *step);
/* From open() on, for a type that `connects`. Borrowed. */
Session *step_session(const Step *step);
/* The value of a queue, topic or bucket field, or else the one that the connection names. */
const char *step_resource(const Step *step, const char *field, GError **error);

/* A rehearsal must send, delete, write, create and remember nothing: see step_report_effect(). */
bool step_is_rehearsal(const Step *step);
/* An offline rehearsal must not use the network at all. Its open() is still called. */
bool step_is_offline(const Step *step);
/* Cancelled when the run is abandoned. For work outside process(). */
GCancellable *step_cancellable(const Step *step);

/* From check(): reports a problem with a field (or NULL). */
void step_problem(Step *step, const char *field, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Template and condition fields, compiled; NULL when the field is empty. Look them up in open(). A
 * `per_message` field is a template too. */
const Template *step_template(const Step *step, const char *field);
const Condition *step_condition(const Step *step, const char *field);
const Route *step_route(const Step *step, const char *field);
/* Whether a message sent down this route (or NULL) could be kept by it. */
bool route_has_destination(const Route *route);

/* Handling a message. */

Step *call_step(const StepCall *call);
void *call_state(const StepCall *call);
GCancellable *call_cancellable(const StepCall *call);

/* Runs the rest of the flow on `message`, which stays the caller's. False means that the item is
 * being given up: return false with that error, untouched. */
bool step_emit(StepCall *call, Message *message, GError **error);
/* A bad record, given as a child message: it goes to on_error, and the file goes on unless this
 * returns false. Takes `cause`. */
bool step_fail_record(StepCall *call, Message *record, GError *cause, GError **error);
/* A filter's no. `otherwise` may be NULL. */
bool step_reject(StepCall *call, Message *message, const Route *otherwise, GError **error);

/* A line for the run's log. */
void step_log(Step *step, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Something that the operator should know of, such as a fault that is being ridden out. */
void step_warn(Step *step, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Whether anyone wants step_report_effect(): always so in a rehearsal. */
bool step_reports_effects(const Step *step);
/* Says exactly what is done, or in a rehearsal would be: "send", "orders", and an object (which it
 * takes) with the body and whatever goes with it. */
void step_report_effect(Step *step, const char *action, const char *target, Json *details);

/* After a failure outside process(): whether to try again. Sleeps first when it says yes. */
bool step_should_retry(Step *step, int failures, const GError *cause);

/* Confirming later. */

/* Keeps the message's item at its source until the Pending is settled, on any thread, once. */
typedef struct Pending Pending;
Pending *step_defer(StepCall *call, const Message *message);
/* Makes `pending` cover this message too, if it comes from the same item. Cheaper for rows. */
bool pending_extend(Pending *pending, const Message *message);
/* NULL confirms. An error, which it takes, sends the message to on_error or fails its item. */
void pending_settle(Pending *pending, GError *error);

/* Whether an earlier part of the same item has failed, so that an ordered send must not follow. */
bool pending_follows_failure(const Pending *pending);

/* Whether others of its group may be waiting for its item, so that a batch should not linger. */
bool message_holds_up_group(const Message *message);

/* A hash of flow, source item, step and record number: the same only for a retry of this message.
 */
char *step_message_key(const StepCall *call, const Message *message);

/* Does something once the message's whole item has been confirmed, and otherwise never. Asking
 * again with the same argument changes nothing. */
typedef bool (*LastAct)(Step *step, const char *argument, GError **error);
void step_postpone(StepCall *call, const Message *message, LastAct act, const char *argument);

/* In a filter's `otherwise`, lets a whole item leave its source though no destination keeps it. */
void step_discard_rejected(StepCall *call, const Message *message);

/* Whether a send must be confirmed before its message goes on, because a later step mentions
 * `header` or the flow is being stepped. The engine itself waits before a step that `removes`. */
bool step_must_wait(const Step *step, const char *header);

/* Gathering. */

/* This step's own pointer, NULL at first, for the file that `message` is a row of; or NULL when it
 * is no such row. If it is set, end_collection() is called after the file's last row. */
void **step_collection_slot(StepCall *call, const Message *message);
/* Runs the rest of the flow on a message made from many, on the calling thread. Takes both. Each
 * Pending is settled with its outcome. */
void step_emit_gathered(Step *step, Message *message, GPtrArray *pendings);
