/* A connection's settings: where to go, and as whom. It holds no secret. */
#pragma once

#include "penstock/base/field.h"

typedef struct {
    char *name; /* NULL for the unsaved one that the command line describes */
    char *description;
    char *colour;
    bool read_only;
    char *profile;
    char *region;
    char *endpoint_url;
    char *ca_bundle;
    char *proxy;
    /* What steps and screens use when they name none. */
    char *bucket;
    char *queue;
    char *topic;
} Connection;

extern const Field connection_fields[];

Connection *connection_new(const Pairs *values, GError **error);
void connection_free(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_free)
