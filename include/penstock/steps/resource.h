/* The queue, topic or bucket that a field names. The first three block. */
#pragma once

#include "penstock/flow/step.h"

/* The names of all of that type, each with a note or "". */
Pairs *resource_list(Session *session, FieldType type, GCancellable *cancellable, GError **error);
/* A few words on it, or ERROR_MISSING. */
char *resource_describe(Session *session, FieldType type, const char *name,
                        GCancellable *cancellable, GError **error);
bool resource_create(Session *session, FieldType type, const char *name, GCancellable *cancellable,
                     GError **error);
/* The one that steps use when they name none; or NULL. Borrowed. */
const char *resource_default(const Session *session, FieldType type);
/* "queue", "topic" or "bucket"; NULL for any other type. */
const char *resource_noun(FieldType type);
