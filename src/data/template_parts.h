/* A compiled template, between its parser and its renderer. */
#pragma once

#include "syntax.h"

typedef enum {
    PART_TEXT,     /* as written */
    PART_CONSTANT, /* a variable's value, or ${'quoted text'} */
    PART_HEADER,
    PART_PATH,
    PART_BODY,
    PART_UUID,
    PART_NOW,
} PartKind;

/* Where a value stands in a template that spells out a JSON or XML document. */
typedef enum {
    PLACE_PLAIN,
    PLACE_JSON_STRING,
    PLACE_JSON_VALUE,
    PLACE_XML,
} Place;

typedef struct {
    PartKind kind;
    Place place;
    char *text; /* or the header's name, the path as written, the format of the time */
    JsonPath *path;
    Template *fallback;
} Part;

struct Template {
    GArray *parts;
    char *constant;
};

static inline Part *template_part(const Template *template, guint index) {
    return &g_array_index(template->parts, Part, index);
}
