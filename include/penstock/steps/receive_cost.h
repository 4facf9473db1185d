#pragma once

#include "penstock/flow/flow.h"
#include "penstock/service/queues.h"

/* A ReceiveCost for each queue that a rehearsal of the flow would receive from. `session` is for
 * steps that name no connection, and `with_source` is false when a sample stands in for it. */
GPtrArray *flow_receive_costs(const Flow *flow, Session *session, bool with_source,
                              GCancellable *cancellable, GError **error);
/* Whether there could be any such cost. Blocks on nothing. */
bool flow_receives(const Flow *flow, bool with_source);
