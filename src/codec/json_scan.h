/* Finds where a JSON value ends and checks it, without building it: most records pass through a
 * flow unopened. */
#pragma once

#include "penstock/data/json.h"

typedef enum {
    SCAN_WHOLE,
    SCAN_CUT, /* the text ends first */
    SCAN_BAD,
} ScanResult;

typedef struct {
    const char *end;
    const char *stop; /* after the value, or where it went wrong */
    bool spaced;      /* it is not compact */
    bool wide;        /* it holds bytes outside ASCII, which are not checked */
    bool too_deep;
} JsonScan;

/* A NUL stands at `end`. A number that reaches `end` is whole only if the text has `ended`. */
ScanResult json_scan(const char *text, const char *end, bool ended, JsonScan *scan);
/* Replaces the content of `out` with a valid value, less its spaces. */
void json_squeeze(GString *out, const char *text, const char *end);

static inline bool json_is_space(char character) {
    return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}
