/* A compiled flow. */
#pragma once

#include "penstock/base/digest.h"
#include "penstock/flow/run.h"

#include <stdatomic.h>

typedef struct {
    char *name;
    char *description;
    bool enabled;
    char *connection;
    char *in;
    char *out;
    char *input_type;
    char *output_type;
} StepSettings;

typedef struct {
    char *name;
    char *description;
    char *connection;
    gint64 concurrency;
} FlowSettings;

typedef struct {
    gint64 retries; /* FIELD_UNSET when the flow does not say */
    gint64 delay_ms;
    char *steps;
} ErrorSettings;

struct Route {
    Step *first; /* NULL when it has no enabled step */
};

struct Step {
    Flow *flow;
    const StepType *type;
    char *path;
    StepSettings settings;
    Pairs *values;   /* its own fields, with variables filled in */
    GData *compiled; /* by field name: a Template, a Condition or a Route */
    void *state;
    Step *next;
    bool handles_errors; /* it stands inside on_error */
    bool sound;          /* each of its fields is good */

    Run *run;
    Session *session;
    bool opened;
    _Atomic gint64 entered;
    _Atomic gint64 emitted;
    _Atomic gint64 rejected;
    _Atomic gint64 failed;
    _Atomic gint64 last_retry_warning;
};

struct Flow {
    Json *document;
    const StepType *const *types; /* only while compiling */
    char *folder;
    Pairs *variables;
    HexDigest fingerprint; /* of the document and its variables */
    FlowSettings settings;
    ErrorSettings on_error;
    Step *source;
    Route error_route;
    bool skips_destination; /* one in its main line is disabled */
    GPtrArray *steps;
    GPtrArray *problems;
};

const char *connection_resource(const Connection *connection, FieldType type);
bool field_holds_json(const Field *field);

/* Where a problem is reported. */
typedef struct {
    Flow *flow;
    const char *path;
    const char *step;
} Place;

void flow_add_problem(const Place *place, const char *field, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Reports the members of `object` that are in neither table nor in `others`, which may be NULL. */
void check_member_names(const Place *place, const Json *object, const Field *fields,
                        const Field *more_fields, const char *const *others);
/* Reads `fields` from `object`, fills in variables, and reports every bad value. What is returned
 * holds only the good ones. */
Pairs *check_values(const Place *place, const Json *object, const Field *fields);
bool field_is_template(const Field *field);
