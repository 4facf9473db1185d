/* One rehearsal of a case's input. */
#pragma once

#include "penstock/flow/cases.h"

/* Runs it online. Gives what each step that fetches made of each message, as an array. */
Json *case_record_fetches(const CaseFlow *flow, const Message *input, GCancellable *cancellable,
                          GError **error);
/* Runs a saved case offline, and gives its outputs as an array. */
Json *case_outputs(const CaseFlow *flow, const Json *saved, GCancellable *cancellable,
                   GError **error);
/* As message_to_json(), within the size that a case may have, and without receipt handles. */
Json *case_message(const Message *message, GError **error);
