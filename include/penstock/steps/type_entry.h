/* An entry of a flow's `types`, as the texts "kind", "definition" and "description". */
#pragma once

#include "penstock/base/pairs.h"
#include "penstock/flow/message.h"

Json *data_type_entry_new(const char *kind, const char *definition, const char *description);
Pairs *data_type_entry_values(const Json *entry);
/* Those of a type that has this sample (or NULL) as its instance. Its body is in memory. */
Pairs *data_type_values_like(const Message *sample);
