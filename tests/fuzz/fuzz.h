/* A target feeds one input to one reader. Refusing it is fine; a crash, a leak, a hang or a broken
 * REQUIRE is a finding. Each target has a folder of seeds under its name. */
#pragma once

#include "penstock/base/stream.h"
#include "penstock/data/json.h"

typedef struct {
    GBytes *bytes; /* a NUL follows its end */
    const char *text;
    size_t size;
} Sample;

typedef struct {
    const char *name;
    void (*run)(const Sample *sample);
} Target;

/* Each ends with a NULL name. */
extern const Target language_targets[];
extern const Target file_targets[];
extern const Target reply_targets[];

#define REQUIRE(condition) g_assert(condition)

/* A reader either gives a result or says why not. Clears the error. */
bool succeeded(bool result, GError **error);

/* For a reader of two inputs, which a form feed parts. Always two strings. */
GStrv sample_halves(const Sample *sample);

/* Saves the sample in the scratch HOME, and returns the path until the next call. */
const char *sample_file(const Sample *sample, const char *name);

/* What the next request is answered with: a status line, headers, an empty line and a body. Any
 * further request finds no server. */
void canned_reply(const Sample *sample);
