/* Locations as operators type and read them. */
#pragma once

#include "penstock/service/location.h"

/* An array that frees the Locations in it. */
GPtrArray *locations_new(void);

/* A bare name is below `base`; with no base, below the working directory. */
Location *place_parse(const char *text, Session *session, const Location *base);
/* A Completer for that text. */
GStrv place_complete(void *state, const char *before, size_t *start);
/* Why nothing can be written there, or NULL. */
const char *place_refusal(const Location *location);

/* "s3://shop/in/ on prod", escaped so that a name cannot add lines to a question. */
char *place_describe(const Location *location);
/* "2 files and 1 folder with all that is in it" */
char *places_summary(const GPtrArray *locations);
/* The first few names, escaped, a line each. */
char *places_list(const GPtrArray *locations);
