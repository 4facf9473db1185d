/* What a template or condition sees of a message. Everything returned is borrowed. */
#pragma once

#include "penstock/data/json.h"

typedef struct {
    void *message;
    /* NULL when there is no such header. */
    const Json *(*header)(void *message, const char *name);
    /* NULL with no error when the body is not JSON; with an error when it could not be read. */
    const Json *(*record)(void *message, GError **error);
    GBytes *(*bytes)(void *message, GError **error);
} Scope;
