#pragma once

#include "penstock/flow/ledger.h"
#include "penstock/flow/step.h"

/* The remembered progress of this flow from `place` (such as s3://bucket/folder) to its
 * destinations. Honours --reset, and only reads in a rehearsal. */
Ledger *flow_ledger_open(Step *source, const char *place, GError **error);
