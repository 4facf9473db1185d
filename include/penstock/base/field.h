/* A table of Fields describes the settings of a step, a connection or a command. Values travel as
 * text in a Pairs, whether they came from a form, a flag or a file, and one parser turns them into
 * the members of a struct. A table ends with {0}. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/pairs.h"

#include <stddef.h>

typedef enum {
    /* Stored as char *, NULL when absent. The type tells a form which editor or picker to offer,
     * and the flow checker which syntax to check. */
    FIELD_TEXT,
    FIELD_SECRET,
    FIELD_QUEUE,
    FIELD_TOPIC,
    FIELD_BUCKET,
    FIELD_REGION,
    FIELD_CONNECTION,
    FIELD_FILE,
    FIELD_REGEX,
    FIELD_TEMPLATE,
    FIELD_CONDITION,
    FIELD_JSON_PATH,
    FIELD_MAP,   /* JSON text: an object of names and templates */
    FIELD_ROWS,  /* JSON text: an array of objects, each described by `columns` */
    FIELD_STEPS, /* JSON text: an array of flow steps */

    FIELD_BOOLEAN,  /* bool */
    FIELD_INTEGER,  /* gint64; 0 when absent */
    FIELD_NUMBER,   /* double; 0 when absent */
    FIELD_DURATION, /* gint64 milliseconds, from "500ms", "20s", "1h 30m", "4d"; or FIELD_UNSET */
    FIELD_SIZE,     /* gint64 bytes, from "512", "64KiB", "1.5 MB"; or FIELD_UNSET */
    FIELD_TIME,     /* gint64 Unix seconds, from an ISO date or time, or "2h" ago; or FIELD_UNSET */
    FIELD_CHOICE,   /* int, the index into `choices`; or FIELD_UNSET */
    FIELD_LIST,     /* GStrv, from one entry a line; NULL when absent */
} FieldType;

enum {
    FIELD_UNSET = -1
};

typedef struct Field Field;
struct Field {
    const char *name; /* as in a file; a flag spells it with hyphens */
    const char *label;
    FieldType type;
    size_t offset; /* of its member in the settings struct */
    const char *help;
    const char *fallback; /* the default, as text */
    bool required;
    bool advanced;              /* a form may fold it away */
    bool per_message;           /* in a step: a queue, topic or bucket that may be a template */
    gint64 minimum;             /* numbers, durations and sizes, in the stored unit... */
    gint64 maximum;             /* ...checked when maximum > minimum */
    const char *const *choices; /* NULL-ended; on a text field they are only suggestions */
    /* "other" applies when that field is set and not false; "other=a|b" when it has one of those
     * values. Otherwise this field is hidden, and is not required. */
    const char *shown_when;
    const Field *columns; /* FIELD_ROWS */
    const char *alias;    /* a second spelling of the flag; one letter makes it "-c" */
};

#define FIELDS_FOR_EACH(field, fields)                                                             \
    for (const Field *(field) = (fields); (field) && (field)->name; (field)++)

/* For `choices`: .choices = CHOICES("csv", "json") */
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

const Field *fields_find(const Field *fields, const char *name);
/* The name in the table that `name` is most likely a slip for, or NULL. */
const char *fields_nearest(const Field *fields, const char *name);

/* Whether `field`, one of `fields`, applies given these values. */
bool field_is_shown(const Field *fields, const Field *field, const Pairs *values);

/* Checks one value. NULL or "" stands for the default. The error (ERROR_USAGE) says what is wrong
 * without naming the field, so that a form can show it in place. */
bool field_check(const Field *field, const char *text, GError **error);

/* Fills the members of a zeroed `settings` from `values` and the defaults. Names that the table
 * lacks are ignored. The error starts with the field's name. Call fields_clear() either way. */
bool fields_apply(const Field *fields, const Pairs *values, void *settings, GError **error);
void fields_clear(const Field *fields, void *settings);

/* The parsers behind the types, for values that have no table. A bare number in a duration counts
 * `bare_unit_ms`. */
bool field_parse_boolean(const char *text, bool *value, GError **error);
bool field_parse_duration(const char *text, gint64 bare_unit_ms, gint64 *milliseconds,
                          GError **error);
bool field_parse_size(const char *text, gint64 *bytes, GError **error);
bool field_parse_time(const char *text, gint64 *unix_seconds, GError **error);
