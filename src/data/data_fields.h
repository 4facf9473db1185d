/* Building a type's list of DataFields. */
#pragma once

#include "penstock/data/data_type.h"

/* Adds the field at `path`, or fills in what an earlier mention of it left open. Either text may
 * be NULL. False once the list is full. */
bool data_fields_add(GPtrArray *fields, const char *path, const char *type,
                     const char *description);
